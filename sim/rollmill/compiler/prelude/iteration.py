"""The builtins that loop."""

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
    is_float,
    is_lazy,
    is_run,
    is_sized,
    put,
    refuse,
    size_of,
    stands_for,
    tabulated,
    unrolled,
    whole,
)

SETS = (set, frozenset)
INDEXED = (list, tuple, str, range, np.ndarray)
_in_some_order = tabulated(lambda items: tuple(sorted(items, key=repr)))


@dataclass
class Range:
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
def _range(first: int, end: int | None = None, stride: int = 1, /) -> Range:
    if stride == 0:
        raise ValueError
    if end is None:
        return Range(0, whole(first), 1)
    return Range(whole(first), whole(end), whole(stride))


@stands_for((set, "members"))
def any_order(items: Any) -> Any:
    """Let a set be looped over, by code whose result does not depend on the order."""
    if isinstance(items, SETS):
        return _in_some_order(items) if is_fixed(items) else items.members()  # type: ignore[union-attr]
    return items


@stands_for((set, "without floats"))
def _without_floats(items: Any) -> Any:
    """List items that came in any order, which the sum of floats would depend on."""
    row = as_list(items)
    for item in row:
        if is_float(item):
            refuse("works with floats in a set's order")
    return row


def indexed(items: Any) -> Any:
    return items if isinstance(items, INDEXED) else as_list(items)


@stands_for(list)
def as_list(items: Any = (), /) -> Any:
    if not is_sized(items):
        made = blank(0)
        for item in items:
            made.append(item)
        return made
    made, place = blank(size_of(items)), 0
    for item in items:
        put(made, place, item)
        place += 1  # noqa: SIM113 - `enumerate` is built on this
    return made


@stands_for(tuple)
def _tuple(items: Any = (), /) -> Any:
    return items if is_run(items) else frozen(as_list(items))


@stands_for(enumerate)
def _enumerate(iterable: Any, start: int = 0) -> Iterator[tuple[int, Any]]:
    number = whole(start)
    for item in iterable:
        yield number, item
        number += 1


@stands_for(zip)
def _zip(*given: Any, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    """Only the first may be a generator, since no other's loop can be around the body."""
    others, place = _indexable(given[1:]), 0
    for item in given[0]:
        for other in others:
            if place >= len(other):
                if strict:
                    raise ValueError
                return
        yield (item,) + _column(others, place)  # noqa: RUF005 - this keeps the length known
        place += 1
    for other in others:
        if strict and place != len(other):
            raise ValueError


def _indexable(rows: Any) -> Any:
    if not len(rows):
        return ()
    first = rows[0] if isinstance(rows[0], INDEXED) else as_indexed(rows[0])
    return (first,) + _indexable(rows[1:])  # noqa: RUF005


def _column(rows: Any, place: int) -> Any:
    return (rows[0][place],) + _column(rows[1:], place) if len(rows) else ()  # noqa: RUF005


@stands_for(reversed)
def _reversed(items: Any, /) -> Any:
    if not isinstance(items, INDEXED):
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
def _map(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


@stands_for(filter)
def _filter(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@stands_for(next)
def _next(items: Any, /, *default: Any) -> Any:
    if not is_lazy(items):
        refuse("uses next on a", items)
    for item in items:
        return item
    return default[0]


@stands_for((str, "join"))
def _join(separator: str, items: Any, /) -> str:
    text, row = "", indexed(items)
    for place in unrolled(len(row)):
        text += separator + row[place] if place else row[place]
    return text
