from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from math import comb

import icepool
import pytest

import rollmill
from helpers import chances, prepare, recorded, shares
from rollmill import ConfigError


def first_tier(tiers, main, bonus):
    for tier in tiers:
        needed = [*map(int, tier.split("+")), 0]
        if main == needed[0] and bonus >= needed[1]:
            return tier
    return "none"


@pytest.mark.parametrize("tiers", [["3", "2+1", "2", "0+2"], ["2+0", "1+1", "1", "0+1"]])
def test_bonus_balls_match_brute_force(tiers):
    ways = Counter(
        first_tier(tiers, sum(ball < 3 for ball in balls[:3]), sum(ball < 3 for ball in balls[3:]))
        for balls in permutations(range(8), 5)
    )
    pools = [{"size": 8, "pick": 3, "bonus": 2}]
    assert chances("lottery", "tier", pools=pools, tiers=tiers) == shares(ways)


def test_a_tier_with_one_bonus_ball_is_won_with_either_or_both():
    figures = {"5+1": "1 in 29,602", "5": "1 in 3,430", "3+1": "1 in 87"}
    experiment = {
        "game": "lottery",
        "pools": [{"size": 45, "pick": 7, "bonus": 2}],
        "tiers": ["7", "6+1", "6", "5+1", "5", "4", "3+1"],
        "claim": [{"outcome": tier, "value": value} for tier, value in figures.items()],
    }
    run = rollmill.run({"experiment": [experiment]}, trials=1e6)
    assert list(run.claims.verdict) == ["holds"] * 3
    # Counts that were saved under this id gave a ticket with both balls a lower tier.
    assert run.results.cell[0] != "0fa3be84f9cd07bd"


def test_a_tier_with_more_bonus_balls_wins_wherever_it_is_listed():
    assert chances("lottery", "tier", tiers=["6+0", "6+1"]) == chances(
        "lottery", "tier", tiers=["6+1", "6+0"]
    )


def test_keno_matches_icepool():
    die = icepool.Deck({1: 10, 0: 70}).deal(20).sum()
    pools = [{"size": 80, "pick": 10, "drawn": 20}]
    found = chances("lottery", "tier", pools=pools, tiers=list(range(11)))
    assert found == {str(matches): die.probability(matches) for matches in die}


def test_prizes_give_return_to_player_and_house_edge():
    params = {"pools": [{"size": 5, "pick": 2}], "tiers": [2, 1], "prizes": {2: 12, "1": 0.5}}
    assert chances("lottery", "payout", **params) == {
        "0": Fraction(3, 10),
        "0.5": Fraction(6, 10),
        "12": Fraction(1, 10),
    }
    run = rollmill.run("lottery", price=2, trials=1e6, **params)
    row = run.summary.iloc[0]
    assert (row.exact_mean, row.exact_return_to_player, row.exact_house_edge) == (1.5, 0.75, 0.25)
    assert row.return_to_player == pytest.approx(0.75, abs=0.01)
    assert "return to player 75%" in repr(run)


def test_a_uk_lotto_line_plays_two_rounds():
    no_prize = Fraction(comb(53, 6) + 6 * comb(53, 5), comb(59, 6))
    assert chances("lottery", "tier", preset="uk-lotto")["none"] == no_prize**2
    assert chances("lottery", "tier", preset="uk-lotto", rounds=1)["none"] == no_prize
    one, two = (prepare("lottery", preset="uk-lotto", rounds=rounds) for rounds in (1, None))
    assert one.identity != two.identity


def test_a_figure_for_one_round_gets_a_hint(tmp_path):
    claims = [
        {"ask": "tier != none", "value": "1 in 4.9"},
        {"outcome": "6", "value": "1 in 45,057,474"},
        {"ask": "tier != none", "value": "1 in 9.3"},
        {"ask": "tier != none", "value": "1 in 20"},
    ]
    config = {"experiment": [{"game": "lottery", "preset": "uk-lotto", "claim": claims}]}
    judged = rollmill.run(config, trials=1e5, out=tmp_path).claims
    assert list(judged.verdict) == ["holds", "refuted", "refuted", "refuted"]
    assert ["rounds = 1" in str(hint) for hint in judged.hint] == [False, True, True, False]


@pytest.mark.parametrize("consolation", [0, 1])
def test_rounds_keep_the_best_tier_and_add_up_the_prizes(tmp_path, consolation):
    paid = {"2": 12, "1": 5, "none": consolation}
    params = {"pools": [{"size": 5, "pick": 2}], "tiers": [2, 1], "prizes": paid, "rounds": 3}
    tickets = list(product(["2", *["1"] * 6, *["none"] * 3], repeat=3))
    best = Counter(min(won, key=list(paid).index) for won in tickets)
    totals = Counter(sum(map(paid.get, won)) for won in tickets)
    assert chances("lottery", "tier", **params) == shares(best)
    assert chances("lottery", "payout", **params) == shares(totals)
    for row in recorded(tmp_path, "lottery", **params):
        won = [str(sum(matched) or "none") for matched in row["matched"]]
        assert row["tier"] == min(won, key=list(paid).index)
        assert float(row["payout"]) == sum(map(paid.get, won))


def test_chances_count_tickets():
    solved = prepare("lottery", preset="powerball").solve().distributions["tier"]
    assert (solved.cases, solved.chances["5+0"] * solved.cases) == (292_201_338, 25)


@pytest.mark.parametrize(("preset", "main"), [("finnish-lotto", 7), ("euromillions", 5)])
def test_recorded_balls_give_the_recorded_tier(tmp_path, preset, main):
    tiers = prepare("lottery", preset=preset).params["tiers"]
    rows = recorded(tmp_path, "lottery", 20_000, preset=preset)
    expected = [
        first_tier(tiers, sum(row["matched"][:main]), sum(row["matched"][main:])) for row in rows
    ]
    assert [row["tier"] for row in rows] == expected
    assert len(set(expected)) > 3


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"pools": [{"size": 6, "pick": 6, "bonus": 1}], "tiers": [6]}, "cannot take 7 balls"),
        ({"tiers": ["8"]}, "can never be won"),
        ({"tiers": ["7+1"]}, "can never be won"),
        ({"tiers": ["6", "6+1"]}, "earlier tier"),
        ({"tiers": ["six"]}, "expected a tier"),
        ({"prizes": {"2": 5}}, 'unknown tier "2"'),
        ({"rounds": 0}, "rounds"),
        ({"rounds": 100, "prizes": {"7": 1e6, "6+1": 10_007, "5": 53, "4": 1}}, "different totals"),
        ({"price": 1}, "needs prizes"),
        ({"pools": [{"size": 9, "pick": 2}]}, "needs tiers"),
        ({"preset": "uk-lotto", "pools": [{"size": 9, "pick": 2}]}, "not both"),
    ],
)
def test_impossible_lotteries_are_refused(params, message):
    with pytest.raises(ConfigError, match=message):
        prepare("lottery", **params)
