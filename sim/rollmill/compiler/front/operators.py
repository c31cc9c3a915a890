"""Python's operators, for every type of value."""

import operator
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from rollmill.compiler.front.branches import convert, spread
from rollmill.compiler.front.containers import length, record_method
from rollmill.compiler.front.context import LIBRARY, Context, Lazy
from rollmill.compiler.front.numbers import arithmetic, as_float, as_whole, number_type
from rollmill.compiler.front.tabulating import (
    MOST_ENTRIES,
    as_literal,
    constants_in,
    entries_for,
    is_constant,
    tabulate,
)
from rollmill.compiler.front.types import (
    ArrayView,
    Bool,
    Float,
    Int,
    List,
    OneOf,
    Transient,
    Tuple,
    Value,
    known,
    python_type,
)

_LONGEST_REPEAT = 4096
_MOST_GROWTHS = 6
_IN_PLACE: dict[object, str] = {
    (list, operator.add): "extend",
    (set, operator.or_): "update",
    (set, operator.sub): "difference_update",
}


def binary(t: Context, operation: Any, left: Value, right: Value) -> Value:
    return spread(t, partial(_binary, t, operation), left, right)


def _binary(t: Context, operation: Any, left: Value, right: Value) -> Value:
    both_known = left.is_known and right.is_known
    if not both_known and (result := arithmetic(t, operation, left, right)):
        return result
    if operation is operator.ne and not both_known:
        return negated(t, truth(t, _binary(t, operator.eq, left, right)))
    if operation is operator.eq and (result := _quick_equality(t, left, right)):
        return result
    if _is_for_a_table(operation, left, right) and not _keeps_growing(t, operation, left, right):
        return as_literal(t, tabulate(t, operation, left, right))
    if operation not in LIBRARY or any(_is_foreign(each) for each in (left, right)):
        t.refuse(f"uses {operation.__name__.rstrip('_')} on", left, right)
    return t.library(operation, left, right)


def _keeps_growing(t: Context, operation: Any, left: Value, right: Value) -> bool:
    """Tell whether joining texts here gives more of them pass after pass, as in a loop."""
    if operation is not operator.add or not (is_constant(left, str) and is_constant(right, str)):
        return False
    key = t.key("text")
    sizes = t.inferred.text_sizes.setdefault(key, set())
    sizes.add(entries_for(left, right))
    return len(sizes) > _MOST_GROWTHS or max(sizes) > MOST_ENTRIES


def _is_foreign(value: Value) -> bool:
    """Tell whether a value's operators are unknown here, as those of an array or a class are."""
    constants = constants_in(value)
    if constants and not is_constant(value):
        return True
    return any(isinstance(each, np.ndarray) for each in constants) or (
        python_type(value.type) is np.ndarray
    )


def _is_for_a_table(operation: Any, left: Value, right: Value) -> bool:
    sides = (left, right), (right, left)
    if any(constants_in(each) and not is_constant(each) for each in (left, right)):
        return False
    if left.is_known and right.is_known:
        return operation is not operator.mul or not any(
            is_constant(row, list) and is_constant(times, int) and times.constant > _LONGEST_REPEAT
            for row, times in sides
        )
    if _is_foreign(left) or _is_foreign(right):
        return False
    if any(is_constant(each, list, tuple, set, frozenset, dict) for each in (left, right)):
        return operation is operator.eq and entries_for(left, right) <= _LONGEST_REPEAT
    return any(is_constant(one) and entries_for(other) > 0 for one, other in sides)


def _quick_equality(t: Context, left: Value, right: Value) -> Value | None:
    """Compare texts by their codes, and see that a number is never equal to text or to None."""
    texts = [is_constant(each, str, type(None)) for each in (left, right)]
    if all(texts) and not (left.is_known and right.is_known):
        type_ = t.inferred.join(left.type, right.type)
        assert isinstance(type_, OneOf)
        if all(type(option.value) in (str, type(None)) for option in type_.options):
            codes = (convert(t, each, type_).ir for each in (left, right))
            return Value(Bool(), t.code.op("eq", *codes))
    other = right if texts[0] else left
    if any(texts) and python_type(other.type) in (int, float, bool, list, tuple, dict, set):
        return known(False)
    return None


def in_place(t: Context, operation: Any, target: Value, operand: Value) -> Value:
    def update(target: Value, operand: Value) -> Value:
        types = {type(each) for each in constants_in(target)} or {python_type(target.type)}
        if not any(issubclass(each, list | set | dict | np.ndarray) for each in types):
            return _binary(t, operation, target, operand)
        mutable = types.pop()
        is_set = python_type(operand.type) in (set, frozenset)
        if (
            constants_in(target)
            or (mutable, operation) not in _IN_PLACE
            or is_set < (mutable is set)
        ):
            t.refuse("changes in place a", target)
        name = _IN_PLACE[mutable, operation]
        t.call(known(record_method(target, name) or LIBRARY[list, name]), target, operand)
        return target

    return spread(t, update, target, operand)


def unary(t: Context, operation: Any, operand: Value) -> Value:
    def write(value: Value) -> Value:
        if is_constant(value):
            return as_literal(t, tabulate(t, operation, value))
        if number_type(value) is Float and operation is not operator.invert:
            negative = operation is operator.neg
            return Value(Float(), t.code.op("fneg", value.ir)) if negative else value
        if number_type(value) is Bool and t.inferred.has_numpy:
            t.bail("does arithmetic on a boolean, which NumPy treats in its own way")
        whole = as_whole(t, value).value
        if operation is operator.pos:
            return whole
        return _binary(t, operator.sub, known(-(operation is operator.invert)), whole)

    return spread(t, write, operand)


def truth(t: Context, tested: Value) -> Value:
    """Return a constant or a Bool."""

    def write(value: Value) -> Value:
        match value.type:
            case Bool():
                return value
            case Int():
                return _binary(t, operator.ne, value, known(0))
            case Float():
                return Value(Bool(), t.code.op("fne", as_float(t, value), 0.0))
            case List() | ArrayView() | Tuple() if python_type(value.type) is not np.ndarray:
                return truth(t, length(t, value))
        if value.is_known and isinstance(value.constant, Transient):
            if isinstance(value.constant, Lazy):
                t.refuse("tests the truth of a", value)
            return known(True)
        if not is_constant(value) and not all(map(callable, constants_in(value) or [None])):
            t.refuse("tests the truth of a", value)
        return tabulate(t, bool, value)

    return spread(t, write, tested)


def negated(t: Context, condition: Value) -> Value:
    if condition.is_known:
        return known(not condition.constant)
    return Value(Bool(), t.code.op("xor", condition.ir, True))


def identical(t: Context, one: Value, other: Value) -> Value:
    """Write `is`. Only for singletons does it not depend on where Python keeps things."""

    def write(left: Value, right: Value) -> Value:
        if not _is_singleton(right):
            left, right = right, left
        booleans = Bool in (number_type(left), number_type(right))
        if not _is_singleton(right) or (booleans and t.inferred.has_numpy and left.type == Bool()):
            t.refuse("uses `is` on", left, right)
        if left.is_known and right.is_known:
            return known(left.constant is right.constant)
        if constants_in(left) or isinstance(left.type, Bool):
            return tabulate(t, operator.is_, left, right)
        return known(False)

    return spread(t, write, one, other)


def _is_singleton(value: Value) -> bool:
    constants = constants_in(value)
    alone = (each is None or isinstance(each, bool | Enum | type) for each in constants)
    return bool(constants) and all(alone)
