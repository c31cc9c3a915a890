"""Sparse linear equations over the rationals, for absorbing Markov chains that are small enough.

The equations are x = b + A x, and are solved one strongly connected component at a time. Within a
component, a depth-first search finds a *feedback set*: nodes that every cycle passes through. The
other nodes are written in terms of those by substitution, and FLINT solves the small dense system
that is left. In the game of Pig a turn has a hundred states but one feedback node, its start.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

# FLINT's fractions, for which it ships no types.
Rational: TypeAlias = Any
Row: TypeAlias = Mapping[int, Rational]
# Several systems with the same matrix are solved at once. This has a value for each, by its key.
Columns: TypeAlias = dict[Any, Rational]

# Python refuses to write whole numbers of much more than this.
_MOST_BITS = 12_000
# Work is reckoned in steps of about a microsecond and never timed, so that whether an answer is a
# fraction does not depend on the machine.
_MOST_WORK = 1_500_000
_BITS_A_STEP = 256


class TooDearError(Exception):
    """The fractions are too long, or there are too many."""


class SingularError(Exception):
    """The equations have no single solution, as when a chain can go on for ever."""


class RationalEquations:
    """The equations x[i] = b[i] + sum(weight * x[j] for j, weight in rows[i].items()).

    >>> gamblers_ruin = RationalEquations([{}, {0: fmpq(2, 3), 2: fmpq(1, 3)}, {}])
    >>> gamblers_ruin.solve([{}, {}, {"wins": 1}])[1]
    {'wins': 1/3}
    """

    def __init__(self, rows: Sequence[Row], check: Callable[[], object] = bool) -> None:
        """`check` is called often, and may raise to end the work."""
        self._rows, self._check, self._work = rows, check, 0
        self._components = list(strong_components(rows))

    def solve(self, constants: Sequence[Columns]) -> list[Columns]:
        """Return x. A key that is left out, here or in the constants, stands for 0."""
        values: list[Columns] = [{} for _ in self._rows]
        done, before = 0, self._work
        for nodes in self._components:
            # Later nodes have longer fractions, so the work so far understates the rest.
            spent, done = self._work - before, done + len(nodes)
            if spent > _MOST_WORK // 20 and spent * len(values) > 2 * _MOST_WORK * done:
                raise TooDearError
            if len(nodes) == 1 and nodes[0] not in self._rows[nodes[0]]:
                values[nodes[0]] = self._substituted(nodes[0], constants, values)
            else:
                self._solve_cycle(nodes, constants, values)
        return values

    def _solve_cycle(
        self, nodes: list[int], constants: Sequence[Columns], values: list[Columns]
    ) -> None:
        done, feedback = set[int](), dict[int, _Unknown]()
        members = set(nodes)
        for node in nodes:
            for target in self._rows[node]:
                if target in members and target not in done:
                    values[target] = {feedback.setdefault(target, _Unknown()): fmpq(1)}
            done.add(node)
        self._spend(len(feedback) ** 3 // 100)
        others = [node for node in nodes if node not in feedback]
        for node in others:
            values[node] = self._substituted(node, constants, values)
        sums = [self._substituted(node, constants, values) for node in feedback]
        solved = self._solve_dense(list(feedback.values()), sums)
        for node, value in zip(feedback, solved, strict=True):
            values[node] = value
        for node in others:
            values[node] = self._substituted(node, constants, values)

    def _solve_dense(self, unknowns: list["_Unknown"], sums: list[Columns]) -> list[Columns]:
        """Solve the equations that say that each unknown equals its sum."""
        keys = list({key: None for each in sums for key in each if type(key) is not _Unknown})
        size, bits = len(unknowns), max(map(_bits, sums))
        self._spend(size * size * (size + len(keys)) * (1 + bits // 8) // 200)
        left = [
            (unknown is own) - each.get(unknown, 0)
            for own, each in zip(unknowns, sums, strict=True)
            for unknown in unknowns
        ]
        right = [each.get(key, 0) for each in sums for key in keys or [None]]
        try:
            solved = fmpq_mat(size, size, left).solve(fmpq_mat(size, len(keys) or 1, right))
        except ZeroDivisionError:
            raise SingularError from None
        return [
            {key: value for key, value in zip(keys, row, strict=False) if value}
            for row in solved.tolist()
        ]

    def _substituted(
        self, node: int, constants: Sequence[Columns], values: list[Columns]
    ) -> Columns:
        total, terms = {key: fmpq(value) for key, value in constants[node].items()}, 1
        for target, weight in self._rows[node].items():
            terms += 1 + len(values[target])
            for key, value in values[target].items():
                total[key] = total.get(key, 0) + weight * value
        bits = _bits(total)
        if bits > _MOST_BITS:
            raise TooDearError
        self._spend(terms * (1 + bits // _BITS_A_STEP))
        return total

    def _spend(self, work: int) -> None:
        if (self._work + work) >> 12 > self._work >> 12:
            self._check()
        self._work += work
        if self._work > _MOST_WORK:
            raise TooDearError


class _Unknown:
    """The key for a feedback node's value, while that is still to be found."""


def _bits(value: Columns) -> int:
    return max((each.height_bits() for each in value.values()), default=0)


def strong_components(rows: Sequence[Row]) -> Iterator[list[int]]:
    """Yield strongly connected components by Tarjan's algorithm, each after those it leads to.

    A component's nodes come in the order in which the search leaves them.
    """
    number: dict[int, int] = {}
    # Only for nodes whose component is still open.
    low: dict[int, int] = {}
    left: list[int] = []
    for root in range(len(rows)):
        if root in number:
            continue
        number[root] = low[root] = len(number)
        calls = [(root, iter(rows[root]), len(left))]
        while calls:
            node, targets, start = calls[-1]
            for target in targets:
                if target not in number:
                    number[target] = low[target] = len(number)
                    calls.append((target, iter(rows[target]), len(left)))
                    break
                low[node] = min(low[node], low.get(target, low[node]))
            else:
                calls.pop()
                left.append(node)
                if low[node] < number[node]:
                    low[calls[-1][0]] = min(low[calls[-1][0]], low[node])
                    continue
                yield left[start:]
                while len(left) > start:
                    del low[left.pop()]
