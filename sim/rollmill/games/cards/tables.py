"""A question about a draw, as a table to be filled in.

Order matters only between the stretches of a draw that depths and chains mark off, and cards only
by kind. So a draw is a table that says how many of each kind fall in each stretch.
"""

from collections import Counter
from itertools import pairwise
from math import comb, prod
from typing import NamedTuple

from rollmill.games.cards.deck import Deck, split_into_kinds
from rollmill.games.cards.events import Chain, Number, Test, numbers_in, sets_in
from rollmill.games.cards.states import Thresholds


class TableCell(NamedTuple):
    kind: int
    stretch: int
    # What each card in it adds to each of the table's numbers.
    worth: tuple[int, ...]


class DrawTable:
    """The draws that pass all of `tests`, to be told apart by `value`."""

    def __init__(self, deck: Deck, replace: bool, tests: list[Test], value: Number) -> None:
        self.deck, self.replace = deck, replace
        self.chains = [test for test in tests if isinstance(test, Chain)]
        self.thresholds = Thresholds([test for test in tests if not isinstance(test, Chain)])
        self.numbers = [*self.thresholds.numbers, value]
        events = [*tests, value]
        depths = {depth for event in events for each in numbers_in(event) for depth in each.depths}
        depths.update(*(range(1, len(chain.sets) + 1) for chain in self.chains))
        self.depths = sorted(depths)
        self.stretches = [end - start for start, end in pairwise([0, *self.depths])]
        self.drawn = sum(self.stretches)
        self.kinds = split_into_kinds(deck, [cards for event in events for cards in sets_in(event)])
        size = sum(deck.copies)
        # The equally likely draws, whether they pass or not.
        self.total = prod(
            size ** (end - start) if replace else comb(size - start, end - start)
            for start, end in pairwise([0, *self.depths])
        )

    def cells(self) -> tuple[list[int], list[TableCell]]:
        """Return the size of each kind, and kind by kind the cells that the chains leave open."""
        sizes: Counter[tuple[tuple[int, ...] | None, ...]] = Counter()
        for kind in self.kinds:
            # Cards that add the same to every number need not be told apart.
            sizes[tuple(self._worth(min(kind), d) for d in self.depths)] += self.deck.size(kind)
        # Those that add nothing go last, where they only fill the places that are left.
        rows = sorted(sizes, key=lambda row: not any(map(any, filter(None, row))))
        cells = [
            TableCell(kind, stretch, worth)
            for kind, row in enumerate(rows)
            for stretch, worth in enumerate(row)
            if worth is not None
        ]
        return [sizes[row] for row in rows], cells

    def _worth(self, card: int, position: int) -> tuple[int, ...] | None:
        links = (chain.sets[position - 1] for chain in self.chains if position <= len(chain.sets))
        if all(card in link for link in links):
            return tuple(number.worth(card, position) for number in self.numbers)
        return None

    def usable(self, size: int) -> int:
        """Return how many cards of a kind a draw can use up."""
        return 0 if self.replace else min(size, self.drawn)

    def is_cheaper_by_kind(self, sizes: list[int]) -> bool:
        """Kind by kind, all stretches must be remembered; stretch by stretch, all kinds."""
        usage = sorted(self.usable(size) + 1 for size in sizes)[:-1]
        by_stretch = min(prod(usage), comb(self.drawn + len(usage), len(usage)))
        return len(self.stretches) == 1 or prod(n + 1 for n in self.stretches) < by_stretch
