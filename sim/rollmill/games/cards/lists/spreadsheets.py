"""Deck lists in columns: CSV exports, and cells pasted from a spreadsheet."""

import csv
import re
from collections.abc import Iterator

from rollmill._errors import ConfigError, located
from rollmill.games.cards.lists.entries import MAIN, CardEntry, DeckList, folded, zone_named
from rollmill.games.cards.lists.frame import stated_total
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import read_switch, read_whole

_SEPARATORS = "\t;,"
_ROWS_ABOVE_A_HEADER = 10
_MOST_COPIES = 999_999
# The headers of each kind of column, the likeliest first.
_NAMES = ("card name", "cardname", "name", "card", "title")
_COUNTS = ("quantity", "count", "qty", "amount", "copies", "quantityx", "#")
_ZONES = ("board", "section", "zone")
_GROUPS = ("category", "categories", "group", "groups", "tags", "type")
_SWITCHES = ("sideboard", "maybeboard", "commander", "companion")


def read_spreadsheet(lines: list[str]) -> DeckList | None:
    """Read a table whose header names a card's column and a count's. Otherwise return None."""
    for at, line in enumerate(lines[:_ROWS_ABOVE_A_HEADER]):
        for separator in _SEPARATORS:
            header = [folded(cell) for cell in _cells(line.replace(", ", ","), separator)]
            if not (set(header).isdisjoint(_NAMES) or set(header).isdisjoint(_COUNTS)):
                listed = _read_rows(header, lines, at + 1, separator)
                above = (" ".join(_cells(title, separator)).strip() for title in lines[:at])
                listed.skipped[:0] = filter(None, above)
                return listed
    return None


def as_plain_lines(lines: list[str]) -> list[str]:
    """Turn rows such as `Shock,4` or `4<tab>Shock<tab>M21`, which have no header, into text."""
    for separator in _SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        plain = [_as_card_line(row) for row in rows]
        if 2 * sum(map(bool, plain)) > sum(map(any, rows)):
            _refuse_unknown_columns(rows, plain)
            return [
                card or (line if any(row[1:]) else "".join(row))
                for card, row, line in zip(plain, rows, lines, strict=True)
            ]
    return lines


def _refuse_unknown_columns(rows: list[list[str]], plain: list[str | None]) -> None:
    """In a wider table, the first number may be a row's or a card's number, and not a count."""
    first = next(at for at, card in enumerate(plain) if card)
    counts = [card.partition(" ")[0] for card in plain if card]
    is_numbered = counts[2:] and counts == [str(at + 1) for at in range(len(counts))]
    has_header = any(sum(map(bool, row)) > 2 for row in rows[:first])
    if any(rows[first][2:]) and (is_numbered or has_header):
        raise ConfigError('cannot tell the columns apart; head them "Name" and "Quantity"')


def _cells(line: str, separator: str) -> list[str]:
    # A comma before a space is part of a name, as in "Thalia, Guardian of Thraben".
    is_cut = separator == "," and '"' not in line and not re.search(r"(^|,) *\d+, |, \d", line)
    try:
        cells = (
            re.split(",(?! )", line) if is_cut else next(csv.reader([line], delimiter=separator))
        )
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def _as_card_line(cells: list[str]) -> str | None:
    if len(cells) < 2:
        return None
    for count, name in (cells[:2], cells[1::-1]):
        if (number := re.fullmatch(r"([0-9]{1,6})x?", count)) and re.search(r"[^\W\d]", name):
            return f"{number[1]} {name}"
    return None


def _read_rows(header: list[str], lines: list[str], start: int, separator: str) -> DeckList:
    name_column, count_column = (
        next(column for column in known if column in header) for known in (_NAMES, _COUNTS)
    )
    listed, zone = DeckList(), MAIN
    for number, cells in _rows(lines, start, separator):
        filled = list(filter(None, cells))
        if len(filled) == 1 and (named := zone_named(filled[0].rstrip(":"))):
            zone = named
        elif stated_total(" ".join(filled)) is not None:
            listed.skipped.append(" ".join(filled))
        elif filled and list(map(folded, cells)) != header:
            with located(f"line {number}"):
                if any(cells[len(header) :]):
                    raise ConfigError("it has more cells than the header; put the name in quotes")
                row = dict(zip(header, cells, strict=False))
                if not folded(name := row.get(name_column, "")):
                    raise ConfigError(f"the column {quoted(name_column)} is empty")
                if re.search("[\x00-\x1f]", name):
                    raise ConfigError(f"the name {quoted(name)} holds a control character")
                with located(count_column):
                    copies = read_whole(row.get(count_column, "").rstrip("xX"), 0, _MOST_COPIES)
                listed.add(_entry(name, copies, row, zone))
    return listed


def _rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for cells in reader:
            yield start + reader.line_num, [" ".join(cell.split()) for cell in cells]
    except csv.Error as error:
        raise ConfigError(f"line {start + reader.line_num}: not valid CSV: {error}") from None


def _entry(name: str, copies: int, row: dict[str, str], zone: str) -> CardEntry:
    groups = []
    for column, cell in row.items():
        if cell and column.removeprefix("is ") in _SWITCHES:
            with located(column):
                zone = column.removeprefix("is ") if read_switch(cell) else zone
        elif column in _ZONES + _GROUPS:
            for label in filter(None, re.split(" ?[,;] ?", cell)):
                if (named := zone_named(label)) is None:
                    groups.append(label)
                elif named != MAIN:
                    zone = named
    return CardEntry(name, copies, tuple(groups), zone)
