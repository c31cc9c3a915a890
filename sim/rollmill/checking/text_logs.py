"""Logs in text, as spreadsheets save them.

The first lines settle the layout: the separator, the header, and any title above it. Arrow then
reads the rows, a block at a time. A block with an empty or a short row goes to Python's `csv`,
which is slower but keeps count of the rows.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import chain, compress, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv as arrow_csv

from rollmill._errors import ConfigError
from rollmill.checking.logs import SAMPLE_ROWS, Log, LogBlock
from rollmill.parsing.names import quoted
from rollmill.parsing.text_files import as_text

_SAMPLE_CHARACTERS = _BLOCK_CHARACTERS = 2**16
# In order of preference: where commas and semicolons both fit, the commas are decimal ones.
_SEPARATORS = "\t;|,"
SPACE = " "
NUMBERS = re.compile(r"(?:[-+]?[0-9.]++ *+)++")
# Such a cell is an outcome gone wrong, and must not be passed over as a header or a title.
_SPOILT = re.compile(r"n/?a|nan|null|inf|#\S+[!?]|#n/a|[-?]+|[-+~]?[0-9.,]+\S?", re.IGNORECASE)
_FOOTER = re.compile(
    r'[\s",;|]*(?:(?:grand )?total|sum|average|mean)[ :"]*[,;|\t\n]|```', re.IGNORECASE
)
_MOST_FOOTER_ROWS = 8
_ONE_NUMBER = re.compile(r"\s*[-+]?[0-9]+(,[0-9]+)?\s*")


class Vocabulary(NamedTuple):
    """What tells the rows of a file apart."""

    names_a_column: Callable[[str], bool]
    is_outcome: Callable[[str], bool]
    # Whether a cell may be an outcome that was written badly, such as "about 1".
    resembles_outcome: Callable[[str], bool]


class DelimitedLog(Log):
    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self.path = path
        with opened_as_text(path) as file:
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
        # "Total" may also be an outcome, or the name of a roll in every other row.
        labels = [row[0] for row in self.first_cells if _FOOTER.match(row[0] + "\n")]
        self._may_have_footer = len(set(labels)) == len(labels) < len(data) and not any(
            map(vocabulary.is_outcome, labels)
        )
        above = rows[: self.first_row - 1 if header is None else header]
        if title := [" ".join(filter(None, row)) for row in above if any(row)]:
            self.notes = (f"The text {quoted(' / '.join(title))} above the table is left out.",)

    def _rows(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        if self._separator == SPACE:
            return map(str.split, lines)
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]:
        with opened_as_text(self.path) as file:
            for _ in islice(self._rows(file, strict=False), self.first_row - 1):
                pass
            first = self.first_row
            while lines := file.readlines(_BLOCK_CHARACTERS):
                numbers = range(first, first + len(lines))
                first += len(lines)
                self._blank_out_footer(lines, numbers)
                if regular := self._regular_columns(lines, columns):
                    yield LogBlock(numbers, regular)
                else:
                    # A cell in quotes may go on past these lines.
                    rows = _next_rows(self._rows(chain(lines, file), strict=True), numbers)
                    yield self._irregular_block(rows, numbers, columns)

    def _blank_out_footer(self, lines: list[str], numbers: range) -> None:
        """Leave out a table's closing rows, whose sum or average would pass for an outcome."""
        for at in range(len(lines))[-_MOST_FOOTER_ROWS:] if self._may_have_footer else ():
            if _FOOTER.match(lines[at]):
                self.notes += (f"Row {numbers[at]:,}, {quoted(lines[at].strip())}, is left out.",)
                lines[at] = "\n"

    def _regular_columns(self, lines: list[str], columns: Sequence[int]) -> list[list[str]] | None:
        """Let Arrow cut the lines, if each is a whole row that has all the cells that we need."""
        text, names = "".join(lines), list(map(str, range(len(self.names))))
        if self._separator == SPACE or text.count('"') % 2:
            return None
        wanted = dict.fromkeys((names[at] for at in columns), pa.string())
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(text.encode()),
                arrow_csv.ReadOptions(use_threads=False, column_names=names),
                arrow_csv.ParseOptions(delimiter=self._separator),
                arrow_csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
            )
        except pa.ArrowInvalid:
            return None
        cells = [column.to_pylist() for column in table.columns]
        is_full = all(all(map(str.strip, set(column))) for column in cells)
        return cells if is_full and len(table) == len(lines) else None

    def _irregular_block(
        self, rows: list[list[str]], numbers: Sequence[int], columns: Sequence[int]
    ) -> LogBlock:
        filled = list(map(str.strip, map("".join, rows)))
        numbers, rows = list(compress(numbers, filled)), list(compress(rows, filled))
        if set(map(len, rows)) != {len(self.names)}:
            rows = list(map(self._in_shape, rows, numbers))
        return LogBlock(numbers, [list(map(itemgetter(at), rows)) for at in columns])

    def _in_shape(self, row: list[str], number: int) -> list[str]:
        width = len(self.names)
        if "".join(row[width:]).strip():
            raise ConfigError(
                f"row {number:,} has {len(row)} cells, and the table has {width}; put a cell that "
                f"holds {quoted(self._separator)} in quotes"
            )
        return row + [""] * (width - len(row))


@contextmanager
def opened_as_text(path: Path) -> Iterator[TextIOWrapper]:
    try:
        # Bytes that are not Unicode do no harm in a title or a spare column. In an outcome, they
        # make a cell that cannot be read.
        with path.open("rb") as content:
            yield as_text(content, errors="replace")
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}") from None
    except csv.Error as error:
        raise ConfigError(f"it is not valid CSV: {error}") from None


def _next_rows(reader: Iterator[list[str]], numbers: range) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, len(numbers)))
    except csv.Error as error:
        raise ConfigError(f"row {numbers[len(rows)]:,} is not valid CSV: {error}") from None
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
    several = (line.split()[1:] and NUMBERS.fullmatch(line.strip()) for line in filled)
    return SPACE if 2 * sum(map(bool, several)) >= len(filled) else _SEPARATORS[0]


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
    for cell in filter(vocabulary.resembles_outcome, rows[above[-1]] if above[1:] else ()):
        raise ConfigError(
            f"row {above[-1] + 1}: cannot read {quoted(cell)} as an outcome; correct it. If it is "
            f"a header and the text above is a title, add --column {quoted(cell)}"
        )
    return (above[-1], above[-1] + 2) if above else (None, first + 1)
