"""Deck lists as other tools write them, told apart by their content."""

from functools import lru_cache
from pathlib import Path

from rollmill._errors import ConfigError
from rollmill.games.cards.lists import exports
from rollmill.games.cards.lists.codes import refuse_deck_code
from rollmill.games.cards.lists.doubts import doubts
from rollmill.games.cards.lists.entries import DeckList
from rollmill.games.cards.lists.spreadsheets import as_plain_lines, read_spreadsheet
from rollmill.games.cards.lists.text import read_text
from rollmill.parsing.text_files import read_text_file

LARGEST_FILE = 1_000_000


def read_list_file(path: Path) -> DeckList:
    too_large = f"a deck list may have {LARGEST_FILE:,} bytes at most"
    return read_deck_list(read_text_file(path, LARGEST_FILE, too_large))


# Every cell of a sweep reads the same list.
@lru_cache(maxsize=16)
def read_deck_list(text: str) -> DeckList:
    listed = _read_any_format(text)
    if not listed.size:
        outside = f"; all are left out ({listed.describe_left_out()})" if listed.left_out else ""
        raise ConfigError(f'no card is in the main deck{outside}. List cards as "4 Shock"')
    listed.remarks += doubts(listed)
    return listed


def _read_any_format(text: str) -> DeckList:
    # A list that is copied from a chat may come between code fences.
    lines = ["" if line.startswith("```") else line for line in text.split("\n")]
    if text.lstrip().startswith("<"):
        return exports.read_xml(text)
    if exports.is_ydk(lines):
        return exports.read_ydk(lines)
    if exports.is_forge(lines):
        return exports.read_forge(lines)
    if exports.is_hearthstone(lines):
        return exports.read_hearthstone(lines)
    refuse_deck_code(text)
    return read_spreadsheet(lines) or read_text(as_plain_lines(lines))
