"""The plot of a strategy where one or two numbers decide the move."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rollmill.report.axes import literal
from rollmill.report.strategies import DecisionMap

_MOST_MOVES, _MOST_SQUARES = 19, 4_000_000
_MOST_LABELLED = 4


def axes_of(decision: DecisionMap) -> list[int]:
    """Return the keywords to plot against, or none if a plot could not show the strategy."""
    varying = [at for at, values in enumerate(decision.values) if values[1:]]
    sizes = [len(decision.values[at]) for at in varying]
    fits = (decision.is_numeric(at) or len(decision.values[at]) <= _MOST_LABELLED for at in varying)
    if len(varying) > 2 or not (all(fits) and any(map(decision.is_numeric, varying))):
        return []
    is_small = np.prod(sizes) <= _MOST_SQUARES and len(set(decision.moves[1])) <= _MOST_MOVES
    return sorted(varying, key=lambda at: not decision.is_numeric(at)) if is_small else []


def plot_strategy(decision: DecisionMap, axes: Axes) -> None:
    names, made, good = decision.moves
    across, *upwards = axes_of(decision)
    # A position where every move is as good would show a change that means nothing.
    is_free = (good == np.bitwise_or.reduce(good)) & (good & good - 1 != 0)
    shown, colour = np.unique(np.where(is_free, len(names), made), return_inverse=True)
    rows = decision.places[upwards[0]] if upwards else np.zeros(len(made), int)
    grid = np.full((rows.max() + 1, len(decision.values[across])), np.nan)
    grid[rows, decision.places[across]] = colour
    palette = colormaps["tab10" if len(shown) <= 10 else "tab20"]
    colours = [palette(at) if move < len(names) else "0.85" for at, move in enumerate(shown)]
    x, y = _edges(decision, across), _edges(decision, upwards[0]) if upwards else [0, 1]
    shades = ListedColormap(colours)
    axes.pcolormesh(x, y, grid, cmap=shades, vmin=-0.5, vmax=len(shown) - 0.5, rasterized=True)
    axes.yaxis.set_visible(bool(upwards))
    for axis, at in zip((axes.xaxis, axes.yaxis), (across, *upwards), strict=False):
        axis.set_label_text(literal(decision.keywords[at]))
        values = decision.values[at]
        if decision.is_numeric(at):
            axis.set_major_locator(MaxNLocator(6, integer=type(values[0]) is int))
        else:
            axis.set_ticks(range(len(values)), [literal(str(value)) for value in values])
    labels = [literal([*names, "any"][move]) for move in shown]
    handles = [Patch(color=each) for each in colours]
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)


def _edges(decision: DecisionMap, keyword: int) -> list[float]:
    values = decision.values[keyword]
    middles = np.array(values if decision.is_numeric(keyword) else range(len(values)), float)
    between = (middles[1:] + middles[:-1]) / 2
    return [2 * middles[0] - between[0], *between, 2 * middles[-1] - between[-1]]
