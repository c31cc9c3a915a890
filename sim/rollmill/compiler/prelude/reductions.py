"""The builtins that reduce many items to one value."""

import math
import operator
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import (
    blank,
    greater,
    has_numpy,
    is_float,
    is_number,
    is_view,
    is_whole,
    item_at,
    lesser,
    put,
    real,
    refuse,
    stands_for,
    throw,
)
from rollmill.compiler.front.reflection import is_exact, is_inert, is_ordered
from rollmill.compiler.prelude.comparisons import SETS, is_same
from rollmill.compiler.prelude.hashing import place_among
from rollmill.compiler.prelude.iteration import is_indexed
from rollmill.compiler.prelude.sets import members, sample_of

# `sum` carries along the rounding errors of floats from Python 3.12, and of all numbers from 3.14.
_COMPENSATES = sys.version_info >= (3, 12)
_COMPENSATES_WHOLES = sys.version_info >= (3, 14)


class _Missing:
    pass


@stands_for((operator, "contains"))
def _contains(items: Any, wanted: Any) -> bool:
    if isinstance(items, (*SETS, Mapping, type({}.keys()))):
        return place_among(tuple(members(items)), wanted) >= 0
    if isinstance(items, np.ndarray):
        return bool((items == wanted).any())
    if isinstance(items, range) and is_whole(wanted) and len(items):
        stride = items[1] - items[0] if len(items) > 1 else 1
        steps, rest = divmod(wanted - items[0], stride)
        return bool(rest == 0 and 0 <= steps < len(items))
    if is_view(items) and is_inert(items, wanted):
        return bool(items.count(wanted))
    for item in items:  # noqa: SIM110
        if is_same(item, wanted):
            return True
    return False


@stands_for(sum)
def _sum(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    is_order_free = isinstance(items, SETS) and is_exact(sample_of(items), start)
    compensates = _COMPENSATES and not isinstance(items, np.ndarray)
    total, error, only_numbers = start, 0.0, is_whole(start) or is_float(start)
    for item in members(items) if is_order_free else items:
        if compensates:
            total, error = _add_compensated(total, error, item, only_numbers)
            only_numbers = only_numbers and is_number(item)
        else:
            total = total + item
    return _corrected(total, error)


def _add_compensated(total: Any, error: float, item: Any, only_numbers: bool) -> tuple[Any, float]:
    """Take one step of Neumaier's summation."""
    if not is_float(total):
        return total + item, error
    if not (only_numbers and is_number(item)):
        refuse("adds up floats and other things with sum")
    added = total + item
    if is_float(item) or _COMPENSATES_WHOLES:
        item = real(item)
        error += (total - added) + item if abs(total) >= abs(item) else (item - added) + total
    return added, error


def _corrected(total: Any, error: float) -> Any:
    if not (is_float(total) and error and abs(error) < math.inf):
        return total
    if has_numpy():
        refuse("uses sum on floats that may be NumPy's")
    return total + error


@stands_for(math.prod)
def _product(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def _to_test(items: Any) -> Any:
    return members(items) if isinstance(items, SETS) and is_inert(sample_of(items)) else items


@stands_for(any)
def _any(items: Any, /) -> bool:
    for item in _to_test(items):  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(all)
def _all(items: Any, /) -> bool:
    for item in _to_test(items):  # noqa: SIM110
        if not item:
            return False
    return True


def to_rank(items: Any, key: Any) -> Any:
    """Return items for sorting. The order of a set cannot matter if no two members tie."""
    is_order_free = key is None and isinstance(items, SETS) and is_ordered(sample_of(items))
    return members(items) if is_order_free else items


@stands_for((set, "members"))
def _members(items: Any) -> Any:
    return members(items)


@stands_for(min)
def _min(*given: Any, key: Any = None, default: Any = _Missing) -> Any:
    return _best(given, key, default, False)


@stands_for(max)
def _max(*given: Any, key: Any = None, default: Any = _Missing) -> Any:
    return _best(given, key, default, True)


def _best(given: Any, key: Any, default: Any, is_max: bool) -> Any:
    if len(given) != 1 and (len(given) == 0 or default is not _Missing):
        raise TypeError
    items = to_rank(given[0], key) if len(given) == 1 else given
    if key is None and is_indexed(items):
        if len(items):
            return _best_in_row(items, is_max)
    else:
        # Lists of one item serve as variables that have no value at first.
        best, best_rank, has_best = blank(1), blank(1), False
        for item in items:
            rank = item if key is None else key(item)
            if not has_best or _is_better(rank, item_at(best_rank, 0), is_max):
                put(best, 0, item)
                put(best_rank, 0, rank)
                has_best = True
        if has_best:
            return item_at(best, 0)
    return throw(ValueError) if default is _Missing else default


def _best_in_row(row: Any, is_max: bool) -> Any:
    best = row[0]
    for place in range(1, len(row)):
        best = _better(best, row[place], is_max)
    return best


def _is_better(item: Any, best: Any, is_max: bool) -> Any:
    return item > best if is_max else item < best


def _better(best: Any, item: Any, is_max: bool) -> Any:
    if is_whole(best) and is_whole(item):
        return greater(best, item) if is_max else lesser(best, item)
    return item if _is_better(item, best, is_max) else best
