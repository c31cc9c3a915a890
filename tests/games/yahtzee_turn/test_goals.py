"""The kernels and the exact answer judge dice by one function, so it is checked from outside."""

from itertools import permutations, product

import pytest

from helpers import chances, prepare
from rollmill.games.yahtzee_turn.rules import GOALS, TurnRules

TURN = "yahtzee-turn"


def meets(goal, dice, face):
    sizes = [dice.count(each) for each in range(1, 8)]
    group = dice.count(face) if face else max(sizes)
    faces = "".join("x" if size else "." for size in sizes)
    return {
        "yahtzee": group == len(dice),
        "four-of-a-kind": group >= 4,
        "three-of-a-kind": group >= 3,
        "full-house": any(a >= 3 and b >= 2 for a, b in permutations(sizes, 2)),
        "small-straight": "xxxx" in faces,
        "large-straight": "xxxxx" in faces,
    }[goal]


@pytest.mark.parametrize(("dice", "sides", "face"), [(5, 6, None), (5, 6, 2), (6, 7, None)])
def test_every_hand_meets_the_goals_that_a_player_would_say(dice, sides, face):
    hands = {tuple(sorted(hand)) for hand in product(range(1, sides + 1), repeat=dice)}
    for goal in GOALS:
        rules = TurnRules(dice, sides, face, goal)
        assert set(filter(rules, hands)) == {hand for hand in hands if meets(goal, hand, face)}


@pytest.mark.parametrize(
    ("goal", "throws"),
    [
        ("yahtzee", 6),
        ("four-of-a-kind", 156),
        ("three-of-a-kind", 1656),
        ("full-house", 300),
        ("small-straight", 1200),
        ("large-straight", 240),
    ],
)
def test_one_roll_meets_each_goal_in_the_textbook_number_of_throws(goal, throws):
    assert chances(TURN, "reached-on", rolls=1, goal=goal)["1"] * 7776 == throws


@pytest.mark.parametrize(
    ("params", "note"),
    [
        ({"goal": "large-straight"}, "abandon ignores goal = large-straight; strategy = optimal"),
        ({"face": 6}, "abandon ignores face = 6; strategy = target"),
        ({"face": 6, "goal": "full-house", "strategy": "stick"}, "strategy = optimal"),
        ({"goal": "small-straight", "strategy": "target"}, "target ignores goal"),
    ],
)
def test_a_strategy_that_ignores_what_is_measured_gets_a_note(params, note):
    (found,) = prepare(TURN, **params).notes
    assert note in found


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"face": 6, "strategy": "target", "goal": "four-of-a-kind"},
        {"goal": "large-straight", "strategy": "optimal"},
        {"goal": "large-straight", "rolls": 1},
    ],
)
def test_a_strategy_that_suits_or_makes_no_move_gets_none(params):
    assert not prepare(TURN, **params).notes
