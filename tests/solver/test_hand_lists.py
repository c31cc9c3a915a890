"""Lists of hands, whose hands each get a variable of their own."""

import random
from collections import namedtuple
from fractions import Fraction
from math import comb
from types import FunctionType

import pytest

from every_path import assert_agrees, walked
from rollmill.games.own.exact import solve_function
from rollmill.solver.budget import Budget

HEAD = """
CARDS = [1, 1, 1, 2, 2, 3]

def has_two(hand):
    for card in hand:
        if card == 2:
            return True
    return False
"""
SHUFFLE, DECK = "p = chance.shuffled(CARDS)\n", "p = chance.deck(CARDS)\n"
LISTS = [
    *(SHUFFLE + "H = [p[2 * i : 2 * i + 2] for i in range(3)]", SHUFFLE + "H = [p[:2], p[3:]]"),
    *(SHUFFLE + "H = [p[i::2] for i in range(2)]", SHUFFLE + "H = (p[-2:], p[::-2])"),
    *(SHUFFLE + "H = [p[i : i + 3] for i in (0, 2)]", SHUFFLE + "H = [p[4::-2], p[1::2]]"),
    *(
        SHUFFLE + "a, b = [p[i::3] for i in range(2)]\nH = [a, b]",
        SHUFFLE + "a = p[:2]\nH = [a, a]",
    ),
    SHUFFLE + "p.pop()\nH = [p[:2], p[3:]]",
    SHUFFLE + "H = [[p.pop() for _ in range(2)] for _ in range(2)]",
    DECK + "H = [[p.draw() for _ in range(2)] for _ in range(3)]",
    DECK + "H = [[p.draw() + i for _ in range(i + 1)] for i in range(2)]",
]
DICTS = [
    SHUFFLE + "H = {1: p[:2], 0: p[2:4]}",
    SHUFFLE + "H = {1: p[:2], 0: p[2:4], 1: p[4:]}",
    DECK + "H = {k: [p.draw() for _ in range(2)] for k in (0, 1)}",
]
CHANGES = [
    *["pass"] * 6,
    *("H[0].append(2)", "H[1].sort()", "H[0], H[1] = H[1], H[0]", "same = H\nsame[0].pop()"),
    *("for h in HANDS:\n    h.pop()", "for h in HANDS:\n    h = [2]", "H[chance.die(2) - 1].pop()"),
]
READINGS = [
    *("n = VALUE.H[0] - VALUE.H[1]", "n = VALUE.H[-1]", "n = VALUE.H[2]", "n = len(H)"),
    *("n = max(VALUE.h for h in HANDS)", "n = all(VALUE.h > 1 for h in HANDS)"),
    *("n = any(VALUE.h for h in HANDS if 3 in h)", "n = sum(1 for h in HANDS if VALUE.h > 1)"),
    *("n = str([VALUE.h for h in HANDS])", "n = sum(i * VALUE.h for i, h in PAIRS)"),
    *("n = sum(VALUE.H[i] for i in range(2))", "n = sum(c for h in HANDS for c in h)"),
    "n = sum(f() for f in [lambda: VALUE.h for h in HANDS])",
    "n = sum(map(sum, [(c * i for c in h) for i, h in PAIRS]))",
    "for h in HANDS:\n    n = 5 * n + VALUE.h",
    "for i, h in PAIRS:\n    if VALUE.h > 1:\n        break\n    n += 1\n"
    "else:\n    n = 9\nn += 10 * i",
    "for i in range(2):\n    if 3 in H[i]:\n        continue\n    n += VALUE.H[i]",
    "for h in HANDS:\n    pass\nn = VALUE.h",
    "for h in HANDS:\n    for c in h:\n        if c > 1:\n            n += 1\n            break",
    "h = H[0]\nfor c in h:\n    if c > 1:\n        break\nelse:\n    n = 5\nn += c",
]
VALUES = ["sum(X)", "max(X, default=0)", "X.count(1)", "has_two(X)", "X[0]", "len(set(X))"]
GAMES_A_BATCH = 40


def hands_game(seed):
    choose = random.Random(seed).choice
    deal = choose([*LISTS, *DICTS])
    body = "\n".join([deal, "n = 0", choose(CHANGES), choose(READINGS), "return n"])
    body = body.replace("HANDS", "H.values()" if deal in DICTS else "H")
    body = body.replace("PAIRS", "H.items()" if deal in DICTS else "enumerate(H)")
    for hand in "h", "H[0]", "H[1]", "H[2]", "H[-1]", "H[i]":
        body = body.replace(f"VALUE.{hand}", choose(VALUES).replace("X", hand))
    return f"{HEAD}\ndef play(chance):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


@pytest.mark.parametrize("batch", range(2))
def test_random_games_with_lists_of_hands_have_the_chances_of_their_paths(batch, tmp_path):
    for seed in range(batch * GAMES_A_BATCH, (batch + 1) * GAMES_A_BATCH):
        file, names = tmp_path / f"hands_{seed}.py", {}
        file.write_text(hands_game(seed))
        FunctionType(compile(file.read_text(), file, "exec"), names)()
        solution = solve_function(names["play"], {})
        try:
            walk = walked(names["play"])
        except (LookupError, TypeError) as error:
            assert type(error).__name__ in solution.obstacle, seed
        else:
            assert_agrees(solution, walk)


Card = namedtuple("Card", "rank suit")
PACK = [Card(rank, suit) for rank in range(2, 15) for suit in "SHDC"]


def has_an_ace(hand):
    for card in hand:  # noqa: SIM110
        if card.rank == 14:
            return True
    return False


def in_blocks(chance):
    pack = chance.shuffled(PACK)
    hands = [pack[i * 13 : (i + 1) * 13] for i in range(4)]
    return all(any(rank == 14 for rank, _ in hand) for hand in hands)


def round_the_table(chance, players=4):
    pack = chance.shuffled(PACK)
    hands = [pack[i::players] for i in range(players)]
    return sum(1 for hand in hands if has_an_ace(hand)) == players


def by_name(chance):
    pack = chance.shuffled(PACK)
    north, east, south, west = pack[:13], pack[13:26], pack[26:39], pack[39:]
    for hand in north, east, south, west:  # noqa: SIM110
        if not has_an_ace(hand):
            return False
    return True


def from_a_deck(chance):
    deck = chance.deck(PACK)
    hands = {seat: [deck.draw() for _ in range(13)] for seat in "NESW"}
    return min(sum(card.rank == 14 for card in hand) for hand in hands.values()) == 1


@pytest.mark.parametrize("play", [in_blocks, round_the_table, by_name, from_a_deck])
def test_an_ace_in_each_bridge_hand_takes_few_steps(play):
    budget = Budget()
    chances = solve_function(play, {}, budget).distributions["result"].chances
    assert chances["yes"] == Fraction(13**4, comb(52, 4))
    assert budget.spent < 200_000


def test_a_list_that_only_one_turn_of_an_unrolled_loop_makes_is_seen_by_the_next():
    def play(chance):
        pack, total = chance.shuffled([1, 1, 2, 2, 3]), 0
        for i in range(2):
            if i == 0 or chance.coin():
                hands = [pack[i : i + 2], pack[3:]]
            total += sum(hands[0])
        return total

    assert_agrees(solve_function(play, {}), walked(play))
