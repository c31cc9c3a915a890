from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from games.yahtzee_game.scorecard import (
    LOWER,
    UPPER,
    Scorecard,
    assert_follows_the_rules,
    assert_simulation_agrees,
    exact_chances,
    exact_mean,
    prepare,
    recorded_games,
    stream,
)
from rollmill import ConfigError
from rollmill.games.yahtzee_game import players
from rollmill.games.yahtzee_game.solving import points


def card(*written):
    """Take the points of each box in order, or None if it is open."""
    boxes = zip([*UPPER, *LOWER, "pair", "two-pairs"], written, strict=False)
    return {box: points for box, points in boxes if points is not None}


_ = None
ONLY_FULL_HOUSE = card(1, 0, 0, 12, 10, 0, 21, 15, _, 30, 0, 0, 23)
FOUR_OPEN = card(3, _, _, 8, _, 6, 19, _, 0, 0, 0, 50, 22)
TWO_BONUSES = {"filled": card(2, _, 6, 20, 10, 12, _, 0, _, 30, 0, 50, 17), "bonus": 200}
YATZY_CARD = card(0, 10, _, 20, 10, 6, 9, 0, _, 0, 0, 50, 21, 12, 0)
NEARLY_PERFECT = {"filled": card(5, 10, 15, 20, 25, 30, 30, 30, 25, _, _, 50, 30), "bonus": 1000}


# The worths are from yatzy-solver 1.0.0.
@pytest.mark.parametrize(
    ("position", "moves", "worths"),
    [
        ({"showing": 33356}, 28, {"keep 3 3 3": 259.64604, "keep 3 3 3 5": 256.21882}),
        ({"showing": 11666}, 24, {"keep 6 6 6": 265.11336, "score full-house": 253.90919}),
        (
            {"showing": 23446, "rolls_left": 0},
            13,
            {"score chance": 238.95832, "score fours": 237.44436},
        ),
        (
            {"showing": 23446, "rolls_left": 1, "filled": {"ones": 3, "sixes": 24, "chance": 22}},
            33,
            {"keep 4 4": 240.69647, "keep 2 3 4": 240.65158},
        ),
        (
            {"showing": 22222, "rolls_left": 1, **TWO_BONUSES},
            6,
            {"score twos": 492.44471, "keep none": 385.87367},
        ),
        (
            {"rules": "free-joker", "showing": 33333, "rolls_left": 1, "filled": ONLY_FULL_HOUSE},
            6,
            {"score full-house": 137, "keep 3 3 3 3": 116.16667},
        ),
        (
            {"rules": "no-joker", "showing": 33333, "rolls_left": 1, "filled": ONLY_FULL_HOUSE},
            6,
            {"keep 3 3 3": 115.47222, "keep 3 3 3 3": 112},
        ),
        (
            {"rules": "no-joker", "showing": 44444, "filled": FOUR_OPEN},
            9,
            {"score four-of-a-kind": 262.71926, "score twos": 247.81909},
        ),
        (
            {"rules": "plain", "showing": 44444, "filled": FOUR_OPEN},
            9,
            {"keep 4 4 4 4": 153.56710, "score fives": 129.61903},
        ),
        (
            {"rules": "yatzy", "showing": 22344, "rolls_left": 1, "filled": YATZY_CARD},
            19,
            {"keep 3": 150.27413, "keep 2 2 4 4": 150.25030},
        ),
    ],
)
def test_moves_are_worth_what_another_solver_says(position, moves, worths):
    ranked = prepare(**position).advise().ranked()
    found = {move: exact for move, exact, _ in ranked}
    assert (len(ranked), ranked[0].move) == (moves, next(iter(worths)))
    assert {move: found[move] for move in worths} == pytest.approx(worths, abs=5e-6)


@pytest.mark.parametrize("strategy", ["optimal", "greedy", "chase", "perfect"])
@pytest.mark.parametrize("rolls_left", [0, 1, 2])
def test_advice_exact_answers_and_dice_agree_after_every_move(strategy, rolls_left):
    position = {"strategy": strategy, "showing": 22566, "rolls_left": rolls_left, **TWO_BONUSES}
    worths = prepare(**position).advise().worths
    for move in list(worths)[1::2]:
        setup = prepare(**position, move=move)
        assert exact_mean(setup) == pytest.approx(worths[move], abs=1e-9)
        assert_simulation_agrees(setup, 20_000)


@pytest.mark.parametrize("rolls_left", [0, 1, 2])
def test_left_to_itself_optimal_makes_the_best_move(rolls_left):
    setup = prepare(showing=22566, rolls_left=rolls_left, filled=FOUR_OPEN)
    assert exact_mean(setup) == pytest.approx(max(setup.advise().worths.values()), abs=1e-9)
    assert_simulation_agrees(setup, 20_000)


def test_the_last_turn_for_chance_is_worth_what_each_die_is():
    # A die is worth 3.5 with one throw, 4.25 with two and 14/3 with three.
    filled = card(3, 6, 9, 12, 15, 18, 0, 0, 25, 30, 40, 0)
    so_far = 63 + 35 + 95
    assert exact_mean(prepare(filled=filled)) == pytest.approx(so_far + 5 * 14 / 3)
    setup = prepare(filled=filled, showing=12456, move="keep 1 6")
    assert exact_mean(setup) == pytest.approx(so_far + 6 + 3.5 + 3 * 4.25)
    assert exact_chances(setup, "box:sixes")[18] == exact_chances(setup, "upper-bonus")["yes"] == 1


@pytest.mark.parametrize(
    ("position", "dice", "held"),
    [
        ({}, [], []),
        ({"showing": 22566, "move": "keep 2 5"}, [[2, 2, 5, 6, 6]], [[2, 5]]),
        ({"showing": 22566, "rolls_left": 1, "move": "keep 6"}, [[], [2, 2, 5, 6, 6]], [[], [6]]),
        ({"showing": 55555, "rolls_left": 0}, [[], [], [5] * 5], [[], []]),
        ({"showing": 22566, "move": "score twos"}, [[2, 2, 5, 6, 6]] * 3, [[2, 2, 5, 6, 6]] * 2),
    ],
)
def test_recorded_games_go_on_from_the_start_by_the_rules(position, dice, held):
    for game in recorded_games(prepare(**TWO_BONUSES, **position))[:500]:
        assert game["dice"][0][: len(dice)] == dice
        assert game["held"][0][: len(held)] == held
        assert_follows_the_rules(game, Scorecard("official", dict(TWO_BONUSES["filled"]), 200))


def test_chase_stays_with_a_pair_among_dice_that_the_player_kept():
    games = recorded_games(prepare(strategy="chase", showing=23446, move="keep 2 3"))
    for game in games[:300]:
        shown = game["dice"][0][1]
        size, _, face = max((shown.count(die), die in (2, 3), die) for die in shown)
        assert game["held"][0][1] == ([face] * size if size > 1 else [])


def test_perfect_plays_on_for_1575_while_the_card_allows_it():
    any_yahtzee = Fraction(347897, 7558272)
    position = {"strategy": "perfect", **NEARLY_PERFECT, "showing": 33356}
    chance = float(Fraction(121, 1296) * any_yahtzee)
    assert exact_chances(prepare(**position), "score")[1575] == pytest.approx(chance)
    splitting = prepare(**position, method="splitting")
    estimate = splitting.play(stream(), 2**16).pooled("score", "1575").estimate
    assert estimate == pytest.approx(chance, rel=0.1)
    spoilt = prepare(**position | {"bonus": 900}, method="splitting")
    assert spoilt.play(stream(), 1000).pooled("score", "1575").estimate == 0


def test_a_position_does_not_solve_the_game_again(monkeypatch):
    prepare().compile()
    players._recent_policy.cache_clear()
    monkeypatch.setattr(points, "_solve", lambda *_, **__: pytest.fail("it was solved again"))
    setup = prepare(showing=12345, filled=FOUR_OPEN)
    assert exact_mean(setup) == pytest.approx(max(setup.advise().worths.values()))


def test_what_a_thread_played_before_leaves_no_trace_in_the_counts():
    setups = [
        prepare(strategy="greedy", filled=filled, showing=23446, move=move)
        for filled in (FOUR_OPEN, FOUR_OPEN | {"ones": 2}, ONLY_FULL_HOUSE)
        for move in ("keep 4 4", "keep none")
    ]
    for setup in setups:
        with ThreadPoolExecutor(1) as fresh_thread:
            expected = fresh_thread.submit(setup.play, stream(), 5000).result()
        assert setup.play(stream(), 5000) == expected


def test_a_start_has_one_identity_however_it_is_typed():
    spellings = [
        {"showing": [6, 3, 5, 3, 3], "move": "Keep 333", "filled": {"Full House": 25, "ones": 3}},
        {"showing": "3,3,3,5,6", "move": "hold 3 3 3", "filled": {"ones": "3", "full_house": 25}},
        {
            "showing": 33356,
            "move": "keep 3, 3, 3",
            "filled": card(3, *[_] * 7, 25),
            "rolls_left": 2,
        },
    ]
    assert len({repr(prepare(**each).identity) for each in spellings}) == 1
    neutral = {"rules": "official", "strategy": "optimal", "method": "plain"}
    assert prepare(filled={}, bonus=0, rolls_left=3).identity == neutral


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"filled": {"sixes": 7}}, "filled: sixes cannot hold 7, only 0, 6, 12, 18, 24 or 30"),
        ({"filled": {"full-house": 24}}, "full-house cannot hold 24, only 0 or 25"),
        ({"filled": {"chance": 0}}, "chance cannot hold 0, only 5 to 30"),
        ({"filled": {"pair": 4}}, 'only rules = "yatzy" has the box "pair"'),
        ({"filled": {"pair": 5}, "rules": "yatzy"}, "pair cannot hold 5"),
        ({"filled": {"chnce": 9}}, 'Did you mean "chance"'),
        ({"filled": "ones"}, "filled: expected boxes and points"),
        ({"filled": ONLY_FULL_HOUSE | {"full-house": 0}}, "filled: the card is full"),
        ({"bonus": 100}, "bonus: is only earned with 50 in yahtzee"),
        ({"bonus": 100, "filled": {"yahtzee": 0, "ones": 5}}, "only earned with 50 in yahtzee"),
        ({"bonus": 35, "filled": FOUR_OPEN}, "multiple of 100, not 35"),
        ({"bonus": 100, "filled": {"yahtzee": 50, "ones": 3}}, "allow 0 at most"),
        ({"bonus": 200, "filled": {"yahtzee": 50, "ones": 5}}, "allow 100 at most"),
        ({"bonus": 100, "filled": {"yahtzee": 50, "chance": 30}}, "allow 0 at most"),
        ({"bonus": 100, "filled": FOUR_OPEN, "rules": "plain"}, "has no Yahtzee bonus"),
        ({"filled": {"ones": 2, "aces": 3}}, '"ones" is given twice'),
        ({"showing": 3335}, "showing: a hand has 5 dice, not 4"),
        ({"showing": 33357}, "showing: a die with 6 sides has no face 7"),
        ({"showing": "three threes"}, "showing: expected dice such as"),
        ({"showing": 33356, "rolls_left": 3}, "rolls-left: .* from 0 to 2"),
        ({"rolls_left": 1}, "rolls-left: needs the dice"),
        ({"move": "keep 3"}, "move: needs the dice"),
        ({"showing": 33356, "move": "keep 5 5"}, "cannot keep 5 5, since the dice showing are"),
        ({"showing": 33356, "rolls_left": 0, "move": "keep 3"}, "since rolls-left is 0"),
        ({"showing": 33356, "move": "roll"}, 'move: expected "keep 3 3 3"'),
        ({"showing": 33356, "move": "score ones", "filled": FOUR_OPEN}, "ones is already filled"),
        (
            {"showing": 55555, "move": "score twos", "filled": FOUR_OPEN},
            "forces 5 5 5 5 5 into their upper box; choose from fives",
        ),
        (
            {"showing": 44444, "move": "score twos", "filled": FOUR_OPEN},
            "into a lower box; choose from four-of-a-kind",
        ),
    ],
)
def test_an_impossible_position_is_refused_with_the_reason(position, message):
    with pytest.raises(ConfigError, match=message):
        prepare(**position)


def test_the_names_on_a_printed_card_give_the_same_position():
    printed = prepare(filled={"Aces": 3, "3 of a kind": 20}, showing=33356, move="score Yatzy")
    usual = prepare(filled={"ones": 3, "three-of-a-kind": 20}, showing=33356, move="score yahtzee")
    assert printed.identity == usual.identity


@pytest.mark.parametrize(
    ("position", "spoilt"),
    [
        ({}, False),
        ({"bonus": 900}, True),
        ({"showing": 33356, "move": "keep 3 5"}, False),
        ({"showing": 33356, "move": "keep 3 5", "rolls_left": 1}, True),
        ({"showing": 33356, "move": "keep 3 3", "rolls_left": 1}, False),
        ({"showing": 23456, "rolls_left": 0}, True),
        ({"showing": 23456, "move": "score large-straight"}, True),
        ({"showing": 22222, "move": "score large-straight"}, False),
    ],
    ids=str,
)
def test_splitting_says_when_the_perfect_score_is_out_of_reach(position, spoilt):
    setup = prepare(**NEARLY_PERFECT | position, strategy="perfect", method="splitting")
    assert any("out of reach" in note for note in setup.notes) == spoilt
