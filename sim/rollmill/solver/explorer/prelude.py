"""Decks as the explorer compiles them: the same cards are one state, however the others left."""

from dataclasses import dataclass
from typing import Any

from rollmill.compiler.front import draws
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.intrinsics import assume_below, intrinsic, item_at, put
from rollmill.compiler.front.types import NONE, List, Value
from rollmill.solver.explorer.shuffles import UNORDERED


@intrinsic
def _unordered(t: Context, cards: Value) -> Value:
    """Let a shuffled list be read without drawing, until this is called with None."""
    is_list = isinstance(cards.type, List)
    t.code.write(UNORDERED, t.code.op("identity", cards.ir) if is_list else 0)
    return NONE


@dataclass
class ShuffledDeck:
    kinds: Any
    # Shuffled, so that each card is drawn as it is taken.
    left: Any

    def __len__(self) -> int:
        return len(self.left)

    def draw(self) -> Any:
        return self.left.pop()

    def count(self, card: Any) -> Any:
        _unordered(self.left)
        found = self.left.count(card)
        _unordered(None)
        return found

    def put_back(self, card: Any) -> None:
        self.left.append(self.kinds[self.kinds.index(card)])
        draws.shuffle(self.left, len(self.left))


@dataclass
class WeightedDeck:
    kinds: Any
    counts: Any

    def __len__(self) -> Any:
        return sum(self.counts)

    def draw(self) -> Any:
        if not len(self):
            raise IndexError
        place = assume_below(draws.weighted(self.counts), len(self.counts))
        put(self.counts, place, item_at(self.counts, place) - 1)
        return self.kinds[place]

    def count(self, card: Any) -> Any:
        return self.counts[self.kinds.index(card)] if card in self.kinds else 0

    def put_back(self, card: Any) -> None:
        self.counts[self.kinds.index(card)] += 1
