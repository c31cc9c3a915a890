"""Whole deals: ranges first, then random hands and the board from what is left, then the showdown.

`cards` has a byte row for each card that leaves the deck: the known ones, those from ranges, and
the rest. `positions` has the same cards as places among those that are left by then. The rest are
uniform places, so no card repeats; and whatever the ranges took, they have equally many ways to
fall, so dealing them last changes no weight.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.playing.aliases import CARD_BITS, Aliases, draw_hands
from rollmill.games.holdem.playing.ranking import rank_player, read_board, split_pots
from rollmill.games.poker.hands import HANDS
from rollmill.sampling.blocks import BLOCK, Counts, DigitPlan, Row, Rows, Scratch
from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.draws import draw_digits
from rollmill.sampling.lanes import LANES_8, LANES_16, Lanes, load, store
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

_KINDS = len(HANDS)
_CARD_MASK = 2**CARD_BITS - 1
_ENDLESS = 2**62


class DealLayout(NamedTuple):
    # How many rows of cards are known, and the draws that fill the last rows.
    known: int
    plan: DigitPlan
    # The row of each card on the board, and then of each player's two.
    places: NDArray[np.int64]


class DealWorkspace(NamedTuple):
    words: NDArray[np.uint64]
    scratch: Scratch
    drawn: Rows
    cards: Rows
    positions: Rows
    board: Rows
    leads: Rows
    kickers: Rows
    # A row for each metric.
    outcomes: Rows


@kernel
def play_deals(
    stream: Stream,
    trials: int,
    layout: DealLayout,
    aliases: Aliases,
    space: DealWorkspace,
    counts: Counts,
    log: Rows,
) -> None:
    """Count each metric in a row of `counts`. A `log` with room gets their rows and the cards'.

    Without aliases, the caller has drawn the ranges' hands for one block.
    """
    cards, places, players = space.cards, layout.places, len(space.leads)
    for start in range(0, trials, BLOCK):
        if len(aliases.limits):
            draw_hands(stream, aliases, space.words, _ENDLESS, space.drawn)
        _take_hands(space.drawn, layout.known, cards, space.positions)
        from_deck = len(cards) - len(layout.plan)
        draw_digits(stream, layout.plan, space.positions[from_deck:], space.scratch)
        _deal_rest(space.positions, from_deck, cards)
        read_board(cards, places, space.board)
        for seat in range(players):
            first, second = cards[places[5 + 2 * seat]], cards[places[6 + 2 * seat]]
            kinds = space.outcomes[players + seat]
            rank_player(space.board, first, second, space.leads[seat], space.kickers[seat], kinds)
        split_pots(space.leads, space.kickers, space.outcomes)
        for metric in range(2 * players):
            outcomes = counts[metric, : players + 1 if metric < players else _KINDS]
            tally(space.outcomes[metric], trials - start, outcomes, space.scratch)
        for row in range(len(log)):
            card = row - 2 * players
            _copy(space.outcomes[row] if card < 0 else cards[places[card]], log[row, start:])


@subroutine
def _copy(source: Row, target: Row) -> None:
    for at in range(0, BLOCK, LANES_8):
        store(target, at, load(source, at))


@subroutine
def _take_hands(drawn: Rows, first: int, cards: Rows, positions: Rows) -> None:
    """Put the ranges' cards in their rows. A card's position leaves out the lower ones before."""
    for seat in range(len(drawn)):
        for at in range(0, BLOCK, LANES_16):
            pair = load(drawn[seat], at)
            store(cards, (first + 2 * seat) * BLOCK + at, pair & _CARD_MASK)
            store(cards, (first + 2 * seat + 1) * BLOCK + at, pair >> CARD_BITS & _CARD_MASK)
    for later in range(first, first + 2 * len(drawn)):
        for at in range(0, BLOCK, LANES_8):
            position = card = load(cards, later * BLOCK + at)
            for earlier in range(later):
                position += load(cards, earlier * BLOCK + at) < card
            store(positions, later * BLOCK + at, position)


@subroutine
def _deal_rest(positions: Rows, first: int, cards: Rows) -> None:
    """Turn positions into cards, by putting each earlier card back, the latest first."""
    for later in range(first, len(cards)):
        # Four registers at once, because each step waits for the one before.
        for at in range(0, BLOCK, 4 * LANES_8):
            dealt = _four(positions, later * BLOCK + at)
            for earlier in range(later - 1, -1, -1):
                (a, b, c, d), (w, x, y, z) = dealt, _four(positions, earlier * BLOCK + at)
                dealt = a + 1 + (a < w), b + 1 + (b < x), c + 1 + (c < y), d + 1 + (d < z)
            for place, card in enumerate(dealt):
                store(cards, later * BLOCK + at + place * LANES_8, card)


@inline
def _four(rows: Rows, at: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (
        load(rows, at),
        load(rows, at + LANES_8),
        load(rows, at + 2 * LANES_8),
        load(rows, at + 3 * LANES_8),
    )
