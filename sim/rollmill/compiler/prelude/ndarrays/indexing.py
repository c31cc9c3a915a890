"""Indexing arrays. Numbers and slices give views; masks and arrays of places give copies."""

from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import is_number, is_whole, refuse, stands_for, throw
from rollmill.compiler.prelude.lists import places_in
from rollmill.compiler.prelude.ndarrays.elementwise import at, operand, stretched
from rollmill.compiler.prelude.ndarrays.storage import (
    array_method,
    array_of,
    as_array,
    cell,
    copied,
    new_array,
    row_of,
    set_cell,
    view,
)


def _place(index: Any, size: int) -> Any:
    if not is_whole(index):
        refuse("indexes a NumPy array with a", index)
    if not -size <= index < size:
        throw(IndexError)
    return index + size if index < 0 else index


def _unwrapped(index: Any) -> Any:
    return index[0] if type(index) is tuple and len(index) == 1 else index


def _is_basic(index: Any) -> bool:
    if type(index) is tuple:
        return _is_basic(index[0]) and _is_basic(index[-1])
    return index is None or is_number(index) or isinstance(index, slice)


def _along(index: Any, size: int) -> tuple[int, int, int]:
    """Return the first place, the number of places and the step that an index picks on an axis."""
    if not isinstance(index, slice):
        return _place(index, size), 1, 0
    if index.start is None and index.stop is None and index.step is None:
        return 0, size, 1
    first, count, stride = places_in(size, index.start, index.stop, index.step)
    return first, count, stride


def _as_pair(array: Any, index: Any) -> Any:
    if type(index) is not tuple:
        return (0, index) if array.ndim == 1 else (index, slice(None))
    down, across = index
    return (down, across) if array.ndim == 2 else refuse("gives a NumPy array too many indexes")


def _viewed(array: Any, index: Any) -> Any:
    """Return the part that numbers and slices pick, with one dimension even if it is one cell."""
    if array.ndim == 1 and type(index) is tuple and (index[0] is None or index[-1] is None):
        down, across = index
        row = array[across if down is None else down]
        if down is None:
            return view(row, 2, row.start, (1, row.columns), (0, row.column_step), True)
        return view(row, 2, row.start, (row.columns, 1), (row.column_step, 0), True)
    down, across = _as_pair(array, index)
    top, rows, row_stride = _along(down, array.rows)
    left, columns, column_stride = _along(across, array.columns)
    start = array.start + top * array.row_step + left * array.column_step
    row_step, column_step = row_stride * array.row_step, column_stride * array.column_step
    if not isinstance(down, slice):
        return view(array, 1, start, (1, columns), (0, column_step), True)
    if not isinstance(across, slice):
        return view(array, 1, start, (1, rows), (0, row_step), True)
    in_order = array.is_in_row_order and row_stride > 0 and column_stride > 0
    return view(array, 2, start, (rows, columns), (row_step, column_step), in_order)


def _is_one_cell(array: Any, index: Any) -> bool:
    if type(index) is tuple:
        return bool(array.ndim == 2 and is_number(index[0]) and is_number(index[-1]))
    return bool(array.ndim == 1 and is_number(index))


def _picks(index: Any, size: int) -> Any:
    """List the places on one axis that a mask or an array of places picks."""
    index = as_array(index)
    if index.ndim != 1 or index.item_type is float:
        refuse("indexes a NumPy array in an unusual way")
    if index.item_type is int:
        return [_place(place, size) for place in index]
    if len(index) != size:
        raise IndexError
    return [place for place in range(size) if cell(index, 0, place)]


def _picked_cells(array: Any, index: Any) -> Any:
    """List as (row, column) the cells of an index that gives one dimension. Else return None."""
    if type(index) is tuple:
        down, across = _as_pair(array, index)
        if isinstance(down, slice) or isinstance(across, slice):
            refuse("indexes a NumPy array with both a slice and an array")
        if is_number(down):
            return [(_place(down, array.rows), j) for j in _picks(across, array.columns)]
        if is_number(across):
            return [(i, _place(across, array.columns)) for i in _picks(down, array.rows)]
        return list(zip(_picks(down, array.rows), _picks(across, array.columns), strict=True))
    index = as_array(index)
    if array.ndim == 1:
        return [(0, column) for column in _picks(index, array.columns)] if index.ndim == 1 else None
    if index.ndim == 1 or index.item_type is not bool:
        return None
    if index.shape != array.shape:
        raise IndexError
    return [(i, j) for i in range(array.rows) for j in range(array.columns) if cell(index, i, j)]


@stands_for((np.ndarray, "getitem"))
@array_method("__getitem__")
def _get(whole: Any, index: Any) -> Any:
    array, index = as_array(whole), _unwrapped(index)
    if _is_basic(index):
        part = _viewed(array, index)
        return cell(part, 0, 0) if _is_one_cell(array, index) else part
    if (picked := _picked_cells(array, index)) is not None:
        cells = [cell(array, row, column) for row, column in picked]
        return array_of(cells, 1, 1, len(cells), array.item_type, True)
    if array.ndim == 1:
        index = as_array(index)
        if index.item_type is not int:
            raise IndexError
        return array[index.flatten()].reshape(index.shape)
    rows = _picks(index, array.rows)
    made = new_array(2, len(rows), array.columns, array.item_type, array.is_in_row_order)
    for place, row in enumerate(rows):
        row_of(made, place)[:] = row_of(array, row)
    return made


def _apart(value: Any) -> Any:
    """Copy an array that is assigned, since it may be a view of the same cells."""
    value = operand(value)
    return value if is_number(value) else copied(value, value.item_type, True)


def _fill(part: Any, value: Any) -> None:
    source = stretched(value, part.rows, part.columns)
    for row in range(part.rows):
        for column in range(part.columns):
            set_cell(part, row, column, at(source, row, column))


@array_method("__setitem__")
def _set(array: Any, index: Any, value: Any) -> None:
    index = _unwrapped(index)
    if _is_one_cell(array, index):
        set_cell(_viewed(array, index), 0, 0, value)
    elif _is_basic(index):
        _fill(_viewed(array, index), _apart(value))
    elif (picked := _picked_cells(array, index)) is not None:
        source = stretched(_apart(value), 1, len(picked))
        for place, (row, column) in enumerate(picked):
            set_cell(array, row, column, at(source, 0, place))
    elif is_number(value) and array.ndim == 2:
        for row in _picks(index, array.rows):
            _fill(row_of(array, row), value)
    else:
        refuse("assigns to a NumPy array in an unusual way")


@stands_for((np.ndarray, "fill"))
def _fill_all(array: Any, value: Any, /) -> None:
    _fill(array, value if is_number(value) else refuse("fills a NumPy array with a", value))


@stands_for(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any) -> None:
    _fill_all(_diagonal(as_array(a)), val)


def _diagonal(a: Any) -> Any:
    if a.ndim != 2:
        refuse("takes the diagonal of a NumPy array of one dimension")
    return view(a, 1, a.start, (1, min(a.rows, a.columns)), (0, a.row_step + a.column_step), True)


@stands_for(np.diag, np.diagonal, (np.ndarray, "diagonal"))
def _read_diagonal(a: Any, /) -> Any:
    return _diagonal(as_array(a))


stands_for(np.trace, (np.ndarray, "trace"))(lambda a, /: _read_diagonal(a).sum())
stands_for(np.fliplr)(lambda m: as_array(m)[:, ::-1])
stands_for(np.flipud)(lambda m: as_array(m)[::-1])


@stands_for(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    m = as_array(m)
    if axis is None:
        return m[::-1] if m.ndim == 1 else m[::-1, ::-1]
    return m[::-1] if _place(axis, m.ndim) == 0 else m[:, ::-1]
