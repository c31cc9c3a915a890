"""Totals that the explorer carries beside its states: in lists, in objects and in floats."""

import os
import random
from dataclasses import dataclass
from fractions import Fraction
from types import FunctionType

import pytest

from every_path import assert_agrees, walked
from games.own.exploring import solved, states_of
from rollmill.games.solutions import Solution

# `make check-explorer` raises it.
RANDOM_GAMES = int(os.environ.get("ROLLMILL_RANDOM_GAMES", "8"))
HEAD = """
class Player:
    def __init__(self):
        self.cash, self.bet = 0, 1

def play(chance):
    wins, purse, n, table = [0, 0], 0, 1, {"a": 0, "b": 2}
    players = [Player(), Player()]
    one, other = players
    for turn in range(3):
        die, who = chance.die(3), turn % 2
"""
PLACES = [
    *("wins[0]", "wins[1]", "wins[who]", "wins[die % 2]", "purse", "n", "one.cash", "one.bet"),
    *("players[who].cash", "other.cash", "table['a']", "table['ab'[who]]"),
]
AMOUNTS = ["1", "die", "die", "1.5", "0.1", "die * 0.25", "turn", "(die == 1)", "PLACE"]
CHANGES = [
    *["PLACE += AMOUNT"] * 5,
    *("PLACE -= AMOUNT", "PLACE *= 2", "PLACE = AMOUNT", "PLACE = PLACE / 2", "PLACE = -PLACE"),
    *("if die == 1: PLACE += AMOUNT", "if die == 2: PLACE = 0", "if die == 3: break"),
    *("if PLACE > 2: PLACE += 1", "wins.reverse()", "one, other = other, one"),
    *("PLACE += AMOUNT * AMOUNT", "chance.given(die != turn)", "PLACE = max(PLACE, die)"),
    *("wins.append(wins.pop(0) + die)", "PLACE += AMOUNT if die > 1 else PLACE"),
]
RESULTS = [
    "TOTAL",
    "TOTAL",
    "TOTAL - TOTAL",
    "3 * TOTAL + 1",
    "TOTAL / 4",
    "sum(wins)",
    "TOTAL > 2",
]


def totals_game(seed):
    choose = random.Random(seed)
    places = choose.sample(PLACES, 3)
    words = {"AMOUNT": AMOUNTS, "PLACE": places}
    words["TOTAL"] = [place.replace("who", "0").replace("die % 2", "1") for place in places]
    body = "".join(f"        {change}\n" for change in choose.choices(CHANGES, k=3))
    body += '    return {{"x": {}, "y": {}}}\n'.format(*choose.choices(RESULTS, k=2))
    for word, options in words.items():
        while word in body:
            body = body.replace(word, choose.choice(options), 1)
    return HEAD + body


@pytest.mark.parametrize("seed", range(RANDOM_GAMES))
def test_random_games_with_totals_have_the_chances_and_the_moments_of_their_paths(seed, here):
    file, names = here / f"totals_{seed}.py", {"__name__": f"totals_{seed}"}
    file.write_text(totals_game(seed))
    FunctionType(compile(file.read_text(), file, "exec"), names)()
    walk, solution = walked(names["play"]), solved(names["play"], "x", "y")
    assert_agrees(Solution(solution.distributions, solution.condition), walk)
    for metric, moments in solution.moments.items():
        chances = [(Fraction(x), p / walk.counted) for x, p in walk.chances[metric].items()]
        mean = sum(x * p for x, p in chances)
        assert moments.mean == pytest.approx(mean, rel=1e-12)
        variance = sum((x - mean) ** 2 * p for x, p in chances)
        assert moments.variance in (None, pytest.approx(variance, rel=1e-9))


def wins_in_a_list(chance):
    wins, who = [0, 0], 0
    while (die := chance.die()) != 6:
        wins[who] += die
        who = 1 - who
    return wins[0] - wins[1]


@dataclass
class Pawn:
    place: int = 0
    turns: int = 0

    def move(self, chance):
        self.turns += 1
        self.place = self.place + 1 if chance.coin() else 0


def turns_in_an_object(chance):
    pawn = Pawn()
    while pawn.place < 3:
        pawn.move(chance)
    return pawn.turns


def counts_in_a_dict(chance):
    counts = {"odd": 0, "even": 0}
    while (die := chance.die()) != 6:
        counts["odd" if die % 2 else "even"] += 1
    return counts["odd"]


def money_that_turns_to_a_float(chance):
    money = 0
    while (die := chance.die()) != 6:
        money += 1.5 if die == 1 else -1
    return money


@pytest.mark.parametrize(
    ("game", "mean"),
    [
        # Throw k counts with chance (5/6)^(k - 1), and then adds 2.5 on average.
        (wins_in_a_list, Fraction(5, 2) / (1 + Fraction(5, 6))),
        (turns_in_an_object, 14),
        (counts_in_a_dict, 3),
        (money_that_turns_to_a_float, Fraction(-5, 2)),
    ],
)
def test_an_endless_total_takes_few_states_and_has_an_exact_mean(game, mean):
    assert states_of(game) < 10
    assert solved(game).moments["result"].mean == mean


def tenths(chance):
    paid = 0.0
    while chance.die() != 6:
        paid += 0.1
    return paid


def test_a_total_that_floats_round_has_a_mean_but_no_fraction_and_no_chances():
    solution = solved(tenths)
    assert not solution.distributions
    assert isinstance(solution.moments["result"].mean, float)
    assert solution.moments["result"].mean == pytest.approx(0.5, rel=1e-12)
