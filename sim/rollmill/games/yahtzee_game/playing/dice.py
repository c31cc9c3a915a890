"""Throwing dice without bias.

One 32-bit word stands for five dice: the base-6 digits of word * 6^5 >> 32. Words whose product
has a lower half below 2^32 mod 6^5 are drawn again, which leaves every result exactly as many
words (Lemire's method). A throw of n dice takes the first n digits, which are word * 6^n >> 32.
"""

from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.positions import FIRST_ARRIVAL, KEEPS, throws
from rollmill.games.yahtzee_game.rules import FACES
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.generator import next_word
from rollmill.sampling.streams import Stream

_RESULTS = 6**5
_SPARE_WORDS = 2**32 % _RESULTS


def _sorted_ranks(dice: int) -> list[int]:
    ranks = {throw: rank for rank, throw in enumerate(throws(dice))}
    return [ranks[tuple(sorted(throw))] for throw in product(FACES, repeat=dice)]


# For no dice, then one, and so on: which sorted throw each sequence of faces is.
_RANKS = np.array([rank for dice in range(6) for rank in _sorted_ranks(dice)], np.uint8)
_FIRST_RANK = list(accumulate((6**dice for dice in range(5)), initial=0))
# For each keep: its sequences of faces, where their ranks start, and its first arrival.
_THROWS = np.array(
    [
        (6 ** (5 - len(keep)), _FIRST_RANK[5 - len(keep)], FIRST_ARRIVAL[number])
        for number, keep in enumerate(KEEPS)
    ],
    np.uint16,
)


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


@inline
def throw(keep: int, word: Any) -> Any:
    """Throw the dice that are not kept, and return the arrival."""
    faces = np.uint64(word) * np.uint64(_THROWS[keep, 0]) >> np.uint64(32)
    return _THROWS[keep, 2] + _RANKS[_THROWS[keep, 1] + faces]
