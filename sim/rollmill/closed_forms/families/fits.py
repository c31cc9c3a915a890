"""What the families share: a fitted formula, and finding a linear relation among columns."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import lcm
from typing import TypeAlias

import sympy
from flint import fmpq, fmpq_poly, fmpz_mat, nmod_mat

# The variable of every template, and the counter of a sum in it.
X, COUNTER = sympy.Dummy("x"), sympy.Dummy("k")
# Exact values by the parameter's value, in the order in which they were taken.
Series: TypeAlias = Mapping[Fraction, Fraction]
_PRIME = sys.hash_info.modulus


@dataclass(frozen=True)
class Fit:
    """A formula in X, kept as a template and the numbers that fill its slots.

    The numbers are kept apart so that each can be fitted in turn, in a second parameter.
    """

    template: sympy.Expr
    numbers: tuple[Fraction, ...]
    # A ratio's degree, or the order of the recurrence that a sum of powers obeys.
    size: int = 0

    def filled(
        self, variable: sympy.Symbol, parts: Sequence[sympy.Expr] | None = None
    ) -> sympy.Expr:
        values = map(sympy.Rational, self.numbers) if parts is None else parts
        return self.template.xreplace({X: variable} | {_slot(at): v for at, v in enumerate(values)})


class Slots:
    """Hands out a template's slots, and remembers the number in each."""

    def __init__(self) -> None:
        self._numbers: list[Fraction] = []

    def __call__(self, number: Fraction | int | fmpq) -> sympy.Symbol:
        self._numbers.append(as_fraction(number))
        return _slot(len(self._numbers) - 1)

    def polynomial(self, coefficients: Iterable[Fraction | fmpq]) -> sympy.Expr:
        return sympy.Add(*(self(each) * X**power for power, each in enumerate(coefficients)))

    def fit(self, template: sympy.Expr, size: int = 0) -> Fit:
        return Fit(sympy.S(template), tuple(self._numbers), size)


@dataclass(frozen=True)
class Family:
    name: str
    # Gives a fit only if at least one value is left over to confirm it.
    fit: Callable[[Series], Fit | None]
    # Whether the parameter's values must be consecutive whole numbers.
    needs_counts: bool = True


def first_relation(columns: Sequence[Sequence[Fraction]]) -> list[Fraction] | None:
    """Find the first column that is a combination of those before it.

    Return weights, up to and including that column's, which make the columns add up to zero. Any
    column past the number of rows is such a combination, and so is not looked at.

    >>> first_relation([[1, 1, 1], [1, 2, 3], [3, 5, 7]])
    [Fraction(-1, 1), Fraction(-2, 1), Fraction(1, 1)]
    """
    rows = list(zip(*columns, strict=True))
    matrix = fmpz_mat([_cleared(row[: len(rows)]) for row in rows])
    reduced, denominator, _ = matrix.rref()
    for column in range(min(len(columns), len(rows))):
        if not reduced[column, column]:
            weights = (
                Fraction(-int(reduced[row, column]), int(denominator)) for row in range(column)
            )
            return [*weights, Fraction(1)]
    return None


def polynomial_relation(
    points: Sequence[Fraction], sequences: Sequence[Sequence[Fraction]], paces: Sequence[int]
) -> list[list[Fraction]] | None:
    """Find polynomials, one for each sequence, that weight the sequences to add up to zero.

    Return their coefficients, lowest first. The degrees are as low as can be, when each is let
    rise at its own pace. There are never more coefficients than points, so one confirms the rest.
    """
    every = product(range(len(points)), range(len(sequences)))
    terms = sorted(every, key=lambda term: term[0] / paces[term[1]])[: len(points)]
    # Most tries fail, and arithmetic modulo a prime shows that at a fraction of the cost.
    places, *residues = (list(map(_residue, each)) for each in (points, *sequences))
    screen = [
        [pow(x, power, _PRIME) * y for x, y in zip(places, residues[which], strict=True)]
        for power, which in terms
    ]
    if not terms or nmod_mat(screen, _PRIME).rank() == len(terms):
        return None
    weights = first_relation(
        [[x**power * y for x, y in zip(points, sequences[at], strict=True)] for power, at in terms]
    )
    if weights is None:
        return None
    pairs = list(zip(weights, terms, strict=False))
    return [[w for w, (_, which) in pairs if which == at] for at in range(len(sequences))]


def as_polynomial(coefficients: Iterable[Fraction]) -> fmpq_poly:
    return fmpq_poly([fmpq(*each.as_integer_ratio()) for each in coefficients])


def as_expression(polynomial: fmpq_poly, variable: sympy.Expr = X) -> sympy.Expr:
    terms = enumerate(map(as_fraction, polynomial.coeffs()))
    return sympy.Add(*(sympy.Rational(each) * variable**power for power, each in terms))


def as_fraction(number: Fraction | int | fmpq) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))


def _residue(number: Fraction) -> int:
    # Python hashes a fraction that is not negative to its residue modulo this prime.
    return hash(abs(number)) * (-1 if number < 0 else 1)


def _cleared(row: Sequence[Fraction]) -> list[int]:
    scale = lcm(*(each.denominator for each in row))
    return [each.numerator * (scale // each.denominator) for each in row]


def _slot(place: int) -> sympy.Symbol:
    # No parameter has a name with a space in it.
    return sympy.Symbol(f"slot {place}")
