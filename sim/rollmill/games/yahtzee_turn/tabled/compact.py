"""A small automaton in 16 bits, with a roll's one or two steps joined into one lookup.

A hold owns one entry for each ordered throw of all the other dice, from a multiple of 16 on. An
entry names the next hold, as its first entry | goal shown << 3 | the dice that it throws. After the
last roll, the first field is 16 times the outcome of `matches` instead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn.automaton import GOAL_BIT, SPAN_MASK, STATE_SHIFT, Automaton, Roll
from rollmill.games.yahtzee_turn.rules import TurnRules

THROWN_MASK = 7
GOAL = THROWN_MASK + 1
HOLD_SHIFT = 4
WIDEST_REGISTER = 64
_MOST_IN_ROLL = 2**16
_MOST_IN_ALL = 2**22


class Compact(NamedTuple):
    entries: NDArray[np.uint16]
    # For each roll, where its table starts.
    starts: NDArray[np.int64]
    # Of a whole step's throw.
    span: int
    # For each step, a register for `look_up`: by dice thrown, the span's low bytes, then its high.
    spans: NDArray[np.uint8]
    # The entry that leads into the first roll.
    first: int


def compact(rules: TurnRules, automaton: Automaton) -> Compact | None:
    """Return None if the automaton is too large for this form."""
    if rules.dice > min(THROWN_MASK, 2 * automaton.dice_in_step):
        return None
    layouts = {id(roll): _lay_out(rules, roll.holds) for roll in automaton.rolls}
    sizes = [size for _, size in layouts.values()]
    if max(sizes) > _MOST_IN_ROLL or sum(sizes) > _MOST_IN_ALL:
        return None
    starts = dict(zip(layouts, np.cumsum([0, *sizes]), strict=False))
    entries = np.zeros(sum(sizes), np.uint16)
    followers = zip(automaton.rolls, [*automaton.rolls[1:], None], strict=True)
    for roll, following in {id(pair[0]): pair for pair in followers}.values():
        next_codes = layouts[id(following)][0] if following else None
        for wide, code in layouts[id(roll)][0].items():
            endings = _narrowed(_endings(automaton, roll, wide), next_codes)
            entries[starts[id(roll)] + (code >> HOLD_SHIFT << HOLD_SHIFT) :][: len(endings)] = (
                endings
            )
    (first,) = layouts[id(automaton.rolls[0])][0].values()
    return Compact(
        entries,
        np.array([starts[id(roll)] for roll in automaton.rolls], np.int64),
        automaton.span,
        _span_registers(rules, automaton.dice_in_step),
        first,
    )


def _lay_out(rules: TurnRules, holds: dict[int, Dice]) -> tuple[dict[int, int], int]:
    """Return each hold's code by its code in the automaton, and the size of the roll's table."""
    codes, size = {}, 0
    for wide, held in holds.items():
        thrown = rules.dice - len(held)
        codes[wide] = size | thrown
        size += rules.sides**thrown
        size += -size % 2**HOLD_SHIFT
    return codes, size


def _endings(automaton: Automaton, roll: Roll, code: int) -> NDArray[np.uint32]:
    """Return the automaton's entry after each ordered throw from one hold."""
    states = np.array([code], np.uint32)
    for start, _ in roll.steps:
        span = int(states[0]) & SPAN_MASK
        places = (states >> STATE_SHIFT)[:, None] * span + np.arange(span)
        states = automaton.entries[start + places.ravel()]
    return states


def _narrowed(endings: NDArray[np.uint32], next_codes: dict[int, int] | None) -> NDArray[np.int64]:
    wide, places = np.unique(endings & ~np.uint32(1 << GOAL_BIT), return_inverse=True)
    codes = [next_codes[c] if next_codes else c >> STATE_SHIFT << HOLD_SHIFT for c in wide.tolist()]
    narrow: NDArray[np.int64] = np.array(codes)[places] | (endings >> GOAL_BIT & 1) * GOAL
    return narrow


def _span_registers(rules: TurnRules, dice_in_step: int) -> NDArray[np.uint8]:
    thrown = np.arange(THROWN_MASK + 1) - np.arange(0, rules.dice, dice_in_step)[:, None]
    spans = rules.sides ** thrown.clip(0, dice_in_step)
    return np.tile(np.hstack([spans & 255, spans >> 8]), WIDEST_REGISTER // 16).astype(np.uint8)
