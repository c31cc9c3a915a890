"""The exact distribution of a roll of dice, as players read it: with "at least" and with bars."""

from fractions import Fraction
from itertools import accumulate

from rollmill.analysis.evidence import Evidence
from rollmill.analysis.outcomes import fraction_text
from rollmill.report.grids import Grid
from rollmill.report.histograms import bins_of
from rollmill.report.wording import percent

_MOST_ROWS, _BAR, _LONGEST_FRACTION = 45, 24, 15


def roll_grid(seen: Evidence) -> Grid:
    """Give each total a row. Where they are many, the tails and then neighbours share rows."""
    numbers = {at: Fraction(seen.metric.numbers[at] or 0) for at in seen.possible}
    rows = [(seen.metric.outcomes[at], [at]) for at in numbers]
    if is_long := len(rows) > _MOST_ROWS:
        rows = list(bins_of(seen, numbers, _MOST_ROWS))
    chances = [sum((seen.exact or ())[at] for at in members) for _, members in rows]
    at_least = [1, *list(accumulate(reversed(chances[1:])))[::-1]]
    fractions = [fraction_text(chance) or "" for chance in chances]
    if max(map(len, fractions)) > _LONGEST_FRACTION:
        fractions = [""] * len(rows)
    grid = Grid([seen.metric.name, "chance", "at least", "fraction", ""])
    for (name, _), chance, tail, fraction in zip(rows, chances, at_least, fractions, strict=True):
        bar = "#" * round(_BAR * chance / max(chances))
        grid.rows.append([f" {name}", percent(float(chance)), percent(float(tail)), fraction, bar])
    if is_long:
        grid.notes.append("Some rows hold several totals; --json lists each one.")
    return grid.without_empty_columns()
