"""Which plots an experiment gets, and drawing them without touching pyplot's state."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rollmill.analysis.claims import REFUTED
from rollmill.analysis.significance import DISAGREES
from rollmill.report.axes import literal
from rollmill.report.cell_plots import plot_convergence, plot_deviations, plot_distribution
from rollmill.report.sections import CellRows, Section
from rollmill.report.sweep_plots import MOST_LINES, plot_curve, plot_overlay

_WIDTH, _HEIGHT = 4.3, 3.1
_MOST_METRICS, _LEADING_METRICS = 8, 3
_SETTINGS_LOCK = threading.Lock()


@dataclass(frozen=True)
class Chart:
    experiment: str
    metric: str
    kind: str
    caption: str
    plot: Callable[[Axes], None]


class Picture(Figure):
    """A figure that a notebook shows even if pyplot has never been used."""

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png")

    def as_bytes(self, kind: str) -> bytes:
        image = io.BytesIO()
        settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "rollmill"}
        with _SETTINGS_LOCK, matplotlib.rc_context(settings), warnings.catch_warnings():
            # An SVG keeps such text whole, for the browser's own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            metadata = (
                dict.fromkeys(("Date", "Creator", "Format", "Type")) if kind == "svg" else None
            )
            self.savefig(image, format=kind, dpi=160, metadata=metadata)
        return image.getvalue()


def draw(charts: Sequence[Chart], titled: bool) -> Picture:
    columns = min(3, len(charts))
    rows = -(-len(charts) // columns)
    picture = Picture((_WIDTH * columns, (_HEIGHT + 0.3 * titled) * rows), layout="constrained")
    panels = picture.subfigures(rows, columns, squeeze=False).flat
    for chart, panel in zip(charts, panels, strict=False):
        axes = panel.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        chart.plot(axes)
        if titled:
            panel.suptitle(literal(f"{chart.experiment}: {chart.caption}", 62), fontsize=9)
    return picture


def is_doubted(cell: CellRows) -> bool:
    return bool(cell.verdicts[DISAGREES]) or any(row["verdict"] == REFUTED for row in cell.claims)


def charts_of(section: Section, only: str | None = None) -> Iterator[Chart]:
    """Yield the plots of one metric, or of all; of many, the first few and any in doubt."""
    names = list({name: None for cell in section.cells for name in cell.metrics})
    doubted = {
        row["metric"]
        for cell in section.cells
        for row in (*cell.claims, *(row for each in cell.metrics.values() for row in each.judged))
        if row["verdict"] in (DISAGREES, REFUTED)
    }
    leading = _LEADING_METRICS if len(names) > _MOST_METRICS else len(names)
    chosen = [name for at, name in enumerate(names) if at < leading or name in doubted]
    for metric in [only] if only else chosen[:_MOST_METRICS]:
        cells = [cell for cell in section.cells if metric in cell.metrics]
        if cells:
            yield from _metric_charts(section.experiment, cells, metric)


def _metric_charts(experiment: str, cells: list[CellRows], metric: str) -> Iterator[Chart]:
    chart = partial(Chart, experiment, metric)
    featured = next(filter(is_doubted, reversed(cells)), cells[-1])
    where = f" ({featured.label})" if len(cells) > 1 and featured.label else ""
    if len(cells) > 1 and featured.finding.swept:
        some = f", {MOST_LINES} of {len(cells):,} cells" if len(cells) > MOST_LINES else ""
        # For a plain yes or no, the curve says it all.
        if any(row["outcome"] not in ("yes", "no") for row in featured.metrics[metric].outcomes):
            overlay = partial(plot_overlay, cells, metric)
            yield chart("overlay", f"{metric} across the sweep{some}", overlay)
        for name in featured.finding.swept:
            if len({repr(cell.finding.swept.get(name)) for cell in cells}) > 1:
                curve = partial(plot_curve, cells, metric, name)
                yield chart(f"by-{name}", f"{metric} against {name}", curve)
    caption = f"{metric}, simulated and exact{where}"
    yield chart("distribution", caption, partial(plot_distribution, featured, metric))
    if featured.finding.tally.trials:
        if metric in featured.finding.description.exact:
            yield chart(
                "deviations", f"{metric}, deviations", partial(plot_deviations, cells, metric)
            )
        caption = f"{metric}, convergence{where}"
        yield chart("convergence", caption, partial(plot_convergence, featured, metric))
