"""Harmonic numbers and a few other well-known sequences, each times a ratio of polynomials.

This is the form of waiting until a set is complete: collecting n coupons takes n H(n) draws. With
the sequences given, D(n) f(n) = A(n) + B(n) H(n) is linear in the polynomials' coefficients.
"""

from fractions import Fraction
from functools import cache

import sympy

from rollmill.closed_forms.families.fits import (
    Fit,
    Series,
    Slots,
    X,
    as_fraction,
    polynomial_relation,
)

_HARMONIC = sympy.harmonic(X)
_SEQUENCES = (
    (_HARMONIC,),
    (_HARMONIC, sympy.harmonic(X, 2)),
    (_HARMONIC, sympy.harmonic(2 * X)),
    # A walk is back at its start after 2n steps; n tries at 1 in n all fail; n draws all differ.
    (sympy.binomial(2 * X, X) / 4**X,),
    ((1 - 1 / X) ** X,),
    (sympy.factorial(X) / X**X,),
)
# Past this the sequences' own values cost more than the game's.
_LARGEST_COUNT = 500


def fit_harmonics(series: Series) -> Fit | None:
    if min(series) < 1 or max(series) > _LARGEST_COUNT:
        return None
    for sequences in _SEQUENCES:
        parts = [sympy.S.One, *sequences]
        values = [[_value(part, int(n)) for n in series] for part in parts]
        values.append([-value for value in series.values()])
        found = polynomial_relation(list(series), values, [1] * len(values))
        if found is None:
            continue
        *numerators, denominator = found
        if any(denominator) and any(map(any, numerators[1:])):
            slots = Slots()
            below = slots.polynomial(denominator)
            terms = zip(parts, numerators, strict=True)
            return slots.fit(sympy.Add(*(slots.polynomial(a) / below * part for part, a in terms)))
    return None


@cache
def _value(sequence: sympy.Expr, n: int) -> Fraction:
    return as_fraction(sequence.subs(X, n))
