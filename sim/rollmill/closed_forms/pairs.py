"""Finding a formula in two variables.

A formula in the first is fitted at each of many values of the second. Where those share a template,
each number in it is then fitted as a formula in the second. For a named Yahtzee, the fits in
`rolls` all have six powers, of 1, 5/6, 25/36 ... with six sides, and of 1, q, q^2 ... with any.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product

import sympy

from rollmill.closed_forms.checking import Checker
from rollmill.closed_forms.families.fits import Fit
from rollmill.closed_forms.samples import Samples, Variable
from rollmill.closed_forms.search import MOST_VALUES, UNSEEN_VALUES, Axis, Found, find_fits, fits_of

_MOST_LINES, _FEW_VALUES = 45, 16
# The smallest values are often special, as one finger or a chance of a half is.
_SPECIAL_LINES = 2
_UNSEEN_LINES = 3


def search_plane(samples: Samples, checker: Checker) -> sympy.Expr | None:
    # One order is often far simpler than the other, so each first gets a short try.
    orders = samples.variables, samples.variables[::-1]
    for most, (inner, outer) in product((_FEW_VALUES, MOST_VALUES), orders):
        values = list(islice(outer.values_from(outer.value), _SPECIAL_LINES, _MOST_LINES))
        lines = {value: _line(samples, inner, value) for value in values}
        first = lines[values[0]]
        for found in find_fits(first, first.first(), checker, most):
            for expression, unseen in _generalised(found, lines, outer):
                points = [
                    line.point(value)
                    for line in unseen
                    for value in islice(line.values(found.fitted[0]), 0, 2 * UNSEEN_VALUES, 3)
                ]
                if points[UNSEEN_VALUES:] and all(checker.holds(expression, at) for at in points):
                    return expression
    return None


def _line(samples: Samples, variable: Variable, other: Fraction) -> Axis:
    is_first = variable is samples.variables[0]
    return Axis(samples, variable, lambda value: (value, other) if is_first else (other, value))


def _generalised(
    found: Found, lines: dict[Fraction, Axis], outer: Variable
) -> Iterator[tuple[sympy.Expr, list[Axis]]]:
    """Yield formulas from ever more lines, each with a few lines that it has not seen."""
    fits: dict[Fraction, Fit] = {}
    parts: dict[int, sympy.Expr] = {}
    for at, (value, line) in enumerate(lines.items()):
        series = line.series(found.fitted)
        fit = found.family.fit(series) if len(series) == len(found.fitted) else None
        if fit is None or fit.template != found.fit.template:
            return
        fits[value], symbol = fit, sympy.Symbol(outer.name)
        for slot, number in enumerate(fit.numbers):
            if slot in parts and parts[slot].subs(symbol, value).doit() != number:
                del parts[slot]
        for slot in range(len(fit.numbers)):
            if slot in parts:
                continue
            numbers = {where: each.numbers[slot] for where, each in fits.items()}
            part = next(fits_of(numbers, outer), None)
            if part is None:
                break
            parts[slot] = sympy.factor(part.expression)
        else:
            filling = [parts[slot] for slot in range(len(fit.numbers))]
            unseen = list(islice(lines.values(), at + 1, at + 1 + _UNSEEN_LINES))
            yield fit.filled(sympy.Symbol(line.variable.name), filling), unseen
