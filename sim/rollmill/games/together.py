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
    def of_rows(cls, columns: Mapping[str, Column], repeats: NDArray[np.int64]) -> "JointCounts":
        """Count equal rows once, where a table of all combinations is small enough."""
        rows = len(repeats)
        coded = {name: each for name, each in columns.items() if isinstance(each, Coded)}
        sizes = [len(each.names) for each in coded.values()]
        if len(coded) < len(columns) or math.prod(sizes) > 4 * rows:
            return cls(columns, repeats)
        places = np.zeros(rows, np.intp)
        for each in coded.values():
            places *= len(each.names)
            places += each.codes
        table = np.bincount(places, repeats, math.prod(sizes)).astype(np.int64)
        return cls.of_table({name: each.names for name, each in coded.items()}, table)


class TrialRows(NamedTuple):
    """The outcomes of some trials, as in `Setup.record`."""

    trials: int
    records: Records
    # How many trials each row stands for. Without it, each of the first rows is one trial.
    repeats: NDArray[np.int64] | None = None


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
    return from_rows(metrics, _first_trials(metrics[0], trials, records), groups)


def from_rows(
    metrics: Sequence[Metric], parts: Iterable[TrialRows], groups: Iterable[Group]
) -> Together:
    counts = Counts()
    joint: dict[Group, list[JointCounts]] = {group: [] for group in groups}
    for trials, records, repeats in parts:
        size = trials if repeats is None else len(repeats)
        counted: Any = records.get(COUNTED)
        rows = (
            slice(size)
            if counted is None or counted[:size].all()
            else np.flatnonzero(counted[:size])
        )
        weights = (np.ones(size, np.int64) if repeats is None else repeats)[rows]
        if not len(weights):
            counts = counts.plus(Counts(trials))
            continue
        columns = {each.name: taken(column_of(each, records[each.name]), rows) for each in metrics}
        hits = {
            name: _hits(each, weights) for name, each in columns.items() if isinstance(each, Coded)
        }
        floats = {
            name: each if repeats is None else each.repeat(weights)
            for name, each in columns.items()
            if not isinstance(each, Coded)
        }
        counts = counts.plus(Counts.of(trials, int(weights.sum()), hits, floats))
        for group, own in joint.items():
            own.append(JointCounts.of_rows({name: columns[name] for name in group}, weights))
    return Together(counts, joint)


def _hits(column: Coded, repeats: NDArray[np.int64]) -> dict[str, int]:
    hits: Counter[str] = Counter()
    for name, count in zip(column.names, np.bincount(column.codes, repeats).tolist(), strict=False):
        hits[name] += int(count)
    return dict(+hits)


def _first_trials(metric: Metric, trials: int, records: Iterator[Records]) -> Iterator[TrialRows]:
    while trials:
        recorded = next(records)
        column = column_of(metric, recorded[metric.name])
        size = min(trials, len(column.codes if isinstance(column, Coded) else column))
        yield TrialRows(size, recorded)
        trials -= size


def column_of(metric: Metric, recorded: Any) -> Column:
    is_column = isinstance(recorded, Coded) or recorded.dtype.kind == "f"
    return recorded if is_column else Coded(recorded, metric.outcomes)


def as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    distinct, codes = np.unique(column, return_inverse=True)
    return Coded(codes, list(map(outcome_name, distinct.tolist())))
