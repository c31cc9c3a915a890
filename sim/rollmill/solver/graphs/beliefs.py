"""What a player could gain who remembered all that it had seen, and no more.

That bounds any strategy that goes by what is seen now, and far more tightly than a player who sees
the whole state. All that such a player knows is its *belief*: the chance of each node, given what
it has seen and done. Beliefs are the states of another decision problem, with nothing hidden. In
Monty Hall, the belief after a door opens is 1/3 for the first pick and 2/3 for the other door.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from rollmill.solver.graphs.graph import CHANCE, END, Array
from rollmill.solver.graphs.information import InformationSets
from rollmill.solver.graphs.perfect_information import best_policy, regret
from rollmill.solver.graphs.problems import DecisionProblem

# Beliefs that agree to this many binary places are taken for one.
_PLACES = 42
# Past these, the remaining beliefs are valued as if the player saw the whole state.
_MOST_BELIEFS, _MOST_ENTRIES = 20_000, 20_000_000
_MOST_DRAWS_IN_A_ROW = 2000
_END = 1
# Its mover, its payoff, and its edges as (target, weight, slot).
_BeliefNode = tuple[int, float, list[tuple[int, float, int]]]


def recall_bound(sets: InformationSets, seeing: Array) -> tuple[float, Array] | None:
    """Return player 1's bound, and how often the player who remembers takes each slot.

    `seeing` is each node's value to a player who sees everything.
    """
    problem = sets.problem
    onward = _next_stops(problem)
    # What the draws gain before the next decision.
    draws = problem.weight * problem.for_edges(problem.mover == CHANCE)
    meanwhile = problem.evaluate(draws)
    if onward is None or meanwhile is None:
        return None
    reward = problem.reward if len(problem.reward) else np.zeros(len(problem.target))
    known = np.where(problem.mover == END, -1, sets.label)
    nodes: list[_BeliefNode] = [(0, 0, []), (END, 0, [])]
    numbers: dict[bytes, int] = {}
    waiting: list[tuple[int, Array, Array]] = []

    def draw(starts: Array, chances: Array, gain: float) -> _BeliefNode:
        """Return the node at which chance leads on from these nodes to the next beliefs."""
        counts = onward.indptr[starts + 1] - onward.indptr[starts]
        places = np.repeat(onward.indptr[starts + 1] - np.cumsum(counts), counts)
        places += np.arange(len(places))
        stops, which = np.unique(onward.indices[places], return_inverse=True)
        mass = np.bincount(which, onward.data[places] * np.repeat(chances, counts))
        problem.budget.spend(len(places) // 20)
        edges = []
        for seen in np.unique(known[stops]):
            inside = known[stops] == seen
            total = float(mass[inside].sum())
            if total:
                belief = stops[inside], mass[inside] / total
                edges.append((_END if seen < 0 else number_of(*belief), total, 0))
        return CHANCE, float(gain + chances @ meanwhile.value[starts]), edges

    def number_of(support: Array, chances: Array) -> int:
        key = support.tobytes() + np.round(chances * 2.0**_PLACES).tobytes()
        if key not in numbers:
            numbers[key] = len(nodes)
            waiting.append((len(nodes), support, chances))
            nodes.append((CHANCE, float(chances @ seeing[support]), [(_END, 1, 0)]))
        return numbers[key]

    nodes[0], entries = draw(np.array([0]), np.array([1.0]), 0), 0
    for done, (number, support, chances) in enumerate(waiting):
        problem.budget.check()
        slots = range(*sets.starts[sets.label[support[0]] :][:2])
        entries += len(support) * len(slots) * 20
        if len(waiting) > _MOST_BELIEFS or entries > _MOST_ENTRIES or done > _MOST_BELIEFS // 4:
            break
        options = []
        for place, slot in enumerate(slots):
            edges = problem.first[support] + place
            if problem.weight[edges].all():
                after = draw(problem.target[edges], chances, float(chances @ reward[edges]))
                options.append((len(nodes), 1.0, slot))
                nodes.append(after)
        if options:
            nodes[number] = 1, 0.0, options
    movers, payoffs, edge_lists = zip(*nodes, strict=True)
    target, weight, slot_of = zip(*(edge for each in edge_lists for edge in each), strict=True)
    recalling = replace(
        problem,
        first=np.cumsum([0, *map(len, edge_lists)]),
        target=np.array(target, np.int32),
        mover=np.array(movers, np.int8),
        weight=np.array(weight, float),
        reward=np.zeros(0),
        payoff=np.array(payoffs, float),
    ).ending()
    policy = best_policy(recalling)
    visits = recalling.visits(recalling.taking(policy.chosen))[recalling.deciding]
    taken = np.bincount(
        np.array(slot_of)[recalling.options[policy.chosen]], visits, sets.starts[-1]
    )
    return policy.values.value[0] + regret(recalling, policy.values.value), taken


def _next_stops(problem: DecisionProblem) -> sparse.csr_array | None:
    """Return the chance, from each node, that each other is the next decision or end."""
    size = len(problem.mover)
    weight = problem.weight * problem.for_edges(problem.mover == CHANCE)
    draws = sparse.csr_array((weight, problem.target.copy(), problem.first.copy()), (size, size))
    draws.eliminate_zeros()
    stops = arriving = sparse.diags_array((problem.mover != CHANCE).astype(float), format="csr")
    for _ in range(_MOST_DRAWS_IN_A_ROW):
        problem.budget.check()
        arriving = draws @ arriving
        stops = stops + arriving
        if stops.nnz > _MOST_ENTRIES:
            return None
        if not arriving.nnz or arriving.max() < 1e-18:
            return stops
    return None
