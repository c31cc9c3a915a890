from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from numba import njit
from scipy import stats

from helpers import stream
from rollmill.sampling.blocks import BLOCK, new_rows, new_scratch, plan_digits
from rollmill.sampling.draws import draw_digits, draw_words
from rollmill.sampling.generator import fill
from rollmill.sampling.streams import BUFFER_START, CURSOR, GENERATORS, open_stream, side_stream
from rollmill.sampling.weighted import next_weighted
from rollmill.sampling.weights import pack_weights

words_for = njit(lambda source, span, scratch: draw_words(source, span, scratch))
digits_for = njit(lambda source, plan, rows, scratch: draw_digits(source, plan, rows, scratch))
weighted = njit(lambda source, weights: next_weighted(source, weights, 0))


def test_every_lane_is_xoshiro256_plus_plus():
    source, words = stream(), np.empty((4, GENERATORS), np.uint64)
    source[:BUFFER_START] = np.repeat([1, 2, 3, 4], GENERATORS)
    fill(source, words.reshape(-1))
    published = [41943041, 58720359, 3588806011781223, 3591011842654386]
    assert words.T.tolist() == [published] * GENERATORS


def test_seed_cell_and_batch_each_change_the_stream():
    keys = [(0, "1", 0), (1, "1", 0), (0, "2", 0), (0, "1", 1), (0, "1", 2**32), (2**32, "1", 0)]
    states = np.concatenate([open_stream(*key)[:BUFFER_START] for key in keys])
    assert len(set(states.tolist())) == len(states)


@pytest.mark.parametrize("seed", [0, 1, 2**32, 2**64 - 1, 3**90])
def test_a_stream_starts_with_the_words_that_numpy_derives(seed):
    source = open_stream(seed, "0000000300000004", 2**32 + 5)
    opened = np.random.SeedSequence(seed, spawn_key=(3, 4, 1, 5))
    aside = np.random.SeedSequence(source[:4].tolist())
    for own, seeds in (source, opened), (side_stream(source), aside):
        assert own[:BUFFER_START].tolist() == seeds.generate_state(BUFFER_START, np.uint64).tolist()


def test_side_streams_repeat_and_share_no_state_with_other_streams():
    sides = [side_stream(stream()), side_stream(stream(1)), side_stream(side_stream(stream()))]
    states = np.concatenate([each[:BUFFER_START] for each in (stream(), stream(1), *sides)])
    assert len(set(states.tolist())) == len(states)
    assert side_stream(stream()).tolist() == sides[0].tolist()


@pytest.mark.parametrize("span", [2, 243, 2652, 7776, 40_000, 65_535])
def test_accepted_words_cover_every_value_equally(span):
    source, scratch, seen = stream(), new_scratch(), np.zeros(2**16, bool)
    for _ in range(1800):
        words_for(source, span, scratch)
        seen[scratch[0]] = True
    words_per_value = np.bincount(np.flatnonzero(seen) * span >> 16, minlength=span)
    assert set(words_per_value) == {2**16 // span}


def test_digits_that_share_a_word_are_independent():
    bounds = [7, 6, 5, 52, 3]
    source, rows, tallies = stream(), new_rows(5), np.zeros(np.prod(bounds))
    for _ in range(2000):
        digits_for(source, plan_digits(bounds), rows, new_scratch())
        np.add.at(tallies, np.ravel_multi_index(tuple(rows), bounds), 1)
    assert tallies.sum() == 2000 * BLOCK
    assert stats.chisquare(tallies).pvalue > 1e-4


def test_weights_beyond_64_bits_are_told_apart_to_the_last_bit():
    tiny = Fraction(1, 2**100 + 1)
    weights = pack_weights([{5: tiny, 6: 1 - tiny}])
    weight = (2**128 - 1) // tiny.denominator

    def drawn(*words):
        source = stream()
        source[BUFFER_START : BUFFER_START + len(words)] = words
        source[CURSOR] = BUFFER_START
        return weighted(source, weights)

    assert (drawn(0, weight - 1), drawn(0, weight), drawn(1)) == (5, 6, 6)
    assert drawn(2**64 - 1, 2**64 - 1, 0, 0) == 5


def test_weighted_draws_follow_their_chances():
    source, weights = stream(), pack_weights([{1: Fraction(1, 7), 4: Fraction(6, 7)}])
    seen = Counter(weighted(source, weights) for _ in range(20_000))
    assert seen.keys() == {1, 4}
    assert stats.binomtest(seen[1], 20_000, 1 / 7).pvalue > 1e-4
