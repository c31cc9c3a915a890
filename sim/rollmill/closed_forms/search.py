"""Finding a formula in one variable, and testing it on values that it has not seen.

Values are taken one at a time, and each family tries to fit those so far. A fit must then give the
next ten as well. It is then tried at the parameter's own value, and at a few far larger ones,
where a game that changes its rule would show that.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, takewhile

import sympy

from rollmill.closed_forms.checking import Checker
from rollmill.closed_forms.families import FAMILIES
from rollmill.closed_forms.families.fits import Family, Fit, Series
from rollmill.closed_forms.samples import OutOfTimeError, Point, Samples, Variable

UNSEEN_VALUES = 10
MOST_VALUES = 90
# The first values may follow no rule, as when a hand is too small to hold a pair.
_MOST_SKIPPED = 3
_MOST_REFUSED = 60
_FAR_COUNTS = (30, 50, 100, 250)
# Of the time that is left, for each value that is only tried for good measure.
_FAR_SHARE = 0.01


@dataclass(frozen=True)
class Axis:
    """The samples along one variable, with any other held still."""

    samples: Samples
    variable: Variable
    point: Callable[[Fraction], Point]

    def first(self) -> Fraction:
        """Return where to start: at the least count that has an answer, or between 0 and 1."""
        if not self.variable.is_count:
            return Fraction(0)
        low = islice(self.variable.values_from(Fraction(1)), _MOST_REFUSED)
        found = (value for value in low if self.samples.at(self.point(value)) is not None)
        return next(found, self.variable.value)

    def values(self, start: Fraction) -> Iterator[Fraction]:
        """Yield the variable's values from `start`, for as long as they have answers."""
        first = next(self.variable.values_from(start))
        as_floats = isinstance(self.samples.at(self.point(first)), float)
        every = self.variable.values_from(start, simplest_first=as_floats)
        return takewhile(lambda value: self.samples.at(self.point(value)) is not None, every)

    def series(self, values: Sequence[Fraction]) -> Series:
        """Return the fractions to fit. Counts must be consecutive, so they end at a gap."""
        pairs = ((value, self.samples.fraction_at(self.point(value))) for value in values)
        usable = takewhile(lambda pair: pair[1] is not None or not self.variable.is_count, pairs)
        return {value: fraction for value, fraction in usable if fraction is not None}


@dataclass(frozen=True)
class Found:
    family: Family
    fit: Fit
    expression: sympy.Expr
    # The variable's values that it was fitted to.
    fitted: tuple[Fraction, ...]


def fits_of(series: Series, variable: Variable) -> Iterator[Found]:
    for family in FAMILIES:
        if family.needs_counts and not variable.is_count:
            continue
        for skipped in range(1 + _MOST_SKIPPED * variable.is_count):
            rest = dict(islice(series.items(), skipped, None))
            if len(rest) > 2 and (fit := family.fit(rest)):
                yield Found(family, fit, fit.filled(sympy.Symbol(variable.name)), tuple(rest))
                break


def _sizes_to_try(most: int) -> Iterator[int]:
    """Yield how many values to fit at each try. Large fits cost more, and so come less often."""
    size = 3
    while size <= most:
        yield size
        size += 1 + size // 20


def find_fits(
    line: Axis, start: Fraction, checker: Checker, most: int = MOST_VALUES
) -> list[Found]:
    """Return the fits to the fewest values from `start` that also give the next ten."""
    for size in _sizes_to_try(most):
        values = list(islice(line.values(start), size))
        if len(values) < size:
            break
        good = []
        for found in fits_of(line.series(values), line.variable):
            tried, unseen = 0, islice(line.values(start), size, size + UNSEEN_VALUES)
            for value in unseen:
                if not checker.holds(found.expression, line.point(value)):
                    break
                tried += 1
            last = map(line.point, found.fitted[len(found.fitted) // 2 :])
            if tried == UNSEEN_VALUES and all(checker.holds(found.expression, at) for at in last):
                good.append(found)
        if good:
            return good
    return []


def search_line(line: Axis, checker: Checker) -> list[Found]:
    """Start again further up where a formula is of no use: wrong as set, or merely constant."""
    variable = line.variable
    fits = find_fits(line, line.first(), checker)
    if fits and checker.holds(fits[0].expression, line.point(variable.value)):
        broken = _first_far_failure(line, fits[0], checker)
        if broken is None or fits[0].expression.free_symbols:
            return fits
        return find_fits(line, broken, checker) or fits
    if fits and variable.value < fits[0].fitted[-1] and variable.is_count:
        return fits
    return find_fits(line, variable.value, checker) or fits


def _first_far_failure(line: Axis, found: Found, checker: Checker) -> Fraction | None:
    far = map(Fraction, _FAR_COUNTS if line.variable.is_count else ())
    with suppress(OutOfTimeError):
        for value in (each for each in far if each > found.fitted[-1]):
            if line.samples.at(line.point(value), _FAR_SHARE) is None:
                break
            if checker.misses(found.expression, line.point(value)):
                return value
    return None
