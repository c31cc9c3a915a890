"""What playing some trials gives: plain counts, or the sums of splitting's replicates.

Both are whole numbers that add up across batches in any order, with the same result.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from rollmill.games.histograms import Floats, Histogram
from rollmill.games.metrics import Metric, number_named, outcome_name
from rollmill.games.pairs import PairSums

# Whole numbers by metric and outcome. Zeros are left out, so that equal tallies compare equal.
Keyed: TypeAlias = Mapping[str, Mapping[str, int]]

# A metric with more outcomes than either of these is real-valued: its numbers go in a histogram.
# An unrounded float is one with more than six decimal places.
MOST_OUTCOMES, MOST_UNROUNDED = 100_000, 4_000
_ONE = 2**512


def keyed(metrics: Iterable[Metric], numbers: Iterable[int]) -> Keyed:
    """Key numbers that come in the order of the metrics and of their declared outcomes."""
    rest = iter(numbers)
    table = {
        metric.name: {
            outcome: number
            for outcome, number in zip(
                metric.outcomes, islice(rest, len(metric.outcomes)), strict=True
            )
            if number
        }
        for metric in metrics
    }
    if next(rest, None) is not None:
        raise ValueError("there are more numbers than outcomes")
    return {name: numbers for name, numbers in table.items() if numbers}


def _added(one: Keyed, other: Keyed) -> Keyed:
    total = {name: dict(numbers) for name, numbers in one.items()}
    for name, numbers in other.items():
        sums = total.setdefault(name, {})
        for outcome, number in numbers.items():
            sums[outcome] = sums.get(outcome, 0) + number
    return total


def _counted_by_name(values: Floats) -> dict[str, int] | None:
    """Return None if the values are too many to name. The first few nearly always tell."""
    for sample in values[: 2 * MOST_UNROUNDED], values:
        distinct, counts = np.unique(sample, return_counts=True)
        if len(distinct) > MOST_OUTCOMES or count_unrounded(distinct) > MOST_UNROUNDED:
            return None
    return dict(zip(map(outcome_name, distinct.tolist()), counts.tolist(), strict=True))


def count_unrounded(values: Floats) -> int:
    fractional = values[values != np.rint(values)]
    return int(np.count_nonzero(np.rint(fractional * 1e6) / 1e6 != fractional))


def _count_numbers(outcomes: Iterable[str]) -> int:
    return sum(number_named(name) is not None for name in outcomes)


def _is_crowded(outcomes: Mapping[str, int]) -> bool:
    if len(outcomes) <= MOST_UNROUNDED:
        return False
    if len(outcomes) > MOST_OUTCOMES and _count_numbers(outcomes) > MOST_OUTCOMES:
        return True
    # A shorter name has no room for seven decimal places.
    long = [name for name in outcomes if (len(name) > 8 or "e" in name) and "/" not in name]
    floats = [float(name) for name in long if number_named(name) is not None]
    return count_unrounded(np.array(floats)) > MOST_UNROUNDED


def _with_crowds_binned(
    hits: Keyed, histograms: dict[str, Histogram]
) -> tuple[Keyed, dict[str, Histogram]]:
    """Move the numbers of every real-valued metric from its hits to its histogram."""
    named = dict(hits)
    for metric, outcomes in hits.items():
        if metric in histograms or _is_crowded(outcomes):
            numbers = {name: number_named(name) for name in outcomes}
            named[metric] = {name: n for name, n in outcomes.items() if numbers[name] is None}
            if moved := [name for name in outcomes if numbers[name] is not None]:
                values = np.array([numbers[name] for name in moved], np.float64)
                _include(histograms, metric, Histogram.of(values, [outcomes[n] for n in moved]))
    return {metric: outcomes for metric, outcomes in named.items() if outcomes}, histograms


def _include(histograms: dict[str, Histogram], metric: str, more: Histogram) -> None:
    histograms[metric] = histograms[metric] + more if metric in histograms else more


@dataclass(frozen=True)
class Counts:
    trials: int = 0
    # The trials that met the game's condition. Each metric's hits and histogram add up to it.
    counted: int = 0
    hits: Keyed = field(default_factory=dict)
    # All the numbers of each real-valued metric. Only its text is then among the hits.
    histograms: Mapping[str, Histogram] = field(default_factory=dict)
    # The counts of each derived metric in these same trials, by its name.
    derived: Mapping[str, "Counts"] = field(default_factory=dict)
    # What a derived metric has in place of hits, if it is a pair of numbers.
    pairs: PairSums | None = None

    @classmethod
    def of(
        cls, trials: int, counted: int, hits: Keyed, floats: Mapping[str, Floats] | None = None
    ) -> "Counts":
        """Tally outcomes that come by name, as an array of finite floats, or in both ways.

        Whether a metric is real-valued depends only on which values it took, so the same trials
        give equal counts however they were handed in, and in whatever order they were added up.

        >>> Counts.of(3, 3, {"pay": {"1.5": 1}}, {"pay": np.array([1.5, 2.0])}).hits
        {'pay': {'1.5': 2, '2': 1}}
        """
        named, histograms = {}, {}
        for metric, values in (floats or {}).items():
            if (outcomes := _counted_by_name(values)) is None:
                histograms[metric] = Histogram.of(values)
            else:
                named[metric] = outcomes
        return cls(trials, counted, *_with_crowds_binned(_added(hits, named), histograms))

    @classmethod
    def in_order(cls, metrics: Sequence[Metric], trials: int, counts: Sequence[int]) -> "Counts":
        return cls(trials, sum(counts[: len(metrics[0].outcomes)]), keyed(metrics, counts))

    def seen(self, metric: str) -> Mapping[str, int]:
        return self.hits.get(metric, {})

    def with_hits(self, metric: str, outcomes: Mapping[str, int]) -> "Counts":
        named = {**self.hits, metric: outcomes}
        hits, histograms = _with_crowds_binned(named, dict(self.histograms))
        return replace(self, hits=hits, histograms=histograms)

    def __add__(self, other: "Tally") -> "Tally":
        if isinstance(other, Counts):
            return self.plus(other)
        if self.trials and other.trials:
            raise TypeError("counts and replicates do not add up")
        return self if self.trials else other

    def plus(self, other: "Counts") -> "Counts":
        """Add other trials. A derived metric is kept only if it was counted in all of them."""
        if not self.trials or not other.trials:
            return self if self.trials else other
        histograms = dict(self.histograms)
        for metric, histogram in other.histograms.items():
            _include(histograms, metric, histogram)
        tables = _with_crowds_binned(_added(self.hits, other.hits), histograms)
        derived = {
            name: own.plus(other.derived[name])
            for name, own in self.derived.items()
            if name in other.derived
        }
        pairs = (
            self.pairs + other.pairs if self.pairs and other.pairs else self.pairs or other.pairs
        )
        trials, counted = self.trials + other.trials, self.counted + other.counted
        return Counts(trials, counted, *tables, derived, pairs)


class Pooled(NamedTuple):
    replicates: int
    estimate: float
    # Infinite with fewer than two replicates.
    standard_error: float


@dataclass(frozen=True)
class Replicates:
    """Replicate i spent n_i trials on an unbiased estimate e_i of an outcome's chance."""

    trials: int = 0
    replicates: int = 0
    # sum(n_i e_i) and sum(n_i e_i^2), in fixed point.
    sums: Keyed = field(default_factory=dict)
    squares: Keyed = field(default_factory=dict)

    @classmethod
    def single(cls, trials: int, metric: Metric, estimates: Sequence[Fraction]) -> "Replicates":
        sums, squares = (
            keyed([metric], (round(trials * each**power * _ONE) for each in estimates))
            for power in (1, 2)
        )
        return cls(trials, 1, sums, squares)

    @property
    def counted(self) -> int:
        return self.trials

    def seen(self, metric: str) -> Mapping[str, int]:
        return self.sums.get(metric, {})

    def __add__(self, other: "Tally") -> "Tally":
        if not self.trials or not other.trials:
            return self if self.trials else other
        if not isinstance(other, Replicates):
            raise TypeError("counts and replicates do not add up")
        return Replicates(
            self.trials + other.trials,
            self.replicates + other.replicates,
            _added(self.sums, other.sums),
            _added(self.squares, other.squares),
        )

    def pooled(self, metric: str, outcome: str) -> Pooled:
        """Return the trial-weighted mean of the estimates."""
        mean, square = (
            Fraction(table.get(metric, {}).get(outcome, 0), _ONE * max(1, self.trials))
            for table in (self.sums, self.squares)
        )
        if self.replicates < 2:
            return Pooled(self.replicates, float(mean), math.inf)
        spread = max(square - mean**2, Fraction(0))
        return Pooled(self.replicates, float(mean), math.sqrt(spread / (self.replicates - 1)))


Tally: TypeAlias = Counts | Replicates
