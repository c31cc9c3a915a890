"""Collecting a policy's rows, each distinct one once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.policy import BY_ARRIVAL
from rollmill.sampling.compiler import kernel

# Bytes in a row, rounded up to whole cache lines.
HAND_ROW = 256
ARRIVAL_ROW = 4416
MOST_BYTES = 2**30

_SLOT_BITS = 23
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class RowStore(NamedTuple):
    # Memory that is never written costs nothing, so there is room for the largest table.
    words: NDArray[np.uint64]
    # A hash table of entries. The first row is left blank, so that 0 marks a free slot.
    slots: NDArray[np.uint32]
    used_bytes: NDArray[np.int64]

    @classmethod
    def empty(cls) -> "RowStore":
        words = np.zeros(MOST_BYTES // 8, np.uint64)
        return cls(words, np.zeros(1 << _SLOT_BITS, np.uint32), np.array([HAND_ROW], np.int64))

    @property
    def moves(self) -> NDArray[np.uint8]:
        return self.words.view(np.uint8)[: self.used_bytes[0]]


@kernel
def file_row(store: RowStore, row: NDArray[np.uint64]) -> Any:
    """Return the entry of a row, adding it if it is new. The store must have room for it."""
    kind = BY_ARRIVAL if row.size * 8 == ARRIVAL_ROW else 0
    mixed = np.uint64(0)
    for word in row:
        mixed = (mixed ^ word ^ (mixed >> np.uint64(32))) * _MIXER
    slot = np.int64(mixed >> np.uint64(64 - _SLOT_BITS))
    while store.slots[slot]:
        entry = np.int64(store.slots[slot])
        if entry & BY_ARRIVAL == kind:
            differences = np.uint64(0)
            for place in range(row.size):
                differences |= row[place] ^ store.words[entry // 8 + place]
            if not differences:
                return entry
        slot = (slot + 1) & (store.slots.size - 1)
    start = store.used_bytes[0]
    for place in range(row.size):
        store.words[start // 8 + place] = row[place]
    store.used_bytes[0] += row.size * 8
    store.slots[slot] = start | kind
    return start | kind
