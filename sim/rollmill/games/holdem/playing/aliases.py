"""Drawing a hand from each range, and drawing all of them again if any two share a card.

That deals each set of hands in proportion to the product of its weights. One word draws a hand, by
Walker's alias method in whole numbers: its top bits pick a column, and the rest pick one of the
column's two hands. The words that the weights leave over go to a void, which never fits.

A few small ranges are drawn together instead, by one word from a list of their sets that fit.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.compatible import MOST_SETS
from rollmill.games.holdem.ranges import Hand, Weighted
from rollmill.sampling.blocks import BLOCK, Row, Rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.generator import fill
from rollmill.sampling.lanes import LANES_64, bit_count, filled, held_lanes, load, store
from rollmill.sampling.streams import Stream, aligned

Words: TypeAlias = NDArray[np.uint64]

# Attempts that draw their words together: a multiple of 64.
ATTEMPTS = 256
# A packed hand is its two cards, in this many bits each, and above them a bit for each card.
CARD_BITS = 6
PAIR_BITS = 2 * CARD_BITS
_WORDS = 2**64
_VOID = 0
# A list of sets must leave the void next to nothing.
_MOST_SET_WEIGHT = 2**48


class Aliases(NamedTuple):
    # A word's column is its bits from here up.
    shift: int
    # For each range and column: the first word that goes to its second hand, and both, packed.
    limits: Words
    hands: Words
    # If so, there is one row, of sets: each range's two cards in turn.
    together: bool


def hand_mask(hand: Hand) -> int:
    return 1 << hand[0] | 1 << hand[1]


def card_pair(hand: Hand) -> int:
    return hand[0] | hand[1] << CARD_BITS


def new_words(ranges: int) -> Words:
    return aligned(ranges * ATTEMPTS, np.uint64)


def new_drawn(ranges: int) -> Rows:
    """Return a row of packed hands' low bits for each range, with room to overshoot a block."""
    return aligned((ranges, BLOCK + 64), np.uint16)


def alias_tables(ranges: Sequence[Weighted]) -> Aliases:
    totals = prod(sum(weight for _, weight in hands) for hands in ranges)
    fits_a_word = 0 < len(ranges) <= 64 // PAIR_BITS
    if fits_a_word and prod(map(len, ranges)) <= MOST_SETS and totals <= _MOST_SET_WEIGHT:
        return _tables([dict(_sets_that_fit(ranges))], together=True)
    rows = [
        {hand_mask(hand) << PAIR_BITS | card_pair(hand): weight for hand, weight in hands}
        for hands in ranges
    ]
    return _tables(rows, together=False)


def _sets_that_fit(ranges: Sequence[Weighted]) -> Iterator[tuple[int, int]]:
    for chosen in product(*ranges):
        hands, weights = zip(*chosen, strict=True)
        if len(set().union(*hands)) == 2 * len(hands):
            pairs = (card_pair(hand) << seat * PAIR_BITS for seat, hand in enumerate(hands))
            yield sum(pairs), prod(weights)


def _tables(rows: Sequence[Mapping[int, int]], together: bool) -> Aliases:
    column_bits = max(map(len, rows), default=1).bit_length()
    columns = 2**column_bits
    limits = np.zeros((len(rows), columns), np.uint64)
    choices = np.zeros((len(rows), 2 * columns), np.uint64)
    for row, weights in enumerate(rows):
        limits[row], choices[row] = (
            np.array(each, np.uint64) for each in alias_row(weights, column_bits)
        )
    return Aliases(64 - column_bits, limits, choices, together)


def alias_row(weights: Mapping[int, int], column_bits: int) -> tuple[list[int], list[int]]:
    """Return each column's limit, and its two entries. There must be a column to spare."""
    scale, spare = divmod(_WORDS, sum(weights.values()))
    voids = 2**column_bits - len(weights)
    words = [weight * scale for weight in weights.values()] + [spare] + [0] * (voids - 1)
    limits, order = _share_out(words)
    entries = [*weights, *[_VOID] * voids]
    return limits, [entries[at] for at in order]


def _share_out(weights: list[int]) -> tuple[list[int], list[int]]:
    """Top up each light column from a heavy one. Return the limits and each column's two hands."""
    height = _WORDS // len(weights)
    order = [column for column in range(len(weights)) for _ in range(2)]
    light = [column for column, weight in enumerate(weights) if weight < height]
    heavy = [column for column, weight in enumerate(weights) if weight >= height]
    while light:
        column, donor = light.pop(), heavy[-1]
        order[2 * column + 1] = donor
        weights[donor] -= height - weights[column]
        if weights[donor] < height:
            light.append(heavy.pop())
    # A full column has its own hand twice, so its limit may wrap.
    return [(at * height + weight) % _WORDS for at, weight in enumerate(weights)], order


@kernel
def draw_hands(stream: Stream, aliases: Aliases, words: Words, most: int, drawn: Rows) -> int:
    """Fill a block of `drawn`, a row for each range, in `most` attempts. Return how many fit."""
    if aliases.together:
        _draw_sets(stream, aliases, words[:ATTEMPTS], drawn)
        return BLOCK
    fitted = 0
    for _ in range(0, most, ATTEMPTS):
        fill(stream, words)
        for seat in range(len(drawn)):
            _pick_hands(aliases, seat, words[seat * ATTEMPTS :])
        for first in range(0, ATTEMPTS, 64):
            fits = _fitting(words, first)
            for seat in range(len(drawn)):
                _keep(words[seat * ATTEMPTS + first :], fits, drawn[seat, fitted:])
            fitted += bit_count(np.int64(fits))
            if fitted >= BLOCK:
                return BLOCK
    return fitted


@inline
def _draw_sets(stream: Stream, aliases: Aliases, words: Words, drawn: Rows) -> None:
    first = 0
    while first < BLOCK:
        fill(stream, words)
        _pick_hands(aliases, 0, words)
        void = filled(words, 0)
        for seat in range(len(drawn)):
            for at in range(0, ATTEMPTS, LANES_64):
                void |= load(words, at) == _VOID
                store(drawn[seat], first + at, load(words, at) >> seat * PAIR_BITS)
        # One void has all these drawn again, whatever the others are.
        first += 0 if held_lanes(void) else ATTEMPTS


@inline
def _pick_hands(aliases: Aliases, row: int, words: Words) -> None:
    limits, hands = aliases.limits[row], aliases.hands[row]
    for attempt in range(ATTEMPTS):
        column = words[attempt] >> np.uint64(aliases.shift)
        words[attempt] = hands[column + column + np.uint64(words[attempt] >= limits[column])]


@inline
def _fitting(hands: Words, first: int) -> np.uint64:
    """Return a bit for each of 64 attempts, set where it has no void and no card twice."""
    fits = np.uint64(0)
    for lane in range(0, 64, LANES_64):
        used = spoilt = filled(hands, 0)
        for at in range(first + lane, len(hands), ATTEMPTS):
            cards = load(hands, at) >> PAIR_BITS
            spoilt |= used & cards | (cards == _VOID)
            used |= cards
        fits |= held_lanes(spoilt == 0) << np.uint64(lane)
    return fits


@inline
def _keep(hands: Words, fits: np.uint64, pairs: Row) -> None:
    """Copy 64 attempts, and move the last that fit into the gaps, which is the fewest moves."""
    for lane in range(0, 64, LANES_64):
        store(pairs, lane, load(hands, lane))
    if ~fits:
        front = (np.uint64(1) << bit_count(fits)) - np.uint64(1)
        gaps, stragglers = front & ~fits, fits & ~front
        while gaps:
            pairs[_lowest(gaps)] = hands[_lowest(stragglers)]
            gaps, stragglers = gaps & gaps - np.uint64(1), stragglers & stragglers - np.uint64(1)


@inline
def _lowest(bits: np.uint64) -> Any:
    return bit_count(~bits & bits - np.uint64(1))
