"""Playing any strategy from its automaton.

Each step throws dice as one uniform number below the state's span, whose digits are their faces.
The words suit the span of a full step, which every other span divides.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_turn.automaton import (
    GOAL_BIT,
    SPAN_MASK,
    STATE_SHIFT,
    Automaton,
    Entries,
)
from rollmill.games.yahtzee_turn.rules import TurnRules
from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs
from rollmill.games.yahtzee_turn.tabled.words import WordSupply, take_row
from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, Scratch, new_rows, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.joint_tally import tally_pairs
from rollmill.sampling.lanes import (
    LANES_16,
    LANES_32,
    Lanes,
    filled,
    high_product,
    load,
    load_like,
    store,
)
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

# The rows that a trace has for each roll and step: the states before it, and the words drawn.
STATES, WORDS = range(2)
_WAITING = 1 << GOAL_BIT
_NO_TRACE = np.zeros((0, 0, 2, BLOCK), np.uint32)


class Work(NamedTuple):
    # After a block, the first two are its outcomes of `matches` and of `reached-on`.
    rows: Rows
    supply: WordSupply
    scratch: Scratch
    counts: Counts
    pairs: TurnPairs

    @classmethod
    def of(cls, rules: TurnRules, automaton: Automaton, pairs: TurnPairs | None = None) -> "Work":
        outcomes = rules.dice - rules.fewest_matches + len(automaton.rolls) + 2
        return cls(
            new_rows(3, np.uint32),
            WordSupply.of(automaton.span),
            new_scratch(),
            np.zeros(outcomes, np.int64),
            pairs or TurnPairs.with_room(0),
        )


def count_turns(
    stream: Stream,
    trials: int,
    rules: TurnRules,
    automaton: Automaton,
    pairs: TurnPairs | None = None,
) -> list[int]:
    work = Work.of(rules, automaton, pairs)
    play_turns(stream, trials, automaton.entries, automaton.steps, work, _NO_TRACE)
    return list(work.counts.tolist())


@kernel
def play_turns(
    stream: Stream, trials: int, entries: Entries, steps: NDArray[np.int64], work: Work, trace: Rows
) -> None:
    """While a turn is played, `waited` is its rolls without the goal, plus _WAITING until then."""
    rows, supply, scratch, counts, pairs = work
    states, waited, places, rolls = rows[0], rows[1], rows[2], len(steps)
    for left in range(trials, 0, -BLOCK):
        for roll in range(rolls):
            for step in range(steps.shape[1]):
                words = supply.rows[take_row(stream, supply)]
                if len(trace):
                    _copy(states, trace[roll, step, STATES])
                    _copy(words, trace[roll, step, WORDS])
                table = entries[steps[roll, step, 0] :]
                if roll == step == 0:
                    _throw_first(steps[0, 0, 1], words, waited)
                    _look_up(table, words, states)
                    continue
                for at in range(0, BLOCK, LANES_32):
                    state = load(states, at)
                    if step == 0:
                        store(waited, at, _wait(load(waited, at), state))
                    span = state & SPAN_MASK
                    throw = load_like(words, at, state) * span >> 16
                    store(places, at, (state >> STATE_SHIFT) * span + throw)
                _look_up(table, places, states)
        for at in range(0, BLOCK, LANES_32):
            state = load(states, at)
            store(waited, at, _wait(load(waited, at), state) & ~_WAITING)
            store(states, at, state >> STATE_SHIFT)
        tally(states, left, counts[: -rolls - 1], scratch)
        tally(waited, left, counts[-rolls - 1 :], scratch)
        if len(pairs.table):
            tally_pairs(states, waited, rolls + 1, left, pairs.table, pairs.scratch)


@inline
def _throw_first(span: int, words: Row, waited: Row) -> None:
    """All turns start in one state, so their first throw is its own place in the table."""
    for at in range(0, BLOCK, LANES_16):
        store(words, at, high_product(load(words, at), span))
    for at in range(0, BLOCK, LANES_32):
        store(waited, at, filled(waited, _WAITING))


@inline
def _wait(waited: Lanes, state: Lanes) -> Lanes:
    waited &= ~(state & _WAITING)
    return waited + (waited >> GOAL_BIT)


@inline
def _look_up(table: Entries, places: Row, states: Row) -> None:
    # Four loads ahead of their stores, which the compiler must assume could alter the table.
    for at in range(0, BLOCK, 4):
        a, b, c, d = np.uint64(at), np.uint64(at + 1), np.uint64(at + 2), np.uint64(at + 3)
        found = table[places[a]], table[places[b]], table[places[c]], table[places[d]]
        states[a], states[b], states[c], states[d] = found


@inline
def _copy(source: Row, target: Row) -> None:
    for trial in range(BLOCK):
        target[trial] = source[trial]
