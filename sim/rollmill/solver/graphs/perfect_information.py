"""Best play when whoever moves sees the whole state, for one player or for two who take turns.

Value iteration gives a first strategy. Policy iteration then evaluates it with a proved error, and
switches each move that is surely worse than another, until none is. For two players, player 1 only
switches once player 2 has nothing left to switch (Hoffman and Karp).

Only strategies that are sure to end count. In Pig with a free "pass", passing for ever ties with
the best move in every equation, and yet never wins: so ties are broken towards an end.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rollmill.solver.graphs import sweeps
from rollmill.solver.graphs.components import Components, components, steps_to
from rollmill.solver.graphs.floats import Bounded
from rollmill.solver.graphs.graph import CHANCE, END, Array, by_node
from rollmill.solver.graphs.problems import DecisionProblem, NoBestPlay

# Worths that differ by less than this share count as tied, until policy iteration parts them.
TIE = 1e-12
_MOST_SWEEPS = 150
_ENDLESS = "a player can do ever better by playing ever longer, so no strategy is the best"


class PositionalPolicy(NamedTuple):
    # By decision, a position in the problem's `options`.
    chosen: Array
    values: Bounded


def best_policy(problem: DecisionProblem) -> PositionalPolicy:
    """Solve a problem that `ending` has cleared. Of options that tie, the first is taken."""
    value = iterated_values(problem, problem.order, TIE / 100)
    is_best = best_options(problem, value, TIE)
    chosen, may_mend = problem.first_of(is_best), np.ones(len(problem.deciding), bool)
    player = problem.mover[problem.deciding]
    while True:
        values = problem.evaluate(problem.taking(chosen), value)
        if values is None:
            chosen = _towards_an_end(problem, chosen, is_best, may_mend)
            continue
        value, worth = values.value, problem.worths(values.value)
        doubt = values.error[problem.target[problem.options]]
        doubt += sweeps.ROUNDING * np.abs(np.nan_to_num(worth, neginf=0))
        is_better = worth - doubt > problem.for_options((worth + doubt)[chosen])
        switches = by_node(np.logical_or, problem.option_starts, is_better, False)
        if not switches.any():
            return PositionalPolicy(chosen, values)
        switches &= player == player[switches].max()
        top = by_node(np.maximum, problem.option_starts, np.where(is_better, worth, -np.inf))
        better = problem.first_of(is_better & (worth >= problem.for_options(top)))
        chosen, is_best = np.where(switches, better, chosen), best_options(problem, value, TIE)
        # If the switch makes a cycle that never ends, the player gains by going round it.
        may_mend = player > player[switches][0]


def iterated_values(problem: DecisionProblem, found: Components, tolerance: float) -> Array:
    """Return the values after value iteration, which may be far from right where it is slow."""
    order, starts, value = found.order, found.starts, np.zeros(len(problem.mover))
    progress, change = np.zeros(3, np.int64), np.empty(len(order))
    edges = problem.first, problem.target, problem.weight, problem.reward
    while progress[sweeps.COMPONENT] < len(starts) - 1:
        problem.budget.check()
        nodes = problem.mover, problem.payoff, order, starts
        sweeps.sweep(*edges, *nodes, tolerance, _MOST_SWEEPS, value, change, progress)
        if progress[sweeps.IS_STALLED]:
            progress[:] = progress[sweeps.COMPONENT] + 1, 0, 0
    return value


def best_options(problem: DecisionProblem, value: Array, tie: float) -> Array:
    """Tell by option whether it is as good as any other of its decision."""
    worth = problem.worths(value)
    best = problem.for_options(by_node(np.maximum, problem.option_starts, worth))
    return (worth >= best - tie * np.abs(best)) & (worth > -np.inf)


def _towards_an_end(
    problem: DecisionProblem, chosen: Array, is_best: Array, may_mend: Array
) -> Array:
    """Change the decisions from which no end is reached: to another best option if that will do."""
    first, target, is_end = problem.first, problem.target, problem.mover == END
    for is_open in (is_best, problem.weight[problem.options] > 0):
        weight = problem.taking(chosen)
        is_stuck = may_mend & (steps_to(first, target, weight, is_end)[problem.deciding] < 0)
        is_open = is_open & problem.for_options(is_stuck)
        weight[problem.options[is_open]] = 1
        steps = steps_to(first, target, weight, is_end)
        after, now = steps[target[problem.options]], problem.for_options(steps[problem.deciding])
        is_nearer = is_open & (after >= 0) & (after < now)
        is_mended = by_node(np.logical_or, problem.option_starts, is_nearer, False)
        chosen = np.where(is_mended, problem.first_of(is_nearer), chosen)
    if components(first, target, problem.taking(chosen)).is_trap.any():
        raise NoBestPlay(_ENDLESS)
    return chosen


def regret(problem: DecisionProblem, value: Array) -> float:
    """Bound what the problem's one player can gain over `value[0]`, by any strategy that ends.

    Let no step gain more than d over these values, and no strategy take more than T steps on
    average while it keeps to options that are nearly the best. Then none gains more than d T, as
    long as the other options lose more than that. Cycles of such options that gain nothing take no
    steps.
    """
    sign = 1 if (problem.mover == 1).any() else -1
    near = TIE * np.abs(value).max()
    for _ in range(4):
        loss = problem.for_options(sign * (value - problem.payoff)[problem.deciding])
        loss -= problem.worths(value)
        weight = problem.weight.copy()
        weight[problem.options[loss > near]] = 0
        least_loss = loss.min(where=loss > near, initial=np.inf)
        del loss
        mover = np.minimum(problem.mover, 1)
        payoff = (problem.mover != END).astype(float)
        steps = replace(problem, mover=mover, weight=weight, reward=np.zeros(0), payoff=payoff)
        level, most_steps = value, iterated_values(steps, problem.order, 1e-4)
        is_idle = np.zeros(len(weight), bool)
        if _greatest_gain(steps, most_steps, 1, is_idle) > 0.5:
            is_idle, group = _end_components(steps)
            gains = problem.for_edges(problem.payoff)[is_idle].any()
            if gains or (len(problem.reward) and problem.reward[is_idle].any()):
                return np.inf
            steps = replace(steps, reward=1.0 - is_idle, payoff=np.zeros(len(value)))
            most_steps = _levelled(best_policy(steps).values.value, group)
            level = sign * _levelled(sign * value, group)
            if _greatest_gain(steps, most_steps, 1, is_idle) > 0.5:
                return np.inf
        gain = 2 * max(_greatest_gain(problem, level, sign, is_idle), 0)
        shift = np.abs(level - value).max()
        if gain * most_steps.max() + 2 * shift <= least_loss / 2:
            return float(gain * most_steps[0] + shift)
        near = 8 * (gain * most_steps.max() + 2 * shift)
    return np.inf


def _greatest_gain(problem: DecisionProblem, value: Array, sign: int, is_idle: Array) -> float:
    """Bound what any one step gains over these values, leaving out the idle edges."""
    constant, size = problem.constants(problem.weight)
    gain, slack = np.empty(len(value)), np.multiply(size, sweeps.ROUNDING, out=size)
    edges = problem.first, problem.target, problem.weight
    sweeps.residuals(*edges, constant, value, True, gain, slack)
    is_draw = problem.mover <= CHANCE
    is_draw[np.searchsorted(problem.first, np.flatnonzero(is_idle), "right") - 1] = False
    by_draw = np.add(sign * gain, slack, out=gain).max(where=is_draw, initial=-np.inf)
    del constant, size, gain, slack
    before = problem.for_options(sign * (value - problem.payoff)[problem.deciding])
    worth = np.where(is_idle[problem.options], -np.inf, problem.worths(value))
    # An option that gains anything is about as large as the value before it.
    by_option = worth - before + sweeps.ROUNDING * np.abs(before)
    return float(max(by_draw, by_option.max(initial=-np.inf)))


def _end_components(problem: DecisionProblem) -> tuple[Array, Array]:
    """Find where a player can stay for ever. Return those edges, and each node's group."""
    weight, is_draw = problem.weight.copy(), problem.mover == CHANCE
    while True:
        problem.budget.check()
        group = components(problem.first, problem.target, weight).of
        leaves = (weight > 0) & (group[problem.target] != problem.for_edges(group))
        if not leaves.any():
            return weight > 0, group
        may_leave = is_draw & by_node(np.logical_or, problem.first, leaves, False)
        weight[leaves | problem.for_edges(may_leave)] = 0


def _levelled(value: Array, group: Array) -> Array:
    """Give each node the greatest value of its group."""
    greatest = np.full(len(value), -np.inf)
    np.maximum.at(greatest, group, value)
    return greatest[group]
