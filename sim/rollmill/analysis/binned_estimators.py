"""Figures of a real-valued metric. Each interval allows for wherever in its bin a trial lay."""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from rollmill.analysis.binned import Binned
from rollmill.analysis.bins import as_typed, numbers_among
from rollmill.analysis.duels import Duel
from rollmill.analysis.estimators import ChanceEstimator, Estimator, Interval
from rollmill.analysis.evidence import Counted
from rollmill.analysis.intervals import chance_interval
from rollmill.analysis.significance import FEWEST_HITS, count_p_value
from rollmill.analysis.statistics import Extreme, Quantile
from rollmill.config.conditions import Compared, Condition, thresholds_in
from rollmill.config.evaluation import floats_meeting
from rollmill.games.histograms import Histogram
from rollmill.games.solutions import Probability

# A bin that is this much fuller than its neighbours may hold one common value, such as a cap.
_SMOOTH = 1.25
_HUGE = Fraction(2**1023)


class BinnedChance(Estimator):
    """The chance of a condition, of which a threshold may lie inside a bin.

    With `x > 1234.5` and a bin from 1230 to 1240, that bin's trials may lie on either side. The
    interval allows for both. The estimate spreads them evenly, unless the bin stands out from its
    neighbours, and then there is none.
    """

    seen: Binned

    def __init__(self, seen: Binned, condition: Condition) -> None:
        super().__init__(seen)
        bins, named = seen.bins, seen.unbinned
        self._condition, self._solved = condition, ChanceEstimator(named, named.meeting(condition))
        every = np.array([float(min(max(x, -_HUGE), _HUGE)) for x in thresholds_in(condition)])
        self._cuts = np.unique(every[every == bins.clipped(every)])
        is_cut = ((bins.lows[:, None] < self._cuts) & (self._cuts < bins.highs[:, None])).any(1)
        self._cut_bins = np.flatnonzero(is_cut).tolist()
        texts = sum(count for text, count in seen.texts.items() if condition.holds(text, None))
        self.sure = texts + int(
            bins.counts[floats_meeting(bins.middles, condition) & ~is_cut].sum()
        )
        self.unsure = int(bins.counts[is_cut].sum())

    def exact(self) -> Probability | None:
        return self._solved.exact()

    def estimate(self) -> Probability | None:
        if not all(map(self._is_smooth, self._cut_bins)):
            return None
        return Fraction(self.sure + sum(map(self._likely_hits, self._cut_bins)), self.seen.counted)

    def interval(self, tail: float) -> Interval:
        low, high = chance_interval([self.sure, self.sure + self.unsure], self.seen.counted, tail)
        return float(low[0]), float(high[1])

    def check(self) -> tuple[float, bool]:
        chance, trials = float(self.exact() or 0), self.seen.counted
        most = min(1.0, chance + self.seen.dropped)
        if self.sure <= trials * most and trials * chance <= self.sure + self.unsure:
            return 1.0, trials * chance >= FEWEST_HITS
        hits, p = (
            (self.sure, most) if self.sure > trials * most else (self.sure + self.unsure, chance)
        )
        return float(count_p_value(hits, trials, p, 1 - p)[0]), trials * chance >= FEWEST_HITS

    def _is_smooth(self, at: int) -> bool:
        bins = self.seen.bins
        near = range(max(0, at - 2), min(at + 3, len(bins.counts)))
        beside = [int(bins.counts[i]) for i in near if i != at and bins.lows[i] < bins.highs[i]]
        usual = max(beside, default=0)
        return bool(bins.counts[at] <= _SMOOTH * usual + 5 * math.sqrt(usual + 1))

    def _likely_hits(self, at: int) -> int:
        bins = self.seen.bins
        low, high = bins.clipped(np.array([bins.lows[at], bins.highs[at]]))
        ends = np.array([low, *self._cuts[(low < self._cuts) & (self._cuts < high)], high])
        met = floats_meeting(ends[:-1] / 2 + ends[1:] / 2, self._condition)
        share = np.diff(ends)[met].sum() / (high - low) if high > low else met[0]
        return round(float(share * bins.counts[at]))


class BinnedQuantile(Estimator):
    """Within its bin, the estimate is interpolated. The interval takes in whole bins."""

    seen: Binned

    def __init__(self, seen: Binned, share: Fraction) -> None:
        super().__init__(seen)
        self.share, self._solved = share, Quantile(seen.unbinned, share)

    def exact(self) -> Probability | None:
        return self._solved.exact()

    def estimate(self) -> Probability | None:
        bins, rank = self.seen.bins, max(1, math.ceil(self.share * self.seen.counted))
        at = int(bins.totals.searchsorted(rank))
        low, high = self._ends(at)
        above = (int(bins.totals[at]) - rank + 0.5) / int(bins.counts[at])
        return (
            as_typed(low) if low == high else min(max(low, above * low + (1 - above) * high), high)
        )

    def interval(self, tail: float) -> Interval:
        below, limits = [0, *self.seen.bins.totals.tolist()], self._solved.limits | self.seen.range

        def end(is_high: bool) -> float:
            def bound(count: int) -> float:
                return float(chance_interval(count, self.seen.counted, tail)[not is_high][0])

            at = bisect_left(below, float(self.share), key=bound) - 1
            if 0 <= at < len(below) - 1:
                return self._ends(at)[is_high]
            return limits.low if at < 0 else limits.high

        return end(False), end(True)

    def check(self) -> tuple[float, bool]:
        """Test the shares of trials below the exact quantile, and at or below it."""
        value = Fraction(self.exact() or 0)
        sides = (BinnedChance(self.seen, Compared(sign, value)) for sign in ("<", "<="))
        enough = self.seen.counted * min(self.share, 1 - self.share) >= FEWEST_HITS
        return min(1.0, 2 * min(side.check()[0] for side in sides)), enough

    def _ends(self, at: int) -> list[float]:
        bins = self.seen.bins
        return list(bins.clipped(np.array([bins.lows[at], bins.highs[at]])).tolist())


class BinnedExtreme(Extreme):
    """The least and the greatest value are kept exactly, beside the bins."""

    def __init__(self, seen: Binned, greatest: bool) -> None:
        super().__init__(seen.unbinned, greatest)
        histogram = seen.bins.histogram
        self._value = histogram.greatest if greatest else histogram.least

    def estimate(self) -> Probability | None:
        return as_typed(self._value)

    def interval(self, tail: float) -> Interval:
        if self.greatest:
            return self._value, max(self._value, self.limits.high)
        return min(self._value, self.limits.low), self._value


class BinnedDuel(Duel):
    """Two trials in one bin count as half a win, and the interval allows for either winner."""

    def __init__(self, seen: Counted, rival: Counted, alike: bool) -> None:
        Estimator.__init__(self, seen)
        self.sides, self.alike = (seen, rival), alike
        histograms = [_histogram_of(side) for side in self.sides]
        digits = min(each.digits for each in histograms)
        keys = [each.keys_with(digits) for each in histograms]
        ladder, counts = np.union1d(*keys), []
        for own, histogram in zip(keys, histograms, strict=True):
            counts.append(np.zeros(len(ladder), np.int64))
            np.add.at(counts[-1], ladder.searchsorted(own), histogram.counts)
        self.own, self.other = (each.tolist() for each in counts)
        self.pairs = seen.counted * (rival.counted - alike)
        is_open = (ladder % 2 == 1).tolist()
        shared = zip(self.own, self.other, is_open, strict=True)
        self._unsure = Fraction(sum(a * (b - alike) for a, b, o in shared if o), max(1, self.pairs))

    def exact(self) -> Probability | None:
        return None

    def estimate(self) -> Fraction | None:
        sure = super().estimate()
        return None if sure is None else sure + self._unsure / 2

    def interval(self, tail: float) -> Interval:
        (low, high), margin = super().interval(tail), float(self._unsure / 2)
        return max(0.0, low - margin), min(1.0, high + margin)

    def difference_interval(self, difference: float) -> Interval:
        low, high = super().difference_interval(difference)
        margin = float(self._unsure + BinnedDuel(self.sides[1], self.sides[1], True)._unsure) / 2
        return max(-1.0, low - margin), min(1.0, high + margin)


def _histogram_of(seen: Counted) -> Histogram:
    if isinstance(seen, Binned):
        return seen.bins.histogram
    values, counts = numbers_among(seen.tally.seen(seen.metric.name))
    return Histogram.of(values, counts.tolist())
