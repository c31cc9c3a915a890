"""`chance` for compiled games. Like the compiler's own prelude, it is compiled and never run.

It checks each draw's arguments, and leaves the draw itself to an operation of the IR.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from rollmill.compiler.front import draws
from rollmill.compiler.front.context import Context, Intrinsic
from rollmill.compiler.front.draws import below
from rollmill.compiler.front.intrinsics import (
    assume_below,
    blank,
    frozen,
    intrinsic,
    is_fixed,
    is_known,
    item_at,
    lesser,
    meet_numpy,
    put,
    shrink,
    stands_for,
    tabulated,
    whole,
    within,
)
from rollmill.compiler.front.memory import unpack_tuple
from rollmill.compiler.front.types import LIMIT, MOST_ITEMS, Value
from rollmill.compiler.prelude.iteration import as_list, indexed
from rollmill.compiler.prelude.ordering import sort
from rollmill.solver.explorer.prelude import ShuffledDeck, WeightedDeck
from rollmill.solver.float_chances import as_meant
from rollmill.usercode import chance as meaning
from rollmill.usercode.chance import DRAWS, MOST_DICE_AT_ONCE, MOST_THROWS, running_totals
from rollmill.usercode.current import borrowed, current
from rollmill.usercode.notation import notation_function

_MOST_FLOAT_WEIGHTS = 2**16


@tabulated
def _most_at_once(sides: int) -> int:
    return max(n for n in range(MOST_DICE_AT_ONCE + 1) if sides**n <= MOST_THROWS)


@tabulated
def _function_of(notation: str) -> Any:
    return notation_function(notation)


def _whole_weights(weights: Any, is_explored: bool) -> list[int]:
    """Trials draw a float as exactly what it is, and exact answers read 0.1 as a tenth."""
    weights = tuple(map(as_meant, weights) if is_explored else weights)
    return [end - start for start, end in pairwise((0, *running_totals(weights)))]


def _heads_and_tails(p: Any, is_explored: bool) -> list[int]:
    heads, tosses = _whole_weights((p, 1), is_explored)
    return [heads, tosses - heads]


def _write_decision(t: Context, chance: Value, /, *given: Value, **seen: Value) -> Value:
    decision: Value = unpack_tuple(t, chance)[0].constant(t, chance, *given, **seen)
    return decision


@dataclass
class CompiledChance:
    # Constants: what writes the code of a decision, and whether the code is for the explorer.
    decider: Any
    is_explored: bool

    decide = Intrinsic(_write_decision)

    def die(self, sides: int = 6) -> Any:
        return below(sides) + 1

    def dice(self, n: int, sides: int = 6) -> Any:
        n, sides = within(n, 0, MOST_ITEMS), within(sides, 1, LIMIT - 1)
        if is_known(sides) and n <= _most_at_once(sides):
            return draws.sorted_dice(lesser(n, _most_at_once(sides)), sides)
        thrown = draws.unsorted_dice(n, sides)
        sort(thrown)
        return frozen(thrown)

    def coin(self, p: Any = 0.5) -> Any:
        if not 0 <= p <= 1:
            raise ValueError
        if is_fixed(p):
            return draws.tabled(_heads_and_tails, p, self.is_explored) == 0
        return draws.coin(p)

    def choice(self, items: Any, weights: Any = None) -> Any:
        items = indexed(items)
        if weights is None:
            return items[below(len(items))]
        weights = indexed(weights)
        if len(weights) != len(items):
            raise ValueError
        if is_fixed(weights):
            place = draws.tabled(_whole_weights, weights, self.is_explored)
        else:
            place = _weighted(weights)
        return items[assume_below(place, len(items))]

    def shuffled(self, items: Any) -> Any:
        order = as_list(items)
        draws.shuffle(order, len(order))
        return order

    def sample(self, items: Any, k: Any) -> Any:
        order = as_list(items)
        if not 0 <= k <= len(order):
            raise ValueError
        draws.shuffle(order, k)
        return [item_at(order, len(order) - 1 - place) for place in range(k)]

    def roll(self, notation: str) -> Any:
        return _function_of(notation)(self)

    def deck(self, cards: Any) -> Any:
        if not isinstance(cards, Mapping):
            kinds = tuple(cards)
            if self.is_explored:
                return ShuffledDeck(kinds, self.shuffled(kinds))
            return CompiledListedDeck(kinds, as_list(kinds))
        totals, total, place = blank(len(cards)), 0, 0
        for count in cards.values():
            total += within(count, 0, 2**32)
            put(totals, place, whole(count) if self.is_explored else total)
            place += 1  # noqa: SIM113
        keys = cards.keys()
        kinds = keys if isinstance(keys, tuple) else tuple(keys)
        return (
            WeightedDeck(kinds, totals) if self.is_explored else CompiledCountedDeck(kinds, totals)
        )

    def given(self, condition: Any) -> None:
        if not condition:
            draws.discard()

    def _unit(self) -> Any:
        return draws.unit()


@dataclass
class CompiledListedDeck:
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
class CompiledCountedDeck:
    """Running totals, so that a draw has no branch, and works on all of them at once."""

    kinds: Any
    totals: Any

    def __len__(self) -> Any:
        return self.totals[-1] if len(self.totals) else 0

    def draw(self) -> Any:
        drawn, place = below(len(self)), len(self.totals)
        for at in range(len(self.totals)):
            total = item_at(self.totals, at)
            is_beyond = total > drawn
            place -= is_beyond
            put(self.totals, at, total - is_beyond)
        return self.kinds[assume_below(place, len(self.totals))]

    def count(self, card: Any) -> Any:
        if card not in self.kinds:
            return 0
        place = self.kinds.index(card)
        return self.totals[place] - (self.totals[place - 1] if place else 0)

    def put_back(self, card: Any) -> None:
        for at in range(self.kinds.index(card), len(self.totals)):
            self.totals[at] += 1


# A draw with no code of its own here is compiled from its meaning.
for _name in DRAWS.keys() - vars(CompiledChance).keys():
    setattr(CompiledChance, _name, getattr(meaning.Chance, _name))
# While a trial is translated, the current chance is the value that its function is given.
stands_for(current)(intrinsic(lambda _: current()))
stands_for(borrowed)(intrinsic(lambda t, *_: t.bail("makes a draw that only its library has")))


@stands_for(np.int64)
def _numpy_whole(number: Any) -> Any:
    """A NumPy generator gives these. The compiler guards wherever one could differ from an int."""
    meet_numpy()
    return whole(number)


def new_chance(decider: Any, is_explored: bool) -> CompiledChance:
    return CompiledChance(decider, is_explored)


def _weighted(weights: Any) -> Any:
    total = 0.0
    for weight in weights:
        if not weight >= 0:
            raise ValueError
        total += weight * 1.0
    if not 1e-200 < total < 1e200 or len(weights) > _MOST_FLOAT_WEIGHTS:
        raise ValueError
    return draws.weighted(weights if draws.can_weigh(weights) else [each * 1.0 for each in weights])
