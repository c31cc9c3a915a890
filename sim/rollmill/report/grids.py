"""A table of text, which the terminal and the HTML page each lay out in their own way."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.cells import cell_len

from rollmill.analysis.significance import NO_EXACT
from rollmill.report.wording import WIDTH, printable, wrapped

_INDENT, _GAP = 2, 2
# The header of a column that is read as part of the one before it.
MARGIN = "95%"
BEST_MARK = " *"


@dataclass
class Grid:
    # The first column holds the rows' names.
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    title: str = ""
    notes: list[str] = field(default_factory=list)
    # Text that is too long for a column, by the row that it follows.
    asides: dict[int, str] = field(default_factory=dict)
    # Columns that are set flush left, besides the first.
    flush_left: tuple[str, ...] = (MARGIN, "verdict", "fraction", "")

    def without_empty_columns(self) -> "Grid":
        """A remark says once that there is no exact answer, so no column need repeat it."""
        columns = enumerate(zip(*self.rows, strict=True))
        kept = [at for at, texts in columns if not at or set(texts) - {"", "-", NO_EXACT}] or [0]
        self.header, *self.rows = ([row[at] for at in kept] for row in (self.header, *self.rows))
        return self

    def widths(self) -> list[int]:
        columns = zip(self.header, *self.rows, strict=True)
        return [max(cell_len(printable(text)) for text in column) for column in columns]

    def fits(self) -> bool:
        return _INDENT + sum(width + _GAP for width in self.widths()) - _GAP <= WIDTH


def grid_lines(grid: Grid) -> Iterator[str]:
    """Long names get a line of their own. Columns that still do not fit go in a second block."""
    yield from wrapped(grid.title, _INDENT)
    first, *widths = grid.widths()
    room = WIDTH - _INDENT - sum(width + _GAP for width in widths)
    names = min(first, room if room >= 8 else 20)
    blocks: list[list[int]] = [[]]
    for at, width in enumerate(widths, 1):
        used = _INDENT + names + sum(widths[each - 1] + _GAP for each in blocks[-1])
        if blocks[-1] and used + _GAP + width > WIDTH:
            blocks.append([])
        blocks[-1].append(at)
    for block in blocks:
        yield from [""] * (block is not blocks[0])
        for number, (name, *texts) in enumerate([grid.header, *grid.rows], -1):
            # A row under another, such as a difference, may have nothing for these columns.
            if name.startswith("  ") and not any(texts[at - 1] for at in block):
                continue
            line = " " * _INDENT + _padded(name, names, True)
            if cell_len(printable(name)) > names:
                yield from wrapped(name, _INDENT + len(name) - len(name.lstrip()))
                line = " " * (_INDENT + names)
            for at in block:
                left = grid.header[at] in grid.flush_left
                line += " " * _GAP + _padded(texts[at - 1], widths[at - 1], left)
            if line.strip():
                yield from [line.rstrip()] if cell_len(line.rstrip()) <= WIDTH else wrapped(line, 4)
            if block is blocks[-1]:
                yield from wrapped(grid.asides.get(number, ""), 6)
    for note in grid.notes:
        yield from wrapped(note, _INDENT)


def _padded(text: str, width: int, left: bool) -> str:
    text = printable(text)
    padding = " " * (width - cell_len(text))
    return text + padding if left else padding + text
