"""A hash table that numbers lists of words in the order in which they are first seen.

Words are stored in as few bytes as they need (zigzag varints), so that a typical state takes under
ten. The table has open addressing. A slot holds 32 bits of the hash beside the entry's number, so a
miss rarely reads an entry, and the table can double without reading any.
"""

from typing import NamedTuple

import numpy as np

from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.solver.budget import Budget
from rollmill.solver.graphs.graph import Array

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)
_LONGEST_VARINT = 10
# Room that is not yet written to takes no memory.
_GROWTH = 3


class WordTable(NamedTuple):
    slots: Array
    # Entry i is `data[starts[i] : starts[i + 1]]`.
    data: Array
    starts: Array
    # One number: how many entries there are.
    size: Array

    @classmethod
    def empty(cls) -> "WordTable":
        return cls(np.zeros(64, np.uint64), np.zeros(0, np.uint8), *np.zeros((2, 1), np.int64))

    def with_room(self, entries: int, words: int, budget: Budget) -> "WordTable":
        """Return a table, which may be this one, for which `has_room` holds."""
        count, slots = int(self.size[0]), self.slots
        if 2 * (count + entries) > len(slots):
            size = 2 ** (2 * (count + entries)).bit_length()
            budget.reserve(8 * size)
            slots = np.zeros(size, np.uint64)
            _rehash(self.slots, slots)
        data = grown(self.data, self.starts[count] + _LONGEST_VARINT * words, budget)
        return WordTable(slots, data, grown(self.starts, count + entries + 1, budget), self.size)

    def words(self, number: int) -> list[int]:
        found = np.empty(self.starts[number + 1] - self.starts[number], np.int64)
        words: list[int] = found[: read_entry(self, number, found, 0)].tolist()
        return words


def grown(array: Array, rows: int, budget: Budget) -> Array:
    """Return the array, or a longer copy if it has fewer rows than this."""
    if rows <= len(array):
        return array
    longer = np.empty((int(rows * _GROWTH) + 1024, *array.shape[1:]), array.dtype)
    budget.reserve(array.nbytes)
    longer[: len(array)] = array
    return longer


@inline
def has_room(table: WordTable, entries: int, words: int) -> bool:
    count = table.size[0]
    return bool(
        (2 * (count + entries) <= len(table.slots))
        & (count + entries < len(table.starts))
        & (table.starts[count] + _LONGEST_VARINT * words <= len(table.data))
    )


@subroutine
def number_of(table: WordTable, words: Array, first: int, length: int) -> int:
    """Return the number of the entry with these words, which is added if it is new."""
    slots, data, starts, count = table.slots, table.data, table.starts, table.size[0]
    start = end = starts[count]
    hashed = np.uint64(length)
    for at in range(first, first + length):
        hashed = (hashed ^ hashed >> _HALF ^ np.uint64(words[at])) * _MIXER
        rest = np.uint64(words[at] << 1 ^ words[at] >> 63)
        while rest >= np.uint64(128):
            data[end], rest, end = rest | np.uint64(128), rest >> np.uint64(7), end + 1
        data[end], end = rest, end + 1
    tag = (hashed ^ hashed >> _HALF) * _MIXER >> _HALF
    place = _home(tag, len(slots))
    while slots[place]:
        if slots[place] >> _HALF == tag:
            number = np.int64(slots[place] & _LOW) - 1
            other, same = starts[number], 0
            if starts[number + 1] - other == end - start:
                while same < end - start and data[other + same] == data[start + same]:
                    same += 1
                if same == end - start:
                    return number  # type: ignore[return-value]
        place = place + 1 & len(slots) - 1
    slots[place] = tag << _HALF | np.uint64(count + 1)
    starts[count + 1], table.size[0] = end, count + 1
    return count  # type: ignore[no-any-return]


@kernel
def read_entry(table: WordTable, number: int, words: Array, first: int) -> int:
    """Write an entry's words from `first` on, and return how many there are."""
    count, word, shift = 0, np.uint64(0), np.uint64(0)
    for at in range(table.starts[number], table.starts[number + 1]):
        word |= np.uint64(table.data[at] & 127) << shift
        shift += np.uint64(7)
        if table.data[at] < 128:
            words[first + count] = np.int64(word >> np.uint64(1)) ^ -np.int64(word & np.uint64(1))
            count, word, shift = count + 1, np.uint64(0), np.uint64(0)
    return count


@inline
def _home(tag: np.uint64, slots: int) -> np.int64:
    return np.int64(tag * np.uint64(slots) >> _HALF)


@kernel
def _rehash(old: Array, new: Array) -> None:
    for at in range(len(old)):
        if old[at]:
            place = _home(old[at] >> _HALF, len(new))
            while new[place]:
                place = place + 1 & len(new) - 1
            new[place] = old[at]
