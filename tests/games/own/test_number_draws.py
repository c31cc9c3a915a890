"""The draws of numbers, against SciPy's distributions."""

import numpy as np
import pytest
from scipy import stats

from games.own.playing import KEY, both_ways, setup_of
from helpers import stream
from rollmill import ConfigError
from rollmill.games.own.plain import TrialPlayer
from rollmill.sampling.trial_streams import key_and_first_trial
from rollmill.usercode.chance import Chance

TRIALS = 10**6
# One case for each method that a draw has.
CASES = [
    ("uniform", -2, 5, stats.uniform(-2, 7)),
    ("normal", 3, 2, stats.norm(3, 2)),
    ("exponential", 4, 0, stats.expon(scale=4)),
    ("binomial", 9, 0.3, stats.binom(9, 0.3)),
    ("binomial", 500, 0.99, stats.binom(500, 0.99)),
    ("binomial", 25, 0.41, stats.binom(25, 0.41)),
    ("binomial", 10**11, 0.7, stats.binom(10**11, 0.7)),
    ("poisson", 2.5, 0, stats.poisson(2.5)),
    ("poisson", 10, 0, stats.poisson(10)),
    ("poisson", 10**9, 0, stats.poisson(10**9)),
]


def binned(chance, draw="", a=0.0, b=0.0, edges=(0.0,)):
    if draw == "uniform":
        value = chance.uniform(a, b)
    elif draw == "normal":
        value = chance.normal(a, b)
    elif draw == "exponential":
        value = chance.exponential(a)
    else:
        value = chance.binomial(int(a), b) if draw == "binomial" else chance.poisson(a)
    return sum(value > edge for edge in edges)


@pytest.mark.parametrize(("draw", "a", "b", "known"), CASES, ids=[str(case[:3]) for case in CASES])
def test_a_draw_has_its_distribution_out_to_the_tails(draw, a, b, known):
    tails = np.array([2e-5, 2e-4, 2e-3, 0.02])
    edges = np.unique(known.ppf([*tails, *np.linspace(0.1, 0.9, 17), *(1 - tails)]))
    edges = edges[known.sf(edges) > 5e-6]
    setup = setup_of(binned, draw=draw, a=a, b=b, edges=edges.tolist())
    hits = setup.play(stream(), TRIALS).hits["result"]
    assert setup.notes == ()
    seen = [hits.get(str(place), 0) for place in range(len(edges) + 1)]
    assert stats.chisquare(seen, TRIALS * np.diff([0, *known.cdf(edges), 1])).pvalue > 1e-4


def test_compiled_draws_are_pythons_to_the_last_bit():
    def play(chance):
        n, p = chance.die(60), chance.uniform()
        return {
            "floats": chance.normal(n, p) + chance.exponential(p) + chance.uniform(-n, n),
            "counts": 1000 * chance.binomial(n, p) + chance.poisson(n * p),
            "sample": sum(chance.sample(range(70), n)[::2]),
        }

    assert both_ways(play, 3000) == {}


def test_real_values_are_tallied_alike_by_python_and_compiled_code():
    def play(chance):
        x = chance.normal()
        return {"x": x if x < 2 else "far", "few": round(x)}

    setup, (key, first) = setup_of(play), key_and_first_trial(stream())
    counts = setup.play(stream(), 36_000)
    assert counts == TrialPlayer(setup._program, key).counts(range(first, first + 36_000))
    assert counts.histograms.keys() == {"x"}
    assert counts.hits["x"].keys() == {"far"}


@pytest.mark.parametrize(
    ("draw", "a", "b"),
    [
        ("uniform", 2, 1),
        ("normal", 0, -1),
        ("exponential", -1, 0),
        ("poisson", -1, 0),
        ("binomial", 3, 2),
    ],
)
def test_an_impossible_parameter_is_refused(draw, a, b):
    with pytest.raises(ConfigError, match=r"ValueError: .*must be.*test_number_draws.py, line"):
        setup_of(binned, draw=draw, a=a, b=b)


def test_a_sample_of_a_long_range_takes_no_item_twice():
    assert len(set(Chance(KEY.words(0)).sample(range(10**15), 1000))) == 1000
