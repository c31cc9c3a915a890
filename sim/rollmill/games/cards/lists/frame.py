"""The lines of a deck list that are about the deck: its title, its totals and its footer.

Many of them start with a number, as `60 cards` and `2025 Tempo` do, and so look like cards.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from rollmill.games.cards.lists.lines import is_comment, read_card, read_heading

_CARDS = r"(?:cards?|karten|cartes|cartas|carte|kaarten|korttia)"
_ALL = r"(?:total\w*|insgesamt|gesamt)"
_TOTALS = (
    # "Cards of Consonance" and "Card Trooper" are cards, but no deck holds twenty of them.
    rf"(\d+) {_CARDS}(?: (?:in )?(?:the )?(?:{_ALL}|deck))?(?: ?[^\w\s].*| and \d.*)?",
    rf"([2-9]\d|\d{{3}})[ -]{_CARDS} (?!side|maybe|main).*",
    rf"(\d+) (?:in )?{_ALL}(?: {_CARDS})?(?: ?[^\w\s].*)?",
    rf"(?:{_ALL}(?: (?:de |of )?{_CARDS})?|{_CARDS}(?: {_ALL}| count)?|deck size)"
    rf" ?[-–:=(x]? ?(\d+)(?: {_CARDS})?(?: ?[^\w\s].*)?",
    r"(\d+) main\w*(?: deck)?\W+\d+ side\w*",
)
_FOOTER = re.compile(
    r"\d+ (?:influence|agenda points?|tix|(?:unique|distinct|different) cards)\b(?: spent)?"
    r"(?: ?[^\w\s].*)?|\d{3,} (?:arcane )?dust"
    r"|(?:cards up to|(?:deck ?)?(?:list )?(?:built|created|exported|generated|made|shared))\b\D.*"
    r"|\D*(?:https?://|www\.).*",
    re.IGNORECASE,
)
# Rules, banners, and the fields that XMage, Arena and deck sites put around a list.
_DECORATION = re.compile(
    r"[-=_*~]{3,}|\*{3}.*\*{3}|about|layout (?:main|sideboard):.*"
    r"|(?:(?:deck ?)?name|title|author|format|class|date|source|description) ?[:=] ?\D.*",
    re.IGNORECASE,
)
_MOST_TITLE_LINES = 4
_LARGEST_COUNT_OF_A_CARD = 29
YEARS = range(1990, 2100)


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class Framed:
    """A list, with what is not a card or a heading taken out of its lines."""

    lines: list[Line] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)


def is_decoration(text: str) -> bool:
    return bool(_DECORATION.fullmatch(text))


def stated_total(text: str) -> int | None:
    found = (re.fullmatch(total, text, re.IGNORECASE) for total in _TOTALS)
    return next((int(match[1]) for match in found if match), None)


def without_frame(lines: list[Line]) -> Framed:
    framed, in_footer = Framed(), False
    for line in lines:
        total = stated_total(line.text)
        if total is not None or _FOOTER.fullmatch(line.text) or (in_footer and _is_prose(line)):
            framed.skipped.append(line.text)
            framed.totals += [] if total is None else [total]
            in_footer = any(read_card(each.text) for each in framed.lines)
        else:
            framed.lines.append(line)
            in_footer &= not line.text
    title = _title(framed.lines)
    framed.skipped[:0] = [line.text for line in title]
    framed.lines = [line for line in framed.lines if line not in title]
    return framed


def _is_prose(line: Line) -> bool:
    text = line.text
    return bool(text) and not (is_comment(text) or read_card(text) or read_heading(text))


def _title(lines: list[Line]) -> list[Line]:
    """Return the lines above the first card or heading, unless they look like cards themselves."""
    filled = [line for line in lines if line.text and not is_comment(line.text)]
    title: list[Line] = []
    for line, following in pairwise(filled[: _MOST_TITLE_LINES + 2]):
        if not (_is_prose(line) or _is_heading_of_nothing(line, following)):
            break
        title.append(line)
    if not title or len(title) > _MOST_TITLE_LINES:
        return []
    # Several bare names just above the cards are more likely cards that lack their counts.
    first = filled[len(title)]
    runs_on = first.number == title[-1].number + 1 and read_card(first.text)
    return [] if _is_prose(first) or (runs_on and len(title) > 1) else title


def _is_heading_of_nothing(line: Line, following: Line) -> bool:
    """Notice `Burn (2025)`, and `Burn:` or `Burn (60)` straight above another heading."""
    heading = read_heading(line.text)
    if heading is None or heading.zone or read_card(line.text):
        return False
    may_be_card = heading.number is not None and heading.number <= _LARGEST_COUNT_OF_A_CARD
    return heading.number in YEARS or not (may_be_card or read_card(following.text))
