"""Working out a derived metric for many trials at once.

Arithmetic is exact, so `wins + draws / 3` gives thirds and `0.1 + 0.2` is `0.3`. Only a trial in
which a metric is an unrounded float, one with more than six decimal places, is worked out in
floats. The choice depends on the trial alone, so counts never depend on how trials were grouped.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.config.conditions import (
    COMPARISONS,
    Compared,
    Condition,
    OutcomeIn,
    with_booleans_as_numbers,
)
from rollmill.config.derived import (
    ARITHMETIC,
    LOGIC,
    Applied,
    Derived,
    Literal,
    Meets,
    SameOutcome,
    Term,
    ValueOf,
    bounds_of,
)
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import YES_NO, Metric, Number, number_named
from rollmill.games.model import Coded
from rollmill.games.together import Column, as_coded, taken

Mask = NDArray[np.bool_]
# The outcomes of a derived metric in a trial where it has no value.
DIVIDES_BY_ZERO, NO_NUMBER, TOO_LARGE = "divides by zero", "is not a number", "is too large"
FAULTS = (DIVIDES_BY_ZERO, NO_NUMBER, TOO_LARGE)
_LARGEST, _LARGEST_FLOAT = 1e150, Fraction(2**1023)
_as_fractions = np.frompyfunc(Fraction, 1, 1)


class TermValues(NamedTuple):
    """A term's value in each row. It is arbitrary where either mask is set."""

    numbers: NDArray[Any]
    # Where it reads an outcome that is no number, such as `never`.
    is_text: Mask
    divides_by_zero: Mask


class Evaluated(NamedTuple):
    """Some rows that meet the `given` and have a value, or that all have the same fault."""

    rows: NDArray[np.intp]
    # The value, and the paired one in a correlation. Exact numbers are in arrays of objects.
    values: Sequence[NDArray[Any]] = ()
    fault: str | None = None


def evaluate(
    derived: Derived, metrics: Sequence[Metric], columns: Mapping[str, Column]
) -> Iterator[Evaluated]:
    """Yield every row that counts, once. The rows that fail the `given` are left out."""
    named = {metric.name: metric for metric in metrics if metric.name in derived.metrics}
    unrounded = reduce(np.logical_or, (_is_unrounded(columns[name]) for name in named))
    for in_floats in False, True:
        rows = np.flatnonzero(unrounded == in_floats)
        if len(rows):
            whole = len(rows) == len(unrounded)
            part = {name: columns[name] if whole else taken(columns[name], rows) for name in named}
            yield from _Rows(derived, named, part, len(rows), in_floats).evaluated(rows)


def value_in_one_trial(
    derived: Derived, metrics: Sequence[Metric], outcomes: Mapping[str, str]
) -> Fraction | None:
    """Return None if the trial fails the `given`."""
    columns = {name: Coded(np.zeros(1, np.intp), [outcomes[name]]) for name in derived.metrics}
    for part in evaluate(derived, metrics, columns):
        if part.fault:
            raise ConfigError(f"the goal {part.fault} in some trials")
        return Fraction(part.values[0].tolist()[0])
    return None


def numbers_of(metric: Metric, outcomes: Sequence[str]) -> list[Number | None]:
    """Return what outcomes count as in arithmetic, with None for text."""
    known: dict[str, Number | None] = (
        {} if metric.textual else dict(zip(YES_NO, (1, 0), strict=True))
    )
    if metric.declared and (metric.ranked or metric.values):
        known = dict(
            zip(metric.outcomes, metric.values or range(len(metric.outcomes)), strict=True)
        )
    return [known[name] if name in known else metric.number(name) for name in outcomes]


def _is_unrounded(column: Column) -> Mask:
    if isinstance(column, Coded):
        floats = [float(name) if _names_a_float(name) else 0.0 for name in column.names]
        return _is_unrounded(np.array(floats)).take(column.codes)
    with np.errstate(over="ignore"):
        unrounded: Mask = (np.rint(column * 1e6) / 1e6 != column) & (column != np.rint(column))
    return unrounded


def _names_a_float(outcome: str) -> bool:
    return ("." in outcome or "e" in outcome) and number_named(outcome) is not None


class _Rows:
    """Rows that are all worked out in the same way: exactly, or in floats."""

    def __init__(
        self,
        derived: Derived,
        metrics: Mapping[str, Metric],
        columns: Mapping[str, Column],
        size: int,
        in_floats: bool,
    ) -> None:
        self.derived, self.metrics, self.size = derived, metrics, size
        self.columns = {
            name: column if in_floats else as_coded(column) for name, column in columns.items()
        }
        self.nowhere = np.zeros(size, bool)
        self.numbers = {
            name: numbers_of(metrics[name], column.names)
            for name, column in self.columns.items()
            if isinstance(column, Coded) and ValueOf(name) in derived.terms
        }
        self.dtype: type = float if in_floats or self._floats_are_exact() else object

    def _floats_are_exact(self) -> bool:
        """Whether every step gives a small whole number. Floats are far faster than objects."""
        known = {name: [n for n in own if n is not None] for name, own in self.numbers.items()}
        if any(
            n.denominator > 1 or not -(2**52) < n < 2**52 for own in known.values() for n in own
        ):
            return False
        bounds = {name: Bounds.around([0, *map(float, own)]) for name, own in known.items()}
        return all(
            not (isinstance(term, Applied) and term.operator == "/")
            and not (isinstance(term, Literal) and term.number.denominator > 1)
            and abs(bounds_of(term, bounds)).high < 2**52
            for term in self.derived.terms
        )

    def evaluated(self, rows: NDArray[np.intp]) -> list[Evaluated]:
        derived = self.derived
        with np.errstate(all="ignore"):
            values = [self._of(term) for term in (derived.value, derived.paired) if term]
            given = self._of(derived.given or Literal(Fraction(1)))
            faults = {
                DIVIDES_BY_ZERO: _any(each.divides_by_zero for each in values),
                NO_NUMBER: _any(each.is_text for each in values),
                TOO_LARGE: _any(~(abs(each.numbers) <= _LARGEST) for each in values),
            }
        parts = [Evaluated(rows[given.divides_by_zero], fault=DIVIDES_BY_ZERO)]
        left = (given.numbers != 0) & ~given.divides_by_zero
        for fault, where in faults.items():
            parts.append(Evaluated(rows[left & where], fault=fault))
            left &= ~where
        parts.append(Evaluated(rows[left], [each.numbers[left] for each in values]))
        return [part for part in parts if len(part.rows)]

    def _of(self, term: Term) -> TermValues:
        match term:
            case Literal(number):
                plain = int(number) if number.denominator == 1 else number
                return self._sound(np.broadcast_to(np.array(plain, self.dtype), self.size))
            case ValueOf(metric):
                return self._value_of(metric)
            case Meets(metric, condition):
                return self._sound(self._meets(metric, condition))
            case SameOutcome(left, right):
                return self._sound(self._same(self.columns[left], self.columns[right]))
        operands = list(map(self._of, term.operands))
        if term.operator in LOGIC:
            return self._logic(term.operator, operands)
        return self._applied(term.operator, operands)

    def _sound(self, numbers: NDArray[Any]) -> TermValues:
        return TermValues(numbers, self.nowhere, self.nowhere)

    def _value_of(self, metric: str) -> TermValues:
        column = self.columns[metric]
        if not isinstance(column, Coded):
            return self._sound(column)
        numbers = self.numbers[metric]
        table: NDArray[Any] = np.array(
            [1 if number is None else number for number in numbers], self.dtype
        )
        is_text = np.array([number is None for number in numbers])
        return TermValues(table.take(column.codes), is_text.take(column.codes), self.nowhere)

    def _meets(self, name: str, condition: Condition) -> Mask:
        column, metric = self.columns[name], self.metrics[name]
        if metric.has_booleans:
            condition = with_booleans_as_numbers(condition)
        if not isinstance(column, Coded):
            return floats_meeting(column, condition)
        listed = dict(zip(metric.outcomes, metric.numbers, strict=True))
        if not (metric.declared or metric.textual):
            listed |= dict(zip(YES_NO, (1, 0), strict=True))
        met = [
            condition.holds(each, listed[each] if each in listed else metric.number(each))
            for each in column.names
        ]
        return np.array(met, bool).take(column.codes)

    def _same(self, left: Column, right: Column) -> Mask:
        """Compare outcomes by name. A column of floats holds no text, and is compared by value."""
        if not (isinstance(left, Coded) and isinstance(right, Coded)):
            return self.nowhere
        places = {name: at for at, name in enumerate(right.names)}
        same: Mask = np.take([places.get(n, -1) for n in left.names], left.codes) == right.codes
        return same

    def _logic(self, word: str, operands: list[TermValues]) -> TermValues:
        """As in Python, a part is not looked at once the parts before it settle the answer."""
        settled, divides_by_zero = self.nowhere, self.nowhere
        for operand in operands:
            divides_by_zero = divides_by_zero | (operand.divides_by_zero & ~settled)
            settled = settled | (operand.numbers != (word == "and"))
        return TermValues(settled if word == "or" else ~settled, self.nowhere, divides_by_zero)

    def _applied(self, operator: str, operands: list[TermValues]) -> TermValues:
        is_text = _any(each.is_text for each in operands)
        divides_by_zero = _any(each.divides_by_zero for each in operands)
        numbers = [self._as_numbers(each.numbers) for each in operands]
        if operator in COMPARISONS:
            # An outcome that is no number meets no comparison.
            return TermValues(
                COMPARISONS[operator](*numbers) & ~is_text, self.nowhere, divides_by_zero
            )
        if operator in ("min", "max"):
            extreme = reduce(np.minimum if operator == "min" else np.maximum, numbers)
            return TermValues(extreme, is_text, divides_by_zero)
        if operator in ("/", "//", "%"):
            is_zero = numbers[1] == 0
            divides_by_zero = divides_by_zero | (is_zero & ~is_text)
            numbers[1] = np.where(is_zero, 1, numbers[1])
        if operator == "/" and self.dtype is object:
            numbers[0] = _as_fractions(numbers[0])
        if operator == "**" and self.dtype is float:
            # A library's `pow` may round differently from one machine to the next.
            factors = [numbers[0]] * int(numbers[1][0])
            return TermValues(
                reduce(np.multiply, factors, np.ones(self.size)), is_text, divides_by_zero
            )
        return TermValues(ARITHMETIC[operator](*numbers), is_text, divides_by_zero)

    def _as_numbers(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.astype(int).astype(self.dtype) if values.dtype == bool else values


def _any(masks: Iterator[Mask]) -> Mask:
    return reduce(np.logical_or, masks)


def floats_meeting(floats: NDArray[np.float64], condition: Condition) -> Mask:
    if isinstance(condition, Compared):
        bound = float(min(max(condition.bound, -_LARGEST_FLOAT), _LARGEST_FLOAT))
        met: Mask = COMPARISONS[condition.sign](floats, bound)
        return met
    if isinstance(condition, OutcomeIn):
        numbers = map(number_named, condition.outcomes)
        return np.isin(floats, [float(number) for number in numbers if number is not None])
    parts = [floats_meeting(floats, part) for part in condition.parts]
    joined: Mask = reduce(np.logical_and if condition.word == "and" else np.logical_or, parts)
    return ~joined if condition.word == "not" else joined
