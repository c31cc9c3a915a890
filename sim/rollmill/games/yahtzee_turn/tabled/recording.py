"""Writing out the dice of turns that an automaton plays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Ragged, Records
from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn.automaton import SPAN_MASK, STATE_SHIFT, Automaton
from rollmill.games.yahtzee_turn.rules import TurnRules
from rollmill.games.yahtzee_turn.sorting import sort_hands
from rollmill.games.yahtzee_turn.tabled.kernel import STATES, WORDS, Work, play_turns
from rollmill.sampling.blocks import BLOCK, Rows, new_rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import LANES_16, high_product, load, store, where
from rollmill.sampling.streams import Stream, aligned

_DICE_AT_ONCE = 2**19


class _Holds(NamedTuple):
    # By the place of a hold's first entry in the automaton: its row in the two others.
    numbers: NDArray[np.uint32]
    sizes: NDArray[np.uint8]
    # Padded with zeros.
    dice: NDArray[np.int16]


class _TurnColumns(NamedTuple):
    # By turn, roll and die.
    dice: NDArray[np.int16]
    # One list after another, and their lengths by turn and roll.
    held: NDArray[np.int16]
    held_sizes: NDArray[np.uint8]
    # The outcomes of `matches` and of `reached-on`.
    outcomes: NDArray[np.uint16]


def record_turns(stream: Stream, rules: TurnRules, automaton: Automaton) -> Iterator[Records]:
    steps, holds, work = automaton.steps, _list_holds(rules, automaton), Work.of(rules, automaton)
    trace = aligned((*steps.shape[:2], 2, BLOCK), np.uint32)
    hand, size = new_rows(rules.dice, np.uint16), (len(steps), rules.dice)
    turns = BLOCK * max(1, _DICE_AT_ONCE // (BLOCK * len(steps) * rules.dice))
    throwing = rules.sides, automaton.dice_in_step
    while True:
        dice = np.empty((turns, *size), np.int16)
        sizes = np.empty((turns, len(steps) - 1), np.uint8)
        columns = _TurnColumns(
            dice, np.empty(dice.size, np.int16), sizes, np.empty((2, turns), "u2")
        )
        held = _record(
            stream, automaton.entries, steps, throwing, holds, work, trace, hand, columns
        )
        yield {
            "dice": dice,
            "held": Ragged(columns.held[:held], sizes),
            "matches": columns.outcomes[0],
            "reached-on": columns.outcomes[1],
        }


def _list_holds(rules: TurnRules, automaton: Automaton) -> _Holds:
    numbers = np.zeros(len(automaton.entries), np.uint32)
    rows: dict[Dice, int] = {}
    for roll in {id(roll): roll for roll in automaton.rolls}.values():
        for code, held in roll.holds.items():
            place = roll.steps[0][0] + (code >> STATE_SHIFT) * (code & SPAN_MASK)
            numbers[place] = rows.setdefault(held, len(rows))
    padded = [held + (0,) * (rules.dice - len(held)) for held in rows]
    return _Holds(numbers, np.array(list(map(len, rows)), np.uint8), np.array(padded, np.int16))


@kernel
def _record(
    stream: Stream,
    entries: NDArray[np.uint32],
    steps: NDArray[np.int64],
    throwing: tuple[int, int],
    holds: _Holds,
    work: Work,
    trace: Rows,
    hand: Rows,
    columns: _TurnColumns,
) -> int:
    """Fill the columns, and return how many dice were held."""
    held = 0
    for first in range(0, len(columns.dice), BLOCK):
        play_turns(stream, BLOCK, entries, steps, work, trace)
        for roll in range(len(steps)):
            # From here on the trace has the number of each hold, in place of its code.
            states = trace[roll, 0, STATES]
            for turn in range(BLOCK):
                place = (states[turn] >> STATE_SHIFT) * (states[turn] & SPAN_MASK) if roll else 0
                states[turn] = holds.numbers[np.uint64(steps[roll, 0, 0] + place)]
            _show(holds, trace[roll], throwing, hand, work.scratch[0])
            for slot in range(len(hand)):
                faces, column = hand[slot], columns.dice[first:, roll, slot]
                for turn in range(BLOCK):
                    column[turn] = faces[turn]
        held = _append_held(holds, trace, columns.held, held, columns.held_sizes[first:])
        for metric in range(2):
            played, outcomes = work.rows[metric], columns.outcomes[metric, first:]
            for turn in range(BLOCK):
                outcomes[turn] = played[turn]
    return held


@inline
def _show(holds: _Holds, trace: Rows, throwing: tuple[int, int], hand: Rows, words: Rows) -> None:
    """Set out a roll's sorted dice. Those held come first, so those thrown fill in from the end."""
    (sides, dice_in_step), numbers = throwing, trace[0, STATES]
    for thrown in range(len(hand)):
        slot = len(hand) - 1 - thrown
        faces, kept = hand[slot], holds.dice[:, slot]
        for turn in range(BLOCK):
            faces[turn] = kept[numbers[turn]]
        if thrown % dice_in_step == 0:
            drawn = trace[thrown // dice_in_step, WORDS]
            for turn in range(BLOCK):
                words[turn] = drawn[turn]
        for at in range(0, BLOCK, LANES_16):
            word, face = load(words, at), load(faces, at)
            store(faces, at, where(face == 0, high_product(word, sides) + 1, face))
            store(words, at, word * sides)
    sort_hands(hand)


@inline
def _append_held(holds: _Holds, trace: Rows, held: Rows, used: int, sizes: Rows) -> int:
    for turn in range(BLOCK):
        for roll in range(1, len(trace)):
            number = trace[roll, 0, STATES, turn]
            for slot in range(holds.dice.shape[1]):
                held[np.uint64(used + slot)] = holds.dice[number, slot]
            sizes[turn, roll - 1] = holds.sizes[number]
            used += holds.sizes[number]
    return used
