"""Decks, and the names for sets of their cards."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from rollmill._errors import ConfigError, located
from rollmill.games.decks import DECK_RANKS, RANKS, SUITS
from rollmill.parsing.names import canonical, choose, coined, quoted, read_coined_table, unknown
from rollmill.parsing.numbers import read_whole

LARGEST_DECK = 30_000
MOST_NAMES = 1000

# Positions in `Deck.copies`.
CardSet = frozenset[int]


@dataclass(frozen=True)
class Deck:
    # How many there are of each distinct card.
    copies: tuple[int, ...]
    sets: Mapping[str, CardSet]
    custom: bool

    @property
    def everything(self) -> CardSet:
        return frozenset(range(len(self.copies)))

    def size(self, cards: CardSet) -> int:
        return sum(self.copies[card] for card in cards)

    def spelling(self, name: str) -> str | None:
        """Return the set that `name` spells, if any. A custom deck's names keep their case."""
        if not self.custom:
            plain = canonical(name)
            options = (plain, plain.removesuffix("s"), plain.removesuffix("es"), f"{plain}s")
            return next((option for option in options if option in self.sets), None)
        if coined(name) in self.sets:
            return coined(name)
        # Python's parser has normalised a bare name further.
        return next((key for key in self.sets if unicodedata.normalize("NFKC", key) == name), None)

    def named(self, name: str) -> CardSet:
        spelling = self.spelling(name)
        if spelling is None:
            raise unknown("set of cards", name, self.sets)
        return self.sets[spelling]


def read_deck(value: object) -> str | dict[str, int]:
    if not isinstance(value, Mapping):
        return choose("deck", value, DECK_RANKS)
    if not 1 <= len(value) <= MOST_NAMES:
        raise ConfigError(f"a deck needs 1 to {MOST_NAMES:,} names, as in {{ land = 24 }}")
    counts = {}
    for name, count in sorted(read_coined_table(value).items()):
        with located(quoted(name)):
            counts[name] = read_whole(count, 0, LARGEST_DECK)
    return counts


def build_deck(kind: str | dict[str, int], decks: int) -> Deck:
    if isinstance(kind, str):
        cards = [(rank, suit) for rank in DECK_RANKS[kind] for suit in SUITS]
        sets = {
            name: frozenset(at for at, card in enumerate(cards) if name in card)
            for name in (*RANKS, *SUITS)
        }
        sets["red"] = sets["diamonds"] | sets["hearts"]
        sets["black"] = sets["clubs"] | sets["spades"]
        sets["face"] = sets["jack"] | sets["queen"] | sets["king"]
        deck = Deck((decks,) * len(cards), sets, custom=False)
    else:
        sets = {name: frozenset([at]) for at, name in enumerate(kind)}
        deck = Deck(tuple(decks * count for count in kind.values()), sets, custom=True)
    if not 1 <= sum(deck.copies) <= LARGEST_DECK:
        raise ConfigError(f"there must be 1 to {LARGEST_DECK:,} cards, not {sum(deck.copies):,}")
    return deck


def split_into_kinds(deck: Deck, sets: list[CardSet]) -> list[CardSet]:
    """Group the cards that none of `sets` tells apart, in an order that the sets alone decide."""
    kinds: dict[tuple[bool, ...], list[int]] = {}
    ordered = sorted(set(sets), key=sorted)
    for card, copies in enumerate(deck.copies):
        if copies:
            kinds.setdefault(tuple(card not in each for each in ordered), []).append(card)
    return [frozenset(cards) for _, cards in sorted(kinds.items())]
