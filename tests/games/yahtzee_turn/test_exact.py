from collections import Counter
from fractions import Fraction
from math import comb

import icepool
import pytest

from helpers import chances, shares

TURN = "yahtzee-turn"


def high_dice(turn):
    return [die for die in turn.dice if die > turn.sides - turn.rolls_left - len(turn.held)]


@pytest.mark.parametrize(
    ("dice", "sides", "rolls"), [(5, 6, 3), (10, 6, 20), (5, 20, 20), (5, 6, 1000)]
)
def test_target_is_binomial(dice, sides, rolls):
    hit = 1 - Fraction(sides - 1, sides) ** rolls
    expected = {str(k): comb(dice, k) * hit**k * (1 - hit) ** (dice - k) for k in range(dice + 1)}
    assert (
        chances(TURN, "matches", strategy="target", dice=dice, sides=sides, rolls=rolls) == expected
    )


@pytest.mark.parametrize(("dice", "sides"), [(4, 4), (5, 6), (7, 3)])
def test_abandon_matches_icepool(dice, sides):
    def roll_again(size):
        held = size if size > 1 else 0
        thrown = icepool.d(sides).pool(dice - held).expand()
        return thrown.map(lambda rest: max(Counter((1,) * held + tuple(rest)).values()), star=False)

    die = icepool.Die([0]).map(roll_again, repeat=3)
    expected = {str(size): die.probability(size) for size in die}
    assert chances(TURN, "matches", dice=dice, sides=sides) == expected


def test_a_users_strategy_matches_brute_force():
    class View:
        sides = 3

    matches, reached = Counter(), Counter()

    def play(held, roll, first, weight):
        for throw in icepool.d(3).pool(3 - len(held)).expand().items():
            dice = tuple(sorted(held + tuple(throw[0])))
            chance = weight * Fraction(throw[1], 3 ** (3 - len(held)))
            shown = first or (roll if len(set(dice)) == 1 else None)
            if roll == 3:
                matches[max(map(dice.count, dice))] += chance
                reached[shown or "never"] += chance
            else:
                View.dice, View.held, View.rolls_left = dice, held, 3 - roll
                play(tuple(high_dice(View)), roll + 1, shown, chance)

    play((), 1, None, 1)
    assert chances(TURN, "matches", strategy=high_dice, dice=3, sides=3) == shares(matches)
    assert chances(TURN, "reached-on", strategy=high_dice, dice=3, sides=3) == shares(reached)


@pytest.mark.parametrize(
    ("goal", "best"),
    [
        ("yahtzee", "347897/7558272"),
        ("three-of-a-kind", "234053/314928"),
        ("four-of-a-kind", "2197897/7558272"),
        ("full-house", "5485535/15116544"),
        ("small-straight", "753572225/1224440064"),
        ("large-straight", "319695199/1224440064"),
    ],
)
def test_optimal_reaches_the_best_chance_of_each_goal(goal, best):
    assert 1 - chances(TURN, "reached-on", strategy="optimal", goal=goal)["never"] == Fraction(best)


def test_with_a_face_only_that_face_meets_the_goal():
    missed = chances(TURN, "reached-on", strategy="optimal", face=2)["never"]
    assert 1 - missed == Fraction(91**5, 6**15)
