"""The chance of each value of a running total, which a chain carries as rewards on its edges.

Each node holds the chance of arriving there with each total so far, and passes it along its edges,
shifted by their rewards. With no cycles, one pass in order gives fractions. A cycle is gone round
in floats until next to nothing is left in it. Only positive numbers are added and multiplied, so
the error of each chance is a small share of that chance, however small it is.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from rollmill.sampling.compiler import kernel
from rollmill.solver.budget import Budget
from rollmill.solver.graphs.chains import AbsorbingChain, as_fraction
from rollmill.solver.graphs.graph import END, Array

_MOST_EXACT_WORK, _MOST_EXACT_BITS = 400_000, 4000
_MOST_CELLS = 30_000_000
# How far from its mean a total is followed, in standard deviations.
_REACH = 60
# A chance below this is dropped, unless the chain has no cycles.
_NEGLIGIBLE = 1e-28
_WORK_A_CALL = 20_000_000
_MOST_CALLS = 150


class TotalChances(NamedTuple):
    # By the total, leaving out trials that are not counted.
    chances: dict[int, Fraction | float]
    # The most that they fall short by in all, and a bound on the relative error of each.
    dropped: float = 0.0
    error: float = 0.0


def total_chances(
    chain: AbsorbingChain,
    metric: str,
    finals: Sequence[int | None],
    spread: tuple[float, float],
    budget: Budget,
) -> TotalChances | None:
    """Return the chances, unless there are too many. `spread` is the total's mean and deviation."""
    graph, found = chain.graph, chain.floats.components
    reward = graph.rewards[metric].astype(np.int64)
    has_loop = (graph.sources() == graph.target).any()
    is_acyclic = len(found.starts) > len(graph) and not has_loop
    if is_acyclic and (exact := _in_fractions(chain, reward, finals)):
        return exact
    unit = int(np.gcd.reduce(reward)) or 1
    reward //= unit
    mean, deviation = spread
    reach = _REACH * deviation + max(abs(final or 0) for final in finals)
    low = int(min(0, mean - reach) / unit) - 64 if reward.min() < 0 else 0
    high = int(max(0, mean + reach) / unit) + 64 if reward.max() > 0 else 0
    if len(graph) * (high - low + 1) > min(_MOST_CELLS, budget.memory_left // 16):
        return None
    held = np.zeros((len(graph), high - low + 1))
    # By node, the columns that are in use, and the most roundings behind any of its chances.
    span, roundings = np.tile([held.shape[1], 0], (len(graph), 1)), np.zeros(len(graph))
    held[0, -low], span[0] = 1, (-low, 1 - low)
    left, dropped = np.array([len(found.starts) - 1]), np.zeros(1)
    edges = graph.first, graph.target, chain.weight, reward
    state = held, np.empty(held.shape[1]), span, roundings, left, dropped
    for _ in range(_MOST_CALLS):
        budget.check()
        _pass_on(*edges, found.order, found.starts, 0.0 if is_acyclic else _NEGLIGIBLE, *state)
        if not left[0]:
            break
    else:
        return None
    chances: defaultdict[int, Fraction | float] = defaultdict(float)
    ends = np.flatnonzero(graph.mover == END)
    for node in ends:
        if (final := finals[graph.label[node]]) is not None:
            for column in np.flatnonzero(held[node]).tolist():
                chances[final + (column + low) * unit] += float(held[node, column])
    error = (float(roundings.max()) + len(ends)) * 2.0**-52
    return TotalChances(dict(chances), 2 * float(dropped[0]), error)


def _in_fractions(
    chain: AbsorbingChain, reward: Array, finals: Sequence[int | None]
) -> TotalChances | None:
    graph = chain.graph
    if len(graph.target) > _MOST_EXACT_WORK // 4:
        return None
    edges = list(zip(graph.target.tolist(), graph.chances(fmpq), reward.tolist(), strict=True))
    held: defaultdict[int, dict[int, Any]] = defaultdict(dict, {0: {0: fmpq(1)}})
    chances: defaultdict[int, Fraction | float] = defaultdict(Fraction)
    work = 0
    for node in chain.floats.components.order[::-1].tolist():
        here = held.pop(node)
        for target, chance, amount in edges[graph.first[node] : graph.first[node + 1]]:
            there, work = held[target], work + len(here)
            for total, weight in here.items():
                there[total + amount] = there.get(total + amount, 0) + weight * chance
        if work > _MOST_EXACT_WORK or next(iter(here.values())).height_bits() > _MOST_EXACT_BITS:
            return None
        if graph.mover[node] == END and (final := finals[graph.label[node]]) is not None:
            for total, weight in here.items():
                chances[final + total] += as_fraction(weight)
    return TotalChances(dict(chances))


@kernel
def _pass_on(
    first: Array,
    target: Array,
    weight: Array,
    reward: Array,
    order: Array,
    starts: Array,
    negligible: float,
    held: Array,
    moving: Array,
    span: Array,
    roundings: Array,
    left: Array,
    dropped: Array,
) -> None:
    """Empty the last of the `left` components into those that it leads to, and go on a while."""
    work, width = 0, len(moving)
    while left[0] and work < _WORK_A_CALL:
        has_moved = False
        for place in range(starts[left[0]] - 1, starts[left[0] - 1] - 1, -1):
            node, work = order[place], work + 1
            low, high = span[node, 0], span[node, 1]
            if low >= high or first[node] == first[node + 1]:
                continue
            for column in range(low, high):
                moving[column], held[node, column] = held[node, column], 0.0
            while low < high and moving[low] <= negligible:
                dropped[0], low = dropped[0] + moving[low], low + 1
            while low < high and moving[high - 1] <= negligible:
                dropped[0], high = dropped[0] + moving[high - 1], high - 1
            behind = roundings[node]
            span[node, 0], span[node, 1], roundings[node], has_moved = width, 0, 0.0, True
            for edge in range(first[node], first[node + 1] if low < high else 0):
                to, shift = target[edge], reward[edge]
                # What would fall outside the columns is dropped.
                least, most = max(low, min(-shift, high)), min(high, max(width - shift, low))
                there, here = held[to, least + shift : most + shift], moving[least:most]
                for column in range(max(most - least, 0)):
                    there[column] += weight[edge] * here[column]
                if most - least < high - low:
                    for column in range(low, high):
                        dropped[0] += weight[edge] * moving[column] * (not least <= column < most)
                span[to, 0] = min(span[to, 0], max(low + shift, 0))
                span[to, 1] = max(span[to, 1], min(high + shift, width))
                roundings[to] = max(roundings[to], behind + 2) + 1
                work += 4 + high - low
        left[0] -= not has_moved
