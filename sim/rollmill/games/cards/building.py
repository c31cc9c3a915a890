"""From the parameters to the cards that are drawn from.

It takes two steps, because a change such as "three lands fewer" names no particular card. That is
enough only if the events cannot tell the lands apart, so changes wait until the events are read.
"""

import os
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, at_key, key_error, located
from rollmill.games.cards.deck import CardSet, Deck, ListDeck, PlayingDeck, TableDeck
from rollmill.games.cards.lists import read_deck_list, read_list_file
from rollmill.games.cards.lists.codes import refuse_deck_code
from rollmill.games.cards.lists.entries import cards
from rollmill.games.cards.parameters import FROM, LARGEST_DECK, MOST_NAMES, CardParameters
from rollmill.games.cards.parser import EventParser
from rollmill.games.cards.removed import removed_counts
from rollmill.games.decks import DECK_RANKS
from rollmill.parsing.names import quoted, unknown


class DeckBuilder:
    def __init__(self, parameters: CardParameters, folder: Path) -> None:
        self.parameters = parameters
        source: Any = parameters.deck
        self.changes: dict[str, int] = {}
        if isinstance(source, dict) and isinstance(source.get(FROM), str):
            self.changes = {name: count for name, count in source.items() if name != FROM}
            source = source[FROM]
        with at_key("deck"):
            self.deck = _open_deck(source, folder)
        self._source = source
        self._unchanged = [parameters.decks * copies for copies in self.deck.copies]
        self._fill()
        for name, members in (parameters.groups or {}).items():
            with at_key("groups"), located(quoted(name)):
                self._add_group(name, members)

    def finish(self, asked: list[CardSet]) -> None:
        """Change and remove cards, given the sets that the events ask about."""
        deck = self.deck
        with at_key("deck"):
            self._change(asked)
            deck.copies = [self.parameters.decks * copies for copies in deck.copies]
            if not 1 <= (size := sum(deck.copies)) <= LARGEST_DECK:
                raise ConfigError(f"there must be 1 to {LARGEST_DECK:,} cards, not {size:,}")
        with at_key("removed"):
            removed = [
                (deck.find_card(name) or deck.named(name), name, copies)
                for name, copies in removed_counts(deck, self.parameters.removed).items()
            ]
            # A particular card goes first, lest it be taken as one of a set.
            for among, name, copies in sorted(removed, key=lambda each: len(each[0])):
                _shift(deck, among, -copies, name, asked)
            if not sum(deck.copies):
                raise ConfigError("no card is left to draw")

    def identity(self) -> dict[str, Any]:
        """Describe the cards alone. Events name them by position, so groups add nothing."""
        deck, named = self.deck, self._source
        if isinstance(deck, ListDeck):
            named = dict(deck.listed.copies)
        return {"deck": named} | ({} if deck.copies == self._unchanged else {"copies": deck.copies})

    def notes(self) -> list[str]:
        deck, given = self.deck, self.parameters
        if isinstance(deck, PlayingDeck) and deck.copies == self._unchanged:
            return []
        size = sum(deck.copies)
        said = [f"The deck has {cards(size)}"]
        if given.size and given.decks * given.size > sum(self._unchanged):
            # Not their number, so that the cells of a sweep over a count share one note.
            said.append(", filled up with cards that are in no set")
        if removed := removed_counts(deck, given.removed).total():
            said.append(f", with {removed:,} removed")
        notes = ["".join(said) + "."]
        if isinstance(deck, ListDeck):
            listed = deck.listed
            source = "the list" if "\n" in self._source else Path(self._source).name
            notes[0] += f" Left out of {source}: {listed.describe_left_out() or 'nothing'}."
            notes += listed.remarks
        if self.changes:
            notes.append(
                f"With {', '.join(map(quoted, self.changes))} changed, the deck keeps its size: "
                "cards that no event names make up the difference."
            )
        return notes

    def _fill(self) -> None:
        listed, size = sum(self.deck.copies), self.parameters.size
        if size is not None and size < listed:
            raise key_error("size", f"the deck already has {cards(listed)}, more than {size:,}")
        blank = (size or listed) - listed
        if blank or self.changes:
            self.deck.copies.append(blank)

    def _add_group(self, name: str, members: list[str]) -> None:
        group = frozenset[int]().union(*map(self._member, members))
        namesake = None if isinstance(self.deck, PlayingDeck) else self.deck.find_card(name)
        if namesake and not namesake <= group:
            raise ConfigError(
                "deck has a card of this name too; rename one, or put it in the group"
            )
        self.deck.groups[name] = group

    def _member(self, name: str) -> CardSet:
        return self.deck.find_card(name) or EventParser(self.deck, draw=0).read_set(name)

    def _change(self, asked: list[CardSet]) -> None:
        """Give each changed name its count, at the cost of cards that are as good as blank."""
        deck, size = self.deck, sum(self.deck.copies)
        blank, changed = len(deck.copies) - 1, frozenset[int]()
        for name, copies in self.changes.items():
            among = deck.named(name)
            if among & changed or blank in among:
                raise ConfigError(f"{quoted(name)} overlaps other cards that change; keep one")
            changed |= among
            _shift(deck, among, copies - deck.size(among), name, asked)
        extra = sum(deck.copies) - size
        spare = frozenset(
            card
            for card in deck.everything - changed
            if all((card in each) == (blank in each) for each in asked)
        )
        if extra > deck.size(spare):
            raise ConfigError(
                f"the change adds {cards(extra)}, but only {deck.size(spare):,} that no event "
                "names can make room; lower another count in deck, or raise size"
            )
        _shift(deck, spare, -extra, "", asked)


def _open_deck(source: str | dict[str, int], folder: Path) -> Deck:
    if isinstance(source, dict):
        return TableDeck(source)
    if source in DECK_RANKS:
        return PlayingDeck(source)
    if "\n" in source:
        listed = read_deck_list(source.replace("\r\n", "\n"))
    else:
        # Not Path's methods, which raise for a name that is too long.
        path = folder / os.path.expanduser(source)  # noqa: PTH111
        if not os.path.isfile(path):  # noqa: PTH113
            refuse_deck_code(source)
            if "." in source or os.sep in source:
                raise ConfigError(f"no such file: {quoted(str(path))}")
            raise ConfigError(f"{unknown('deck', source, DECK_RANKS)} No file has that name.")
        with located(source):
            listed = read_list_file(path)
    if len(listed.copies) > MOST_NAMES:
        raise ConfigError(f"a deck may have {MOST_NAMES:,} names, not {len(listed.copies):,}")
    return ListDeck(listed)


def _shift(deck: Deck, among: CardSet, change: int, name: str, asked: list[CardSet]) -> None:
    """Add or take cards of a set. The events must not care which of them it is."""
    there = deck.size(among)
    if there < -change or (change and not among):
        raise ConfigError(f"the deck has {there:,} of {quoted(name)}, so {abs(change):,} cannot go")
    present = frozenset(card for card in among if deck.copies[card]) or among
    if change not in (0, -there) and any(present & each and present - each for each in asked):
        example = deck.names[max(present - {len(deck.names)}, key=deck.copies.__getitem__)]
        raise ConfigError(
            f"the events tell the cards of {quoted(name)} apart, so it matters which they are; "
            f"name a card, such as {quoted(example)}"
        )
    for card in sorted(present, reverse=True):
        step = max(change, -deck.copies[card])
        deck.copies[card] += step
        change -= step
