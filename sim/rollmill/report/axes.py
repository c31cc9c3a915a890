"""Helpers that every plot shares."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from rollmill.analysis.table import Row
from rollmill.games.metrics import number_named
from rollmill.report.wording import printable, shortened_apart

Item = TypeVar("Item")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f7f7f", "#000000")
SIMULATED, EXACT, WRONG = COLOURS[0], "#c4ccd4", "#c0271c"
# Each tick in full: a shared factor would be printed where the legend is.
FULL_TICKS = "{x:.8g}"
_LOWEST_SHOWN = 1e-30


def literal(text: str, longest: int = 40) -> str:
    """Return a user's text as a label that Matplotlib does not read as mathematics."""
    text = printable(text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Return at most so many, evenly spaced, from first to last."""
    picks = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[at] for at in picks]


def column(rows: Sequence[Row], name: str) -> NDArray[np.float64]:
    return np.array([row[name] for row in rows], float)


def is_numeric(label: str) -> bool:
    return position_of(label) is not None


def position_of(label: str) -> float | None:
    number = number_named(label.removeprefix(">=").removesuffix(".0"))
    return None if number is None else float(number)


def place(axes: Axes, labels: Sequence[str], by_number: bool) -> dict[str, float]:
    """Set up the x axis for these outcomes or values, and return where each lies."""
    numbers = {
        label: at for label in labels if by_number and (at := position_of(label)) is not None
    }
    places = numbers if len(numbers) == len(labels) else {}
    values = sorted(places.values())
    # Prizes are numbers too, but so uneven that they read better as categories.
    if places and (len(values) > 30 or np.ptp(values) < 50 * np.diff(values).min(initial=np.inf)):
        whole = all(value.is_integer() for value in values)
        axes.xaxis.set_major_locator(MaxNLocator(nbins=8, integer=whole, min_n_ticks=1))
        return places
    order = [*sorted(numbers, key=numbers.__getitem__), *(x for x in labels if x not in numbers)]
    places = {label: at for at, label in enumerate(order)}
    ticks = spread(list(places), 14)
    names = list(map(literal, shortened_apart(ticks, 18)))
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(names) * max(map(len, names), default=0) > 40
    axes.set_xticks([places[label] for label in ticks], names, **(slant if crowded else {}))
    return places


def chance_axis(
    axes: Axes, chances: NDArray[np.float64], decades: float = 2.5, from_zero: bool = True
) -> None:
    """Label the y axis, on a log scale if the chances span so many decades."""
    positive = chances[chances > 0]
    axes.set_ylabel("chance")
    if len(positive) and positive.max() > 10**decades * positive.min():
        axes.set_yscale("log")
        axes.set_ylim(max(positive.min(), _LOWEST_SHOWN * positive.max()) / 5, positive.max() * 3)
    else:
        axes.set_ylim(bottom=0 if from_zero else max(0, axes.get_ylim()[0]))
        common = len(positive) and positive.max() > 1e-4
        axes.yaxis.set_major_formatter(PercentFormatter(1) if common else FULL_TICKS)


def with_intervals(
    axes: Axes, places: Sequence[float], rows: Sequence[Row], name: str, colour: str
) -> Any:
    """Draw simulated values with their 95% intervals."""
    size = 4 if len(rows) <= 40 else 1.5
    axes.vlines(places, column(rows, "ci_low"), column(rows, "ci_high"), colour, lw=size / 3.5)
    return axes.plot(places, column(rows, name), "o", color=colour, markersize=size)[0]


def add_legend(axes: Axes, entries: Sequence[tuple[Any, str]]) -> None:
    """Put a legend above the plot, where it hides no data."""
    if entries:
        labels = [literal(each, 52) for each in shortened_apart([name for _, name in entries], 48)]
        columns = max(1, min(4, 56 // (max(map(len, labels)) + 5)))
        axes.legend(
            [handle for handle, _ in entries],
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize=8,
            handlelength=1.2,
            columnspacing=1,
            borderaxespad=0,
        )
