"""Playing from a compact automaton: the very turns of the general kernel, in half the bits.

Words are drawn in the general kernel's order, and stand for the same dice. Those of a roll's first
step are drawn while the roll before it is looked up.
"""

import numpy as np

from rollmill.games.yahtzee_turn.rules import Rules
from rollmill.games.yahtzee_turn.tabled.compact import GOAL, HOLD_SHIFT, THROWN_MASK, Compact
from rollmill.games.yahtzee_turn.tabled.overlap import look_up_and_draw
from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs, add_waits
from rollmill.sampling.blocks import BLOCK, Counts, Rows, new_rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_words
from rollmill.sampling.internals.memory import gather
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
    stream: Stream, trials: int, rules: Rules, table: Compact, pairs: TurnPairs | None = None
) -> list[int]:
    matches = np.zeros(rules.dice - rules.fewest_matches + 1, np.int64)
    waiting = np.zeros(len(table.starts), np.int64)
    rows, words = new_rows(2, np.uint16), new_rows(3, np.uint16)
    _play(stream, trials, table, rows, words, matches, waiting, pairs or TurnPairs.with_room(0))
    return [*matches.tolist(), *(-np.diff([trials, *waiting, 0])).tolist()]


@kernel
def _play(
    stream: Stream,
    trials: int,
    table: Compact,
    rows: Rows,
    words: Rows,
    matches: Counts,
    still_waiting: Counts,
    pairs: TurnPairs,
) -> None:
    """Count the matches, and after each roll the turns that have not yet seen the goal."""
    # The first row has each turn's place in a table, and then the hold that is found there.
    turns, waiting, rolls = rows[0], rows[1], len(table.starts)
    spans, two_steps = (load(table.spans, 0), load(table.spans[-1], 0)), len(table.spans) > 1
    if trials:
        draw_words(stream, table.longest_spans[0, 0], words)
    for left in range(trials, 0, -BLOCK):
        if two_steps:
            draw_words(stream, table.longest_spans[0, 1], words[1:])
        first = filled(turns, table.first)
        for at in range(0, BLOCK, LANES_16):
            store(turns, at, _throw(first, words, at, spans, two_steps))
            store(waiting, at, filled(waiting, GOAL))
        for unplayed in range(left, BLOCK):
            waiting[unplayed] = 0
        for roll in range(rolls):
            entries, last = table.entries[table.starts[roll] :], roll == rolls - 1
            if last and left <= BLOCK:
                for at in range(0, BLOCK, LANES_16):
                    store(turns, at, gather(entries, turns, at))
            else:
                span = table.longest_spans[0 if last else roll + 1, 0]
                look_up_and_draw(entries, turns, stream, span, words)
            if two_steps and not last:
                draw_words(stream, table.longest_spans[roll + 1, 1], words[1:])
            total = filled(waiting, 0)
            for at in range(0, BLOCK, LANES_16):
                hold = load(turns, at)
                still = load(waiting, at) & ~hold
                store(waiting, at, still)
                total += still
                following = (
                    hold >> HOLD_SHIFT if last else _throw(hold, words, at, spans, two_steps)
                )
                store(turns, at, following)
            still_waiting[roll] += lane_sum(total) // GOAL
            if len(pairs.table):
                add_waits(waiting, roll, pairs.waited)
        # This leaves the first row of words alone, which is the next block's.
        tally(turns, left, matches, words)
        if len(pairs.table):
            tally_pairs(turns, pairs.waited, rolls + 1, left, pairs.table, pairs.scratch)


@inline
def _throw(hold: Lanes, words: Rows, at: int, spans: tuple[Lanes, Lanes], two_steps: bool) -> Lanes:
    """Return the place in the table that the dice lead to."""
    throw = high_product(load(words, at), _span_of(hold, spans[0]))
    if two_steps:
        span = _span_of(hold, spans[1])
        throw = throw * span + high_product(load(words, BLOCK + at), span)
    return (hold & _HOLD_MASK) + throw


@inline
def _span_of(hold: Lanes, spans: Lanes) -> Lanes:
    both_bytes = (hold & THROWN_MASK) * 0x0101 + 0x0800
    return viewed(look_up(spans, viewed(both_bytes, np.uint8)), np.uint16)
