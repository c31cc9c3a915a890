"""A strategy as a table of every move that it makes.

A *card* is a bit mask of the filled boxes. Under rules with a Yahtzee bonus it also has the bit
EARNS_BONUS, and for the strategy that cares, FLAWLESS. Between turns, a game's *state* is its
card and its upper total, which stops at 63.

For each state and roll, `rows` has an *entry*: where a row starts in `moves`. The row has a hold,
or after the last roll a box, for each hand. If the entry has the bit BY_ARRIVAL, the move depends
on what was held too, and the row has one for each arrival. NO_MOVE marks what cannot happen,
and the entry 0 a roll that is never reached.
"""

import hashlib
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.positions import ARRIVAL_COUNT, HAND_COUNT
from rollmill.games.yahtzee_game.rules import ROLLS, UPPER_TARGET

EARNS_BONUS = 1 << 13
FLAWLESS = 1 << 14
UPPER_TOTALS = UPPER_TARGET + 1
BY_ARRIVAL = 1

_PIECE_BYTES = 2**21


class Policy(NamedTuple):
    rows: NDArray[np.uint32]
    moves: NDArray[np.uint8]
    first_card: int = 0

    def row(self, card: int, upper: int, roll: int) -> NDArray[np.uint8]:
        entry = int(self.rows[card, upper, roll])
        size = ARRIVAL_COUNT if entry & BY_ARRIVAL else HAND_COUNT
        return self.moves[entry & ~BY_ARRIVAL :][:size]

    def digest(self) -> str:
        digest = hashlib.sha256(self.rows.data)
        for piece in _pieces(self.moves):
            digest.update(piece)
        return digest.hexdigest()[:32]

    def pack(self) -> "PackedPolicy":
        reached = np.asarray(self.rows.any(axis=(1, 2)))
        # Neighbouring states mostly share their rows, so the differences are mostly zero.
        steps = np.diff(self.rows[reached], axis=1, prepend=np.uint32(0))
        return PackedPolicy(reached, _compress(steps), _compress(self.moves), self.first_card)


class PackedPolicy(NamedTuple):
    """A policy compressed, to send to another process."""

    # By card, whether it has any rows. The steps are those of such cards.
    reached: NDArray[np.bool_]
    steps: list[bytes]
    moves: list[bytes]
    first_card: int

    def unpack(self) -> Policy:
        steps = _expand(self.steps).view(np.uint32).reshape(-1, UPPER_TOTALS, ROLLS)
        rows = np.zeros((len(self.reached), UPPER_TOTALS, ROLLS), np.uint32)
        rows[self.reached] = steps.cumsum(axis=1, dtype=np.uint32)
        return Policy(rows, _expand(self.moves), self.first_card)


def _pieces(array: NDArray[Any]) -> list[memoryview]:
    """Cut an array's bytes up, since Ctrl-C has to wait for the piece in hand."""
    data = array.reshape(-1).view(np.uint8).data
    starts = range(0, max(len(data), 1), _PIECE_BYTES)
    return [data[start : start + _PIECE_BYTES] for start in starts]


def _compress(array: NDArray[Any]) -> list[bytes]:
    return [zlib.compress(piece) for piece in _pieces(array)]


def _expand(pieces: list[bytes]) -> NDArray[np.uint8]:
    return np.concatenate([np.frombuffer(zlib.decompress(piece), np.uint8) for piece in pieces])
