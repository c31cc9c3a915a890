"""Pearson's correlation of two numbers, from the sums of their powers.

The interval is Fisher's, with the standard error that the fourth moments give, so it assumes no
normal distribution. As for a mean, one more trial is imagined at the worst corner of the two
ranges, which allows for a rare coincidence that has not turned up yet.
"""

import math
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np
import scipy

from rollmill.analysis.cell_evidence import CellEvidence
from rollmill.analysis.estimators import Estimator, Interval
from rollmill.analysis.evidence import Evidence
from rollmill.analysis.moments import mean_and_variance, square_root
from rollmill.analysis.significance import mean_has_settled, mean_p_value
from rollmill.config.derived import Derived, bounds_of
from rollmill.games.metrics import number_named
from rollmill.games.pairs import PairSums
from rollmill.games.solutions import Probability
from rollmill.games.tallies import Counts

_FEWEST_TRIALS = 10


class Correlation(Estimator):
    def __init__(self, seen: Evidence, derived: Derived, cell: CellEvidence) -> None:
        super().__init__(seen)
        self.pairs = seen.tally.pairs if isinstance(seen.tally, Counts) else None
        terms = filter(None, (derived.value, derived.paired))
        self.ranges = [bounds_of(term, cell.ranges(derived)) for term in terms]
        exact = cell.solution_of(derived).distributions.get(derived.name)
        self.distribution = exact if exact and exact.moments >= 2 else None

    @property
    def is_bounded(self) -> bool:
        return all(each.is_finite for each in self.ranges)

    @cached_property
    def _exact_pairs(self) -> tuple[list[Probability], list[Fraction], list[Fraction]]:
        chances = self.distribution.chances if self.distribution else {}
        pairs = [[Fraction(number_named(n) or 0) for n in name.split()] for name in chances]
        return list(chances.values()), [x for x, _ in pairs], [y for _, y in pairs]

    @cached_property
    def _exact_moments(self) -> list[tuple[Fraction, Fraction]]:
        """The mean and variance of each number, and of their sum."""
        chances, xs, ys = self._exact_pairs
        sums = [x + y for x, y in zip(xs, ys, strict=True)]
        return [mean_and_variance(chances, values) for values in (xs, ys, sums)]

    def exact(self) -> float | None:
        if not self.distribution:
            return None
        (_, of_x), (_, of_y), (_, of_sum) = self._exact_moments
        return _ratio((of_sum - of_x - of_y) / 2, of_x * of_y)

    def estimate(self) -> float | None:
        if not self.pairs or any(each.low == each.high for each in self.pairs.seen):
            return None
        sums = _about_the_mean(self.pairs)
        return _ratio(sums[1, 1], sums[2, 0] * sums[0, 2])

    def interval(self, tail: float) -> Interval:
        if not self.pairs or self.seen.counted < _FEWEST_TRIALS:
            return -1.0, 1.0
        corners = product(
            *(
                [
                    own if math.isfinite(own) else seen
                    for own, seen in ((a.low, b.low), (a.high, b.high))
                ]
                for a, b in zip(self.ranges, self.pairs.seen, strict=True)
            )
        )
        reach = -float(scipy.special.stdtrit(self.seen.counted - 3, tail))
        ends = [self.estimate() or 0.0]
        for corner in corners:
            ends += _fisher_interval(self.pairs + PairSums.single(*corner), reach)
        return min(ends), max(ends)

    def proven_interval(self, tail: float) -> Interval:
        return self.interval(tail) if self.is_bounded else (-1.0, 1.0)

    def check(self) -> tuple[float, bool]:
        """Test the mean of uv - r (u^2 + v^2) / 2, for u and v in exact standard units. It is 0."""
        exact, trials = self.exact() or 0.0, self.seen.counted
        (mean_x, of_x), (mean_y, of_y), _ = self._exact_moments
        chances, xs, ys = self._exact_pairs
        u = np.array([x - mean_x for x in xs], float) / square_root(of_x)
        v = np.array([y - mean_y for y in ys], float) / square_root(of_y)
        scores, weights = u * v - exact * (u**2 + v**2) / 2, np.array(chances, float)
        if not self.pairs:
            return 1.0, False
        sums = self.pairs.about(mean_x, mean_y)
        squares = float(sums[2, 0] / of_x + sums[0, 2] / of_y)
        gap = (float(sums[1, 1]) / square_root(of_x * of_y) - exact * squares / 2) / trials
        # The sums are rounded, which shows where the correlation is 1 and no score varies.
        gap = math.copysign(max(0.0, abs(gap) - 1e-8 * squares / trials), gap)
        slack = trials * self.distribution.dropped if self.distribution else 0.0
        p_value = min(1.0, mean_p_value(gap, trials, scores, weights) + slack)
        return p_value, mean_has_settled(trials, scores, weights)


def _ratio(covariance: Fraction, variances: Fraction) -> float | None:
    if variances <= 0:
        return None
    size = min(1.0, square_root(covariance**2 / variances))
    return -size if covariance < 0 else size


def _about_the_mean(pairs: PairSums) -> dict[tuple[int, int], Fraction]:
    raw = pairs.about(Fraction(0), Fraction(0))
    return pairs.about(raw[1, 0] / raw[0, 0], raw[0, 1] / raw[0, 0])


def _fisher_interval(pairs: PairSums, reach: float) -> list[float]:
    sums = _about_the_mean(pairs)
    xx, xy, yy = sums[2, 0], sums[1, 1], sums[0, 2]
    if (r := _ratio(xy, xx * yy)) is None:
        return [-1.0, 1.0]
    if abs(r) == 1:
        return [r]
    # The delta method: the variance of uv - r (u^2 + v^2) / 2, over the number of trials.
    fourths = sums[4, 0] / xx**2 + 2 * sums[2, 2] / (xx * yy) + sums[0, 4] / yy**2
    thirds = sums[3, 1] / xx + sums[1, 3] / yy
    variance = (sums[2, 2] - xy * thirds + xy**2 * fourths / 4) / (xx * yy)
    half = reach * math.sqrt(max(0.0, float(variance))) / (1 - r * r)
    return [math.tanh(math.atanh(r) - half), math.tanh(math.atanh(r) + half)]
