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
    is_view,
    item_at,
    lesser,
    part_of,
    put,
    refuse,
    shrink,
    stands_for,
    throw,
    whole,
)
from rollmill.compiler.prelude import texts
from rollmill.compiler.prelude.comparisons import are_alike, is_same
from rollmill.compiler.prelude.iteration import as_list


def _like(model: Any, made: Any) -> Any:
    return made if isinstance(model, list) else frozen(made)


@stands_for((operator, "add"))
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


@stands_for((operator, "mul"))
def _repeat(one: Any, other: Any) -> Any:
    row, times = (one, other) if isinstance(one, (list, tuple, str)) else (other, one)
    if isinstance(row, str):
        return texts.Text(texts.codes_of(row) * times)
    if not isinstance(row, (list, tuple)):
        refuse("multiplies", one, other)
    made = blank(len(row) * greater(0, whole(times)))
    for place in range(len(made)):
        put(made, place, row[place % len(row)])
    return _like(row, made)


@stands_for((list, "slice"))
def _slice(row: Any, start: Any, stop: Any, step: Any) -> Any:
    if isinstance(row, str):
        return texts.Text(texts.codes_of(row)[start:stop:step])
    if not isinstance(row, (list, tuple)):
        refuse("slices a", row)
    first, count, stride = places_in(len(row), start, stop, step)
    if is_view(row) and step is None:
        return part_of(row, first, count)
    made = blank(count)
    for place in range(len(made)):
        put(made, place, row[first + stride * place])
    return _like(row, made)


def places_in(size: int, start: Any, stop: Any, step: Any) -> tuple[int, int, int]:
    """Return the first place that a slice takes, how many it takes, and its step."""
    stride = 1 if step is None else whole(step)
    if stride > 0:
        first, end = _end(start, 0, size, 0), _end(stop, size, size, 0)
    else:
        first, end = _end(start, size - 1, size, -1), _end(stop, -1, size, -1)
    return first, lesser(len(range(first, end, stride)), size), stride


def _end(typed: Any, default: int, size: int, lowest: int) -> Any:
    if typed is None:
        return default
    place = whole(typed)
    return greater(lowest, lesser(place + size if place < 0 else place, size + lowest))


@stands_for((list, "count"), (tuple, "count"))
def _count(row: Any, wanted: Any, /) -> Any:
    found = 0
    for item in row:
        found += is_same(item, wanted)
    return lesser(found, len(row))


@stands_for((list, "index"), (tuple, "index"))
def _index(row: Any, wanted: Any, start: int = 0, /, *stops: int) -> Any:
    (stop,) = (len(row),) if len(stops) == 0 else stops
    for place in range(_end(whole(start), 0, len(row), 0), _end(whole(stop), 0, len(row), 0)):
        if is_same(row[place], wanted):
            return place
    return throw(ValueError)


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
    index, last = whole(index), len(row) - 1
    if not -len(row) <= index <= last:
        throw(IndexError)
    item = item_at(row, index + len(row) if index < 0 else index)
    if index != -1:
        for place in range(index % len(row), last):
            put(row, place, item_at(row, place + 1))
    shrink(row, last)
    return item


@stands_for((list, "remove"))
def _remove(row: Any, item: Any, /) -> None:
    _pop(row, _index(row, item))


@stands_for((list, "delete"))
def _delete_slice(row: Any, start: Any, stop: Any, step: Any) -> None:
    if step is not None:
        refuse("deletes a slice with a step")
    first = _end(start, 0, len(row), 0)
    gone = greater(0, _end(stop, len(row), len(row), 0) - first)
    for place in range(first, len(row) - gone):
        put(row, place, item_at(row, place + gone))
    shrink(row, len(row) - gone)


@stands_for((list, "replace"))
def _replace_slice(row: Any, start: Any, stop: Any, step: Any, items: Any) -> None:
    new = as_list(items)
    if step is None:
        first = _end(start, 0, len(row), 0)
        rest = row[greater(first, _end(stop, len(row), len(row), 0)) :]
        shrink(row, first)
        row.extend(new + rest)
    else:
        for place, item in zip(as_list(range(len(row)))[start:stop:step], new, strict=True):
            put(row, place, item)


@stands_for((list, "repeat"))
def _repeat_in_place(row: Any, times: int) -> None:
    row[:] = row * times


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
