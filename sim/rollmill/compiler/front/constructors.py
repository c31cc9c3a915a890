"""Calling a class: making an instance, and running its `__init__`."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from enum import Enum
from types import MemberDescriptorType
from typing import Any

from rollmill.compiler.front import classes
from rollmill.compiler.front.attributes import set_attribute
from rollmill.compiler.front.constants import is_real_constant
from rollmill.compiler.front.containers import make_tuple
from rollmill.compiler.front.context import LIBRARY, RAISES, Context, Intrinsic
from rollmill.compiler.front.lists import list_of
from rollmill.compiler.front.memory import pack_tuple
from rollmill.compiler.front.methods import ITEMS, method_in, of_type
from rollmill.compiler.front.objects import new_object, read_field, store_field
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import NONE, Instance, Value, known

Keywords = Mapping[str, Value]


def construct(t: Context, cls: type, given: Sequence[Value], keywords: Keywords) -> Value:
    if classes.is_ours(cls):
        if dataclasses.is_dataclass(cls):
            return pack_tuple(t, given, cls)
    elif not classes.is_understood(cls):
        t.bail(f"uses the class {cls.__name__}, which has an unusual base or hook")
    elif issubclass(cls, Enum):
        return _member(t, cls, given, keywords)
    elif classes.written_method(cls, "__new__"):
        t.bail(f"uses the class {cls.__name__}, which has its own __new__")
    elif issubclass(cls, tuple):
        return _named_tuple(t, cls, given, keywords)
    if inspect.isabstract(cls) or vars(cls).get("_is_protocol"):
        t.bail(RAISES)
    made = new_object(t, cls)
    if issubclass(cls, list):
        store_field(t, made, ITEMS, list_of(t, []))
    if issubclass(cls, BaseException):
        store_field(t, made, "args", make_tuple(t, list(given)))
    initialize(t, made, None, given, keywords)
    return made


def initialize(
    t: Context, made: Value, after: type | None, given: Sequence[Value], keywords: Keywords
) -> Value:
    """Run the `__init__` of an object's class, or for `super`, the next after another class's."""
    assert isinstance(made.type, Instance)
    cls = made.type.cls
    owner = classes.owner_of(cls, "__init__", after)
    if method := method_in(cls, "__init__", after):
        return of_type(t, t.call(known(method), made, *given, keywords=keywords), type(None))
    if keywords or (given and not issubclass(cls, list | BaseException)):
        t.bail(RAISES)
    if issubclass(cls, list):
        t.library((list, "clear"), items := read_field(t, made, ITEMS))
        t.library((list, "extend"), items, *given or [known(())])
    elif issubclass(cls, BaseException):
        store_field(t, made, "args", make_tuple(t, list(given)))
    elif owner is not object and any("__init__" in vars(base) for base in _after(cls, owner)):
        t.bail(f"uses the class {cls.__name__}, which inherits __init__ through a protocol")
    return NONE


def _after(cls: type, owner: type | None) -> Sequence[type]:
    return [base for base in cls.__mro__[cls.__mro__.index(owner) + 1 :] if base is not object]


def _member(t: Context, cls: type[Enum], given: Sequence[Value], keywords: Keywords) -> Value:
    if keywords or len(given) != 1 or classes.written_method(cls, "_missing_"):
        t.bail(f"looks up a member of {cls.__name__} in an unusual way")
    return t.library((Enum, "member"), known(cls), *given)


def _named_tuple(t: Context, cls: Any, given: Sequence[Value], keywords: Keywords) -> Value:
    if classes.written_method(cls, "__init__"):
        t.bail(f"uses the class {cls.__name__}, which is a named tuple with its own __init__")
    bound = _bound(t, cls.__new__, given, keywords)
    defaults = dict(zip(cls._fields[::-1], (cls.__new__.__defaults__ or ())[::-1], strict=False))
    items = [bound[name] if name in bound else known(defaults[name]) for name in cls._fields]
    if t.code.only_constants and all(map(is_real_constant, items)):
        return tabulate(t, cls, *items, shallow=True)
    return pack_tuple(t, items, cls)


def _bound(t: Context, method: Any, given: Sequence[Value], keywords: Keywords) -> dict[str, Value]:
    """Match arguments to the parameters of a method that has no source, but for the first."""
    code = method.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    positional = names[: code.co_argcount - 1]
    required = set(positional[: len(positional) - len(method.__defaults__ or ())])
    required |= set(names[len(positional) :]) - set(method.__kwdefaults__ or ())
    bound = dict(zip(positional, given, strict=False))
    if len(given) > len(positional) or not set(names).difference(bound).issuperset(keywords):
        t.bail(RAISES)
    return bound | dict(keywords) if required <= {*bound, *keywords} else t.bail(RAISES)


def _initialize_dataclass(
    t: Context, cls: Value, made: Value, /, *given: Value, **named: Value
) -> Value:
    """Do what the `__init__` that `dataclass` wrote for `cls` does."""
    owner = cls.constant
    method, fields = vars(owner)["__init__"], dataclasses.fields(owner)
    bound = _bound(t, method, given, named)

    def value_of(field: dataclasses.Field[Any]) -> Value | None:
        if field.name in bound:
            return bound[field.name]
        if callable(field.default_factory) and not _is_missing(field.default_factory):
            return t.call(known(field.default_factory))
        is_slot = isinstance(vars(owner).get(field.name), MemberDescriptorType)
        is_used = (field.init or is_slot) and not _is_missing(field.default)
        return known(field.default) if is_used else None

    for field in fields:
        if value := value_of(field):
            set_attribute(t, made, field.name, value, is_direct=owner.__dataclass_params__.frozen)
    if "__post_init__" in method.__code__.co_names:
        extra = (each for each in owner.__dataclass_fields__.values() if each not in fields)
        passed = [value_of(each) for each in extra if each.name in method.__code__.co_varnames]
        t.library((dataclasses, "post init"), made, *(each for each in passed if each))
    return NONE


def _is_missing(default: object) -> bool:
    """A class that has been copied has its own copy of `MISSING`."""
    return type(default) is type(dataclasses.MISSING)


LIBRARY[dataclasses, "__init__"] = Intrinsic(_initialize_dataclass, splits_unions=False)
