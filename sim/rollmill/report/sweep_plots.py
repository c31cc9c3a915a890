"""Plots across the cells of a sweep. Lines are exact, and dots simulated."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rollmill.analysis.keys import shown
from rollmill.analysis.table import Row
from rollmill.report.axes import (
    COLOURS,
    add_legend,
    chance_axis,
    column,
    literal,
    place,
    spread,
    with_intervals,
)
from rollmill.report.sections import CellRows

MOST_LINES = 6
_MOST_POINTS = 400


def plot_overlay(cells: Sequence[CellRows], metric: str, axes: Axes) -> None:
    """Lay some cells' distributions over each other."""
    picked = spread(cells, MOST_LINES)
    series = [spread(_body(cell.metrics[metric].outcomes), _MOST_POINTS) for cell in picked]
    places = place(axes, list(dict.fromkeys(row["outcome"] for rows in series for row in rows)))
    entries = []
    for cell, rows, colour in zip(picked, series, COLOURS, strict=False):
        rows.sort(key=lambda row: places[row["outcome"]])
        xs = [places[row["outcome"]] for row in rows]
        line = axes.plot(xs, column(rows, "exact"), color=colour, lw=1)[0]
        axes.plot(xs, column(rows, "estimate"), "o", color=colour, ms=4 if len(xs) <= 40 else 1)
        entries.append((line, cell.label))
    every = [row for rows in series for row in rows]
    # A numeric distribution shows its shape best on a plain scale, however thin its tails.
    decades = 300 if picked[0].metrics[metric].summary else 2.5
    chance_axis(axes, np.fmax(column(every, "exact"), column(every, "estimate")), decades)
    axes.set_xlabel(literal(metric))
    add_legend(axes, entries)


def _body(rows: list[Row]) -> list[Row]:
    """Leave out a long distribution's thinnest outcomes, which would squeeze the rest."""
    chances = np.nan_to_num(np.fmax(column(rows, "exact"), column(rows, "estimate")))
    least = chances.max() / 500 if len(rows) > 40 else 0
    return [row for row, chance in zip(rows, chances, strict=True) if chance >= least]


def plot_curve(cells: Sequence[CellRows], metric: str, parameter: str, axes: Axes) -> None:
    """Follow a numeric metric's mean, or else outcomes' chances, along one swept parameter."""
    numeric = cells[0].metrics[metric].summary is not None
    cells = [cell for cell in cells if (cell.metrics[metric].summary is not None) == numeric]
    outcomes = [row["outcome"] for row in cells[0].metrics[metric].outcomes]
    # With other parameters to tell apart, or a plain yes or no, one outcome is enough.
    if len(cells[0].finding.swept) > 1 or outcomes == ["yes", "no"]:
        outcomes = outcomes[:1]
    lines: dict[str, dict[str, Row]] = defaultdict(dict)
    for cell in cells:
        swept, rows = cell.finding.swept, cell.metrics[metric]
        others = [f"{key} = {shown(value)}" for key, value in swept.items() if key != parameter]
        for row in [rows.summary] if rows.summary else rows.outcomes:
            if numeric or row["outcome"] in outcomes:
                parts = (
                    others if numeric or len(outcomes) == 1 else [f"{metric} = {row['outcome']}"]
                )
                lines[", ".join(parts)][shown(swept.get(parameter))] = row
    places = place(axes, list({value: None for line in lines.values() for value in line}))
    exact, simulated = ("exact_mean", "mean") if numeric else ("exact", "estimate")
    entries, every = [], []
    for name, colour in zip(spread(list(lines), MOST_LINES), COLOURS, strict=False):
        values = spread(sorted(lines[name], key=places.__getitem__), _MOST_POINTS)
        xs, points = [places[value] for value in values], [lines[name][value] for value in values]
        axes.plot(xs, column(points, exact), color=colour, lw=1)
        entries.append((with_intervals(axes, xs, points, simulated, colour), name))
        every += points
    if not numeric:
        chance_axis(axes, np.fmax(column(every, exact), column(every, simulated)))
    one = f"P({metric} = {outcomes[0]})" if len(outcomes) == 1 else "chance"
    axes.set(xlabel=parameter, ylabel=literal(f"mean of {metric}" if numeric else one, 30))
    add_legend(axes, [entry for entry in entries if entry[1]])
