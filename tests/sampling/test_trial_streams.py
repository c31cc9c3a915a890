from itertools import islice

import numpy as np
import pytest
from scipy import stats

from rollmill.sampling.trial_streams import TrialKey, _mixed, xoroshiro

CELL = "0123456789abcdef"
COUNT = 2**14


def test_the_generators_are_the_published_ones():
    assert list(islice(xoroshiro(1, 2), 3)) == [393217, 669327710093319, 1732421326133921491]
    assert _mixed(1234567 + 0x9E3779B97F4A7C15) == 6457827717110365317


NEIGHBOURS = {
    "trials": lambda at: TrialKey.of(0, CELL).words(at),
    "late trials": lambda at: TrialKey.of(0, CELL).words(10**13 + at),
    "trials a power of two apart": lambda at: TrialKey.of(0, CELL).words(at << 32),
    "seeds": lambda at: TrialKey.of(at, CELL).words(0),
    "cells": lambda at: TrialKey.of(0, f"{at:016x}").words(0),
}


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_no_bit_of_a_trials_first_words_tells_of_another_or_of_its_neighbours(name):
    words = np.array([list(islice(NEIGHBOURS[name](at), 2)) for at in range(COUNT)], np.uint64)
    assert len(np.unique(words)) == words.size
    signs = np.unpackbits(words.view(np.uint8), axis=1).astype(np.float32) * 2 - 1
    within = (signs.T @ signs)[np.triu_indices(128, 1)]
    between = (signs[1:].T @ signs[:-1]).ravel()
    for sums in signs.sum(axis=0), within, between:
        scores = sums / np.sqrt(COUNT)
        assert np.abs(scores).max() < 5.5
        assert 1e-5 < stats.chi2.sf(np.square(scores).sum(), scores.size) < 1 - 1e-5
