"""Special methods: finding the one that an operator or a builtin would call, if it is not built in.

`hand < other` calls the `__lt__` that the user wrote, or the prelude's stand-in for the one that
`dataclass` wrote. If there is neither, a named tuple is compared as its `underlying` tuple.
"""

import dataclasses
from functools import partial
from typing import Any

from rollmill.compiler.front import classes
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.constants import constants_in
from rollmill.compiler.front.context import LIBRARY, RAISES, Context
from rollmill.compiler.front.numbers import Whole, as_whole, number_type
from rollmill.compiler.front.objects import read_field
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import Instance, Placeholder, Tuple, Value, known, python_type

# The field of an instance of a subclass of `list` that holds its items.
ITEMS = ".items"
_COPIES: dict[type, Any] = {tuple: tuple, list: list, int: int.__int__, str: str.__str__}


def class_of(value: Value) -> type | None:
    """Return a value's class if that is the user's or a prelude's. `spread` must have split it."""
    match value.type:
        case Instance(_, cls) | Tuple(record=type() as cls):
            return cls
    first = constants_in(value)[:1]
    if not first or isinstance(first[0], Placeholder):
        return None
    return type(first[0]) if classes.is_users(type(first[0])) else None


def users_class_of(t: Context, value: Value) -> type | None:
    """Return a value's class if the user wrote it, and bail out unless it is understood."""
    cls = class_of(value)
    if cls is None or classes.is_ours(cls):
        return None
    if not classes.is_understood(cls):
        t.bail(f"uses the class {cls.__name__}, which has an unusual base or hook")
    return cls


def method_in(cls: type, name: str, after: type | None = None) -> Any:
    """Return a function that can be compiled for a class's method, or None if it is built in."""
    owner = classes.owner_of(cls, name, after)
    if owner and classes.is_generated(vars(owner)[name]):
        has_stand_in = classes.is_users(owner) and (dataclasses, name) in LIBRARY
        return partial(LIBRARY[dataclasses, name], owner) if has_stand_in else None
    return classes.written_method(owner, name) if owner else None


def special_method(t: Context, value: Value, name: str) -> Any:
    cls = users_class_of(t, value) or class_of(value)
    method = method_in(cls, name) if cls else None
    if isinstance(method, staticmethod | classmethod | property):
        t.refuse(f"uses an unusual {name} of a", value)
    return method


def call_special(t: Context, value: Value, name: str, *arguments: Value) -> Value | None:
    method = special_method(t, value, name)
    return None if method is None else t.call(known(method), value, *arguments)


def of_type(t: Context, result: Value, *types: type) -> Value:
    """Bail out unless what a special method returned has one of the types that Python wants."""
    return spread(
        t, lambda each: each if python_type(each.type) in types else t.bail(RAISES), result
    )


def underlying(t: Context, value: Value) -> Value:
    """Return the tuple, list, number or text that an instance of a builtin's subclass also is."""
    cls = users_class_of(t, value)
    base = classes.builtin_base(cls) if cls else object
    if base is object:
        return value
    if isinstance(value.type, Instance):
        return read_field(t, value, ITEMS)
    if isinstance(value.type, Tuple):
        return Value(Tuple(value.type.items), value.ir)
    return tabulate(t, _COPIES[base], value, shallow=True)


def as_index(t: Context, value: Value) -> Whole:
    """Return a whole number as `operator.index` does."""
    if number_type(value) or not (cls := users_class_of(t, value)):
        return as_whole(t, value)
    given = None if issubclass(cls, int) else call_special(t, value, "__index__")
    return as_whole(t, of_type(t, given, int) if given else underlying(t, value))
