"""Dealing crowded ranges by a walk through the graph of compatible hands, one hand a step.

A step takes a hand in proportion to its weight times the ways that it leaves, so along a walk the
ways cancel, and the product of the weights remains. The hands are then shuffled among the players
who share a range.

Each node has an alias table, as in `aliases.py`, so a step costs one word. Where a node's ways were
rounded up, a step into the excess leads to a dead end, and the whole walk is made again. So the
rounding costs a little time and brings no bias.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.compatible import DealGraph
from rollmill.games.holdem.playing.aliases import PAIR_BITS, Words, alias_row, card_pair
from rollmill.sampling.blocks import BLOCK, DigitPlan, Rows, Scratch, new_rows, plan_digits
from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.draws import draw_digits
from rollmill.sampling.generator import fill, next_word
from rollmill.sampling.lanes import LANES_16, load, store, where
from rollmill.sampling.streams import Stream, aligned

# An edge is a word. From its lowest bit: the two cards, the range's group, and the next node, which
# is the shift that turns a word into one of its columns and then its first column.
_SHIFT_AT, _COLUMN_AT = 16, 32
# No edge is 0, so that stands for the words that a node's weights leave over. They are drawn again.
_SPARE = 0
# The node of the first two columns, whose only edge leads back to it.
_DEAD_END = 63 << _SHIFT_AT
# Any other node will do for the end of a walk.
_FINISHED = 1 << _SHIFT_AT


class Walk(NamedTuple):
    start: int
    limits: Words
    edges: Words
    # The draws of a shuffle, and the seat that each hand goes to once they are sorted by group.
    plan: DigitPlan
    seats: NDArray[np.int64]
    has_groups: bool


class WalkSpace(NamedTuple):
    words: Words
    nodes: Words
    # A row for each step.
    hands: Rows
    swaps: Rows

    @classmethod
    def for_players(cls, players: int) -> "WalkSpace":
        words, nodes = aligned(BLOCK, np.uint64), aligned(BLOCK, np.uint64)
        return cls(words, nodes, new_rows(players, np.uint16), new_rows(players - 1, np.uint16))


def plan_walk(graph: DealGraph) -> Walk:
    limits, edges = [0, 0], [_DEAD_END] * 4
    last = graph.layers[-1].choices.values()
    later_ways = {choice.then: 1 for choices in last for choice in choices}
    later_places = dict.fromkeys(later_ways, _FINISHED)
    for layer in reversed(graph.layers):
        places = {}
        for node, choices in layer.choices.items():
            weights = {
                later_places[then] | group << PAIR_BITS | card_pair(hand): weight * later_ways[then]
                for hand, group, weight, then in choices
            }
            if excess := layer.ways[node] * layer.scale - sum(weights.values()):
                weights[_DEAD_END] = excess
            column_bits = len(weights).bit_length()
            places[node] = len(limits) << _COLUMN_AT | 64 - column_bits << _SHIFT_AT
            own_limits, own_edges = alias_row(weights, column_bits)
            limits += own_limits
            edges += own_edges
        later_ways, later_places = layer.ways, places
    ((first, start),) = later_places.items()
    return Walk(
        start,
        np.array(limits, np.uint64),
        np.array(edges, np.uint64),
        plan_digits(range(2, len(graph.seats) + 1)),
        np.array(graph.seats),
        has_groups=len(first.waiting) > 1,
    )


@kernel
def walk_hands(stream: Stream, walk: Walk, space: WalkSpace, scratch: Scratch, drawn: Rows) -> None:
    """Fill a block of `drawn`, a row for each range."""
    words, nodes, hands = space.words, space.nodes, space.hands
    nodes[:] = walk.start
    # All the walks take each step together, so that one's lookups need not wait for another's.
    for step in range(len(hands)):
        fill(stream, words)
        for trial in range(BLOCK):
            words[trial] = _follow(walk, nodes[trial], words[trial])
        for trial in range(BLOCK):
            edge = words[trial] or _step(stream, walk, nodes[trial])
            nodes[trial], hands[step, trial] = edge, edge
    for trial in range(BLOCK):
        node = nodes[trial]
        while node == _DEAD_END:
            node = np.uint64(walk.start)
            for step in range(len(hands)):
                hands[step, trial] = node = _step(stream, walk, node)
    draw_digits(stream, walk.plan, space.swaps, scratch)
    _shuffle(hands, space.swaps)
    if walk.has_groups:
        _sort_by_group(hands)
    for row in range(len(hands)):
        for at in range(0, BLOCK, LANES_16):
            store(drawn[walk.seats[row]], at, load(hands[row], at))


@inline
def _follow(walk: Walk, node: np.uint64, word: np.uint64) -> np.uint64:
    shift = node >> np.uint64(_SHIFT_AT) & np.uint64(63)
    column = (node >> np.uint64(_COLUMN_AT)) + (word >> shift)
    edge: np.uint64 = walk.edges[column + column + np.uint64(word >= walk.limits[column])]
    return edge


@subroutine
def _step(stream: Stream, walk: Walk, node: np.uint64) -> np.uint64:
    while True:
        edge = _follow(walk, node, next_word(stream))
        if edge != _SPARE:
            return edge


@inline
def _shuffle(hands: Rows, swaps: Rows) -> None:
    """Fisher and Yates's shuffle in lanes: row k changes places with a uniform row up to k."""
    for last in range(1, len(hands)):
        for at in range(0, BLOCK, LANES_16):
            chosen = load(swaps[last - 1], at)
            moving = taken = load(hands[last], at)
            for row in range(last):
                hand = load(hands[row], at)
                taken = where(chosen == row, hand, taken)
                store(hands[row], at, where(chosen == row, moving, hand))
            store(hands[last], at, taken)


@inline
def _sort_by_group(hands: Rows) -> None:
    """A bubble sort, which keeps the shuffled order within each group."""
    for end in range(len(hands) - 1, 0, -1):
        for row in range(end):
            for at in range(0, BLOCK, LANES_16):
                first, second = load(hands[row], at), load(hands[row + 1], at)
                swapped = first >> PAIR_BITS > second >> PAIR_BITS
                store(hands[row], at, where(swapped, second, first))
                store(hands[row + 1], at, where(swapped, first, second))
