"""The builtins that loop, and the iterators that they make."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rollmill.compiler.front.intrinsics import (
    as_indexed,
    blank,
    counting,
    frozen,
    greater,
    indexed_as,
    is_fixed,
    is_lazy,
    is_sized,
    is_view,
    mapped,
    put,
    refuse,
    size_of,
    stands_for,
    throw,
    unbounded,
    whole,
)
from rollmill.compiler.front.reflection import has_method
from rollmill.compiler.prelude.comparisons import is_same

INDEXED = (list, tuple, str, range, np.ndarray)


@dataclass
class CountedRange:
    stands_for: ClassVar[type] = range
    first: int
    end: int
    stride: int

    def __len__(self) -> int:
        if self.stride > 0:
            return int(greater(0, (self.end - self.first + self.stride - 1) // self.stride))
        return int(greater(0, (self.first - self.end - self.stride - 1) // -self.stride))

    def __getitem__(self, index: int) -> int:
        if not -len(self) <= whole(index) < len(self):
            raise IndexError
        return self.first + self.stride * (index + len(self) if index < 0 else index)

    def __iter__(self) -> Iterator[int]:
        if self.stride == 1:
            yield from counting(self.first, self.end)
        elif self.stride == -1:
            for negative in counting(-self.first, -self.end):
                yield -negative
        else:
            for place in counting(0, len(self)):
                yield self.first + self.stride * place


@stands_for(range)
def _range(first: int, /, *others: int) -> CountedRange:
    if len(others) == 0:
        return CountedRange(0, whole(first), 1)
    end, stride = (others[0], 1) if len(others) == 1 else others
    if stride == 0:
        raise ValueError
    return CountedRange(whole(first), whole(end), whole(stride))


def is_indexed(items: Any) -> bool:
    """Tell whether looping over something is the same as indexing it from 0 to its length."""
    return isinstance(items, INDEXED) and not has_method(items, "__iter__", by_user=True)


def indexed(items: Any) -> Any:
    return items if is_indexed(items) else as_list(items)


@stands_for(list)
def as_list(items: Any = (), /) -> Any:
    if not is_sized(items):
        made = blank(0)
        for item in items:
            made.append(item)
        return made
    made, place = blank(size_of(items)), unbounded(0)
    for item in items:
        put(made, place, item)
        place += 1
    return made


@stands_for(tuple)
def _tuple(items: Any = (), /) -> Any:
    return items if is_view(items) else frozen(as_list(items))


class Cursor:
    """The iterator of a sequence. Once it has run out, it ignores items that are added."""

    def __init__(self, items: Any) -> None:
        self._items, self._place = items, unbounded(0)

    def __iter__(self) -> "Cursor":
        return self

    def __next__(self) -> Any:
        place = self._place
        if not 0 <= place < len(self._items):
            self._place = -1
            throw(StopIteration)
        self._place = place + 1
        return self._items[place]


@stands_for(iter)
def _iter(items: Any, /, *last: Any) -> Any:
    if len(last):
        return _calls_until(items, *last)
    if is_lazy(items):
        return items
    if is_indexed(items):
        return Cursor(items)
    if is_fixed(items) or isinstance(items, dict):
        return Cursor(tuple(items)) if is_fixed(items) else (key for key in items)
    iterator = type(items).__iter__(items) if has_method(items, "__iter__", by_user=True) else None
    if iterator is None:
        return items.__iter__()
    if not (is_lazy(iterator) or has_method(iterator, "__next__")):
        raise TypeError
    return iterator


def _calls_until(function: Any, last: Any) -> Iterator[Any]:
    while not is_same(last, item := function()):
        yield item


@stands_for(next)
def _next(iterator: Any, /, *default: Any) -> Any:
    if is_lazy(iterator):
        for item in iterator:
            return item
    elif not has_method(iterator, "__next__"):
        refuse("uses next on a", iterator)
    elif not len(default):
        return iterator.__next__()
    else:
        try:
            return iterator.__next__()
        except StopIteration:
            pass
    return default[0] if len(default) else throw(StopIteration)


@stands_for((iter, "items"))
def _items_of_iterator(iterator: Any) -> Iterator[Any]:
    while True:
        try:
            item = next(iterator)
        except StopIteration:
            return
        yield item


@stands_for((iter, "indexes"))
def _items_by_index(items: Any) -> Iterator[Any]:
    """Loop over an object that has `__getitem__` but no `__iter__`."""
    place = 0
    while True:
        try:
            item = items[place]
        except IndexError:
            return
        yield item
        place += 1


@stands_for(enumerate)
def _enumerate(iterable: Any, start: int = 0) -> Iterator[tuple[int, Any]]:
    number = whole(start)
    for item in iterable:
        yield number, item
        number += 1


@stands_for(zip)
def _zip(first: Any, /, *others: Any, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    """Loop over the first. The others are indexed where they can be, which is faster."""
    others, place = mapped(_source, others), 0
    for item in first:
        try:
            row = (item, *mapped(_item_from, others, place))
        except StopIteration:
            if strict:
                raise ValueError from None
            return
        yield row
        place += 1
    if strict:
        mapped(_check_spent, others, place)


def _source(items: Any) -> Any:
    if is_indexed(items):
        return items
    found = as_indexed(items)
    return iter(items) if found is None else found


def _item_from(source: Any, place: int) -> Any:
    if not isinstance(source, (*INDEXED, Backwards)):
        return next(source)
    return source[place] if place < len(source) else throw(StopIteration)


def _check_spent(source: Any, place: int) -> None:
    try:
        _item_from(source, place)
    except StopIteration:
        return
    raise ValueError


@stands_for(reversed)
def _reversed(items: Any, /) -> Any:
    if has_method(items, "__reversed__"):
        return items.__reversed__()
    if not is_indexed(items):
        refuse("reverses a", items)
    backwards = Backwards(items, len(items))
    return indexed_as(backwards.each(), backwards)


@dataclass
class Backwards:
    items: Any
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, place: int) -> Any:
        return self.items[self.size - 1 - place]

    def each(self) -> Iterator[Any]:
        for place in range(self.size):
            yield self[place]


@stands_for(map)
def _map(function: Any, items: Any, /, *others: Any) -> Iterator[Any]:
    if len(others):
        for row in zip(items, *others):  # noqa: B905
            yield function(*row)
    else:
        for item in items:
            yield function(item)


@stands_for(filter)
def _filter(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item
