"""Playing a policy that goes by the hand alone, a turn to a byte and with no scattered reads.

Words are drawn as the general kernel draws them, and stand for the same dice: their first digits.
Two registers of words fill one of bytes, the first in the even lanes and the second in the odd.
"""

from typing import Any

import numpy as np

from rollmill.games.yahtzee_turn.rules import Rules
from rollmill.games.yahtzee_turn.tabled.by_hand import GOAL, HIGH, LOW, THROWN, WEIGHTS, ByHand
from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs, add_waits
from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, Scratch, new_rows, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_words
from rollmill.sampling.internals.byte_tables import translate
from rollmill.sampling.joint_tally import tally_pairs
from rollmill.sampling.lanes import (
    LANES_8,
    LANES_16,
    Lanes,
    filled,
    high_product,
    lane_sum,
    load,
    look_up,
    store,
    viewed,
    where,
)
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

# The last row of a block: 1 until the goal shows.
_WAITING = THROWN + 1
_NO_DIE = 15
_WEIGHTS = np.tile(np.pad(WEIGHTS, [(0, 0), (0, 16 - WEIGHTS.shape[1])]), LANES_8 // 16)


def count_turns(
    stream: Stream, trials: int, rules: Rules, policy: ByHand, pairs: TurnPairs | None = None
) -> list[int]:
    # One outcome more, for the turns that fill up the last block.
    matches = np.zeros(rules.dice - rules.fewest_matches + 2, np.int64)
    waiting = np.zeros(len(policy.stages), np.int64)
    rows, pairs = new_rows(4, np.uint8), pairs or TurnPairs.with_room(0)
    _play(stream, trials, policy, rows, new_scratch(), matches, waiting, pairs)
    return [*matches[:-1].tolist(), *(-np.diff([trials, *waiting, 0])).tolist()]


@kernel
def _play(
    stream: Stream,
    trials: int,
    policy: ByHand,
    rows: Rows,
    scratch: Scratch,
    matches: Counts,
    still_waiting: Counts,
    pairs: TurnPairs,
) -> None:
    """Count the matches, and after each roll the turns that have not yet seen the goal."""
    lows, highs, thrown, waiting = rows[LOW], rows[HIGH], rows[THROWN], rows[_WAITING]
    for left in range(trials, 0, -BLOCK):
        for row, value in enumerate((*policy.first, 1)):
            for at in range(0, BLOCK, LANES_8):
                store(rows, row * BLOCK + at, filled(rows, value))
        for unplayed in range(left, BLOCK):
            waiting[_place_of(unplayed)] = 0
        for roll, stage in enumerate(policy.stages):
            draw_words(stream, policy.longest_spans[roll], scratch)
            tables, total = policy.tables[stage], filled(rows, 0)
            for at in range(0, BLOCK, LANES_8):
                held = load(lows, at), load(highs, at)
                hand = _throw(policy, held, load(thrown, at), scratch[0], at)
                store(lows, at, translate(tables, LOW, hand))
                store(highs, at, translate(tables, HIGH, hand))
                after = translate(tables, THROWN, hand)
                store(thrown, at, after & GOAL - 1)
                still = where(after < GOAL, load(waiting, at), 0)
                store(waiting, at, still)
                total += still
            still_waiting[roll] += lane_sum(total)
            if len(pairs.table):
                add_waits(waiting, roll, pairs.waited)
        for unplayed in range(left, BLOCK):
            thrown[_place_of(unplayed)] = len(matches) - 1
        tally(thrown, BLOCK, matches, scratch)
        if len(pairs.table):
            width = len(policy.stages) + 1
            tally_pairs(thrown, pairs.waited, width, BLOCK, pairs.table, pairs.scratch)


@inline
def _place_of(turn: int) -> Any:
    return turn // LANES_8 * LANES_8 + turn % LANES_16 * 2 + turn % LANES_8 // LANES_16


@inline
def _throw(policy: ByHand, held: tuple[Lanes, Lanes], thrown: Lanes, words: Row, at: int) -> Lanes:
    """Return the number of the hand that the held dice and so many others make."""
    (low, high), even, odd = held, load(words, at), load(words, at + LANES_16)
    for die in range(policy.dice):
        faces = high_product(even, policy.sides) | high_product(odd, policy.sides << 8) & 0xFF00
        face = where(thrown > die, viewed(faces, np.uint8), _NO_DIE)
        low += look_up(load(_WEIGHTS[LOW], 0), face)
        high += look_up(load(_WEIGHTS[HIGH], 0), face)
        even, odd = even * policy.sides, odd * policy.sides
    return translate(policy.numbering, LOW, low) + translate(policy.numbering, HIGH, high)
