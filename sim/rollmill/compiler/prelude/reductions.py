"""The builtins that reduce many items to one value."""

import math
import operator
import sys
from typing import Any

from rollmill.compiler.front.intrinsics import (
    assume_below,
    greater,
    is_float,
    is_run,
    is_whole,
    lesser,
    refuse,
    stands_for,
)
from rollmill.compiler.prelude.iteration import SETS, any_order, indexed

# From Python 3.12 on, `sum` carries the rounding errors of floats along.
_COMPENSATES = sys.version_info >= (3, 12)


class _Missing:
    pass


@stands_for(operator.contains)
def _contains(items: Any, wanted: Any) -> bool:
    if isinstance(items, (set, frozenset, dict)) and isinstance(wanted, (list, set, dict)):
        raise TypeError
    if is_run(items):
        return bool(items.count(wanted))
    for item in any_order(items):
        if item == wanted:
            return True
        if is_float(item) and item != item:
            raise ValueError
    return False


@stands_for(sum)
def _sum(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    for item in any_order(items):
        if is_float(item) and (_COMPENSATES or isinstance(items, SETS)):
            refuse("adds up floats with sum")
        start = start + item
    return start


@stands_for(math.prod)
def _product(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@stands_for(any)
def _any(items: Any, /) -> bool:
    for item in any_order(items):  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(all)
def _all(items: Any, /) -> bool:
    for item in any_order(items):  # noqa: SIM110
        if not item:
            return False
    return True


@stands_for(min)
def _min(*given: Any, key: Any = None, default: Any = _Missing) -> Any:
    return _best(given[0] if len(given) == 1 else given, key, default, False)


@stands_for(max)
def _max(*given: Any, key: Any = None, default: Any = _Missing) -> Any:
    return _best(given[0] if len(given) == 1 else given, key, default, True)


def _best(items: Any, key: Any, default: Any, is_max: bool) -> Any:
    row = indexed(any_order(items) if key is None else items)
    if len(row) == 0:
        if default is _Missing:
            raise ValueError
        return default
    if key is not None:
        keys, best = [key(item) for item in row], 0
        for place in range(1, len(keys)):
            if keys[place] > keys[best] if is_max else keys[place] < keys[best]:
                best = place
        return row[assume_below(best, len(row))]
    best = row[0]
    for item in row:
        best = _better(best, item, is_max)
    return best


def _better(best: Any, item: Any, is_max: bool) -> Any:
    if is_whole(best) and is_whole(item):
        return greater(best, item) if is_max else lesser(best, item)
    return item if (item > best if is_max else item < best) else best
