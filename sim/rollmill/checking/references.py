"""What a log is held against: a metric's exact chances, or else a simulation of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.config.model import Entry
from rollmill.games.histograms import Histogram
from rollmill.games.metrics import Metric
from rollmill.games.model import Setup
from rollmill.games.tallies import Counts

_MOST_DEFAULT_TRIALS = 10**7
# A real-valued metric is compared in this many ranges, which are about equally likely.
_RANGES = 20


@dataclass(frozen=True)
class Reference:
    # It knows every outcome of `weights`.
    metric: Metric
    # Exact chances, or how often the simulation gave each outcome.
    weights: Mapping[str, float]
    # The simulated trials that counted, or 0 if the chances are exact.
    trials: int = 0
    # The most that the chances of all other outcomes add up to, if the chances are exact.
    dropped: float = 0.0
    # For a real-valued metric: the values at which one range ends and the next starts, and the
    # ranges' names, which stand for outcomes.
    edges: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    ranges: tuple[str, ...] = ()


class References:
    """One cell's references. It is solved, and if need be simulated, only once."""

    def __init__(self, entry: Entry, setup: Setup, seed: int, trials: int | None) -> None:
        self._entry, self._setup, self._seed, self._trials = entry, setup, seed, trials
        self._found: dict[str, Reference] = {}
        self.solution = setup.solution()
        if self.solution.is_mistake:
            raise ConfigError(self.solution.obstacle)

    def of(self, metric: Metric) -> Reference:
        if metric.name not in self._found:
            exact = self.solution.distributions.get(metric.name)
            if exact and exact.chances:
                chances = {name: float(chance) for name, chance in exact.chances.items()}
                found = Reference(metric.including(chances), chances, dropped=exact.dropped)
            else:
                found = _simulated(metric, self._counts)
            self._found[metric.name] = found
        return self._found[metric.name]

    @cached_property
    def _counts(self) -> Counts:
        setup, total = self._setup, Counts()
        if setup.method != "plain":
            raise ConfigError(f"a log cannot be checked against {setup.method}; remove method")
        setup.compile()
        trials = self._trials or min(setup.default_trials, _MOST_DEFAULT_TRIALS)
        size = setup.batch_trials
        for batch, first in enumerate(range(0, trials, size)):
            stream = setup.stream(self._seed, self._entry.cell.id, batch, first)
            played = total + setup.play(stream, min(size, trials - first))
            assert isinstance(played, Counts)
            total = played
        if not total.counted:
            raise ConfigError(f"none of {trials:,} trials met the game's condition; raise trials")
        return total


def _simulated(metric: Metric, counts: Counts) -> Reference:
    hits = counts.seen(metric.name)
    if (histogram := counts.histograms.get(metric.name)) is None:
        return Reference(metric.including(hits), hits, counts.counted)
    edges, sizes = _equal_ranges(histogram)
    ends = [f"{edge:.10g}" for edge in edges]
    inner = (f"over {low} to {high}" for low, high in pairwise(ends))
    ranges = (f"up to {ends[0]}", *inner, f"over {ends[-1]}")
    weights = dict(zip(ranges, sizes, strict=True)) | dict(hits)
    return Reference(metric.including(hits), weights, counts.counted, edges=edges, ranges=ranges)


def _equal_ranges(histogram: Histogram) -> tuple[NDArray[np.float64], list[int]]:
    """Return edges, and how many values are up to the first, up to each next, and over the last."""
    tops, totals = histogram.bounds()[1], np.cumsum(histogram.counts)
    edges = np.unique(tops[np.searchsorted(totals, totals[-1] * np.arange(1, _RANGES) / _RANGES)])
    below = totals[np.searchsorted(tops, edges, side="right") - 1]
    return edges, np.diff(below, prepend=0, append=totals[-1]).tolist()
