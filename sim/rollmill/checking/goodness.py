"""A goodness-of-fit test whose false-alarm rate holds for any number of observations.

No statistic is looked up in a chi-squared table, which fails where some counts are small. Instead:

1. Two statistics are worked out for the log, and for thousands of fair logs of the same size: the
   likelihood ratio G, which sees any misfit, and the mean rank, which is better at seeing a lean
   towards high or low outcomes. The p-value is the share of logs that are as extreme in either.
2. Each outcome's count gets an exact binomial test, with Bonferroni's correction. This sees a
   rare outcome that the first part pools with others, and gives p-values as small as they are.

The two parts share the false-alarm rate. Where a simulation stands in for the exact chances, its
trials and the log are pooled, and a fair log is a random part of that pool. That is a permutation
test, which allows for the simulation's own error exactly.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.analysis.intervals import Floats
from rollmill.analysis.significance import count_p_value
from rollmill.checking.observations import Observations

POWER = 0.8
_SIMULATED_SHARE = 0.8
# Neighbouring outcomes are pooled into bins of at least this chance.
_SMALLEST_BIN = 1 / 300
_FAIR_LOGS = range(9_999, 100_000)
# With fewer fair logs beyond the critical value, its own error would cost power.
_LOGS_BEYOND = 20
_BIASED_LOGS, _BISECTIONS = 500, 12
# NumPy cannot draw from a larger pool.
_LARGEST_POOL = 10**9 - 1

Integers = NDArray[np.int64]


class OutcomeFit(NamedTuple):
    outcome: str
    seen: int
    expected: float
    # The chance that a fair log has any outcome that is as far off, or more than 1.
    p_value: float


class BlindSpot(NamedTuple):
    """If an outcome's true chance were between `low` and `high`, the test could well miss it."""

    outcome: str
    chance: float
    low: float
    high: float


@dataclass(frozen=True)
class GoodnessOfFit:
    p_value: float
    # The furthest off come first.
    outcomes: list[OutcomeFit]
    blind_spot: BlindSpot | None


def judge_fit(seen: Observations, level: float, rng: np.random.Generator) -> GoodnessOfFit:
    """Test the observations. `level` is the false-alarm rate that this metric may use."""
    if not seen.counts.total():
        return GoodnessOfFit(min(1.0, seen.total * seen.reference.dropped), [], None)
    test = FitTest(seen, level, rng)
    singly = test.outcome_p_values(test.counts, test.pooled, test.chances)
    together = float(test.simulated_p_values(test.binned(test.counts)[np.newaxis])[0])
    p_value = min(1.0, together / _SIMULATED_SHARE, singly.min() / (1 - _SIMULATED_SHARE))
    if seen.impossible:
        p_value = min(p_value, seen.total * seen.reference.dropped)
    expected = test.size * test.chances
    order = np.lexsort((-abs(test.counts - expected) / np.sqrt(expected + 1e-300), singly))
    outcomes = [
        OutcomeFit(test.outcomes[at], int(test.counts[at]), *map(float, (expected[at], singly[at])))
        for at in order
    ]
    return GoodnessOfFit(float(p_value), outcomes, test.blind_spot())


class FitTest:
    def __init__(self, seen: Observations, level: float, rng: np.random.Generator) -> None:
        reference, self.level, self.rng = seen.reference, level, rng
        metric = reference.metric.including(seen.counts.keys() - reference.ranges)
        known = (*reference.ranges, *metric.outcomes)
        self.outcomes = [name for name in known if reference.weights.get(name) or seen.counts[name]]
        self.is_ordered = bool(reference.ranges) or metric.ranked or metric.is_ordered_by_number
        self.counts = np.array([seen.counts[name] for name in self.outcomes], np.int64)
        self.size, self.trials = int(self.counts.sum()), reference.trials
        weights = np.array([reference.weights.get(name, 0) for name in self.outcomes], float)
        if self.trials and self.trials + self.size > _LARGEST_POOL:
            raise ConfigError("with no exact answer, the log and the trials may be 1e9 together")
        self.pooled = weights + self.counts if self.trials else weights
        self.chances = weights / weights.sum()
        self.starts = _bin_starts(self.pooled / self.pooled.sum())
        self.bin_chances = np.add.reduceat(self.pooled, self.starts) / self.pooled.sum()
        wanted = math.ceil(_LOGS_BEYOND / level)
        fair = self._statistics(self._fair_logs(min(max(wanted, _FAIR_LOGS[0]), _FAIR_LOGS[-1])))
        self.sorted = np.sort(fair, axis=1)
        # For each fair log: how many are as extreme, in the statistic in which fewest are.
        self.rarities = np.sort(self._rarities(fair))

    def binned(self, counts: Integers) -> Integers:
        return np.add.reduceat(counts, self.starts)

    def _fair_logs(self, logs: int) -> Integers:
        if not self.trials:
            return self.rng.multinomial(self.size, self.bin_chances, logs)
        pool = np.add.reduceat(self.pooled, self.starts).astype(np.int64)
        return self.rng.multivariate_hypergeometric(pool, self.size, logs)

    def _statistics(self, logs: Integers) -> Floats:
        """Return a row for each statistic, with a column for each log."""
        expected = self.size * self.bin_chances
        gaps = logs - expected
        # G / 2, written so that nothing cancels in a large log.
        ratios = np.log1p(gaps / expected, out=np.zeros(gaps.shape), where=logs > 0)
        statistics = [(logs * ratios - gaps).sum(axis=1)]
        if self.is_ordered:
            ranks = np.cumsum(self.bin_chances) - self.bin_chances / 2
            statistics.append(abs((gaps * ranks).sum(axis=1)))
        # Rounding errors must not part logs that are equally extreme.
        return np.round(statistics, 7)

    def _rarities(self, statistics: Floats) -> Integers:
        pairs = zip(self.sorted, statistics, strict=True)
        rarities: Integers = np.min(
            [len(fair) - np.searchsorted(fair, own) for fair, own in pairs], 0
        )
        return rarities

    def simulated_p_values(self, logs: Integers) -> Floats:
        # A log counts itself, as each fair one does.
        rarities = self._rarities(self._statistics(logs)) + 1
        as_rare = np.searchsorted(self.rarities, rarities, side="right")
        return (1 + as_rare) / (1 + len(self.rarities))

    def outcome_p_values(self, counts: Integers, pooled: Floats, chances: Floats) -> Floats:
        """Return each count's p-value, times the number of outcomes that could have been off."""
        if self.trials:
            # The binomial's tails are heavier than those of the hypergeometric that applies.
            share = np.full(len(counts), self.size / (self.size + self.trials))
            p_values = count_p_value(counts, pooled, share, 1 - share)
        else:
            p_values = count_p_value(counts, self.size, chances, 1 - chances)
        return p_values * len(self.outcomes)

    def blind_spot(self) -> BlindSpot | None:
        """Bias the likeliest bin until the test catches most logs, upwards and then downwards."""
        if len(self.starts) < 2:
            return None
        at = int(np.argmax(self.bin_chances.round(12)))
        members = self.outcomes[self.starts[at] : [*self.starts, None][at + 1]]
        chance = float(np.add.reduceat(self.chances, self.starts)[at])
        spread = 20 * math.sqrt(1 / self.size + 1 / (self.trials or math.inf))
        ends = []
        for caught in max(0.0, chance - spread), min(1.0, chance + spread):
            missed = chance
            for _ in range(_BISECTIONS):
                middle = (missed + caught) / 2
                is_caught = self._power(at, chance, middle, len(members) == 1) >= POWER
                missed, caught = (missed, middle) if is_caught else (middle, caught)
            ends.append(caught)
        joiner = " to " if self.is_ordered else " or "
        return BlindSpot(joiner.join(dict.fromkeys([members[0], members[-1]])), chance, *ends)

    def _power(self, at: int, chance: float, biased: float, is_one_outcome: bool) -> float:
        chances = self.bin_chances * (1 - biased) / (1 - self.bin_chances[at])
        chances[at] = biased
        logs = self.rng.multinomial(self.size, chances / chances.sum(), _BIASED_LOGS)
        caught = self.simulated_p_values(logs) <= self.level * _SIMULATED_SHARE
        if is_one_outcome:
            counts = logs[:, at]
            pooled, fair = (
                counts.astype(np.float64) + chance * self.trials,
                np.full(len(counts), chance),
            )
            singly = self.outcome_p_values(counts, pooled, fair)
            caught |= singly <= self.level * (1 - _SIMULATED_SHARE)
        return float(caught.mean())


def _bin_starts(chances: Floats) -> list[int]:
    starts, held = [], 1.0
    for at, chance in enumerate(chances.tolist()):
        if held >= _SMALLEST_BIN:
            starts.append(at)
            held = 0.0
        held += chance
    return starts if held >= _SMALLEST_BIN else starts[:-1]
