"""Games that between them use classes, generators, text and each library that is compiled."""

# ruff: noqa: B905, UP031, UP032

import bisect
import copy
import dataclasses
import functools
import heapq
import itertools
import logging
import math
import operator
import statistics
from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque, namedtuple
from contextlib import suppress
from dataclasses import InitVar, dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

LOG, VERBOSE = logging.getLogger("a quiet game"), False


def digits(row):
    number = 0
    for item in row:
        number = (number * 11 + item) % 1_000_003
    return number


class Fighter(ABC):
    armour = 1

    def __init__(self, name, hp=10):
        self.name, self.__hp, self.rival = name, hp, None

    @property
    def hp(self):
        return self.__hp

    @hp.setter
    def hp(self, value):
        self.__hp = max(0, value)

    @abstractmethod
    def damage(self, chance): ...

    def strike(self, chance):
        self.rival.hp -= self.damage(chance) - self.rival.armour

    @classmethod
    def named(cls, name, **options):
        return cls(name.title(), **options)

    @staticmethod
    def bonus(roll):
        return roll // 3

    def __bool__(self):
        return self.hp > 0


class Knight(Fighter):
    armour = 2

    def damage(self, chance):
        return chance.die(8)


class Berserker(Knight):
    def __init__(self, name, rage=1):
        super().__init__(name, hp=14)
        self.rage = rage

    def damage(self, chance):
        self.rage += 1
        return super().damage(chance) + self.bonus(self.rage)


def classes(chance):
    one = Knight.named("ann")
    other = chance.choice([Knight, Berserker])("bo")
    one.rival, other.rival = other, one
    if chance.coin():
        one.armour = 3
    for fighter in itertools.cycle([one, other]):
        fighter.strike(chance)
        if not fighter.rival:
            break
    return {
        "winner": f"{fighter.name} the {type(fighter).__name__}",
        "same": fighter is one and fighter in [other, one],
        "rage": getattr(other, "rage", 0) + isinstance(other, Berserker),
    }


@functools.total_ordering
class Money:
    __slots__ = ("cents",)

    def __init__(self, cents):
        self.cents = cents

    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other):
        return Money(self.cents + 100 * other)

    def __eq__(self, other):
        return isinstance(other, Money) and self.cents == other.cents

    def __lt__(self, other):
        return self.cents < other.cents

    def __hash__(self):
        return hash(self.cents)

    def __int__(self):
        return self.cents // 100


class Purse:
    def __init__(self, *coins):
        self.coins = list(coins)

    def __len__(self):
        return len(self.coins)

    def __getitem__(self, place):
        return self.coins[place]

    def __iadd__(self, coin):
        self.coins.append(coin)
        return self

    def __call__(self, least):
        return sum(coin >= least for coin in self)


class Pile(list):
    def top(self):
        return self[-1]


def special_methods(chance):
    purse = Purse(Money(50), Money(25 * chance.die()))
    purse += Money(25 * chance.die())
    pile = Pile([chance.die()])
    pile.append(3)
    return {
        "total": int(sum(purse, 1)) + purse(Money(75)) + len(purse[1:]),
        "ranked": digits([coin.cents for coin in sorted(purse)]) + max(purse).cents,
        "distinct": len(set(purse)) + (Money(50) in purse[1:]) + (purse[0] != purse[1]),
        "pile": pile.top() + sum(pile) + (pile == [1, 3]),
    }


class Suit(Enum):
    HEARTS = "h"
    SPADES = "s"

    @property
    def is_red(self):
        return self is Suit.HEARTS

    def other(self):
        return Suit("s") if self.is_red else Suit["HEARTS"]


class Rank(IntEnum):
    TEN = 10
    JACK = 11
    ACE = 14


@dataclass(frozen=True, order=True)
class Card:
    rank: Rank
    suit: Suit = field(compare=False, default=Suit.SPADES)


@dataclass
class Seat:
    chips: int
    fee: InitVar[int] = 1
    hand: list = field(default_factory=list)

    def __post_init__(self, fee):
        self.chips -= fee


class Point(NamedTuple):
    x: int
    y: int = 0

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)


Step = namedtuple("Step", "x y")
STEPS = [Step(0, 1), Step(1, 0), Step(-1, 0)]
TEMPLATE = {"seat": Seat(5), "bets": [1, 2]}


def records(chance):
    seat, place = Seat(10, fee=chance.die()), Point(0)
    pack = chance.shuffled([Card(rank, suit) for rank in Rank for suit in Suit])
    seat.hand += pack[:3]
    twin, table = copy.deepcopy(seat), copy.deepcopy(TEMPLATE)
    twin.hand.pop()
    table["bets"].append(seat.chips)
    for _ in range(3):
        place += chance.choice(STEPS)
    best = dataclasses.replace(max(seat.hand), suit=pack[0].suit.other())
    return {
        "best": best.suit.name + str(best.rank - 10),
        "total": sum(card.rank for card in seat.hand) + len(set(seat.hand)) + sum(table["bets"]),
        "equal": (seat == twin) + 2 * (copy.copy(seat) == seat) + 4 * (Card(Rank.ACE) in seat.hand),
        "place": digits(place._replace(y=2)) + (place == (0, 1)) + (place in STEPS),
    }


def describe(thing):
    match thing:
        case Point(0, y) | Step(y=y, x=-1):
            return y
        case Card(rank=Rank.ACE):
            return 20
        case [first, *rest] if first > 3:
            return first + len(rest)
        case {"pay": int(pay)}:
            return pay
        case str() | None:
            return -1
    return 0


class Bust(Exception):
    def __init__(self, total):
        super().__init__(f"bust at {total}")
        self.total = total


def hit(chance, total):
    if (total := total + chance.die()) > 7:
        raise Bust(total)
    return total


def patterns_and_exceptions(chance):
    die, pile, tries = chance.die(), [1, 2], 0
    things = [Point(die % 2, 4), Card(chance.choice(list(Rank))), [die, 1], {"pay": die}, "a"]
    try:
        total = hit(chance, hit(chance, 0))
    except Bust as bust:
        total = -bust.total
    else:
        total *= 2
    finally:
        tries += 1
    for _ in range(die):
        try:
            tries += pile.pop() + {1: 5, 2: 7}[die] + 6 // (die - 1)
        except (IndexError, KeyError):
            continue
        except ZeroDivisionError:
            break
    with suppress(ValueError):
        pile.remove(1)
    del pile[1:], things[die:]
    return {"kind": describe(chance.choice(things)), "total": total, "tries": tries + len(pile)}


def fibonacci_bets():
    small, large = 1, 1
    while True:
        won = yield small
        small, large = (1, 1) if won else (large, small + large)


def dealt(pack):
    for card in pack:
        if card % 3:
            yield card
    yield from (7, 8)


def hold_at(goal):
    return lambda total: total < goal


def counter():
    count = 0

    def step(by=1):
        nonlocal count
        count += by
        return count

    return step


def doubled(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return 2 * function(*arguments, **named)

    return wrapper


@doubled
def payout(stake, odds=1):
    return stake * odds


def kept_for_later(chance):
    bets, cards, step = fibonacci_bets(), dealt(chance.shuffled(range(5))), counter()
    bank, rolls = next(bets), (chance.die() for _ in range(3))
    for _ in range(4):
        bank += bets.send(chance.coin()) + next(rolls, 0) + step()
    rules = [hold_at(bank // 2), lambda total: total % 2 == 0, functools.partial(operator.lt, 9)]
    purse = Purse(1)
    actions = {"keep": purse.coins.append, "count": step}
    actions[chance.choice(["keep", "count"])](5)
    return {
        "bank": bank + step(0) + len(purse) + payout(chance.die(), odds=3),
        "cards": digits([next(cards), *(a * b for a, b in zip(cards, cards))]),
        "rule": chance.choice(rules)(chance.die(20)),
    }


def counting(chance):
    dice = [chance.die() for _ in range(6)]
    counts, wide, places = Counter(dice), Counter(die * 1000 for die in dice), defaultdict(list)
    for place, die in enumerate(dice):
        places[die % 3].append(place)
    counts[7] += 2
    del counts[1]
    (face, most), *_ = counts.most_common(2)
    return {
        "most": face * 10 + most + counts.total() + wide[3000] + wide.most_common(1)[0][0],
        "left": digits((counts - Counter([2, 2, 7])).elements()),
        "places": digits([key + sum(row) for key, row in places.items()]) + len(places[0]),
    }


def queues(chance):
    line, window, heap, ranked = deque([1, 2]), deque(maxlen=2), [], []
    for turn in range(20):
        die = chance.die()
        line.appendleft(die) if die > 3 else line.append(die)
        window += [die]
        heapq.heappush(heap, (die, -turn))
        bisect.insort(ranked, die)
    line.rotate(chance.die(5) - 3)
    return {
        "line": digits(line) + line.popleft() + line[-1] + sum(window),
        "heap": sum(heapq.heappop(heap)) + heap[1][1],
        "place": bisect.bisect_left(ranked, 4) + bisect.bisect([0.2, 0.5], chance.die() / 7),
    }


def iterators(chance):
    dice = [chance.die(4) for _ in range(4)]
    runs = [len(list(run)) * face for face, run in itertools.groupby(dice)]
    pairs = itertools.chain(itertools.pairwise(dice), itertools.combinations(dice, 2))
    return {
        "runs": digits(runs) + digits(itertools.accumulate(dice, max)),
        "pairs": digits(itertools.starmap(operator.mul, pairs)),
        "orders": sum(order[0] < order[1] for order in itertools.permutations(dice, 3)),
        "product": digits(a * b for a, b in itertools.product(dice, (1, 2))),
        "sliced": digits(itertools.islice(itertools.count(dice[0], 3), 1, 6, 2)),
        "reduced": functools.reduce(operator.sub, dice),
        "best": max(enumerate(dice), key=operator.itemgetter(1))[0],
    }


def averages(chance):
    dice = [chance.die(50) for _ in range(5)]
    tenths = [die / 10 for die in dice]
    return {
        "whole": statistics.mean(dice) + statistics.median(dice[1:]),
        "floats": statistics.mean(tenths),
        "sums": math.fsum(tenths) - sum(tenths),
        "spread": statistics.stdev(dice),
    }


def say(message):
    if VERBOSE:
        print(message)


def messages(chance):
    bank, history, fighter = 0, [], Card(Rank.TEN)
    for turn in range(5):
        bank += chance.die(1000) * (turn - 2)
        say(f"turn {turn}: {fighter} has {bank:+,} or {bank / 3:.2f}" + "!")
        LOG.debug("bank %s", bank)
        history.append("%d of %s" % (bank, [turn, bank]))
    code = "{}:{:.1f}".format(bank * 7, bank / 8)
    left, right = code.split(":")
    return {
        "read": int(left) + len(right) + code.count("1") + len(history),
        "letters": digits(map(ord, code.replace("-", "m").upper())),
    }


def order_of_numbers(chance):
    ranks = {chance.die(40) for _ in range(7)}
    return digits(ranks)


WEIGHTS = np.array([[1, 2, 3], [4, 5, 6]])


def grids(chance):
    board = np.zeros((3, 3), dtype=int)
    for mark in (1, -1, 1, -1):
        free = np.flatnonzero(board == 0)
        board[divmod(chance.choice(free), 3)] = mark
    board[:, 0] *= 2
    return {
        "lines": digits(board.sum(axis=0)) + np.trace(np.fliplr(board)) + (board.T > 0).any(1)[0],
        "weighed": digits((WEIGHTS @ board).ravel()) + board[board > 0].sum() + board.argmax(),
    }


def series(chance):
    returns = np.array([chance.die(21) - 10 for _ in range(12)]) / 100
    wealth = 100 * np.exp(np.cumsum(returns))
    return {
        "fall": np.max(1 - wealth / np.maximum.accumulate(wealth)),
        "spread": returns.std(ddof=1) + np.where(returns > 0, returns, 0).mean(),
        "middle": np.sort(wealth)[5] + np.clip(np.diff(wealth), -1, 1).sum(),
    }


EXAMPLES = [
    *(classes, special_methods, records, patterns_and_exceptions, kept_for_later, counting),
    *(queues, iterators, averages, messages, order_of_numbers, grids, series),
]
