"""Counting draws, by the multivariate hypergeometric or multinomial law.

A table is filled in a cell at a time, for all partial draws at once. Those with the same future
merge: they have used as many cards, and each comparison is at the same value or already settled.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.cards.states import Field, StateLayout, Values, merged
from rollmill.games.cards.tables import DrawTable, TableCell

# Partial draws that may be held at once, in about 400 MB.
MOST_HELD = 4_000_000
# What a step costs in Python's integers, against one in NumPy's.
_SLOW_STEP = 8


class OverBudgetError(Exception):
    pass


@dataclass
class StepLimit:
    """In steps and not seconds, so that what is within reach does not depend on the machine."""

    steps: int
    most_held: int = MOST_HELD
    spent: int = 0

    def spend(self, steps: int, times_to_come: int = 0) -> None:
        # Partial draws seldom get much fewer, so a count that is bound to overrun stops early.
        if self.spent + steps * (1 + times_to_come // 3) > self.steps:
            raise OverBudgetError
        self.spent += steps


def count_draws(table: DrawTable, budget: StepLimit) -> dict[int, int]:
    """Return how many of the table's draws pass its tests, by its value."""
    budget.spend(len(table.kinds) * len(table.depths) * len(table.numbers) // 4)
    sizes, cells = table.cells()
    if len({cell.stretch for cell in cells}) < len(table.stretches):
        return {}
    by_kind = table.is_cheaper_by_kind(sizes)
    if not by_kind:
        cells.sort(key=lambda cell: cell.stretch)
    partial = _PartialDraws(table, sizes, cells, by_kind)
    for at in range(len(cells)):
        partial.fill(at, budget)
    return partial.by_value()


class _PartialDraws:
    def __init__(
        self, table: DrawTable, sizes: list[int], cells: list[TableCell], by_kind: bool
    ) -> None:
        self.table, self.sizes, self.cells = table, sizes, cells
        self.low, self.high = _still_to_come(table, sizes, cells)
        self.cells_to_come = Counter(cell.kind for cell in cells)
        self.cards_to_come = [0] * len(table.stretches)
        for cell in cells:
            self.cards_to_come[cell.stretch] += sizes[cell.kind]

        layout, low, high = StateLayout(), self.low[0], self.high[0]
        constant = table.numbers[-1].constant
        starts = [*table.thresholds.starts(low, high), constant]
        self.totals = table.thresholds.fields(layout, low, high)
        self.totals.append(layout.field(constant + int(low[-1]), constant + int(high[-1])))
        self.kinds_used = _usage(layout, list(map(table.usable, sizes)), shared=by_kind)
        self.places_used = _usage(layout, table.stretches, shared=not by_kind)
        key = sum(field.key(start) for field, start in zip(self.totals, starts, strict=True))
        self.keys = np.array([key], layout.dtype)

        # Past half of the deck, part of a draw can be made in more ways than all of it.
        is_growing = table.replace or 2 * table.drawn <= sum(sizes)
        bits = table.total.bit_length() + (0 if is_growing else sum(sizes))
        self.counts = np.array([1], np.int64 if bits < 64 else object)
        is_slow = object in (self.keys.dtype, self.counts.dtype)
        self.step_cost = _SLOW_STEP + (layout.bits + bits) // 500 if is_slow else 1

    def fill(self, at: int, budget: StepLimit) -> None:
        """Put each possible number of cards in a cell."""
        kind, stretch, worth = self.cells[at]
        self.cards_to_come[stretch] -= self.sizes[kind]
        self.cells_to_come[kind] -= 1
        later = self.cards_to_come[stretch]
        places = self.table.stretches[stretch] - self.places_used[stretch].read(self.keys)
        if self.table.replace:
            pool, fewest = places, places * (not later)
        else:
            pool = self.sizes[kind] - self.kinds_used[kind].read(self.keys)
            fewest = np.maximum(0, places - later)
        choices = np.maximum(0, np.minimum(places, pool) - fewest + 1)
        moves, touched = int(choices.sum()), np.flatnonzero(worth).tolist()
        if not moves:
            self.keys, self.counts = self.keys[:0], self.counts[:0]
            return
        if moves > budget.most_held:
            raise OverBudgetError
        steps = moves * self.step_cost * (8 + len(touched)) // 10
        budget.spend(steps + self._long_steps(stretch, pool, moves), len(self.cells) - 1 - at)

        before = np.repeat(np.arange(len(self.keys)), choices)
        taken = np.arange(moves) - (np.cumsum(choices) - choices - fewest)[before]
        counts = self.counts[before] * self._ways(pool[before], taken, self.sizes[kind])
        keys = self.places_used[stretch].advanced(self.keys[before], taken, closed=not later)
        if not self.table.replace:
            keys = self.kinds_used[kind].advanced(keys, taken, closed=not self.cells_to_come[kind])
        alive = np.ones(moves, bool)
        for number in touched:
            old = self.totals[number].read(keys)
            new = old + taken * worth[number]
            if number < len(self.table.thresholds.numbers):
                to_come = self.low[at + 1, number], self.high[at + 1, number]
                new = self.table.thresholds.settle(number, new, *to_come, alive)
            keys = self.totals[number].moved(keys, new - old)
        self.keys, self.counts = merged(keys[alive], counts[alive])

    def _long_steps(self, stretch: int, pool: Values, moves: int) -> int:
        """Return the cost of binomials and products, which grows as the square of their length."""
        places = self.table.stretches[stretch]
        bits = self.table.total.bit_length() * places // self.table.drawn
        pools = int(np.ptp(pool)) + 1
        return (moves + 4 * min(moves, pools * places)) * bits**2 // 60_000

    def _ways(self, pool: Values, taken: Values, size: int) -> NDArray[Any]:
        """Choose cards of the kind, or with replacement choose places and then a card for each."""
        least, width = int(pool.min()), int(taken.max()) + 1
        pairs = (pool - least) * width + taken
        present = np.bincount(pairs)
        ways = np.zeros(len(present), self.counts.dtype)
        for pair in np.flatnonzero(present).tolist():
            more, count = divmod(pair, width)
            ways[pair] = comb(least + more, count) * (size**count if self.table.replace else 1)
        return ways.take(pairs)

    def by_value(self) -> dict[int, int]:
        *tested, values = (field.read(self.keys) for field in self.totals)
        passed = self.table.thresholds.all_hold([total >= 0 for total in tested], len(values))
        values, counts = merged(values[passed], self.counts[passed])
        return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _usage(layout: StateLayout, limits: list[int], shared: bool) -> list[Field]:
    """Give each a field, or all the same one if only one of them is open at a time."""
    if shared:
        return [layout.field(0, max(limits, default=0))] * len(limits)
    return [layout.field(0, limit) for limit in limits]


def _still_to_come(table: DrawTable, sizes: list[int], cells: list[TableCell]) -> Iterator[Values]:
    """Yield the least and the most that the cells from each one on can add to each number."""
    backwards = cells[::-1]
    worth = np.array([cell.worth for cell in backwards], np.int64).reshape(-1, len(table.numbers))
    room = np.array([table.stretches[cell.stretch] for cell in backwards], np.int64)
    if not table.replace:
        room = np.minimum(room, np.array([sizes[cell.kind] for cell in backwards], np.int64))
    for sign in -1, 1:
        gains = np.maximum(0, sign * worth)
        all_taken = np.cumsum(gains * room[:, None], axis=0)
        bound = np.minimum(all_taken, table.drawn * np.maximum.accumulate(gains, axis=0))
        yield sign * np.vstack([bound[::-1], np.zeros(len(table.numbers), np.int64)])
