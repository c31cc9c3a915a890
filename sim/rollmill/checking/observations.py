"""Counting the outcomes in a log, in memory that does not grow with its rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.checking.columns import LogLayout
from rollmill.checking.references import Reference
from rollmill.games.metrics import YES_NO, Metric, outcome_name
from rollmill.games.tallies import MOST_OUTCOMES
from rollmill.parsing.names import canonical, coined, quoted, suggestion
from rollmill.parsing.numbers import plain_text, read_number, read_whole
from rollmill.parsing.synonyms import usual_name

MOST_OBSERVATIONS = 10**15
_MOST_NAMED = 5
_MILLION, _LARGEST_ON_GRID = 10**6, 1e9
# In standard deviations of a count.
_VISIBLE = 0.25
_REMEMBERED_CELLS = 2**17
_SWITCHES = dict.fromkeys(("true", "y", "1"), YES_NO[0]) | dict.fromkeys(
    ("false", "n", "0"), YES_NO[1]
)
# With three digits after it, the comma could group thousands.
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))(?:e[-+]?\d+)?", re.IGNORECASE)


class Sighting(NamedTuple):
    outcome: str
    row: int
    column: str


@dataclass
class Observations:
    reference: Reference
    columns: list[str] = field(default_factory=list)
    # Without those that are impossible.
    counts: Counter[str] = field(default_factory=Counter)
    impossible: int = 0
    # Where the first few outcomes stand that the reference does not have.
    strangers: list[Sighting] = field(default_factory=list)
    # For a real-valued metric: the millionths that every value so far is a multiple of.
    grid: int = 0

    def note_rounding(self, values: NDArray[np.float64]) -> None:
        if self.grid != 1:
            millionths = np.clip(values, -_LARGEST_ON_GRID, _LARGEST_ON_GRID) * _MILLION
            whole = np.rint(millionths)
            is_on_grid = np.allclose(millionths, whole, rtol=1e-15, atol=0)
            self.grid = int(np.gcd.reduce([self.grid, *whole.astype(int)])) if is_on_grid else 1

    def coarse_rounding(self) -> float | None:
        """Return what the values are rounded to, if that alone could visibly move the counts."""
        edges, step = self.reference.edges, self.grid / _MILLION
        if len(edges) < 2 or self.grid <= 1:
            return None
        # Rounding moves an edge by up to half a step. A count varies by its own square root.
        expected = self.total / (len(edges) + 1)
        moved = expected * step / 2 / np.diff(edges).min()
        return step if moved > _VISIBLE * expected**0.5 else None

    @property
    def total(self) -> int:
        return self.counts.total() + self.impossible


def number_in(cell: str) -> Fraction | None:
    with suppress(ConfigError):
        text = plain_text(cell.strip("'[]\ufeff\u200b "))
        # "4k" or "1t" in a log is a slip, and no multiple.
        if not text[-1:].isalpha():
            number = read_number(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
            return number if abs(number) < 2**1000 else None
    return None


def outcome_reader(metric: Metric, is_complete: bool) -> Callable[[str], str]:
    """Return a function that gives the outcome in a cell. It need not be one that can happen.

    Unless the metric's outcomes are complete, text that is none of them may be a rare one.
    """
    names = {canonical(name): name for name in metric.outcomes}
    names |= {name: name for name in metric.outcomes}
    pairs = zip(metric.numbers, metric.outcomes, strict=True)
    numbered = {float(number): name for number, name in pairs if number is not None}
    is_switch = metric.outcomes == YES_NO
    has_text = len(numbered) < len(metric.outcomes) and not is_switch

    @lru_cache(maxsize=_REMEMBERED_CELLS)
    def read(cell: str) -> str:
        plain = canonical(cell)
        spellings = coined(cell), plain, "".join(cell.split()), usual_name(cell)
        for spelling in (*spellings, _SWITCHES.get(plain) if is_switch else None):
            if spelling in names:
                return names[spelling]
        if not plain:
            raise ConfigError("it is empty; fill it in, or delete its row")
        if not is_switch and (number := number_in(cell)) is not None:
            if metric.open_ended and number >= (metric.numbers[-1] or 0):
                return metric.outcomes[-1]
            return numbered.get(float(number)) or outcome_name(float(number))
        if has_text and not is_complete:
            return coined(cell)
        advice = (
            suggestion(cell, metric.outcomes) if has_text or is_switch else "Expected a number."
        )
        raise ConfigError(f"cannot read {quoted(cell)} as {quoted(metric.name)}. {advice}")

    return read


def count_log(layout: LogLayout, reference_of: Callable[[Metric], Reference]) -> list[Observations]:
    """Return each metric's observations. Columns that hold the same metric are pooled."""
    log = layout.log
    found = {each.name: Observations(reference_of(each)) for each in layout.metrics.values()}
    counters = [_ColumnCounter(log.names[at], found[m.name]) for at, m in layout.metrics.items()]
    extra = [] if layout.counts is None else [layout.counts]
    for rows, columns in log.blocks([*layout.metrics, *extra]):
        repeats = _repeats(columns.pop(), rows, log.names[extra[0]]) if extra else None
        for counter, cells in zip(counters, columns, strict=True):
            counter.add(cells, rows, repeats)
    if not all(0 < each.total <= MOST_OBSERVATIONS for each in found.values()):
        raise ConfigError("its counts must add up to between 1 and 1e15")
    return list(found.values())


def _cell_error(error: ConfigError, row: int, column: str) -> ConfigError:
    return ConfigError(f"row {row:,}, column {quoted(column)}: {error}")


def _repeats(cells: list[str], rows: Sequence[int], column: str) -> list[int]:
    numbers = {}
    for cell in dict.fromkeys(cells):
        try:
            numbers[cell] = read_whole(cell, 0, MOST_OBSERVATIONS)
        except ConfigError as error:
            raise _cell_error(error, rows[cells.index(cell)], column) from None
    return list(map(numbers.__getitem__, cells))


class _ColumnCounter:
    def __init__(self, column: str, seen: Observations) -> None:
        self.column, self.seen, self.reference = column, seen, seen.reference
        metric = self.reference.metric
        self.is_complete = metric.declared or not self.reference.trials
        self.outcome_in = outcome_reader(metric, self.is_complete)
        seen.columns.append(column)

    def add(self, cells: list[str], rows: Sequence[int], repeats: list[int] | None) -> None:
        if self.reference.ranges and repeats is None and self._add_floats(cells):
            return
        counts = Counter(cells)
        if repeats is not None:
            counts = Counter()
            for cell, times in zip(cells, repeats, strict=True):
                counts[cell] += times
        for cell, times in counts.items():
            try:
                outcome = self._outcome(cell)
            except ConfigError as error:
                raise _cell_error(error, rows[cells.index(cell)], self.column) from None
            if times and outcome in self.reference.weights:
                self.seen.counts[outcome] += times
            elif times:
                self._add_stranger(outcome, times, lambda: rows[cells.index(cell)])  # noqa: B023

    def _outcome(self, cell: str) -> str:
        ranges = self.reference.ranges
        if ranges and (number := number_in(cell)) is not None:
            self.seen.note_rounding(np.array([float(number)]))
            return ranges[np.searchsorted(self.reference.edges, float(number))]
        return self.outcome_in(cell)

    def _add_floats(self, cells: list[str]) -> bool:
        """Count plain floats all at once, since hardly two are alike. Tell whether all were."""
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return False
        if not np.isfinite(values).all():
            return False
        self.seen.note_rounding(values)
        sizes = np.bincount(np.searchsorted(self.reference.edges, values)).tolist()
        self.seen.counts.update(dict(zip(self.reference.ranges, sizes, strict=False)))
        return True

    def _add_stranger(self, outcome: str, times: int, find_row: Callable[[], int]) -> None:
        seen, reference = self.seen, self.reference
        named = [each.outcome for each in seen.strangers]
        if len(named) < _MOST_NAMED and outcome not in named:
            seen.strangers.append(Sighting(outcome, find_row(), self.column))
        if not reference.trials or (self.is_complete and outcome not in reference.metric.outcomes):
            seen.impossible += times
            return
        seen.counts[outcome] += times
        if len(seen.counts) > len(reference.weights) + MOST_OUTCOMES:
            raise ConfigError(
                f"the column {quoted(self.column)} has over {MOST_OUTCOMES:,} different values "
                f"that the game never gave, such as {quoted(outcome)} in row {find_row():,}"
            )
