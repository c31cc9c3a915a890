"""What the compiler understands of a class: where its methods come from, and what they may do.

Everything here is a question about Python's own objects. The answers are lists of what is known
to be safe, so a class that does anything else is left to Python. For example, a named tuple is
compared as a tuple only if no class among its bases defines a comparison.
"""

import abc
import collections
import enum
import functools
import typing
from collections.abc import Callable
from types import FunctionType
from typing import Any

from rollmill.usercode.sources import is_own

ABSENT: Any = object()
EXCEPTIONS = {Exception, ArithmeticError, AssertionError, IndexError, KeyError, LookupError}
EXCEPTIONS |= {NotImplementedError, OverflowError, RuntimeError, StopIteration, TypeError}
EXCEPTIONS |= {ValueError, ZeroDivisionError}
TEXT_METHODS = ("__str__", "__repr__", "__format__")

_ENUM_BASES = {enum.Enum, enum.IntEnum, enum.StrEnum, enum.ReprEnum, enum.Flag, enum.IntFlag}
_BASES = {object, abc.ABC, typing.Generic, typing.Protocol, list, BaseException, *EXCEPTIONS}
_METACLASSES = {type, abc.ABCMeta, enum.EnumType, type(typing.Protocol)}
# With these, even reading an attribute or dropping an object runs the user's code.
_HOOKS = ("__getattribute__", "__getattr__", "__del__", "__class__", "__set__", "__get__")
# Builtins may go round these in a subclass of theirs, and it differs between them which do.
_ACCESSORS = ("__iter__", "__len__", "__getitem__")
# No operator or builtin calls these, apart from those that make text.
_HARMLESS = {*TEXT_METHODS, "__init__", "__new__", "__post_init__", "__call__", "__replace__"}
_HARMLESS |= {"__init_subclass__", "__class_getitem__", "__annotate__", "__annotate_func__"}
_HARMLESS |= {"__getnewargs__", "__getstate__", "__setstate__", "__setattr__", "__delattr__"}
_HARMLESS |= {"__subclasshook__", "__enter__", "__exit__", "__copy__", "__deepcopy__"}
_COPY_HOOKS = ("__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__")
_COPY_HOOKS += ("__setstate__", "__getnewargs__", "__new__")  # type: ignore[assignment]

Answer = typing.TypeVar("Answer")


def _by_class(ask: Callable[[type], Answer]) -> Callable[[type], Answer]:
    return typing.cast(Callable[[type], Answer], functools.lru_cache(maxsize=1024)(ask))


@_by_class
def is_users(cls: type) -> bool:
    return is_own(cls)


@_by_class
def is_ours(cls: type) -> bool:
    """Tell whether a class is the compiler's or a prelude's."""
    return str(cls.__module__).startswith("rollmill.") and not is_own(cls)


@_by_class
def seen_as(cls: type) -> type:
    """Return the type that Python would have, where we have one of our classes."""
    return getattr(cls, "stands_for", cls) if is_ours(cls) else cls


def owner_of(cls: type, name: str, after: type | None = None) -> type | None:
    """Return the first of a class and its bases that defines a name, as `super(after)` would."""
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    return next((base for base in bases if name in vars(base)), None)


def class_attribute(cls: type, name: str, after: type | None = None) -> Any:
    """Return what a class or its bases hold under a name, without binding it. Else ABSENT."""
    owner = owner_of(cls, name, after)
    return vars(owner)[name] if owner else ABSENT


def is_generated(function: object) -> bool:
    """Tell whether `dataclass` wrote a function."""
    if not isinstance(function, FunctionType):
        return False
    if function.__name__ == "__repr__" and not is_own(function):
        function = getattr(function, "__wrapped__", function)
    return function.__code__.co_qualname.startswith("__create_fn__.")


def is_derived_comparison(function: object) -> bool:
    """Tell whether a function is one of those that `functools.total_ordering` adds."""
    is_there = isinstance(function, FunctionType) and function.__globals__ is vars(functools)
    return is_there and "_from_" in function.__code__.co_name  # type: ignore[attr-defined]


def written_method(cls: type, name: str) -> Any:
    """Return a method that the user or a prelude wrote. None if it is Python's own, or absent."""
    owner = owner_of(cls, name)
    if owner is None or not (is_users(owner) or is_ours(owner)):
        return None
    found = vars(owner)[name]
    function = found.__func__ if isinstance(found, staticmethod | classmethod) else found
    is_written = isinstance(function, FunctionType) and is_own(function)
    if is_generated(function) or (name == "__new__" and _makes_named_tuples(owner)):
        return None
    if is_written or is_derived_comparison(function) or is_ours(owner):
        return found
    # Enums, named tuples and protocols have library functions put into the class itself.
    is_furnished = issubclass(owner, enum.Enum) or getattr(owner, "_is_protocol", False)
    is_furnished |= _makes_named_tuples(owner) and isinstance(function, FunctionType)
    # So does the copy of a class whose instances would be hashed by their addresses.
    is_furnished |= name == "__hash__" and found is int
    return None if is_furnished or found is class_attribute(builtin_base(cls), name) else found


def _makes_named_tuples(cls: type) -> bool:
    make = getattr(vars(cls).get("__new__"), "__func__", vars(cls).get("__new__"))
    is_made = isinstance(make, FunctionType) and make.__code__.co_names == ("_tuple_new",)
    return is_made and "_fields" in vars(cls) and tuple in cls.__bases__


def is_named_tuple(cls: type) -> bool:
    return any(map(_makes_named_tuples, cls.__mro__))


def is_named_field(descriptor: object) -> bool:
    return type(descriptor) is collections._tuplegetter  # type: ignore[attr-defined]


def builtin_base(cls: type) -> type:
    """Return the builtin type whose value an instance has, which is `object` for most classes."""
    return next((base for base in (tuple, list, int, str) if issubclass(cls, base)), object)


@_by_class
def is_understood(cls: type) -> bool:
    """Tell whether the compiler knows all that can happen to instances of a user's class."""
    allowed = set(_BASES)
    if issubclass(cls, enum.Enum):
        allowed |= {*_ENUM_BASES, int, str}
    elif is_named_tuple(cls):
        allowed.add(tuple)
    hooks = _HOOKS + (_ACCESSORS if builtin_base(cls) is not object else ())
    own_bases = [base for base in cls.__mro__ if base not in allowed]
    return (
        type(cls) in _METACLASSES
        and all(map(is_users, own_bases))
        and not any(name in vars(base) for base in own_bases for name in hooks)
    )


def has_ordinary_metaclass(cls: type) -> bool:
    return type(cls) in _METACLASSES


@_by_class
def is_plain_class(cls: type) -> bool:
    """Tell whether no operator or builtin runs the user's code on a class's instances."""
    if not (is_users(cls) and is_understood(cls)) or issubclass(cls, list | BaseException):
        return False
    names = {name for base in cls.__mro__ if is_users(base) for name in vars(base)}
    special = (name for name in names - _HARMLESS if name.startswith("__") and name.endswith("__"))
    fields = getattr(cls, "__dataclass_fields__", ())
    return not any(callable(written_method(cls, name)) for name in special) and not any(
        isinstance(class_attribute(cls, name), property) for name in fields
    )


@_by_class
def has_written_text(cls: type) -> bool:
    return is_users(cls) and any(written_method(cls, name) for name in TEXT_METHODS)


def has_ordinary_copies(cls: type) -> bool:
    """Tell whether `copy` makes a new instance and sets its attributes, and does no more."""
    is_bare = builtin_base(cls) is object and not issubclass(cls, enum.Enum | BaseException)
    hooks = (written_method(cls, name) for name in _COPY_HOOKS)
    is_written = any(isinstance(hook, staticmethod) or (hook and is_own(hook)) for hook in hooks)
    return is_users(cls) and is_understood(cls) and is_bare and not is_written
