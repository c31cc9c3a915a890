"""Solving the parts of a game for two in which something is hidden, by linear programming.

A subgame starts at a node that both players know, and runs until they both know the node again.
When two players move at once, it is the first player's node and the second player's nodes after it,
and comes to a matrix game. In a poker hand it is the whole hand.

It is solved in *sequence form* (Koller, Megiddo and von Stengel). A sequence is a player's own
moves so far, and a plan gives the chance of making each sequence. The payoff is linear in either
plan.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from rollmill.solver.graphs.graph import Array
from rollmill.solver.graphs.information import InformationSets

_MOST_PATHS = 200_000
_PRECISE = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


class IntractableError(Exception):
    """The subgame is too large, or has a cycle."""


class _Sequences:
    """One player's sequences. Number 0 is the empty one."""

    def __init__(self) -> None:
        # By information set and the sequence that leads to it, the sequences that go on from it.
        self.after: dict[tuple[int, int], range] = {}
        self.slots = [-1]
        self.forbidden: set[int] = set()

    def extended(self, sequence: int, number: int, slots: range) -> range:
        if (number, sequence) not in self.after:
            self.after[number, sequence] = range(len(self.slots), len(self.slots) + len(slots))
            self.slots += slots
        return self.after[number, sequence]

    def constraints(self) -> sparse.csr_array:
        """Return E, where E x = (1, 0, ...) splits each sequence's chance among the next."""
        entries = [(0, 0, 1)]
        for row, ((_, before), following) in enumerate(self.after.items(), 1):
            entries += [(row, before, -1), *((row, each, 1) for each in following)]
        rows, columns, values = zip(*entries, strict=True)
        return sparse.csr_array((values, (rows, columns)), (len(self.after) + 1, len(self.slots)))


class Subgame:
    def __init__(self, sets: InformationSets, root: int, is_inside: Sequence[bool]) -> None:
        problem = sets.problem
        self._players = _Sequences(), _Sequences()
        # Paths that agree on the node and on both sequences are merged. Each has its chance, and
        # that times its reward so far.
        paths = {(root, 0, 0): np.array([1.0, 0.0])}
        leaves: list[tuple[float, ...]] = []
        work = 0
        while paths:
            longer: defaultdict[tuple[int, int, int], Array] = defaultdict(lambda: np.zeros(2))
            for (node, *sequences), (chance, gain) in paths.items():
                player, number = problem.mover[node] - 1, sets.label[node]
                if player >= 0:
                    own, slots = self._players[player], range(*sets.starts[number:][:2])
                    following = own.extended(sequences[player], number, slots)
                for place, edge in enumerate(range(problem.first[node], problem.first[node + 1])):
                    if player >= 0:
                        sequences[player] = following[place]
                    if weight := problem.weight[edge]:
                        reward = problem.reward[edge] if len(problem.reward) else 0
                        step = weight * chance, weight * (gain + chance * reward)
                        longer[int(problem.target[edge]), sequences[0], sequences[1]] += step
                    elif player >= 0:
                        own.forbidden.add(following[place])
            paths = {key: each for key, each in longer.items() if is_inside[key[0]]}
            leaves += [(*key, *each) for key, each in longer.items() if not is_inside[key[0]]]
            work += 20 + len(longer)
            problem.budget.spend(5 * len(longer))
            if work > _MOST_PATHS:
                raise IntractableError
        self.exits, *self._pairs, self._chances, self._gains = map(
            np.array, zip(*leaves, strict=True)
        )
        self._rules = [player.constraints() for player in self._players]
        self.slots = np.array([slot for player in self._players for slot in player.slots[1:]], int)
        self.plans = np.zeros(len(self.slots))

    def solve(self, value: Array) -> float:
        """Return the subgame's value, given that of its exits, and set `plans` for its slots."""
        ours, theirs = self._rules
        worth = self._gains + self._chances * value[self.exits]
        if not len(self.slots):
            return float(worth.sum())
        scale = np.abs(worth).max() or 1.0
        payoff = sparse.csr_array((worth / scale, self._pairs), (ours.shape[1], theirs.shape[1]))
        allowed = [at for at in range(theirs.shape[1]) if at not in self._players[1].forbidden]
        # The unknowns are player 1's plan, and what player 2 can hold it to at each of its sets.
        forbidden = self._players[0].forbidden
        bounds = [(0, 0 if at in forbidden else None) for at in range(ours.shape[1])]
        found = linprog(
            c=-np.eye(1, ours.shape[1] + theirs.shape[0], ours.shape[1])[0],
            A_ub=sparse.hstack([-payoff.T, theirs.T], format="csr")[allowed],
            b_ub=np.zeros(len(allowed)),
            A_eq=sparse.hstack([ours, sparse.csr_array((ours.shape[0], theirs.shape[0]))]),
            b_eq=np.eye(1, ours.shape[0])[0],
            bounds=[*bounds, *[(None, None)] * theirs.shape[0]],
            method="highs-ds",
            options=_PRECISE,
        )
        if not found.success:
            raise IntractableError
        reply = np.zeros(theirs.shape[1])
        reply[allowed] = -found.ineqlin.marginals
        plans = np.concatenate([found.x[1 : ours.shape[1]], reply[1:]])
        self.plans = np.where(plans > 1e-12, plans, 0)
        return float(-found.fun * scale)
