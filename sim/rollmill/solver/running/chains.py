"""Where an absorbing Markov chain ends up, and with what total of the amounts on its moves.

A `while` loop is such a chain: its nodes are the states at the top of the loop, and its ends are
the ways out. In craps the point 4 leads to itself, to a win and to a loss, in the ratio 27 : 3 : 6.

The answer is in fractions if the chain is finite and nothing is counted on a cycle. Otherwise the
totals have no upper end, and the chain is followed round by round until hardly any trial is left.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from flint import fmpq

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.fractions import RationalEquations, TooDearError, strong_components
from rollmill.solver.limits import Obstacle
from rollmill.solver.running.distributions import (
    BITS,
    MOST_BITS,
    NEGLIGIBLE,
    ONE,
    cost_of,
    rescaled,
)
from rollmill.solver.running.forecasts import RoundMeter

# Weights by the node reached and the amount added. Ends are the nodes below 0.
Moves: TypeAlias = dict[tuple[int, int], int]


@dataclass(slots=True)
class ChainRow:
    moves: Moves = field(default_factory=dict)
    total: int = 1
    exact: bool = True


def absorbed(rows: list[ChainRow], is_whole: bool, budget: Budget) -> ChainRow:
    """Return the moves from node 0 to the ends. Unless `is_whole`, some rows are left empty."""
    if not is_whole:
        return _followed(rows, budget)
    targets = [{node: 1 for node, _ in row.moves if node >= 0} for row in rows]
    parts = [set(part) for part in strong_components(targets)][::-1]
    cycles = [part for part in parts if targets[min(part)].keys() & part]
    for part in cycles:
        if all(node in part for each in part for node, _ in rows[each].moves):
            raise Obstacle("a trial may never end")
    for part in cycles:
        for each in part:
            counts = any(amount and node in part for node, amount in rows[each].moves)
            if counts or not rows[each].exact:
                return _followed(rows, budget)
    try:
        return _carried(rows, parts, budget)
    except TooDearError:
        return _followed(rows, budget)


@dataclass
class _Arrivals:
    """The weight of each amount with which trials reach a node."""

    weights: dict[int, int] = field(default_factory=dict)
    total: int = 1

    def add(self, weights: dict[int, int], total: int, amount: int, share: int) -> None:
        if self.total % total:
            common = math.lcm(self.total, total)
            self.weights, self.total = rescaled(self.weights, self.total, common), common
        share *= self.total // total
        mine = self.weights
        for before, weight in weights.items():
            mine[before + amount] = mine.get(before + amount, 0) + weight * share


def _visits(
    rows: list[ChainRow], part: set[int], arrivals: dict[int, _Arrivals], budget: Budget
) -> dict[int, _Arrivals]:
    """From the arrivals at a cycle's nodes, find how often each is visited on average."""
    places = {node: at for at, node in enumerate(sorted(part))}
    sources: list[dict[int, Any]] = [{} for _ in places]
    for node, at in places.items():
        for (target, _), weight in rows[node].moves.items():
            if target in places:
                sources[places[target]][at] = fmpq(weight, rows[node].total)
    entering = [arrivals.pop(node, _Arrivals()) for node in places]
    constants = [
        {x: fmpq(weight, each.total) for x, weight in each.weights.items()} for each in entering
    ]
    visits = {}
    for node, found in zip(
        places, RationalEquations(sources, budget.check).solve(constants), strict=True
    ):
        total = math.lcm(*(int(each.q) for each in found.values()))
        visits[node] = _Arrivals({x: int((each * total).p) for x, each in found.items()}, total)
    return visits


def _carried(rows: list[ChainRow], parts: list[set[int]], budget: Budget) -> ChainRow:
    """Carry the weights through components that each lead only to later ones."""
    arrivals: defaultdict[int, _Arrivals] = defaultdict(_Arrivals, {0: _Arrivals({0: 1})})
    exact = True
    for part in parts:
        first = min(part)
        if len(part) > 1 or (first, 0) in rows[first].moves:
            visits = _visits(rows, part, arrivals, budget)
        else:
            visits = {first: arrivals.pop(first, _Arrivals())}
        for node, here in visits.items():
            weights, total, row = here.weights, here.total, rows[node]
            exact &= row.exact and total.bit_length() <= MOST_BITS
            if not exact:
                weights, total = rescaled(weights, total, ONE), ONE
            elif (common := math.gcd(total, *weights.values())) > 1:
                weights, total = rescaled(weights, total, total // common), total // common
            for (target, amount), share in row.moves.items():
                if target not in part:
                    budget.spend(1 + cost_of(len(weights), total, row.total) // 2)
                    arrivals[target].add(weights, total * row.total, amount, share)
    result = ChainRow({}, math.lcm(*{each.total for each in arrivals.values()}), exact)
    for end, each in arrivals.items():
        budget.spend(1 + cost_of(len(each.weights), each.total, result.total))
        for amount, weight in rescaled(each.weights, each.total, result.total).items():
            result.moves[end, amount] = weight
    return result


def _followed(rows: list[ChainRow], budget: Budget) -> ChainRow:
    """Follow the chain round by round, until hardly any trial is still going."""
    # A state is one number, amount * size + node, so that a move is one addition.
    size = len(rows)
    ends = 1 + max((-node for row in rows for node, _ in row.moves), default=0)
    onward, ending = (
        [list[tuple[int, int]]() for _ in rows],
        [list[tuple[int, int]]() for _ in rows],
    )
    for node, row in enumerate(rows):
        for (target, amount), share in rescaled(row.moves, row.total, ONE).items():
            if target >= 0:
                onward[node].append((amount * size + target - node, share))
            else:
                ending[node].append((amount * ends - target, share))
    going, done = {0: ONE}, defaultdict[int, int](int)
    rounds = RoundMeter(budget)
    while (share_going := sum(going.values()) / ONE) > NEGLIGIBLE:
        with rounds.one_more(share_going):
            reached, work = dict[int, int](), 0
            for state in budget.pacing(going) if len(going) > 10_000 else going:
                weight, node = going[state], state % size
                work += 2 + len(onward[node]) + len(ending[node])
                for move, share in onward[node]:
                    reached[state + move] = reached.get(state + move, 0) + weight * share
                for move, share in ending[node]:
                    done[state // size * ends + move] += weight * share
                if work > 50_000:
                    budget.spend(work // 6)
                    work = 0
            budget.spend(1 + work // 6)
            going = {state: part for state, weight in reached.items() if (part := weight >> BITS)}
    moves = {(-(state % ends), state // ends): weight >> BITS for state, weight in done.items()}
    return ChainRow({move: weight for move, weight in moves.items() if weight}, ONE, exact=False)
