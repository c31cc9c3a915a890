"""Best play for two players with opposite goals.

Where they take turns and see everything, policy iteration finds it. Otherwise the graph is cut into
subgames, each solved by linear programming from the values of those after it. Where subgames form
cycles, as when a tied round is played again, that is repeated until the values settle (Shapley).

None of this is taken on trust. The gap comes from solving each player's best response to the
other's strategy, and is 0 only if neither can gain.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rollmill.solver.graphs.components import components
from rollmill.solver.graphs.graph import Array
from rollmill.solver.graphs.hidden_information import best_strategy
from rollmill.solver.graphs.information import Candidate, InformationSets
from rollmill.solver.graphs.perfect_information import best_policy, regret
from rollmill.solver.graphs.problems import DecisionProblem, NoBestPlay

# Rounds that jump to the value of the strategies so far, which is quick but may go in circles.
_MOST_JUMPS, _MOST_ROUNDS = 20, 300
_SETTLED = 1e-13


def equilibrium(problem: DecisionProblem, label: Array) -> tuple[Candidate, float]:
    """Return both players' strategies, and the most that either could gain by another."""
    policy = best_policy(problem)
    value, gap = policy.values.value, 0.0
    # Such graphs can be large, so nothing more is held while the gap is found.
    hides_nothing = np.bincount(label[problem.deciding]).max() == 1
    for player in (1, 2) if hides_nothing else ():
        gap = max(gap, regret(problem.against(problem.taking(policy.chosen), player), value))
    sets, seeing = InformationSets(problem, label), problem.taking(policy.chosen)
    if hides_nothing:
        return Candidate(sets.summed(seeing[problem.options]), seeing, policy.values), gap
    best: tuple[Candidate, float] | None = None
    for shares in _proposals(sets, seeing, value):
        if found := sets.candidate(sets.rounded(shares), seeing):
            gap = max(_gain_against(sets, found, player) for player in (1, 2))
            best = (found, gap) if best is None or gap < best[1] else best
            if gap <= problem.rounding(value):
                break
    if best is None:
        raise NoBestPlay("no strategies were found that are sure to end the game")
    return best


def _gain_against(sets: InformationSets, found: Candidate, player: int) -> float:
    """Bound what the other player gains by its best response to this one."""
    problem = sets.problem
    weight = problem.weight.copy()
    weight[problem.options] = found.shares[sets.slot]
    try:
        response, gap = best_strategy(problem.against(weight, player).ending(), sets.label)
    except NoBestPlay:
        return np.inf
    return (response.value - found.value) * (1 if player == 2 else -1) + gap


def _proposals(sets: InformationSets, seeing: Array, value: Array) -> Iterator[Array]:
    from scipy import sparse
    from scipy.sparse.csgraph import breadth_first_order

    from rollmill.solver.graphs.subgames import IntractableError

    problem, size = sets.problem, len(value)
    visits = problem.for_options(problem.visits(seeing)[problem.deciding])
    as_if_seen = sets.greedy(sets.summed(visits * seeing[problem.options]))
    yield as_if_seen
    edges = np.ones(len(problem.target)), problem.target.copy(), problem.first.copy()
    order, parent = breadth_first_order(sparse.csr_array(edges, (size, size)), 0)
    is_shared = np.zeros(size, bool)
    is_shared[problem.deciding] = sets.sizes[sets.of] > 1
    # What else the players cannot see may not matter, such as the number of the round.
    replies = is_shared & (problem.mover[np.maximum(parent, 0)] == 3 - problem.mover)
    for is_inside in (replies, _hidden_nodes(sets, order, parent)):
        with suppress(IntractableError):
            yield _by_subgames(sets, is_inside, seeing, value, as_if_seen)
    yield sets.normalised(np.zeros(len(as_if_seen)))


def _hidden_nodes(sets: InformationSets, order: Array, parent: Array) -> Array:
    """Mark the nodes on the way to each information set, from its common ancestor."""
    rank = np.argsort(order)
    is_inside = np.zeros(len(order), bool)
    members = sets.problem.deciding[np.argsort(sets.of, kind="stable")]
    for nodes in np.split(members, np.cumsum(sets.sizes)):
        sets.problem.budget.check()
        while len(nodes) > 1:
            # In breadth-first order, only the earliest can be an ancestor of all the others.
            is_earliest = rank[nodes] == rank[nodes].min()
            is_inside[nodes[~is_earliest]] = True
            nodes = np.unique(np.where(is_earliest, nodes, parent[nodes]))
    return is_inside


def _by_subgames(
    sets: InformationSets, is_inside: Array, seeing: Array, value: Array, otherwise: Array
) -> Array:
    """Return shares from solving every subgame. Sets that no plan reaches get `otherwise`."""
    from rollmill.solver.graphs.subgames import Subgame

    problem, value, inside = sets.problem, value.copy(), is_inside.tolist()
    order = components(problem.first, problem.target, problem.weight).order
    has_edges = np.add.reduceat(np.append(problem.weight, 0), problem.first[:-1]) > 0
    roots = order[(~is_inside & has_edges & (np.diff(problem.first) > 0))[order]].tolist()
    subgames = {root: Subgame(sets, root, inside) for root in roots}
    solved_for: dict[int, Array] = {}
    settled = _SETTLED * np.abs(value).max()
    for rounds in range(_MOST_ROUNDS):
        before, plans = value.copy(), np.zeros(len(otherwise))
        for root, subgame in subgames.items():
            exits = value[subgame.exits]
            if root not in solved_for or np.abs(solved_for[root][1:] - exits).max() > settled:
                problem.budget.check()
                solved_for[root] = np.append(subgame.solve(value), exits)
            value[root] = solved_for[root][0]
            np.add.at(plans, subgame.slots, subgame.plans)
        shares = sets.normalised(plans + 1e-200 * otherwise)
        shares[shares < 1e-100] = 0
        if np.abs(value - before).max() <= 10 * settled:
            break
        if rounds < _MOST_JUMPS and (found := sets.candidate(shares, seeing)):
            value[roots] = found.values.value[roots]
    return shares
