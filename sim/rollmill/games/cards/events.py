"""What an event asks about a draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from rollmill.games.cards.deck import CardSet, Deck


@dataclass(frozen=True)
class Number:
    """A constant, plus a multiple of the number of cards drawn from each of some sets."""

    constant: int = 0
    terms: tuple[tuple[CardSet, int], ...] = ()

    def plus(self, other: "Number", factor: int = 1) -> "Number":
        factors = dict(self.terms)
        for cards, times in other.terms:
            factors[cards] = factors.get(cards, 0) + factor * times
        terms = sorted((term for term in factors.items() if term[1]), key=lambda t: sorted(t[0]))
        return Number(self.constant + factor * other.constant, tuple(terms))

    def limits(self, deck: Deck, draw: int, replace: bool) -> tuple[int, int]:
        """Return the least and the greatest value: take the cards worth least, or most, first."""
        cards = sorted(
            (sum(times for each, times in self.terms if card in each), draw if replace else copies)
            for card, copies in enumerate(deck.copies)
            if copies
        )
        ends = []
        for order in cards, cards[::-1]:
            total, left = self.constant, draw
            for worth, copies in order:
                total, left = total + worth * min(copies, left), left - min(copies, left)
            ends.append(total)
        return ends[0], ends[1]


@dataclass(frozen=True)
class Comparison:
    """`number` against zero, by one of `== != < <= > >=`."""

    number: Number
    symbol: str


@dataclass(frozen=True)
class Logic:
    """`and`, `or` or `not` of some conditions."""

    word: str
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Chain:
    """The first cards are in these sets, in order."""

    sets: tuple[CardSet, ...]


Condition: TypeAlias = Comparison | Logic
Event: TypeAlias = Number | Condition | Chain


def numbers_in(event: Event) -> Iterator[Number]:
    match event:
        case Number():
            yield event
        case Comparison(number):
            yield number
        case Logic(_, parts):
            for part in parts:
                yield from numbers_in(part)


def sets_in(event: Event) -> list[CardSet]:
    if isinstance(event, Chain):
        return list(event.sets)
    return [cards for number in numbers_in(event) for cards, _ in number.terms]


def meaning(event: Event) -> Any:
    """Return the event as JSON, free of how it was spelt."""
    match event:
        case Number(constant, terms):
            return [constant, *([sorted(cards), times] for cards, times in terms)]
        case Comparison(number, symbol):
            return [symbol, meaning(number)]
        case Logic(word, parts):
            return [word, *map(meaning, parts)]
        case Chain(sets):
            return ["chain", *map(sorted, sets)]
