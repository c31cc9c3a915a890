"""`math.fsum`, `math.hypot` and `statistics`, which round only once, at the end."""

import math
import statistics
from collections import Counter
from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    has_numpy,
    is_float,
    is_whole,
    item_at,
    machine,
    put,
    real,
    refuse,
    shrink,
    stands_for,
)

# A correction is trusted only if it rounds the same way when it is off by this share of itself.
_DOUBT = 2.0**-30


@stands_for(math.fsum)
def _exact_sum(items: Any, /) -> float:
    """Keep the sum as floats that do not overlap, smallest first (Shewchuk's method)."""
    parts = blank(0)
    for item in items:
        carried, kept = real(item), 0
        for place in range(len(parts)):
            carried, error = _two_sum(carried, item_at(parts, place))
            put(parts, kept, error)
            kept += error != 0
        if not abs(carried) < math.inf:
            raise OverflowError
        shrink(parts, kept)
        if carried:
            parts.append(carried)
    total = error = 0.0
    while parts and not error:
        total, error = _two_sum(total, parts.pop())
    # What looks like a tie is settled by the parts that are left.
    is_past_half = parts and (error < 0) == (parts[-1] < 0)
    if is_past_half and (total + 2 * error) - total == 2 * error:
        return total + 2 * error
    return total


def _two_sum(one: float, other: float) -> tuple[float, float]:
    total = one + other
    virtual = total - one
    return total, (one - (total - virtual)) + (other - virtual)


def _numbers(data: Any, least: int) -> Any:
    """List the data. The type of a result follows theirs, so NumPy's are left to Python."""
    row = list(data)
    if has_numpy() or len(row) < least:
        refuse("uses statistics on too few numbers, or on NumPy's")
    for item in row:
        if not (is_whole(item) or is_float(item) or isinstance(item, bool)):
            refuse("uses statistics on a", item)
    return row


def _has_floats(row: Any) -> bool:
    return any(is_float(item) for item in row)


def _ratio(top: int, bottom: int) -> Any:
    return top // bottom if top % bottom == 0 else top / bottom


def _corrected(estimate: float, correction: float) -> float:
    low, high = estimate + correction * (1 - _DOUBT), estimate + correction * (1 + _DOUBT)
    if low != high or 0 < abs(estimate) < 1e-200:
        raise ArithmeticError
    return low


@stands_for(math.hypot)
def _hypotenuse(*sides: Any) -> float:
    total = lost = 0.0
    for side in sides:
        side = real(side)
        if not (side == 0 or 1e-100 < abs(side) < 1e100):
            raise OverflowError
        total, error = _two_sum(total, side * side)
        lost += error + machine("fma", side, side, -(side * side))
    root = math.sqrt(total)
    return root and _corrected(root, (machine("fma", -root, root, total) + lost) / (2 * root))


@stands_for(math.dist)
def _distance(p: Any, q: Any, /) -> float:
    if len(p) != len(q):
        raise ValueError
    return _hypotenuse(*[real(p[place]) - real(q[place]) for place in range(len(p))])


@stands_for(statistics.mean)
def _mean(data: Any) -> Any:
    row = _numbers(data, 1)
    size = len(row)
    if not _has_floats(row):
        return _ratio(sum(int(item) for item in row), size)
    estimate = _exact_sum(row) / size
    if size & (size - 1) == 0:
        return _corrected(estimate, 0.0)
    product = estimate * size
    rest = _exact_sum([*row, -product, -machine("fma", estimate, size, -product)])
    correction = rest / size
    is_exact = machine("fma", correction, size, -rest) == 0
    if is_exact and _exact_sum([*row, -product, -machine("fma", estimate, size, -product), -rest]):
        is_exact = False
    return estimate + correction if is_exact else _corrected(estimate, correction)


@stands_for(statistics.fmean)
def _float_mean(data: Any) -> float:
    row = list(data)
    return _exact_sum(row) / len(row)


def _variance_as_ratio(data: Any, lost: int) -> tuple[int, int]:
    row = _numbers(data, 1 + lost)
    if _has_floats(row):
        refuse("uses statistics for the spread of floats")
    size, total = len(row), sum(int(item) for item in row)
    return size * sum(int(item) ** 2 for item in row) - total**2, size * (size - lost)


def _root_of_ratio(top: int, bottom: int) -> float:
    """Take one step of Newton's method from the root of the rounded ratio."""
    ratio = top / bottom
    root = math.sqrt(ratio)
    if top == 0:
        return root
    rest = machine("fma", -root, root, ratio) + machine("fma", -ratio, bottom, top) / bottom
    return _corrected(root, rest / (2 * root))


def _stand_in_for_spread(variance: Any, deviation: Any, lost: int) -> None:
    stands_for(variance)(lambda data: _ratio(*_variance_as_ratio(data, lost)))
    stands_for(deviation)(lambda data: _root_of_ratio(*_variance_as_ratio(data, lost)))


_stand_in_for_spread(statistics.variance, statistics.stdev, lost=1)
_stand_in_for_spread(statistics.pvariance, statistics.pstdev, lost=0)


@stands_for(statistics.median)
def _median(data: Any) -> Any:
    row = sorted(data)
    middle = len(row) // 2
    return row[middle] if len(row) % 2 else (row[middle - 1] + row[middle]) / 2


@stands_for(statistics.median_low)
def _low_median(data: Any) -> Any:
    row = sorted(data)
    return row[(len(row) - 1) // 2]


@stands_for(statistics.median_high)
def _high_median(data: Any) -> Any:
    row = sorted(data)
    return row[len(row) // 2]


@stands_for(statistics.mode)
def _mode(data: Any) -> Any:
    return Counter(item for item in data).most_common(1)[0][0]


@stands_for(statistics.multimode)
def _modes(data: Any) -> Any:
    counts = Counter(item for item in data)
    most = max(counts.values(), default=0)
    return [item for item, count in counts.items() if count == most]
