"""Turning events into steps that the kernel runs on whole rows.

There is a row for each card drawn. Then come, as they are needed, rows that count the cards of some
kind or a lower one down to some depth, and rows for sums. That is enough for every event.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from rollmill.games.cards.deck import CardSet, Deck, split_into_kinds
from rollmill.games.cards.events import (
    Chain,
    Comparison,
    Event,
    Logic,
    Number,
    Test,
    sets_in,
)
from rollmill.games.cards.steps import ADD, ADD_IF_AT_LEAST, NO_ROW, SET, Tables
from rollmill.sampling.blocks import Rows, new_rows

# A constant and a factor for each (step, row, threshold).
_Sum = tuple[int, Counter[tuple[int, int, int]]]
# For each comparison with zero, as a constant and factors of `number >= 0` and `number >= 1`.
_COMPARISONS = {
    **{">=": (0, 1, 0), ">": (0, 0, 1), "<": (1, -1, 0)},
    **{"<=": (1, 0, -1), "==": (0, 1, -1), "!=": (1, -1, 1)},
}


@dataclass(frozen=True)
class EventProgram:
    kinds: list[CardSet]
    tables: Tables
    rows: int
    # Whether every row fits in bytes, of which a register holds twice as many.
    is_narrow: bool

    def new_rows(self) -> Rows:
        """Return the rows, and after them the kernel's working space."""
        return new_rows(self.rows + len(self.kinds), np.int8 if self.is_narrow else np.int16)


def build_program(
    events: list[Event],
    given: Test | None,
    deck: Deck,
    draw: int,
    replace: bool,
    combined: Sequence[Sequence[int]] = (),
) -> EventProgram:
    """Each of `combined` is one more output: the events' outcomes times these strides, added up."""
    asked = [*events, given] if given else events
    kinds = split_into_kinds(deck, [cards for event in asked for cards in sets_in(event)])
    builder = _ProgramBuilder(deck, kinds, draw, replace)
    outputs = list(map(builder.output, events))
    outputs += [builder.combination(outputs, strides) for strides in combined]
    given_row = builder.row(builder.test(given)) if given else NO_ROW
    ends = list(accumulate(map(deck.size, kinds)))[:-1]
    tables = Tables(
        ends=np.array(ends, np.int64),
        counts=builder.count_table(ends),
        steps=np.array(builder.steps, np.int64).reshape(-1, 5),
        outputs=np.array(outputs, np.int64),
        given=given_row,
        named=max((len(event.sets) for event in asked if isinstance(event, Chain)), default=0),
        replace=replace,
    )
    return EventProgram(kinds, tables, builder.rows, builder.largest <= np.iinfo(np.int8).max)


def _negated(condition: _Sum) -> _Sum:
    return 1 - condition[0], Counter({term: -factor for term, factor in condition[1].items()})


def _wrapped(number: int) -> int:
    return (number + 2**15) % 2**16 - 2**15


class _ProgramBuilder:
    def __init__(self, deck: Deck, kinds: list[CardSet], draw: int, replace: bool) -> None:
        self.deck, self.kinds, self.replace = deck, kinds, replace
        self.rows = draw
        self.steps: list[tuple[int, ...]] = []
        # The row for each (kind, depth).
        self.counts: dict[tuple[int, int], int] = {}
        # Of all the values that are compared or counted. Sums on the way there may wrap.
        self.largest = max(draw, sum(deck.copies))

    def output(self, event: Event) -> tuple[int, int]:
        if not isinstance(event, Number):
            return self.row(_negated(self.test(event))), 2
        least, most = event.limits(self.deck, self.replace)
        self.largest = max(self.largest, most - least + 1)
        return self.row(self.number(event), -least), most - least + 1

    def combination(
        self, outputs: list[tuple[int, int]], strides: Sequence[int]
    ) -> tuple[int, int]:
        terms: Counter[tuple[int, int, int]] = Counter()
        size = 1
        for (row, outcomes), stride in zip(outputs, strides, strict=True):
            terms[ADD, row, 0] += stride
            size += stride * (outcomes - 1)
        self.largest = max(self.largest, size)
        return self.row((0, terms)), size

    def count_table(self, ends: list[int]) -> NDArray[np.int64]:
        lines = []
        earlier: dict[int, tuple[int, int]] = {}
        for (kind, depth), row in sorted(self.counts.items()):
            lines.append((row, ends[kind], depth, *earlier.get(kind, (0, NO_ROW))))
            earlier[kind] = depth, row
        return np.array(lines, np.int64).reshape(-1, 5)

    def row(self, total: _Sum, offset: int = 0) -> int:
        """Return a row that holds the sum."""
        constant, terms = total[0] + offset, [term for term in total[1].items() if term[1]]
        if not constant and len(terms) == 1 and terms[0][0][0] == ADD and terms[0][1] == 1:
            return terms[0][0][1]
        target, self.rows = self.rows, self.rows + 1
        self.steps.append((SET, target, 0, 0, _wrapped(constant)))
        for (step, source, threshold), factor in terms:
            self.steps.append((step, target, source, threshold, _wrapped(factor)))
        return target

    def number(self, number: Number) -> _Sum:
        constant, terms = number.constant, Counter[tuple[int, int, int]]()
        for depth in number.depths:
            counted = [term for term in number.terms if term.depth == depth]
            worth = [sum(t.times for t in counted if kind <= t.cards) for kind in self.kinds]
            constant += worth[-1] * depth
            for kind in range(len(worth) - 1):
                if factor := worth[kind] - worth[kind + 1]:
                    terms[ADD, self._count(kind, depth), 0] = factor
        return constant, terms

    def _count(self, kind: int, depth: int) -> int:
        if (kind, depth) not in self.counts:
            self.counts[kind, depth], self.rows = self.rows, self.rows + 1
        return self.counts[kind, depth]

    def test(self, condition: Test) -> _Sum:
        match condition:
            case Chain():
                return self._chain(condition)
            case Comparison(number, symbol):
                limits = number.limits(self.deck, self.replace)
                self.largest = max(self.largest, *map(abs, limits))
                row = self.row(self.number(number))
                constant, zero, one = _COMPARISONS[symbol]
                tests = {(ADD_IF_AT_LEAST, row, 0): zero, (ADD_IF_AT_LEAST, row, 1): one}
                return constant, Counter(tests)
            case Logic("not", [part]):
                return _negated(self.test(part))
        parts = list(map(self.test, condition.parts))
        return self._at_least(len(parts) if condition.word == "and" else 1, parts)

    def _chain(self, chain: Chain) -> _Sum:
        links = []
        for row, cards in enumerate(chain.sets):
            inside = [int(kind <= cards) for kind in self.kinds]
            edges = {
                (ADD_IF_AT_LEAST, row, k): inside[k] - inside[k - 1] for k in range(1, len(inside))
            }
            links.append((inside[0], Counter(edges)))
        return self._at_least(len(links), links)

    def _at_least(self, needed: int, conditions: list[_Sum]) -> _Sum:
        self.largest = max(self.largest, len(conditions))
        terms: Counter[tuple[int, int, int]] = Counter()
        for _, each in conditions:
            terms.update(each)
        row = self.row((sum(constant for constant, _ in conditions), terms))
        return 0, Counter({(ADD_IF_AT_LEAST, row, needed): 1})
