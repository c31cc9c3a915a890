"""Making arrays, and giving them other shapes."""

from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import (
    has_numpy,
    is_number,
    is_whole,
    meet_numpy,
    refuse,
    stands_for,
    whole,
    within,
)
from rollmill.compiler.front.types import MOST_ITEMS
from rollmill.compiler.prelude.ndarrays.storage import (
    as_array,
    copied,
    from_rows,
    item_type_of,
    new_array,
    one_dimensional,
    type_of_number,
    vector_of,
    view,
    wider,
)


def _dimensions(shape: Any) -> tuple[int, int, int]:
    if is_whole(shape):
        return 1, 1, shape
    if len(shape) == 1:
        return 1, 1, whole(shape[0])
    rows, columns = shape
    return 2, whole(rows), whole(columns)


def _chosen(dtype: Any, default: Any) -> Any:
    if dtype is not None and item_type_of(dtype) is None:
        refuse("uses a NumPy array that is not of int64, float64 or bool")
    return default if dtype is None else item_type_of(dtype)


@stands_for(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    made = new_array(*_dimensions(shape), _chosen(dtype, type_of_number(fill_value)))
    made.fill(fill_value)
    return made


@stands_for(np.zeros, np.empty)
def _zeros(shape: Any, dtype: Any = None) -> Any:
    return _full(shape, 0.0, dtype)


@stands_for(np.ones)
def _ones(shape: Any, dtype: Any = None) -> Any:
    return _full(shape, 1.0, dtype)


@stands_for(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    a = as_array(a)
    made = new_array(a.ndim, a.rows, a.columns, _chosen(dtype, a.item_type), a.is_in_row_order)
    made.fill(fill_value)
    return made


stands_for(np.zeros_like, np.empty_like)(lambda a, dtype=None: _full_like(a, 0, dtype))
stands_for(np.ones_like)(lambda a, dtype=None: _full_like(a, 1, dtype))


@stands_for(np.arange)
def _arange(*bounds: int, dtype: Any = None) -> Any:
    return vector_of(range(*bounds), _chosen(dtype, int))


@stands_for(np.array, np.copy, (np.ndarray, "astype"))
def _array(object: Any, dtype: Any = None) -> Any:
    if not isinstance(object, np.ndarray):
        return from_rows(object, _chosen(dtype, None))
    array = as_array(object)
    return copied(array, _chosen(dtype, array.item_type), array.is_in_row_order)


@stands_for((np.ndarray, "copy"))
def _copy(array: Any) -> Any:
    array = as_array(array)
    return copied(array, array.item_type, array.is_in_row_order)


@stands_for(np.asarray)
def _as_array(a: Any, dtype: Any = None) -> Any:
    is_ready = isinstance(a, np.ndarray) and (dtype is None or a.dtype == np.dtype(dtype))
    return a if is_ready else _array(a, dtype)


@stands_for((np.ndarray, "tolist"))
def _as_lists(array: Any) -> Any:
    array = as_array(array)
    return list(array) if array.ndim == 1 else [list(row) for row in array]


@stands_for((np.ndarray, "flatten"))
def _flatten(array: Any) -> Any:
    array = as_array(array)
    made = copied(array, array.item_type, True)
    return view(made, 1, 0, (1, made.size), (0, 1), True)


@stands_for(np.reshape, (np.ndarray, "reshape"))
def _reshape(array: Any, *shape: Any) -> Any:
    """Whether NumPy makes a view or a copy is plain only if the cells lie evenly in row order."""
    array = as_array(array)
    ndim, rows, columns = _dimensions(shape[0] if len(shape) == 1 else shape)
    step = array.column_step
    if array.ndim == 2 and not (array.is_in_row_order and array.row_step == array.columns * step):
        refuse("reshapes a part or a transpose of a NumPy array")
    if rows == -1:
        rows = array.size // within(columns, 1, MOST_ITEMS)
    elif columns == -1:
        columns = array.size // within(rows, 1, MOST_ITEMS)
    if rows < 0 or rows * columns != array.size:
        raise ValueError
    return view(array, ndim, array.start, (rows, columns), (columns * step, step), step > 0)


stands_for(np.ravel, (np.ndarray, "ravel"))(lambda a: _reshape(_checked_steps(as_array(a)), -1))


def _checked_steps(array: Any) -> Any:
    return array if array.column_step == 1 else refuse("ravels a part of a NumPy array")


def _as_vector(value: Any) -> Any:
    return vector_of([value], type_of_number(value)) if is_number(value) else as_array(value)


def _joined(one: Any, other: Any, axis: int) -> Any:
    if one.ndim != other.ndim or not -one.ndim <= axis < one.ndim:
        raise ValueError
    common, in_order = wider(one.item_type, other.item_type), one.is_in_row_order
    in_order = in_order and other.is_in_row_order
    if one.ndim == 1:
        made = new_array(1, 1, one.columns + other.columns, common)
    elif axis in (0, -2) and one.columns == other.columns:
        made = new_array(2, one.rows + other.rows, one.columns, common, in_order)
    elif axis in (1, -1) and one.rows == other.rows:
        made = new_array(2, one.rows, one.columns + other.columns, common, in_order)
        made[:, : one.columns], made[:, one.columns :] = one, other
        return made
    else:
        raise ValueError
    made[: len(one)], made[len(one) :] = one, other
    return made


@stands_for(np.concatenate)
def _concatenate(arrays: Any, /, axis: int = 0) -> Any:
    made = _array(arrays[0])
    for place in range(1, len(arrays)):
        made = _joined(made, as_array(arrays[place]), axis)
    return made


@stands_for(np.append)
def _append(arr: Any, values: Any) -> Any:
    return _joined(_flatten(_as_vector(arr)), _flatten(_as_vector(values)), 0)


@stands_for(np.hstack)
def _side_by_side(arrays: Any, /) -> Any:
    return _concatenate([_as_vector(each) for each in arrays], -1)


@stands_for(np.vstack)
def _one_below_another(arrays: Any, /) -> Any:
    rows = [as_array(each) for each in arrays]
    return _concatenate([row[None, :] if row.ndim == 1 else row for row in rows])


def _not_a_number(row: Any) -> Any:
    if is_number(row):
        refuse("stacks single numbers")
    return row


@stands_for(np.stack)
def _stack(arrays: Any, axis: int = 0) -> Any:
    rows = _one_below_another([_vector(_not_a_number(each)) for each in arrays])
    return rows if within(axis, -2, 1) % 2 == 0 else copied(rows.T, rows.item_type, True)


stands_for(np.column_stack)(lambda arrays, /: _stack(arrays, 1))


@stands_for(np.pad)
def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    array = as_array(array)
    before, after = (pad_width, pad_width) if is_whole(pad_width) else pad_width
    if mode != "constant" or not (whole(before) >= 0 and whole(after) >= 0):
        refuse("pads a NumPy array with something other than a constant")
    rows = 1 if array.ndim == 1 else array.rows + before + after
    columns = array.columns + before + after
    made = new_array(array.ndim, rows, columns, array.item_type, array.is_in_row_order)
    made.fill(constant_values)
    across = slice(before, before + array.columns)
    made[across if array.ndim == 1 else (slice(before, before + array.rows), across)] = array
    return made


@stands_for(np.roll)
def _roll(a: Any, shift: int, axis: Any = None) -> Any:
    a = as_array(a)
    if a.ndim == 2 and axis is None:
        refuse("rolls a NumPy array of two dimensions with no axis")
    made, is_across = _array(a), a.ndim == 2 and axis in (1, -1)
    if axis is not None and not -a.ndim <= axis < a.ndim:
        raise ValueError
    source, target = (a.T, made.T) if is_across else (a, made)
    for place in range(len(source)):
        target[(place + whole(shift)) % len(source)] = source[place]
    return made


def _vector(items: Any) -> Any:
    return one_dimensional(_as_vector(items))


@stands_for(np.tile)
def _tile(items: Any, reps: int, /) -> Any:
    items = _vector(items)
    return vector_of(list(items) * within(reps, 0, MOST_ITEMS), items.item_type)


@stands_for(np.repeat, (np.ndarray, "repeat"))
def _repeat(a: Any, repeats: Any) -> Any:
    a = _vector(a)
    times = [repeats] * len(a) if is_number(repeats) else repeats
    pairs = zip(a, times, strict=True)
    return vector_of((x for x, n in pairs for _ in range(within(n, 0, MOST_ITEMS))), a.item_type)


@stands_for(np.delete)
def _delete(arr: Any, obj: Any) -> Any:
    arr = _vector(arr)
    is_kept = np.ones(len(arr), bool)
    is_kept[obj] = False
    return arr[is_kept]


@stands_for(np.insert)
def _insert(arr: Any, obj: int, values: Any) -> Any:
    arr = _vector(arr)
    if not is_whole(obj) or not -len(arr) <= obj <= len(arr):
        raise IndexError
    items = list(arr)
    items.insert(obj, arr.item_type(values))
    return vector_of(items, arr.item_type)


@stands_for(np.float64)
def _numpy_float(number: Any, /) -> float:
    meet_numpy()
    return float(number)


@stands_for((int, "item"), (float, "item"))
def _as_python_number(number: Any) -> Any:
    return number if has_numpy() else refuse("uses item on a", number)
