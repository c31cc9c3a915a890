"""Playing any strategy from its automaton.

Each step throws dice as one uniform number below the state's span, whose digits are their faces.
Words are accepted for the step's longest span, which every other span divides.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Records
from rollmill.games.yahtzee_turn.automaton import (
    GOAL_BIT,
    SPAN_MASK,
    STATE_SHIFT,
    Automaton,
    Entries,
)
from rollmill.games.yahtzee_turn.rules import Rules
from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, Scratch, new_rows, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_words
from rollmill.sampling.lanes import LANES_32, filled, load, load_like, store, where
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

_NO_TRACE = np.zeros((0, 0, 2, BLOCK), np.uint32)


def count_turns(stream: Stream, trials: int, rules: Rules, automaton: Automaton) -> list[int]:
    return list(_run(stream, trials, rules, automaton, _NO_TRACE)[0].tolist())


def record_turns(stream: Stream, rules: Rules, automaton: Automaton) -> Iterator[Records]:
    rolls, steps, _ = automaton.steps.shape
    trace = np.zeros((rolls, steps, 2, BLOCK), np.uint32)
    slots = np.arange(rules.dice)
    while True:
        rows = _run(stream, BLOCK, rules, automaton, trace)[1]
        dice = np.zeros((BLOCK, rolls, rules.dice), np.int16)
        for roll, holds in enumerate(automaton.holds):
            codes, which = np.unique(
                trace[roll, 0, 0] & ~np.uint32(1 << GOAL_BIT), return_inverse=True
            )
            dice[:, roll] = np.array([(holds[c] + (0,) * rules.dice)[: rules.dice] for c in codes])[
                which
            ]
        held = np.ma.masked_equal(dice[:, 1:], 0)
        for roll in range(rolls):
            # The place of each slot among the dice thrown; negative if it is held.
            thrown = slots - np.count_nonzero(dice[:, roll], axis=1)[:, None]
            step, digit = np.divmod(np.maximum(thrown, 0), automaton.dice_in_step)
            words = trace[roll, step, 1, np.arange(BLOCK)[:, None]].astype(np.int64)
            faces = (words * rules.sides ** (digit + 1) >> 16) % rules.sides + 1
            dice[:, roll] = np.where(thrown < 0, dice[:, roll], faces)
        yield {"dice": np.sort(dice), "held": held, "matches": rows[0], "reached-on": rows[1]}


def _run(
    stream: Stream, trials: int, rules: Rules, automaton: Automaton, trace: Rows
) -> tuple[Counts, Rows]:
    counts = np.zeros(rules.dice - rules.fewest_matches + len(automaton.steps) + 2, np.int64)
    rows = new_rows(3, np.uint32)
    tables = automaton.entries, automaton.steps, automaton.start
    _play(stream, trials, *tables, rows, new_scratch(), counts, trace)
    return counts, rows


@kernel
def _play(
    stream: Stream,
    trials: int,
    entries: Entries,
    steps: NDArray[np.int64],
    start: int,
    rows: Rows,
    scratch: Scratch,
    counts: Counts,
    trace: Rows,
) -> None:
    states, reached, places, rolls = rows[0], rows[1], rows[2], len(steps)
    for left in range(trials, 0, -BLOCK):
        for at in range(0, BLOCK, LANES_32):
            store(states, at, filled(states, start))
            store(reached, at, filled(reached, rolls))
        for roll in range(rolls):
            for step in range(steps.shape[1]):
                draw_words(stream, steps[roll, step, 1], scratch)
                if len(trace):
                    _copy(states, trace[roll, step, 0])
                    _copy(scratch[0], trace[roll, step, 1])
                _throw(states, scratch, places, reached, roll - 1)
                table = entries[steps[roll, step, 0] :]
                for trial in range(0, BLOCK, 8):
                    for unrolled in range(trial, trial + 8):
                        states[np.uint64(unrolled)] = table[places[np.uint64(unrolled)]]
        for at in range(0, BLOCK, LANES_32):
            _note_goal(states, reached, at, rolls - 1)
            store(states, at, load(states, at) >> STATE_SHIFT)
        tally(states, left, counts[: -rolls - 1], scratch)
        tally(reached, left, counts[-rolls - 1 :], scratch)


@inline
def _throw(states: Row, words: Scratch, places: Row, reached: Row, finished_roll: int) -> None:
    """Find each turn's next entry, after noting whether its last one showed the goal."""
    for at in range(0, BLOCK, LANES_32):
        _note_goal(states, reached, at, finished_roll)
        state = load(states, at)
        span = state & SPAN_MASK
        throw = load_like(words, at, state) * span >> 16
        store(places, at, (state >> STATE_SHIFT) * span + throw)


@inline
def _note_goal(states: Row, reached: Row, at: int, roll: int) -> None:
    earliest = load(reached, at)
    candidate = where(load(states, at) << 31 - GOAL_BIT, roll, earliest)
    store(reached, at, where(candidate < earliest, candidate, earliest))


@inline
def _copy(source: Row, target: Row) -> None:
    for trial in range(BLOCK):
        target[trial] = source[trial]
