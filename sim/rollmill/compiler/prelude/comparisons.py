"""Comparing containers and text. Numbers, constants and objects are compared by the front end."""

import operator
from typing import Any

from rollmill.compiler.front.intrinsics import (
    has_numpy,
    is_float,
    is_number,
    lesser,
    refuse,
    stands_for,
)
from rollmill.compiler.front.reflection import (
    has_method,
    is_object,
    purely,
    underlying,
    whole_fields,
)

SETS = (set, frozenset)


def is_same(one: Any, other: Any) -> bool:
    """Compare as containers compare their items: `one is other or one == other`.

    Compiled floats and tuples have no identity, so this bails out where theirs would matter.
    """
    if is_float(one) and is_float(other) and one != one and other != other:
        refuse("compares NaN")
    if is_object(one) and is_object(other) and one is other:
        return True
    if isinstance(one, tuple) and type(one) is type(other) and has_method(one, "__eq__"):
        is_equal = bool(purely(operator.eq, one, other))
        if not is_equal and underlying(one) == underlying(other):
            refuse("compares with itself a", one)
        return is_equal
    return bool(one == other)


def are_alike(one: Any, other: Any) -> bool:
    if isinstance(one, list):
        return isinstance(other, list)
    return isinstance(one, tuple) and isinstance(other, tuple)


def are_equal_rows(one: Any, other: Any) -> bool:
    if len(one) != len(other):
        return False
    for a, b in zip(one, other):  # noqa: B905, SIM110
        if not is_same(a, b):
            return False
    return True


@stands_for((operator, "eq"))
def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, SETS) and isinstance(other, SETS):
        return len(one) == len(other) and one.issubset(other)
    if isinstance(one, str) and isinstance(other, str):
        return len(one) == len(other) and _text_order(one, other) == 0
    if isinstance(one, dict) and isinstance(other, dict):
        return _are_equal_dicts(one, other)
    if are_alike(one, other):
        return are_equal_rows(one, other)
    # NumPy's numbers compare themselves with each item of a list.
    is_numpy = has_numpy() and (is_number(one) or is_number(other))
    if is_numpy or not (_is_ordinary(one) and _is_ordinary(other)):
        refuse("compares", one, other)
    return False


def _is_ordinary(value: Any) -> bool:
    return value is None or is_number(value) or isinstance(value, (str, list, tuple, dict, *SETS))


def _are_equal_dicts(one: Any, other: Any) -> bool:
    if type(one) is not dict and type(other) is not dict:
        refuse("compares", one, other)
    if len(one) != len(other):
        return False
    return all(key in other and is_same(value, other[key]) for key, value in one.items())


def _text_order(one: Any, other: Any) -> int:
    for place in range(lesser(len(one), len(other))):
        if difference := code_at(one, place) - code_at(other, place):
            return int(difference)
    return len(one) - len(other)


def code_at(text: Any, place: int) -> Any:
    return text.code_at(place) if has_method(text, "code_at") else ord(text[place])


def _compare(comparison: Any, one: Any, other: Any) -> Any:
    if isinstance(one, SETS) and isinstance(other, SETS):
        small, large = (one, other) if comparison(0, 1) else (other, one)
        return comparison(len(one), len(other)) and small.issubset(large)
    if isinstance(one, str) and isinstance(other, str):
        return comparison(_text_order(one, other), 0)
    if not are_alike(one, other):
        refuse("compares", one, other)
    if whole_fields(one) and whole_fields(one) == whole_fields(other):
        return _compare_without_branches(comparison, one, other)
    for a, b in zip(one, other):  # noqa: B905
        if not is_same(a, b):
            return comparison(a, b)
    return comparison(len(one), len(other))


def _compare_without_branches(comparison: Any, one: Any, other: Any) -> Any:
    first = comparison(one[0], other[0])
    if len(one) == 1:
        return first
    rest = _compare_without_branches(comparison, one[1:], other[1:])
    return (first & (one[0] != other[0])) | (rest & (one[0] == other[0]))


def _stand_in_for(comparison: Any) -> None:
    @stands_for((operator, comparison.__name__))
    def compare(one: Any, other: Any) -> Any:
        return _compare(comparison, one, other)


for _comparison in (operator.lt, operator.le, operator.gt, operator.ge):
    _stand_in_for(_comparison)
