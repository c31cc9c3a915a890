from fractions import Fraction
from itertools import cycle

import icepool
import pytest

import rollmill
from helpers import chances, prepare, recorded
from rollmill import ConfigError

HANDS = [
    ("uniform", icepool.Die(range(4))),
    ("coin", 3 @ icepool.Die([0, 1])),
    ([5, 0, 2, 1], icepool.Die({0: 5, 2: 2, 3: 1})),
]


@pytest.mark.parametrize(("raises", "hand"), HANDS)
def test_totals_and_hits_match_icepool(raises, hand):
    params = {"players": 4, "fingers": 3, "raises": raises}
    total, others = 4 @ hand, 3 @ hand
    assert chances("thumbs", "total", **params) == {str(t): total.probability(t) for t in total}
    hits = {
        "mean": total.probability(int(total.mean())),
        "informed": max(others.probabilities()),
        "mixed": Fraction(1, len(others)),
    }
    for strategy, hit in hits.items():
        assert chances("thumbs", "hit", strategy=strategy, **params)["yes"] == hit


def test_a_users_call_may_be_a_mixture():
    def call(view):
        assert view.others == (2, 2)
        return {view.own: 1 / 3, view.own + 2: 2 / 3}

    expected = Fraction(1, 3) * Fraction(1, 9) + Fraction(2, 3) * Fraction(3, 9)
    assert chances("thumbs", "hit", players=3, strategy=call)["yes"] == expected
    assert set(rollmill.run("thumbs", players=3, strategy=call, trials=1e7).results.verdict) == {
        "agrees"
    }


def test_a_hundred_players_are_played():
    run = rollmill.run("thumbs", players=100, trials=1e6)
    assert (run.ok, len(run.results), run.summary.exact_mean[0]) == (True, 203, 100)


@pytest.mark.parametrize(
    ("raises", "likeliest"), [("uniform", 16), ("coin", 16), ([9] + [1] * 16, 0)]
)
def test_recorded_fingers_give_the_recorded_outcomes(tmp_path, raises, likeliest):
    for row in recorded(
        tmp_path, "thumbs", players=3, fingers=16, raises=raises, strategy="informed"
    ):
        assert (len(row["fingers"]), row["call"]) == (3, row["fingers"][0] + likeliest)
        assert row["total"] == str(sum(row["fingers"]))
        assert row["hit"] == ("yes" if row["call"] == sum(row["fingers"]) else "no")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"raises": [1, 1]}, "needs 3"),
        ({"raises": [0, 0, 0]}, "nor all zero"),
        ({"strategy": lambda view: 5}, r"own=0.*from 0 to 4"),
        ({"strategy": lambda view: {1: 0.5, 2: 0.4}}, "add up to 0.9"),
        ({"players": 1000, "fingers": 5}, "may be 2,000"),
    ],
)
def test_bad_raises_and_calls_are_refused(params, message):
    with pytest.raises(ConfigError, match=message):
        prepare("thumbs", **params)


def test_a_call_that_is_only_sometimes_different_is_still_refused():
    answers = cycle([2, 2, 2, 2, 3])
    with pytest.raises(ConfigError, match="must not be random"):
        prepare("thumbs", strategy=lambda view: next(answers))
