"""The evidence on a real-valued metric, whose values are too many to list.

Its outcomes, as the tables show them, are a few dozen ranges such as `100 to under 110`, followed
by any text that it gave. Questions are answered from the much finer `bins`.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from rollmill.analysis.bins import Bins, ValueRange, as_typed
from rollmill.analysis.evidence import Counted
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.solutions import Distribution
from rollmill.games.tallies import Counts

_RANGES = 60
# For the intervals of moments, bins are pooled in steps of 1/32 of a deviation near the mean.
_POINTS_A_DEVIATION = 32


class Binned(Counted):
    tally: Counts

    def __init__(
        self,
        metric: Metric,
        distribution: Distribution | None,
        tally: Counts,
        bins: Bins,
        ranges: int = _RANGES,
    ) -> None:
        self.bins, self.ranges = bins, bins.ranges(ranges)
        hits = tally.seen(metric.name)
        self.texts = {name: count for name, count in hits.items() if metric.number(name) is None}
        # The metric by its own outcomes, with their exact chances. One trial stands for the bins.
        example = {metric.name: {outcome_name(bins.histogram.least): 1} | self.texts}
        self.unbinned = Counted(metric, distribution, Counts(1, 1, example))
        self._given = metric, distribution
        named = self.unbinned.metric
        texts = [name for name in named.outcomes if named.number(name) is None]
        outcomes = (*(each.name for each in self.ranges), *texts)
        starts = tuple(as_typed(each.start) for each in self.ranges)
        counts = {each.name: each.trials for each in self.ranges} | self.texts
        super().__init__(
            replace(metric, outcomes=outcomes, values=None if texts else starts, declared=True),
            distribution and replace(distribution, chances=self._exact_by_range(distribution)),
            Counts(tally.trials, tally.counted, {metric.name: counts}),
        )
        self.tally, self.possible = tally, list(range(len(outcomes)))

    def in_ranges(self, most: int) -> "Binned":
        return Binned(*self._given, self.tally, self.bins, most)

    @cached_property
    def range(self) -> Bounds:
        histogram = self.bins.histogram
        return self.unbinned.range | Bounds.around([histogram.least, histogram.greatest])

    @cached_property
    def moments(self) -> tuple[Fraction, Fraction]:
        histogram, trials = self.bins.histogram, int(self.bins.totals[-1])
        mean = histogram.total / trials
        return mean, histogram.squares / trials - mean**2

    @cached_property
    def as_points(self) -> Counted:
        """The same trials as a few hundred values, for the mean and the deviation.

        Those two come from the exact sums. The values are only for the intervals, and are shifted
        and stretched to have the same two moments.
        """
        name, exact = self.metric.name, self.unbinned.distribution
        values, counts = self._points()
        solved = self.unbinned.metric if exact else Metric(name, (), ())
        outcomes = (*solved.outcomes, *(f"point {at}" for at in range(len(values))))
        metric = replace(self.metric, outcomes=outcomes, values=(*(solved.values or ()), *values))
        hits = {name: dict(zip(outcomes[len(solved.outcomes) :], counts, strict=True))}
        points = Counted(metric, exact, Counts(self.trials, self.counted, hits))
        points.moments, points.range = self.moments, self.range
        points.solved_moments = self.solved_moments
        return points

    def _points(self) -> tuple[list[Fraction], list[int]]:
        bins, (mean, variance) = self.bins, self.moments
        ends = [Fraction(bins.histogram.least), Fraction(bins.histogram.greatest)]
        unit = max(map(abs, ends)) or Fraction(1)
        weights, scores = bins.counts.astype(float), bins.middles / float(unit) - float(mean / unit)
        sd = math.sqrt(variance / unit**2)
        steps = np.rint(np.arcsinh(scores / (sd or 1)) * _POINTS_A_DEVIATION)
        firsts = np.flatnonzero(np.diff(steps, prepend=-np.inf))
        counts = np.add.reduceat(bins.counts, firsts)
        scores = np.add.reduceat(weights * scores, firsts) / counts
        scores -= np.average(scores, weights=counts)
        scores *= sd / (math.sqrt(np.average(scores**2, weights=counts)) or 1)
        values = [min(max(mean + Fraction(x) * unit, ends[0]), ends[1]) for x in scores.tolist()]
        return [*values, *ends], [*counts.tolist(), 0, 0]

    def _exact_by_range(self, distribution: Distribution) -> dict[str, Any]:
        chances: dict[str, Any] = defaultdict(int)
        starts = [each.start for each in self.ranges]
        for name, chance in distribution.chances.items():
            number = self.unbinned.metric.number(name)
            key = name if number is None else _range_of(float(number), self.ranges, starts).name
            chances[key] += chance
        return dict(chances)


def _range_of(value: float, ranges: Sequence[ValueRange], starts: Sequence[float]) -> ValueRange:
    at = max(0, bisect_right(starts, value) - 1)
    # A value that has a range to itself comes just before the range that starts there.
    return ranges[at - 1] if at and ranges[at - 1].start == value else ranges[at]
