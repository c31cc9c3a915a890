"""Sorting, counting and searching in arrays."""

import bisect
import math
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import blank, is_float, refuse, stands_for, within
from rollmill.compiler.prelude.ndarrays.elementwise import ordinary
from rollmill.compiler.prelude.ndarrays.storage import (
    as_array,
    one_dimensional,
    row_of,
    set_cell,
    vector_of,
)
from rollmill.compiler.prelude.ndarrays.summaries import (
    folded,
    function_and_method,
    is_whole_array,
    lines_along,
    reduced,
)


def _sorted_items(items: Any) -> Any:
    """NumPy's sort is not stable, which only 0.0 and -0.0 could show."""
    row = list(items)
    for item in row:
        if is_float(item) and item == 0 and math.copysign(1, item) < 0:
            raise ValueError
    row.sort()
    return row


@stands_for((np.ndarray, "sort"))
def _sort_in_place(a: Any, axis: int = -1) -> None:
    lines = a if is_whole_array(a, axis) else lines_along(a, axis)
    for row in range(lines.rows):
        for column, item in enumerate(_sorted_items(row_of(lines, row))):
            set_cell(lines, row, column, item)


@stands_for(np.sort)
def _sort(a: Any, axis: int = -1) -> Any:
    made = np.array(a)
    _sort_in_place(made, within(axis, -2, 1))
    return made


@function_and_method("argsort")
def _order(a: Any, *, kind: Any = None) -> Any:
    items = list(one_dimensional(a))
    order = sorted(range(len(items)), key=lambda place: items[place])
    for place in range(1, len(order)):
        if kind != "stable" and items[order[place - 1]] == items[order[place]]:
            refuse("uses argsort on equal items, whose order depends on the processor")
    return vector_of(order, int)


@stands_for(np.median)
def _median(a: Any, axis: Any = None) -> Any:
    def reduce(line: Any) -> float:
        row = _sorted_items(line.flat)
        low, high = float(row[(len(row) - 1) // 2]), float(row[len(row) // 2])
        return low if len(row) % 2 else (low + high) / 2

    return reduced(reduce, float, as_array(a), axis)


@stands_for(np.unique)
def _unique(ar: Any, *, return_counts: bool = False) -> Any:
    ar, items, counts = as_array(ar), blank(0), blank(0)
    for item in _sorted_items(ar.flat):
        if items and items[-1] == item:
            counts[-1] += 1
        else:
            items.append(item)
            counts.append(1)
    found = vector_of(items, ar.item_type)
    return (found, vector_of(counts, int)) if return_counts else found


@stands_for(np.bincount)
def _count_each(x: Any, /, *, minlength: int = 0) -> Any:
    x = one_dimensional(x)
    if x.item_type is float:
        raise TypeError
    counts = np.zeros(folded(lambda size, item: max(size, item + 1), x, minlength), int)
    for item in x:
        counts[within(item, 0, 2**26)] += 1
    return counts


@stands_for(np.flatnonzero)
def _true_places(a: Any) -> Any:
    return vector_of([place for place, item in enumerate(as_array(a).flat) if item], int)


@function_and_method("nonzero")
def _nonzero(a: Any) -> Any:
    a, places = as_array(a), _true_places(a)
    return (places,) if a.ndim == 1 else (places // a.columns, places % a.columns)


@function_and_method("searchsorted")
def _search(a: Any, v: Any, side: str = "left") -> Any:
    row = list(one_dimensional(a))
    for place in range(len(row)):
        if ordinary(row[place]) < row[max(0, place - 1)]:
            refuse("searches a NumPy array that is not sorted")
    find = {"left": bisect.bisect_left, "right": bisect.bisect_right}[side]
    if isinstance(v, (list, tuple, np.ndarray)):
        return vector_of([find(row, ordinary(item)) for item in one_dimensional(v)], int)
    return find(row, ordinary(v))


stands_for(np.argwhere)(lambda a: np.stack(_nonzero(a)).T)
stands_for(np.digitize)(lambda x, bins: _search(bins, x, "right"))


@stands_for(np.unravel_index)
def _unravel(place: int, shape: Any, /) -> Any:
    rows, columns = shape
    if not 0 <= place < rows * columns:
        raise ValueError
    return divmod(within(place, 0, 2**26), columns)


@stands_for(np.quantile)
def _quantile(a: Any, q: Any, axis: Any = None) -> Any:
    def reduce(line: Any, share: float) -> Any:
        if not (is_float(share) and 0 <= share <= 1) or line.item_type is bool:
            raise ValueError
        row = _sorted_items(line.flat)
        place = (len(row) - 1) * share
        low, high = row[int(place)], row[min(int(place) + 1, len(row) - 1)]
        part = place - int(place)
        return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)

    a = as_array(a)
    if not isinstance(q, (list, tuple, np.ndarray)):
        return reduced(lambda line: reduce(line, q), float, a, axis)
    return np.array([reduced(lambda line: reduce(line, each), float, a, axis) for each in q])  # noqa: B023


stands_for(np.percentile)(lambda a, q, axis=None: _quantile(a, np.divide(q, 100), axis))
