"""Plots that set a simulation against its exact answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy import special

from rollmill.analysis.answers import Sides, estimator_for
from rollmill.analysis.binned import Binned
from rollmill.analysis.cell_evidence import gather
from rollmill.analysis.claims import REFUTED
from rollmill.analysis.results import CellResult, MetricResult
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.table import Row
from rollmill.config.model import CHANCE, Question
from rollmill.config.questions import chance_of, statistic_of
from rollmill.report import axes as style
from rollmill.report.axes import add_legend, chance_axis, column, literal, place, with_intervals

MOST_POINTS = 2000
_FOLLOWED = (CHANCE, "mean", "sd")


def plot_distribution(cell: CellResult, metric: str, axes: Axes) -> None:
    rows = style.spread(cell.metrics[metric].outcomes, MOST_POINTS)
    by_number = cell.metrics[metric].seen.metric.is_ordered_by_number
    lying = place(axes, [row["outcome"] for row in rows], by_number)
    places = [lying[row["outcome"]] for row in rows]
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
        at for at, row in enumerate(rows) if row["counted"] and (len(rows) <= 40 or row["estimate"])
    ]
    dots = with_intervals(
        axes, [places[at] for at in drawn], [rows[at] for at in drawn], "estimate", style.SIMULATED
    )
    entries.append((dots, "simulated, 95%"))
    chance_axis(axes, np.concatenate([exact, column(rows, "estimate")]))
    axes.set_xlabel(literal(metric))
    add_legend(axes, entries)


def plot_chances(answers: Sequence[tuple[str, Row]], axes: Axes) -> None:
    """Set the chances that were asked of one cell side by side, the first at the top."""
    names, rows = zip(*answers, strict=True)
    places, estimates = np.arange(len(rows)), column(rows, "estimate")
    bars = axes.barh(places, np.nan_to_num(estimates), 0.35, color=style.SIMULATED, alpha=0.55)
    axes.hlines(places, column(rows, "ci_low"), column(rows, "ci_high"), style.SIMULATED)
    entries: list[tuple[Any, str]] = [(bars, "simulated, 95%")]
    if not np.isnan(exact := column(rows, "exact")).all():
        entries.append((axes.plot(exact, places, "|", c="#222222", ms=16)[0], "exact"))
    for at, name in enumerate(names):
        axes.text(0.01, at - 0.22, literal(name, 56), size=9, transform=axes.get_yaxis_transform())
    axes.set(yticks=[], ylim=(max(len(rows), 3) - 0.6, -0.6), xlabel="chance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params("x", nbins=6)
    add_legend(axes, entries)


def plot_deviations(cells: Sequence[CellResult], metric: str, axes: Axes) -> None:
    results = [cell.metrics[metric] for cell in cells]
    checked = [each for each in results if each.seen.exact and each.seen.counted]
    rows, wrong = _some_outcomes(checked, wrong=False), _some_outcomes(checked, wrong=True)
    axes.set(xlabel=literal(metric), ylabel="standard errors from exact")
    if not rows + wrong:
        return
    outcomes = list(dict.fromkeys(row["outcome"] for row in rows + wrong))
    places = place(axes, outcomes, cells[0].metrics[metric].seen.metric.is_ordered_by_number)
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


def _some_outcomes(results: Sequence[MetricResult], wrong: bool) -> list[Row]:
    places = [
        (result, at)
        for result in results
        for at, verdict in enumerate(result.verdicts[: len(result.seen.possible)])
        if (verdict == DISAGREES) == wrong
    ]
    return [result.outcome(at) for result, at in style.spread(places, MOST_POINTS)]


def _deviations(rows: Sequence[Row]) -> Any:
    """Return the normal score of each p-value, which stays meaningful where hits are few."""
    scores = -special.ndtri(np.maximum(column(rows, "p_value"), 1e-300) / 2)
    return np.copysign(scores, column(rows, "estimate") - column(rows, "exact"))


def followed(cell: CellResult, metric: str) -> tuple[Question, float | None]:
    """Pick the figure most worth following, with its claimed value if that is refuted."""
    refuted = [
        (claim.question, row)
        for claim, row in cell.claims
        if (row["metric"], row["verdict"]) == (metric, REFUTED) and row["estimate"]
        if claim.question.kind in _FOLLOWED
    ]
    if refuted:
        question, row = min(refuted, key=lambda claim: abs(claim[1]["off_by"] or 0))
        return question, row["claimed"] / row["times"]
    rows, seen = cell.metrics[metric].outcomes, cell.metrics[metric].seen
    wrong = [row for row in rows if row["verdict"] == DISAGREES]
    for question in () if wrong else (*cell.entry.questions, *cell.entry.headlines):
        fits = question.metric == metric and question.kind in _FOLLOWED
        if fits and cell.ask(question)["estimate"] is not None:
            return question, None
    if isinstance(seen, Binned):
        return chance_of(metric, list(seen.texts)) if seen.texts else statistic_of(
            metric, "mean"
        ), None
    likeliest = max(wrong or rows, key=lambda row: (row["outcome"] == "yes", row["estimate"] or 0))
    return chance_of(metric, [likeliest["outcome"]]), None


def plot_convergence(cell: CellResult, metric: str, axes: Axes) -> None:
    question, claimed = followed(cell, metric)
    points = []
    for tally in cell.shown.history():
        estimator = estimator_for(question, Sides(gather(cell.entry, cell.solution, tally)))
        if estimator and estimator.estimate() is not None:
            points.append((tally.trials, *estimator.measure()[:3]))
    trials, estimates, lows, highs = np.array(points, float).T
    band = axes.fill_between(trials, lows, highs, color=style.SIMULATED, alpha=0.18, lw=0)
    line = axes.plot(trials, estimates, "o-", color=style.SIMULATED, ms=3, lw=1)[0]
    entries: list[tuple[Any, str]] = [((band, line), "simulated, 95%")]
    marks = [estimates[-1]]
    for value, colour, name in (
        (cell.ask(question)["exact"], "#222222", "exact"),
        (claimed, style.WRONG, "claimed"),
    ):
        if value is not None:
            entries.append((axes.axhline(value, color=colour, lw=1, ls="--"), name))
            marks.append(value)
    # Early intervals are so wide that fitting them in would flatten all that follows.
    margin = max(10 * (highs[-1] - lows[-1]) if lows[-1] else 0, 0.6 * np.ptp(marks))
    margin = margin or max(map(abs, marks)) or 1
    chance = question.kind == CHANCE
    axes.set_ylim(
        np.clip(
            [min(marks) - margin, max(marks) + margin], *(0, 1) if chance else (-np.inf, np.inf)
        )
    )
    name = f"P({question.expression})" if chance else question.expression
    axes.set(xscale="log", xlabel="trials", ylabel=literal(name, 30))
    axes.yaxis.set_major_formatter(style.FULL_TICKS)
    add_legend(axes, entries)
