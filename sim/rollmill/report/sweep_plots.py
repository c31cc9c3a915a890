"""Plots across the cells of a sweep. Lines are exact, and dots simulated."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rollmill.analysis.results import CellResult
from rollmill.analysis.table import Row
from rollmill.config.model import CHANCE, DUEL
from rollmill.report.axes import (
    COLOURS,
    SIMULATED,
    WRONG,
    add_legend,
    chance_axis,
    column,
    is_numeric,
    literal,
    place,
    spread,
    with_intervals,
)
from rollmill.report.featured import Featured
from rollmill.report.sections import label, swept_text

MOST_OVERLAID = 6
# An overlay of more outcomes than this leaves out those that would only squeeze the rest.
LONG_DISTRIBUTION = 40


def plot_overlay(cells: Sequence[CellResult], metric: str, axes: Axes) -> None:
    """Lay some cells' distributions over each other."""
    picked = spread(cells, MOST_OVERLAID)
    series = [_body(cell.metrics[metric].outcomes) for cell in picked]
    outcomes = list(dict.fromkeys(row["outcome"] for rows in series for row in rows))
    seen = picked[0].metrics[metric].seen.metric
    if seen.ranked:
        outcomes.sort(key=seen.outcomes.index)
    places = place(axes, outcomes, seen.is_ordered_by_number)
    entries = []
    for cell, rows, colour in zip(picked, series, COLOURS, strict=False):
        rows.sort(key=lambda row: places[row["outcome"]])
        xs = [places[row["outcome"]] for row in rows]
        line = axes.plot(xs, column(rows, "exact"), color=colour, lw=1)[0]
        axes.plot(xs, column(rows, "estimate"), "o", color=colour, ms=4 if len(xs) <= 40 else 1)
        entries.append((line, label(cell)))
    every = [row for rows in series for row in rows]
    # A numeric distribution shows its shape best on a plain scale, however thin its tails.
    decades = 300 if picked[0].metrics[metric].summary else 2.5
    chance_axis(axes, np.fmax(column(every, "exact"), column(every, "estimate")), decades)
    axes.set_xlabel(literal(metric))
    add_legend(axes, entries)


def _body(rows: list[Row]) -> list[Row]:
    chances = np.nan_to_num(np.fmax(column(rows, "exact"), column(rows, "estimate")))
    least = chances.max() / 500 if len(rows) > LONG_DISTRIBUTION else 0
    return [row for row, chance in zip(rows, chances, strict=True) if chance >= least]


def plot_curve(key: str, featured: Featured, axes: Axes) -> None:
    """Follow one figure along the only swept key."""
    line = {swept_text(cell, key): row for cell, row in featured.rows.items()}
    axes.set_xlabel(literal(key))
    if not line:
        return
    ordered, question = all(map(is_numeric, line)), featured.question
    places = place(axes, list(line), ordered)
    order = sorted(line, key=places.__getitem__)
    xs, rows = [places[value] for value in order], [line[value] for value in order]
    exact, claimed = column(rows, "exact"), np.array([row.get("claimed") for row in rows], float)
    entries = [(with_intervals(axes, xs, rows, "estimate", SIMULATED), "simulated, 95%")]
    for values, style, colour, name in (
        (exact, "-", "#222222", "exact"),
        (claimed, "--", COLOURS[1], "formula"),
    ):
        if not np.isnan(values).all():
            drawn = axes.plot(
                xs, values, style if ordered else "_", c=colour, lw=1, ms=22, zorder=1
            )
            entries.append((drawn[0], name))
    if best := [at for at, row in enumerate(rows) if row["best"] and row["estimate"] is not None]:
        points = [xs[at] for at in best], column(rows, "estimate")[best]
        entries.append((axes.plot(*points, "o", ms=10, mfc="none", c=WRONG)[0], "best"))
    if not ordered:
        axes.set_xlim(-0.5, len(line) - 0.5)
    if question.kind in (CHANCE, DUEL):
        chance_axis(axes, np.fmax(exact, column(rows, "estimate")), from_zero=False)
    elif question.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    name = f"P({question.expression})" if question.kind == CHANCE else question.expression
    axes.set_ylabel(literal(name if len(name) <= 30 or question.kind != CHANCE else "chance", 30))
    add_legend(axes, entries)
