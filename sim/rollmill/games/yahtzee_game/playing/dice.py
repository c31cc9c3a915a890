"""Throwing dice without bias.

One 32-bit word stands for five dice: the base-6 digits of word * 6^5 >> 32. Words whose product
has a lower half below 2^32 mod 6^5 are drawn again, which leaves every result exactly as many
words (Lemire's method). A throw of n dice takes the first n digits, which are word * 6^n >> 32.

Dice are bytes from 0 to 5, with a row for each die and a lane for each game.
"""

from itertools import product
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.positions import FIRST_ARRIVAL, HAND_COUNT, KEEP_OF, KEEPS, throws
from rollmill.games.yahtzee_game.rules import FACES
from rollmill.sampling.blocks import Row, Rows
from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.generator import next_word
from rollmill.sampling.internals.memory import gather
from rollmill.sampling.lanes import (
    LANES_8,
    LANES_16,
    LANES_32,
    Lanes,
    high_product,
    load,
    look_up,
    store,
    where,
)
from rollmill.sampling.streams import Stream

# The games that throw together, and so the length of a row of dice.
WAVE = 1024

_RESULTS = 6**5
_SPARE_WORDS = 2**32 % _RESULTS
_WHOLE_STEP, _PART_STEP = divmod(2**32 // _RESULTS, 2**16)
# By place in a sorted hand and by face: how many later hands first differ from it in that place.
_LATER_HANDS = np.array(
    [[comb(9 - place - face, 5 - place) for face in range(6)] + [0] * 10 for place in range(5)]
)
_LATER_HANDS = np.tile(_LATER_HANDS, LANES_8 // 16).astype(np.uint8)


def _sorted_ranks(dice: int) -> NDArray[np.int64]:
    """Return which sorted throw each sequence of faces is."""
    ranks = {throw: rank for rank, throw in enumerate(throws(dice))}
    return np.array([ranks[tuple(sorted(throw))] for throw in product(FACES, repeat=dice)])


_RANKS = [_sorted_ranks(dice) for dice in range(6)]
_BY_KEEP = [FIRST_ARRIVAL[number] + _RANKS[5 - len(keep)] for number, keep in enumerate(KEEPS)]
_SEQUENCES = np.array([len(arrivals) for arrivals in _BY_KEEP])
# A *throw* is a keep with one sequence of faces for the other dice.
_THROW_ARRIVAL = np.concatenate(_BY_KEEP).astype(np.uint16)
# By hand and hold: how many throws the keep has, and in the upper half the number of its first.
_THROWS = ((_SEQUENCES.cumsum() - _SEQUENCES) << 16 | _SEQUENCES).astype(np.uint32)[KEEP_OF]


@inline
def _is_spare(word: Any) -> Any:
    return np.uint32(word * np.uint32(_RESULTS)) < np.uint32(_SPARE_WORDS)


@kernel
def redraw_spare_words(stream: Stream, words: NDArray[np.uint32]) -> None:
    # One word in 1.7 million is spare, so look for any with a loop that vectorises.
    found = False
    for place in range(words.size):
        found |= _is_spare(words[place])
    if found:
        for place in range(words.size):
            while _is_spare(words[place]):
                words[place] = np.uint32(next_word(stream))


@subroutine
def throw_five(words: Row, results: Row, thrown: Rows) -> None:
    """Turn each of a wave's words into five dice. `results` is a 16-bit row to work in."""
    for at in range(0, WAVE, LANES_32):
        store(results, at, high_product(load(words, at), _RESULTS))
    for at in range(0, WAVE, LANES_16):
        # Each result has eight or nine 16-bit fractions with its digits, and this is one of them.
        result = load(results, at)
        fraction = result * _WHOLE_STEP + high_product(result, _PART_STEP) + 2
        for die in range(5):
            store(thrown, die * WAVE + at, high_product(fraction, 6))
            fraction *= 6


@subroutine
def replace_unheld(dice: Rows, holds: Row, thrown: Rows, hands: Row) -> None:
    """Put the first dice thrown in place of those not held, then sort and number each hand."""
    for at in range(0, WAVE, LANES_8):
        hold = load(holds, at)
        fresh = (
            load(thrown, at),
            load(thrown, WAVE + at),
            load(thrown, 2 * WAVE + at),
            load(thrown, 3 * WAVE + at),
            load(thrown, 4 * WAVE + at),
        )
        a, fresh = _held_or_next(hold & 1, load(dice, at), fresh)
        b, fresh = _held_or_next(hold & 2, load(dice, WAVE + at), fresh)
        c, fresh = _held_or_next(hold & 4, load(dice, 2 * WAVE + at), fresh)
        d, fresh = _held_or_next(hold & 8, load(dice, 3 * WAVE + at), fresh)
        e, fresh = _held_or_next(hold & 16, load(dice, 4 * WAVE + at), fresh)
        later = hold & 0
        for place, die in enumerate(_sorted(a, b, c, d, e)):
            store(dice, place * WAVE + at, die)
            later += look_up(load(_LATER_HANDS, place * LANES_8), die)
        store(hands, at, HAND_COUNT - 1 - later)


@inline
def _held_or_next(bit: Lanes, die: Lanes, fresh: Any) -> Any:
    """Return the die where it is held, and elsewhere take one from the front of `fresh`."""
    held, (a, b, c, d, e) = bit != 0, fresh
    left = where(held, a, b), where(held, b, c), where(held, c, d), where(held, d, e), e
    return where(held, die, a), left


@inline
def _sorted(a: Lanes, b: Lanes, c: Lanes, d: Lanes, e: Lanes) -> Any:
    """The smallest sorting network for five."""
    (a, d), (b, e) = _in_order(a, d), _in_order(b, e)
    (a, c), (b, d) = _in_order(a, c), _in_order(b, d)
    (a, b), (c, e) = _in_order(a, b), _in_order(c, e)
    (b, c), (d, e) = _in_order(b, c), _in_order(d, e)
    c, d = _in_order(c, d)
    return a, b, c, d, e


@inline
def _in_order(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    return where(a < b, a, b), where(a < b, b, a)


@inline
def arrivals(choices: Lanes, words: Lanes, room: Row) -> Lanes:
    """Return the arrivals that these words lead to. A choice is a hand times HOLDS, plus a hold."""
    store(room, 0, choices)
    throws = gather(_THROWS, room, 0)
    store(room, 0, (throws >> 16) + high_product(words, throws & 0xFFFF))
    return gather(_THROW_ARRIVAL, room, 0)
