"""Compiled code plays the same trials as Python, or leaves them to it."""

import math
from collections import deque
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from compiler.fuzzing import check
from compiler.language_examples import EXAMPLES
from games.own.playing import KEY, both_ways, compiled_rows, setup_of
from helpers import stream
from rollmill.compiler.llvm import budget
from rollmill.games.metrics import outcome_name
from rollmill.games.own.plain import TrialPlayer

SIMULATIONS = sorted((Path(__file__).parent / "simulations").glob("*.py"))
RANKS = "23456789TJQKA"


@pytest.fixture
def unoptimised(monkeypatch):
    """Optimising would take as long again, and the other tests here cover it."""
    monkeypatch.setattr(budget, "_SMALL_LINES", 0)
    monkeypatch.setattr(budget, "_SECONDS", -1)


@pytest.mark.parametrize("game", EXAMPLES, ids=lambda game: game.__name__)
def test_ordinary_python_is_compiled_whole(game, unoptimised):
    assert both_ways(game, 300) == {}


@pytest.mark.parametrize("file", SIMULATIONS, ids=lambda file: file.stem)
def test_scripts_in_three_styles_are_compiled_whole(file, unoptimised):
    program = setup_of(str(file))._program
    expected = [tuple(map(outcome_name, row)) for row in TrialPlayer(program, KEY).rows(range(50))]
    assert compiled_rows(program, 50) == (expected, {})


def test_random_programs_give_the_same_in_python_compiled_and_solved(tmp_path):
    ways = [way for seed in (1, 3, 7, 10, 11, 20, 25) for way in check(seed, tmp_path)]
    assert set(ways) == {"compiled", "solved", "explored"}


class Card(NamedTuple):
    rank: str
    suit: str

    def __lt__(self, other):
        return RANKS.index(self.rank) < RANKS.index(other.rank)


PACK = [Card(rank, suit) for rank in RANKS for suit in "shdc"]


def straight_flush(chance):
    deck = chance.deck(PACK)
    hand = sorted([deck.draw() for _ in range(5)])
    return all(
        a.suit == b.suit and RANKS.index(b.rank) == RANKS.index(a.rank) + 1
        for a, b in zip(hand, hand[1:])  # noqa: B905, RUF007
    )


def test_a_named_tuples_own_order_gives_the_chance_of_a_straight_flush():
    setup, trials = setup_of(straight_flush), 10**7
    expected = trials * 36 / math.comb(52, 5)
    assert abs(setup.play(stream(), trials).hits["result"]["yes"] - expected) < 4 * expected**0.5
    assert setup.notes == ()


class Loose(NamedTuple):
    rank: int
    suit: int

    def __eq__(self, other):
        return self.rank == other.rank

    def __gt__(self, other):
        return self.rank > other.rank

    def __add__(self, other):
        return self.rank + other.rank


class Move(Enum):
    ROCK, PAPER, SCISSORS = range(3)

    def __lt__(self, other):
        return (other.value - self.value) % 3 == 1


@dataclass
class Watched:
    worth: int
    looks: int = 0

    def __lt__(self, other):
        self.looks += 1
        return self.worth < other.worth

    def __radd__(self, total):
        return 2 * total + self.worth


LOOSE = [Loose(rank, suit) for rank in (1, 2) for suit in (1, 2)]
GROUPS = [frozenset(group) for group in ({1}, {2}, {1, 2}, {3}, ())]


def overridden_operators(chance):
    one, other, third = chance.shuffled(LOOSE)[:3]
    # A tuple's own `!=` does not go through the `==` of its subclass.
    return {
        "equal": (one == other) + 2 * (one != other),
        "added": one + other,
        "best": max(one, other, third).suit,
    }


def orders_that_are_not_total(chance):
    moves = sorted(chance.choice(list(Move)) for _ in range(6))
    cards = [Watched(chance.die(4)) for _ in range(7)]
    total = sum(sorted(cards, reverse=chance.coin()))
    return {
        "moves": sum(move.value * 3**place for place, move in enumerate(moves)),
        "sets": len(sorted(chance.shuffled(GROUPS))[1]),
        "comparisons": total + sum(card.looks * 5**place for place, card in enumerate(cards)),
    }


def equal_but_not_the_same(chance):
    hand = chance.shuffled([1, True, 0, False, 1.0])[:3]
    if 1 in hand:
        hand.remove(1)
    common = {chance.die(2) - 1, 5, 6} & {True, False}
    return {
        "left": sum(card is True for card in hand) + 4 * isinstance(max(hand), float),
        "common": min(common) is True or min(common) is False,
        "zero": math.copysign(1, next(iter(dict.fromkeys(chance.shuffled([0.0, -0.0]))))),
    }


def sums_of_floats(chance):
    bet = chance.die(2)
    return {
        "bonus": sum(chance.dice(5), 0.1),
        "refund": sum([bet, -bet], 0.3) < 0.3,
        "full": sum([0.1 if chance.coin(0.9) else 0.0 for _ in range(10)]) >= 1.0,
    }


def changes_in_place(chance):
    last, row = deque(maxlen=2), [chance.die(3) for _ in range(5)]
    last += row
    same = row
    same *= 2
    # A list is empty while it is being sorted, so all these keys are 0.
    row.sort(key=row.count)
    return {
        "last": sum(last),
        "row": row[0] + 3 * len(row),
        "is": same is row and row[:] is not row,
    }


@pytest.mark.parametrize(
    "game",
    [
        overridden_operators,
        orders_that_are_not_total,
        equal_but_not_the_same,
        sums_of_floats,
        changes_in_place,
    ],
)
def test_what_only_looks_familiar_is_compiled_as_python_has_it(game):
    assert both_ways(game, 500) == {}


def identity_of_tuples(chance):
    alice, bob = Card("A", "s"), Card("A", "s")
    return (alice if chance.coin() else bob) is alice


class Doubling(int):
    def __add__(self, other):
        return 2 * int(self) + other


def subclass_of_a_number(chance):
    return Doubling(chance.die()) + 1


def booleans_of_numpy(chance):
    signs = np.array(chance.dice(2)) > 3
    return signs[0] + signs[1]


def order_of_merged_sets(chance):
    return next(iter({chance.die(50), 16} | {8, 40}))


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        (identity_of_tuples, "uses `is`"),
        (subclass_of_a_number, "unusual base"),
        (booleans_of_numpy, "arithmetic on booleans"),
        (order_of_merged_sets, "one member at a time"),
    ],
)
def test_what_compiled_code_cannot_know_is_left_to_python(game, reason):
    ((exit, trials),) = both_ways(game, 50).items()
    assert (reason in exit.reason, trials) == (True, 50)
