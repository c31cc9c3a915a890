"""Real-valued metrics are tallied exactly, and add up to one total in any order."""

import math
from collections import Counter
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollmill.games.histograms import Histogram
from rollmill.games.metrics import outcome_name
from rollmill.games.tallies import Counts

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
ANY = st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.one_of(
    st.lists(ANY, min_size=1, max_size=3),
    st.lists(st.floats(-50, 50) | st.integers(-3, 3).map(lambda n: n / 10), min_size=1),
    st.lists(st.floats(999.9, 1000.1), min_size=1),
)


def bin_of(value, digits):
    """The edges around a value, by decimal rounding."""
    if 0 < abs(value) < 1e-300:
        return tuple(sorted([0.0, math.copysign(1e-300, value)]))
    contexts = (Context(digits, rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING))
    return tuple(float(each.create_decimal(Decimal(repr(value)))) for each in contexts)


@seeded
@given(VALUES)
def test_bins_and_sums_match_decimal_arithmetic(values):
    histogram = Histogram.of(np.array(values))
    bins = zip(*(each.tolist() for each in histogram.bounds()), strict=True)
    expected = Counter(bin_of(value, histogram.digits) for value in values)
    assert list(zip(bins, histogram.counts, strict=True)) == sorted(expected.items())
    assert histogram.total == sum(map(Fraction, values))
    assert histogram.squares == sum(Fraction(value) ** 2 for value in values)
    assert (histogram.least, histogram.greatest) == (min(values), max(values))


@seeded
@given(VALUES, VALUES)
def test_histograms_add_up_to_that_of_all_their_values(one, other):
    first, second = (Histogram.of(np.array(each)) for each in (one, other))
    repeats = Counter(one + other)
    whole = Histogram.of(np.array(one + other))
    assert first + second == second + first == whole != first
    assert Histogram.of(np.array(list(repeats)), list(repeats.values())) == whole


def test_long_runs_of_full_significands_add_up_without_rounding():
    value = math.nextafter(2, 0)
    histogram = Histogram.of(np.full(100_000, value))
    assert histogram.total == 100_000 * Fraction(value)
    assert histogram.squares == 100_000 * Fraction(value) ** 2


@pytest.mark.parametrize(
    ("draw", "is_real"),
    [
        (lambda random: random.normal(size=9000), True),
        (lambda random: random.normal(size=9000).clip(0), True),
        (lambda random: random.normal(size=3000), False),
        (lambda random: random.normal(0, 100, 9000).round(2), False),
        (lambda random: np.arange(100_001.0), True),
    ],
)
def test_counts_do_not_depend_on_how_trials_are_split_or_handed_in(draw, is_real):
    values = draw(np.random.default_rng(1))
    trials = len(values) + 5
    whole = Counts.of(trials, trials, {"x": {"never": 5}}, {"x": values})
    parts = [Counts.of(5, 5, {"x": {"never": 5}})]
    for number, part in enumerate(np.array_split(values, 5)):
        named = {"x": Counter(map(outcome_name, part.tolist()))}
        given = ({}, {"x": part}) if number % 2 else (named,)
        parts.append(Counts.of(len(part), len(part), *given))
    assert reduce(add, parts) == reduce(add, parts[::-1]) == whole
    assert ("x" in whole.histograms) == is_real == (whole.hits == {"x": {"never": 5}})
