"""Playing from a compact automaton: the very turns of the general kernel, in half the bits.

Words are drawn in the general kernel's order, and stand for the same dice.
"""

import numpy as np

from rollmill.games.yahtzee_turn.rules import TurnRules
from rollmill.games.yahtzee_turn.tabled.compact import GOAL, HOLD_SHIFT, THROWN_MASK, Compact
from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs, add_waits
from rollmill.games.yahtzee_turn.tabled.words import WordSupply, look_up_and_refill, take_row
from rollmill.sampling.blocks import BLOCK, Counts, Rows, Scratch, new_rows, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.joint_tally import tally_pairs
from rollmill.sampling.lanes import (
    LANES_16,
    Lanes,
    filled,
    high_product,
    lane_sum,
    load,
    look_up,
    store,
    viewed,
)
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

_HOLD_MASK = 2**16 - 2**HOLD_SHIFT


def count_turns(
    stream: Stream, trials: int, rules: TurnRules, table: Compact, pairs: TurnPairs | None = None
) -> list[int]:
    matches = np.zeros(rules.dice - rules.fewest_matches + 1, np.int64)
    waiting = np.zeros(len(table.starts), np.int64)
    supply = WordSupply.of(table.span)
    _play(
        stream,
        trials,
        table,
        supply,
        new_rows(2, np.uint16),
        new_scratch(),
        matches,
        waiting,
        pairs,
    )
    return [*matches.tolist(), *(-np.diff([trials, *waiting, 0])).tolist()]


@kernel
def _play(
    stream: Stream,
    trials: int,
    table: Compact,
    supply: WordSupply,
    rows: Rows,
    scratch: Scratch,
    matches: Counts,
    still_waiting: Counts,
    pairs: TurnPairs | None,
) -> None:
    """Count the matches, and after each roll the turns that have not yet seen the goal."""
    # The first row has each turn's place in a table, and then the hold that is found there.
    turns, waiting, rolls = rows[0], rows[1], len(table.starts)
    spans, two_steps = (load(table.spans, 0), load(table.spans[-1], 0)), len(table.spans) > 1
    for left in range(trials, 0, -BLOCK):
        words, first = _take_rows(stream, supply, two_steps), filled(turns, table.first)
        for at in range(0, BLOCK, LANES_16):
            store(turns, at, _throw(first, supply.rows, words, at, spans, two_steps))
            store(waiting, at, filled(waiting, GOAL))
        for unplayed in range(left, BLOCK):
            waiting[unplayed] = 0
        for roll in range(rolls):
            entries, total = table.entries[table.starts[roll] :], filled(waiting, 0)
            look_up_and_refill(stream, supply, entries, turns)
            last = roll == rolls - 1
            if not last:
                words = _take_rows(stream, supply, two_steps)
            for at in range(0, BLOCK, LANES_16):
                hold = load(turns, at)
                still = load(waiting, at) & ~hold
                store(waiting, at, still)
                total += still
                if last:
                    store(turns, at, hold >> HOLD_SHIFT)
                else:
                    store(turns, at, _throw(hold, supply.rows, words, at, spans, two_steps))
            still_waiting[roll] += lane_sum(total) // GOAL
            if pairs is not None:
                add_waits(waiting, roll, pairs.waited)
        tally(turns, left, matches, scratch)
        if pairs is not None:
            tally_pairs(turns, pairs.waited, rolls + 1, left, pairs.table, pairs.scratch)


@inline
def _take_rows(stream: Stream, supply: WordSupply, two_steps: bool) -> tuple[int, int]:
    """Return where the words of a roll's first and second step start."""
    first = take_row(stream, supply)
    return first * BLOCK, (take_row(stream, supply) if two_steps else first) * BLOCK


@inline
def _throw(
    hold: Lanes,
    rows: Rows,
    words: tuple[int, int],
    at: int,
    spans: tuple[Lanes, Lanes],
    two_steps: bool,
) -> Lanes:
    """Return the place in the table that the dice lead to."""
    throw = high_product(load(rows, words[0] + at), _span_of(hold, spans[0]))
    if two_steps:
        span = _span_of(hold, spans[1])
        throw = throw * span + high_product(load(rows, words[1] + at), span)
    return (hold & _HOLD_MASK) + throw


@inline
def _span_of(hold: Lanes, spans: Lanes) -> Lanes:
    both_bytes = (hold & THROWN_MASK) * 0x0101 + 0x0800
    return viewed(look_up(spans, viewed(both_bytes, np.uint8)), np.uint16)
