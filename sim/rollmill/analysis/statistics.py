"""Estimators for metrics whose outcomes are numbers."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np

from rollmill.analysis.estimators import Estimator, Interval
from rollmill.analysis.evidence import Counted, measure_chances
from rollmill.analysis.intervals import Floats, chance_interval, deviation_interval, mean_interval
from rollmill.analysis.moments import square_root
from rollmill.analysis.power import trials_to_exclude, trials_to_see
from rollmill.analysis.significance import FEWEST_HITS, mean_has_settled, mean_p_value
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Number
from rollmill.games.solutions import Probability

_MANY_TRIALS = 10_000


class Statistic(Estimator):
    """A figure of a metric whose outcomes are numbers, taken over those that are possible."""

    seen: Counted
    # How many of the exact distribution's moments it needs.
    moments = 0

    def __init__(self, seen: Counted) -> None:
        super().__init__(seen)
        every = seen.metric.values or ()
        self._order = order = sorted(seen.possible, key=every.__getitem__)
        self.values: list[Number] = [every[at] for at in order]
        self.counts = [seen.counts[at] for at in order]
        known = seen.exact and seen.distribution and seen.distribution.moments >= self.moments
        self.chances = [seen.exact[at] for at in order] if seen.exact and known else None

    @property
    def limits(self) -> Bounds:
        """The range that no value at all can pass, not even one in a tail that was cut off."""
        return self.seen.metric.bounds | self.seen.range if self.seen.dropped else self.seen.range

    @cached_property
    def floats(self) -> Floats:
        return np.array(self.values, float)

    @property
    def float_chances(self) -> Floats:
        return np.array([self.seen.floats[at] for at in self._order])


class Mean(Statistic):
    moments = 1

    def exact(self) -> Probability | None:
        if solved := self.seen.solved_moments:
            return solved.mean if solved.mean not in (math.inf, -math.inf) else None
        if not self.chances:
            return None
        mean = self.seen.exact_moments[0]
        return mean if self.seen.is_rational else float(mean)

    def estimate(self) -> Probability | None:
        return self.seen.moments[0] if self.seen.counted else None

    def interval(self, tail: float) -> Interval:
        return self._bounds(np.array(self.counts, float), tail)

    def _bounds(self, counts: Floats, tail: float) -> Interval:
        return mean_interval(*self.with_range(counts), tail)

    def with_range(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return counts and values, with the known ends of the range as values not yet seen."""
        known = self.seen.range
        ends = [end for end in (known.low, known.high) if math.isfinite(end)]
        return np.append(counts, [0.0] * len(ends)), np.append(self.floats, ends)

    @property
    def is_bounded(self) -> bool:
        return self.seen.range.is_finite

    def proven_interval(self, tail: float) -> Interval:
        (low, high), known = self.interval(tail), self.seen.range
        return (
            low if known.low > -math.inf else -math.inf,
            high if known.high < math.inf else math.inf,
        )

    def _scores(self) -> Floats:
        """Return the numbers whose mean the test is about, less their exact mean."""
        return self.floats - float(self.seen.exact_moments[0])

    def _gap(self) -> Fraction:
        """Return the mean of the scores over the counted trials."""
        return self.seen.moments[0] - self.seen.exact_moments[0]

    def _check_by_moments(self) -> tuple[float, bool]:
        """Test a mean whose exact variance is known, but not the chances behind it.

        Chebyshev's inequality always holds. The normal curve is trusted only once the trials are
        many and their variance is about right, as it is not while a rare large value is missing.
        """
        trials, solved = self.seen.counted, self.seen.solved_moments
        if not (trials and solved and solved.variance):
            return 1.0, False
        mean, variance = self.seen.moments
        distance = max(Fraction(0), abs(mean - Fraction(solved.mean)) - Fraction(solved.error))
        score = float(distance) * math.sqrt(trials / max(variance, solved.variance))
        if trials >= _MANY_TRIALS and 0.9 < variance / solved.variance < 1.1:
            return math.erfc(score / 1.1 / math.sqrt(2)), True
        return 1 / max(1.0, score**2), False

    def check(self) -> tuple[float, bool]:
        if not self.chances:
            return self._check_by_moments()
        trials, deviations, chances = self.seen.counted, self._scores(), self.float_chances
        gap = float(self._gap()) if trials else 0.0
        # A trial in the part of an endless tail that was cut off is no surprise to the bound.
        p_value = min(
            1.0, mean_p_value(gap, trials, deviations, chances) + trials * self.seen.dropped
        )
        return p_value, mean_has_settled(trials, deviations, chances)

    def trials_to_tell(self, claimed: Fraction, alpha: float) -> float | None:
        if not self.chances:
            return None
        return trials_to_exclude(
            min(float(claimed), 1e100),
            float(claimed - Fraction(self.exact() or 0)),
            self.float_chances,
            self._scores(),
            self._bounds,
            alpha / 2,
        )


class Deviation(Mean):
    moments = 2

    def exact_variance(self) -> Probability | None:
        solved = self.seen.solved_moments
        if solved and solved.variance is not None:
            return solved.variance
        return self.seen.exact_moments[1] if self.chances else None

    def exact(self) -> float | None:
        variance = self.exact_variance()
        return None if variance is None else square_root(Fraction(variance))

    def _check_by_moments(self) -> tuple[float, bool]:
        """Without the fourth moment, no number of trials can test it."""
        return 1.0, False

    def estimate(self) -> float | None:
        trials = self.seen.counted
        return square_root(self.seen.moments[1] * trials / max(1, trials - 1)) if trials else None

    def _bounds(self, counts: Floats, tail: float) -> Interval:
        return deviation_interval(*self.with_range(counts), tail)

    @property
    def is_bounded(self) -> bool:
        exact = self.seen.distribution
        is_cut_short = exact and exact.moments < 2 and not self.seen.metric.bounds.is_finite
        return super().is_bounded and not is_cut_short

    def proven_interval(self, tail: float) -> Interval:
        return self.interval(tail) if self.is_bounded else (0.0, math.inf)

    def _scores(self) -> Floats:
        return super()._scores() ** 2 - float(self.seen.exact_moments[1])

    def _gap(self) -> Fraction:
        return self.seen.moments[1] + super()._gap() ** 2 - self.seen.exact_moments[1]


class WeightedSum(Mean):
    """The mean of a sum such as `score - 2 * turns`, whose metrics are solved only one by one."""

    def __init__(
        self, seen: Counted, parts: Sequence[tuple[Fraction, Estimator]], constant: Fraction
    ) -> None:
        super().__init__(seen)
        self.parts, self.constant = parts, constant

    def exact(self) -> Probability | None:
        return sum((factor * (mean.exact() or 0) for factor, mean in self.parts), self.constant)

    def check(self) -> tuple[float, bool]:
        """The sum is wrong only if the mean of one of its metrics is."""
        p_values, enough = zip(*(mean.check() for _, mean in self.parts), strict=True)
        return min(1.0, len(p_values) * min(p_values)), all(enough) and bool(self.seen.counted)

    def trials_to_tell(self, claimed: Fraction, alpha: float) -> float | None:
        return None


class Quantile(Statistic):
    """The least value that has at least `share` of the trials at or below it."""

    def __init__(self, seen: Counted, share: Fraction) -> None:
        super().__init__(seen)
        self.share = share

    def _position(self, weights: Sequence[Probability]) -> int:
        totals = list(accumulate(weights))
        # A sum of floats that should be exactly the share can fall just short of it.
        goal = totals[-1] * self.share * (1 - 1e-13 if isinstance(totals[-1], float) else 1)
        return next(at for at, total in enumerate(totals) if total >= goal)

    def of(self, weights: Sequence[Probability]) -> Fraction:
        return Fraction(self.values[self._position(weights)])

    def estimate(self) -> Probability | None:
        return self.of(self.counts) if self.seen.counted else None

    def exact(self) -> Probability | None:
        within_reach = self.seen.dropped < 1e-6 * min(self.share, 1 - self.share)
        return self.of(self.chances) if self.chances and within_reach else None

    def interval(self, tail: float) -> Interval:
        """Take the values whose share of trials could be `share`: two order statistics."""
        below = [0, *accumulate(self.counts)]
        ends = np.array([self.limits.low, *self.floats, self.limits.high])

        def end(side: int) -> float:
            def bound(count: int) -> float:
                return float(chance_interval(count, self.seen.counted, tail)[side][0])

            return float(ends[bisect_left(below, float(self.share), key=bound)])

        return end(1), end(0)

    def check(self) -> tuple[float, bool]:
        """Test the shares of trials below the exact quantile, and at or below it."""
        value = self.values[self._position(self.chances or ())]
        numbers = list(enumerate(self.seen.metric.values or ()))
        sides = [at for at, x in numbers if x < value], [at for at, x in numbers if x <= value]
        p_values = [each.p_value or 0 for each in measure_chances([(self.seen, s) for s in sides])]
        rarer = min(self.share, 1 - self.share)
        return min(1.0, 2 * min(p_values)), self.seen.counted * rarer >= FEWEST_HITS

    def excuse(self, claimed: Fraction) -> str | None:
        """A die's median is 3 here, and 3.5 in many books."""
        if not self.chances:
            return None
        at = self._position(self.chances)
        tied = math.isclose(sum(self.chances[: at + 1]), self.share) and self.values[at + 1 :]
        if not (tied and self.values[at] < claimed <= self.values[at + 1]):
            return None
        least, most = (self.seen.metric.outcomes[each] for each in self._order[at : at + 2])
        return f"other definitions allow any value from {least} to {most}; rollmill takes the least"


class Extreme(Statistic):
    """A simulation can only show that a claimed least or greatest value is passed."""

    def __init__(self, seen: Counted, greatest: bool) -> None:
        super().__init__(seen)
        self.greatest = greatest

    def of(self, weights: Sequence[Probability]) -> Fraction:
        values = [value for value, weight in zip(self.values, weights, strict=True) if weight]
        return Fraction(values[-1] if self.greatest else values[0])

    def exact(self) -> Probability | None:
        return self.of(self.chances) if self.chances and not self.seen.dropped else None

    def estimate(self) -> Probability | None:
        return self.of(self.counts) if self.seen.counted else None

    def interval(self, tail: float) -> Interval:
        seen = float(self.of(self.counts))
        return (seen, self.limits.high) if self.greatest else (self.limits.low, seen)

    def check(self) -> tuple[float, bool]:
        exact = Fraction(self.exact() or 0)
        return float(not self.rejects(exact, exact, 0)), self.estimate() == exact

    def trials_to_tell(self, claimed: Fraction, alpha: float) -> float | None:
        pairs = zip(self.values, self.chances or (), strict=True)
        beyond = (p for x, p in pairs if (x > claimed if self.greatest else x < claimed))
        return trials_to_see(math.fsum(beyond))
