"""A deck list in plain text, as people type it and as most tools export it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rollmill._errors import ConfigError
from rollmill.games.cards.lists.blank_lines import USUAL_SIZES, ends_in_a_sideboard
from rollmill.games.cards.lists.entries import LEADER, MAIN, SIDEBOARD, CardEntry, DeckList, cards
from rollmill.games.cards.lists.frame import YEARS, Framed, Line, is_decoration, without_frame
from rollmill.games.cards.lists.lines import (
    Heading,
    is_card_type,
    is_comment,
    read_card,
    read_heading,
)
from rollmill.games.cards.lists.pokemon import is_pokemon_list, without_printing
from rollmill.games.cards.lists.sections import (
    HOW_TO_LIST,
    ListSection,
    split_into_sections,
    zones_of,
)
from rollmill.parsing.names import quoted

_LONGEST_LINE = 500
# With fewer lines, a blank one after each may well part kinds of card.
_FEWEST_DOUBLE_SPACED = 6
# A first line with such a count is more likely lands than a title such as "8 Rack" or "360 Cube".
_COUNTS_OF_LANDS = range(13, 101)
_ONE_PIECE_CARD = re.compile(r"(?:[A-Z]{2,3}[0-9]{2}|P)-[0-9]{3}\b")
_ONE_PIECE_DECK = 50


def read_text(lines: list[str]) -> DeckList:
    framed = without_frame(_numbered(lines))
    filled = [line for line in framed.lines if line.text and not is_comment(line.text)]
    if len(filled) > 1:
        rest = [line for line in framed.lines if line != filled[0]]
        untitled = Framed(rest, [filled[0].text, *framed.skipped], framed.totals)
        if _opens_with_a_title(filled[0], filled[1], framed, untitled):
            return _read(untitled)
    return _read(framed)


def _numbered(lines: list[str]) -> list[Line]:
    """Return the lines with plain spaces, and without double spacing or decoration."""
    numbered = [Line(at, " ".join(line.split())) for at, line in enumerate(lines, start=1)]
    filled = {at for at, line in numbered if line}
    if len(filled) > 2 and not any(at + 1 in filled for at in filled):
        has_wider_gap = max(filled) - min(filled) > 2 * (len(filled) - 1)
        if has_wider_gap or len(filled) >= _FEWEST_DOUBLE_SPACED:
            numbered = [line for line in numbered if line.number - 1 not in filled]
    kept, after_about = [], False
    for line in numbered:
        # Arena puts "About", and then "Name Burn", above a list.
        is_name = after_about and re.match(r"name\b", line.text, re.IGNORECASE)
        after_about = line.text.lower() == "about" or (after_about and not line.text)
        if is_name or is_decoration(line.text):
            continue
        if len(line.text) > _LONGEST_LINE:
            raise ConfigError(
                f"line {line.number}: over {_LONGEST_LINE} characters; give each card a line"
            )
        kept.append(line)
    return kept


def _opens_with_a_title(first: Line, second: Line, framed: Framed, untitled: Framed) -> bool:
    """Tell a title that starts with a number from a card, or refuse where it could be either."""
    card = read_card(first.text)
    if not card or card.copies < 2 or first.text != f"{card.copies} {card.name}":
        return False
    heading = None if read_card(second.text) else read_heading(second.text)
    is_parted = Line(first.number + 1, "") in framed.lines
    has_colours = re.match(r"[2-5] colou?r(s|ed)?\b", first.text, re.IGNORECASE)
    if is_card_type(card.name) or not (heading or is_parted or has_colours or card.copies in YEARS):
        return False
    if has_colours:
        return True
    as_card, as_title = _size(framed), _size(untitled)
    if card.copies in YEARS:
        # A raffle of 1,999 blanks and one prize is no deck of the year 1999.
        is_round = card.copies % 100 == 0 or (as_card is not None and as_card % 100 == 0)
        if as_title in USUAL_SIZES or (not is_round and (as_title or 0) < card.copies / 4):
            return True
    elif as_card in USUAL_SIZES or not as_title:
        return False
    elif (heading and heading.zone == MAIN) or (
        as_title in USUAL_SIZES and card.copies not in _COUNTS_OF_LANDS
    ):
        return True
    elif not (heading and is_parted):
        return False
    raise ConfigError(
        f"line {first.number}: {quoted(first.text)} may be a title or {cards(card.copies)}; put "
        f'"# " before a title, or write the card as {quoted(f"{card.copies}x {card.name}")}'
    )


def _size(framed: Framed) -> int | None:
    with suppress(ConfigError):
        return _read(framed).size
    return None


def _read(framed: Framed) -> DeckList:
    sections = split_into_sections(framed.lines)
    entries = [entry for section in sections for entry in section.entries]
    headings = [section.heading.name for section in sections if section.heading]
    if is_pokemon := is_pokemon_list(headings, entries):
        for section in sections:
            section.entries = list(map(without_printing, section.entries))
    elif _opens_with_a_leader(entries):
        first = next(section for section in sections if section.entries)
        first.entries[0] = replace(entries[0], zone=LEADER)
    listed = DeckList(skipped=framed.skipped)
    if ends_in_a_sideboard(sections, framed.totals):
        sections[-1].heading = Heading(SIDEBOARD)
        listed.remarks.append(
            f"The cards from line {sections[-1].entries[0].line} on follow a blank line, and count "
            'as a sideboard; if they are not, put "Deck" above them.'
        )
    for section, zone in zip(sections, zones_of(sections), strict=True):
        group = (section.heading.name,) if section.heading and not section.zone else ()
        for entry in section.entries:
            own_zone = zone if entry.zone == MAIN else entry.zone
            listed.add(replace(entry, groups=(*group, *entry.groups), zone=own_zone))
    for section in sections:
        listed.remarks += [*_check_heading(section, is_pokemon), *_possible_headings(section)]
    everything = sum(entry.copies for entry in entries)
    for total in sorted(set(framed.totals) - {listed.size, everything, everything - listed.size}):
        listed.remarks.append(f"The list states a total of {cards(total)}.")
    return listed


def _opens_with_a_leader(entries: list[CardEntry]) -> bool:
    """A One Piece list puts its leader, which is never drawn, above the fifty cards."""
    return (
        all(_ONE_PIECE_CARD.match(entry.name) for entry in entries)
        and sum(entry.copies for entry in entries[1:]) == _ONE_PIECE_DECK
        and entries[0].copies == 1
    )


def _possible_headings(section: ListSection) -> Iterator[str]:
    for entry, *under in zip(
        section.entries, section.entries[1:], section.entries[2:], strict=False
    ):
        if is_card_type(entry.name) and not any(is_card_type(each.name) for each in under):
            heading = quoted(f"{entry.name} ({entry.copies})")
            yield f"Line {entry.line} counts as {cards(entry.copies)}; a heading is {heading}."


def _check_heading(section: ListSection, is_pokemon: bool) -> Iterator[str]:
    heading = section.heading
    if heading is None or heading.zone or heading.number == 0 == section.size:
        return
    if section.entries:
        # Elsewhere, "Sol Ring (1)" above one line is a card that would be lost unseen.
        counts_lines = is_pokemon or is_card_type(heading.name)
        lines = len(section.entries) if counts_lines else None
        if heading.number not in (None, section.size, lines):
            stated = f"{quoted(heading.name)} says {heading.number}"
            yield f"The heading {stated}, but has {cards(section.size)} under it."
    elif heading.number or not is_card_type(heading.name):
        # It may be a card with its count in an odd place, which must not be lost.
        raise ConfigError(
            f"line {section.line}: the heading {quoted(heading.name)} has no cards under it; "
            + HOW_TO_LIST
        )
