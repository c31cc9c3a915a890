"""Classes, identity, generators and `try` mean to the solver what they mean to Python."""

import enum
import functools
import logging
import math
import re
import sys
from abc import ABC, abstractmethod
from collections import Counter, deque, namedtuple
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, Protocol

import pytest

from every_path import assert_agrees, walked
from helpers import prepare
from rollmill.games.own.exact import solve_function

GAMES = []


def game(play):
    GAMES.append(play)
    return play


Player = namedtuple("Player", "strength")


@game
def equal_players_who_are_not_one(chance):
    alice, bob = Player(10), Player(10)
    winner = alice if chance.coin() else bob
    return winner is alice


@dataclass(frozen=True)
class Token:
    value: int


TOKENS = [Token(1), Token(1), Token(2)]


@game
def equal_cards_that_are_not_one(chance):
    return chance.deck(TOKENS).draw() is not TOKENS[1]


@game
def a_window_of_two(chance):
    last = deque(maxlen=2)
    last += [chance.die(3) for _ in range(3)]
    return sum(last)


@game
def the_first_equal_card_is_removed(chance):
    hand = chance.shuffled([1, True, 0, False, 2])[:3]
    if 1 in hand:
        hand.remove(1)
    return sum(card is True for card in hand)


@game
def the_first_equal_key_is_kept(chance):
    odd = chance.coin()
    faces = [chance.die(2) for _ in range(2)]
    return str(max({True if face == 1 + odd else 1 for face in faces})) + str(faces.count(1))


class ByRank(NamedTuple):
    rank: int
    suit: int

    def __gt__(self, other):
        return self.rank > other.rank


BY_RANK = [ByRank(rank, suit) for rank in (1, 2, 3) for suit in (1, 2)]


@game
def the_first_of_equal_ranks_wins(chance):
    return max(chance.shuffled(BY_RANK)[:3]).suit


class Doubling:
    def __init__(self, value):
        self.value = value

    def __radd__(self, total):
        return 2 * total + self.value


DOUBLINGS = [Doubling(value) for value in range(5)]


@game
def a_sum_whose_order_matters(chance):
    drawn = sum(chance.choice(DOUBLINGS) for _ in range(2))
    return {"cut": sum(chance.shuffled(DOUBLINGS)[:2]), "drawn": drawn}


@game
def a_sum_of_tenths(chance):
    return sum([0.1 if chance.coin(0.75) else 0.0 for _ in range(7)]) >= 0.6


class Stack(list):
    def append(self, item):
        self.insert(0, 2 * item)


class Clock(int):
    def __add__(self, other):
        return Clock((int(self) + other) % 3)


class Capped(dict):
    def __setitem__(self, key, value):
        self.update({key: value + 1})


@game
def built_in_types_with_other_methods(chance):
    stack, hour, table = Stack(), Clock(0), Capped()
    for _ in range(2):
        stack.append(chance.die(2))
        hour += chance.die(2)
        table[chance.die(2)] = 1
    return {"top": stack[0], "hour": int(hour), "table": sum(table.values())}


class Strategy(ABC):
    @abstractmethod
    def goes_on(self, total): ...


class Named(Protocol):
    def name(self): ...


class HoldAt(Strategy, Named):
    def __init__(self, goal):
        self.goal = goal

    def goes_on(self, total):
        return total < self.goal

    def name(self):
        return f"hold at {self.goal}"


@game
def abstract_classes(chance):
    bot, total = chance.choice([HoldAt(2), HoldAt(3)]), 0
    while bot.goes_on(total):
        total += chance.die(2)
    return {"total": total, "name": bot.name(), "is": isinstance(bot, Strategy)}


class Suit(enum.Enum):
    HEARTS = ("red", 1)
    SPADES = ("black", 2)

    def __init__(self, colour, worth):
        self.colour, self.worth = colour, worth

    @property
    def doubled(self):
        return 2 * self.value[1]


@dataclass
class Purse:
    suit: Suit = Suit.SPADES
    coins: list = field(default_factory=lambda: [1, 2])
    seen: Counter = field(default_factory=Counter)

    def spend(self, chance):
        self.seen[chance.choice(self.coins)] += self.suit.doubled


@game
def default_factories_and_enums_with_methods(chance):
    purse = Purse() if chance.coin() else Purse(Suit.HEARTS)
    purse.spend(chance)
    purse.spend(chance)
    return {"ones": purse.seen[1], "spades": purse.suit is Suit.SPADES}


@game
def enums_with_attributes(chance):
    return chance.choice(list(Suit)).colour


def doubling_bets():
    bet = 1
    while True:
        won = yield bet
        bet = 1 if won else bet * 2


def faces(chance, limit):
    for turn in range(limit):
        if chance.coin():
            yield turn
        else:
            yield from (7, 8)
            return


@game
def generators_in_variables(chance):
    bets, bank = doubling_bets(), 0
    bet = next(bets)
    for face in faces(chance, 2):
        won = chance.coin(0.25)
        bank += bet * face if won else -bet
        bet = bets.send(won)
    return bank


@game
def a_generator_expression_in_a_variable(chance):
    bonus = chance.die(2)
    rolls = (chance.die(3) + bonus for _ in range(3))
    first = next(rolls)
    return first * max(rolls) if chance.coin() else next(rolls)


class Bust(Exception):
    pass


def risk(chance):
    if chance.die(3) == 1:
        raise Bust
    return 1


@game
def leaving_a_try(chance):
    total = 0
    for _ in range(3):
        try:
            total += risk(chance) // (chance.die(2) - 1)
        except ZeroDivisionError as error:
            total += len(str(error)) > 3
            continue
        except Bust:
            if chance.coin():
                break
            return -total
        finally:
            total += 10
    return total


VERBOSE = False
LOG = logging.getLogger("game")


def say(text):
    if VERBOSE:
        import pprint

        sys.stdout.write(pprint.pformat(text))


@game
def lines_that_never_run_or_only_print(chance):
    pile = chance.shuffled(["land"] * 2 + ["spell"] * 3)
    say(Counter(pile))
    LOG.debug("top: %s", pile[0])
    print(end="", file=sys.stderr)
    return pile[0] == "land"


@game
def dice_written_as_text(chance):
    n, sides = map(int, re.match(r"(\d+)d(\d+)", "2d3").groups())
    return sum(chance.dice(n, sides))


ADD_TWO = functools.partial(max, 2)


@game
def sets_of_text_read_in_any_order(chance):
    suits = [chance.choice("abc") for _ in range(3)]
    most = max(suits.count(suit) for suit in set(suits))
    return f"{ADD_TWO(most)} {''.join(sorted(set(suits)))} {type({1}) is set}"


@pytest.mark.parametrize("play", GAMES, ids=lambda play: play.__name__)
def test_the_answer_is_that_of_plain_python(play):
    if play in (equal_cards_that_are_not_one, the_first_equal_card_is_removed):
        # The walk takes equal cards for one, so these come from counting.
        outcome, chance = ("yes", "2/3") if play is equal_cards_that_are_not_one else ("1", "3/20")
        assert solve_function(play, {}).distributions["result"].chances[outcome] == Fraction(chance)
    else:
        assert_agrees(solve_function(play, {}), walked(play))


@pytest.mark.parametrize("play", [abstract_classes, default_factories_and_enums_with_methods])
def test_the_copy_of_a_game_that_a_run_makes_has_the_same_answer(play):
    assert_agrees(prepare(play).solve(), walked(play))


def test_counts_have_the_chances_of_their_formulas():
    def play(chance):
        return {
            "binomial": chance.binomial(40, 0.3),
            "certain": chance.binomial(20, 1),
            "poisson": chance.poisson(2.5),
            "sample": sum(chance.sample(range(4), 2)),
        }

    found = solve_function(play, {}).distributions
    assert found["binomial"].chances["12"] == Fraction(math.comb(40, 12) * 3**12 * 7**28, 10**40)
    assert found["certain"].chances == {"20": 1}
    assert found["poisson"].chances["3"] == pytest.approx(math.exp(-2.5) * 2.5**3 / 6, rel=1e-14)
    assert 0 < found["poisson"].dropped < 1e-20
    assert found["sample"].chances["3"] == Fraction(1, 3)


def test_a_list_is_empty_to_the_key_that_sorts_it():
    def play(chance):
        dice, others = [chance.die(3) for _ in range(3)], list(chance.dice(3, 3))
        dice.sort(key=dice.count)
        others.sort(key=lambda die: (others.count(die), die), reverse=True)
        return {"rarest": dice[0], "commonest": others[0], "last": dice[-1] - dice[0]}

    assert_agrees(solve_function(play, {}), walked(play))


@dataclass(frozen=True)
class Joker:
    colour: int

    def __eq__(self, other):
        return False


def test_a_card_that_equals_nothing_is_found_only_as_itself():
    def play(chance):
        mine, other = Joker(0), Joker(0)
        hand = [chance.choice([mine, other, other])]
        chance.coin()
        return mine in hand

    assert solve_function(play, {}).distributions["result"].chances["yes"] == Fraction(1, 3)
