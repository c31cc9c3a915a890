"""Listing the sets of hands that share no card, one for all that differ only by a swap of suits."""

from itertools import permutations
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.ranges import Hand, Weighted
from rollmill.games.holdem.table import HoldemTable
from rollmill.solver.budget import Allowance

Swap = tuple[int, ...]

# The most pairs of a partial matchup and a further hand to try, and the most that may fit.
_MOST_TRIED, _MOST_KEPT = 2**25, 2**21


class Matchups(NamedTuple):
    # By matchup, seat and card.
    cards: NDArray[np.uint8]
    # The product of the hands' weights, for this matchup and its like. Python ints, if need be.
    weights: NDArray[Any]


def list_matchups(table: HoldemTable, allowance: Allowance) -> Matchups | None:
    """Return None if they are too many for the memory allowed."""
    swaps = _harmless_swaps(table)
    huge = len(swaps) * prod(max(weight for _, weight in hands) for hands in table.seats) >= 2**63
    cards = np.zeros((1, len(table.seats), 2), np.uint8)
    weights: NDArray[Any] = np.ones(1, object if huge else np.int64)
    used = np.zeros(1, np.int64)
    # A matchup is listed if no swap makes it sort earlier. These swaps have changed no hand yet.
    undecided = np.array([2 ** len(swaps) - 1])
    for seat in sorted(range(len(table.seats)), key=lambda seat: len(table.seats[seat])):
        hands = [hand for hand, _ in table.seats[seat]]
        if len(used) * len(hands) > allowance.scaled_entries(_MOST_TRIED):
            return None
        masks = np.array([1 << high | 1 << low for high, low in hands])
        lowering, keeping = np.array([_effects(swaps, hand) for hand in hands]).T
        fits = np.array(
            [used & mask | undecided & low == 0 for mask, low in zip(masks, lowering, strict=True)]
        )
        if np.count_nonzero(fits) > allowance.scaled_entries(_MOST_KEPT):
            return None
        added, earlier = np.nonzero(fits)
        cards = cards[earlier]
        cards[:, seat] = np.array(hands, np.uint8)[added]
        own = np.array([weight for _, weight in table.seats[seat]], weights.dtype)
        weights = weights[earlier] * own[added]
        used, undecided = used[earlier] | masks[added], undecided[earlier] & keeping[added]
    unmoved = sum(undecided >> bit & 1 for bit in range(len(swaps)))
    return Matchups(cards, weights * np.floor_divide(len(swaps), unmoved).astype(weights.dtype))


def _harmless_swaps(table: HoldemTable) -> list[Swap]:
    """Return the permutations of suits that leave the known cards and every range as they are."""

    def keeps(swap: Swap, hands: Weighted) -> bool:
        weights = dict(hands)
        return all(weights.get(_swapped(swap, hand)) == weight for hand, weight in hands)

    # A random hand is any two of the cards left, so it needs no check.
    ranges = {table.seats[seat] for seat in table.known + table.ranged}
    return [
        swap
        for swap in permutations(range(4))
        if all(
            {_moved(swap, card) for card in each} == {*each} for each in (table.board, table.out)
        )
        and all(keeps(swap, hands) for hands in ranges)
    ]


def _moved(swap: Swap, card: int) -> int:
    return card - card % 4 + swap[card % 4]


def _swapped(swap: Swap, hand: Hand) -> Hand:
    one, other = _moved(swap, hand[0]), _moved(swap, hand[1])
    return (one, other) if one > other else (other, one)


def _effects(swaps: list[Swap], hand: Hand) -> tuple[int, int]:
    """Return a bit for each swap that makes the hand sort earlier, and for each that keeps it."""
    images = list(enumerate(_swapped(swap, hand) for swap in swaps))
    return (
        sum(1 << bit for bit, image in images if image < hand),
        sum(1 << bit for bit, image in images if image == hand),
    )
