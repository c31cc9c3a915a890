"""NumPy's arrays of one dimension, as far as a game uses them to keep count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rollmill.compiler.front.intrinsics import (
    blank,
    is_float,
    is_number,
    is_whole,
    meet_numpy,
    put,
    refuse,
    stands_for,
    tabulated,
)

_CONVERSIONS = {np.dtype(np.int64): int, np.dtype(np.float64): float, np.dtype(np.bool_): bool}
_conversion = tabulated(lambda dtype: _CONVERSIONS[np.dtype(dtype)])


@dataclass
class Array:
    stands_for: ClassVar[type] = np.ndarray
    items: list[Any]
    convert: Any

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.items[_checked(index)]

    def __setitem__(self, index: int, value: Any) -> None:
        if not is_number(value):
            refuse("puts in an array a", value)
        self.items[_checked(index)] = self.convert(value)

    def __iter__(self) -> Iterator[Any]:
        yield from self.items

    def sum(self) -> Any:
        return _sum(self)

    def max(self) -> Any:
        return max(_without_floats(self))

    def min(self) -> Any:
        return min(_without_floats(self))

    def any(self) -> bool:
        return any(self.items)

    def all(self) -> bool:
        return all(self.items)


def _checked(index: int) -> int:
    """NumPy takes a boolean for a mask, and gives other types of item other arrays."""
    if not is_whole(index):
        refuse("uses NumPy on a", index)
    return index


def _without_floats(items: Any) -> Iterator[Any]:
    """NumPy adds floats in an order of its own, and lets NaN win."""
    meet_numpy()
    for item in items:
        if is_float(item) or not is_number(item):
            refuse("uses NumPy on a", item)
        yield item


def _filled(size: int, value: int, dtype: Any) -> Array:
    meet_numpy()
    made = Array(blank(_checked(size)), _conversion(dtype))
    for place in range(size):
        put(made.items, place, made.convert(value))
    return made


@stands_for(np.zeros)
def _zeros(shape: int, dtype: Any = float) -> Array:
    return _filled(shape, 0, dtype)


@stands_for(np.ones)
def _ones(shape: int, dtype: Any = float) -> Array:
    return _filled(shape, 1, dtype)


@stands_for(np.array)
def _array(items: Any, /) -> Array:
    if not isinstance(items, (list, tuple)) or len(items) == 0:
        refuse("uses NumPy on a", items)
    meet_numpy()
    return Array([_checked(item) for item in items], int)


@stands_for(np.sum)
def _sum(items: Any, /) -> Any:
    if not isinstance(items, (list, tuple, np.ndarray)) or len(items) == 0:
        refuse("uses NumPy on a", items)
    return sum(_without_floats(items))
