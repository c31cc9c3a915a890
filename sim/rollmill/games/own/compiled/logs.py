"""A kernel's log of each trial's outcomes, and turning it into counts or columns with NumPy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.metrics import outcome_name
from rollmill.games.model import COUNTED, Coded, Records
from rollmill.games.own.columns import as_float, is_varied
from rollmill.games.own.compiled.trial import FLOAT_MASK, OutcomeTag
from rollmill.games.own.plain import Row, counts_of
from rollmill.games.tallies import Counts

Integers = NDArray[np.int64]

# Whole numbers that lie this close together are told apart by a table, with no sorting.
_WIDEST_TABLE = 2**16
_EXACT_AS_FLOAT = 2**53


class TrialLog:
    def __init__(
        self,
        tags: Sequence[OutcomeTag],
        metrics: tuple[str, ...],
        trials: int,
        by_python: Mapping[int, Row],
    ) -> None:
        self._tags, self._metrics, self._by_python = tags, metrics, by_python
        # A tag and bits for each trial and metric. Tag 0 means that the kernel counted nothing.
        self.entries = np.zeros((trials, len(metrics), 2), np.int64)

    def row(self, trial: int) -> tuple[str, ...]:
        keys = self.entries[trial].tolist()
        return tuple(self._tags[tag - 1].name(bits) for tag, bits in keys if tag)

    def counts(self) -> Counts:
        hits: dict[str, Any] = defaultdict(Counter)
        floats = defaultdict(list)
        for place, metric in enumerate(self._metrics):
            for tag, _, bits in self._by_tag(place):
                if (values := _as_floats(tag, bits)) is not None:
                    floats[metric].append(values)
                else:
                    distinct, codes = _coded(bits)
                    for each, count in zip(distinct, np.bincount(codes).tolist(), strict=True):
                        hits[metric][tag.name(each)] += count
        joined = {metric: np.concatenate(parts) for metric, parts in floats.items()}
        counted = int(np.count_nonzero(self.entries[:, 0, 0]))
        own = Counts.of(len(self.entries) - len(self._by_python), counted, hits, joined)
        return own.plus(counts_of(list(self._by_python.values()), self._metrics))

    def columns(self) -> Records:
        counted = self.entries[:, 0, 0] != 0
        counted[[trial for trial, row in self._by_python.items() if row]] = True
        return {COUNTED: counted} | {
            metric: self._column(place) for place, metric in enumerate(self._metrics)
        }

    def _column(self, place: int) -> Coded | NDArray[np.float64]:
        floats = self._floats(place)
        return self._names(place) if floats is None else floats

    def _floats(self, place: int) -> NDArray[np.float64] | None:
        """Return a metric's values, if they are all numbers and too varied to be worth naming."""
        parts = [(trials, _as_floats(tag, bits)) for tag, trials, bits in self._by_tag(place)]
        if not any(values is not None and is_varied(values) for _, values in parts):
            return None
        column = np.zeros(len(self.entries))
        for tag, trials, bits in self._by_tag(place):
            if tag.type is not float and not _are_exact_wholes(tag, bits):
                return None
            column[trials] = _as_floats(tag, bits) if tag.type is float else bits
        for trial, row in self._by_python.items():
            if row and (value := as_float(row[place])) is None:
                return None
            column[trial] = value if row else 0
        return column

    def _names(self, place: int) -> Coded:
        names: dict[str, int] = {}
        column = np.zeros(len(self.entries), np.int32)
        for tag, trials, bits in self._by_tag(place):
            distinct, codes = _coded(bits)
            recoded = [names.setdefault(tag.name(each), len(names)) for each in distinct]
            column[trials] = np.array(recoded, np.int32)[codes]
        for trial, row in self._by_python.items():
            if row:
                column[trial] = names.setdefault(outcome_name(row[place]), len(names))
        return Coded(column, list(names) or [""])

    def _by_tag(
        self, place: int
    ) -> Iterator[tuple[OutcomeTag, NDArray[np.intp] | slice, Integers]]:
        """Yield each tag of a metric that has trials, with those trials and their bits."""
        numbers, bits = self.entries[:, place].T
        for number, tag in enumerate(self._tags, 1):
            if tag.metric == place:
                is_here = numbers == number
                trials = slice(None) if is_here.all() else np.flatnonzero(is_here)
                if len(own := bits[trials]):
                    yield tag, trials, np.ascontiguousarray(own)


def _as_floats(tag: OutcomeTag, bits: Integers) -> NDArray[np.float64] | None:
    """Return a tag's values, if they are floats, or whole numbers that are spread thinly."""
    if tag.type is float:
        return (bits ^ FLOAT_MASK).view(np.float64)
    if _are_exact_wholes(tag, bits) and np.ptp(bits) >= _WIDEST_TABLE:
        return bits.astype(np.float64)
    return None


def _are_exact_wholes(tag: OutcomeTag, bits: Integers) -> bool:
    return tag.type is int and -_EXACT_AS_FLOAT < bits.min() <= bits.max() < _EXACT_AS_FLOAT


def _coded(bits: Integers) -> tuple[list[int], NDArray[Any]]:
    """Return the different values, and the place of each value among them."""
    least = int(bits.min())
    if int(bits.max()) - least >= _WIDEST_TABLE:
        distinct, codes = np.unique(bits, return_inverse=True)
        return distinct.tolist(), codes
    offsets = bits - least
    is_present = np.bincount(offsets) > 0
    return (np.flatnonzero(is_present) + least).tolist(), (np.cumsum(is_present) - 1)[offsets]
