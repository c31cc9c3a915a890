"""Playing a policy from tables of bytes, a turn to a byte and with no scattered reads.

Words are drawn as the general kernel draws them, and stand for the same dice: their first digits.
Two registers of words fill one of bytes, the first in the even lanes and the second in the odd.
"""

from typing import Any

import numpy as np

from rollmill.games.yahtzee_turn.rules import TurnRules
from rollmill.games.yahtzee_turn.tabled.by_hand import (
    BLANK,
    CLASS_OF,
    FIRST_CLASS,
    GOAL,
    HIGH,
    LOW,
    THROWN,
    ByHand,
)
from rollmill.games.yahtzee_turn.tabled.pairs import TurnPairs, add_waits
from rollmill.games.yahtzee_turn.tabled.words import WordSupply, take_row
from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, new_rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.internals.byte_tables import translate, translate_short
from rollmill.sampling.joint_tally import tally_pairs
from rollmill.sampling.lanes import (
    LANES_8,
    LANES_16,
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
from rollmill.sampling.tally import tally_few

# A block's rows, after the two bytes of each turn's hand: its hold, and 1 until its goal shows.
_HOLD, _WAITING = 2, 3


def count_turns(
    stream: Stream, trials: int, rules: TurnRules, policy: ByHand, pairs: TurnPairs | None = None
) -> list[int]:
    # One outcome more, for the turns that fill up the last block.
    matches = np.zeros(rules.dice - rules.fewest_matches + 2, np.int64)
    waiting = np.zeros(len(policy.stages), np.int64)
    supply = WordSupply.of(policy.span)
    _play(stream, trials, policy, supply, new_rows(4, np.uint8), matches, waiting, pairs)
    return [*matches[:-1].tolist(), *(-np.diff([trials, *waiting, 0])).tolist()]


@kernel
def _play(
    stream: Stream,
    trials: int,
    policy: ByHand,
    supply: WordSupply,
    rows: Rows,
    matches: Counts,
    still_waiting: Counts,
    pairs: TurnPairs | None,
) -> None:
    """Count the matches, and after each roll the turns that have not yet seen the goal."""
    holds, waiting = rows[_HOLD], rows[_WAITING]
    for left in range(trials, 0, -BLOCK):
        for at in range(0, BLOCK, LANES_8):
            store(holds, at, filled(holds, policy.first))
            store(waiting, at, filled(waiting, 1))
        for unplayed in range(left, BLOCK):
            waiting[_place_of(unplayed)] = 0
        for roll, stage in enumerate(policy.stages):
            first = take_row(stream, supply)
            second = take_row(stream, supply) if len(policy.spans) > 1 else first
            words = supply.rows[first], supply.rows[second]
            _throw(policy, words, rows)
            still_waiting[roll] += _decide(policy, stage, rows)
            if pairs is not None:
                add_waits(waiting, roll, pairs.waited)
        for unplayed in range(left, BLOCK):
            holds[_place_of(unplayed)] = len(matches) - 1
        tally_few(holds, matches)
        if pairs is not None:
            width = len(policy.stages) + 1
            tally_pairs(holds, pairs.waited, width, BLOCK, pairs.table, pairs.scratch)


@inline
def _place_of(turn: int) -> Any:
    return turn // LANES_8 * LANES_8 + turn % LANES_16 * 2 + turn % LANES_8 // LANES_16


@inline
def _throw(policy: ByHand, words: tuple[Row, Row], rows: Rows) -> None:
    """Throw the dice that are not held, and store the two bytes of each hand."""
    for at in range(0, BLOCK, LANES_8):
        hold, group = load(rows[_HOLD], at), 0
        low, high = (
            translate_short(policy.holds, LOW, hold),
            translate_short(policy.holds, HIGH, hold),
        )
        thrown = viewed(translate_short(policy.holds, THROWN, hold), np.uint16)
        of_even, of_odd = viewed(thrown | BLANK << 8, np.uint8), viewed(thrown | BLANK, np.uint8)
        for step, spans in enumerate(policy.spans):
            even, odd = load(words[step], at), load(words[step], at + LANES_16)
            for place, span in enumerate(spans):
                by_thrown = load(policy.thrown_spans, group * LANES_8)
                lower = high_product(even, viewed(look_up(by_thrown, of_even), np.uint16))
                upper = high_product(odd, viewed(look_up(by_thrown, of_odd), np.uint16))
                throw = viewed(lower | upper & 0xFF00, np.uint8)
                # A word's second group has at most 64 throws.
                if place:
                    low += translate_short(policy.added, LOW, throw)
                    high += translate_short(policy.added, HIGH, throw)
                else:
                    low += translate(policy.added, LOW, throw)
                    high += translate(policy.added, HIGH, throw)
                even, odd, group = even * span, odd * span, group + 1
        store(rows[LOW], at, low)
        store(rows[HIGH], at, high)


@inline
def _decide(policy: ByHand, stage: int, rows: Rows) -> Any:
    """Give each turn its next hold, and return how many still wait for their goal.

    It is a loop of its own, since the CPU overlaps short chains of lookups better than long ones.
    """
    table, classes, total = policy.tables[stage], policy.classes[stage], filled(rows, 0)
    for at in range(0, BLOCK, LANES_8):
        low, high = load(rows[LOW], at), load(rows[HIGH], at)
        hand = translate(policy.numbering, LOW, low) + translate_short(policy.numbering, HIGH, high)
        entry = translate(table, 0, hand)
        if len(policy.pages) > 1:
            entry = where(low >= policy.pages[-1], translate(table, 1, hand), entry)
        if classes > 1:
            kind, own_class = entry, translate_short(table, CLASS_OF, load(rows[_HOLD], at))
            for each in range(classes):
                found = translate_short(table, FIRST_CLASS + each, kind)
                entry = where(own_class == each, found, entry)
        still = where(entry < GOAL, load(rows[_WAITING], at), 0)
        store(rows[_HOLD], at, entry & GOAL - 1)
        store(rows[_WAITING], at, still)
        total += still
    return lane_sum(total)
