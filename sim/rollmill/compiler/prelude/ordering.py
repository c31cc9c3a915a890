"""Sorting and comparing lists and tuples."""

from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    greater,
    holds_wholes,
    item_at,
    lesser,
    members_of,
    put,
    refuse,
    stands_for,
    within,
)
from rollmill.compiler.prelude.iteration import any_order, as_list
from rollmill.compiler.prelude.lists import are_alike

_MOST_IN_NETWORK = 12
_FEW_VALUES = 64


@stands_for(sorted)
def _sorted(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    row = as_list(any_order(items) if key is None else items)
    sort(row, key=key, reverse=reverse)
    return row


@stands_for((list, "sort"))
def sort(row: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    if key is not None or not holds_wholes(row):
        _merge_sort(row, as_list(row) if key is None else [key(item) for item in row], reverse)
    elif len(row) <= _MOST_IN_NETWORK:
        _sort_without_branches(row, reverse)
    elif (values := members_of(row)) is not None and len(values) <= _FEW_VALUES:
        _sort_by_counting(row, values[::-1] if reverse else values)
    else:
        _merge_sort(row, as_list(row), reverse)


def _sort_without_branches(row: Any, reverse: bool) -> None:
    for last in range(1, lesser(len(row), _MOST_IN_NETWORK)):
        moving = item_at(row, last)
        for place in range(last):
            other = item_at(row, place)
            low, high = lesser(moving, other), greater(moving, other)
            put(row, place, high if reverse else low)
            moving = low if reverse else high
        put(row, last, moving)


def _sort_by_counting(row: Any, values: Any) -> None:
    counts, place = blank(len(values)), 0
    for at in range(len(values)):
        put(counts, at, 0)
    for item in row:
        counts[abs(item - values[0])] += 1
    for at in range(len(values)):
        for _ in range(within(counts[at], 0, 2**26)):
            put(row, place, values[at])
            place += 1


def _merge_sort(row: Any, keys: Any, reverse: bool) -> None:
    """Sort stably, by merging ever longer stretches of positions."""
    size, width = len(row), 1
    order, merged, items = as_list(range(size)), as_list(range(size)), as_list(row)
    for each in keys:
        if each != each:
            refuse("sorts NaN")
    while width < size:
        for start in range(0, size, 2 * width):
            middle, end = lesser(start + width, size), lesser(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, end):
                from_right = left == middle
                if left < middle and right < end:
                    a, b = keys[order[left]], keys[order[right]]
                    from_right = a < b if reverse else b < a
                merged[place] = order[right if from_right else left]
                left, right = left + (not from_right), right + from_right
        for place in range(size):
            order[place] = merged[place]
        width *= 2
    for place in range(size):
        row[place] = items[order[place]]


def compare_rows(one: Any, other: Any, or_equal: bool) -> Any:
    """Tell whether one list or tuple comes before another."""
    if not are_alike(one, other):
        refuse("compares", one, other)
    for a, b in zip(one, other):  # noqa: B905
        if a != b:
            return a < b if a == a and b == b else refuse("compares NaN")
    return len(one) < len(other) + or_equal


def equal_rows(one: Any, other: Any) -> bool:
    if len(one) != len(other):
        return False
    for a, b in zip(one, other):  # noqa: B905
        if a != b:
            return False if a == a else refuse("compares NaN")
    return True
