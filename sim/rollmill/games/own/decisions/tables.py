"""A solved strategy as a table from a position's fingerprint to its move.

Every position that can come up is in it, so it need not hold the positions. A fingerprint picks a
cell in each third of the table, and the move is the exclusive or of the three (a Bloomier filter).
That takes 1.23 cells a position and no branch, so a million positions stay in the processor's
cache.
"""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from rollmill.games.own.decisions.positions import MIXER, Positions, code_of, factor_for
from rollmill.solver.graphs.graph import BehaviourStrategy, Odds

_CELLS_A_POSITION = 1.23 / 3
# How far the hash is turned for each third.
TURNS = (0, 21, 42)
_WORD = 2**64 - 1


@dataclass(frozen=True)
class StrategyTable:
    # Changes with the moves alone, and not with the lines that the decisions are on.
    digest: str
    # A move below `most_options` is an option's position. The others count on through `mixes`.
    moves: np.ndarray = field(compare=False, repr=False)
    most_options: int
    mixes: tuple[Odds, ...] = field(repr=False)
    seed: int
    # A byte of each fingerprint, stored as the moves are, by which Python notices a strange
    # position.
    checks: np.ndarray = field(compare=False, repr=False)

    @classmethod
    def of(cls, positions: Positions, strategy: BehaviourStrategy) -> "StrategyTable":
        most = max(len(positions.values[at]) for at in np.unique(positions.fields[:, 0]))
        mixes = sorted(set(strategy.mixed.values()))
        numbers = {odds: most + at for at, odds in enumerate(mixes)}
        moves = strategy.moves.astype(np.uint64)
        moves[list(strategy.mixed)] = [numbers[odds] for odds in strategy.mixed.values()]
        prints = positions.fingerprints()
        seed, cells = _filled(prints, moves << np.uint64(8) | prints >> np.uint64(56))
        ranks = {site: rank for rank, site in enumerate(sorted(positions.sites))}
        by_rank = positions.fingerprints([factor_for(str(ranks[at])) for at in positions.sites])
        order = np.argsort(by_rank)
        content = by_rank[order].tobytes() + moves[order].tobytes() + str(code_of(mixes)).encode()
        stored = (cells >> np.uint64(8)).astype(np.int8 if most + len(mixes) <= 128 else np.int64)
        digest = hashlib.sha256(content).hexdigest()
        return cls(digest, stored, most, tuple(mixes), seed, cells.astype(np.uint8))

    def move_at(self, fingerprint: int) -> int | None:
        """Return the move, or nearly always None if the position is not in the table."""
        move, check = 0, fingerprint >> 56
        for cell in _cells(fingerprint, self.seed, len(self.moves) // 3):
            move, check = move ^ int(self.moves[cell]), check ^ int(self.checks[cell])
        return None if check or move >= self.most_options + len(self.mixes) else move


def _cells(prints: "int | np.ndarray", seed: int, third: int) -> list:  # type: ignore[type-arg]
    hashed = (prints ^ prints >> 32) * seed & _WORD
    turned = [(hashed << turn | hashed >> 1 >> 63 - turn) & _WORD for turn in TURNS]
    return [((each >> 32) * third >> 32) + at * third for at, each in enumerate(turned)]


def _filled(prints: np.ndarray, contents: np.ndarray) -> tuple[int, np.ndarray]:
    """Return a seed and the cells that give each fingerprint its content.

    A cell that only one position uses can be set last, to whatever that position needs. Such
    positions are peeled off in rounds. It rarely gets stuck, and then another seed is tried.
    """
    for attempt in range(1, 1000):
        seed = MIXER * (2 * attempt - 1) & _WORD
        third = int(_CELLS_A_POSITION * len(prints) * 1.01**attempt) + 11
        cells = np.array(_cells(prints, seed, third), np.int64)
        users = np.bincount(cells.ravel(), minlength=3 * third)
        # With one user left, the sum of a cell's users is that user.
        sums = np.bincount(cells.ravel(), np.tile(np.arange(len(prints)), 3), 3 * third).astype(int)
        lonely, rounds = np.flatnonzero(users == 1), []
        while len(lonely):
            peeled, firsts = np.unique(sums[lonely], return_index=True)
            rounds.append((peeled, lonely[firsts]))
            touched = cells[:, peeled].ravel()
            np.subtract.at(users, touched, 1)
            np.subtract.at(sums, touched, np.tile(peeled, 3))
            lonely = touched[users[touched] == 1]
        if not users.any():
            table = np.zeros(3 * third, np.uint64)
            for peeled, own in reversed(rounds):
                table[own] = contents[peeled] ^ np.bitwise_xor.reduce(table[cells[:, peeled]])
            return seed, table
    raise ArithmeticError("two positions have one fingerprint")
