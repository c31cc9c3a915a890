"""The sum of many independent terms that are alike, as a power of a polynomial.

A term that is 1 or 3 with weights 2 and 5 is the polynomial 2x + 5x^3, and the coefficients of its
nth power are the weights of the sums of n such terms. FLINT multiplies polynomials in nearly
linear time, so 1,000 dice take ten squarings and not 1,000 rounds.
"""

import math
from typing import Any, NamedTuple

from flint import fmpz_poly

from rollmill.solver.budget import Budget
from rollmill.solver.running.distributions import MOST_BITS, ONE

# Beyond this, most coefficients would be 0.
_WIDEST_GAPS = 200


class SumWeights(NamedTuple):
    weights: dict[int, int]
    total: int
    is_exact: bool


def sum_of_many(term: SumWeights, times: int, budget: Budget) -> SumWeights | None:
    """Return None if the values of a term lie too far apart."""
    least = min(term.weights)
    stride = math.gcd(*(value - least for value in term.weights)) or 1
    degree = (max(term.weights) - least) // stride
    if degree > _WIDEST_GAPS * len(term.weights) or (degree > 20 and times < 4):
        return None
    is_exact = term.is_exact and times * math.log2(term.total) <= MOST_BITS
    words = times * term.total.bit_length() // 64 if is_exact else 4
    budget.foresee(degree * times * (1 + words // 8))
    budget.reserve(degree * times * (words * 64 + 200))
    single = fmpz_poly([term.weights.get(least + at * stride, 0) for at in range(degree + 1)])
    power, total = fmpz_poly([1]), 1
    for digit in f"{times:b}":
        power, total = power * power, total * total
        if digit == "1":
            power, total = power * single, total * term.total
        budget.spend(power.length() * (1 + words // 8))
        if not is_exact:
            power, total = _rounded_down(power, total), ONE
    coefficients = enumerate(map(int, power.coeffs()))
    weights = {least * times + at * stride: weight for at, weight in coefficients if weight}
    return SumWeights(weights, total, is_exact)


def _rounded_down(power: Any, total: int) -> Any:
    return fmpz_poly([weight * ONE // total for weight in power.coeffs()])
