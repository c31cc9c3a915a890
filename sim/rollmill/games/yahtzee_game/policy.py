"""A strategy as a table of every move that it makes.

A *card* is a bit mask of the filled boxes. Under rules with a Yahtzee bonus it also has the bit
EARNS_BONUS, and for the strategy that cares, FLAWLESS. Between turns, a game's *state* is its
card and its upper total, which stops at 63.

For each state and roll, `rows` has an *entry*: where a row starts in `moves`. The row has a hold,
or after the last roll a box, for each hand. If the entry has the bit BY_ARRIVAL, the move depends
on what was held too, and the row has one for each arrival, NO_MOVE where that cannot happen.
"""

import hashlib
import io
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.rules import UPPER_TARGET

EARNS_BONUS = 1 << 13
FLAWLESS = 1 << 14
UPPER_TOTALS = UPPER_TARGET + 1
BY_ARRIVAL = 1


class Policy(NamedTuple):
    rows: NDArray[np.uint32]
    moves: NDArray[np.uint8]
    first_card: int = 0

    def digest(self) -> str:
        digest = hashlib.sha256(self.rows.data)
        digest.update(self.moves.data)
        return digest.hexdigest()[:32]

    def pack(self) -> bytes:
        """Compress the table, to send to another process."""
        # Neighbouring states mostly share their rows, so the differences are mostly zero.
        steps = np.diff(self.rows, axis=1, prepend=np.uint32(0))
        buffer = io.BytesIO()
        for array in (steps, self.moves, np.array(self.first_card)):
            np.save(buffer, array)
        return zlib.compress(buffer.getbuffer())

    @classmethod
    def unpack(cls, packed: bytes) -> "Policy":
        buffer = io.BytesIO(zlib.decompress(packed))
        steps, moves, first_card = (np.load(buffer) for _ in cls._fields)
        return cls(steps.cumsum(axis=1, dtype=np.uint32), moves, int(first_card))
