"""What every kind of question has: an exact value, an estimate, an interval and a test."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from rollmill.analysis.evidence import Evidence, Measure, measure_chances
from rollmill.analysis.intervals import TAIL
from rollmill.analysis.power import trials_for_chance, trials_for_mean
from rollmill.games.solutions import Probability

Interval = tuple[float, float]


class Estimator(ABC):
    def __init__(self, seen: Evidence) -> None:
        self.seen = seen

    @abstractmethod
    def exact(self) -> Probability | None: ...

    @abstractmethod
    def estimate(self) -> Probability | None: ...

    @abstractmethod
    def interval(self, tail: float) -> Interval:
        """Return ends that each miss with a chance of `tail`. One that is unknown is infinite."""

    @abstractmethod
    def check(self) -> tuple[float, bool]:
        """Return the p-value against the exact answer, and whether the trials are enough."""

    @property
    def is_bounded(self) -> bool:
        """Whether its interval allows for every outcome that is possible, seen or not."""
        return True

    def proven_interval(self, tail: float) -> Interval:
        """Return the interval that a verdict may rest on. An end that needs a range may be lost."""
        return self.interval(tail)

    def measure(self) -> Measure:
        estimate = self.estimate()
        ends = (math.inf, math.inf) if estimate is None else self.interval(TAIL)
        low, high = (end if math.isfinite(end) else None for end in ends)
        tested = (None, False) if self.exact() is None else self.check()
        return Measure(None if estimate is None else float(estimate), low, high, *tested)

    def rejects(self, low: Fraction, high: Fraction, alpha: float) -> bool:
        least, most = self.proven_interval(alpha / 2)
        rounding = 1e-14 * max((abs(end) for end in (least, most) if math.isfinite(end)), default=0)
        return high < least - rounding or low > most + rounding

    def confirms(self, low: Fraction, high: Fraction, alpha: float) -> bool:
        least, most = self.proven_interval(alpha / 2)
        return low <= least and most <= high

    def trials_to_tell(self, claimed: Fraction, alpha: float) -> float | None:
        """Return the counted trials that reject `claimed` 95 times in 100, if that is known."""
        return None

    def excuse(self, claimed: Fraction) -> str | None:
        """Say how a refuted figure of this kind could be right all the same."""
        return None


class ChanceEstimator(Estimator):
    def __init__(self, seen: Evidence, outcomes: Sequence[int]) -> None:
        super().__init__(seen)
        self.outcomes = outcomes

    def exact(self) -> Probability | None:
        return self.seen.exact_chance(self.outcomes)

    def estimate(self) -> Probability | None:
        return self.seen.share(self.outcomes)

    def measure(self) -> Measure:
        seen = self.seen
        measure = measure_chances([(seen, self.outcomes)])[0]
        # What cannot happen expects no hits, however many trials there are.
        impossible = not seen.dropped and set(self.outcomes).isdisjoint(seen.possible)
        return measure._replace(enough=True) if impossible and seen.counted else measure

    def interval(self, tail: float) -> Interval:
        measure = measure_chances([(self.seen, self.outcomes)], tail)[0]
        return measure.low or 0.0, measure.high or 0.0

    def check(self) -> tuple[float, bool]:
        measure = self.measure()
        return measure.p_value or 0.0, measure.enough

    def rejects(self, low: Fraction, high: Fraction, alpha: float) -> bool:
        nearest = min(max(Fraction(self.estimate() or 0), low), high)
        return self.seen.p_value(self.outcomes, nearest) <= alpha

    def trials_to_tell(self, claimed: Fraction, alpha: float) -> float | None:
        exact = self.exact() or 0
        gap = float(claimed - Fraction(exact))
        if (sd := self.seen.deviation(self.outcomes)) is not None:
            return trials_for_mean(gap, sd, sd, alpha) if sd else None
        if exact > 0.5:
            rest = self.seen.chance_of_rest(self.outcomes)
            return trials_for_chance(rest, float(1 - claimed), gap, alpha)
        return trials_for_chance(float(exact), float(claimed), gap, alpha)
