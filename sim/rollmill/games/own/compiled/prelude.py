"""`chance` for compiled games. Like the compiler's own prelude, it is compiled and never run.

Where one word does not settle a weighted draw, it bails out and Python reads on.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rollmill.compiler.front.intrinsics import (
    assume_below,
    blank,
    frozen,
    greater,
    is_fixed,
    is_known,
    item_at,
    lesser,
    put,
    shrink,
    tabulated,
    within,
)
from rollmill.compiler.front.types import LIMIT, MOST_ITEMS
from rollmill.compiler.prelude.iteration import as_list, indexed
from rollmill.compiler.prelude.ordering import sort
from rollmill.games.own.compiled.draws import (
    below,
    end_uncounted,
    next_digit,
    start_digits,
    thrown_at_once,
    top_bits,
)
from rollmill.usercode.chance import (
    MOST_DICE_AT_ONCE,
    MOST_THROWS,
    SHARED_BITS,
    UNIT_BITS,
    running_totals,
)

_MOST_COMPARED = 16
# A weighted draw looks at so many bits of its word.
_SEEN_BITS = 48
_SEEN_VALUES = 2**_SEEN_BITS
_MOST_FLOAT_WEIGHTS = 2**16


@tabulated
def _most_at_once(sides: int) -> int:
    return max(n for n in range(MOST_DICE_AT_ONCE + 1) if sides**n <= MOST_THROWS)


@tabulated
def _last_words(weights: Any) -> tuple[int, ...]:
    """Return for each item the word in which its share ends."""
    totals = running_totals(tuple(weights))
    return tuple((total << _SEEN_BITS) // totals[-1] for total in totals)


@dataclass
class Chance:
    def die(self, sides: int = 6) -> Any:
        return below(sides) + 1

    def dice(self, n: int, sides: int = 6) -> Any:
        n, sides = within(n, 0, MOST_ITEMS), within(sides, 1, LIMIT - 1)
        if is_known(sides) and 0 < n <= _most_at_once(sides):
            return thrown_at_once(lesser(n, _most_at_once(sides)), sides)
        thrown, step, done = blank(n), greater(1, SHARED_BITS // sides.bit_length()), 0
        while done < n:
            end, ways = lesser(n, done + step), 1
            for _ in range(done, end):
                ways *= sides
            start_digits(ways)
            for place in range(done, end):
                put(thrown, place, 1 + next_digit(sides))
            done = end
        sort(thrown)
        return frozen(thrown)

    def coin(self, p: Any = 0.5) -> Any:
        if not 0 <= p <= 1:
            raise ValueError
        edge, drawn = int(p * _SEEN_VALUES), top_bits(_SEEN_BITS)
        if drawn == edge:
            raise ValueError
        return drawn < edge

    def choice(self, items: Any, weights: Any = None) -> Any:
        items = indexed(items)
        if weights is None:
            return items[below(len(items))]
        weights = indexed(weights)
        if len(weights) != len(items):
            raise ValueError
        place = _among(_last_words(weights)) if is_fixed(weights) else _weighted(weights)
        return items[assume_below(place, len(items))]

    def shuffled(self, items: Any) -> Any:
        order = as_list(items)
        _shuffle_end(order, len(order))
        return order

    def sample(self, items: Any, k: Any) -> Any:
        order = as_list(items)
        if not 0 <= k <= len(order):
            raise ValueError
        _shuffle_end(order, k)
        return [item_at(order, len(order) - 1 - place) for place in range(k)]

    def deck(self, cards: Any) -> Any:
        if not isinstance(cards, Mapping):
            kinds = tuple(cards)
            return ListedDeck(kinds, as_list(kinds))
        totals, total, place = blank(len(cards)), 0, 0
        for count in cards.values():
            total += within(count, 0, 2**32)
            put(totals, place, total)
            place += 1  # noqa: SIM113
        keys = cards.keys()
        return CountedDeck(keys if isinstance(keys, tuple) else tuple(keys), totals)

    def given(self, condition: Any) -> None:
        if not condition:
            end_uncounted()

    def _unit(self) -> Any:
        return (top_bits(UNIT_BITS) + 0.5) / 2**UNIT_BITS


@dataclass
class ListedDeck:
    kinds: Any
    left: Any

    def __len__(self) -> int:
        return len(self.left)

    def draw(self) -> Any:
        place, last = below(len(self.left)), len(self.left) - 1
        card = item_at(self.left, place)
        put(self.left, place, item_at(self.left, last))
        shrink(self.left, last)
        return card

    def count(self, card: Any) -> Any:
        return self.left.count(card)

    def put_back(self, card: Any) -> None:
        self.left.append(self.kinds[self.kinds.index(card)])


@dataclass
class CountedDeck:
    """Running totals, so that a draw has no branch, and works on all of them at once."""

    kinds: Any
    totals: Any

    def __len__(self) -> Any:
        return self.totals[-1] if len(self.totals) else 0

    def draw(self) -> Any:
        drawn, place = below(len(self)), 0
        for at in range(len(self.totals)):
            total = item_at(self.totals, at)
            place += total <= drawn
            put(self.totals, at, total - int(total > drawn))
        return self.kinds[assume_below(place, len(self.totals))]

    def count(self, card: Any) -> Any:
        if card not in self.kinds:
            return 0
        place = self.kinds.index(card)
        return self.totals[place] - (self.totals[place - 1] if place else 0)

    def put_back(self, card: Any) -> None:
        for at in range(self.kinds.index(card), len(self.totals)):
            self.totals[at] += 1


def new_chance() -> Chance:
    return Chance()


def _shuffle_end(order: Any, places: Any) -> None:
    size, last = len(order), greater(1, len(order) - places)
    step = greater(1, SHARED_BITS // greater(1, size.bit_length()))
    while size > last:
        end, ways = greater(last, size - step), 1
        for bound in range(size, end, -1):
            ways *= bound
        start_digits(ways)
        for bound in range(size, end, -1):
            other = next_digit(bound)
            high, low = item_at(order, bound - 1), item_at(order, other)
            put(order, bound - 1, low)
            put(order, other, high)
        size = end


def _among(ends: Any) -> Any:
    drawn, place = top_bits(_SEEN_BITS), 0
    if len(ends) <= _MOST_COMPARED:
        for end in ends:
            place += drawn > end
    else:
        size = len(ends)
        while size > 1:
            half = size // 2
            place += half * (drawn > ends[place + half - 1])
            size -= half
    if drawn == ends[place]:
        raise ValueError
    return place


def _weighted(weights: Any) -> Any:
    total = 0.0
    for weight in weights:
        if not weight >= 0:
            raise ValueError
        total += weight * 1.0
    if not 1e-200 < total < 1e200 or len(weights) > _MOST_FLOAT_WEIGHTS:
        raise ValueError
    unit = total / _SEEN_VALUES
    drawn, running, place = top_bits(_SEEN_BITS) * unit, 0.0, 0
    for weight in weights:
        running += weight * 1.0
        place += drawn > running
        # Adding up floats errs by less than a unit for each weight.
        if abs(drawn - running) < (2.0 + len(weights)) * unit:
            raise ValueError
    return place
