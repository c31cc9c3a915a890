"""Cutting a deck list into the sections that headings and blank lines part."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from rollmill._errors import ConfigError
from rollmill.games.cards.lists.entries import COMMANDER, COMPANION, LEADER, MAIN, CardEntry, folded
from rollmill.games.cards.lists.frame import Line
from rollmill.games.cards.lists.lines import (
    Heading,
    is_card_type,
    is_comment,
    read_card,
    read_heading,
)
from rollmill.parsing.names import quoted

HOW_TO_LIST = 'write a card as "4 Shock", a group as "Land (24)" and a comment after "#"'
# These head a card or two, and the deck can follow without a heading of its own.
SMALL_ZONES = (COMMANDER, COMPANION, LEADER)
_MOST_COMMANDERS = 2
_MOST_WORDS_IN_A_HEADING = 3


@dataclass
class ListSection:
    heading: Heading | None = None
    line: int = 0
    # Whether the heading is in a comment, as in "// Sideboard".
    commented: bool = False
    entries: list[CardEntry] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(entry.copies for entry in self.entries)

    @property
    def zone(self) -> str | None:
        return self.heading.zone if self.heading else None

    @property
    def is_title(self) -> bool:
        """Whether its heading is only a comment on the list, as "# Deck" or "# Commander" is."""
        zone = self.zone if self.commented else None
        return zone == MAIN or (zone in SMALL_ZONES and self.size > _MOST_COMMANDERS)

    @property
    def is_short(self) -> bool:
        """Whether it has less than its heading promises, be that cards or lines."""
        number = self.heading and self.heading.number
        return bool(number and self.size < number)


def split_into_sections(lines: list[Line]) -> list[ListSection]:
    sections, commented = [ListSection()], _headings_in_comments(lines)
    for at, line in lines:
        last = sections[-1]
        if not line:
            if last.entries and not last.is_short:
                sections.append(ListSection())
        elif is_comment(line):
            if at in commented:
                sections.append(ListSection(commented[at], at, commented=True))
        elif entry := read_card(line):
            last.entries.append(replace(entry, line=at))
        elif heading := read_heading(line):
            sections.append(ListSection(heading, at))
        else:
            raise ConfigError(f"line {at}: cannot read {quoted(line)}; {HOW_TO_LIST}")
    # One card of the same count is chance, unless the list has clearer totals too.
    has_totals = any(_split_at_totals(section, fewest=2)[1:] for section in sections)
    fewest = 1 if has_totals else 2
    parts = (part for section in sections for part in _split_at_totals(section, fewest))
    return [part for part in parts if part.heading or part.entries]


def _headings_in_comments(lines: list[Line]) -> dict[int, Heading]:
    """Tell comments that are headings from remarks, and return them by line.

    A zone always is one. Groups are, in a list with no other groups' headings, if they name a
    card type or a count. Any other short comment, such as `// Ramp`, is a heading only where the
    list is laid out that way: it has such a heading, or several comments of which one opens it.
    """
    filled = [line for line in lines if line.text]
    blank = {at for at, text in lines if not text}
    zones, clear, short = {}, {}, {}
    for (at, text), following in pairwise([*filled, Line(0, "")]):
        if not is_comment(text):
            continue
        text = text.strip("#/-=* ")
        card = read_card(text)
        counted = Heading(card.name, card.copies) if card and is_card_type(card.name) else None
        heading = counted if card else read_heading(text)
        if heading and heading.zone and folded(heading.name) != "extra":
            zones[at] = heading
        elif is_comment(following.text) or not read_card(following.text):
            continue
        elif heading and not heading.zone and (heading.number or is_card_type(heading.name)):
            clear[at] = heading
        elif (
            not card and text and (at - 1 in blank or len(text.split()) <= _MOST_WORDS_IN_A_HEADING)
        ):
            short[at] = Heading(text.rstrip(":"), is_remark=True)
    plain = [line for line in filled if not is_comment(line.text)]
    others = (read_heading(text) for _, text in plain if not read_card(text))
    if any(heading and not heading.zone for heading in others):
        return zones
    first_card = next((at for at, text in plain if read_card(text)), 0)
    laid_out = clear or (len(short) > 1 and min(zones | short) < first_card)
    return zones | clear | (short if laid_out else {})


def _split_at_totals(section: ListSection, fewest: int) -> list[ListSection]:
    """Take "24 Lands" as a heading where `fewest` or more lines under it come to that many."""
    parts, entries, at = [replace(section, entries=[])], section.entries, 0
    while at < len(entries):
        entry, end = entries[at], at + 1
        if is_card_type(entry.name):
            while end < len(entries) and not is_card_type(entries[end].name):
                end += 1
        under = ListSection(Heading(entry.name), entries=entries[at + 1 : end])
        if len(under.entries) >= fewest and under.size == entry.copies:
            parts.append(under)
        else:
            parts[-1].entries += entries[at:end]
        at = end
    return parts


def zones_of(sections: list[ListSection]) -> list[str]:
    """Return the zone that each section's cards are in, unless a card names its own."""
    zones: list[str] = []
    zone, has_subheadings, has_main = MAIN, False, False
    for section in sections:
        if section.zone in SMALL_ZONES:
            zones.append(zone if section.is_title else section.zone or zone)
        else:
            is_group = section.heading and not section.commented
            if section.zone:
                zone, has_subheadings = section.zone, not section.entries
            elif not has_subheadings and (is_group or not has_main):
                zone = MAIN
            zones.append(zone)
        has_main |= zones[-1] == MAIN and any(entry.zone == MAIN for entry in section.entries)
    return zones
