"""What lists and tuples do."""

import operator
from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    fields_in,
    frozen,
    greater,
    grow,
    is_fixed,
    is_run,
    item_at,
    lesser,
    part_of,
    put,
    refuse,
    shrink,
    stands_for,
    whole,
)
from rollmill.compiler.prelude import texts
from rollmill.compiler.prelude.iteration import as_list


def are_alike(one: Any, other: Any) -> bool:
    if isinstance(one, list):
        return isinstance(other, list)
    return isinstance(one, tuple) and isinstance(other, tuple)


def _like(model: Any, made: Any) -> Any:
    return made if isinstance(model, list) else frozen(made)


@stands_for(operator.add)
def _concatenate(one: Any, other: Any) -> Any:
    if isinstance(one, str) and isinstance(other, str):
        return texts.joined(one, other)
    if not are_alike(one, other):
        refuse("adds", one, other)
    if (joined := fields_in(one, other)) is not None:
        return joined
    made = blank(len(one) + len(other))
    for place in range(len(one)):
        put(made, place, one[place])
    for place in range(len(other)):
        put(made, len(one) + place, other[place])
    return _like(one, made)


@stands_for(operator.mul)
def _repeat(one: Any, other: Any) -> Any:
    row, times = (one, other) if isinstance(one, (list, tuple)) else (other, one)
    if not isinstance(row, (list, tuple)):
        refuse("multiplies", one, other)
    made = blank(len(row) * greater(0, whole(times)))
    for place in range(len(made)):
        put(made, place, row[place % len(row)])
    return _like(row, made)


@stands_for(slice)
def _slice(row: Any, start: Any, stop: Any, step: Any) -> Any:
    if isinstance(row, str):
        return texts.Text(row.codes[start:stop:step])  # type: ignore[attr-defined]
    if not isinstance(row, (list, tuple)):
        refuse("slices a", row)
    size, stride = len(row), 1 if step is None else whole(step)
    if stride > 0:
        first, end = _end(start, 0, size, 0), _end(stop, size, size, 0)
    else:
        first, end = _end(start, size - 1, size, -1), _end(stop, -1, size, -1)
    places = range(first, end, stride)
    if is_run(row) and step is None:
        return part_of(row, first, len(places))
    made = blank(lesser(len(places), size))
    for place in range(len(made)):
        put(made, place, row[first + stride * place])
    return _like(row, made)


def _end(typed: Any, default: int, size: int, lowest: int) -> Any:
    if typed is None:
        return default
    return greater(lowest, lesser(typed + size if whole(typed) < 0 else typed, size + lowest))


@stands_for((list, "count"), (tuple, "count"))
def _count(row: Any, wanted: Any, /) -> Any:
    found = 0
    for item in row:
        found += item == wanted
    return lesser(found, len(row))


@stands_for((list, "index"), (tuple, "index"))
def _index(row: Any, wanted: Any, /) -> int:
    for place in range(len(row)):
        if row[place] == wanted:
            return place
    raise ValueError


@stands_for((list, "copy"))
def _copy(row: Any) -> Any:
    return as_list(row)


@stands_for((list, "append"))
def _append(row: Any, item: Any, /) -> None:
    size = len(row)
    grow(row, size + 1)
    put(row, size, item)


@stands_for((list, "extend"))
def _extend(row: Any, items: Any, /) -> None:
    # A list may be extended by itself.
    for item in as_list(items) if isinstance(items, list) and not is_fixed(items) else items:
        _append(row, item)


@stands_for((list, "insert"))
def _insert(row: Any, index: int, item: Any, /) -> None:
    place = _end(whole(index), 0, len(row), 0)
    _append(row, item)
    for later in range(len(row) - 1, place, -1):
        put(row, later, item_at(row, later - 1))
    put(row, place, item)


@stands_for((list, "pop"))
def _pop(row: Any, index: int = -1, /) -> Any:
    item, last = row[index], len(row) - 1
    if index != -1:
        for place in range(index % len(row), last):
            put(row, place, item_at(row, place + 1))
    shrink(row, last)
    return item


@stands_for((list, "remove"))
def _remove(row: Any, item: Any, /) -> None:
    _pop(row, _index(row, item))


@stands_for(operator.delitem)
def _delete(items: Any, key: Any) -> None:
    items.pop(key)


@stands_for((list, "replace"))
def _replace_slice(row: Any, start: Any, stop: Any, items: Any) -> None:
    if not isinstance(row, list) or is_fixed(row):
        refuse("changes a constant or a", row)
    new, first = as_list(items), _end(start, 0, len(row), 0)
    rest = row[greater(first, _end(stop, len(row), len(row), 0)) :]
    shrink(row, first)
    row.extend(new + rest)


@stands_for((list, "clear"))
def _clear(row: Any) -> None:
    shrink(row, 0)


@stands_for((list, "reverse"))
def _reverse(row: Any) -> None:
    last = len(row) - 1
    for place in range(len(row) // 2):
        low, high = item_at(row, place), item_at(row, last - place)
        put(row, place, high)
        put(row, last - place, low)
