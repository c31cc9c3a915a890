"""`is`, which is compiled only where it does not depend on where Python keeps things.

Lists and objects that are made while running have addresses. `None`, members of enums and the
user's constant objects are told apart by their place in a table. Equal numbers, texts or tuples
may or may not be one object in Python, so asking which is left to it.
"""

import operator
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, NotImplementedType

from rollmill.compiler.front import classes
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.constants import constants_in
from rollmill.compiler.front.context import LIBRARY, Context
from rollmill.compiler.front.numbers import number_type
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import (
    Bool,
    Instance,
    Int,
    List,
    Placeholder,
    Tuple,
    Value,
    known,
    python_type,
)


def identical(t: Context, one: Value, other: Value) -> Value:
    if one.is_known and other.is_known and other.constant is None:
        return known(one.constant is None)
    return spread(t, partial(_identical, t), one, other)


def _identical(t: Context, left: Value, right: Value) -> Value:
    if not _has_identity(right):
        left, right = right, left
    if _has_identity(right):
        are_booleans = number_type(left) is Bool and python_type(right.type) is not NoneType
        if are_booleans and t.inferred.has_numpy and t.frame.is_own:
            t.refuse("uses `is` on what may be NumPy's", left)
        if any(isinstance(each, Placeholder) for each in constants_in(left)):
            return known(False)
        if left.is_known and right.is_known:
            return known(left.constant is right.constant)
        if constants_in(left) or isinstance(left.type, Bool):
            return tabulate(t, operator.is_, left, right, shallow=True)
        return known(False)
    addresses = [address_of(t, each) for each in (left, right)]
    if addresses[0] and addresses[1]:
        return Value(Bool(), t.code.op("eq", addresses[0].ir, addresses[1].ir))
    types = [python_type(each.type) for each in (left, right)]
    if not any(addresses) and (object in types or types[0] is types[1]):
        t.refuse("uses `is` on", left, right)
    return known(False)


def _has_identity(value: Value) -> bool:
    """Tell whether compiled code tells a value from its equals as Python does, with no address."""
    if isinstance(value.type, Bool):
        return True
    constants = constants_in(value)
    return bool(constants) and all(map(_is_unique, constants))


def _is_unique(constant: object) -> bool:
    if isinstance(constant, NoneType | bool | Enum | type | NotImplementedType | FunctionType):
        return True
    if isinstance(constant, BuiltinFunctionType):
        return isinstance(constant.__self__, ModuleType)
    is_users = classes.is_users(type(constant)) and not isinstance(constant, tuple)
    return is_users or type(constant) is object


def address_of(t: Context, value: Value) -> Value | None:
    """Return a number that only one list, set, dict or object has, if it was made while running."""
    if isinstance(value.type, Tuple) and value.type.record:
        bases = python_type(value.type).__mro__
        key = next(((base, "identity") for base in bases if (base, "identity") in LIBRARY), None)
        return address_of(t, t.library(key, value)) if key else None
    if not isinstance(value.type, List | Instance):
        return None
    return Value(Int(), t.code.op("identity", value.ir))
