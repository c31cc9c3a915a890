"""Guessing how long a loop would take to follow, for the advice that goes with `no-exact`.

Two things are extrapolated: how fast the cost of a round grows, and how fast trials leave the loop.
If 20 rounds took 3 seconds, each costs about the same, and half of the trials have left, then the
72 halvings that are wanted take about 200 seconds.
"""

import math
from itertools import pairwise
from types import TracebackType
from typing import Self

from rollmill.solver.budget import Budget
from rollmill.solver.limits import Exhausted
from rollmill.solver.running.distributions import NEGLIGIBLE

# Growth of a higher degree than this is taken to be exponential.
_HIGHEST_DEGREE = 5
# So is that of two rounds in a row that each cost this many times the last. It shows sooner.
_SOARING = 3


class RoundMeter:
    def __init__(self, budget: Budget, most_rounds: int | None = None) -> None:
        self._budget, self._most_rounds = budget, most_rounds
        # At the start of each round: the steps spent, and the share of trials still going.
        self._starts: list[tuple[int, float]] = []

    def one_more(self, share_going: float) -> Self:
        self._starts.append((self._budget.spent, share_going))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if not isinstance(error, Exhausted):
            return
        error.is_partial = True
        if len(self._starts) > 3 and (rounds := self._rounds()):
            seconds_a_step = self._budget.seconds_used / self._budget.spent
            error.forecast(self._budget.seconds_used + self._steps_for(rounds) * seconds_a_step)

    def _rounds(self) -> float | None:
        done = len(self._starts) - 1
        earlier, now = self._starts[done // 2][1], self._starts[done][1]
        if not now < earlier * (1 - 1e-9):
            return self._most_rounds
        fall_a_round = math.log(now / earlier) / (done - done // 2)
        return min(done + math.log(NEGLIGIBLE / now) / fall_a_round, self._most_rounds or math.inf)

    def _steps_for(self, rounds: float) -> float:
        done = len(self._starts) - 1
        half, first = (done + 1) // 2, self._starts[0][0]
        so_far, by_half = (self._starts[at][0] - first + 1 for at in (done, half))
        degree = math.log(so_far / by_half) / math.log(done / half)
        growth = max(1, degree) * math.log(rounds / done)
        costs = [after[0] - before[0] for before, after in pairwise(self._starts[-4:])]
        is_soaring = all(later > _SOARING * earlier for earlier, later in pairwise(costs))
        if degree > _HIGHEST_DEGREE or is_soaring:
            growth = math.log(so_far / by_half) * (rounds - done) / (done - half)
        return so_far * math.exp(min(growth, 100))
