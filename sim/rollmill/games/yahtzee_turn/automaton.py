"""A policy as one lookup table that is stepped through with the dice as they are thrown.

A roll is thrown in one or more steps of a few dice. A state is what is held plus what has been
thrown of this roll so far, and owns one entry for each ordered throw of its next dice: its span.
An entry names the next state, as (its first entry / its span) << 14 | goal shown << 13 | its span.
After the last roll, the first field is the outcome of `matches` instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.games.yahtzee_turn.policy import Policy, Stage
from rollmill.games.yahtzee_turn.rules import Dice, Rules, throws

GOAL_BIT = 13
STATE_SHIFT = GOAL_BIT + 1
SPAN_MASK = 2**GOAL_BIT - 1
MOST_ENTRIES = 2**26
# A roll that takes several steps has many states, so each gets a shorter span.
_SPLIT_SPAN = 1300

Entries = NDArray[np.uint32]
# The dice that a state throws, and what follows each of their sorted `throws`.
_State = tuple[int, tuple[int, ...]]


@dataclass(frozen=True)
class Automaton:
    entries: Entries
    # For each roll and step: where its table starts, and the span that its words must suit.
    steps: NDArray[np.int64]
    dice_in_step: int
    # For each roll: the entries that lead into it, less their goal bit, with the dice then held.
    holds: list[dict[int, Dice]]


def _dice_in_step(rules: Rules) -> int:
    if rules.sides**rules.dice <= SPAN_MASK:
        return rules.dice
    most = max(dice for dice in range(1, rules.dice) if rules.sides**dice <= _SPLIT_SPAN)
    steps = -(-rules.dice // most)
    return -(-rules.dice // steps)


def build_automaton(rules: Rules, policy: Policy) -> Automaton:
    builder = _Builder(rules)
    stages = policy.stages
    last_holds: list[Dice] = _holds_after(stages[policy.order[-1]]) if policy.order else [()]
    rolls = [builder.add_roll(list(stage), stage) for stage in stages]
    rolls.append(builder.add_roll(last_holds, None))
    played = [rolls[stage] for stage in (*policy.order, -1)]
    return Automaton(
        entries=np.concatenate(builder.tables),
        steps=np.array([steps for steps, _ in played], np.int64),
        dice_in_step=builder.dice_in_step,
        holds=[holds for _, holds in played],
    )


def _holds_after(stage: Stage) -> list[Dice]:
    return sorted({kept for keeps in stage.values() for kept in keeps})


@lru_cache(maxsize=64)
def _sorted_positions(dice: int, sides: int) -> NDArray[np.intp]:
    """Return where each ordered throw lies among the sorted `throws`."""
    positions = {throw: at for at, throw in enumerate(throws(dice, sides))}
    ordered = product(range(1, sides + 1), repeat=dice)
    return np.array([positions[tuple(sorted(throw))] for throw in ordered])


class _Builder:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.dice_in_step = rules, _dice_in_step(rules)
        self.meets_goal, self.matches = cache(rules), cache(rules.matches)
        self.tables: list[Entries] = []
        self.size = 0

    def add_roll(
        self, holds: list[Dice], stage: Stage | None
    ) -> tuple[list[tuple[int, int]], dict[int, Dice]]:
        """Add the tables of a roll that ends in `stage`'s decisions, or else ends the turn."""
        ending = self._ending(stage)
        # States that act alike are one, except before the first step, where each hold has its own.
        levels: list[dict[_State, int]] = [{} for _ in range(0, self.rules.dice, self.dice_in_step)]

        def state(step: int, held: Dice, thrown: Dice) -> _State:
            dice = self._next_dice(len(held) + len(thrown))
            after = [tuple(sorted(thrown + more)) for more in throws(dice, self.rules.sides)]
            if step == len(levels) - 1:
                return dice, tuple([ending(held, each) for each in after])
            return dice, tuple([number(step + 1, held, each) for each in after])

        @cache
        def number(step: int, held: Dice, thrown: Dice) -> int:
            return levels[step].setdefault(state(step, held, thrown), len(levels[step]))

        first = [state(0, held, ()) for held in holds]
        steps: list[tuple[int, int]] = []
        codes: list[int] = []
        for states in (*map(list, levels[:0:-1]), first):
            step, codes = self._add_table(states, codes)
            steps.insert(0, step)
        return steps, dict(zip(codes, holds, strict=True))

    def _ending(self, stage: Stage | None) -> Callable[[Dice, Dice], int]:
        """Return what gives the entry for a finished roll, from the dice held and thrown."""
        holds = _holds_after(stage or {})
        layout = self._codes([self._next_dice(len(held)) for held in holds])
        codes = dict(zip(holds, layout, strict=True))

        @lru_cache(maxsize=64)
        def keeps(held: Dice) -> dict[Dice, Dice]:
            rest = throws(self.rules.dice - len(held), self.rules.sides)
            return dict(zip(rest, (stage or {})[held], strict=True))

        def ending(held: Dice, thrown: Dice) -> int:
            hand = tuple(sorted(held + thrown))
            if stage is None:
                code = self.matches(hand) - self.rules.fewest_matches << STATE_SHIFT
            else:
                code = codes[keeps(held)[thrown]]
            return code | self.meets_goal(hand) << GOAL_BIT

        return ending

    def _next_dice(self, showing: int) -> int:
        return min(self.dice_in_step, self.rules.dice - showing)

    def _codes(self, dice: list[int]) -> list[int]:
        """Lay out states that throw so many dice. Short spans go first, to keep codes small."""
        codes, size = [0] * len(dice), 0
        for state in sorted(range(len(dice)), key=dice.__getitem__):
            span = self.rules.sides ** dice[state]
            size += -size % span
            if size // span >= 2 ** (32 - STATE_SHIFT) or self.size + size > MOST_ENTRIES:
                raise ConfigError("the strategy's table is too large; use fewer dice or sides")
            codes[state], size = size // span << STATE_SHIFT | span, size + span
        return codes

    def _add_table(
        self, states: list[_State], next_codes: list[int]
    ) -> tuple[tuple[int, int], list[int]]:
        """Add one step's table. Return its start and longest span, and its states' codes."""
        codes = self._codes([dice for dice, _ in states])
        table = np.zeros(max(((c >> STATE_SHIFT) + 1) * (c & SPAN_MASK) for c in codes), np.uint32)
        for code, (dice, after) in zip(codes, states, strict=True):
            span = code & SPAN_MASK
            entries = np.array([next_codes[each] for each in after] if next_codes else after)
            first = (code >> STATE_SHIFT) * span
            table[first : first + span] = entries[_sorted_positions(dice, self.rules.sides)]
        start, self.size = self.size, self.size + len(table)
        self.tables.append(table)
        return (start, max(code & SPAN_MASK for code in codes)), codes
