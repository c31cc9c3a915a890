"""Best play for one player who cannot tell some states apart.

In general that is NP-hard, so a strategy is searched for from below and bounded from above, by ever
dearer means, until the two meet:

1. A player who sees the whole state is a bound. It wins Monty Hall every time.
2. Local search takes at each information set the option that is best on average, weighing its nodes
   by how often they are reached. It finds that switching wins 2/3.
3. A player who remembers all that it has seen is a tighter bound. It too wins 2/3: a proof.
4. Branch and bound goes through the strategies that never mix. Mixing can only do better where a
   trial meets one information set twice, and there it is tried.

Each search is limited by a count and not by the clock, so all machines find the same strategy.
"""

import heapq
import itertools
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from rollmill.solver.graphs.components import reachable, steps_to
from rollmill.solver.graphs.graph import Array, by_node
from rollmill.solver.graphs.information import Candidate, InformationSets
from rollmill.solver.graphs.perfect_information import TIE, best_policy, regret
from rollmill.solver.graphs.problems import DecisionProblem, NoBestPlay

_MOST_ROUNDS = 300
# In edges, with a fixed charge for each solve.
_MOST_SEARCH, _SOLVE_COST = 6_000_000, 3000
_MOST_MIXED_SLOTS = 24


def best_strategy(problem: DecisionProblem, label: Array) -> tuple[Candidate, float]:
    """Return the best strategy that was found for the problem's one player, and its gap."""
    if (problem.mover == 2).any():
        mover = np.minimum(problem.mover, 1)
        turned = replace(problem, mover=mover, reward=-problem.reward, payoff=-problem.payoff)
        found, gap = best_strategy(turned, label)
        return found._replace(values=found.values._replace(value=-found.values.value)), gap
    search = _StrategySearch(InformationSets(problem, label))
    for step in (search.locally, search.with_recall, search.exhaustively):
        if not search.is_proved:
            step()
    if search.best is None:
        raise NoBestPlay("no strategy was found that is sure to end, given what the player sees")
    return search.best, max(0.0, search.bound - search.best.value)


class _StrategySearch:
    def __init__(self, sets: InformationSets) -> None:
        self.sets, self.problem = sets, sets.problem
        policy = best_policy(self.problem)
        self.seeing, self.seeing_weight = policy.values.value, self.problem.taking(policy.chosen)
        self.bound = self.seeing[0] + regret(self.problem, self.seeing)
        self.close = self.problem.rounding(self.seeing)
        self.best: Candidate | None = None
        if sets.hide_nothing:
            shares = sets.normalised(sets.summed(self.seeing_weight[self.problem.options]))
            self.best = Candidate(shares, self.seeing_weight, policy.values)

    @property
    def is_proved(self) -> bool:
        if self.best is None:
            return False
        return self.sets.hide_nothing or self.best.value >= self.bound - self.close

    def locally(self) -> None:
        sets, weight = self.sets, self.seeing_weight
        visits = self.problem.for_options(self.problem.visits(weight)[self.problem.deciding])
        votes = sets.summed(visits * weight[self.problem.options])
        for shares in (self._improved(weight, self.seeing), sets.greedy(votes)):
            self._climb(shares)
        if self.best is None:
            self._climb(sets.rounded(sets.normalised(np.sign(votes))))

    def with_recall(self) -> None:
        from rollmill.solver.graphs.beliefs import recall_bound

        with suppress(NoBestPlay):
            if found := recall_bound(self.sets, self.seeing):
                self.bound = min(self.bound, found[0])
                self._climb(self.sets.greedy(found[1]))

    def exhaustively(self) -> None:
        """Fix the move at a set where the player who sees everything would take several."""
        sets, problem, order = self.sets, self.problem, itertools.count()
        waiting = [(-self.bound, next(order), np.ones(sets.starts[-1], bool))]
        for _ in range(_MOST_SEARCH // (len(problem.target) + _SOLVE_COST)):
            if not waiting or not self._would_gain(-waiting[0][0]):
                break
            _, _, is_open = heapq.heappop(waiting)
            weight = problem.weight.copy()
            weight[problem.options] *= is_open[sets.slot]
            try:
                narrowed = replace(problem, weight=weight).ending()
            except NoBestPlay:
                continue
            policy = best_policy(narrowed)
            if not self._would_gain(value := policy.values.value[0]):
                continue
            weight = narrowed.taking(policy.chosen)
            is_reached = problem.for_edges(reachable(problem.first, problem.target, weight))
            is_taken = sets.summed((weight * is_reached)[problem.options]) > 0
            split = np.flatnonzero(by_node(np.add, sets.starts, is_taken.astype(int)) > 1)
            if not len(split):
                self._climb(sets.greedy(is_taken.astype(float)))
                continue
            slots = np.arange(*sets.starts[split[0] :][:2])
            for slot in slots[is_open[slots]]:
                branch = is_open.copy()
                branch[slots] = slots == slot
                heapq.heappush(waiting, (-value, next(order), branch))
        revisited = None if self.is_proved else self._revisited_sets()
        if revisited:
            self._mix(revisited)
        elif revisited is not None and self.best:
            self.bound = min(self.bound, max([self.best.value, *(-at[0] for at in waiting[:1])]))

    def _would_gain(self, value: float) -> bool:
        return self.best is None or value > self.best.value + self.close / 100

    def _offer(self, shares: Array) -> Candidate | None:
        found = self.sets.candidate(shares, self.seeing_weight)
        if found and self._would_gain(found.value):
            self.best = found
        return found

    def _climb(self, shares: Array) -> None:
        """Improve a strategy until it comes round to one that has been tried."""
        tried: set[bytes] = set()
        rounds = min(_MOST_ROUNDS, 8 + 4 * _MOST_SEARCH // len(self.problem.target))
        while len(tried) < rounds and shares.tobytes() not in tried and not self.is_proved:
            tried.add(shares.tobytes())
            if (found := self._offer(shares)) is None:
                return
            shares = self._improved(found.weight, found.values.value)
            # A change that gains nothing overall still mends the positions that are never reached.
            if found is self.best and (better := self._offer(shares)):
                self.best = better if better.value >= self.best.value else self.best

    def _improved(self, weight: Array, value: Array) -> Array:
        """Return the shares of the options that are best on average, if play goes on as now."""
        problem, sets = self.problem, self.sets
        visits = problem.for_options(problem.visits(weight)[problem.deciding])
        worth, largest = problem.worths(value), np.abs(value).max()
        size = sets.summed(visits * np.abs(np.nan_to_num(worth, neginf=0)))
        score = sets.summed(visits * np.nan_to_num(worth, neginf=-1e6 * (1 + largest)))
        return sets.greedy(score, TIE * size)

    def _revisited_sets(self) -> list[int] | None:
        """Return the sets of several nodes that one trial can meet twice, or None if too many."""
        problem, shared = self.problem, np.flatnonzero(self.sets.sizes > 1).tolist()
        if len(shared) * len(problem.target) > 20 * _MOST_SEARCH:
            return None
        found = []
        for number in shared:
            problem.budget.check()
            is_inside = (problem.mover > 0) & (self.sets.label == number)
            steps = steps_to(problem.first, problem.target, problem.weight, is_inside)
            if (steps[problem.target[problem.for_edges(is_inside)]] >= 0).any():
                found.append(number)
        return found

    def _mix(self, revisited: list[int]) -> None:
        """Move each of these sets' shares towards each of its options, as far as that gains."""
        from scipy.optimize import minimize_scalar

        sets = self.sets
        ranges = [np.arange(*sets.starts[number:][:2]) for number in revisited]
        towards = [(slots, slot) for slots in ranges for slot in slots]
        if len(towards) > _MOST_MIXED_SLOTS or len(self.problem.target) > _SOLVE_COST * 10:
            return
        self._offer(sets.rounded(sets.normalised(np.zeros(sets.starts[-1]))))

        def moved(shares: Array, slots: Array, slot: int, step: float) -> Array:
            shares = shares.copy()
            shares[slots] += step * ((slots == slot) - shares[slots])
            return shares

        def loss(line: partial[Array], step: float) -> float:
            found = sets.candidate(line(step), self.seeing_weight)
            return -found.value if found else 1e300

        for slots, slot in towards * 2 if self.best else ():
            assert self.best
            line = partial(moved, self.best.shares, slots, slot)
            step = minimize_scalar(partial(loss, line), bounds=(0, 1), options={"xatol": 1e-7}).x
            # A smooth peak is too flat to place exactly, so the simple fraction near it goes first.
            for near in (round(step * 5040) / 5040, step):
                self._offer(sets.rounded(line(near)))
