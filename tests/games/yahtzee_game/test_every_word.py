"""The whole game's dice, fed all 2^32 words."""

from collections import Counter
from itertools import product

import numpy as np
from numba import njit

from helpers import stream
from rollmill.games.yahtzee_game.playing.dice import (
    WAVE,
    arrivals,
    redraw_spare_words,
    replace_unheld,
    throw_five,
)
from rollmill.games.yahtzee_game.positions import ARRIVAL_HAND
from rollmill.games.yahtzee_game.rules import HANDS
from rollmill.sampling.lanes import LANES_32, load, store
from rollmill.sampling.streams import BUFFER_START, CURSOR

RESULTS = 6**5
# Where each result's words start, if they lie in order.
EDGES = np.array([-(-result * 2**32 // RESULTS) for result in range(RESULTS + 1)])


@njit
def words_kept(source, first, stop, result):
    """Count the words of a range that are not redrawn and give this result."""
    words, throws, kept = np.zeros(4096, np.uint32), np.empty(4096, np.uint16), 0
    thrown = np.empty((5, WAVE), np.uint8)
    for start in range(first, stop, len(words)):
        part = words[: stop - start]
        for at in range(len(part)):
            part[at] = start + at
        redraw_spare_words(source, part)
        for at in range(0, len(part), WAVE):
            throw_five(words[at:], throws[at:], thrown)
        for at in range(len(part)):
            kept += (part[at] == np.uint32(start + at)) & (throws[at] == np.uint16(result))
    return kept


def test_every_throw_of_five_dice_has_equally_many_words():
    source = stream()
    kept = {words_kept(source, *EDGES[result : result + 2], result) for result in range(RESULTS)}
    assert kept == {2**32 // RESULTS}


def test_a_spare_word_is_redrawn_until_it_is_not_spare():
    source, words = stream(), np.array([5, 0, 6], np.uint32)
    source[BUFFER_START : BUFFER_START + 3] = 0, 2**31, 77
    source[CURSOR] = BUFFER_START
    redraw_spare_words(source, words)
    assert words.tolist() == [5, 77, 6]


@njit
def fill_in(words, dice, holds, thrown, results, hands):
    for first in range(0, len(words), WAVE):
        throw_five(words[first:], results, thrown)
        replace_unheld(dice.copy(), holds, thrown, hands[first:])


@njit
def arrivals_from(choice, words):
    found, choices = np.empty_like(words), np.full_like(words, choice)
    for at in range(0, len(words), LANES_32):
        store(found, at, arrivals(load(choices, at), load(words, at), found[at:]))
    return found


def hands_thrown(dice, hold, words):
    whole_waves = np.resize(words, len(words) + -len(words) % WAVE)
    showing = np.repeat(np.array(dice, np.uint8)[:, None] - 1, WAVE, axis=1)
    hands, holds = np.empty(len(whole_waves), np.uint8), np.full(WAVE, hold, np.uint8)
    fill_in(whole_waves, showing, holds, showing.copy(), np.empty(WAVE, np.uint16), hands)
    return hands[: len(words)]


def test_every_hold_throws_the_other_dice_evenly():
    lowest, highest = EDGES[:-1].astype(np.uint32), (EDGES[1:] - 1).astype(np.uint32)
    for dice, hold in product([(1, 2, 3, 5, 6), (2, 2, 4, 4, 4)], range(32)):
        held = [die for place, die in enumerate(dice) if hold >> place & 1]
        hands = hands_thrown(dice, hold, lowest)
        # So all the words of one result throw the same.
        assert (hands == hands_thrown(dice, hold, highest)).all()
        rests = product(range(1, 7), repeat=5 - len(held))
        ways = Counter(tuple(sorted((*held, *rest))) for rest in rests)
        found = Counter(HANDS[hand] for hand in hands)
        assert found == {hand: count * 6 ** len(held) for hand, count in ways.items()}
        for words in lowest, highest:
            assert (
                ARRIVAL_HAND[arrivals_from(32 * HANDS.index(dice) + hold, words)] == hands
            ).all()
