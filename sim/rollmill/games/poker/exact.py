"""Counting poker hands by their sets of ranks.

With at most seven cards, a flush leaves no room for a full house or four of a kind, and only one
suit can have five. So flushes are counted from the ranks in their suit, and every other hand from
its group sizes, less the ways of suiting it that make a flush.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb, prod

from rollmill.games.poker import hands


@cache
def hand_chances(cards: int, ranks: int) -> tuple[Fraction, ...]:
    counts = [0] * len(hands.HANDS)
    for distinct in range(2, cards + 1):
        tops = Counter(
            _straight_top(set(held), ranks) for held in combinations(range(ranks), distinct)
        )
        for top, rank_sets in tops.items():
            if distinct >= 5:
                others = comb(3 * ranks, cards - distinct)
                counts[_suited_hand(top, ranks)] += 4 * rank_sets * others
            for groups in product(range(1, 5), repeat=distinct):
                if sum(groups) == cards:
                    counts[_unsuited_hand(groups, top)] += rank_sets * _unsuited_ways(groups)
    return tuple(Fraction(count, comb(4 * ranks, cards)) for count in counts)


def _straight_top(held: set[int], ranks: int) -> int | None:
    """Return the top rank of the best straight. The ace also lies below the lowest rank."""
    tops = (
        top for top in range(3, ranks) if all((top - step) % ranks in held for step in range(5))
    )
    return max(tops, default=None)


def _suited_hand(top: int | None, ranks: int) -> int:
    if top is None:
        return hands.FLUSH
    return hands.ROYAL_FLUSH if top == ranks - 1 else hands.STRAIGHT_FLUSH


def _unsuited_hand(groups: tuple[int, ...], top: int | None) -> int:
    largest, second = sorted(groups, reverse=True)[:2]
    if largest == 4:
        return hands.FOUR_OF_A_KIND
    if largest == 3 and second >= 2:
        return hands.FULL_HOUSE
    if top is not None:
        return hands.STRAIGHT
    if largest == 3:
        return hands.THREE_OF_A_KIND
    return (hands.HIGH_CARD, hands.PAIR, hands.TWO_PAIR)[(largest == 2) + (second == 2)]


@cache
def _unsuited_ways(groups: tuple[int, ...]) -> int:
    """Count the ways to give suits to groups of these sizes with no five in one suit."""
    with_five_spades = sum(
        prod(comb(3, size - spade) for size, spade in zip(groups, spades, strict=True))
        for spades in product((0, 1), repeat=len(groups))
        if sum(spades) >= 5
    )
    return prod(comb(4, size) for size in groups) - 4 * with_five_spades
