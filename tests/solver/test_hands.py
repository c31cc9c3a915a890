"""A hand from a pack in which every card differs."""

from collections import Counter
from fractions import Fraction
from math import comb

import pytest

from every_path import assert_agrees, walked
from rollmill.games.own.exact import solve_function

PACK = [rank + suit for rank in "A23456789TJQK" for suit in "cdhs"]
SMALL = [(rank, suit) for rank in range(3) for suit in "ab"]


def test_five_cards_are_solved_by_the_part_that_each_metric_sees():
    def play(chance):
        hand = chance.shuffled(PACK)[:5]
        return {"suits": len({card[1] for card in hand}), "top": "As" in hand}

    found = solve_function(play, {}).distributions
    assert found["suits"].chances["1"] == Fraction(4 * comb(13, 5), comb(52, 5))
    assert found["top"].chances["yes"] == Fraction(5, 52)


def test_five_draws_from_a_deck_are_solved_by_their_ranks():
    def play(chance):
        deck = chance.deck(PACK)
        hand = [deck.draw() for _ in range(5)]
        return max(Counter(card[0] for card in hand).values())

    chances = solve_function(play, {}).distributions["result"].chances
    assert chances["4"] == Fraction(624, comb(52, 5))


def a_later_draw_through_another_name(chance):
    deck = chance.deck(SMALL)
    same = deck
    hand = [deck.draw() for _ in range(2)]
    return 10 * sum(rank for rank, _ in hand) + (same.draw() == (0, "b"))


def only_what_is_left(chance):
    deck = chance.deck(SMALL)
    hand = [deck.draw() for _ in range(2)]
    return {"left": deck.count((0, "a")), "first": hand[0][1]}


def overlapping_hands(chance):
    cards = chance.shuffled(SMALL)
    return 10 * sum(rank for rank, _ in cards[:2]) + sum(suit == "a" for _, suit in cards[1:4])


def a_hand_that_is_changed(chance):
    deck = chance.deck(SMALL)
    hand = [deck.draw() for _ in range(3)]
    hand.remove((0, "a") if (0, "a") in hand else max(hand))
    return sum(rank for rank, _ in hand)


@pytest.mark.parametrize(
    "play",
    [
        a_later_draw_through_another_name,
        only_what_is_left,
        overlapping_hands,
        a_hand_that_is_changed,
    ],
)
def test_a_game_that_sees_more_has_the_answer_of_plain_python(play):
    assert_agrees(solve_function(play, {}), walked(play))
