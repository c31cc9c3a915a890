"""One line of a deck list in text: a card with its trimmings, or a heading."""

import re
from dataclasses import dataclass

from rollmill.games.cards.lists.entries import (
    COMMANDER,
    MAIN,
    SIDEBOARD,
    CardEntry,
    folded,
    zone_named,
)

# A heading without a number or a colon could be a card that lacks its count, unless it is these.
_CARD_TYPES = re.compile(
    "(other |basic |nonbasic )?(artifact|battle|creature|enchantment|instant|land|monster|other"
    "|planeswalker|pokemon|spell|trainer|trap|energy|sorcery|(instants (and|&) )?sorceries)s?"
    "( cards)?"
)
_COUNTS = (
    re.compile(r"(?P<copies>[0-9]{1,6})(?:[xX×]| [x×]) (?P<rest>.+)"),
    re.compile(r"(?P<rest>.+?) [x×] ?(?P<copies>[0-9]{1,6})(?P<more> [(\[*#^].*)?"),
    re.compile(r"(?P<copies>[0-9]{1,6}) (?P<rest>.+)"),
    re.compile(r"(?P<copies>[0-9]{1,6})[x×](?P<rest>[A-Z].+)"),
    re.compile(r"(?P<rest>.+?) X(?P<copies>[0-9]{1,6})"),
)
# The second half of "Fire // Ice" is no comment: it has its capital, if the first half has.
_COMMENT = re.compile(r"^(?:(.*?) # |([^A-Z]*[A-Z].*?) // ?[a-z]).*")
# "Mystical Sheep #1" has no tag.
_TAGS = re.compile(r" (?=#(?![0-9]+\b))")
_TRIMMING = re.compile(
    r" (?:\^[^^]*\^|<[^<>]*>|\(F\)|\*(?P<mark>\w+)\*|\[(?P<categories>[^\[\]]*)\])$"
)
# As in "4 [M21] Shock".
_LEADING_PRINTING = re.compile(r"^\[[A-Z0-9]{2,6}(?:[:#][^\s\]]+)?\] ")
# Forge's "Shock+|M21|1", and the dots that mark a Netrunner card's influence.
_SUFFIX = re.compile(r"\+?\|\w{2,8}(?:\|[^|]*)*$|(?: [•●·★☆]+)+$")
_PRINTING = re.compile(
    r" \((?:\w{2,8}\) [^\s()]*[0-9★][^\s()]*|(?!red|blue|yellow)(?:[A-Z0-9]{2,6}|[a-z0-9]{2,6})\))$"
)
_UNREAD = re.compile(r" \(\w{2,6}\) \S*[0-9]|[\x00-\x1f\ufffd]")
# This reads like a card: "15 Sideboard".
_COUNTED_HEADING = re.compile(
    r"(\d{1,6}) (?:cards? )?(side ?board|maybeboard|main ?(?:board|deck))(?: cards)?:?",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"(?P<name>[^():]+?) ?(?:[(\[](\d{1,6})(?: cards?)?[)\]]:?|: ?(\d{1,6})?| [-–—] (\d{1,6}))"
    r"|\[(?P<bracketed>[^\[\]]+)\]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    name: str
    # Of cards, or in some exports of lines.
    number: int | None = None
    # Whether it is a comment that could also be a mere remark.
    is_remark: bool = False

    @property
    def zone(self) -> str | None:
        return None if self.is_remark else zone_named(self.name)


def is_comment(line: str) -> bool:
    return line.startswith(("#", "//"))


def is_card_type(name: str) -> bool:
    return bool(_CARD_TYPES.fullmatch(folded(name)))


def read_heading(line: str) -> Heading | None:
    line = line.strip("=*~- ")
    if match := _COUNTED_HEADING.fullmatch(line):
        return Heading(match[2], int(match[1]))
    if match := _HEADING.fullmatch(line):
        number = match[2] or match[3] or match[4]
        return Heading(match["name"] or match["bracketed"], int(number) if number else None)
    return Heading(line) if zone_named(line) or is_card_type(line) else None


def read_card(line: str) -> CardEntry | None:
    line = _COMMENT.sub(r"\1\2", re.sub(r"^[*•-] ", "", line))
    line, aside = re.subn(r"^SB: ?(?=.*[^0-9 ])", "", line, flags=re.IGNORECASE)
    match = next(filter(None, (count.fullmatch(line) for count in _COUNTS)), None)
    if match is None or _COUNTED_HEADING.fullmatch(line):
        return None
    rest = match["rest"] + (match.groupdict().get("more") or "")
    name, *tags = _TAGS.split(rest)
    groups = []
    zone = SIDEBOARD if aside else MAIN
    for tag in tags:
        tag, _, tag_zone = _without_trimmings(tag)
        groups.append(tag.lstrip("#!"))
        zone = tag_zone or zone
    name, categories, marked = _without_trimmings(name)
    name = _LEADING_PRINTING.sub("", _PRINTING.sub("", _SUFFIX.sub("", name)))
    # Such a name would pass for a card of its own, and its copies would go uncounted.
    if not folded(name) or _UNREAD.search(name):
        return None
    return CardEntry(name, int(match["copies"]), (*categories, *groups), marked or zone)


def _without_trimmings(text: str) -> tuple[str, list[str], str | None]:
    """Peel off labels, marks and categories. Return the rest, the groups and any other zone."""
    groups, zone = [], None
    while match := _TRIMMING.search(text):
        text = text[: match.start()]
        if (match["mark"] or "").upper() == "CMDR":
            zone = COMMANDER
        for category in filter(None, re.split(r",(?![^{]*\})", match["categories"] or "")):
            name = re.sub(r"\{[^{}]*\}", "", category).strip()
            named = zone_named(name)
            # "Extra" is more likely someone's own category than a Yu-Gi-Oh zone.
            if (named and named != MAIN and folded(name) != "extra") or _is_aside(category):
                zone = named or folded(name)
            elif named != MAIN:
                groups.append(name)
    return text, groups, zone


def _is_aside(category: str) -> bool:
    return "{nodeck}" in category.lower()
