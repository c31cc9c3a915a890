"""Which plots an experiment gets, and drawing them without touching pyplot's state."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rollmill.analysis.binned import Binned
from rollmill.analysis.claims import REFUTED
from rollmill.analysis.results import CellResult
from rollmill.analysis.significance import DISAGREES
from rollmill.config.asking import headlines_of
from rollmill.config.model import Question
from rollmill.games.metrics import YES_NO
from rollmill.report import cell_plots, heat_maps, strategy_plots, sweep_plots
from rollmill.report.answer_wording import name_of
from rollmill.report.axes import literal, spread
from rollmill.report.density_plots import plot_cumulative, plot_histogram
from rollmill.report.featured import Featured, featured_in
from rollmill.report.sections import Section, is_doubted, label
from rollmill.report.strategies import decisions_in

_WIDTH, _HEIGHT = 4.3, 3.1
_MOST_METRICS, _LEADING_METRICS = 8, 3
_SETTINGS_LOCK = threading.RLock()
# Labels hold users' text, which LaTeX would misread even where it is installed.
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "rollmill", "text.usetex": False}


@dataclass(frozen=True)
class Chart:
    experiment: str
    metric: str
    kind: str
    caption: str
    plot: Callable[[Axes], None]
    # The answer that it shows, if it shows one, and its height in ordinary plots.
    question: Question | None = None
    height: float = 1


@contextmanager
def _own_settings() -> Iterator[None]:
    with _SETTINGS_LOCK, matplotlib.rc_context(_SETTINGS):
        yield


class Picture(Figure):
    """A figure that a notebook shows even if pyplot has never been used."""

    def draw(self, renderer: Any) -> None:
        with _own_settings():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png")

    def as_bytes(self, kind: str) -> bytes:
        image = io.BytesIO()
        with _own_settings(), warnings.catch_warnings():
            # An SVG keeps such text whole, for the browser's own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            metadata = (
                dict.fromkeys(("Date", "Creator", "Format", "Type")) if kind == "svg" else None
            )
            self.savefig(image, format=kind, dpi=160, metadata=metadata)
        return image.getvalue()


@_own_settings()
def draw(charts: Sequence[Chart], titled: bool) -> Picture:
    columns = min(3, len(charts))
    rows = -(-len(charts) // columns)
    height = _HEIGHT * max(chart.height for chart in charts) + 0.3 * titled
    picture = Picture((_WIDTH * columns, height * rows), layout="constrained")
    panels = picture.subfigures(rows, columns, squeeze=False).flat
    for chart, panel in zip(charts, panels, strict=False):
        axes = panel.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        chart.plot(axes)
        if titled:
            panel.suptitle(literal(f"{chart.experiment}: {chart.caption}", 62), fontsize=9)
    return picture


def plotted_metrics(section: Section) -> tuple[list[str], list[str]]:
    """Return the metrics that get plots, and the rest: of many, the first few and any in doubt."""
    names = list({name: None for cell in section.cells for name in cell.metrics})
    cells = list(filter(is_doubted, section.cells))
    doubted = {
        row["metric"] for cell in cells for _, row in cell.claims if row["verdict"] == REFUTED
    }
    doubted |= {m.name for cell in cells for m in cell.metrics.values() if DISAGREES in m.verdicts}
    leading = _LEADING_METRICS if len(names) > _MOST_METRICS else len(names)
    chosen = [name for at, name in enumerate(names) if at < leading or name in doubted][
        :_MOST_METRICS
    ]
    return chosen, [name for name in names if name not in chosen]


def charts_of(section: Section, only: str | None = None) -> Iterator[Chart]:
    """Yield the plots of one metric; or those of the answers, and then of the metrics."""
    asked = [
        each for each in featured_in(section) if not each.question.row or each.question.percent
    ]
    if not only:
        yield from (chart for each in asked for chart in _answer_charts(section, each))
        yield from _chances_chart(section)
        yield from _strategy_charts(section)
    first = asked[0].question.metric if asked else None
    for metric in (
        [only] if only else sorted(plotted_metrics(section)[0], key=lambda name: name != first)
    ):
        cells = [cell for cell in section.cells if metric in cell.metrics]
        cells = [cell for cell in cells if cell.metrics[metric].seen.possible]
        if not cells:
            continue
        yield from _overlay_chart(section, cells, metric)
        own = [each for each in asked if each.question.metric == metric]
        for featured in own if only else ():
            yield from _answer_charts(section, featured)
        for question in () if own else headlines_of((), (cells[0].metrics[metric].seen.metric,)):
            rows = {cell: cell.ask(question) for cell in cells}
            yield from _answer_charts(section, Featured(question, rows))
        yield from _cell_charts(section.experiment, cells, metric)


def _strategy_charts(section: Section) -> Iterator[Chart]:
    """Plot the strategy of the last cell that has solved one."""
    for cell in reversed(section.cells):
        if table := cell.read_strategy():
            decisions = decisions_in(table)
            for decision in filter(strategy_plots.axes_of, decisions[:_MOST_METRICS]):
                whose = f" of player {decision.player}" * bool(decisions[1:])
                where = f" at line {decision.line}" * bool(decision.line)
                where += f" ({label(cell)})" * bool(section.cells[1:])
                plot = partial(strategy_plots.plot_strategy, decision)
                caption = f"the strategy{whose}{where}"
                yield Chart(section.experiment, "", "strategy", caption, plot)
            return


def _chances_chart(section: Section) -> Iterator[Chart]:
    """A chance that spans several metrics shows in none of their own plots."""
    chances = [(question, row) for question, row in section.cells[0].answers if question.condition]
    if len(section.cells) == 1 and any(question.derived for question, _ in chances):
        named = [(name_of(question, True), row) for question, row in chances[:_MOST_METRICS]]
        plot = partial(cell_plots.plot_chances, named)
        yield Chart(section.experiment, "", "chances", "the chances that were asked for", plot)


def _answer_charts(section: Section, featured: Featured) -> Iterator[Chart]:
    """Plot a figure along one swept key, or as heat maps over several."""
    question, name = featured.question, name_of(featured.question, True)
    chart = partial(Chart, section.experiment, question.metric, question=question)
    if len(section.keys) == 1:
        (key,) = section.keys
        yield chart(
            f"by-{key}", f"{name} against {key}", partial(sweep_plots.plot_curve, key, featured)
        )
    elif section.keys:
        keys, maps = heat_maps.maps_of(section)
        caption = f"{name} by {' and '.join(keys)}{_some(heat_maps.MOST_MAPS, len(maps), 'maps')}"
        if any(row["best"] for row in featured.rows.values()):
            caption += ", with the best outlined"
        rows = -(-min(len(maps), heat_maps.MOST_MAPS) // heat_maps.MAPS_ACROSS)
        plot = partial(heat_maps.plot_heat_maps, section, featured)
        yield chart("map", caption, plot, height=max(1, 0.6 * rows))


def _some(shown: int, total: int, things: str) -> str:
    return f", {shown:,} of {total:,} {things}" if total > shown else ""


def _overlay_chart(section: Section, cells: list[CellResult], metric: str) -> Iterator[Chart]:
    seen, most = [cell.metrics[metric].seen for cell in cells], sweep_plots.MOST_OVERLAID
    caption = f"{metric} across the sweep{_some(most, len(cells), 'cells')}"
    if cells[1:] and any(isinstance(each, Binned) for each in seen):
        plot = partial(plot_cumulative, spread(cells, most), metric)
        yield Chart(section.experiment, metric, "overlay", caption, plot)
    # For a plain yes or no, the curve says it all.
    elif section.keys and cells[1:] and seen[-1].metric.outcomes != YES_NO:
        if any(len(each.possible) > sweep_plots.LONG_DISTRIBUTION for each in seen):
            caption += ", without thin tails"
        plot = partial(sweep_plots.plot_overlay, cells, metric)
        yield Chart(section.experiment, metric, "overlay", caption, plot)


def _cell_charts(experiment: str, cells: list[CellResult], metric: str) -> Iterator[Chart]:
    chart = partial(Chart, experiment, metric)
    featured = next(filter(is_doubted, reversed(cells)), cells[-1])
    seen = featured.metrics[metric].seen
    where = f" ({label(featured)})" if cells[1:] and label(featured) else ""
    kinds = "simulated and exact" if seen.exact else "simulated"
    caption = (
        f"{metric}, {kinds}{where}{_some(cell_plots.MOST_POINTS, len(seen.possible), 'outcomes')}"
    )
    if isinstance(seen, Binned):
        yield chart("distribution", f"{metric}, histogram{where}", partial(plot_histogram, seen))
    else:
        plot = partial(cell_plots.plot_distribution, featured, metric)
        yield chart("distribution", caption, plot)
    if seen.counted and seen.exact:
        checks = sum(len(cell.metrics[metric].seen.possible) for cell in cells)
        caption = f"{metric}, deviations{_some(cell_plots.MOST_POINTS, checks, 'checks')}"
        yield chart("deviations", caption, partial(cell_plots.plot_deviations, cells, metric))
    if seen.counted:
        caption = f"{metric}, convergence{where}"
        yield chart("convergence", caption, partial(cell_plots.plot_convergence, featured, metric))
