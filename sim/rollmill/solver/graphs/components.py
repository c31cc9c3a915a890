"""Searches of a graph in machine code. An edge whose weight is 0 counts as missing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.internals.memory import prefetch_item
from rollmill.solver.graphs.graph import Array, StateGraph

# The lowlink of a node that has its component, and so lowers no other's.
_PLACED = 2**31 - 1


class Components(NamedTuple):
    """Strongly connected components, each after those that it leads to."""

    # Component c is `order[starts[c] : starts[c + 1]]`. Within it too, a node comes after those
    # that it leads to, as far as cycles allow.
    order: Array
    starts: Array
    # By node, the number of its component.
    of: Array
    # By component, whether it has edges and none of them leaves it.
    is_trap: Array


def components(first: Array, target: Array, weight: Array, roots: int | None = None) -> Components:
    """Find the components that can be reached from the first `roots` nodes, or else all."""
    nodes = len(first) - 1
    order, starts, of = (np.zeros(nodes + 1, np.int32) for _ in range(3))
    is_trap = np.zeros(nodes, bool)
    low, calls = np.zeros(nodes, np.int32), np.empty((nodes, 3), np.int32)
    of[:] = -1
    # The search jumps about, so it is much faster if it need not read the weights too.
    weight = weight[:0] if weight.all() else weight
    count = _tarjan(first, target, weight, roots or nodes, low, calls, order, starts, of, is_trap)
    return Components(order[: starts[count]], starts[: count + 1], of[:-1], is_trap[:count])


def renumbered(graph: StateGraph) -> StateGraph:
    """Number the nodes component by component, so that solving reads memory nearly in order."""
    order = components(graph.first, graph.target, np.ones(len(graph.target)), roots=1).order[::-1]
    number = np.empty(len(graph), np.int32)
    number[order] = np.arange(len(order), dtype=np.int32)
    first = np.concatenate([[0], np.cumsum(graph.degree[order])])
    edges = np.empty(first[-1], np.int32)
    _list_edges(graph.first, np.ascontiguousarray(order), edges)
    return replace(
        graph,
        first=first,
        target=number[graph.target[edges]],
        mover=graph.mover[order],
        label=graph.label[order],
        rewards={metric: gains[edges] for metric, gains in graph.rewards.items()},
    )


def reachable(first: Array, target: Array, weight: Array) -> Array:
    """Tell for each node whether it can be reached from node 0."""
    return components(first, target, weight, roots=1).of >= 0


def reversed_edges(first: Array, target: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Return `first`, `target` and `weight` for the graph with every edge turned round."""
    counts = np.zeros(len(first) + 1, np.int64)
    edges = np.count_nonzero(weight)
    source, turned = np.empty(edges, np.int32), np.empty(edges)
    _reverse(first, target, weight, counts, source, turned)
    return counts[:-1], source, turned


def steps_to(first: Array, target: Array, weight: Array, is_goal: Array) -> Array:
    """Return for each node the fewest edges by which it can reach a goal, or -1."""
    back_first, source, _ = reversed_edges(first, target, weight)
    steps, queue = is_goal.astype(np.int32) - 1, np.empty(len(is_goal), np.int32)
    _breadth_first(back_first, source, steps, queue)
    return steps


@kernel
def _tarjan(
    first: Array,
    target: Array,
    weight: Array,
    roots: int,
    low: Array,
    calls: Array,
    order: Array,
    starts: Array,
    of: Array,
    is_trap: Array,
) -> int:
    """Nodes that the search has left wait at the far end of `order` for their component."""
    count = visited = done = 0
    waiting = len(low)
    # Most edges lead to later nodes, so from the last one back the search stays short and near.
    for root in range(roots - 1, -1, -1):
        if low[root]:
            continue
        visited, depth = visited + 1, 0
        low[root] = visited
        # A call is its node, the edges that it has tried, and the number of its visit.
        calls[0, 0], calls[0, 1], calls[0, 2] = root, 0, visited
        while depth >= 0:
            node = calls[depth, 0]
            edge = first[node] + calls[depth, 1]
            while edge < first[node + 1] and (not _is_there(weight, edge) or low[target[edge]]):
                if _is_there(weight, edge):
                    low[node] = min(low[node], low[target[edge]])
                edge += 1
            if edge < first[node + 1]:
                calls[depth, 1] = edge - first[node]
                visited, depth = visited + 1, depth + 1
                low[target[edge]] = visited
                calls[depth, 0], calls[depth, 1], calls[depth, 2] = target[edge], 0, visited
                for later in range(first[target[edge]], first[target[edge] + 1]):
                    prefetch_item(low, target[later])
                    prefetch_item(first, target[later])
                continue
            waiting -= 1
            order[waiting] = node
            own, depth = calls[depth, 2], depth - 1
            if low[node] < own:
                continue
            start = done
            while waiting < len(low) and low[order[waiting]] >= own:
                order[done] = order[waiting]
                of[order[done]], low[order[done]] = count, _PLACED
                done, waiting = done + 1, waiting + 1
            for place in range((done - start) // 2):
                near, far = start + place, done - 1 - place
                order[near], order[far] = order[far], order[near]
            stays = leaves = False
            while start < done and not leaves:
                for edge in range(first[order[start]], first[order[start] + 1]):
                    if _is_there(weight, edge):
                        stays, leaves = True, leaves or of[target[edge]] != count
                start += 1
            is_trap[count] = stays and not leaves
            count += 1
            starts[count] = done
    return count


@inline
def _is_there(weight: Array, edge: int) -> bool:
    return len(weight) == 0 or bool(weight[edge] != 0)


@kernel
def _list_edges(first: Array, nodes: Array, edges: Array) -> None:
    count = 0
    for node in nodes:
        for edge in range(first[node], first[node + 1]):
            edges[count], count = edge, count + 1


@kernel
def _reverse(
    first: Array, target: Array, weight: Array, counts: Array, source: Array, turned: Array
) -> None:
    for edge in range(len(target)):
        counts[target[edge] + 2] += weight[edge] != 0
    for node in range(2, len(counts)):
        counts[node] += counts[node - 1]
    for node in range(len(first) - 1):
        for edge in range(first[node], first[node + 1]):
            if weight[edge] != 0:
                place = counts[target[edge] + 1]
                source[place], turned[place] = node, weight[edge]
                counts[target[edge] + 1] += 1


@kernel
def _breadth_first(first: Array, target: Array, steps: Array, queue: Array) -> None:
    done = queued = 0
    for node in range(len(steps)):
        if steps[node] == 0:
            queue[queued], queued = node, queued + 1
    while done < queued:
        node, done = queue[done], done + 1
        for edge in range(first[node], first[node + 1]):
            if steps[target[edge]] < 0:
                steps[target[edge]] = steps[node] + 1
                queue[queued], queued = target[edge], queued + 1
