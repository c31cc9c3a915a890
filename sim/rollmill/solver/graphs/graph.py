"""The state graph of a game, in arrays, and a strategy for playing on it."""

import math
import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, reduce
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Whole numbers in proportion to chances.
Odds: TypeAlias = tuple[int, ...]

# Who moves at a node, where that is not player 1 or player 2.
CHANCE, END = 0, -1
_NODES_AT_ONCE = 8192


class RewardUnit(NamedTuple):
    """What a reward of 1 adds to a metric, such as a quarter."""

    size: Fraction = Fraction(1)
    # Where the game's own floats are rounded as they are added up, the largest amount among them.
    largest_rounded: float = 0.0


@dataclass(frozen=True)
class BehaviourStrategy:
    """What to do at each information set: the nodes that a player cannot tell apart."""

    # By information set, the position of the option to take, unless the set is in `mixed`.
    moves: Array
    mixed: Mapping[int, Odds] = field(default_factory=dict)


@dataclass(frozen=True)
class StateGraph:
    """Every state that a trial can reach. It starts at node 0.

    Node i has the edges `first[i]` up to `first[i + 1]`: one for each result of its draw, or for
    each option of its decision, in order. Its `label` depends on its `mover`:

    | Mover | The label is |
    | --- | --- |
    | `CHANCE` | A position in `odds`, which has a weight above 0 for each edge |
    | A player | The number of its information set. These are numbered from 0, with no gaps |
    | `END` | A position in `ends`. Such a node has no edges |
    """

    first: Array
    target: Array
    mover: Array
    label: Array
    odds: Sequence[Odds]
    # The outcome of each metric, or None where the trial fails its condition.
    ends: Sequence[Mapping[str, str] | None]
    # For a metric that is a running total, the whole number that each edge adds to its outcome.
    rewards: Mapping[str, Array] = field(default_factory=dict)
    # For those of them that are not kept in a plain whole number.
    units: Mapping[str, RewardUnit] = field(default_factory=dict)
    # Where a metric's rewards are factors, the part of it that they do not multiply.
    offsets: Mapping[str, Fraction] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.mover)

    @property
    def degree(self) -> Array:
        return np.diff(self.first)

    def sources(self) -> Array:
        """Return the node that each edge leaves."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degree)

    @cached_property
    def players(self) -> tuple[int, ...]:
        return tuple(player for player in (1, 2) if (self.mover == player).any())

    @cached_property
    def information_sets(self) -> int:
        return int(self.label[self.mover > 0].max(initial=-1)) + 1

    def chances(self, ratio: Any = operator.truediv) -> Array:
        """Return the chance of each edge as a float, or as `ratio` makes it. Options get 1."""
        rows = [*self.odds, (1,)]
        shares = (map(ratio, row, repeat(sum(row))) for row in rows)
        listed = np.array(list(chain.from_iterable(shares)))
        starts = np.cumsum([0, *map(len, self.odds)])
        # Options point past the end of the list, and are clipped to its last entry.
        start = starts[np.where(self.mover == CHANCE, self.label, -1)] - self.first[:-1]
        chances = np.empty(len(self.target), listed.dtype)
        # In parts that stay in the cache.
        for node in range(0, len(self), _NODES_AT_ONCE):
            first = self.first[node : node + _NODES_AT_ONCE + 1]
            places = np.repeat(start[node : node + _NODES_AT_ONCE], np.diff(first))
            places += np.arange(first[0], first[-1])
            listed.take(places, mode="clip", out=chances[first[0] : first[-1]])
        return chances

    def played(
        self, strategy: BehaviourStrategy, players: Collection[int] = (1, 2)
    ) -> "StateGraph":
        """Return the graph in which these players' decisions are draws, as the strategy says."""
        nodes = np.flatnonzero(np.isin(self.mover, list(players)))
        mover, label, odds = self.mover.copy(), self.label.copy(), [*self.odds, (1,)]
        mover[nodes], label[nodes] = CHANCE, len(odds) - 1
        for node in nodes[np.isin(self.label[nodes], list(strategy.mixed))].tolist():
            label[node] = len(odds)
            odds.append(tuple(filter(None, strategy.mixed[self.label[node]])))
        kept = self.shares(strategy, players, np.ones(len(self.target))) > 0
        return replace(self, mover=mover, label=label, odds=odds)._with_edges(kept)

    def shares(self, strategy: BehaviourStrategy, players: Collection[int], weight: Array) -> Array:
        """Return the edges' weights, with the strategy's chances on these players' options."""
        deciding = np.isin(self.mover, list(players))
        nodes = np.flatnonzero(deciding)
        weight = np.where(np.repeat(deciding, self.degree), 0.0, weight)
        weight[self.first[nodes] + strategy.moves[self.label[nodes]]] = 1
        for node in nodes[np.isin(self.label[nodes], list(strategy.mixed))].tolist():
            odds = strategy.mixed[self.label[node]]
            weight[self.first[node] : self.first[node + 1]] = np.divide(odds, sum(odds))
        return weight

    def _with_edges(self, kept: Array) -> "StateGraph":
        """Keep only these edges, and the nodes that can still be reached."""
        from rollmill.solver.graphs.components import reachable

        is_reached = reachable(self.first, self.target, kept.astype(float))
        kept = kept & np.repeat(is_reached, self.degree)
        number = np.cumsum(is_reached, dtype=np.int32) - 1
        before = np.concatenate([[0], np.cumsum(kept)])
        return replace(
            self,
            first=np.append(before[self.first[:-1][is_reached]], before[-1]),
            target=number[self.target[kept]],
            mover=self.mover[is_reached],
            label=self.label[is_reached],
            rewards={metric: gains[kept] for metric, gains in self.rewards.items()},
        )


def odds_of(chances: Sequence[Fraction]) -> Odds:
    """Return the smallest whole numbers in proportion to some chances.

    >>> odds_of([Fraction(7, 12), Fraction(5, 12)])
    (7, 5)
    """
    scale = Fraction(math.lcm(*(each.denominator for each in chances)))
    scale /= math.gcd(*(each.numerator for each in chances))
    return tuple(int(each * scale) for each in chances)


def by_node(combine: np.ufunc, first: Array, by_edge: Array, empty: Any = 0) -> Array:
    """Combine the values on each node's edges, as with `np.add` or `np.maximum`."""
    width = len(by_edge) // max(1, len(first) - 1)
    if 1 < width < 5 and (np.diff(first) == width).all():
        # As where every decision has two options. NumPy is slow with many short stretches.
        return reduce(combine, (by_edge[at::width] for at in range(width)))
    result = np.full(len(first) - 1, empty, by_edge.dtype)
    has_edges = first[:-1] < first[1:]
    if len(by_edge):
        result[has_edges] = combine.reduceat(by_edge, first[:-1][has_edges])
    return result
