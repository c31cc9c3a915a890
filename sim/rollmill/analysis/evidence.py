"""What a tally and an exact answer say of one metric. Each kind of tally has its own statistics."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from rollmill.analysis.intervals import TAIL, chance_interval
from rollmill.analysis.moments import mean_and_variance
from rollmill.analysis.significance import FEWEST_HITS, count_p_value
from rollmill.config.conditions import Condition, with_booleans_as_numbers
from rollmill.config.evaluation import numbers_of
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import YES_NO, Metric
from rollmill.games.solutions import Distribution, Moments, Probability
from rollmill.games.tallies import Counts, Pooled, Replicates, Tally

FEWEST_REPLICATES = 10
# Positions among a metric's outcomes.
Outcomes = Sequence[int]


class Measure(NamedTuple):
    estimate: float | None
    low: float | None
    high: float | None
    # Against the exact answer, if there is one, and whether the trials suffice to call it agreeing.
    p_value: float | None = None
    enough: bool = False


class Evidence(ABC):
    # Each outcome's hits, or None for weighted estimates.
    counts: Sequence[int] | None = None
    # The exact mean and variance of a running total, which need no `distribution`.
    solved_moments: Moments | None = None

    def __init__(self, metric: Metric, distribution: Distribution | None, tally: Tally) -> None:
        chances = distribution.chances if distribution else {}
        self.metric = metric.including((*chances, *tally.seen(metric.name)))
        self.distribution, self.tally = distribution, tally
        self.trials, self.counted = tally.trials, tally.counted
        self.dropped = distribution.dropped if distribution else 0.0
        # Fractions only if every chance is one, and nothing was cut off.
        self.is_rational = not self.dropped and not any(
            isinstance(p, float) for p in chances.values()
        )
        zero = Fraction(0) if self.is_rational else 0.0
        self.exact: Sequence[Probability] | None = None
        if distribution:
            listed = [chances.get(name, zero) for name in self.metric.outcomes]
            self.exact = listed if self.is_rational else list(map(float, listed))

    @cached_property
    def possible(self) -> list[int]:
        """The outcomes that can happen, and any that were counted all the same."""
        seen = self.tally.seen(self.metric.name)
        outcomes = enumerate(self.metric.outcomes)
        # One of the two may lie wholly in a tail that was cut off.
        if self.dropped and self.metric.outcomes == YES_NO:
            return [0, 1]
        return [at for at, name in outcomes if not self.exact or self.exact[at] or name in seen]

    @cached_property
    def floats(self) -> list[float]:
        """The exact chances, or zeros if there are none."""
        return list(map(float, self.exact or [0] * len(self.metric.outcomes)))

    @cached_property
    def range(self) -> Bounds:
        """The least and most that its numbers can be. An end that is not known is infinite."""
        metric = self.metric
        numbers = numbers_of(metric, [metric.outcomes[at] for at in self.possible])
        listed = [float(number) for number in numbers if number is not None]
        # What was cut off a tail is negligible only if even the mean survives the cut.
        is_solved = self.distribution and self.distribution.moments > 0
        if listed and (metric.declared or is_solved or metric.outcomes == YES_NO):
            return Bounds.around(listed)
        return metric.bounds | Bounds.around(listed) if listed else metric.bounds

    @property
    def has_infinite_mean(self) -> bool:
        return bool(self.solved_moments and abs(self.solved_moments.mean) == math.inf)

    @property
    def has_numbers(self) -> bool:
        """Whether it has a mean to show, which a solver may know without listing any outcome."""
        return bool(self.metric.values or self.solved_moments)

    def meeting(self, condition: Condition) -> list[int]:
        numbers = self.metric.numbers
        if self.metric.has_booleans:
            condition = with_booleans_as_numbers(condition)
            numbers = tuple(numbers_of(self.metric, self.metric.outcomes))
        outcomes = enumerate(zip(self.metric.outcomes, numbers, strict=True))
        return [at for at, (name, number) in outcomes if condition.holds(name, number)]

    def exact_chance(self, outcomes: Outcomes) -> Probability | None:
        if not self.exact:
            return None
        chances = [self.exact[at] for at in outcomes]
        if len(chances) == 1:
            return chances[0]
        return sum(chances, Fraction(0)) if self.is_rational else min(1.0, math.fsum(chances))

    def chance_of_rest(self, outcomes: Outcomes) -> float:
        """Return the exact chance of none of these outcomes, accurate however small it is."""
        chance = self.exact_chance(outcomes) or 0
        if isinstance(chance, float) and chance > 0.5:
            left_out = set(outcomes)
            return math.fsum(p for at, p in enumerate(self.exact or ()) if at not in left_out)
        return float(1 - chance) if chance > 0.5 else 1 - float(chance)

    @classmethod
    @abstractmethod
    def measure(cls, chances: Sequence[tuple[Any, Outcomes]], tail: float) -> list[Measure]:
        """Estimate and test many chances at once, as a call to SciPy costs more than each."""

    @abstractmethod
    def share(self, outcomes: Outcomes) -> Probability | None:
        """Estimate one chance."""

    @abstractmethod
    def p_value(self, outcomes: Outcomes, chance: Fraction) -> float:
        """Test any chance."""

    @property
    def has_settled(self) -> bool:
        """Whether its intervals can be trusted to stop a run."""
        return bool(self.counted)

    def deviation(self, outcomes: Outcomes) -> float | None:
        """Return an estimate's standard error in one trial, where its chance does not give that."""
        return None


class Counted(Evidence):
    counts: Sequence[int]

    def __init__(self, metric: Metric, distribution: Distribution | None, tally: Counts) -> None:
        super().__init__(metric, distribution, tally)
        hits = tally.seen(metric.name)
        self.counts = [hits.get(outcome, 0) for outcome in self.metric.outcomes]

    @cached_property
    def moments(self) -> tuple[Fraction, Fraction]:
        """The mean and variance of the counted trials."""
        return mean_and_variance(self.counts, self.metric.values or ())

    @cached_property
    def exact_moments(self) -> tuple[Fraction, Fraction]:
        return mean_and_variance(self.exact or (), self.metric.values or ())

    def hits(self, outcomes: Outcomes) -> int:
        return sum(map(self.counts.__getitem__, outcomes))

    def share(self, outcomes: Outcomes) -> Fraction | None:
        return Fraction(self.hits(outcomes), self.counted) if self.counted else None

    def p_value(self, outcomes: Outcomes, chance: Fraction) -> float:
        if not 0 <= chance <= 1:
            return 0.0
        hits = self.hits(outcomes)
        return float(count_p_value(hits, self.counted, float(chance), float(1 - chance))[0])

    @classmethod
    def measure(cls, chances: Sequence[tuple["Counted", Outcomes]], tail: float) -> list[Measure]:
        counts = [(seen.hits(outcomes), seen.counted) for seen, outcomes in chances]
        hits, trials = np.array(counts, float).T
        if not trials.any():
            # `exact` plays no trials, and so never waits for SciPy to load its special functions.
            return [Measure(None, 0.0, 1.0, 1.0 if seen.exact else None) for seen, _ in chances]
        exact = np.array([math.fsum(map(seen.floats.__getitem__, each)) for seen, each in chances])
        rests = 1 - exact
        for at in np.flatnonzero(exact > 0.5).tolist():
            rests[at] = chances[at][0].chance_of_rest(chances[at][1])
        # What was cut off an endless tail may lie on whichever side has more hits than expected.
        dropped, above = np.array([seen.dropped for seen, _ in chances]), hits > trials * exact
        p_values = count_p_value(hits, trials, exact + dropped * above, rests + dropped * ~above)
        low, high = chance_interval(hits, trials, tail)
        columns = low, high, p_values, trials * exact >= FEWEST_HITS
        return [
            Measure(count / total if total else None, low, high, p if seen.exact else None, enough)
            for (seen, _), (count, total), low, high, p, enough in zip(
                chances, counts, *(column.tolist() for column in columns), strict=True
            )
        ]


class Weighted(Evidence):
    """Student's t over the replicates. Splitting estimates one outcome, and knows of no other."""

    tally: Replicates

    def _pooled(self, outcomes: Outcomes) -> Pooled:
        return self.tally.pooled(self.metric.name, self.metric.outcomes[outcomes[0]])

    @property
    def has_settled(self) -> bool:
        return self.tally.replicates >= FEWEST_REPLICATES

    def share(self, outcomes: Outcomes) -> float | None:
        return self._pooled(outcomes).estimate if self.trials else None

    def deviation(self, outcomes: Outcomes) -> float:
        return self._pooled(outcomes).standard_error * math.sqrt(self.trials) if self.trials else 0

    def p_value(self, outcomes: Outcomes, chance: Probability) -> float:
        """Too few replicates, or ones that all died out, rule nothing out."""
        pooled = self._pooled(outcomes)
        if pooled.replicates < FEWEST_REPLICATES or not pooled.standard_error:
            return 1.0
        distance = abs(pooled.estimate - float(chance)) / pooled.standard_error
        return 2 * float(scipy.special.stdtr(pooled.replicates - 1, -distance))

    @classmethod
    def measure(cls, chances: Sequence[tuple["Weighted", Outcomes]], tail: float) -> list[Measure]:
        return [seen._measure(outcomes, tail) for seen, outcomes in chances]

    def _measure(self, outcomes: Outcomes, tail: float) -> Measure:
        """Until the replicates show a spread, the interval is all of 0 to 1."""
        pooled, exact = self._pooled(outcomes), self.exact_chance(outcomes)
        low, high = 0.0, 1.0
        if 0 < pooled.standard_error < math.inf:
            half = (
                -float(scipy.special.stdtrit(pooled.replicates - 1, tail)) * pooled.standard_error
            )
            low, high = max(0.0, pooled.estimate - half), min(1.0, pooled.estimate + half)
        p_value = None if exact is None else self.p_value(outcomes, exact)
        enough = pooled.replicates >= FEWEST_REPLICATES and pooled.standard_error > 0
        return Measure(self.share(outcomes), low, high, p_value, enough)


def measure_chances(
    chances: Sequence[tuple[Evidence, Outcomes]], tail: float = TAIL
) -> list[Measure]:
    kinds = {type(seen) for seen, _ in chances}
    if len(kinds) == 1:
        return kinds.pop().measure(chances, tail)
    measures: dict[int, Measure] = {}
    for kind in kinds:
        own = [at for at, (seen, _) in enumerate(chances) if type(seen) is kind]
        measures.update(zip(own, kind.measure([chances[at] for at in own], tail), strict=True))
    return [measures[at] for at in range(len(chances))]
