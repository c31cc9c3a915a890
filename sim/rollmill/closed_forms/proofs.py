"""Turning a fit into a proof, where the game bounds how complex its formula can be.

Two ratios of polynomials, of degrees D and d at most, differ by one whose numerator has degree
D + d at most. If they agree at D + d + 1 values, that numerator is zero. Two sequences that obey
linear recurrences of orders R and r differ by one that obeys a recurrence of order R + r. If they
agree at R + r values in a row, it is zero from there on.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

import sympy

from rollmill.closed_forms.checking import Checker
from rollmill.closed_forms.families import POWERS, RATIOS
from rollmill.closed_forms.search import Axis, Found
from rollmill.games.form_bounds import FormBound

_MOST_VALUES = 300


@dataclass(frozen=True)
class Proof:
    expression: sympy.Expr
    # The least count that it covers, or None for every chance above 0 and below 1.
    least: int | None
    argument: str


def bound_on_variance(bound: FormBound) -> FormBound:
    """A variance is one mean less the square of another."""
    size = bound.size
    return replace(bound, size=size + size * (size + 1) // 2 if bound.is_recurrence else 2 * size)


def prove(fits: list[Found], bound: FormBound, line: Axis, checker: Checker) -> Proof | None:
    """Fit afresh, in the form that the bound is about, to as many values as a proof takes."""
    is_count, family = line.variable.is_count, POWERS if bound.is_recurrence else RATIOS
    if is_count == (bound.least is None):
        return None
    start = Fraction(0)
    if bound.least is not None:
        # The first values may follow no rule.
        low = line.values(line.first())
        start = next(at for at in low if checker.holds(fits[0].expression, line.point(at)))
        start = max(start, Fraction(bound.least))
    # The formula's own degree or order is no more than the bound, and usually far less.
    own = min([bound.size, *(each.fit.size for each in fits if each.family is family)])
    needed = bound.size + own + (not bound.is_recurrence)
    taken = max(needed, 2 * own + 2)
    values = islice(line.values(start), min(taken, _MOST_VALUES))
    answers = {value: line.samples.at(line.point(value)) for value in values}
    exact = {value: each for value, each in answers.items() if isinstance(each, Fraction)}
    fit = family.fit(exact) if len(exact) == taken else None
    if fit is None or fit.size > own:
        return None
    expression = fit.filled(sympy.Symbol(line.variable.name))
    if not all(checker.holds(expression, line.point(value)) for value in exact):
        return None
    form = (
        f"obeys a linear recurrence of order {bound.size}"
        if bound.is_recurrence
        else f"is a ratio of polynomials of degree {bound.size}"
    )
    argument = (
        f"Since {bound.reason}, the answer {form} at most. So {needed} exact values settle it, "
        "and the formula gives them all."
    )
    return Proof(expression, int(start) if is_count else None, argument)
