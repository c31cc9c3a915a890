"""Pools of dice and hands of cards, which are drawn as multisets."""

import math
from collections import Counter
from fractions import Fraction
from types import FunctionType

import pytest

from every_path import assert_agrees, walked
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Budget
from solver.random_pools import pool_game

GAMES_A_BATCH = 20
PACK = [(rank, suit) for rank in range(2, 15) for suit in "SHDC"]
HANDS = math.comb(52, 5)


@pytest.mark.parametrize("batch", range(3))
def test_random_readings_of_random_pools_have_the_chances_of_their_paths(batch, tmp_path):
    for seed in range(batch * GAMES_A_BATCH, (batch + 1) * GAMES_A_BATCH):
        file, names = tmp_path / f"pool_{seed}.py", {}
        file.write_text(pool_game(seed))
        FunctionType(compile(file.read_text(), file, "exec"), names)()
        solution = solve_function(names["play"], {})
        try:
            walk = walked(names["play"])
        except (ValueError, IndexError) as error:
            assert type(error).__name__ in solution.obstacle
        else:
            assert_agrees(solution, walk)


def exploding(chance):
    total = 0
    for _ in range(4):
        total += (roll := chance.die(10))
        if roll < 10:
            break
    return total


def keep_three_of_seven_exploding(chance):
    return sum(sorted(exploding(chance) for _ in range(7))[-3:])


def best_two_of_mixed_dice(chance):
    rolls = [chance.die(sides) for sides in (4, 6, 8, 8, 10, 12, 12)]
    return sum(sorted(roll for roll in rolls if roll > 1)[-2:])


def second_best_ability(chance):
    return sorted(sum(chance.dice(4)[1:]) for _ in range(6))[-2]


def longest_suit(chance):
    deck = chance.deck(PACK)
    suits = [deck.draw()[1] for _ in range(13)]
    return max(suits.count(suit) for suit in "SHDC")


def height_of_the_widest_set(chance):
    counts = Counter(chance.die(10) for _ in range(7))
    width, height = max((n, face) for face, n in counts.items())
    return height if width > 1 else 0


def straight_in_seven_cards(chance):
    deck = chance.deck(dict.fromkeys(range(13), 4))
    ranks = {deck.draw() for _ in range(7)}
    best = run = 0
    for rank in range(13):
        run = run + 1 if rank in ranks else 0
        best = max(best, run)
    return int(best >= 5)


def the_higher_of_two_hands(chance):
    deck = chance.shuffled(list(range(1, 14)) * 4)
    return int(sum(deck[:3]) > sum(deck[3:6]))


def three_numbers_on_a_ticket(chance):
    ticket = {4, 8, 15, 16, 23, 42}
    return int(len(set(chance.shuffled(range(1, 50))[:6]) & ticket) == 3)


def five_of_a_kind_with_rerolls(chance):
    dice = [chance.die() for _ in range(5)]
    for _ in range(2):
        face, count = Counter(dice).most_common(1)[0]
        dice = [face] * count + [chance.die() for _ in range(5 - count)]
    return int(len(set(dice)) == 1)


def a_flush_that_is_no_straight(chance):
    hand = chance.shuffled(PACK)[:5]
    ranks = sorted({rank for rank, _ in hand})
    is_straight = ranks[-1] - ranks[0] == 4 or ranks == [2, 3, 4, 5, 14]
    return int(len({suit for _, suit in hand}) == 1 and not is_straight)


def cards_until_an_ace(chance):
    deck, drawn = chance.deck(PACK), 1
    while deck.draw()[0] != 14:
        drawn += 1
    return drawn


def a_thousand_dice(chance):
    return sum([chance.die(4) for _ in range(1000)])


# The decimals are icepool's.
@pytest.mark.parametrize(
    ("play", "mean"),
    [
        (lambda chance: sum(chance.dice(12, 12)[2:-2]), 52),
        (keep_three_of_seven_exploding, 28.207607489618038),
        (best_two_of_mixed_dice, 16.43881881148727),
        (second_best_ability, 14.174227877281568),
        (longest_suit, 4.900773563972885),
        (height_of_the_widest_set, 5.90425),
        (straight_in_seven_cards, 0.043532676715459545),
        (the_higher_of_two_hands, 0.4791520012260223),
        (three_numbers_on_a_ticket, 20 * math.comb(43, 3) / math.comb(49, 6)),
        (five_of_a_kind_with_rerolls, 2_783_176 / 6**10),
        (a_flush_that_is_no_straight, 5108 / HANDS),
        (cards_until_an_ace, 53 / 5),
        (a_thousand_dice, 2500),
        (
            lambda chance: chance.roll("4d6kh3") + chance.roll(f"{chance.die(2)}d4"),
            15869 / 1296 + 3.75,
        ),
    ],
)
def test_large_pools_take_few_steps(play, mean):
    budget = Budget()
    solution = solve_function(play, {}, budget)
    assert solution.obstacle is None
    chances = solution.distributions["result"].chances
    assert {type(chance) for chance in chances.values()} == {Fraction}
    assert sum(int(value) * chance for value, chance in chances.items()) == pytest.approx(
        mean, 1e-13
    )
    assert budget.spent < 1_500_000
