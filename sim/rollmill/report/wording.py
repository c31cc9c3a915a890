"""Numbers and users' text in words, the same in the terminal and in the report."""

import math
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich.cells import chop_cells

from rollmill.analysis.table import Row

WIDTH = 80
# Below this, a chance reads better as `1 in N`.
RARE = 1e-3
# These turn the text after them round, so that it can pass for something else.
_REORDERING = set(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))


def wrapped(text: str, indent: int = 0) -> Iterator[str]:
    for line in textwrap.wrap(printable(text).strip(), WIDTH - indent, break_on_hyphens=False):
        yield from (" " * indent + part for part in chop_cells(line, WIDTH - indent))


def shortened(text: str, longest: int) -> str:
    """Cut from the middle, since long values that are swept often differ only at one end."""
    half = (longest - 3) // 2
    return text if len(text) <= longest else f"{text[: longest - 3 - half]}...{text[-half:]}"


def shortened_apart(texts: Sequence[str], longest: int) -> list[str]:
    """Shorten texts so that they still differ: to the part that does, or else with a number."""
    short = [shortened(text, longest) for text in texts]
    if len(set(short)) < len(set(texts)):
        start = max(0, _shared_start(texts) - longest // 3)
        end = max(0, _shared_start([text[::-1] for text in texts]) - 1)
        cut = (f"{'...' * bool(start)}{text[start : len(text) - end]}" for text in texts)
        short = [shortened(text + "..." * bool(end), longest) for text in cut]
    if len(set(short)) < len(set(texts)):
        short = [f"{at}: {shortened(text, longest - 4)}" for at, text in enumerate(texts, 1)]
    return short


def _shared_start(texts: Sequence[str]) -> int:
    pairs = enumerate(zip(min(texts), max(texts), strict=False))
    return next((at for at, (first, last) in pairs if first != last), len(min(texts)))


def printable(text: str) -> str:
    """Escape whatever in a user's text could steer a terminal or break a figure."""
    if text.isprintable():
        return text
    unsafe = ("Cc", "Cs", "Cn", "Zl", "Zp")
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in unsafe or letter in _REORDERING
        else letter
        for letter in text
    )


def number(value: float | None, digits: int = 6) -> str:
    if value is None:
        return "-"
    if 10**digits <= abs(value) < 1e13:
        return f"{value:,.0f}"
    if 1e-7 <= abs(value) < 1e13:
        return f"{Decimal(f'{value:.{digits}g}'):,f}"
    return f"{value:.{min(digits, 4)}g}".replace("e+", "e")


def percent(chance: float | None, digits: int = 6) -> str:
    if chance is None:
        return "-"
    # A near certainty must not be rounded up to one.
    if 0 < 1 - chance < 1e-4:
        digits = min(15, max(digits, 2 - math.floor(math.log10(1 - chance))))
    return f"{number(100 * chance, digits)}%"


def one_in(chance: float | None, digits: int = 6) -> str:
    if not chance:
        return "-"
    odds = 1 / chance
    if math.isinf(odds):
        return "1 in over 1e308"
    if odds >= 1e10:
        return f"1 in {odds:.{min(4, digits)}g}".replace("e+", "e")
    return f"1 in {number(odds if digits >= 6 else float(f'{odds:.{digits}g}'), digits)}"


def chance_text(chance: float | None, digits: int = 6) -> str:
    return one_in(chance, digits) if chance and 0 < chance < RARE else percent(chance, digits)


def brief(value: float) -> str:
    """Round to two digits, in at most seven characters."""
    if 1e-4 <= abs(value) < 99_500:
        return number(float(f"{value:.2g}"))
    return (
        f"{value:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-") if value else "0"
    )


def duration(seconds: float) -> str:
    for unit, size in ("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{number(seconds / size, 2 if seconds < 100 * size else 3)} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def returns_text(summary: Row) -> str:
    """Give return to player and house edge: exact, then simulated."""
    parts = []
    for column in "return_to_player", "house_edge":
        simulated = summary.get(column)
        aside = "" if simulated is None else f" (simulated {percent(simulated, 4)})"
        parts.append(f"{column.replace('_', ' ')} {percent(summary[f'exact_{column}'], 5)}{aside}")
    return ", ".join(parts)
