"""A state graph with a goal, in floats: a Markov decision process, or a game for two."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.components import Components, components, reversed_edges, steps_to
from rollmill.solver.graphs.floats import Bounded, FloatEquations
from rollmill.solver.graphs.graph import CHANCE, END, Array, by_node
from rollmill.solver.graphs.sweeps import ROUNDING
from rollmill.solver.limits import Obstacle

# How often a trembling hand strays from its strategy.
_TREMBLE = 1e-7
# A strategy is proved best if its gap is below this share of the largest value.
_PROVED = 1e-9


class NoBestPlay(Obstacle):
    """The game has no best strategy, whatever the budget."""


@dataclass(frozen=True)
class DecisionProblem:
    """Player 1 wants the sum of rewards and payoffs to be high, and player 2 wants it low.

    A way to play is given as weights: those of the problem, with chances on the options.
    """

    first: Array
    target: Array
    mover: Array
    # By edge: its chance. An option has 1, or 0 if it may not be taken.
    weight: Array
    # By edge, or empty if there are none.
    reward: Array
    # By node, what is gained on reaching it.
    payoff: Array
    budget: Budget

    @cached_property
    def deciding(self) -> Array:
        """The nodes where a player moves. Arrays "by decision" follow their order."""
        return np.flatnonzero(self.mover > 0).astype(np.int32)

    @cached_property
    def option_counts(self) -> Array:
        return np.diff(self.first)[self.deciding].astype(np.int32)

    @cached_property
    def option_starts(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.option_counts)])

    @cached_property
    def options(self) -> Array:
        """The edges that leave those nodes. Arrays "by option" follow their order."""
        offsets = self.first[self.deciding] - self.option_starts[:-1]
        return (self.for_options(offsets) + np.arange(self.option_starts[-1])).astype(np.int32)

    def for_options(self, by_decision: Array) -> Array:
        return np.repeat(by_decision, self.option_counts)

    def for_edges(self, by_node: Array) -> Array:
        return np.repeat(by_node, np.diff(self.first))

    def worths(self, value: Array) -> Array:
        """Return by option what it is worth to its player, or minus infinity if it is forbidden."""
        targets, signs, extras = self._by_option
        worth: Array = value[targets]
        worth *= signs
        worth += extras
        return worth

    @cached_property
    def _by_option(self) -> tuple[Array, Array, Array]:
        signs = self.for_options(3 - 2 * self.mover[self.deciding])
        rewards = signs * self.reward[self.options] if len(self.reward) else np.float32(0)
        extras = np.where(self.weight[self.options] > 0, rewards, np.float32(-np.inf))
        return self.target[self.options], signs, extras

    @cached_property
    def order(self) -> Components:
        """Its components, whose order also serves any problem with fewer edges."""
        # A search from the start enters each cycle where play does, so sweeps settle sooner.
        edges = self.first, self.target, self.weight
        found = components(*edges, roots=1)
        return found if len(found.order) == len(self.mover) else components(*edges)

    def first_of(self, is_wanted: Array) -> Array:
        """Return by decision the first wanted option, as a position in `options`, or its first."""
        places = np.where(is_wanted, np.arange(len(is_wanted)), len(is_wanted))
        found = by_node(np.minimum, self.option_starts, places)
        return np.where(found < len(is_wanted), found, self.option_starts[:-1])

    def taking(self, chosen: Array) -> Array:
        """Return the weights of always taking these options, one for each decision."""
        weight = self.weight.copy()
        weight[self.options] = 0
        weight[self.options[chosen]] = self.weight[self.options[chosen]]
        return weight

    def against(self, weight: Array, player: int) -> "DecisionProblem":
        """Return the other's problem when this player plays by these weights. It uses them up."""
        is_fixed = self.mover == player
        np.copyto(weight, self.weight, where=self.for_edges(~is_fixed))
        return replace(self, mover=np.where(is_fixed, np.int8(CHANCE), self.mover), weight=weight)

    def evaluate(self, weight: Array, guess: Array | None = None) -> Bounded | None:
        """Return each node's value under these weights, or None if play could go on for ever."""
        equations = FloatEquations(self.first, self.target, weight, self.budget)
        if equations.has_trap:
            return None
        constant, size = self.constants(weight)
        return equations.solve(constant, ROUNDING * size, guess)

    def constants(self, weight: Array) -> tuple[Array, Array]:
        """Return by node the mean gain of one step, and the size that its rounding goes with."""
        if not len(self.reward):
            return self.payoff, np.abs(self.payoff)
        edges, nodes = self._rewarded
        gain, count = weight[edges] * self.reward[edges], len(self.payoff)
        size = np.bincount(nodes, np.abs(gain) * (1 + np.diff(self.first)[nodes] / 8), count)
        return self.payoff + np.bincount(nodes, gain, count), size + np.abs(self.payoff)

    @cached_property
    def _rewarded(self) -> tuple[Array, Array]:
        edges = np.flatnonzero(self.reward)
        return edges, np.searchsorted(self.first, edges, "right") - 1

    def rounding(self, value: Array) -> float:
        """Return the size of a gap that rounding alone may leave between values such as these."""
        return _PROVED * float(np.abs(value).max())

    def visits(self, weight: Array, tremble: float = _TREMBLE) -> Array:
        """Return how often each node is reached by players who very rarely take another option.

        The trembling gives every node some weight, so that a position that best play never reaches
        still gets a sensible move.
        """
        weight, allowed = weight.copy(), self.weight[self.options]
        count = self.for_options(np.maximum(by_node(np.add, self.option_starts, allowed), 1))
        weight[self.options] += tremble * (allowed / count - weight[self.options])
        start = np.zeros(len(self.mover))
        start[0] = 1
        turned = reversed_edges(self.first, self.target, weight)
        return FloatEquations(*turned, self.budget, is_stochastic=False).estimate(start)

    def ending(self) -> "DecisionProblem":
        """Return the problem without the options after which play may be unable to end."""
        problem = self
        while problem.order.is_trap.any():
            self.budget.check()
            weight = problem.weight.copy()
            is_lost = steps_to(self.first, self.target, weight, self.mover == END) < 0
            # A draw that may lead to a lost node is lost too.
            draws = weight * self.for_edges(self.mover == CHANCE)
            while (is_lost := steps_to(self.first, self.target, draws, is_lost) >= 0).any():
                weight[is_lost[self.target] | self.for_edges(is_lost)] = 0
                is_stuck = (by_node(np.add, self.first, weight) == 0) & (self.mover != END)
                if (is_stuck == is_lost).all():
                    break
                is_lost = is_stuck
            if is_lost[0]:
                raise NoBestPlay("however it is played, a trial may never end")
            problem = replace(self, weight=weight)
        return problem
