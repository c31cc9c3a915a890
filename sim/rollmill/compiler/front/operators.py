"""Python's operators, for every kind of value.

An operation is tried, in turn, as machine arithmetic, as a table that Python works out beforehand,
through the special methods of its operands, and in the prelude.
"""

import operator
from collections import deque
from collections.abc import Callable, Sequence
from enum import Flag
from functools import partial
from logging import Logger
from numbers import Number
from types import MethodType, NoneType
from typing import Any, TypeAlias

import numpy as np

from rollmill.compiler.front import classes, texts
from rollmill.compiler.front.branches import convert, spread
from rollmill.compiler.front.constants import (
    constants_in,
    has_inert_constants,
    is_constant,
    is_table,
)
from rollmill.compiler.front.containers import length
from rollmill.compiler.front.context import LIBRARY, Context
from rollmill.compiler.front.identity import identical
from rollmill.compiler.front.methods import (
    call_special,
    class_of,
    of_type,
    special_method,
    underlying,
    users_class_of,
)
from rollmill.compiler.front.numbers import (
    COMPARISONS,
    arithmetic,
    as_float,
    as_whole,
    check_booleans,
    number_type,
)
from rollmill.compiler.front.tabulating import MOST_ENTRIES, as_literal, entries_for, tabulate
from rollmill.compiler.front.types import (
    ArrayView,
    Bool,
    ConstantChoice,
    Fields,
    Float,
    Int,
    List,
    Transient,
    Value,
    known,
    python_type,
)

Attempt: TypeAlias = Callable[[], Value | None]

_LONGEST_REPEAT = 4096
# These never fail on whole numbers.
_TOTAL = {operator.add, operator.sub, operator.mul, *COMPARISONS}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_ROUTINES = (MethodType, partial, np.ufunc, Logger)
_MUTABLE = (list, set, dict, deque, np.ndarray)


def _name_of(operation: Any) -> str:
    return str(operation.__name__).rstrip("_")


def binary(t: Context, operation: Any, left: Value, right: Value) -> Value:
    return spread(t, partial(_binary, t, operation), left, right)


def _binary(t: Context, operation: Any, left: Value, right: Value) -> Value:
    if t.inferred.has_numpy:
        check_booleans(t, operation, left, right)
    are_known = left.is_known and right.is_known
    if are_known and operation in _TOTAL and _is_small(left.constant) and _is_small(right.constant):
        return known(operation(left.constant, right.constant))
    if not are_known and (result := arithmetic(t, operation, left, right)):
        return result
    if result := texts.operate(t, operation, left, right):
        return result
    if operation in (operator.eq, operator.ne) and (result := _quick_equality(t, left, right)):
        return result if operation is operator.eq else negated(t, result)
    if _is_for_a_table(t, operation, left, right):
        is_moved = operation in (operator.add, operator.mul)
        return as_literal(t, tabulate(t, operation, left, right, shallow=is_moved))
    if np.ndarray in (python_type(left.type), python_type(right.type)):
        return t.library((np.ndarray, "operate"), known(operation), left, right)
    if class_of(left) or class_of(right):
        last_resort = partial(_last_resort, t, operation, left, right)
        return _first_result(t, _attempts(t, operation, left, right), last_resort)
    return _in_prelude(t, operation, left, right)


def _is_small(constant: object) -> bool:
    return type(constant) is int and abs(constant) < 2**30


def _is_for_a_table(t: Context, operation: Any, left: Value, right: Value) -> bool:
    sides = (left, right), (right, left)
    are_lists = any(is_constant(each, list, tuple) for each in (left, right))
    is_moved = are_lists and operation in (operator.add, operator.mul)
    if not all(is_constant(v) if is_moved else has_inert_constants(v) for v in (left, right)):
        return False
    if operation is operator.pow and t.inferred.has_numpy and t.frame.is_own:
        return left.is_known and right.is_known and number_type(right) is not None
    if left.is_known and right.is_known:
        return operation is not operator.mul or not any(
            is_constant(row, list) and is_constant(times, int) and times.constant > _LONGEST_REPEAT
            for row, times in sides
        )
    if any(is_constant(each, np.ndarray) for each in (left, right)):
        return False
    if any(is_constant(each, list, tuple, set, frozenset, dict) for each in (left, right)):
        is_numpy = t.inferred.has_numpy and any(map(number_type, (left, right)))
        return (
            operation in COMPARISONS and entries_for(left, right) <= MOST_ENTRIES and not is_numpy
        )
    if class_of(left) or class_of(right):
        return entries_for(left, right) <= MOST_ENTRIES
    return any(is_constant(one) and entries_for(other) > 0 for one, other in sides)


def _quick_equality(t: Context, left: Value, right: Value) -> Value | None:
    """Compare texts by their codes, and see that a number is never equal to text or to None."""
    if left.is_known and right.is_known:
        return None
    are_texts = [_is_constant_text(each) for each in (left, right)]
    if all(are_texts):
        type_ = t.inferred.join(left.type, right.type)
        return Value(Bool(), t.code.op("eq", *(convert(t, v, type_).ir for v in (left, right))))
    other = right if are_texts[0] else left
    if any(are_texts) and python_type(other.type) in (int, float, bool, list, tuple, dict, set):
        return known(False)
    return None


def _is_constant_text(value: Value) -> bool:
    options = value.type.samples if isinstance(value.type, ConstantChoice) else [value.type]
    return bool(constants_in(value)) and all(type(o.value) in (str, NoneType) for o in options)  # type: ignore[union-attr]


def _attempts(t: Context, operation: Any, left: Value, right: Value) -> list[Attempt]:
    """Return the methods that Python would try, in its order."""
    name, is_comparison = _name_of(operation), operation in COMPARISONS
    mirrored = _MIRRORED[name] if is_comparison else f"r{name}"
    one, other = python_type(left.type), python_type(right.type)
    if t.inferred.has_numpy and number_type(left) and issubclass(other, tuple | list):
        t.refuse("may hand NumPy a", right)
    attempts: list[Attempt] = [partial(_try, t, operation, name, left, right, False)]
    if is_comparison or one is not other:
        attempts.append(partial(_try, t, operation, mirrored, right, left, True))
    if one is not other and one is not object and issubclass(other, one):
        methods = (classes.class_attribute(each, f"__{mirrored}__") for each in (one, other))
        if is_comparison or operator.is_not(*methods):
            attempts.reverse()
    return attempts


def _try(
    t: Context, operation: Any, name: str, one: Value, other: Value, is_mirrored: bool
) -> Value | None:
    if result := call_special(t, one, f"__{name}__", other):
        return result
    base = python_type(one.type)
    is_bare = class_of(one) and classes.builtin_base(class_of(one) or object) is object
    if name == "ne" and is_bare and (result := call_special(t, one, "__eq__", other)):
        return spread(t, lambda r: r if _is_refusal(r) else negated(t, truth(t, r)), result)
    # A builtin's own method takes its like. Joining and repeating come last, after all methods.
    likes = (Number, tuple, list, str) if operation in COMPARISONS else (Number,)
    if any(issubclass(base, like) and issubclass(python_type(other.type), like) for like in likes):
        return _built_in(t, operation, *((other, one) if is_mirrored else (one, other)))
    return None


def _is_refusal(result: Value) -> bool:
    return result.is_known and result.constant is NotImplemented


def _first_result(t: Context, attempts: Sequence[Attempt], otherwise: Callable[[], Value]) -> Value:
    if not attempts:
        return otherwise()
    result = attempts[0]() or known(NotImplemented)
    rest = partial(_first_result, t, attempts[1:], otherwise)
    return spread(t, lambda each: rest() if _is_refusal(each) else each, result)


def _last_resort(t: Context, operation: Any, left: Value, right: Value) -> Value:
    """A method that has declined still hides that of the builtin which its class derives from."""
    name = _name_of(operation)
    mirrored = _MIRRORED.get(name, f"r{name}")
    hides = [
        special_method(t, value, f"__{method}__")
        and classes.builtin_base(python_type(value.type)) is not object
        for value, method in ((left, name), (right, mirrored))
    ]
    if all(hides) if operation in (operator.eq, operator.ne) else any(hides):
        t.bail(f"uses {name} where each method returns NotImplemented")
    return _built_in(t, operation, left, right)


def _built_in(t: Context, operation: Any, left: Value, right: Value) -> Value:
    """Do what Python does where no method of the user's has a say."""
    if _is_flag(left) or _is_flag(right):
        t.refuse(f"uses {_name_of(operation)} on", left, right)
    one, other = underlying(t, left), underlying(t, right)
    if not (users_class_of(t, one) or users_class_of(t, other)):
        return (_in_prelude if (one, other) == (left, right) else binary)(t, operation, one, other)
    if operation not in (operator.eq, operator.ne):
        t.refuse(f"uses {_name_of(operation)} on", left, right)
    for each in (one, other):
        if constants_in(each) and not (class_of(each) or is_constant(each)):
            t.refuse("compares", left, right)
    is_same = identical(t, one, other) if class_of(one) is class_of(other) else known(False)
    return is_same if operation is operator.eq else negated(t, is_same)


def _is_flag(value: Value) -> bool:
    """A flag's operators are written in `enum`, and are compiled only as tables."""
    return issubclass(python_type(value.type), Flag)


def _in_prelude(t: Context, operation: Any, left: Value, right: Value) -> Value:
    if operation is operator.ne:
        return negated(t, truth(t, _in_prelude(t, operator.eq, left, right)))
    is_foreign = any(constants_in(each) and not is_constant(each) for each in (left, right))
    if (operator, operation.__name__) not in LIBRARY or is_foreign:
        t.refuse(f"uses {_name_of(operation)} on", left, right)
    return t.library((operator, operation.__name__), left, right)


def in_place(t: Context, operation: Any, target: Value, operand: Value) -> Value:
    name = _name_of(operation)

    def built_in(target: Value, operand: Value) -> Value:
        constants = constants_in(target)
        is_fields = isinstance(target.type, Fields)
        if is_fields or any(isinstance(each, _MUTABLE) or is_table(each) for each in constants):
            t.refuse("changes in place a constant or a", target)
        if not issubclass(python_type(target.type), list):
            return _binary(t, operation, target, operand)
        has_say = special_method(t, target, f"__{name}__") or special_method(
            t, operand, f"__r{name}__"
        )
        if has_say or python_type(operand.type) is np.ndarray or name not in ("add", "mul"):
            t.refuse("changes in place a", target)
        t.library((list, "extend" if name == "add" else "repeat"), underlying(t, target), operand)
        return target

    def update(target: Value, operand: Value) -> Value:
        attempt = partial(call_special, t, target, f"__i{name}__", operand)
        return _first_result(t, [attempt], partial(built_in, target, operand))

    return spread(t, update, target, operand)


def unary(t: Context, operation: Any, operand: Value) -> Value:
    def write(value: Value) -> Value:
        check_booleans(t, operation, value)
        if is_constant(value) and has_inert_constants(value):
            return as_literal(t, tabulate(t, operation, value))
        if result := call_special(t, value, f"__{operation.__name__}__"):
            return result
        if number_type(value) is Float and operation is not operator.invert:
            negative = operation is operator.neg
            return Value(Float(), t.code.op("fneg", value.ir)) if negative else value
        whole = as_whole(t, value if _is_flag(value) else underlying(t, value)).value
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
        if value.is_known and isinstance(value.constant, Transient):
            return known(True)
        if is_constant(value):
            return tabulate(t, bool, value, shallow=True)
        if result := call_special(t, value, "__bool__"):
            return of_type(t, result, bool)
        is_sized = isinstance(value.type, List | ArrayView | Fields)
        if is_sized or python_type(value.type) is tuple or special_method(t, value, "__len__"):
            return truth(t, length(t, value))
        is_routine = all(isinstance(each, _ROUTINES) for each in constants_in(value) or [None])
        if not (class_of(value) or is_routine) or _is_flag(value):
            t.refuse("tests the truth of a", value)
        inner = underlying(t, value)
        return known(True) if inner == value else truth(t, inner)

    if tested.is_known and type(tested.constant) is bool:
        return tested
    return spread(t, write, tested)


def negated(t: Context, condition: Value) -> Value:
    if condition.is_known:
        return known(not condition.constant)
    return Value(Bool(), t.code.op("xor", condition.ir, True))
