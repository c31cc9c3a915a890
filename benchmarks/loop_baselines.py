"""Each workload as the plain loop of a textbook, run by Python or compiled by Numba."""

from collections.abc import Callable
from functools import partial
from random import randrange
from typing import Any

from numba import njit


def turn(chase_any: bool, trials: int) -> list[int]:
    counts, showing = [0] * 6, [0] * 6
    for _ in range(trials):
        face, held = 5, 0
        for _ in range(3):
            for each in range(6):
                showing[each] = held if each == face else 0
            for _ in range(5 - held):
                showing[randrange(6)] += 1
            if chase_any:
                face = showing.index(max(showing))
            held = showing[face]
        counts[held] += 1
    return counts[1:] if chase_any else counts


def urn(size: int, marked: int, draws: int, trials: int) -> list[int]:
    counts = [0] * (min(marked, draws) + 1)
    for _ in range(trials):
        left = marked
        for drawn in range(draws):
            left -= randrange(size - drawn) < left
        counts[marked - left] += 1
    return counts


def poker(cards: int, trials: int) -> list[int]:
    counts, deck = [0] * 10, list(range(52))
    for _ in range(trials):
        of_rank, of_suit, suited = [0] * 13, [0] * 4, [0] * 4
        for drawn in range(cards):
            other = drawn + randrange(52 - drawn)
            deck[drawn], deck[other] = deck[other], deck[drawn]
            rank, suit = deck[drawn] // 4, deck[drawn] % 4
            of_rank[rank] += 1
            of_suit[suit] += 1
            suited[suit] |= 2 << rank | (rank == 12)
        flush = max(of_suit) >= 5
        held = suited[0] | suited[1] | suited[2] | suited[3]
        ranks = suited[of_suit.index(max(of_suit))] if flush else held
        run = ranks & ranks >> 1 & ranks >> 2 & ranks >> 3 & ranks >> 4
        pairs, triples = of_rank.count(2), of_rank.count(3)
        if flush:
            hand = 9 if run >> 9 else 8 if run else 5
        elif 4 in of_rank or (triples and pairs + triples > 1):
            hand = 7 if 4 in of_rank else 6
        else:
            hand = 4 if run else 3 if triples else min(pairs, 2)
        counts[hand] += 1
    return counts


def thumbs(trials: int) -> list[int]:
    counts = [0] * 11
    for _ in range(trials):
        total = 0
        for _ in range(5):
            total += randrange(3)
        counts[total] += 1
    return counts


def baselines(compiled: bool) -> dict[str, Callable[[int], list[int]]]:
    loops: list[Any] = [turn, urn, poker, thumbs]
    turns, urns, hands, rounds = map(njit, loops) if compiled else loops
    return {
        "turn-abandon": partial(turns, True),
        "turn-target": partial(turns, False),
        "poker-5": partial(hands, 5),
        "poker-7": partial(hands, 7),
        "aces-in-5": partial(urns, 52, 4, 5),
        "lotto-7-of-40": partial(urns, 40, 7, 7),
        "thumbs-5": rounds,
    }
