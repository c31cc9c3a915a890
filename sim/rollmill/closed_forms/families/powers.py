"""Sums of powers, from the shortest linear recurrence that the values obey.

This is the form in the number of rounds of a game that carries finitely many states from one round
to the next. The values 1/2, 3/4, 7/8, 15/16, 31/32 obey 2 f(n + 2) = 3 f(n + 1) - f(n). The roots
of 2x^2 = 3x - 1 are 1 and 1/2, and the values then give the weights in 1 - (1/2)^n.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import sympy
from flint import fmpq_poly

from rollmill.closed_forms.families.fits import (
    Fit,
    Series,
    Slots,
    X,
    as_expression,
    as_fraction,
    as_polynomial,
    first_relation,
)
from rollmill.parsing.root_sums import MOST_ROOTS, companion_matrix, trace

# SymPy's own RootSum would rewrite its polynomial. This one is only printed.
ROOT_SUM, ROOT = sympy.Function("RootSum"), sympy.Dummy("r")


class _Roots(NamedTuple):
    """The roots of one irreducible factor of the recurrence's polynomial."""

    polynomial: fmpq_poly
    repeats: int

    def columns(self, counts: Sequence[int]) -> Iterator[list[Fraction]]:
        """Yield n^j times the sum of r^(n + i) over the roots r, for each possible i and j."""
        matrix = companion_matrix(self.polynomial)
        for shift in range(self.polynomial.degree()):
            sums = [trace(matrix ** (count + shift)) for count in counts]
            for power in range(self.repeats):
                yield [each * count**power for each, count in zip(sums, counts, strict=True)]

    def terms(self, weights: Iterator[Fraction], slots: Slots) -> sympy.Expr:
        degree = self.polynomial.degree()
        weight = sympy.Add(
            *(slots.polynomial(islice(weights, self.repeats)) * ROOT**i for i in range(degree))
        )
        if degree == 1:
            return weight * slots(-self.polynomial[0] / self.polynomial[1]) ** X
        equation = as_expression(self.polynomial, ROOT)
        if degree == 2 and sympy.discriminant(equation) > 0:
            roots = sympy.roots(equation)
            return sympy.Add(*(weight.subs(ROOT, root) * root**X for root in roots))
        return ROOT_SUM(equation, sympy.Lambda(ROOT, weight * ROOT**X))


def fit_powers(series: Series) -> Fit | None:
    counts, values = list(map(int, series)), list(series.values())
    longest = (len(values) - 1) // 2
    recurrence = first_relation([values[at:][: len(values) - longest] for at in range(longest + 1)])
    if recurrence is None or counts[0] < 0:
        return None
    # A root of zero stands for first values that follow no rule.
    late = next(at for at, weight in enumerate(recurrence) if weight)
    counts, values = counts[late:], values[late:]
    factors = [_Roots(*each) for each in as_polynomial(recurrence[late:]).factor()[1]]
    if any(each.polynomial.degree() > MOST_ROOTS for each in factors):
        return None
    factors.sort(key=_largest_rational_root_first)
    columns = [column for each in factors for column in each.columns(counts)]
    columns.append([-value for value in values])
    weights = first_relation(columns)
    if weights is None or len(weights) < len(columns):
        return None
    slots, unused = Slots(), iter(weights)
    return slots.fit(sympy.Add(*(each.terms(unused, slots) for each in factors)), len(columns) - 1)


def _largest_rational_root_first(roots: _Roots) -> tuple[int, Fraction]:
    polynomial = roots.polynomial
    return polynomial.degree(), as_fraction(polynomial[0] / polynomial.leading_coefficient())
