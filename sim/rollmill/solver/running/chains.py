"""Where a Markov chain ends up, and with what total of the amounts on its moves."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypeAlias

from rollmill.solver.budget import Budget
from rollmill.solver.limits import Obstacle
from rollmill.solver.running.distributions import (
    BITS,
    MOST_BITS,
    NEGLIGIBLE,
    ONE,
    cost_of,
    rescaled,
)

# Weights by the node reached and the amount added. Ends are the nodes below 0.
Moves: TypeAlias = dict[tuple[int, int], int]


@dataclass(slots=True)
class Row:
    moves: Moves = field(default_factory=dict)
    total: int = 1
    exact: bool = True


class _TooDense(Exception):
    pass


def endings(rows: list[Row], is_whole: bool, budget: Budget) -> Row:
    """Return the moves from node 0 to the ends. Unless `is_whole`, some rows are left empty."""
    if not is_whole:
        return _followed(rows, budget)
    parts = _components(rows)
    cycles = [part for part in parts if any(node in part for node, _ in rows[min(part)].moves)]
    for part in cycles:
        if all(node in part for each in part for node, _ in rows[each].moves):
            raise Obstacle("a trial may never end")
    for part in cycles:
        for each in part:
            counts = any(amount and node in part for node, amount in rows[each].moves)
            if counts or not rows[each].exact:
                return _followed(rows, budget)
    try:
        acyclic, limit = list(rows), budget.spent + budget.steps_left // 2
        for part in cycles:
            _eliminate(acyclic, sorted(part), budget, limit)
    except _TooDense:
        return _followed(rows, budget)
    return _carried(acyclic, [node for part in parts for node in sorted(part)], budget)


def _components(rows: list[Row]) -> list[set[int]]:
    """Return the strongly connected components, each before those that it leads to (Tarjan)."""
    number, low = {0: 0}, {0: 0}
    stack, calls, parts = [0], [(0, iter(rows[0].moves))], list[set[int]]()
    while calls:
        node, moves = calls[-1]
        for target, _ in moves:
            if target >= 0 and target not in number:
                number[target] = low[target] = len(number)
                stack.append(target)
                calls.append((target, iter(rows[target].moves)))
                break
            low[node] = min(low[node], low.get(target, low[node]))
        else:
            calls.pop()
            if calls:
                low[calls[-1][0]] = min(low[calls[-1][0]], low[node])
            if low[node] == number[node]:
                parts.append(set())
                while node not in parts[-1]:
                    parts[-1].add(stack[-1])
                    del low[stack.pop()]
    return parts[::-1]


def _eliminate(rows: list[Row], nodes: list[int], budget: Budget, limit: int) -> None:
    """Rewrite a component's rows to lead only to later nodes, by Gaussian elimination."""
    sources: defaultdict[int, set[int]] = defaultdict(set)
    for node in nodes:
        rows[node] = Row(dict(rows[node].moves), rows[node].total)
        for target, _ in rows[node].moves:
            sources[target].add(node)
    for node in nodes:
        row = rows[node]
        row.total -= row.moves.pop((node, 0), 0)
        for source in sorted(each for each in sources.pop(node, ()) if each > node):
            old = rows[source]
            budget.spend(2 + cost_of(3 * (len(old.moves) + len(row.moves)), old.total, row.total))
            if budget.spent > limit or old.total.bit_length() > MOST_BITS:
                raise _TooDense
            through = old.moves.pop((node, 0))
            moves = rescaled(old.moves, 1, row.total)
            for move, weight in row.moves.items():
                moves[move] = moves.get(move, 0) + through * weight
                sources[move[0]].add(source)
            common = math.gcd(old.total * row.total, *moves.values())
            moves = {move: weight // common for move, weight in moves.items()}
            rows[source] = Row(moves, old.total * row.total // common)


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


def _carried(rows: list[Row], order: list[int], budget: Budget) -> Row:
    """Carry the weights through nodes that each lead only to later ones."""
    arrivals: defaultdict[int, _Arrivals] = defaultdict(_Arrivals, {0: _Arrivals({0: 1})})
    exact = True
    for node in order:
        here, row = arrivals.pop(node, _Arrivals()), rows[node]
        weights, total = here.weights, here.total
        exact &= row.exact and total.bit_length() <= MOST_BITS
        if not exact:
            weights, total = rescaled(weights, total, ONE), ONE
        elif (common := math.gcd(total, *weights.values())) > 1:
            weights, total = rescaled(weights, total, total // common), total // common
        for (target, amount), share in row.moves.items():
            budget.spend(1 + cost_of(len(weights), total, row.total) // 2)
            arrivals[target].add(weights, total * row.total, amount, share)
    result = Row({}, math.lcm(*{each.total for each in arrivals.values()}), exact)
    for end, each in arrivals.items():
        budget.spend(1 + cost_of(len(each.weights), each.total, result.total))
        for amount, weight in rescaled(each.weights, each.total, result.total).items():
            result.moves[end, amount] = weight
    return result


def _followed(rows: list[Row], budget: Budget) -> Row:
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
    while sum(going.values()) > NEGLIGIBLE * ONE:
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
    return Row({move: weight for move, weight in moves.items() if weight}, ONE, exact=False)
