"""Counting several metrics together: how often each combination of their outcomes came up."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.model import COUNTED, Coded, Records, Setup
from rollmill.games.tallies import Counts
from rollmill.sampling.streams import Stream

# A metric's outcome in each row: by name, or as a float.
Column: TypeAlias = Coded | NDArray[np.float64]
Group: TypeAlias = tuple[str, ...]
# A table with a place for every combination is used up to this size.
MOST_COMBINATIONS = 2**22
# Rows are gathered up to this number before they are counted, to spread the cost of a pass.
_ROWS_AT_ONCE = 2**18


class JointCounts(NamedTuple):
    """Rows of outcomes, and how many trials gave each. The same row may come more than once."""

    columns: Mapping[str, Column]
    repeats: NDArray[np.int64]

    @classmethod
    def of_table(cls, outcomes: Mapping[str, Sequence[str]], table: NDArray[Any]) -> "JointCounts":
        """Read a table of counts that has an axis for each metric."""
        flat = table.reshape(-1)
        places = np.flatnonzero(flat)
        codes = np.unravel_index(places, [len(names) for names in outcomes.values()])
        columns = zip(outcomes.items(), codes, strict=True)
        return cls({metric: Coded(own, names) for (metric, names), own in columns}, flat[places])

    @classmethod
    def of_rows(cls, columns: Mapping[str, Column], rows: int) -> "JointCounts":
        """Count equal rows once, where a table of all combinations is small enough."""
        coded = {name: each for name, each in columns.items() if isinstance(each, Coded)}
        sizes = [len(each.names) for each in coded.values()]
        if len(coded) < len(columns) or math.prod(sizes) > 4 * rows:
            return cls(columns, np.ones(rows, np.int64))
        places = np.zeros(rows, np.intp)
        for each in coded.values():
            places *= len(each.names)
            places += each.codes
        table = np.bincount(places, minlength=math.prod(sizes))
        return cls.of_table({name: each.names for name, each in coded.items()}, table)


class Together(NamedTuple):
    """What `play` gives for some trials, and the joint counts of the same trials."""

    counts: Counts
    # For each group of metrics, in any number of parts.
    joint: Mapping[Group, Sequence[JointCounts]]


class CountsTogether(ABC):
    """A setup that can count metrics together faster than from its records."""

    @abstractmethod
    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        """Play the trials that `play` plays."""


def play_together(setup: Setup, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
    if isinstance(setup, CountsTogether):
        return setup.play_together(stream, trials, groups)
    return from_records(setup.metrics, trials, setup.record(stream), groups)


def taken(column: Column, rows: Any) -> Column:
    return Coded(column.codes[rows], column.names) if isinstance(column, Coded) else column[rows]


def from_whole_table(
    metrics: Sequence[Metric], trials: int, table: NDArray[Any], groups: Iterable[Group]
) -> Together:
    """Serve a game that counts every combination, in a table with an axis for each metric."""
    axes = range(len(metrics))
    sums = [table.sum(tuple(other for other in axes if other != axis)) for axis in axes]
    joint = JointCounts.of_table({each.name: each.outcomes for each in metrics}, table)
    counts = Counts.in_order(metrics, trials, np.concatenate(sums).tolist())
    return Together(counts, {group: [joint] for group in groups})


def from_records(
    metrics: Sequence[Metric], trials: int, records: Iterator[Records], groups: Iterable[Group]
) -> Together:
    """Count the first trials of a game's records. It is slow, but it serves any game."""
    counts = Counts()
    joint: dict[Group, list[JointCounts]] = {group: [] for group in groups}
    for played, columns in _gathered(metrics, trials, records):
        first = columns[metrics[0].name]
        rows = len(first.codes if isinstance(first, Coded) else first)
        hits = {name: _hits(each) for name, each in columns.items() if isinstance(each, Coded)}
        floats = {name: each for name, each in columns.items() if not isinstance(each, Coded)}
        part = Counts.of(played, rows, hits, floats) if rows else Counts(played)
        counts = counts.plus(part)
        for group, parts in joint.items() if rows else ():
            parts.append(JointCounts.of_rows({name: columns[name] for name in group}, rows))
    return Together(counts, joint)


def _hits(column: Coded) -> dict[str, int]:
    hits: Counter[str] = Counter()
    for name, count in zip(column.names, np.bincount(column.codes).tolist(), strict=False):
        hits[name] += count
    return dict(+hits)


def _gathered(
    metrics: Sequence[Metric], trials: int, records: Iterator[Records]
) -> Iterator[tuple[int, dict[str, Column]]]:
    """Yield a number of trials, and the outcomes of those among them that are counted."""
    while trials:
        played = 0
        parts: list[list[Column]] = []
        while trials and played < _ROWS_AT_ONCE:
            recorded = next(records)
            columns = [column_of(metric, recorded[metric.name]) for metric in metrics]
            first = columns[0]
            size = min(trials, len(first.codes if isinstance(first, Coded) else first))
            counted: Any = recorded.get(COUNTED)
            rows = np.arange(size) if counted is None else np.flatnonzero(counted[:size])
            parts.append([taken(column, rows) for column in columns])
            trials, played = trials - size, played + size
        yield (
            played,
            {metric.name: _joined(own) for metric, *own in zip(metrics, *parts, strict=True)},
        )


def column_of(metric: Metric, recorded: Any) -> Column:
    is_column = isinstance(recorded, Coded) or recorded.dtype.kind == "f"
    return recorded if is_column else Coded(recorded, metric.outcomes)


def _joined(parts: Sequence[Column]) -> Column:
    floats = [part for part in parts if not isinstance(part, Coded)]
    if len(floats) == len(parts):
        return np.concatenate(floats)
    places: dict[str, int] = {}
    codes = []
    for part in map(as_coded, parts):
        renumbered = [places.setdefault(name, len(places)) for name in part.names]
        codes.append(np.array(renumbered, np.intp).take(part.codes))
    return Coded(np.concatenate(codes), list(places))


def as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    distinct, codes = np.unique(column, return_inverse=True)
    return Coded(codes, list(map(outcome_name, distinct.tolist())))
