"""The inner loops of solving in floats: Gauss-Seidel sweeps, and residuals with their rounding."""

from numpy import uint64

from rollmill.sampling.compiler import kernel
from rollmill.sampling.internals.memory import prefetch_item
from rollmill.solver.graphs.graph import Array

# Several times the relative error of one operation, which covers a weight's own rounding, a
# difference, a product and a compensated sum.
ROUNDING = 8 * 2.0**-53
# More than is lost where a product underflows.
_UNDERFLOW = 1e-300
# Smaller values are taken as 0, since the processor is very slow with those near underflow.
TINY = 1e-280
# What `sweep` keeps in `progress`, so that it can stop for the budget and go on.
COMPONENT, SWEEPS, IS_STALLED = range(3)
# Unsigned indices spare a test for negative ones at each access.
_ONE = uint64(1)
_EDGES_A_CALL = 20_000_000
# The first sweep of a component asks memory for a node's edges this many nodes early.
_AHEAD = 8
# A ratio is extrapolated if it is below the first, and has moved by less than the second.
_STEEPEST, _STEADY = 0.99, 0.05


@kernel
def sweep(
    first: Array,
    target: Array,
    weight: Array,
    reward: Array,
    mover: Array,
    constant: Array,
    order: Array,
    starts: Array,
    tolerance: float,
    most_sweeps: int,
    value: Array,
    change: Array,
    progress: Array,
) -> None:
    """Set each node's value from its edges, again and again, one component after another.

    A node gets its constant plus a weighted sum of rewards and values. Where player 1 moves it gets
    the greatest of them, and where player 2 moves the least. `reward` and `mover` may be empty, and
    `change` is room for one component. It returns early at a component that has not settled after
    `most_sweeps`, or more if it is small.

    Where the changes shrink by a steady ratio, the sum of all those to come is added at once
    (Aitken's extrapolation). In Pig that settles a turn in about ten sweeps, and not seventy.

    With rewards, a component starts from the lowest value met so far. From 0, a player who pays for
    each turn would first go round and round, and the values would fall by only one turn a sweep.
    """
    work, last_change, last_ratio, lowest = 0, 0.0, 0.0, 0.0
    while progress[COMPONENT] < len(starts) - 1 and work < _EDGES_A_CALL:
        start, stop = starts[progress[COMPONENT]], starts[progress[COMPONENT] + 1]
        has_changed, has_cycle, all_change = False, stop - start > 1, 0.0
        is_new = not progress[SWEEPS]
        if is_new and len(reward) and start:
            lowest = min(lowest, value[order[start - 1]])
            for place in range(start, stop):
                value[order[place]] = lowest
        for place in range(start, stop):
            if is_new and place + 2 * _AHEAD < len(order):
                later, soon = order[place + 2 * _AHEAD], order[place + _AHEAD]
                prefetch_item(constant, uint64(later))
                prefetch_item(value, uint64(later))
                prefetch_item(first, uint64(later))
                prefetch_item(target, first[soon])
                prefetch_item(weight, first[soon])
                prefetch_item(weight, first[soon + 1] - 1)
            node = uint64(order[place])
            player = mover[node] if len(mover) else 0
            total, size, is_first = 0.0, abs(constant[node]), True
            for edge in range(uint64(first[node]), uint64(first[node + _ONE])):
                if weight[edge] == 0:
                    continue
                to = uint64(target[edge])
                has_cycle |= to == node
                term = weight[edge] * (value[to] + (reward[edge] if len(reward) else 0.0))
                if player <= 0:
                    total, size = total + term, size + abs(term)
                elif is_first or (term > total if player == 1 else term < total):
                    total, size, is_first = term, abs(term), False
            total += constant[node]
            total = 0.0 if abs(total) < TINY else total
            change[place - start], value[node] = total - value[node], total
            has_changed |= abs(change[place - start]) > tolerance * size
            all_change += change[place - start]
            work += 1 + first[node + _ONE] - first[node]
        progress[SWEEPS] += 1
        if not (has_changed and has_cycle):
            progress[COMPONENT], progress[SWEEPS], last_change = progress[COMPONENT] + 1, 0, 0.0
            continue
        if progress[SWEEPS] > most_sweeps * (1 + 200 // (stop - start)):
            progress[IS_STALLED] = 1
            return
        ratio = all_change / last_change if last_change else 0.0
        if 0 < ratio < _STEEPEST and abs(ratio - last_ratio) < _STEADY * (1 - ratio):
            for place in range(start, stop):
                value[order[place]] += change[place - start] * ratio / (1 - ratio)
            all_change = ratio = 0.0
        last_change, last_ratio = all_change, ratio


@kernel
def residuals(
    first: Array,
    target: Array,
    weight: Array,
    constant: Array,
    value: Array,
    is_stochastic: bool,
    residual: Array,
    slack: Array,
) -> None:
    """Write b + A x - x for each node, and add to `slack` a bound on the error in that.

    Where a row's true weights add up to 1, it is worked out from differences between values.
    These are often far smaller than the values, and so is the error.
    """
    for node in range(len(value)):
        has_edges = False
        own = value[node] if is_stochastic else 0.0
        total, lost, size = constant[node], 0.0, abs(constant[node])
        for edge in range(uint64(first[node]), uint64(first[node + 1])):
            term = weight[edge] * (value[uint64(target[edge])] - own)
            has_edges |= weight[edge] != 0
            after = total + term
            # Knuth's two-sum gives exactly what the addition lost.
            part = after - total
            lost += (total - (after - part)) + (term - part)
            total, size = after, size + abs(term)
        if not (is_stochastic and has_edges):
            total, size = total - value[node], size + abs(value[node])
        residual[node] = total + lost
        slack[node] += ROUNDING * size + (_UNDERFLOW if size else 0.0)
