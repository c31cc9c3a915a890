"""Sums, extremes, running totals and sorting of arrays, whole or along an axis."""

import bisect
import math
import operator
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import blank, is_float, refuse, stands_for, within
from rollmill.compiler.prelude.ndarrays.elementwise import larger, ordinary
from rollmill.compiler.prelude.ndarrays.storage import (
    as_array,
    cell,
    new_array,
    row_of,
    set_cell,
    vector_of,
    view,
    wider,
)

# NumPy adds up to this many floats in eight running sums, and splits longer rows in two.
_BLOCK, _LANES = 128, 8


def _pairwise_sum(row: Any) -> float:
    """Add floats in NumPy's order. The halves that are still to be added wait on a stack."""
    if len(row) <= _BLOCK:
        return 0.0 + _block_sum(row, 0, len(row))
    waiting, sums, start = [len(row)], blank(0), 0
    while waiting:
        size = waiting.pop()
        if size == 0:
            sums.append(sums.pop() + sums.pop())
        elif size <= _BLOCK:
            sums.append(_block_sum(row, start, size))
            start += size
        else:
            half = size // 2 - size // 2 % _LANES
            waiting += [0, size - half, half]
    return 0.0 + float(sums[0])


def _block_sum(row: Any, start: int, size: int) -> float:
    total, whole_turns = 0.0, size - size % _LANES
    if size >= _LANES:
        lanes = [cell(row, 0, start + lane) for lane in range(_LANES)]
        for turn in range(1, size // _LANES):
            for lane in range(_LANES):
                lanes[lane] += cell(row, 0, start + turn * _LANES + lane)
        total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
        total += (lanes[4] + lanes[5]) + (lanes[6] + lanes[7])
    for place in range(whole_turns, size):
        total += cell(row, 0, start + place)
    return total


def _is_down(array: Any, axis: Any) -> bool:
    return bool(array.ndim == 2 and within(axis, -2, 1) % 2 == 0)


def _is_whole_array(array: Any, axis: Any) -> bool:
    return axis is None or (array.ndim == 1 and within(axis, -1, 0) <= 0)


def _lines(array: Any, axis: Any) -> Any:
    return array.T if _is_down(array, axis) else array


def _reduced(reduce: Any, result_type: Any, array: Any, axis: Any) -> Any:
    if _is_whole_array(array, axis):
        return result_type(reduce(array))
    return vector_of([reduce(line) for line in _lines(array, axis)], result_type)


def _folded(combine: Any, array: Any, start: Any) -> Any:
    for item in array.flat:
        start = combine(start, item)
    return start


def _counted_type(array: Any) -> Any:
    return wider(array.item_type, int)


def _function(name: str, *others: Any) -> Any:
    return stands_for(getattr(np, name), (np.ndarray, name), *others)


@_function("sum")
def _sum(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is not float:
        return _reduced(lambda line: _folded(operator.add, line, 0), int, a, axis)
    if a.ndim == 1:
        return _reduced(_pairwise_sum, float, a, axis)
    if not (a.is_in_row_order and a.column_step == 1 and a.row_step == a.columns):
        a = _same_in_any_order(a)
    if axis is None:
        return _pairwise_sum(view(a, 1, a.start, (1, a.size), (0, 1), True))
    if _is_down(a, axis) and a.columns > 1:
        return _reduced(lambda line: _folded(operator.add, line, 0.0), float, a, axis)
    return _reduced(_pairwise_sum, float, a, axis)


def _same_in_any_order(array: Any) -> Any:
    """Copy floats whose order in NumPy's memory is not known, if they are small whole numbers."""
    for item in array.flat:
        if not (abs(item) < 2**26 and item == int(item)):
            refuse("adds up floats in a part or a transpose of a NumPy array")
    return array.flatten().reshape(array.shape)


@_function("prod")
def _product(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is float and a.ndim == 2 and not (a.is_in_row_order and a.row_step > 0):
        refuse("multiplies floats in a transpose of a NumPy array")
    result_type = _counted_type(a)
    return _reduced(lambda line: _folded(operator.mul, line, result_type(1)), result_type, a, axis)


def _count_along(array: Any, axis: Any) -> Any:
    return array.size if _is_whole_array(array, axis) else _lines(array, axis).columns


@_function("mean")
def _mean(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is int:
        # NumPy adds whole numbers as floats, which is exact if they are small enough.
        within(_folded(lambda total, item: total + abs(item), a, 0), 0, 2**53)
    return _sum(a, axis) / _count_along(a, axis)


@stands_for(np.average)
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    a, weights = np.array(a, float), np.array(weights, float)
    if axis is not None or a.shape != weights.shape:
        refuse("uses weights along an axis")
    return _sum(a * weights) / _sum(weights)


@_function("var")
def _variance(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    a = as_array(a)
    mean = _mean(a, axis)
    is_across = not _is_whole_array(a, axis) and not _is_down(a, axis)
    deviations = a - (mean[:, None] if is_across else mean)
    return _sum(deviations * deviations, axis) / within(_count_along(a, axis) - ddof, 1, 2**53)


@_function("std")
def _deviation(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    return np.sqrt(_variance(a, axis, ddof=ddof))


def _first(array: Any) -> Any:
    if array.size == 0:
        raise ValueError
    return cell(array, 0, 0)


def _extreme(a: Any, axis: Any, is_max: bool) -> Any:
    def reduce(line: Any) -> Any:
        return _folded(lambda best, item: larger(best, item, is_max), line, _first(line))

    a = as_array(a)
    return _reduced(reduce, a.item_type, a, axis)


def _place_of_extreme(a: Any, axis: Any, is_max: bool) -> Any:
    def reduce(line: Any) -> int:
        best, best_place = _first(line), 0
        for place, item in enumerate(line.flat):
            if ordinary(item) > best if is_max else ordinary(item) < best:
                best, best_place = item, place
        return best_place

    return _reduced(reduce, int, as_array(a), axis)


_function("max", np.amax)(lambda a, axis=None: _extreme(a, axis, True))
_function("min", np.amin)(lambda a, axis=None: _extreme(a, axis, False))
_function("argmax")(lambda a, axis=None: _place_of_extreme(a, axis, True))
_function("argmin")(lambda a, axis=None: _place_of_extreme(a, axis, False))
stands_for(np.ptp)(lambda a, axis=None: _extreme(a, axis, True) - _extreme(a, axis, False))


def _true_in(line: Any) -> Any:
    return _folded(lambda count, item: count + bool(item), line, 0)


_function("any")(lambda a, axis=None: _reduced(_true_in, bool, as_array(a), axis))
_function("all")(lambda a, axis=None: _reduced(_all_true, bool, as_array(a), axis))
stands_for(np.count_nonzero)(lambda a, axis=None: _reduced(_true_in, int, as_array(a), axis))


def _all_true(line: Any) -> bool:
    return bool(_true_in(line) == line.size)


@stands_for(np.array_equal)
def _are_equal(one: Any, other: Any, /) -> bool:
    one, other = as_array(one), as_array(other)
    return bool(one.shape == other.shape and _all_true(one == other))


def _running(combine: Any, a: Any, axis: Any, widens: bool) -> Any:
    a = as_array(a)
    if a.ndim == 2 and axis is None:
        a = a.flatten()
    result_type = _counted_type(a) if widens else a.item_type
    made = new_array(a.ndim, a.rows, a.columns, result_type, a.is_in_row_order)
    source, target = (
        (a, made) if _is_whole_array(a, axis) else (_lines(a, axis), _lines(made, axis))
    )
    for row in range(source.rows):
        total = result_type(0)
        for column in range(source.columns):
            item = result_type(cell(source, row, column))
            total = result_type(combine(total, item)) if column else item
            set_cell(target, row, column, total)
    return made


_function("cumsum")(lambda a, axis=None: _running(operator.add, a, axis, True))
_function("cumprod")(lambda a, axis=None: _running(operator.mul, a, axis, True))
stands_for(np.maximum.accumulate)(lambda a, axis=0: _running(larger, a, axis, False))
stands_for(np.minimum.accumulate)(lambda a, axis=0: _running(_smaller, a, axis, False))


def _smaller(one: Any, other: Any) -> Any:
    return larger(one, other, False)


@stands_for(np.diff)
def _differences(a: Any, *, axis: int = -1) -> Any:
    a = as_array(a)
    is_down = _is_whole_array(a, axis) or _is_down(a, axis)
    later, earlier = (a[1:], a[:-1]) if is_down else (a[:, 1:], a[:, :-1])
    return later != earlier if a.item_type is bool else later - earlier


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
    lines = a if _is_whole_array(a, axis) else _lines(a, axis)
    for row in range(lines.rows):
        for column, item in enumerate(_sorted_items(row_of(lines, row))):
            set_cell(lines, row, column, item)


@stands_for(np.sort)
def _sort(a: Any, axis: int = -1) -> Any:
    made = np.array(a)
    _sort_in_place(made, within(axis, -2, 1))
    return made


def _vector(items: Any) -> Any:
    items = as_array(items)
    return items if items.ndim == 1 else refuse("needs a NumPy array of one dimension")


@_function("argsort")
def _order(a: Any, *, kind: Any = None) -> Any:
    items = list(_vector(a))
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

    return _reduced(reduce, float, as_array(a), axis)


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
    x = _vector(x)
    if x.item_type is float:
        raise TypeError
    counts = np.zeros(_folded(lambda size, item: max(size, item + 1), x, minlength), int)
    for item in x:
        counts[within(item, 0, 2**26)] += 1
    return counts


@stands_for(np.flatnonzero)
def _true_places(a: Any) -> Any:
    return vector_of([place for place, item in enumerate(as_array(a).flat) if item], int)


@_function("nonzero")
def _nonzero(a: Any) -> Any:
    a, places = as_array(a), _true_places(a)
    return (places,) if a.ndim == 1 else (places // a.columns, places % a.columns)


@_function("searchsorted")
def _search(a: Any, v: Any, side: str = "left") -> Any:
    row = list(_vector(a))
    for place in range(len(row)):
        if ordinary(row[place]) < row[max(0, place - 1)]:
            refuse("searches a NumPy array that is not sorted")
    find = {"left": bisect.bisect_left, "right": bisect.bisect_right}[side]
    if isinstance(v, (list, tuple, np.ndarray)):
        return vector_of([find(row, ordinary(item)) for item in _vector(v)], int)
    return find(row, ordinary(v))


@_function("dot", np.matmul)
def _dot(one: Any, other: Any, /) -> Any:
    """BLAS adds floats in an order of its own, so they must be whole numbers."""
    one, other = as_array(one), as_array(other)
    if one.item_type is bool and other.item_type is bool:
        refuse("multiplies NumPy arrays of booleans")
    if one.ndim == 2:
        return np.array([_dot_row(row, other) for row in one])
    return _dot_row(one, other)


def _dot_row(row: Any, other: Any) -> Any:
    if len(row) != len(other):
        raise ValueError
    products = row * other if other.ndim == 1 else row[:, None] * other
    if products.item_type is float:
        products = _same_in_any_order(products)
    return products.sum(0)
