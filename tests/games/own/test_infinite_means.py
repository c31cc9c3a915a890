"""Results with no largest value, whose mean may be finite, infinite or undefined."""

import math

import pytest

import rollmill
from games.own.exploring import program_of, solved
from rollmill.games.own.solvers import solved_by_either
from rollmill.solver.budget import Allowance, Budget


def st_petersburg(chance):
    pot = 2
    while chance.coin():
        pot *= 2
    return pot


def st_petersburg_by_flips(chance, heads=0.5):
    flips = 1
    while chance.coin(heads):
        flips += 1
    return 2**flips


@pytest.mark.parametrize("game", [st_petersburg, st_petersburg_by_flips])
def test_an_infinite_mean_is_said_to_be_one(game):
    run = rollmill.run(game, trials=1000, workers=1, ask="mean(result)")
    assert math.isnan(run.answers.exact[0])
    assert "infinite" in run.answers.note[0]
    assert "The mean of result is infinite" in repr(run)


def test_a_mean_that_only_just_exists_is_exact():
    row = rollmill.exact(st_petersburg_by_flips, heads=0.49, ask="mean(result)").iloc[0]
    assert row.exact_fraction == "51/1"


def the_house_pays(chance):
    pot = 2
    while chance.coin():
        pot += pot
    return 10 - pot


def a_power_less_a_fee(chance):
    flips = 0
    while chance.die(4) == 1:
        flips += 1
    return 5 * 3 ** (flips + 1) - 10


def interest_and_savings(chance):
    money = 1
    while chance.coin():
        money = money * 1.5 + 1
    return money


def doubles_after_each_loss(chance):
    stake, profit = 1, 0
    while chance.coin():
        profit -= stake
        stake *= 2
    return profit + stake


def doubles_and_changes_sides(chance):
    pot = 1
    while chance.coin():
        pot *= -2
    return pot


@pytest.mark.parametrize(
    ("game", "mean"),
    [
        (the_house_pays, -math.inf),
        (a_power_less_a_fee, 35),
        (interest_and_savings, 4),
        # Its gains and its losses both have an infinite mean.
        (doubles_and_changes_sides, None),
    ],
)
def test_the_mean_of_a_result_that_is_scaled_along_the_way(game, mean):
    found = solved_by_either(program_of(game), Budget()).moments.get("result")
    assert (found and found.mean) == mean


def test_a_result_whose_parts_both_grow_is_not_called_infinite():
    solution = solved_by_either(program_of(doubles_after_each_loss), Budget())
    assert solution.distributions["result"].chances.keys() == {"1"}
    assert all(each.mean == 1 for each in solution.moments.values())


def bets_until_broke(steps, weights=None, goal=None):
    def play(chance):
        money, bets = 3, 0
        while money > 0 and (goal is None or money < goal):
            money += chance.choice(steps, weights)
            bets += 1
        return bets

    return play


@pytest.mark.parametrize(
    ("game", "is_infinite"),
    [
        (bets_until_broke((-1, 1)), True),
        (bets_until_broke((-1, 2), (2, 1)), True),
        (bets_until_broke((-1, 1), (19, 18)), False),
        (bets_until_broke((-1, 1), goal=10**9), False),
    ],
)
def test_only_a_fair_walk_with_no_far_end_lasts_infinitely_long_on_average(game, is_infinite):
    solution = solved(game, budget=Budget(Allowance(memory=5 * 10**7)))
    expected = {"result": math.inf} if is_infinite else {}
    assert {name: each.mean for name, each in solution.moments.items()} == expected
