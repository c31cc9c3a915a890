"""Information sets, and strategies that do the same at all the nodes of one.

A *slot* is one option of one information set. While a strategy is searched for, it is held as
*shares*: the chance of each slot.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rollmill.solver.graphs.components import reachable
from rollmill.solver.graphs.floats import Bounded
from rollmill.solver.graphs.graph import Array, BehaviourStrategy, Odds, by_node, odds_of
from rollmill.solver.graphs.problems import DecisionProblem

# A share is read as a simple fraction if one lies this close. The rest are rounded to fit a draw.
_CLOSE, _SIMPLE, _FINEST = 1e-10, 20_000, 2**40


class Candidate(NamedTuple):
    """A strategy that is sure to end, with what it does on each edge and is worth at each node."""

    shares: Array
    weight: Array
    values: Bounded

    @property
    def value(self) -> float:
        return float(self.values.value[0])


class InformationSets:
    def __init__(self, problem: DecisionProblem, label: Array) -> None:
        """`label` numbers the set of each node. Those of other players are empty."""
        self.problem, self.label = problem, label
        self.of = label[problem.deciding]
        self.sizes = np.bincount(self.of)
        counts = np.zeros(len(self.sizes), np.int64)
        counts[self.of] = problem.option_counts
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        offsets = self.starts[self.of] - problem.option_starts[:-1]
        # By option.
        self.slot = problem.for_options(offsets) + np.arange(len(problem.options))

    @property
    def hide_nothing(self) -> bool:
        return bool((self.sizes <= 1).all())

    def for_slots(self, by_set: Array) -> Array:
        return np.repeat(by_set, np.diff(self.starts))

    def summed(self, by_option: Array) -> Array:
        return np.bincount(self.slot, by_option, self.starts[-1])

    def normalised(self, amounts: Array) -> Array:
        """Return shares in proportion to amounts by slot, or equal ones where all are 0."""
        amounts = amounts + self.for_slots(by_node(np.add, self.starts, amounts) == 0)
        shares: Array = amounts / self.for_slots(by_node(np.add, self.starts, amounts))
        return shares

    def greedy(self, score: Array, tie: Array | float = 0.0) -> Array:
        """Return the shares of taking each set's first slot within `tie` of the top score."""
        is_best = score >= self.for_slots(by_node(np.maximum, self.starts, score)) - tie
        places = np.where(is_best, np.arange(len(score)), len(score))
        shares = np.zeros(len(score) + 1)
        shares[by_node(np.minimum, self.starts, places, len(score))] = 1
        return shares[:-1]

    def candidate(self, shares: Array, fallback: Array) -> Candidate | None:
        """Evaluate shares, unless play could go on for ever.

        Nodes that the shares never reach may be played by the `fallback` weights, which must end.
        """
        problem = self.problem
        weight = problem.weight.copy()
        weight[problem.options] = shares[self.slot]
        is_forbidden = (weight > 0) & (problem.weight == 0)
        values = None if is_forbidden.any() else problem.evaluate(weight)
        if values is None:
            is_reached = problem.for_edges(reachable(problem.first, problem.target, weight))
            weight = np.where(is_reached, weight, fallback)
            values = None if (is_forbidden & is_reached).any() else problem.evaluate(weight)
        return values and Candidate(shares, weight, values)

    def rounded(self, shares: Array) -> Array:
        """Return shares as `strategy` will play them."""
        shares = shares.copy()
        for number, odds in self.strategy(shares).mixed.items():
            shares[self.starts[number] : self.starts[number + 1]] = np.divide(odds, sum(odds))
        return shares

    def strategy(self, shares: Array) -> BehaviourStrategy:
        moves = np.zeros(len(self.sizes), np.int32)
        used = np.flatnonzero(self.sizes)
        moves[used] = np.flatnonzero(self.greedy(shares)) - self.starts[used]
        mixed = np.flatnonzero(by_node(np.maximum, self.starts, shares, 1) < 1).tolist()
        odds = {at: _as_odds(shares[self.starts[at] : self.starts[at + 1]]) for at in mixed}
        return BehaviourStrategy(moves, odds)


def _as_odds(shares: Array) -> Odds:
    simple = [Fraction(share).limit_denominator(_SIMPLE) for share in shares]
    is_close = all(abs(a - b) < _CLOSE for a, b in zip(simple, shares, strict=True))
    if is_close and sum(simple) == 1 and sum(odds_of(simple)) <= _FINEST:
        return odds_of(simple)
    parts = [round(share * _FINEST) for share in shares]
    parts[int(shares.argmax())] += _FINEST - sum(parts)
    return tuple(parts)
