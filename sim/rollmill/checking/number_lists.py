"""Logs that are plain lists of numbers, with several to a line."""

import re
from collections.abc import Iterator, Sequence

from rollmill.checking.logs import ROWS_A_BLOCK, Log, LogBlock
from rollmill.checking.text_logs import NUMBERS, SPACE, DelimitedLog, opened_as_text

_PIECE_CHARACTERS = 2**15
_LIST_ITEM = re.compile(r"[^\s,;|\[\]]+")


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
        with opened_as_text(self._path) as file:
            # In pieces, since the whole list may be on one line.
            while piece := file.readline(_PIECE_CHARACTERS):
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
    if table.has_header or 2 * sum(map(bool, map(NUMBERS.fullmatch, cells))) <= len(cells):
        return None
    widths = set(map(len, rows))
    is_upward = _counts_up([row[0] for row in rows]) or (len(rows) == 2 and _counts_up(rows[0]))
    is_table = rows[1:] and len(widths) == 1 and (widths == {2} or is_upward)
    has_several = max(widths) > 1 or any(SPACE in cell for cell in cells)
    return NumberListLog(table) if has_several and not is_table else None


def _counts_up(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if re.fullmatch("-?[0-9]{1,18}", cell)]
    return len(numbers) == len(cells) > 2 and numbers == sorted(set(numbers))
