"""How an array is held: as a view, with steps, of a list or of a constant tuple.

Every array has rows and columns, and one of one dimension has a single row. So `grid[:, 2]` and
`grid.T` share their cells with `grid`, as in NumPy, and each operation is written only once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rollmill.compiler.front.intrinsics import (
    Decorator,
    assume_below,
    blank,
    is_fixed,
    is_float,
    is_number,
    item_at,
    meet_numpy,
    put,
    refuse,
    stands_for,
    tabulated,
    within,
)
from rollmill.compiler.front.types import MOST_ITEMS

_ITEM_TYPES = {np.dtype(np.int64): int, np.dtype(np.float64): float, np.dtype(np.bool_): bool}

item_type_of = tabulated(lambda dtype: _ITEM_TYPES.get(np.dtype(dtype)))
_numpy_type = tabulated(np.dtype)
_flattened = tabulated(lambda array: tuple(array.ravel().tolist()))
_is_in_row_order = tabulated(lambda array: array.flags.c_contiguous)


@dataclass
class NumberArray:
    stands_for: ClassVar[type] = np.ndarray
    ndim: ClassVar[int]
    item_type: ClassVar[type]
    cells: Any
    start: int
    rows: int
    columns: int
    row_step: int
    column_step: int
    # Whether NumPy too would hold it row after row, on which the order of a sum depends.
    is_in_row_order: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.columns,) if self.ndim == 1 else (self.rows, self.columns)

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def dtype(self) -> Any:
        return _numpy_type(self.item_type)

    @property
    def T(self) -> Any:
        return transposed(self)

    @property
    def flat(self) -> Iterator[Any]:
        return each_item(self)

    def __len__(self) -> int:
        return self.columns if self.ndim == 1 else self.rows

    def __bool__(self) -> bool:
        return bool(cell(self, 0, within(self.size, 1, 1) - 1))

    def __iter__(self) -> Iterator[Any]:
        for place in range(len(self)):
            yield cell(self, 0, place) if self.ndim == 1 else row_of(self, place)


_CLASSES = {
    (ndim, item_type): type(
        "NumberArray",
        (NumberArray,),
        {"ndim": ndim, "item_type": item_type, "__module__": __name__},
    )
    for ndim in (1, 2)
    for item_type in (bool, int, float)
}


def array_method(*names: str) -> Decorator:
    """Make a function a special method of arrays."""

    def register(function: Any) -> Any:
        for name in names:
            setattr(NumberArray, name, function)
        return function

    return register


def view(whole: Any, ndim: int, start: int, shape: Any, steps: Any, is_in_row_order: bool) -> Any:
    rows, columns = assume_below(shape[0], shape[0] + 1), assume_below(shape[1], shape[1] + 1)
    in_order = True if ndim == 1 else is_in_row_order
    return _CLASSES[ndim, whole.item_type](whole.cells, start, rows, columns, *steps, in_order)


def array_of(cells: Any, ndim: int, rows: int, columns: int, item_type: Any, in_order: bool) -> Any:
    meet_numpy()
    if item_type is None or not 1 <= ndim <= 2:
        refuse("uses a NumPy array that is not of int64, float64 or bool in one or two dimensions")
    return _CLASSES[ndim, item_type](cells, 0, rows, columns, columns, 1, in_order)


def new_array(ndim: int, rows: int, columns: int, item_type: Any, in_order: bool = True) -> Any:
    """Return an array whose cells are yet to be set."""
    rows, columns = within(rows, 0, MOST_ITEMS), within(columns, 0, MOST_ITEMS)
    return array_of(blank(rows * columns), ndim, rows, columns, item_type, in_order)


def vector_of(items: Any, item_type: Any) -> Any:
    cells = [converted(item, item_type) for item in items]
    return array_of(cells, 1, 1, len(cells), item_type, True)


def converted(number: Any, item_type: Any) -> Any:
    return item_type(number) if is_number(number) else refuse("puts in a NumPy array a", number)


def cell(array: Any, row: int, column: int) -> Any:
    place = array.start + row * array.row_step + column * array.column_step
    return array.cells[place] if is_fixed(array.cells) else item_at(array.cells, place)


def set_cell(array: Any, row: int, column: int, number: Any) -> None:
    if is_fixed(array.cells):
        refuse("changes a constant NumPy array")
    place = array.start + row * array.row_step + column * array.column_step
    put(array.cells, place, converted(number, array.item_type))


def each_item(array: Any) -> Iterator[Any]:
    for row in range(array.rows):
        for column in range(array.columns):
            yield cell(array, row, column)


def row_of(array: Any, row: int) -> Any:
    start = array.start + row * array.row_step
    return view(array, 1, start, (1, array.columns), (0, array.column_step), True)


@stands_for(np.transpose, (np.ndarray, "transpose"))
def transposed(a: Any) -> Any:
    a = as_array(a)
    if a.ndim == 1:
        return a
    return view(a, 2, a.start, (a.columns, a.rows), (a.column_step, a.row_step), False)


def type_of_number(number: Any) -> Any:
    if not is_number(number):
        refuse("uses NumPy on a", number)
    return float if is_float(number) else bool if isinstance(number, (bool, np.bool_)) else int


def wider(one: Any, other: Any) -> Any:
    return float if float in (one, other) else int if int in (one, other) else bool


def as_array(items: Any) -> Any:
    if isinstance(items, np.ndarray):
        if not is_fixed(items):
            return items
        rows, columns = items.shape if items.ndim == 2 else (1, items.size)
        item_type = item_type_of(items.dtype)
        return array_of(
            _flattened(items), items.ndim, rows, columns, item_type, _is_in_row_order(items)
        )
    return from_rows(items, None)


def one_dimensional(items: Any) -> Any:
    items = as_array(items)
    return items if items.ndim == 1 else refuse("needs a NumPy array of one dimension")


def from_rows(items: Any, item_type: Any) -> Any:
    """Make an array of a sequence of numbers, or of sequences of them."""
    if not isinstance(items, (list, tuple, range)):
        refuse("uses NumPy on a", items)
    if len(items) == 0:
        if item_type is None:
            refuse("makes a NumPy array of an empty", items)
        return new_array(1, 1, 0, item_type)
    if is_number(items[0]):
        return _filled_from(items, 1, 1, len(items), item_type)
    columns = len(items[0])
    for row in items:
        if not isinstance(row, (list, tuple, range, np.ndarray)) or len(row) != columns:
            refuse("makes a NumPy array with a row that is a", row)
    return _filled_from([item for row in items for item in row], 2, len(items), columns, item_type)


def _filled_from(numbers: Any, ndim: int, rows: int, columns: int, item_type: Any) -> Any:
    if item_type is None:
        item_type = type_of_number(numbers[0])
        for number in numbers:
            item_type = wider(item_type, type_of_number(number))
    if item_type is float:
        return _laid_out(numbers, ndim, rows, columns, float)
    if item_type is int:
        return _laid_out(numbers, ndim, rows, columns, int)
    return _laid_out(numbers, ndim, rows, columns, bool)


def _laid_out(numbers: Any, ndim: int, rows: int, columns: int, item_type: type) -> Any:
    cells = [converted(number, item_type) for number in numbers]
    return array_of(cells, ndim, rows, columns, item_type, True)


def copied(array: Any, item_type: Any, in_order: bool) -> Any:
    made = new_array(array.ndim, array.rows, array.columns, item_type, in_order)
    for row in range(array.rows):
        for column in range(array.columns):
            set_cell(made, row, column, cell(array, row, column))
    return made
