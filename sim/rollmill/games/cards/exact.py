"""Exact chances of card events, from the multivariate hypergeometric or multinomial law."""

import operator
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import comb, perm
from typing import Any

from rollmill.games.cards.deck import Deck, split_into_kinds
from rollmill.games.cards.events import (
    Chain,
    Comparison,
    Condition,
    Logic,
    Number,
    numbers_in,
    sets_in,
)

# Steps of either search, a few seconds' worth, after which an answer is out of reach.
MOST_STEPS = 3_000_000
_COMPARE = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}


def event_chances(
    event: Number | Condition | Chain, deck: Deck, draw: int, replace: bool
) -> dict[Any, Fraction] | None:
    """Return the chance of each value, or of True and False; None if it is out of reach."""
    if isinstance(event, Chain):
        chance = _chain_chance(event, deck, replace)
        return None if chance is None else {True: chance, False: 1 - chance}
    hands = _count_hands(event, deck, draw, replace)
    if hands is None:
        return None
    ways: Counter[Any] = Counter()
    for values, count in hands.items():
        ways[values[0] if isinstance(event, Number) else _holds(event, iter(values))] += count
    size = sum(deck.copies)
    total = size**draw if replace else comb(size, draw)
    return {value: Fraction(count, total) for value, count in ways.items()}


def _count_hands(
    event: Number | Condition, deck: Deck, draw: int, replace: bool
) -> dict[tuple[int, ...], int] | None:
    """Count hands by the values of the event's numbers, taking one kind of card at a time."""
    numbers = list(numbers_in(event))
    # Cards that add the same to every number need not be told apart.
    sizes: Counter[tuple[int, ...]] = Counter()
    for kind in split_into_kinds(deck, sets_in(event)):
        worth = (sum(times for cards, times in each.terms if kind <= cards) for each in numbers)
        sizes[tuple(worth)] += deck.size(kind)
    hands = {(draw, tuple(number.constant for number in numbers)): 1}
    steps, later = 0, sum(deck.copies)
    for worths, size in sizes.items():
        later -= size
        grown: Counter[tuple[int, tuple[int, ...]]] = Counter()
        for (left, values), count in hands.items():
            least = (0 if later else left) if replace else max(0, left - later)
            choices = range(least, (left if replace else min(left, size)) + 1)
            steps += len(choices) * (1 + len(numbers) // 8 + draw // 100)
            if steps > MOST_STEPS:
                return None
            for taken in choices:
                ways = comb(left, taken) * size**taken if replace else comb(size, taken)
                moved = tuple([v + taken * worth for v, worth in zip(values, worths, strict=True)])
                grown[left - taken, moved] += count * ways
        hands = grown
    return {values: count for (_, values), count in hands.items()}


def _holds(condition: Condition, values: Iterator[int]) -> bool:
    """Judge a condition, given its numbers' values in the order of `numbers_in`."""
    match condition:
        case Comparison(_, symbol):
            return bool(_COMPARE[symbol](next(values), 0))
        case Logic(word, parts):
            results = [_holds(part, values) for part in parts]
            return all(results) if word == "and" else any(results) == (word == "or")


def _chain_chance(chain: Chain, deck: Deck, replace: bool) -> Fraction | None:
    """Count the ordered draws that fit, by how many of each kind they have used."""
    kinds = split_into_kinds(deck, list(chain.sets))
    sequences = {tuple(map(deck.size, kinds)): 1}
    steps = 0
    for cards in chain.sets:
        fitting = [at for at, kind in enumerate(kinds) if kind <= cards]
        steps += len(sequences) * len(fitting) * (1 + len(kinds) // 8)
        if steps > MOST_STEPS:
            return None
        grown: Counter[tuple[int, ...]] = Counter()
        for left, count in sequences.items():
            for at in fitting:
                if left[at]:
                    after = left if replace else (*left[:at], left[at] - 1, *left[at + 1 :])
                    grown[after] += count * left[at]
        sequences = grown
    size, length = sum(deck.copies), len(chain.sets)
    return Fraction(sum(sequences.values()), size**length if replace else perm(size, length))
