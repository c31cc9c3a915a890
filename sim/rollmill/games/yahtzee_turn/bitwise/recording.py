"""Writing out the dice of the bit kernel's turns.

A turn passes through a row of bytes: its outcome of `matches`, how many of its rolls show five
alike, and for each roll the sorted dice and the size and face of the group that is kept.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Ragged, Records
from rollmill.games.yahtzee_turn.bitwise.kernel import (
    FIVE_BY_ROLL,
    KEPT,
    ONE,
    STANDS,
    TURNS,
    TWO,
    BitRound,
    trace_round,
)
from rollmill.games.yahtzee_turn.bitwise.supply import Planes
from rollmill.games.yahtzee_turn.sorting import sort_hands
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.streams import GENERATORS, Stream, aligned, side_stream

Bytes: TypeAlias = NDArray[np.uint8]

_TURNS_AT_ONCE = 2**15
_MATCHES, _FIVES, _FIRST_ROLL = range(3)
_SIZE, _FACE, _ROLL_BYTES = range(5, 8)
# The eight bits of a byte, one to each byte of a word.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


def record_turns(stream: Stream, rolls: int, face: int | None) -> Iterator[Records]:
    recorder = _Recorder(stream, rolls, face)
    while True:
        turns = recorder.take(_TURNS_AT_ONCE)
        dice = np.empty((len(turns), rolls, 5), np.int16)
        held, sizes = np.empty(dice.size, np.int16), np.empty((len(turns), rolls - 1), np.uint8)
        used = _describe(turns, dice, held, sizes)
        yield {
            "dice": dice,
            "held": Ragged(held[:used], sizes),
            "matches": turns[:, _MATCHES].copy(),
            "reached-on": rolls - turns[:, _FIVES],
        }


class _Recorder:
    """Hands out turns in order. Those that open with no pair go on as `turns.py` describes."""

    def __init__(self, stream: Stream, rolls: int, face: int | None) -> None:
        self.stream, self.face, self.round = stream, face, BitRound.empty(rolls)
        self.trace = aligned((rolls, KEPT + 5, GENERATORS), np.uint64)
        # Padded, since rows that are a power of two apart compete for one set of the cache.
        self.by_byte = aligned((_FIRST_ROLL + _ROLL_BYTES * rolls, TURNS + 64), np.uint8)
        self.waiting: Bytes = np.zeros((0, len(self.by_byte)), np.uint8)
        restarts = face is None and rolls > 1
        self.later = _Recorder(side_stream(stream), rolls - 1, face) if restarts else None

    def take(self, count: int) -> Bytes:
        turns, played = np.empty((count + TURNS, len(self.by_byte)), np.uint8), len(self.waiting)
        turns[:played] = self.waiting
        while played < count:
            trace_round(self.stream, self.face, self.round, self.trace)
            _unpack(self.round.planes, self.trace, ONE if self.face else TWO, self.by_byte)
            played += _list_standing(self.round.planes[STANDS], self.by_byte, turns[played:])
        turns, self.waiting = turns[:count], turns[count:played]
        if self.later and len(unpaired := np.flatnonzero(turns[:, _FIRST_ROLL + _SIZE] == 0)):
            later = self.later.take(len(unpaired))
            turns[unpaired, :_FIRST_ROLL] = later[:, :_FIRST_ROLL]
            turns[unpaired, _FIRST_ROLL + _ROLL_BYTES :] = later[:, _FIRST_ROLL:]
        return turns


@inline
def _eight(bits: Bytes, plane: int, at: int) -> Any:
    """Return the bits of eight turns, each in a byte."""
    return _SPREAD[bits[plane, at]]


@kernel
def _unpack(planes: Planes, trace: Planes, first_match: int, by_byte: Bytes) -> None:
    """Give each byte of a turn's row a row of its own, with a column for each turn."""
    flags, words, one = planes.view(np.uint8), by_byte.view(np.uint64), np.uint64(1)
    for at in range(TURNS // 8):
        matches, fives = _eight(flags, len(flags) - 1, at), np.uint64(0)
        for plane in range(first_match, FIVE_BY_ROLL):
            matches += _eight(flags, plane, at)
        for plane in range(FIVE_BY_ROLL, len(flags)):
            fives += _eight(flags, plane, at)
        words[_MATCHES, at], words[_FIVES, at] = matches, fives
    for roll in range(len(trace)):
        bits, first = trace[roll].view(np.uint8), _FIRST_ROLL + _ROLL_BYTES * roll
        rows = words[first:]
        for at in range(TURNS // 8):
            size = face = np.uint64(0)
            for slot in range(5):
                die = _SPREAD[255]
                for digit in range(3):
                    die += _eight(bits, 3 * slot + digit, at) * (one << np.uint64(digit))
                kept = _eight(bits, KEPT + slot, at)
                rows[slot, at], size, face = die, size + kept, face | die & kept * np.uint64(255)
            rows[_SIZE, at], rows[_FACE, at] = size, face
        sort_hands(by_byte[first : first + 5])


@kernel
def _list_standing(stands: Planes, by_byte: Bytes, turns: Bytes) -> Any:
    """Copy out the turns that stand, and return how many there are."""
    count = np.int64(0)
    for turn in range(TURNS):
        row = turns[count]
        for place in range(len(by_byte)):
            row[place] = by_byte[place, turn]
        count += np.int64(stands[turn // 64] >> np.uint64(turn % 64)) & 1
    return count


@kernel
def _describe(turns: Bytes, dice: NDArray[np.int16], held: NDArray[np.int16], sizes: Bytes) -> int:
    """Fill the columns, and return how many dice were held."""
    used = 0
    for turn in range(len(turns)):
        for roll in range(dice.shape[1]):
            first = _FIRST_ROLL + _ROLL_BYTES * roll
            size, face = turns[turn, first + _SIZE], turns[turn, first + _FACE]
            for slot in range(5):
                dice[turn, roll, slot] = turns[turn, first + slot]
                held[np.uint64(used + slot)] = face
            if roll < sizes.shape[1]:
                sizes[turn, roll] = size
                used += size
    return used
