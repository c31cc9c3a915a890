"""The best strategy on a state graph, for whichever players decide in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.chains import AbsorbingChain, ProvenValue
from rollmill.solver.graphs.equilibria import equilibrium
from rollmill.solver.graphs.graph import END, Array, BehaviourStrategy, StateGraph
from rollmill.solver.graphs.hidden_information import best_strategy
from rollmill.solver.graphs.information import Candidate, InformationSets
from rollmill.solver.graphs.problems import DecisionProblem, NoBestPlay

_MOST_RATIO_ROUNDS = 40


@dataclass(frozen=True)
class Payoff:
    """The value whose mean the players care for. For a chance, it is 1 or 0."""

    # By end of the graph, or None where the trial is not counted.
    finals: Sequence[Fraction | None]
    # What one unit of each metric's rewards adds. There are none if some trials are not counted.
    factors: Mapping[str, Fraction] = field(default_factory=dict)
    # What player 1 wants. Player 2 wants the opposite.
    maximize: bool = True


class SolvedPlay(NamedTuple):
    strategy: BehaviourStrategy
    # How much a better strategy could still gain: 0 where this one is proved best, to rounding.
    gap: float
    # The mean payoff of each option of each information set in turn, if play goes on by the
    # strategy.
    worths: Array
    # The mean payoff from the start.
    value: float


def best_play(graph: StateGraph, payoff: Payoff, budget: Budget) -> SolvedPlay:
    """Raise `NoBestPlay` if no strategy is sure to end, or if playing on always gains."""
    if None in payoff.finals:
        return _best_ratio(graph, payoff, budget)
    problem = _problem(graph, payoff, budget).ending()
    found, gap = (equilibrium if len(graph.players) > 1 else best_strategy)(problem, graph.label)
    sets = InformationSets(problem, graph.label)
    gap = gap if gap > problem.rounding(found.values.value) else 0.0
    sign = 1 if payoff.maximize else -1
    return SolvedPlay(
        sets.strategy(found.shares), gap, sign * _worths(sets, found), sign * found.value
    )


def worths_under(
    graph: StateGraph, strategy: BehaviourStrategy, payoff: Payoff, budget: Budget
) -> SolvedPlay:
    """Value every option of a strategy that is given. Its gap is not worked out."""
    if None in payoff.finals:
        return _with_ratio_worths(graph, strategy, payoff, math.nan, budget)
    problem = _problem(graph, replace(payoff, maximize=True), budget)
    weight = graph.shares(strategy, graph.players, problem.weight)
    if (values := problem.evaluate(weight)) is None:
        raise NoBestPlay("from some positions, a trial with this strategy may never end")
    sets = InformationSets(problem, graph.label)
    worths = _worths(sets, Candidate(np.zeros(0), weight, values))
    return SolvedPlay(strategy, math.nan, worths, float(values.value[0]))


def mean_payoff(
    graph: StateGraph, strategy: BehaviourStrategy, payoff: Payoff, budget: Budget
) -> ProvenValue:
    scale = math.lcm(*(factor.denominator for factor in payoff.factors.values()))
    finals = [None if final is None else final * scale for final in payoff.finals]
    factors = {metric: int(factor * scale) for metric, factor in payoff.factors.items()}
    (mean,) = AbsorbingChain(graph.played(strategy), budget).moments(finals, factors, 1)
    return mean.over(ProvenValue(Fraction(scale)))


def _problem(graph: StateGraph, payoff: Payoff, budget: Budget) -> DecisionProblem:
    sign, is_end = 1 if payoff.maximize else -1, graph.mover == END
    at_ends = np.zeros(len(graph))
    at_ends[is_end] = sign * np.array(payoff.finals, float)[graph.label[is_end]]
    rewards = [sign * float(each) * graph.rewards[name] for name, each in payoff.factors.items()]
    reward = np.sum(rewards, 0) if rewards else np.zeros(0)
    edges = graph.first, graph.target, graph.mover, graph.chances()
    return DecisionProblem(*edges, reward, at_ends, budget)


def _worths(sets: InformationSets, found: Candidate) -> Array:
    """Average the options' worths over each set's nodes, by how often those are reached."""
    problem = sets.problem
    worth = problem.worths(found.values.value)
    worth *= problem.for_options(3 - 2 * problem.mover[problem.deciding])
    if sets.hide_nothing:
        return sets.summed(worth)
    plain, trembling = problem.visits(found.weight, 0), problem.visits(found.weight) + 1e-300
    is_reached = np.bincount(sets.of, plain[problem.deciding])[sets.of] > 0
    visits = np.where(is_reached, plain[problem.deciding], trembling[problem.deciding])
    visits = problem.for_options(visits)
    average: Array = sets.summed(visits * np.where(visits > 0, worth, 0)) / sets.summed(visits)
    return average


def _best_ratio(graph: StateGraph, payoff: Payoff, budget: Budget) -> SolvedPlay:
    """Find the best mean among counted trials, by Dinkelbach's method.

    A strategy beats a level just when its mean of (value - level), with 0 for a trial that is not
    counted, is above 0. So the level is moved to the mean of the best such strategy, until it
    stays.
    """
    counted = [final for final in payoff.finals if final is not None]
    if not counted:
        raise NoBestPlay("no trial is counted")
    sign = (1 if payoff.maximize else -1) * (1 if 1 in graph.players else -1)
    span = max(counted) - min(counted)
    level, best = sign * (min(sign * final for final in counted) - 1), None
    for _ in range(_MOST_RATIO_ROUNDS):
        finals = [Fraction(0) if final is None else final - level for final in payoff.finals]
        found = best_play(graph, replace(payoff, finals=finals), budget)
        gain = mean_payoff(graph, found.strategy, Payoff(finals), budget)
        if best and abs(float(gain.value)) <= gain.error + 1e-13 * span:
            # With two players, the last strategies are those that answer each other at this level.
            best = found if len(graph.players) > 1 else best
            gap = float(span) if found.gap else 0.0
            return _with_ratio_worths(graph, best.strategy, payoff, gap, budget)
        best, level = found, Fraction(mean_payoff(graph, found.strategy, payoff, budget).value)
    return _with_ratio_worths(graph, found.strategy, payoff, float(span), budget)


def _with_ratio_worths(
    graph: StateGraph, strategy: BehaviourStrategy, payoff: Payoff, gap: float, budget: Budget
) -> SolvedPlay:
    sums = Payoff([final or Fraction(0) for final in payoff.finals])
    counts = Payoff([Fraction(final is not None) for final in payoff.finals])
    above, below = (worths_under(graph, strategy, each, budget) for each in (sums, counts))
    with np.errstate(invalid="ignore", divide="ignore"):
        return SolvedPlay(strategy, gap, above.worths / below.worths, above.value / below.value)
