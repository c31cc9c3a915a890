"""What a deck list holds, whatever its format."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from rollmill.parsing.names import quoted

MAIN, SIDEBOARD, COMMANDER, COMPANION = "main deck", "sideboard", "commander", "companion"
LEADER = "leader"
_MOST_SKIPPED_SHOWN = 3
_ZONES = {
    **dict.fromkeys(("deck", "main", "maindeck", "mainboard", "decklist", "mazo"), MAIN),
    **dict.fromkeys(("sideboard", "side", "sidedeck", "sb", "banquillo", "reserve"), SIDEBOARD),
    **dict.fromkeys(("commander", "commanders"), COMMANDER),
    **dict.fromkeys(("companion", "companions"), COMPANION),
    **dict.fromkeys(("maybeboard", "maybe", "considering"), "maybeboard"),
    **dict.fromkeys(("extra", "extradeck"), "extra deck"),
    **{name: name for name in (LEADER, "attractions", "contraptions", "stickers")},
}
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"})
_APOSTROPHES = "['\"`´ʼ′‘’‚“”„]"
_UNSEEN = "[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]"


def folded(name: str) -> str:
    """Return what is left of a name without its case, accents, apostrophes and punctuation."""
    letters = unicodedata.normalize("NFKD", re.sub(_APOSTROPHES, "", name)).casefold()
    letters = re.sub(_UNSEEN, "", letters).translate(_PLAIN_LETTERS)
    words = re.sub(r"[,_\u2010-\u2015-]", " ", re.sub("/+", " // ", letters)).split()
    plain = " ".join(words)
    # A Yu-Gi-Oh passcode is printed with leading zeros, and exported without.
    return plain.lstrip("0") or "0" if plain.isdecimal() else plain


def zone_named(heading: str) -> str | None:
    return _ZONES.get(folded(heading).replace(" ", ""))


@dataclass(frozen=True)
class CardEntry:
    name: str
    copies: int
    groups: tuple[str, ...] = ()
    zone: str = MAIN
    line: int = 0


@dataclass
class DeckList:
    """Cards and groups go by their folded names."""

    copies: Counter[str] = field(default_factory=Counter)
    groups: dict[str, set[str]] = field(default_factory=dict)
    # The copies that were listed with each group. A group holds every copy of its cards.
    grouped: Counter[str] = field(default_factory=Counter)
    card_spellings: dict[str, str] = field(default_factory=dict)
    group_spellings: dict[str, str] = field(default_factory=dict)
    left_out: list[CardEntry] = field(default_factory=list)
    # Lines that are no cards: titles, totals and footers.
    skipped: list[str] = field(default_factory=list)
    # Whatever the reader had to guess, or found odd.
    remarks: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return self.copies.total()

    def add(self, entry: CardEntry) -> None:
        if entry.zone != MAIN:
            self.left_out.append(entry)
            return
        card = folded(entry.name)
        self.copies[card] += entry.copies
        self.card_spellings.setdefault(card, entry.name)
        for group in filter(folded, entry.groups):
            self.groups.setdefault(folded(group), set()).add(card)
            self.group_spellings.setdefault(folded(group), group)
        self.grouped.update(dict.fromkeys(map(folded, entry.groups), entry.copies))

    def describe_left_out(self) -> str:
        zones: Counter[str] = Counter()
        for entry in self.left_out:
            zones[entry.zone] += entry.copies
        parts = [f"{zone}: {cards(copies)}" for zone, copies in zones.items()]
        parts += [f"the line {quoted(line)}" for line in self.skipped[:_MOST_SKIPPED_SHOWN]]
        if (more := len(self.skipped) - _MOST_SKIPPED_SHOWN) > 0:
            parts.append(f"{more:,} more without a card")
        return ", ".join(parts)


def cards(number: int) -> str:
    return f"{number:,} card{'s' * (number != 1)}"
