"""Plots that set a simulation against its exact answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from rollmill.analysis.claims import REFUTED
from rollmill.analysis.intervals import chance_interval
from rollmill.analysis.observed import observe
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.splitting import pooled_interval
from rollmill.analysis.table import Row
from rollmill.report import axes as style
from rollmill.report.axes import add_legend, chance_axis, column, literal, place, with_intervals
from rollmill.report.sections import CellRows

_MOST_POINTS = 2000


def plot_distribution(cell: CellRows, metric: str, axes: Axes) -> None:
    rows = style.spread(cell.metrics[metric].outcomes, _MOST_POINTS)
    places = list(place(axes, [row["outcome"] for row in rows]).values())
    exact, entries = column(rows, "exact"), []
    if not np.isnan(exact).all():
        if len(rows) <= 40:
            entries.append((axes.bar(places, exact, color=style.EXACT)[0], "exact"))
        else:
            entries.append(
                (axes.fill_between(places, exact, color=style.EXACT, step="mid"), "exact")
            )
    # In a long tail, the intervals of unseen outcomes would paint over the exact curve.
    drawn = [
        at for at, row in enumerate(rows) if row["trials"] and (len(rows) <= 40 or row["estimate"])
    ]
    dots = with_intervals(
        axes, [places[at] for at in drawn], [rows[at] for at in drawn], "estimate", style.SIMULATED
    )
    entries.append((dots, "simulated, 95%"))
    chance_axis(axes, np.concatenate([exact, column(rows, "estimate")]))
    axes.set_xlabel(literal(metric))
    add_legend(axes, entries)


def plot_deviations(cells: Sequence[CellRows], metric: str, axes: Axes) -> None:
    rows = [row for cell in cells for row in cell.metrics[metric].outcomes]
    rows = [row for row in rows if row["p_value"] is not None and row["trials"]]
    wrong = [row for row in rows if row["verdict"] == DISAGREES]
    rows = style.spread([row for row in rows if row["verdict"] != DISAGREES], _MOST_POINTS)
    wrong = style.spread(wrong, _MOST_POINTS)
    axes.set(xlabel=literal(metric), ylabel="standard errors from exact")
    if not rows + wrong:
        return
    places = place(axes, list(dict.fromkeys(row["outcome"] for row in rows + wrong)))
    entries: list[tuple[Any, str]] = [
        (axes.axhspan(-1.96, 1.96, color=style.EXACT, alpha=0.4, lw=0), "where 95% fall")
    ]
    axes.axhline(0, color="#666666", lw=0.6)
    for group, colour, name in (rows, style.SIMULATED, "outcome"), (wrong, style.WRONG, DISAGREES):
        if group:
            xs, size = [places[row["outcome"]] for row in group], 4 if len(group) <= 80 else 1.5
            entries.append((axes.plot(xs, _deviations(group), "o", c=colour, ms=size)[0], name))
    reach = max(4, 1.1 * np.abs(_deviations(rows + wrong)).max())
    axes.set_ylim(-reach, reach)
    add_legend(axes, entries)


def _deviations(rows: Sequence[Row]) -> Any:
    """Return the normal score of each p-value, which stays meaningful where hits are few."""
    scores = -special.ndtri(np.maximum(column(rows, "p_value"), 1e-300) / 2)
    return np.copysign(scores, column(rows, "estimate") - column(rows, "exact"))


def followed_outcome(cell: CellRows, metric: str) -> tuple[Row, Row | None]:
    """Pick the outcome most worth following, with its refuted claim if it has one."""
    every = cell.metrics[metric].outcomes
    rows = {row["outcome"]: row for row in [row for row in every if row["estimate"]] or every}
    refuted = [
        claim
        for claim in cell.claims
        if (claim["metric"], claim["verdict"]) == (metric, REFUTED) and claim["outcome"] in rows
    ]
    if refuted:
        claim = min(refuted, key=lambda claim: abs(claim["off_by"] or 0))
        return rows[claim["outcome"]], claim
    if "yes" in rows:
        return rows["yes"], None
    wrong = [row for row in rows.values() if row["verdict"] == DISAGREES]
    return max(wrong or rows.values(), key=lambda row: row["estimate"] or 0), None


def plot_convergence(cell: CellRows, metric: str, axes: Axes) -> None:
    row, claim = followed_outcome(cell, metric)
    points = []
    for tally in cell.finding.history():
        seen = next(s for s in observe(cell.finding.description, tally) if s.metric.name == metric)
        at = seen.metric.outcomes.index(row["outcome"])
        if seen.pooled:
            points.append(
                (tally.trials, seen.pooled[at].estimate, *pooled_interval(seen.pooled[at]))
            )
        else:
            low, high = chance_interval(seen.counts[at], tally.trials)
            points.append((tally.trials, seen.counts[at] / tally.trials, low[0], high[0]))
    trials, estimates, lows, highs = np.array(points, float).T
    band = axes.fill_between(trials, lows, highs, color=style.SIMULATED, alpha=0.18, lw=0)
    line = axes.plot(trials, estimates, "o-", color=style.SIMULATED, ms=3, lw=1)[0]
    entries: list[tuple[Any, str]] = [((band, line), "simulated, 95%")]
    marks = [estimates[-1]]
    claimed = claim["claimed"] / claim["times"] if claim else None
    for value, colour, name in (
        (row["exact"], "#222222", "exact"),
        (claimed, style.WRONG, "claimed"),
    ):
        if value is not None:
            entries.append((axes.axhline(value, color=colour, lw=1, ls="--"), name))
            marks.append(value)
    # Early intervals are so wide that fitting them in would flatten all that follows.
    margin = max(10 * (highs[-1] - lows[-1]) if lows[-1] else 0, 0.6 * np.ptp(marks))
    margin = margin or max(marks) or 1
    axes.set_ylim(max(0, min(marks) - margin), min(1, max(marks) + margin))
    axes.set(xscale="log", xlabel="trials", ylabel=literal(f"P({metric} = {row['outcome']})", 30))
    axes.yaxis.set_major_formatter(style.FULL_TICKS)
    add_legend(axes, entries)
