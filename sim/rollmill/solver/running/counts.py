"""The weights of binomial and Poisson counts, from their formulas."""

import decimal
from collections.abc import Iterator
from fractions import Fraction

from rollmill.solver.budget import Budget
from rollmill.solver.running.distributions import NEGLIGIBLE, ONE

# Far more digits than a weight keeps, so that taking 1 off makes each a true lower bound.
_CONTEXT = decimal.Context(prec=60, Emin=decimal.MIN_EMIN)


def binomial_weights(n: int, p: Fraction, budget: Budget) -> Iterator[int]:
    hit, miss = p.numerator, p.denominator - p.numerator
    cost = 1 + n * p.denominator.bit_length() // 2000
    budget.foresee(n * cost)
    if not miss:
        yield from (*[0] * n, 1)
        return
    weight = miss**n
    for hits in range(n + 1):
        budget.spend(cost)
        yield weight
        weight = weight * hit * (n - hits) // (miss * (hits + 1))


def poisson_weights(mean: Fraction, budget: Budget) -> Iterator[int]:
    """Yield weights out of `ONE`, rounded down, until hardly any chance is left."""
    budget.foresee(3 * float(mean))
    rate = _CONTEXT.divide(mean.numerator, mean.denominator)
    chance, left, count = _CONTEXT.exp(rate.copy_negate()), ONE, 0
    while left > NEGLIGIBLE * ONE:
        budget.spend(3)
        weight = max(0, int(_CONTEXT.multiply(chance, ONE)) - 1)
        yield weight
        left, count = left - weight, count + 1
        chance = _CONTEXT.divide(_CONTEXT.multiply(chance, rate), count)
