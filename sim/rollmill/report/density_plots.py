"""Histograms of real-valued metrics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rollmill.analysis.binned import Binned
from rollmill.analysis.bins import ValueRange
from rollmill.analysis.intervals import chance_interval
from rollmill.analysis.results import CellResult
from rollmill.report.axes import COLOURS, SIMULATED, add_legend, chance_axis, literal
from rollmill.report.sections import label
from rollmill.report.wording import percent


def plot_histogram(seen: Binned, axes: Axes) -> None:
    """Draw the chance of each range. The two open tails are left out."""
    bars = _closed(seen)
    starts, ends, counts = np.array([(r.start, r.end, r.trials) for r in bars]).reshape(-1, 3).T
    shares = counts / seen.counted
    drawn = axes.bar(starts, shares, ends - starts, align="edge", color=SIMULATED, alpha=0.55)
    axes.vlines(starts / 2 + ends / 2, *chance_interval(counts, seen.counted), SIMULATED, lw=0.8)
    entries: list[tuple[Any, str]] = [(drawn, "simulated, 95%")]
    for spike in (each for each in seen.ranges if each.is_closed and each.start == each.end):
        line = axes.axvline(spike.start, color=COLOURS[1], lw=2)
        entries.append((line, f"exactly {spike.name}: {percent(spike.trials / seen.counted, 3)}"))
    _scale(axes, bars)
    chance_axis(axes, shares, decades=300)
    axes.set_xlabel(literal(seen.metric.name))
    add_legend(axes, entries)


def plot_cumulative(cells: Sequence[CellResult], metric: str, axes: Axes) -> None:
    """Set cells side by side by their shares at or below each value, which need no common bins."""
    entries = []
    every: list[ValueRange] = []
    for cell, colour in zip(cells, COLOURS, strict=False):
        seen = cell.metrics[metric].seen
        if isinstance(seen, Binned):
            every += (ranges := _closed(seen))
            values = np.array([each.end for each in ranges])
            below = np.append(0, seen.bins.totals)[seen.bins.highs.searchsorted(values, "right")]
            line = axes.plot(values, below / seen.counted, color=colour)[0]
        else:
            rows = [row for row in cell.metrics[metric].outcomes if row["value"] is not None]
            shares = np.cumsum([row["estimate"] or 0 for row in rows])
            line = axes.step([row["value"] for row in rows], shares, where="post", color=colour)[0]
        entries.append((line, label(cell)))
    _scale(axes, every)
    chance_axis(axes, np.ones(1))
    axes.set(xlabel=literal(metric), ylabel="chance of at most this")
    add_legend(axes, entries)


def _closed(seen: Binned) -> list[ValueRange]:
    return [each for each in seen.ranges if each.is_closed and each.start < each.end]


def _scale(axes: Axes, ranges: Sequence[ValueRange]) -> None:
    widths = [each.end - each.start for each in ranges]
    if ranges and min(each.start for each in ranges) > 0 and max(widths) > 100 * min(widths):
        axes.set_xscale("log")
