import math

import pytest

import rollmill
from rollmill import ConfigError

TURN = "yahtzee-turn"


def judged(claim, game=TURN, trials=1e6, **params):
    return rollmill.run(game, claim=[claim], trials=trials, **params).claims


def test_the_published_yahtzee_figures_get_their_verdicts():
    claims = rollmill.run("yahtzee-claims", trials=1e5).claims
    refuted = claims[claims.verdict == "refuted"]
    wrong = [0.0461, 0.03283, 0.046103, 0.0796, 0.0315, 0.037, 0.66, 3.3e-20]
    assert list(refuted.claimed) == pytest.approx(wrong, rel=6e-3, abs=0)
    right = [347897 / 7558272] * 6 + [0.598372, 4.6692915e-19]
    assert list(refuted.exact) == pytest.approx(right, rel=1e-6, abs=0)
    holding = claims[claims.verdict == "holds"]
    expected = {"named-face": 17, "one-roll": 5, "any-yahtzee": 4, "top-score": 1}
    expected |= {"named-face-in-general": 18, "any-yahtzee-by-rolls": 12, "any-yahtzee-by-sides": 9}
    assert holding.experiment.value_counts().to_dict() == expected
    assert set(holding.simulation) == {"consistent"}


def test_the_published_card_and_lottery_figures_all_hold():
    assert list(rollmill.exact("card-claims", table="claims").verdict) == ["holds"] * 66


def test_only_the_swapped_yubisuma_column_is_refuted():
    claims = rollmill.exact("yubisuma-claims", table="claims")
    refuted = claims[claims.verdict == "refuted"]
    assert list(zip(refuted.outcome, refuted.claim, strict=True)) == [
        ("sd", "0.50"),
        ("sd", "0.33"),
        ("sd", "0.20"),
    ]
    assert (claims.verdict == "holds").sum() == 100


def test_the_perfect_game_is_confirmed_by_splitting_and_labelled_so():
    run = rollmill.run("perfect-game")
    row = run.results.iloc[0]
    assert (row.method, row.verdict, run.results["count"].isna()[0]) == (
        "splitting",
        "agrees",
        True,
    )
    assert (row.ci_high - row.ci_low) / 2 < 0.02 * row.exact
    assert row.estimate == pytest.approx(4.6692915e-19, rel=0.02, abs=0)
    assert (run.claims.verdict[0], run.claims.simulation[0]) == ("refuted", "rejects")
    text = " ".join(repr(run).split())
    assert "weighted estimates by splitting" in text
    assert "years for one" in text


def test_a_near_miss_takes_a_billion_turns_to_reject():
    claim = {"metric": "matches", "outcome": 5, "value": "4.610%"}
    few, many = (judged(claim, trials=trials).iloc[0] for trials in (1e7, 1e9))
    assert (few.verdict, few.simulation, many.simulation) == ("refuted", "consistent", "rejects")
    assert few.off_by == pytest.approx(0.00155, rel=0.01)
    assert 3e8 < few.trials_to_tell < 1e9


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"value": "4.6%"}, "holds"),
        ({"value": "4.603%"}, "holds"),
        ({"value": "4.6030%"}, "refuted"),
        ({"value": "1 in 22"}, "holds"),
        ({"value": "1 in 22.0"}, "refuted"),
        ({"value": "1 in 22.0", "within": "2%"}, "holds"),
        ({"value": "150%"}, "refuted"),
        ({"value": "0/1"}, "refuted"),
        ({"value": 0}, "refuted"),
        ({"value": "0.0"}, "holds"),
        ({"formula": "347897/7558272 + 1e-30"}, "refuted"),
        ({"formula": "347897/7558272 * sqrt(2)**2 / 2"}, "holds"),
        ({"value": "0.598", "times": 13}, "holds"),
    ],
)
def test_a_value_holds_to_its_digits_and_a_formula_exactly(claim, verdict):
    row = judged({"metric": "matches", "outcome": 5} | claim).iloc[0]
    assert row.verdict == verdict
    assert math.isnan(row.trials_to_tell) == (verdict == "holds")


def test_one_formula_is_checked_across_a_sweep_and_its_outcomes():
    formula = "comb(dice, outcome) * hit**outcome * (1 - hit)**(dice - outcome)"
    claim = {"metric": "matches", "formula": formula, "let": {"hit": "1 - (5/6)**rolls"}}
    sweep = {"rolls": [1, 4], "dice": [2, 3], "sides": [6, 7]}
    claims = judged(claim, strategy="target", sweep=sweep)
    assert len(claims) == 2 * 2 * (3 + 4)
    assert list(claims.verdict == "holds") == list(claims.sides == 6)
    assert set(claims[claims.sides == 6].simulation) == {"consistent"}


@pytest.mark.parametrize(
    ("statistic", "right", "wrong"),
    [("mean", "2", "2.1"), ("sd", "1.155", "1.20"), ("min", "0", "1"), ("max", "4", "3")],
)
def test_statistics_are_judged_both_ways(statistic, right, wrong):
    for value, expected in (right, ("holds", "consistent")), (wrong, ("refuted", "rejects")):
        row = judged({"metric": "total", "statistic": statistic, "value": value}, "thumbs").iloc[0]
        assert (row.verdict, row.simulation) == expected


def test_without_an_exact_answer_the_simulation_decides(monkeypatch):
    monkeypatch.setattr("rollmill.games.cards.exact.MOST_STEPS", 0)
    verdicts = [
        judged({"outcome": 0, "value": value}, "cards").verdict[0]
        for value in ("66%", "65.9%", "60%")
    ]
    assert verdicts == ["holds", "undecided", "refuted"]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"outcome": 5, "value": "1%"}, "say which metric"),
        ({"metric": "matches", "value": "1%"}, "say what it is about"),
        ({"metric": "matches", "outcome": 5}, "either a value"),
        ({"metric": "reached-on", "statistic": "mean", "value": "1"}, "not a numeric metric"),
        (
            {"metric": "matches", "outcome": 5, "formula": "P", "let": {"p": "1"}},
            'Did you mean "p"',
        ),
        (
            {"metric": "matches", "outcome": 5, "formula": "1", "let": {"rolls": "1"}},
            "has a meaning",
        ),
    ],
)
def test_an_unclear_claim_is_refused(claim, message):
    with pytest.raises(ConfigError, match=message):
        judged(claim)


@pytest.mark.parametrize(
    ("game", "key", "values", "wanted", "cells"),
    [
        ("thumbs", "raises", [[1, 2, 1], [1, 1, 1]], [1, 1, 1], 1),
        ("thumbs", "players", [2, 3, 4], [2, "4"], 2),
        ("thumbs-match", "strategy", [["mixed", "informed"], "mixed"], ["Mixed", "informed"], 1),
        ("thumbs-match", "strategy", ["informed", "mixed"], ["mixed", "informed"], 2),
    ],
)
def test_where_takes_a_list_as_one_value_if_a_cell_has_it(game, key, values, wanted, cells):
    metric = "total" if game == "thumbs" else "winner"
    claim = {"where": {key: wanted}, "metric": metric, "outcome": 1, "value": "1%"}
    assert len(judged(claim, game, trials=1, sweep={key: values})) == cells


def test_a_claimed_deviation_is_set_beside_that_of_the_trials():
    claim = {"metric": "total", "statistic": "sd", "value": "1"}
    run = rollmill.run("thumbs", claim=[claim], trials=10, records=10)
    assert run.claims.estimate[0] == pytest.approx(run.records().total.std(ddof=0))
