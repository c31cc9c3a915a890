"""Sorting.

Any stable sort gives Python's result if the keys are totally ordered, as numbers and text are.
Other keys, such as sets or objects with their own `__lt__`, are compared just as CPython would.
"""

import sys
from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    greater,
    grow,
    holds_wholes,
    item_at,
    lesser,
    members_of,
    put,
    refuse,
    shrink,
    stands_for,
    unbounded,
    whole,
    within,
)
from rollmill.compiler.front.reflection import is_ordered
from rollmill.compiler.prelude.iteration import as_list
from rollmill.compiler.prelude.reductions import to_rank

_MOST_IN_NETWORK = 12
_FEW_VALUES = 64
# CPython sorts up to this many by insertion alone.
_MOST_INSERTED = 63
_RUNS_DOWN_THROUGH_TIES = sys.version_info >= (3, 13)


@stands_for(sorted)
def _sorted(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    row = as_list(to_rank(items, key))
    sort(row, key=key, reverse=whole(reverse))
    return row


@stands_for((list, "sort"))
def _sort_in_place(row: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    if key is None and is_ordered(row):
        return sort(row, reverse=whole(reverse))
    # While a list is sorted, any code of the user's that runs finds it empty.
    items = as_list(row)
    shrink(row, 0)
    try:
        sort(items, key=key, reverse=whole(reverse))
    except BaseException:
        raise RuntimeError from None
    if len(row):
        raise ValueError
    grow(row, len(items))
    for place in range(len(items)):
        put(row, place, item_at(items, place))
    return None


def sort(row: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    if key is not None or not holds_wholes(row):
        _sort_by_keys(row, as_list(row) if key is None else [key(item) for item in row], reverse)
    elif len(row) <= _MOST_IN_NETWORK:
        _sort_without_branches(row, reverse)
    elif (values := members_of(row)) is not None and len(values) <= _FEW_VALUES:
        _sort_by_counting(row, values[::-1] if reverse else values)
    else:
        _sort_by_keys(row, as_list(row), reverse)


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
    counts, place = blank(len(values)), unbounded(0)
    for at in range(len(values)):
        put(counts, at, unbounded(0))
    for item in row:
        counts[abs(item - values[0])] += 1
    for at in range(len(values)):
        for _ in range(within(counts[at], 0, 2**26)):
            put(row, place, values[at])
            place += 1


def _sort_by_keys(row: Any, keys: Any, reverse: bool) -> None:
    """Sort the positions. To keep ties in order, a reversed sort reverses before and after."""
    size, items = len(row), as_list(row)
    order = [size - 1 - place if reverse else place for place in range(size)]
    if is_ordered(keys):
        for each in keys:
            if each != each:
                refuse("sorts NaN")
        _merge_sort(order, keys)
    elif size > _MOST_INSERTED:
        refuse("sorts over 63 items that are not numbers, text or tuples of them")
    elif size > 1:
        _insertion_sort(order, keys, _first_run(order, keys))
    for place in range(size):
        put(row, size - 1 - place if reverse else place, item_at(items, item_at(order, place)))


def _is_less(order: Any, keys: Any, one: int, other: int) -> bool:
    return bool(item_at(keys, item_at(order, one)) < item_at(keys, item_at(order, other)))


def _merge_sort(order: Any, keys: Any) -> None:
    size, width, merged = len(order), 1, as_list(order)
    while width < size:
        for start in range(0, size, 2 * width):
            middle, end = lesser(start + width, size), lesser(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, end):
                from_right = left == middle or (right < end and _is_less(order, keys, right, left))
                put(merged, place, item_at(order, right if from_right else left))
                left, right = left + (not from_right), right + from_right
        for place in range(size):
            put(order, place, item_at(merged, place))
        width *= 2


def _first_run(order: Any, keys: Any) -> int:
    """Put in order the first items, as far as they only rise or only fall. Return how many."""
    if _RUNS_DOWN_THROUGH_TIES:
        return _first_run_through_ties(order, keys)
    falls, end = _is_less(order, keys, 1, 0), 2
    while end < len(order) and _is_less(order, keys, end, end - 1) == falls:
        end += 1
    if falls:
        _reverse(order, 0, end)
    return end


def _first_run_through_ties(order: Any, keys: Any) -> int:
    end = _end_of_rise(order, keys, 1)
    if end == len(order) or (end > 1 and _is_less(order, keys, 0, end - 1)):
        return end
    # Each stretch of ties is reversed twice, and so keeps its order.
    _reverse(order, 0, end)
    first_tie, end = end, end + 1
    while end < len(order):
        if _is_less(order, keys, end, end - 1):
            _reverse(order, first_tie, end)
            first_tie = end
        elif _is_less(order, keys, end - 1, end):
            break
        end += 1
    _reverse(order, first_tie, end)
    _reverse(order, 0, end)
    return _end_of_rise(order, keys, end)


def _end_of_rise(order: Any, keys: Any, end: int) -> int:
    while end < len(order) and not _is_less(order, keys, end, end - 1):
        end += 1
    return end


def _reverse(order: Any, start: int, end: int) -> None:
    for step in range((end - start) // 2):
        low, high = item_at(order, start + step), item_at(order, end - 1 - step)
        put(order, start + step, high)
        put(order, end - 1 - step, low)


def _insertion_sort(order: Any, keys: Any, done: int) -> None:
    for newest in range(done, len(order)):
        low, high = 0, newest
        while low < high:
            middle = (low + high) // 2
            if _is_less(order, keys, newest, middle):
                high = middle
            else:
                low = middle + 1
        moving = item_at(order, newest)
        for place in range(newest, low, -1):
            put(order, place, item_at(order, place - 1))
        put(order, low, moving)
