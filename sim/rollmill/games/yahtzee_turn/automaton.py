"""A policy as one lookup table that is stepped through with the dice as they are thrown.

A roll is thrown in one or more steps of a few dice. A state is what is held plus what has been
thrown of this roll so far, and owns one entry for each ordered throw of its next dice: its span.
An entry names the next state, as (its first entry / its span) << 14 | goal shown << 13 | its span.
After the last roll, the first field is the outcome of `matches` instead.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn import limits
from rollmill.games.yahtzee_turn.policy import Stage, TurnPolicy
from rollmill.games.yahtzee_turn.rules import TurnRules, throw_codes, throws

SPAN_MASK = limits.LONGEST_SPAN
GOAL_BIT = SPAN_MASK.bit_length()
STATE_SHIFT = GOAL_BIT + 1

Entries: TypeAlias = NDArray[np.uint32]


class Roll(NamedTuple):
    # For each step: where its table starts, and the longest span of its states.
    steps: list[tuple[int, int]]
    # The entries that lead into it, less their goal bit, with the dice then held.
    holds: dict[int, Dice]


@dataclass(frozen=True)
class Automaton:
    entries: Entries
    # In the order played. Rolls that are alike are one object.
    rolls: list[Roll]
    dice_in_step: int
    # Of a step that throws all its dice. Every other span divides it.
    span: int

    @property
    def steps(self) -> NDArray[np.int64]:
        return np.array([roll.steps for roll in self.rolls], np.int64)


class _State(NamedTuple):
    # The dice that it throws, and the number of the state after each of their sorted `throws`.
    dice: int
    after: tuple[int, ...]
    # With no dice left to throw, it waits for the roll's last step, and then gives this entry.
    ending: int = -1


class _Plan(NamedTuple):
    holds: list[Dice]
    # States that act alike are one, except before the first step, where each hold has its own.
    states: list[_State]
    numbers_by_step: list[list[int]]


def build_automaton(rules: TurnRules, policy: TurnPolicy) -> Automaton:
    builder, stages = _Builder(rules), policy.stages
    last_holds = stages[policy.order[-1]].next_holds if stages else policy.first_holds
    # Every roll is planned before any is written, so that too large a table is refused early.
    plans = [builder.plan_roll(list(stage.keeps), stage) for stage in stages]
    plans.append(builder.plan_roll(last_holds, None))
    rolls = list(map(builder.write_roll, plans))
    played = [rolls[stage] for stage in (*policy.order, -1)]
    span = rules.sides**builder.dice_in_step
    return Automaton(np.concatenate(builder.tables), played, builder.dice_in_step, span)


@lru_cache(maxsize=64)
def _sorted_positions(dice: int, sides: int) -> NDArray[np.intp]:
    """Return where each ordered throw lies among the sorted `throws`."""
    positions = {throw: at for at, throw in enumerate(throws(dice, sides))}
    ordered = product(range(1, sides + 1), repeat=dice)
    return np.array([positions[tuple(sorted(throw))] for throw in ordered])


class _Builder:
    def __init__(self, rules: TurnRules) -> None:
        self.rules, self.dice_in_step = rules, limits.dice_in_step(rules)
        self.throws = [throw_codes(dice, rules) for dice in range(self.dice_in_step + 1)]
        self.hands = dict(zip(rules.hands_after(()), throws(rules.dice, rules.sides), strict=True))
        self.goal_bits = {hand: rules(dice) << GOAL_BIT for hand, dice in self.hands.items()}
        self.tables: list[Entries] = []
        self.planned = self.written = 0

    def plan_roll(self, holds: list[Dice], stage: Stage | None) -> _Plan:
        """Find the states of a roll that ends in `stage`'s decisions, or else ends the turn."""
        next_holds = stage.next_holds if stage else []
        layout = self._codes([self._next_dice(len(held)) for held in next_holds])
        codes = dict(zip(next_holds, layout, strict=True))
        numbers: dict[_State, int] = {}
        first: list[int] = []
        for alike in [[held] for held in holds] if stage and stage.reads_held else [holds]:
            endings = self._decisions(stage, alike, codes) if stage else self._matches()
            first += map(self._numbering(numbers, endings), map(self.rules.code, alike))
        states = [
            state if state.dice else state._replace(after=(number,))
            for state, number in numbers.items()
        ]
        by_step = [first]
        while len(by_step) * self.dice_in_step < self.rules.dice:
            by_step.append(sorted(set(chain(*(states[each].after for each in by_step[-1])))))
        self.planned += sum(self.rules.sides ** states[each].dice for each in chain(*by_step))
        if self.planned > limits.MOST_ENTRIES:
            raise limits.table_too_large()
        return _Plan(holds, states, by_step)

    def write_roll(self, plan: _Plan) -> Roll:
        steps: list[tuple[int, int]] = []
        entries = np.array([state.ending for state in plan.states])
        for numbers in reversed(plan.numbers_by_step):
            step, codes = self._write_step([plan.states[each] for each in numbers], entries)
            entries[numbers] = codes
            steps.insert(0, step)
        return Roll(steps, dict(zip(codes, plan.holds, strict=True)))

    def _numbering(
        self, numbers: dict[_State, int], endings: dict[int, int]
    ) -> Callable[[int], int]:
        """Return what gives the number of a state, from the code of the dice that show."""

        @cache
        def number(showing: int) -> int:
            if dice := self._next_dice(self.rules.count_in(showing)):
                state = _State(dice, tuple([number(showing + each) for each in self.throws[dice]]))
            else:
                state = _State(0, (), endings[showing])
            return numbers.setdefault(state, len(numbers))

        return number

    def _decisions(
        self, stage: Stage, holds: Iterable[Dice], codes: dict[Dice, int]
    ) -> dict[int, int]:
        """Return the entry for each hand that these holds can make."""
        keeps: dict[int, Dice] = {}
        for held in holds:
            if len(keeps) < len(self.hands):
                keeps.update(zip(self.rules.hands_after(held), stage.keeps[held], strict=True))
        return {hand: codes[kept] | self.goal_bits[hand] for hand, kept in keeps.items()}

    def _matches(self) -> dict[int, int]:
        rules = self.rules
        return {
            hand: rules.matches(dice) - rules.fewest_matches << STATE_SHIFT | self.goal_bits[hand]
            for hand, dice in self.hands.items()
        }

    def _next_dice(self, showing: int) -> int:
        return min(self.dice_in_step, self.rules.dice - showing)

    def _codes(self, dice: list[int]) -> list[int]:
        """Lay out states that throw so many dice. Short spans go first, to keep codes small."""
        codes, size = [0] * len(dice), 0
        for state in sorted(range(len(dice)), key=dice.__getitem__):
            span = self.rules.sides ** dice[state]
            size += -size % span
            if size // span >= 2 ** (32 - STATE_SHIFT):
                raise limits.table_too_large()
            codes[state], size = size // span << STATE_SHIFT | span, size + span
        return codes

    def _write_step(
        self, states: list[_State], entries: NDArray[np.int64]
    ) -> tuple[tuple[int, int], list[int]]:
        """Add one step's table, given the entry for each state that can follow.

        Return its start and longest span, and its states' codes.
        """
        codes = self._codes([state.dice for state in states])
        table = np.zeros(max(((c >> STATE_SHIFT) + 1) * (c & SPAN_MASK) for c in codes), np.uint32)
        for code, (dice, after, _) in zip(codes, states, strict=True):
            span = code & SPAN_MASK
            first = (code >> STATE_SHIFT) * span
            table[first : first + span] = entries.take(after)[
                _sorted_positions(dice, self.rules.sides)
            ]
        start, self.written = self.written, self.written + len(table)
        self.tables.append(table)
        return (start, max(code & SPAN_MASK for code in codes)), codes
