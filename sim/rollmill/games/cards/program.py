"""Turning events into steps that the kernel runs on whole rows.

The rows are: the kind of each card drawn, then for each kind but the last how many cards of it or
a lower kind were drawn, then working rows. A step sets a row to a constant, or adds to it a
multiple of another row or of the test `other >= threshold`. That is enough for every event.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from rollmill.games.cards.deck import CardSet, Deck, split_into_kinds
from rollmill.games.cards.events import Chain, Comparison, Condition, Event, Logic, Number, sets_in

SET, ADD, ADD_IF_AT_LEAST = range(3)

# A constant and a factor for each (step, row, threshold).
_Sum = tuple[int, Counter[tuple[int, int, int]]]
# For each comparison with zero, as a constant and factors of `number >= 0` and `number >= 1`.
_COMPARISONS = {
    **{">=": (0, 1, 0), ">": (0, 0, 1), "<": (1, -1, 0)},
    **{"<=": (1, 0, -1), "==": (0, 1, -1), "!=": (1, -1, 1)},
}


@dataclass(frozen=True)
class Program:
    kinds: list[CardSet]
    ends: NDArray[np.int64]
    # A line for each step: what it does, target row, source row, threshold, factor.
    steps: NDArray[np.int64]
    # A line for each event: the row of its outcome's position, and how many outcomes it has.
    outputs: NDArray[np.int64]
    rows: int


def build_program(events: list[Event], deck: Deck, draw: int, replace: bool) -> Program:
    kinds = split_into_kinds(deck, [cards for event in events for cards in sets_in(event)])
    builder = _Builder(kinds, draw)
    outputs = []
    for event in events:
        if isinstance(event, Number):
            least, most = event.limits(deck, draw, replace)
            outputs.append((builder.row(builder.number(event), -least), most - least + 1))
        else:
            holds = builder.chain(event) if isinstance(event, Chain) else builder.condition(event)
            outputs.append((builder.row(_negated(holds)), 2))
    return Program(
        kinds=kinds,
        ends=np.array(list(accumulate(map(deck.size, kinds)))[:-1], np.int64),
        steps=np.array(builder.steps, np.int64).reshape(-1, 5),
        outputs=np.array(outputs, np.int64),
        rows=builder.rows,
    )


def _negated(condition: _Sum) -> _Sum:
    return 1 - condition[0], Counter({term: -factor for term, factor in condition[1].items()})


class _Builder:
    def __init__(self, kinds: list[CardSet], draw: int) -> None:
        self.kinds, self.draw = kinds, draw
        self.rows = draw + len(kinds) - 1
        self.steps: list[tuple[int, ...]] = []

    def row(self, total: _Sum, offset: int = 0) -> int:
        """Return a row that holds the sum. Steps wrap at 16 bits, which the sum itself fits."""
        constant, terms = total[0] + offset, [term for term in total[1].items() if term[1]]
        if not constant and len(terms) == 1 and terms[0][0][0] == ADD and terms[0][1] == 1:
            return terms[0][0][1]
        target, self.rows = self.rows, self.rows + 1
        self.steps.append((SET, target, 0, 0, constant % 2**16))
        for (step, source, threshold), factor in terms:
            self.steps.append((step, target, source, threshold, factor % 2**16))
        return target

    def number(self, number: Number) -> _Sum:
        worth = [
            sum(times for cards, times in number.terms if kind <= cards) for kind in self.kinds
        ]
        terms = {(ADD, self.draw + k, 0): worth[k] - worth[k + 1] for k in range(len(worth) - 1)}
        return number.constant + worth[-1] * self.draw, Counter(terms)

    def condition(self, condition: Condition) -> _Sum:
        match condition:
            case Comparison(number, symbol):
                row = self.row(self.number(number))
                constant, zero, one = _COMPARISONS[symbol]
                tests = {(ADD_IF_AT_LEAST, row, 0): zero, (ADD_IF_AT_LEAST, row, 1): one}
                return constant, Counter(tests)
            case Logic("not", [part]):
                return _negated(self.condition(part))
        parts = list(map(self.condition, condition.parts))
        return self._at_least(len(parts) if condition.word == "and" else 1, parts)

    def chain(self, chain: Chain) -> _Sum:
        links = []
        for row, cards in enumerate(chain.sets):
            inside = [int(kind <= cards) for kind in self.kinds]
            edges = {
                (ADD_IF_AT_LEAST, row, k): inside[k] - inside[k - 1] for k in range(1, len(inside))
            }
            links.append((inside[0], Counter(edges)))
        return self._at_least(len(links), links)

    def _at_least(self, needed: int, conditions: list[_Sum]) -> _Sum:
        terms: Counter[tuple[int, int, int]] = Counter()
        for _, each in conditions:
            terms.update(each)
        row = self.row((sum(constant for constant, _ in conditions), terms))
        return 0, Counter({(ADD_IF_AT_LEAST, row, needed): 1})
