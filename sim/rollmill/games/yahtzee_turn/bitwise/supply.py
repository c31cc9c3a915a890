"""A queue of dice for 4,096 turns side by side: made five at a time, and taken as needed.

A throw is 16 rows of 64 words: three for each die, then one that marks where its bits made no dice.
That is independent of every face, so dropping the turns that took such a die leaves no bias.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_turn.bitwise.dice import Die, dice_from_bits
from rollmill.sampling.compiler import inline, subroutine
from rollmill.sampling.generator import fill
from rollmill.sampling.lanes import LANES_64, Lanes, load, store
from rollmill.sampling.streams import GENERATORS, Stream, aligned

Planes: TypeAlias = NDArray[np.uint64]

_RANDOM_ROWS, _NO_DICE, _THROW_ROWS = 13, 15, 16
# Words in a die's three rows.
_DIE = 3 * GENERATORS


class ThrowSupply(NamedTuple):
    # The latest two throws, as one flat array. No roll takes dice from more.
    words: Planes
    # How many dice have been taken, and how many made.
    dice: NDArray[np.int64]
    # Where each die of the latest roll starts in `words`.
    places: NDArray[np.int64]

    @classmethod
    def empty(cls) -> "ThrowSupply":
        words = aligned(2 * _THROW_ROWS * GENERATORS, np.uint64)
        return cls(words, np.zeros(2, np.int64), np.zeros(5, np.int64))


@inline
def load_row(planes: Planes, row: int, at: int) -> Lanes:
    return load(planes, row * GENERATORS + at)


@inline
def store_row(planes: Planes, row: int, at: int, value: Lanes) -> None:
    store(planes, row * GENERATORS + at, value)


@inline
def load_die(planes: Planes, at: int) -> Die:
    return load_row(planes, 0, at), load_row(planes, 1, at), load_row(planes, 2, at)


@inline
def store_die(planes: Planes, at: int, die: Die) -> None:
    store_row(planes, 0, at, die[0])
    store_row(planes, 1, at, die[1])
    store_row(planes, 2, at, die[2])


@inline
def take_dice(stream: Stream, supply: ThrowSupply, count: int, stands: Planes) -> None:
    """Point the first places at fresh dice, and drop from `stands` the turns that get none."""
    taken, made = supply.dice[0], supply.dice[1]
    if made < taken + count:
        _throw(stream, supply.words[_throw_start(made) :])
        supply.dice[1] += 5
    supply.dice[0] += count
    for die in range(count):
        supply.places[die] = _throw_start(taken + die) + (taken + die) % 5 * _DIE
    first, last = _throw_start(taken), _throw_start(taken + count - 1)
    for lane in range(0, GENERATORS, LANES_64):
        no_dice = load_row(supply.words, _NO_DICE, first + lane)
        no_dice |= load_row(supply.words, _NO_DICE, last + lane)
        store(stands, lane, load(stands, lane) & ~no_dice)


@inline
def _throw_start(die: int) -> int:
    return (die // 5 & 1) * _THROW_ROWS * GENERATORS


@subroutine
def _throw(stream: Stream, rows: Planes) -> None:
    fill(stream, rows[: _RANDOM_ROWS * GENERATORS])
    for at in range(0, GENERATORS, LANES_64):
        first = load_die(rows, at) + load_die(rows, at + _DIE)
        second = load_die(rows, at + 2 * _DIE) + load_die(rows, at + 3 * _DIE)
        hand, no_dice = dice_from_bits(first + second + (load(rows, at + 4 * _DIE),))
        for die in range(5):
            store_die(rows, at + die * _DIE, hand[die])
        store_row(rows, _NO_DICE, at, no_dice)
