"""`chance`: what each draw means, and which random words it uses.

Each method of `Chance` that is marked `@draw` is a row of the table `DRAWS`, which the compiler,
the solver and `replay` read. To add a draw, add such a method:

- It is compiled from the Python that it has here, unless `games/own/compiled/prelude.py` has
  faster code under its name. That code must use the same words in the same way.
- It is solved by following its calls to `_below` and `_weighted`, unless the solver has a short
  cut under its name. A draw that reaches `_unit` has no exact answer.

A change to the words that a draw uses raises `VERSION` in `games/own/finding.py`.
"""

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import accumulate
from numbers import Real
from operator import index
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rollmill.sampling.trial_streams import WORD_BITS, WORD_VALUES
from rollmill.usercode import samplers
from rollmill.usercode.failures import Place
from rollmill.usercode.libraries import is_library
from rollmill.usercode.notation import notation_function
from rollmill.usercode.reprs import lasting_repr

Method = TypeVar("Method", bound=Callable[..., Any])

# Uniform draws share a word until they have used this many of its bits.
SHARED_BITS = 36
# Dice that can fall in at most this many ways are looked up, already sorted.
MOST_THROWS = 6**5
MOST_DICE_AT_ONCE = 12
UNIT_BITS = 52
# Floats cannot tell the counts apart much beyond this.
MOST_COUNTED = 10**12


class Draw(NamedTuple):
    # Whether its first argument is a collection whose order changes no result's chance.
    takes_bag: bool


DRAWS: dict[str, Draw] = {}


def draw(*, takes_bag: bool = False) -> Callable[[Method], Method]:
    def enter(method: Method) -> Method:
        DRAWS[method.__name__] = Draw(takes_bag)
        return method

    return enter


class Uncounted(BaseException):
    """Ends a trial that fails its condition. `except Exception` does not catch it."""


def _without_strategies(*_: object) -> int:
    raise TypeError("decide must be called by that name, as in chance.decide(options)")


class Chance:
    """The draws of one trial, made from its 64-bit words."""

    # It returns the position of the option to take. A game that decides has its strategies here.
    _decide: Callable[..., int] = staticmethod(_without_strategies)

    def __init__(self, words: Iterator[int]) -> None:
        self._word: Callable[[], int] = words.__next__
        self._start_fraction()
        # Whether this trial has met its conditions so far.
        self._met = True

    def __hash__(self) -> int:
        raise TypeError("a function that takes chance cannot be cached")

    @draw()
    def die(self, sides: int = 6) -> int:
        return self._below(_sides(sides)) + 1

    @draw()
    def dice(self, n: int, sides: int = 6) -> tuple[int, ...]:
        n, sides = index(n), _sides(sides)
        if n < 0:
            raise ValueError(f"cannot throw {n} dice")
        if 0 < n <= MOST_DICE_AT_ONCE and sides**n <= MOST_THROWS:
            return sorted_throws(n, sides)[self._below(sides**n)]
        return tuple(sorted([self._below(sides) + 1 for _ in range(n)]))

    @draw()
    def coin(self, p: Any = 0.5) -> bool:
        if not 0 <= p <= 1:
            raise ValueError(f"a coin's chance must be from 0 to 1, not {p}")
        return self._weighted(p.as_integer_ratio() if type(p) is float else _ratio(p)) == 0

    @draw(takes_bag=True)
    def choice(self, items: Any, weights: Iterable[Any] | None = None) -> Any:
        items = _in_order(items)
        if not len(items):
            raise ValueError("there is nothing to choose from")
        if weights is None:
            return items[self._below(len(items))]
        totals = running_totals(tuple(weights))
        if len(totals) != len(items):
            raise ValueError(f"there are {len(items)} items but {len(totals)} weights")
        return items[self._weighted(totals)]

    @draw(takes_bag=True)
    def shuffled(self, items: Iterable[Any]) -> list[Any]:
        order = list(_in_order(items))
        for bound in range(len(order), 1, -1):
            other = self._below(bound)
            order[bound - 1], order[other] = order[other], order[bound - 1]
        return order

    @draw(takes_bag=True)
    def sample(self, items: Iterable[Any], k: int) -> list[Any]:
        items, k = _in_order(items), index(k)
        if not 0 <= k <= len(items):
            raise ValueError(f"cannot take {k} of {len(items)} items")
        # The first k swaps of a shuffle. Only they are kept, since the items may be a long range.
        moved: dict[int, int] = {}
        taken = []
        for last in range(len(items) - 1, len(items) - 1 - k, -1):
            other = self._below(last + 1)
            taken.append(items[moved.get(other, other)])
            moved[other] = moved.get(last, last)
        return taken

    @draw(takes_bag=True)
    def deck(self, cards: Iterable[Any]) -> "CountedDeck | ListedDeck":
        if isinstance(cards, Mapping):
            return CountedDeck(self, cards)
        return ListedDeck(self, _in_order(cards))

    @draw()
    def binomial(self, n: int, p: Any) -> int:
        n = index(n)
        if not (0 <= n <= MOST_COUNTED and 0 <= p <= 1):
            raise ValueError(f"n must be from 0 to 1e12 and p from 0 to 1, not {n} and {p}")
        if n > samplers.MOST_TOSSED:
            return samplers.binomial(self, n, float(p))
        heads = 0
        for _ in range(n):
            heads += self.coin(p)
        return heads

    @draw()
    def poisson(self, mean: Any) -> int:
        if not 0 <= mean <= MOST_COUNTED:
            raise ValueError(f"a Poisson mean must be from 0 to 1e12, not {mean}")
        return samplers.poisson(self, float(mean))

    @draw()
    def roll(self, notation: str) -> int:
        return notation_function(notation)(self)

    @draw()
    def uniform(self, low: Any = 0, high: Any = 1) -> float:
        start, width = float(low), float(high) - float(low)
        if not 0 <= width < math.inf:
            raise ValueError(f"low and high must be finite and in order, not {low} and {high}")
        return start + width * self._unit()

    @draw()
    def normal(self, mean: Any = 0, sd: Any = 1) -> float:
        if not 0 <= sd < math.inf:
            raise ValueError(f"a standard deviation must be 0 or more, not {sd}")
        return float(mean) + float(sd) * samplers.standard_normal(self)

    @draw()
    def exponential(self, mean: Any = 1) -> float:
        if not 0 <= mean < math.inf:
            raise ValueError(f"an exponential mean must be 0 or more, not {mean}")
        return float(mean) * -math.log(self._unit())

    @draw()
    def decide(self, /, options: Any, player: int = 1, **seen: Any) -> Any:
        """Return the option that the player's strategy takes, knowing only the keywords."""
        frame, options = sys._getframe(1), _in_order(options)
        while is_library(frame.f_code.co_filename) and frame.f_back:
            frame = frame.f_back
        place = Place(frame.f_code.co_filename, frame.f_lineno)
        return options[self._decide(self, place, options, player, seen)]

    def given(self, condition: object) -> None:
        if not condition:
            self._met = False
            raise Uncounted

    def _start_fraction(self) -> None:
        # The fraction is known to lie from `_rest` to `_rest + _width`, in units of 1 / `_scale`.
        self._rest, self._width, self._scale = self._word(), 1, WORD_VALUES
        self._bits_left = SHARED_BITS

    def _below(self, bound: int) -> int:
        """Draw uniformly, as the next digit of a uniform fraction whose first bits are one word.

        For a die, 0.7 gives the digit 4, since 6 * 0.7 is 4.2, and leaves 0.2 for the next draw.
        Very rarely the bits that are known do not settle the digit, and further words extend them.
        """
        bits = (bound - 1).bit_length()
        if bits > self._bits_left:
            while bits > SHARED_BITS:
                high = self._below(1 << bits - SHARED_BITS)
                if (value := high << SHARED_BITS | self._below(1 << SHARED_BITS)) < bound:
                    return value
            self._start_fraction()
        self._bits_left -= bits
        self._width *= bound
        digit, self._rest = divmod(self._rest * bound, self._scale)
        while self._rest + self._width > self._scale:
            self._scale <<= WORD_BITS
            extended = (self._rest << WORD_BITS) + self._width * self._word()
            carry, self._rest = divmod(extended, self._scale)
            digit += carry
        return int(digit)

    def _weighted(self, totals: Sequence[int]) -> int:
        """Read words as the digits of a uniform fraction, until only one item can hold it."""
        whole, digits, bits = totals[-1], 0, 0
        while True:
            digits, bits = digits << WORD_BITS | self._word(), bits + WORD_BITS
            place = bisect_right(totals, digits * whole >> bits)
            if (digits + 1) * whole <= totals[place] << bits:
                return place

    def _unit(self) -> float:
        """Draw the middle of one of 2**52 equal parts of the interval from 0 to 1."""
        return ((self._word() >> WORD_BITS - UNIT_BITS) + 0.5) / (1 << UNIT_BITS)


class ListedDeck:
    def __init__(self, chance: Chance, cards: Sequence[Any]) -> None:
        self._chance, self._kinds, self._left = chance, list(cards), list(cards)

    def __len__(self) -> int:
        return len(self._left)

    def draw(self) -> Any:
        left = self._left
        place = self._chance._below(_not_empty(len(left)))
        left[place], left[-1] = left[-1], left[place]
        return left.pop()

    def count(self, card: object) -> int:
        return self._left.count(card)

    def put_back(self, card: object) -> None:
        self._left.append(self._kinds[_place_of(card, self._kinds)])


class CountedDeck:
    def __init__(self, chance: Chance, counts: Mapping[Any, int]) -> None:
        self._chance, self._kinds = chance, list(counts)
        self._counts = list(map(index, counts.values()))
        if min(self._counts, default=0) < 0:
            raise ValueError(f"a deck cannot have {min(self._counts)} of a card")

    def __len__(self) -> int:
        return sum(self._counts)

    def draw(self) -> Any:
        drawn = self._chance._below(_not_empty(len(self)))
        place = bisect_right(list(accumulate(self._counts)), drawn)
        self._counts[place] -= 1
        return self._kinds[place]

    def count(self, card: object) -> int:
        return self._counts[self._kinds.index(card)] if card in self._kinds else 0

    def put_back(self, card: object) -> None:
        self._counts[_place_of(card, self._kinds)] += 1


def what_it_has(owner: object) -> str:
    """End a message about an attribute that is missing, if it is one of ours that lacks it."""
    if not isinstance(owner, Chance | ListedDeck | CountedDeck):
        return ""
    return f"; it has {', '.join(name for name in vars(type(owner)) if name[0] != '_')}"


@lru_cache(maxsize=64)
def sorted_throws(n: int, sides: int) -> list[tuple[int, ...]]:
    """List the ways for dice to fall, each sorted. Way k has k's digits in base `sides`."""
    throws: list[tuple[int, ...]] = [()]
    for _ in range(n):
        throws = [(*throw, face) for throw in throws for face in range(1, sides + 1)]
    return [tuple(sorted(throw)) for throw in throws]


@lru_cache(maxsize=256)
def running_totals(weights: tuple[Any, ...]) -> tuple[int, ...]:
    """Scale weights to whole numbers, with no rounding, and add them up."""
    ratios = list(map(_ratio, weights))
    if any(top < 0 for top, _ in ratios) or not any(top for top, _ in ratios):
        raise ValueError("weights must be 0 or more, and not all 0")
    scale = math.lcm(*(bottom for _, bottom in ratios))
    return tuple(accumulate(top * (scale // bottom) for top, bottom in ratios))


def _ratio(number: Any) -> tuple[int, int]:
    if isinstance(number, np.integer | np.bool_):
        return int(number), 1
    if isinstance(number, Real) and not -math.inf < number < math.inf:  # type: ignore[operator]
        raise ValueError(f"a weight must be finite, not {number}")
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"a chance or weight must be a number, not {number!r:.40}")
    ratio: tuple[int, int] = number.as_integer_ratio()
    return ratio


def _sides(sides: int) -> int:
    sides = index(sides)
    if sides < 1:
        raise ValueError(f"a die needs one side or more, not {sides}")
    return sides


def _in_order(items: Any) -> Any:
    if isinstance(items, list | tuple | range | str | np.ndarray):
        return items
    # A set of text comes in another order in each process.
    unordered = isinstance(items, Set) and not hasattr(items, "mapping")
    return sorted(items, key=lasting_repr) if unordered else list(items)


def _not_empty(cards: int) -> int:
    if not cards:
        raise IndexError("the deck is empty; check len(deck) before drawing")
    return cards


def _place_of(card: object, kinds: list[Any]) -> int:
    if card not in kinds:
        raise ValueError(f"{card!r:.40} is not one of the deck's cards")
    return kinds.index(card)
