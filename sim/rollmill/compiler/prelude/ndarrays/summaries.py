"""Sums, extremes and running totals of arrays, whole or along an axis."""

import operator
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import (
    Decorator,
    blank,
    machine,
    refuse,
    stands_for,
    within,
)
from rollmill.compiler.front.numpy_loops import LARGEST_PRODUCT
from rollmill.compiler.prelude.ndarrays.elementwise import larger, ordinary
from rollmill.compiler.prelude.ndarrays.storage import (
    as_array,
    cell,
    new_array,
    one_dimensional,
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


def is_whole_array(array: Any, axis: Any) -> bool:
    return axis is None or (array.ndim == 1 and within(axis, -1, 0) <= 0)


def lines_along(array: Any, axis: Any) -> Any:
    return array.T if _is_down(array, axis) else array


def reduced(reduce: Any, result_type: Any, array: Any, axis: Any) -> Any:
    if is_whole_array(array, axis):
        return result_type(reduce(array))
    return vector_of([reduce(line) for line in lines_along(array, axis)], result_type)


def folded(combine: Any, array: Any, start: Any) -> Any:
    for item in array.flat:
        start = combine(start, item)
    return start


def _counted_type(array: Any) -> Any:
    return wider(array.item_type, int)


def function_and_method(name: str, *others: Any) -> Decorator:
    return stands_for(getattr(np, name), (np.ndarray, name), *others)


@function_and_method("sum")
def _sum(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is not float:
        return reduced(lambda line: folded(operator.add, line, 0), int, a, axis)
    if a.ndim == 1:
        return reduced(_pairwise_sum, float, a, axis)
    if not _is_dense(a):
        a = _same_in_any_order(a)
    if axis is None:
        return _pairwise_sum(view(a, 1, a.start, (1, a.size), (0, 1), True))
    if _is_down(a, axis) and a.columns > 1:
        return reduced(lambda line: folded(operator.add, line, 0.0), float, a, axis)
    return reduced(_pairwise_sum, float, a, axis)


def _same_in_any_order(array: Any) -> Any:
    """Copy floats whose order in NumPy's memory is not known, if they are small whole numbers."""
    for item in array.flat:
        if not (abs(item) < 2**26 and item == int(item)):
            refuse("adds up floats in a part or a transpose of a NumPy array")
    return array.flatten().reshape(array.shape)


@function_and_method("prod")
def _product(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is float and a.ndim == 2 and not (a.is_in_row_order and a.row_step > 0):
        refuse("multiplies floats in a transpose of a NumPy array")
    result_type = _counted_type(a)
    return reduced(lambda line: folded(operator.mul, line, result_type(1)), result_type, a, axis)


def _count_along(array: Any, axis: Any) -> Any:
    return array.size if is_whole_array(array, axis) else lines_along(array, axis).columns


@function_and_method("mean")
def _mean(a: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if a.item_type is int:
        # NumPy adds whole numbers as floats, which is exact if they are small enough.
        within(folded(lambda total, item: total + abs(item), a, 0), 0, 2**53)
    return _sum(a, axis) / _count_along(a, axis)


@stands_for(np.average)
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    a, weights = np.array(a, float), np.array(weights, float)
    if axis is not None or a.shape != weights.shape:
        refuse("uses weights along an axis")
    return _sum(a * weights) / _sum(weights)


@function_and_method("var")
def _variance(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    a = as_array(a)
    mean = _mean(a, axis)
    is_across = not is_whole_array(a, axis) and not _is_down(a, axis)
    deviations = a - (mean[:, None] if is_across else mean)
    return _sum(deviations * deviations, axis) / within(_count_along(a, axis) - ddof, 1, 2**53)


@function_and_method("std")
def _deviation(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    return np.sqrt(_variance(a, axis, ddof=ddof))


def _first(array: Any) -> Any:
    if array.size == 0:
        raise ValueError
    return cell(array, 0, 0)


def _extreme(a: Any, axis: Any, is_max: bool) -> Any:
    def reduce(line: Any) -> Any:
        return folded(lambda best, item: larger(best, item, is_max), line, _first(line))

    a = as_array(a)
    return reduced(reduce, a.item_type, a, axis)


def _place_of_extreme(a: Any, axis: Any, is_max: bool) -> Any:
    def reduce(line: Any) -> int:
        best, best_place = _first(line), 0
        for place, item in enumerate(line.flat):
            if ordinary(item) > best if is_max else ordinary(item) < best:
                best, best_place = item, place
        return best_place

    return reduced(reduce, int, as_array(a), axis)


function_and_method("max", np.amax)(lambda a, axis=None: _extreme(a, axis, True))
function_and_method("min", np.amin)(lambda a, axis=None: _extreme(a, axis, False))
function_and_method("argmax")(lambda a, axis=None: _place_of_extreme(a, axis, True))
function_and_method("argmin")(lambda a, axis=None: _place_of_extreme(a, axis, False))
stands_for(np.ptp)(lambda a, axis=None: _extreme(a, axis, True) - _extreme(a, axis, False))


def _true_in(line: Any) -> Any:
    return folded(lambda count, item: count + bool(item), line, 0)


function_and_method("any")(lambda a, axis=None: reduced(_true_in, bool, as_array(a), axis))
function_and_method("all")(lambda a, axis=None: reduced(_all_true, bool, as_array(a), axis))
stands_for(np.count_nonzero)(lambda a, axis=None: reduced(_true_in, int, as_array(a), axis))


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
        (a, made) if is_whole_array(a, axis) else (lines_along(a, axis), lines_along(made, axis))
    )
    for row in range(source.rows):
        total = result_type(0)
        for column in range(source.columns):
            item = result_type(cell(source, row, column))
            total = result_type(combine(total, item)) if column else item
            set_cell(target, row, column, total)
    return made


function_and_method("cumsum")(lambda a, axis=None: _running(operator.add, a, axis, True))
function_and_method("cumprod")(lambda a, axis=None: _running(operator.mul, a, axis, True))
stands_for(np.maximum.accumulate)(lambda a, axis=0: _running(larger, a, axis, False))
stands_for(np.minimum.accumulate)(lambda a, axis=0: _running(_smaller, a, axis, False))


def _smaller(one: Any, other: Any) -> Any:
    return larger(one, other, False)


@stands_for(np.diff)
def _differences(a: Any, *, axis: int = -1) -> Any:
    a = as_array(a)
    is_down = is_whole_array(a, axis) or _is_down(a, axis)
    later, earlier = (a[1:], a[:-1]) if is_down else (a[:, 1:], a[:, :-1])
    return later != earlier if a.item_type is bool else later - earlier


@function_and_method("dot", np.matmul)
def _dot(one: Any, other: Any, /) -> Any:
    one, other = as_array(one), as_array(other)
    result_type, columns = wider(one.item_type, other.item_type), other.size // len(other)
    if result_type is bool or one.columns != len(other):
        raise ValueError
    if result_type is float:
        items = _float_product(one, other, one.rows * columns)
    else:
        lines = other.T if other.ndim == 2 else other[None, :]
        items = [(row_of(one, row) * line).sum() for row in range(one.rows) for line in lines]
    if one.ndim == other.ndim:
        return items[0] if one.ndim == 1 else vector_of(items, result_type).reshape(-1, columns)
    return vector_of(items, result_type)


def _float_product(one: Any, other: Any, size: int) -> Any:
    """The order in which BLAS adds depends on how the operands lie in memory."""
    if size > LARGEST_PRODUCT or len(other) < 2 or not (_is_dense(one) and _is_dense(other)):
        refuse("multiplies large matrices of floats, or parts or transposes of them")
    first, second = tuple(map(float, one.flat)), tuple(map(float, other.flat))
    return [machine("numpy.matmul", first, second, one.rows, place) for place in range(size)]


def _is_dense(a: Any) -> bool:
    return bool(
        a.is_in_row_order and a.column_step == 1 and (a.ndim == 1 or a.row_step == a.columns)
    )


@stands_for(np.linalg.norm)
def _length(x: Any) -> Any:
    row = np.array(one_dimensional(x), float)
    return np.sqrt(_dot(row, row))
