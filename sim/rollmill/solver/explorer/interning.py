"""A hash table that numbers lists of words in the order in which they are first seen.

Words are stored in as few bytes as they need (zigzag varints), so that a typical state takes under
ten. The table has open addressing. A slot holds 32 bits of the hash beside the entry's number, so a
miss rarely reads an entry, and the table can double without reading any.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.internals.memory import prefetch_item
from rollmill.solver.budget import Budget
from rollmill.solver.explorer.workspace import MOST_WORDS
from rollmill.solver.graphs.graph import Array

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)
_ONE = np.uint64(1)
# A short entry's key is exact: its length, and so many words of so many bits, counted from below 0.
# Any other key is a hash, and then `_LONG`.
Key: TypeAlias = tuple[np.uint64, np.uint64]
_LONG = np.uint64(2**64 - 1)
_MOST_SHORT, _SHORT, _TOP, _SHORT_ZERO = 8, np.uint64(15), np.uint64(49), 2**12
_RECENT_BITS = 12
_RECENT_SHIFT = np.uint64(32 - _RECENT_BITS)
_LONGEST_VARINT = 10
# Room that is not yet written to takes no memory.
_GROWTH = 6


class WordTable(NamedTuple):
    slots: Array
    # Entry i is `data[starts[i] : starts[i + 1]]`.
    data: Array
    starts: Array
    # One number: how many entries there are.
    size: Array
    # Entries that were asked for lately, each as its key and its number.
    recent: Array

    @classmethod
    def empty(cls) -> "WordTable":
        starts, size = np.zeros((2, 1), np.int64)
        recent = np.zeros((2**_RECENT_BITS, 3), np.uint64)
        return cls(np.zeros(64, np.uint64), np.zeros(0, np.uint8), starts, size, recent)

    def with_room(self, entries: int, budget: Budget) -> "WordTable":
        """Return a table, which may be this one, with room for so many entries more."""
        count, slots = int(self.size[0]), self.slots
        if 4 * (count + entries) > 3 * len(slots):
            size = 2 ** (4 * (count + entries) // 3).bit_length()
            budget.reserve(8 * size)
            slots = np.zeros(size, np.uint64)
            _rehash(self.slots, slots)
        data = grown(self.data, self.starts[count] + _LONGEST_VARINT * MOST_WORDS * entries, budget)
        starts = grown(self.starts, count + entries + 1, budget)
        return WordTable(slots, data, starts, self.size, self.recent)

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
def room_in(table: WordTable) -> int:
    """Return how many more entries are sure to fit."""
    count = table.size[0]
    longest = (len(table.data) - table.starts[count]) // (_LONGEST_VARINT * MOST_WORDS)
    return min(3 * len(table.slots) // 4 - count, len(table.starts) - 1 - count, longest)  # type: ignore[no-any-return]


@inline
def number_of(table: WordTable, words: Array, first: int, length: int) -> int:
    """Return the number of the entry with these words, which is added if it is new."""
    return number_with_key(table, key_of(words, first, length), words, first, length)


@inline
def key_of(words: Array, first: int, length: int) -> Key:
    low, high, spill = np.uint64(length + 1), np.uint64(0), np.uint64(0)
    for at in range(np.uint64(first), np.uint64(first + min(length, _MOST_SHORT))):
        word = np.uint64(words[at] + _SHORT_ZERO)
        low, high, spill = low << _SHORT | word, high << _SHORT | low >> _TOP, spill | word
    if length > _MOST_SHORT or spill >> _SHORT:
        low, high = np.uint64(length), _LONG
        for at in range(np.uint64(first), np.uint64(first + length)):
            low = (low ^ low >> _HALF ^ np.uint64(words[at])) * _MIXER
    return low, high


@inline
def recalled(table: WordTable, key: Key) -> int:
    """Return the number of an entry that was asked for lately, or else -1.

    Neighbouring states lead to the same few, which a small table finds with one read.
    """
    recent = table.recent[_tag(key) >> _RECENT_SHIFT]
    is_there = (recent[0] == key[0]) & (recent[1] == key[1]) & (key[1] != _LONG)
    return np.int64(recent[2]) if is_there else -1  # type: ignore[return-value]


@inline
def expect(table: WordTable, key: Key) -> None:
    """Start to fetch the slot that `number_with_key` will read."""
    prefetch_item(table.slots, _home(_tag(key), len(table.slots)))


@inline
def number_with_key(table: WordTable, key: Key, words: Array, first: int, length: int) -> int:
    number = recalled(table, key)
    if number < 0:
        number = _look_up(table, _tag(key), words, first, length)
        recent = table.recent[_tag(key) >> _RECENT_SHIFT]
        recent[0], recent[1], recent[2] = key[0], key[1], number
    return number


@inline
def _tag(key: Key) -> np.uint64:
    hashed = (key[1] * _MIXER ^ key[0]) * _MIXER
    return (hashed ^ hashed >> _HALF) * _MIXER >> _HALF


@subroutine
def _look_up(table: WordTable, tag: np.uint64, words: Array, first: int, length: int) -> int:
    slots, data, starts, count = table.slots, table.data, table.starts, table.size[0]
    start = end = np.uint64(starts[count])
    for at in range(np.uint64(first), np.uint64(first + length)):
        rest = np.uint64(words[at] << 1 ^ words[at] >> 63)
        while rest >= np.uint64(128):
            data[end], rest, end = rest | np.uint64(128), rest >> np.uint64(7), end + _ONE
        data[end], end = rest, end + _ONE
    place = _home(tag, len(slots))
    while slots[place]:
        if slots[place] >> _HALF == tag:
            number = np.int64(slots[place] & _LOW) - 1
            other = np.uint64(starts[number])
            if np.uint64(starts[number + 1]) - other == end - start:
                differences = np.uint8(0)
                for at in range(end - start):
                    differences |= data[other + at] ^ data[start + at]
                if not differences:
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
