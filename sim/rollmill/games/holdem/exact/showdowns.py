"""Counting every board's result for given hands, a class of boards at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.exact.ranking import KIND_SHIFT, RANKS
from rollmill.games.holdem.exact.runouts import NO_RANK, Runouts, Strengths
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import bit_count

# A player's row of results: boards by the number who share the pot, with 0 for a loss, and from
# here on by the kind of hand.
FIRST_KIND = 11
Numbers = NDArray[np.int64]


class Notepad(NamedTuple):
    # Boards of each shape that are still to be settled.
    ways: Numbers
    # The cards in the deck: as ranks in each suit, and how many of each rank, in all or off a suit.
    deck: Numbers
    left: Numbers
    off_suit: Numbers
    # For each player: where the row of unsuited strengths starts, ranks in a suit, and strength.
    starts: NDArray[np.uint64]
    in_suit: NDArray[np.uint16]
    strength: NDArray[np.int32]
    # If metrics are counted together: how far each share, and then each kind, moves a result.
    strides: Numbers

    @classmethod
    def new(cls, players: int, shapes: int, strides: Sequence[int] = ()) -> "Notepad":
        return cls(
            ways=np.zeros(shapes, np.int64),
            deck=np.zeros(4, np.int64),
            left=np.zeros(RANKS, np.int64),
            off_suit=np.zeros(RANKS + 1, np.int64),
            starts=np.zeros(players, np.uint64),
            in_suit=np.zeros(players, np.uint16),
            strength=np.zeros(players, np.int32),
            strides=np.array(strides, np.int64),
        )


@kernel
def count_boards(
    matchups: NDArray[np.uint8],
    board: Numbers,
    deck: Numbers,
    classes: Runouts,
    strengths: Strengths,
    pad: Notepad,
    results: Numbers,
) -> None:
    """Add up each matchup's results. `board` and `deck` give the ranks in each suit as bits."""
    unsuited = strengths.unsuited
    for matchup in range(len(matchups)):
        hands, result = matchups[matchup], results[matchup]
        _take_out(hands, deck, pad)
        _count_shapes(classes, pad)
        for suit in range(4):
            _settle_suit(hands, suit, board[suit], classes, strengths, pad, result)
        for shape in range(len(pad.ways)):
            if pad.ways[shape]:
                for seat in range(len(hands)):
                    pad.strength[seat] = unsuited[pad.starts[seat] + np.uint64(shape)]
                _settle(pad.strength, pad.strides, pad.ways[shape], result)


@inline
def _take_out(hands: NDArray[np.uint8], deck: Numbers, pad: Notepad) -> None:
    for suit in range(4):
        pad.deck[suit] = deck[suit]
    for seat in range(len(hands)):
        high, low = hands[seat, 0], hands[seat, 1]
        pad.deck[high % 4] &= ~(1 << high // 4)
        pad.deck[low % 4] &= ~(1 << low // 4)
        pad.starts[seat] = (high // 4 * RANKS + low // 4) * len(pad.ways)
    for rank in range(RANKS):
        pad.left[rank] = 0
        for suit in range(4):
            pad.left[rank] += pad.deck[suit] >> rank & 1


@inline
def _count_shapes(classes: Runouts, pad: Notepad) -> None:
    """A shape's boards are a product of binomial coefficients, one for each of its ranks."""
    for shape in range(len(pad.ways)):
        ordered = orders = 1
        for card in range(classes.shapes.shape[1]):
            repeats = classes.repeats[shape, card]
            ordered *= pad.left[classes.shapes[shape, card]] - repeats
            orders *= repeats + 1
        pad.ways[shape] = ordered if orders == 1 else ordered // orders


@inline
def _settle_suit(
    hands: NDArray[np.uint8],
    suit: int,
    on_board: int,
    classes: Runouts,
    strengths: Strengths,
    pad: Notepad,
    result: Numbers,
) -> None:
    """Settle the boards on which somebody has a flush in this suit, and strike them off `ways`."""
    longest = 0
    for seat in range(len(hands)):
        ranks = on_board
        for card in hands[seat, 0], hands[seat, 1]:
            ranks |= (card % 4 == suit) << card // 4
        pad.in_suit[seat], longest = ranks, max(longest, bit_count(ranks))
    needed = max(0, 5 - longest)
    if needed >= len(classes.suited_ends):
        return
    gone = ~pad.deck[suit]
    for rank in range(RANKS):
        pad.off_suit[rank] = pad.left[rank] - (pad.deck[suit] >> rank & 1)
    pad.off_suit[NO_RANK] = 1
    for row in range(classes.suited_ends[needed]):
        inside, one, other = classes.suited[row, 0], classes.suited[row, 1], classes.suited[row, 2]
        if inside & gone:
            continue
        ways = pad.off_suit[one] * pad.off_suit[other]
        if one == other != NO_RANK:
            ways = (ways - pad.off_suit[one]) >> 1
        shape = classes.suited[row, 3]
        pad.ways[shape] -= ways
        for seat in range(len(hands)):
            flush = strengths.suited[pad.in_suit[seat] | inside]
            pad.strength[seat] = max(flush, strengths.unsuited[pad.starts[seat] + shape])
        _settle(pad.strength, pad.strides, ways, result)


@inline
def _settle(strength: NDArray[np.int32], strides: Numbers, boards: int, result: Numbers) -> None:
    best, winners = strength[0], 1
    for seat in range(1, len(strength)):
        winners = 1 if strength[seat] > best else winners + (strength[seat] == best)
        best = max(best, strength[seat])
    if len(strides):
        players, place = len(strength), 0
        for seat in range(players):
            place += strides[seat] * (players + 1 - winners) * (strength[seat] == best)
            place += strides[players + seat] * (strength[seat] >> KIND_SHIFT)
        result[0, np.uint64(place)] += boards
        return
    for seat in range(len(strength)):
        result[seat, np.uint64(winners * (strength[seat] == best))] += boards
        result[seat, np.uint64(FIRST_KIND + (strength[seat] >> KIND_SHIFT))] += boards
