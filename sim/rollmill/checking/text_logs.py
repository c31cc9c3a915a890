"""Logs in text: tables as spreadsheets save them, and plain lists of numbers.

The first lines settle the layout: the separator, the header, and any title above it. Python's
`csv` then reads the rows.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.checking.logs import ROWS_A_BLOCK, SAMPLE_ROWS, Log, LogBlock
from rollmill.parsing.names import quoted
from rollmill.parsing.text_files import as_text

_SAMPLE_CHARACTERS = 2**16
# In order of preference: where commas and semicolons both fit, the commas are decimal ones.
_SEPARATORS = "\t;|,"
_SPACE = " "
_NUMBERS = re.compile(r"(?:[-+]?[0-9.]++ *+)++")
# Such a cell is an outcome gone wrong, and must not be passed over as a header or a title.
_SPOILT = re.compile(r"n/?a|nan|null|inf|#\S+[!?]|#n/a|[-?]+|[-+~]?[0-9.,]+\S?", re.IGNORECASE)
_ONE_NUMBER = re.compile(r"\s*[-+]?[0-9]+(,[0-9]+)?\s*")
_LIST_ITEM = re.compile(r"[^\s,;|\[\]]+")


class Vocabulary(NamedTuple):
    """What tells the rows of a file apart."""

    names_a_column: Callable[[str], bool]
    is_outcome: Callable[[str], bool]


class DelimitedLog(Log):
    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self.path = path
        with _opened(path) as file:
            lines = file.read(_SAMPLE_CHARACTERS).lstrip("\ufeff").split("\n")
            # The sample may end in the middle of a line.
            lines = (lines[:-1] or lines if file.read(1) else lines)[:SAMPLE_ROWS]
            self._separator = _separator_of(lines, vocabulary)
            rows = [[cell.strip() for cell in row] for row in self._rows(lines, strict=False)]
        header, self.first_row = _header_and_first_row(rows, vocabulary)
        data = [row for row in rows[self.first_row - 1 :] if any(row)]
        names = [] if header is None else rows[header]
        width = len(names) or max(map(len, data), default=0)
        self.names = [(names[at:] or [""])[0] or str(at + 1) for at in range(width)]
        # Under a line that is too short to be their header, rows of many cells may be a list.
        self.has_header = bool(names) and sum(map(bool, (data or [[]])[0])) <= max(2, width + 1)
        self.first_cells = [list(filter(None, row)) for row in data]
        self.sample = [[*row, *[""] * width][:width] for row in data]
        above = rows[: self.first_row - 1 if header is None else header]
        if title := [" ".join(filter(None, row)) for row in above if any(row)]:
            self.notes = (f"The text {quoted(' / '.join(title))} above the table is left out.",)

    def _rows(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        if self._separator == _SPACE:
            return map(str.split, lines)
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]:
        with _opened(self.path) as file:
            for _ in islice(self._rows(file, strict=False), self.first_row - 1):
                pass
            reader, first = self._rows(file, strict=True), self.first_row
            while rows := _next_rows(reader, first):
                numbers: Sequence[int] = range(first, first + len(rows))
                first += len(rows)
                if not all(filled := list(map(str.strip, map("".join, rows)))):
                    numbers, rows = list(compress(numbers, filled)), list(compress(rows, filled))
                if set(map(len, rows)) != {len(self.names)}:
                    rows = list(map(self._in_shape, rows, numbers))
                yield LogBlock(numbers, [list(map(itemgetter(at), rows)) for at in columns])

    def _in_shape(self, row: list[str], number: int) -> list[str]:
        width = len(self.names)
        if "".join(row[width:]).strip():
            raise ConfigError(
                f"row {number:,} has {len(row)} cells, and the table has {width}; put a cell that "
                f"holds {quoted(self._separator)} in quotes"
            )
        return row + [""] * (width - len(row))


class NumberListLog(Log):
    """Outcomes side by side, with any number of them to a line."""

    def __init__(self, table: DelimitedLog) -> None:
        self._path, self._first_row = table.path, table.first_row
        self.names, self.sample = ["1"], [[cell] for row in table.first_cells for cell in row]
        self.notes = (*table.notes, "Every number in the file is read as an outcome.")

    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]:
        rows: list[int] = []
        cells: list[str] = []
        row, unfinished = 1, ""
        with _opened(self._path) as file:
            # In pieces, since the whole list may be on one line.
            while piece := file.readline(_SAMPLE_CHARACTERS):
                items = _LIST_ITEM.findall(unfinished + piece) if row >= self._first_row else []
                unfinished = items.pop() if items and _LIST_ITEM.match(piece[-1]) else ""
                cells += items
                rows += [row] * len(items)
                row += piece.endswith("\n")
                if len(cells) >= ROWS_A_BLOCK:
                    yield LogBlock(rows, [cells])
                    rows, cells = [], []
        last = [unfinished] if unfinished else []
        yield LogBlock(rows + [row] * len(last), [cells + last])


def as_number_list(table: DelimitedLog) -> NumberListLog | None:
    """Return the log as a list, unless its columns may mean different things.

    They may where there are just two, as in a table of frequencies, or where the first row or
    column counts upwards, as faces and row numbers do.
    """
    rows = table.first_cells
    cells = [cell.strip("[]") for row in rows for cell in row]
    if table.has_header or 2 * sum(map(bool, map(_NUMBERS.fullmatch, cells))) <= len(cells):
        return None
    widths = set(map(len, rows))
    is_upward = _counts_up([row[0] for row in rows]) or (len(rows) == 2 and _counts_up(rows[0]))
    is_table = rows[1:] and len(widths) == 1 and (widths == {2} or is_upward)
    has_several = max(widths) > 1 or any(_SPACE in cell for cell in cells)
    return NumberListLog(table) if has_several and not is_table else None


def _counts_up(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if re.fullmatch("-?[0-9]{1,18}", cell)]
    return len(numbers) == len(cells) > 2 and numbers == sorted(set(numbers))


@contextmanager
def _opened(path: Path) -> Iterator[TextIOWrapper]:
    try:
        # Bytes that are not Unicode do no harm in a title or a spare column. In an outcome, they
        # make a cell that cannot be read.
        with path.open("rb") as content:
            yield as_text(content, errors="replace")
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}") from None
    except csv.Error as error:
        raise ConfigError(f"it is not valid CSV: {error}") from None


def _next_rows(reader: Iterator[list[str]], first: int) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, ROWS_A_BLOCK))
    except csv.Error as error:
        raise ConfigError(f"row {first + len(rows):,} is not valid CSV: {error}") from None
    return rows


def _separator_of(lines: list[str], vocabulary: Vocabulary) -> str:
    """Return the separator that most lines have, or a tab for a file of one column."""
    filled = [line for line in lines if line.strip()]
    # Under a header of one name, "1,5" is a number with a decimal comma.
    if not filled or (
        vocabulary.names_a_column(filled[0]) and all(map(_ONE_NUMBER.fullmatch, filled[1:]))
    ):
        return _SEPARATORS[0]
    for separator in _SEPARATORS:
        widths = [len(row) for row in csv.reader(filled, delimiter=separator)]
        if 2 * sum(width > 1 for width in widths) > len(widths) - (separator in filled[-1]):
            return separator
    several = (line.split()[1:] and _NUMBERS.fullmatch(line.strip()) for line in filled)
    return _SPACE if 2 * sum(map(bool, several)) >= len(filled) else _SEPARATORS[0]


def _header_and_first_row(rows: list[list[str]], vocabulary: Vocabulary) -> tuple[int | None, int]:
    """Return the header's place among the rows, if there is one, and the first row of data."""
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        raise ConfigError("it holds no outcomes")
    usual = Counter(filter(None, reversed(widths))).most_common(1)[0][0]
    # A title fills fewer cells than a row of the table does.
    full = [at for at, width in enumerate(widths) if width >= min(2, usual)]
    has_data = [
        at
        for at in full
        if any(vocabulary.is_outcome(cell) or _SPOILT.fullmatch(cell) for cell in rows[at])
    ]
    named = [at for at in full if any(map(vocabulary.names_a_column, rows[at]))]
    if named:
        header = next((at for at in named if at not in has_data), named[0])
        return header, header + 2
    first = has_data[0] if has_data else full[0] + 1
    # A short row of outcomes is no title.
    first = next(
        (at for at in range(first) if rows[at] and vocabulary.is_outcome(rows[at][0])), first
    )
    above = [at for at in full if at < first]
    return (above[-1], above[-1] + 2) if above else (None, first + 1)
