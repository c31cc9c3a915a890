"""The explorer in machine code, against a walk over all paths and against the CPython solver."""

import math
import os
from fractions import Fraction
from types import FunctionType

import pytest

import rollmill
from every_path import assert_agrees, walked
from games.own.exploring import solved, states_of
from generated_games import Writer
from rollmill.compiler.llvm import budget as compiling
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.explorer.listing import UnexplorableError
from rollmill.solver.limits import Stopped

# `make check-explorer` raises it.
RANDOM_GAMES = int(os.environ.get("ROLLMILL_RANDOM_GAMES", "8"))


def test_a_float_chance_is_read_as_the_simplest_fraction():
    def play(chance):
        return chance.choice([0, 2, 4], [0.7, 0.2, 0.1]) + chance.coin(1 / 3)

    chances = solved(play).distributions["result"].chances
    assert (chances["0"], chances["5"]) == (Fraction(7, 15), Fraction(1, 30))


def test_random_games_match_their_paths_and_the_other_solver(here):
    checked = 0
    for seed in range(1000, 1000 + RANDOM_GAMES):
        file = here / f"game_{seed}.py"
        # Recursion that draws is left to the other solver.
        file.write_text(Writer(seed).game().replace(" run(chance, 2)", " chance.die(2)"))
        names = {"__name__": file.stem}
        FunctionType(compile(file.read_text(), file, "exec"), names)()
        walk = walked(names["play"], most_paths=800)
        if not walk.counted or walk.unwalked:
            continue
        try:
            solution = solved(names["play"], "x", "y")
        except UnexplorableError:
            continue
        assert_agrees(solution, walk)
        assert solution.distributions == solve_function(names["play"], {}).distributions, seed
        checked += 1
    assert checked >= RANDOM_GAMES // 3


def two_names_for_one_list(chance):
    mine = [0]
    theirs = mine if chance.coin() else [0]
    mine[0] += chance.die(2)
    chance.die(2)
    return theirs[0]


def a_total_that_is_sometimes_lost(chance):
    total = 0
    for _ in range(3):
        die = chance.die(3)
        total = 0 if die == 1 else total + die
    return total


def totals_with_factors(chance):
    wins = losses = 0
    for _ in range(3):
        if chance.coin(0.25):
            wins += 1
        else:
            losses += chance.die(2)
    return 5 * wins - losses + 7


def cards_read_twice(chance):
    cards = chance.shuffled([1, 1, 2, 3, 3])
    first = cards[1]
    cards[0] = cards[4]
    return 100 * first + 10 * cards[1] + cards[0] + cards[4] * chance.die(2)


def cards_from_the_front(chance):
    cards = chance.shuffled([1, 1, 2, 3, 3])
    return cards.pop(0) * cards.pop(0) - cards[-1]


def a_deck_that_is_counted(chance):
    deck = chance.deck([1, 1, 2, 3])
    deck.put_back(deck.draw() % 2 + 1)
    return 10 * deck.count(1) + deck.draw()


def weights_that_can_be_zero(chance):
    die = chance.die(3)
    heads = chance.coin((die - 1) / 2)
    return chance.choice([0, die, 4], [0, die - 1, 1 + heads])


def many_dice(chance):
    return chance.dice(3, chance.die(2) + 1)[1]


@pytest.mark.parametrize(
    "game",
    [
        *(two_names_for_one_list, a_total_that_is_sometimes_lost, totals_with_factors),
        *(cards_read_twice, cards_from_the_front, a_deck_that_is_counted),
        *(weights_that_can_be_zero, many_dice),
    ],
)
def test_a_game_has_the_chances_of_its_paths(game):
    assert_agrees(solved(game), walked(game))


def until_a_six(chance):
    throws = 1
    while chance.die() != 6:
        throws += 1
    return throws


def test_an_endless_count_takes_no_states_and_has_an_exact_mean():
    assert states_of(until_a_six) == 3
    moments = solved(until_a_six).moments["result"]
    assert (moments.mean, moments.variance) == (6, 30)


def first_ace(chance):
    for place, card in enumerate(chance.shuffled([rank for rank in range(13)] * 2)):  # noqa: C416
        if card == 0 or place == 3:
            return place
    raise AssertionError


def test_a_shuffled_pack_keeps_no_order_of_the_cards_that_are_gone():
    # Multisets of up to three of the twelve other ranks, where their orders would be 1,873.
    assert states_of(first_ace) < 470
    assert solved(first_ace).distributions["result"].chances["1"] == Fraction(24 * 2, 26 * 25)


def wide_total(chance):
    gain = 0
    while chance.die(50) > 1:
        gain += 10**6 * chance.die(3) + chance.die(1000)
    return gain


def test_a_total_with_too_many_values_still_has_its_mean_checked():
    run = rollmill.run(wide_total, trials=10**5, workers=1, ask="mean(result)", solve="3s")
    row = run.answers.iloc[0]
    assert (row.exact_fraction, row.verdict) == (str(49 * Fraction(4_001_001, 2)), "agrees")


def ruin(chance):
    money = 1000
    while 0 < money < 2000:
        money += chance.choice([-1, 1], [499, 501])
    return money > 0


def test_a_long_chain_is_solved_in_floats_to_ten_digits():
    chance = solved(ruin).distributions["result"].chances["yes"]
    assert math.isclose(chance, 1 / (1 + (499 / 501) ** 1000), rel_tol=1e-11)


def boundless(chance):
    place = 1
    while place:
        place += chance.die(3) - 2
    return True


def test_the_budget_ends_the_search_and_names_the_cause():
    solution = solved(boundless, budget=Budget(Allowance(seconds=100, memory=10**8)))
    assert solution.gave_up
    assert "`place` has the most values" in solution.obstacle


def test_a_request_to_stop_ends_the_search():
    with pytest.raises(Stopped):
        solved(boundless, budget=Budget(Allowance(seconds=100), stopped=lambda: True))


def test_a_request_to_stop_is_obeyed_before_a_large_step_is_compiled(monkeypatch):
    def never(*_):
        pytest.fail("it was compiled")

    monkeypatch.setattr(compiling, "_SMALL_LINES", 0)
    monkeypatch.setattr(compiling, "cached_code", lambda *_: None)
    monkeypatch.setattr(compiling, "MachineCode", never)
    with pytest.raises(Stopped):
        solved(boundless, budget=Budget(stopped=lambda: True))


def may_never_end(chance):
    place = chance.die(2)
    while place == 1:
        chance.coin()
    return place


def test_a_game_that_may_never_end_has_no_answer():
    assert solved(may_never_end).obstacle == "a trial may never end"
