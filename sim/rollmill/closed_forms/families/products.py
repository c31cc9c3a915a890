"""Products of factorials, binomials and a power: hypergeometric terms, and sums of them.

This is the form of drawing without replacement. In such a term, each value divided by the one
before is a ratio of polynomials, whose factors name the factorials. No shared birthday among n
people has the ratio (365 - n)/365, and so is binomial(365, n) n!/365^n.
"""

from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import floor

import sympy
from flint import fmpq_poly

from rollmill.closed_forms.families.fits import (
    COUNTER,
    Fit,
    Series,
    Slots,
    X,
    as_expression,
    as_fraction,
)
from rollmill.closed_forms.families.ratios import interpolate

# Factorials that differ by no more than this are written as the polynomial between them.
_NEAR = 2
_MOST_MULTIPLES = 8


def fit_product(series: Series) -> Fit | None:
    """Fit the values as a product, or as 1 less a product, as for "at least one"."""
    for whole in (0, 1):
        slots = Slots()
        term = _product({n: value - whole for n, value in series.items()}, slots)
        if term is not None:
            return slots.fit(whole + term)
    return None


def fit_sum_of_products(series: Series) -> Fit | None:
    """Fit the steps from each value to the next as a product, as for derangements."""
    steps = {n: value - before for (_, before), (n, value) in pairwise(series.items())}
    slots = Slots()
    term = _product(steps, slots)
    if term is None:
        return None
    first, value = next(iter(series.items()))
    return slots.fit(slots(value) + sympy.Sum(term.subs(X, COUNTER), (COUNTER, int(first) + 1, X)))


def _product(series: Series, slots: Slots) -> sympy.Expr | None:
    if not all(series.values()):
        return None
    ratio = interpolate({n: after / value for (n, value), (_, after) in pairwise(series.items())})
    if ratio is None or ratio[0] == 0:
        return None
    rational, numerator, denominator = _without_near_factors(*ratio)
    # The ratio is `base` times each (n + shift) to its power.
    shifts: Counter[Fraction] = Counter()
    for polynomial, sign in (numerator, 1), (denominator, -1):
        for factor, repeats in polynomial.factor()[1]:
            if factor.degree() > 1:
                return None
            shifts[as_fraction(factor[0] / factor[1])] += sign * repeats
    base = as_fraction(numerator.leading_coefficient())
    multiples, base = _factorials_of_multiples(shifts, base)
    if any(shift.denominator > 1 for shift, power in shifts.items() if power):
        return None
    term = rational * multiples
    for shift, power in sorted(shifts.items()):
        if power and -shift >= max(series):
            # A factor that counts down. Unlike a factorial, a binomial is defined past zero.
            term *= sympy.binomial(slots(-shift), X) ** power
            base *= Fraction(-1) ** power
            shifts[Fraction(1)] += power
            del shifts[shift]
    for shift, power in sorted(shifts.items()):
        term *= sympy.factorial(X + slots(shift - 1)) ** power if power else 1
    term *= slots(base) ** X
    n, value = next(iter(series.items()))
    unscaled = slots.fit(term).filled(sympy.Integer(n))
    return (
        slots(value / as_fraction(unscaled)) * term if unscaled.is_Rational and unscaled else None
    )


def _without_near_factors(
    numerator: fmpq_poly, denominator: fmpq_poly
) -> tuple[sympy.Expr, fmpq_poly, fmpq_poly]:
    """Take out what a rational factor explains: the ratio (n + 2)/(n + 1) comes from n + 1."""
    rational, sides = sympy.S.One, [numerator, denominator]
    for distance in range(1, _NEAR + 1):
        for side, power in (0, 1), (1, -1):
            later = fmpq_poly([distance, 1])
            common = sides[side].gcd(sides[1 - side](later))
            sides[side] //= common
            sides[1 - side] //= common(fmpq_poly([-distance, 1]))
            for step in range(1, distance + 1):
                rational *= sympy.factor(as_expression(common, X - step)) ** power
    return rational, *sides


def _factorials_of_multiples(
    shifts: Counter[Fraction], base: Fraction
) -> tuple[sympy.Expr, Fraction]:
    """Take fractional shifts out of `shifts`: the factor n + 1/2 comes from (2n)!."""
    term = sympy.S.One
    for _ in range(_MOST_MULTIPLES):
        left = [shift for shift, power in shifts.items() if power and shift.denominator > 1]
        if not left:
            break
        shift = max(left, key=lambda each: each.denominator)
        multiple, whole, power = shift.denominator, floor(shift), shifts[shift]
        if multiple > _MOST_MULTIPLES:
            break
        shifts.subtract({whole + Fraction(at + 1, multiple): power for at in range(multiple)})
        base /= Fraction(multiple**multiple) ** power
        if multiple == 2:
            term *= sympy.binomial(2 * (X + whole), X + whole) ** power
            shifts[Fraction(whole + 1)] += 2 * power
        else:
            term *= sympy.factorial(multiple * (X + whole)) ** power
    return term, base
