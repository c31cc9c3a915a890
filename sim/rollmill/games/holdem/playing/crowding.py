"""Drawing from ranges that overlap so much that hands drawn apart would hardly ever fit.

Some cards are *tracked*. For each seat and set of tracked cards in use, `ways` has the weight of
all ways to deal from that seat on, as if the other cards could not clash. A hand is drawn in
proportion to its weight times the ways that it leaves, so along a deal the ways cancel, and the
product of the weights remains. A clash among the other cards starts the whole deal again.

To fit 64 bits, each seat's ways are divided by a scale and rounded up. A draw that falls in the
excess also starts the deal again, so the rounding costs time and brings no bias.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.playing.aliases import card_pair, hand_mask, new_drawn
from rollmill.games.holdem.ranges import Hand, Weighted
from rollmill.games.poker.hands import CARD_NAMES
from rollmill.sampling.blocks import BLOCK, Rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.generator import next_below
from rollmill.sampling.lanes import bit_count
from rollmill.sampling.streams import Stream, open_stream

Numbers: TypeAlias = NDArray[np.int64]

# The tracked cards grow by these steps, until one attempt in `_GOOD_ENOUGH` fits.
_TRACKED = (4, 8, 12, 16, 18)
_GOOD_ENOUGH = 3
# In one call, which nothing can interrupt.
_ATTEMPTS = 20_000


class CrowdedRanges(NamedTuple):
    # A seat's hands are grouped by their tracked cards. These are its first group's number,
    seat_starts: Numbers
    # and for each group: its tracked cards as bits, its weight, and its first hand's number.
    tracked: Numbers
    weights: Numbers
    group_starts: Numbers
    # For each hand: the weight of all earlier ones, and its cards as bits and as numbers.
    before: Numbers
    masks: Numbers
    pairs: Numbers
    ways: Numbers
    scales: Numbers


def plan_crowd(ranges: Sequence[Weighted]) -> CrowdedRanges | None:
    """Track the cards that clash most in pilot deals. Return None if none of these ever fits."""
    tracked: list[int] = []
    for next_size in (*_TRACKED, None):
        crowd, clashes = track_cards(ranges, tracked), np.zeros(len(CARD_NAMES), np.int64)
        drawn = new_drawn(len(ranges))
        fitted = draw_crowded(open_stream(0, "0", 0), crowd, 0, drawn, clashes)
        if next_size is None or clashes.sum() <= (_GOOD_ENOUGH - 1) * fitted:
            break
        worst = np.argsort(-clashes, kind="stable")[: next_size - len(tracked)]
        tracked += worst[clashes[worst] > 0].tolist()
    return crowd if fitted else None


def track_cards(ranges: Sequence[Weighted], tracked: Sequence[int]) -> CrowdedRanges:
    def bits(entry: tuple[Hand, int]) -> int:
        return sum(1 << tracked.index(card) for card in entry[0] if card in tracked)

    seats = [[list(group) for _, group in groupby(sorted(each, key=bits), bits)] for each in ranges]
    groups = [group for seat in seats for group in seat]
    hands = [entry for group in groups for entry in group]
    crowd = CrowdedRanges(
        seat_starts=np.array([0, *accumulate(map(len, seats))]),
        tracked=np.array([bits(group[0]) for group in groups]),
        weights=np.array([sum(weight for _, weight in group) for group in groups]),
        group_starts=np.array([0, *accumulate(map(len, groups))]),
        before=np.array([0, *accumulate(weight for _, weight in hands)]),
        masks=np.array([hand_mask(hand) for hand, _ in hands]),
        pairs=np.array([card_pair(hand) for hand, _ in hands]),
        ways=np.zeros((len(ranges) + 1, 2 ** len(tracked)), np.int64),
        scales=np.ones(len(ranges), np.int64),
    )
    room = 2**62 // max(sum(weight for _, weight in each) for each in ranges)
    crowd.ways[-1] = 1
    for seat in reversed(range(len(ranges))):
        _add_up_ways(crowd, seat)
        crowd.scales[seat] = crowd.ways[seat].max() // room + 1
        crowd.ways[seat] = -(-crowd.ways[seat] // crowd.scales[seat])
    return crowd


@inline
def _ways_after(crowd: CrowdedRanges, seat: int, used: int, group: int) -> int:
    cards = crowd.tracked[group]
    return int(crowd.ways[seat + 1, np.uint64(used | cards)] * (used & cards == 0))


@kernel
def _add_up_ways(crowd: CrowdedRanges, seat: int) -> None:
    for used in range(crowd.ways.shape[1]):
        if bit_count(used) <= 2 * seat:
            total = 0
            for group in range(crowd.seat_starts[seat], crowd.seat_starts[seat + 1]):
                total += crowd.weights[group] * _ways_after(crowd, seat, used, group)
            crowd.ways[seat, used] = total


@inline
def _draw_hand(stream: Stream, crowd: CrowdedRanges, seat: int, used: int) -> tuple[int, int]:
    """Return the numbers of a group and of a hand in it, or -1 for a draw in the excess."""
    draw = next_below(stream, crowd.ways[seat, used] * crowd.scales[seat])
    for group in range(crowd.seat_starts[seat], crowd.seat_starts[seat + 1]):
        after = _ways_after(crowd, seat, used, group)
        if draw < crowd.weights[group] * after:
            low, high = crowd.group_starts[group], crowd.group_starts[group + 1]
            point = crowd.before[low] + draw // after
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if crowd.before[middle] <= point else (low, middle)
            return group, low
        draw -= crowd.weights[group] * after
    return -1, -1


@kernel
def draw_crowded(
    stream: Stream, crowd: CrowdedRanges, fitted: int, drawn: Rows, clashes: Numbers
) -> int:
    """Go on filling `drawn` after its first `fitted` deals, and return how many it then has.

    `clashes` counts for each card the attempts that it spoils.
    """
    for _ in range(_ATTEMPTS):
        used = dealt = 0
        for seat in range(len(crowd.scales)):
            group, hand = _draw_hand(stream, crowd, seat, used)
            if hand < 0:
                break
            shared = dealt & crowd.masks[hand]
            if shared:
                clashes[bit_count(~shared & (shared - 1))] += 1
                break
            used, dealt = used | crowd.tracked[group], dealt | crowd.masks[hand]
            drawn[seat, fitted] = crowd.pairs[hand]
        else:
            fitted += 1
            if fitted == BLOCK:
                break
    return fitted
