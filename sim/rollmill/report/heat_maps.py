"""An answer over two swept keys as a heat map, and over more keys as several such maps."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from rollmill.analysis.results import CellResult
from rollmill.report.axes import WRONG, is_numeric, literal, position_of, spread
from rollmill.report.featured import Featured
from rollmill.report.figures import is_in_points
from rollmill.report.sections import Section, swept_text
from rollmill.report.wording import brief, number, percent, shortened_apart

MOST_MAPS, MAPS_ACROSS = 8, 2
# The columns and rows of a whole figure that leave room to write each value in its square.
_MOST_COLUMNS, _MOST_ROWS = 10, 12
_MOST_TICKS = 10


def maps_of(section: Section) -> tuple[list[str], dict[str, list[CellResult]]]:
    """Return the keys that go across and up, and the cells of each map by its title."""
    keys = sorted(section.keys, key=lambda key: -len(section.keys[key]))
    maps: dict[str, list[CellResult]] = {}
    for cell in section.cells:
        title = ", ".join(f"{key} = {swept_text(cell, key)}" for key in keys[2:])
        maps.setdefault(title, []).append(cell)
    # Text reads better down the side than along the bottom.
    return sorted(keys[:2], key=lambda key: not all(map(is_numeric, section.keys[key]))), maps


def plot_heat_maps(section: Section, featured: Featured, axes: Axes) -> None:
    keys, maps = maps_of(section)
    titles = spread(list(maps), MOST_MAPS)
    values = {
        cell: row["estimate"] for cell, row in featured.rows.items() if row["estimate"] is not None
    }
    is_share, least = is_in_points(featured.question), min(values.values(), default=0)
    is_steep = is_share and 0 < 300 * least < max(values.values(), default=0)
    scale = (LogNorm if is_steep else Normalize)(least, max(values.values(), default=1))
    figure, across = axes.figure, min(len(titles), MAPS_ACROSS)
    axes.remove()
    panels = figure.subplots(math.ceil(len(titles) / across), across, squeeze=False).ravel()
    xs, ys = (_in_order(section.keys[key]) for key in keys)
    for at, (title, panel) in enumerate(zip(titles, panels, strict=False)):
        grid = np.full((len(ys), len(xs)), np.nan)
        for cell in filter(values.__contains__, maps[title]):
            x, y = xs[swept_text(cell, keys[0])], ys[swept_text(cell, keys[1])]
            grid[y, x] = value = values[cell]
            if featured.rows[cell]["best"]:
                panel.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, ec=WRONG, lw=2))
            if len(xs) * across <= _MOST_COLUMNS and len(ys) <= _MOST_ROWS // across:
                colour = "white" if scale(value) > 0.6 else "black"
                panel.text(
                    x,
                    y,
                    _short(value, is_share),
                    ha="center",
                    va="center",
                    size=9 - 1.5 * across,
                    c=colour,
                )
        image = panel.imshow(
            grid, "Blues", scale, aspect="auto", origin="lower", interpolation="none"
        )
        panel.set_xticks(*_ticks(list(xs), _MOST_TICKS // across), fontsize=8)
        panel.set_yticks(*_ticks(list(ys), _MOST_TICKS // across), fontsize=8)
        panel.set_title(literal(title, 60 // across), fontsize=8)
        panel.set(xlabel=literal(keys[0]), ylabel=literal(keys[1]))
        panel.label_outer()
        if at + across >= len(titles):
            panel.tick_params(labelbottom=True)
            panel.set_xlabel(literal(keys[0]))
        if not all(map(is_numeric, xs)):
            panel.tick_params("x", rotation=30)
    for unused in panels[len(titles) :]:
        unused.remove()
    marks = FuncFormatter(lambda value, _: _short(value, True)) if is_share else None
    bar = figure.colorbar(image, ax=list(panels[: len(titles)]), format=marks, aspect=35, pad=0.02)
    bar.ax.tick_params(labelsize=8)


def _in_order(values: Sequence[str]) -> dict[str, int]:
    ordered = sorted(values, key=lambda value: position_of(value) or 0)
    return {value: place for place, value in enumerate(ordered)}


def _ticks(values: Sequence[str], most: int) -> tuple[range, list[str]]:
    places = range(0, len(values), math.ceil(len(values) / most))
    return places, list(map(literal, shortened_apart([values[at] for at in places], 14)))


def _short(value: float, is_share: bool) -> str:
    if is_share and 0 < value < 1e-3:
        return f"{value:.0e}".replace("e-0", "e-")
    if is_share:
        return percent(value, 3 if value >= 0.01 else 2)
    return number(value, 3) if 0.01 <= abs(value) < 1e4 else brief(value)
