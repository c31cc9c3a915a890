"""Copying the user's classes and their instances, so that their methods run as steps do."""

import abc
import contextlib
import typing
from collections import Counter, OrderedDict, defaultdict, deque
from enum import Enum, EnumType
from types import CellType, FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import TYPE_CHECKING, Any

from rollmill.solver.equality import is_record
from rollmill.solver.limits import Obstacle
from rollmill.solver.objects import (
    PLAIN_BASES,
    CopiedClass,
    put_together,
    taken_apart,
    users_object_apart,
    users_object_together,
)
from rollmill.solver.reading.library import module_of
from rollmill.usercode.sources import is_own

if TYPE_CHECKING:
    from rollmill.solver.reading.world import World

# With these a class could behave otherwise when copied.
_HOOKS = {"__del__", "__getattr__", "__getattribute__", "__reduce__", "__reduce_ex__"}
_HOOKS |= {"__getstate__", "__setstate__", "__new__", "__init_subclass__", "__set_name__"}
_HOOKS |= {"__getnewargs__", "__setattr__"}
# Any other special method may break a law that a short cut relies on, such as a + b == b + a.
_LAWFUL = {"__init__", "__post_init__", "__repr__", "__str__", "__format__", "__call__"}
_LAWFUL |= {"__len__", "__iter__", "__next__", "__getitem__", "__setitem__", "__contains__"}
_DATACLASS = ("__dataclass_fields__", "__dataclass_params__", "__abstractmethods__")
_UNUSED = (
    *("__annot", "__orig_bases__", "__slotnames__", "_abc_", "__subclasshook__"),
    *("__parameters__", "__protocol_attrs__", "__non_callable_proto"),
    *("__classcell__", "__classdictcell__"),
)
# These bases only declare an interface.
_INTERFACES: tuple[object, ...] = (abc.ABC, typing.Generic, typing.Protocol)
# A class may derive from these if it overrides nothing of theirs.
_LIBRARY_BASES = (Counter, OrderedDict, defaultdict, deque)


def base_of(kind: type) -> type:
    """Return the first class that a user's class derives from and that is not the user's."""
    if type(kind) is CopiedClass:
        return next(each for each in kind.__mro__ if type(each) is not CopiedClass)
    return next(each for each in kind.__mro__ if not is_own(each) and each not in _INTERFACES)


class ClassCopier:
    def __init__(self, world: "World") -> None:
        self._world = world

    def instance(self, value: Any) -> Any:
        world, base = self._world, base_of(type(value))
        world.copy(type(value))
        world.holds_functions |= isinstance(value, defaultdict)
        if base in PLAIN_BASES and base is not type(value):
            copy = users_object_together(world.copy(users_object_apart(value, base)))
        else:
            copy = put_together(world.copy(taken_apart(value)))
        if not is_record(copy):
            world.watch_object(copy)
        return copy

    def kind(self, original: type) -> type:
        members = {key: each for key, each in vars(original).items() if not key.startswith(_UNUSED)}
        methods = {key for key, each in members.items() if _is_users_method(each)}
        if not is_own(original) or _HOOKS & methods or not _is_plain(original, methods):
            raise Obstacle(f"it uses the class {original.__name__}")
        self._world.overrides_operators |= any(
            name.startswith("__") and name not in _LAWFUL for name in methods
        )
        self._world.overrides_equality |= "__eq__" in methods
        if isinstance(original, EnumType):
            return self._enum(original, methods)
        slots = {"__slots__": members["__slots__"]} if "__slots__" in members else {}
        bases = tuple(
            self._world.copy(each) for each in original.__bases__ if each not in _INTERFACES
        )
        copy = self._world.keep(original, CopiedClass(original.__name__, bases, slots))
        for key, member in members.items():
            is_ours = isinstance(member, GetSetDescriptorType | MemberDescriptorType)
            if not is_ours and not (key == "__init__" and module_of(member) == "typing"):
                with contextlib.suppress(AttributeError):
                    type.__setattr__(copy, key, self._member(key, member))
        return copy  # type: ignore[no-any-return]

    def _enum(self, original: Any, methods: set[str]) -> type:
        world = self._world
        bases = tuple(world.copy(each) if is_own(each) else each for each in original.__bases__)
        if any(_is_users_method(vars(base).get("__init__")) for base in original.__mro__[1:]):
            raise Obstacle(f"it uses the class {original.__name__}")
        body = EnumType.__prepare__(original.__name__, bases)
        for name, member in original.__members__.items():
            body[name] = world.copy(member._value_)
        copy = world.keep(original, EnumType(original.__name__, bases, body))
        for name, member in original.__members__.items():
            world.keep(member, copy[name])
        for name, member in original.__members__.items():
            added = {key: each for key, each in vars(member).items() if key not in vars(copy[name])}
            vars(copy[name]).update(world.copy(added))
            world.watch(vars(copy[name]))
        for key, member in vars(original).items():
            if key in methods or key not in vars(copy):
                type.__setattr__(copy, key, self._member(key, member))
        return copy  # type: ignore[no-any-return]

    def _member(self, key: str, member: Any) -> Any:
        world = self._world
        if isinstance(member, staticmethod | classmethod) and type(member.__func__) is FunctionType:
            return type(member)(self._member(key, member.__func__))
        if isinstance(member, property) and _is_users_method(member):
            parts: Any = (member.fget, member.fset, member.fdel)
            get, put, delete = (part and world.method(key, part, True) for part in parts)
            return property(get, put, delete)
        if _is_users_method(member):
            return world.method(key, member, is_property=False)
        if key in ("__init__", "__new__") and type(member) is FunctionType:
            return self._generated(member)
        generated = callable(member) or hasattr(member, "__get__") or key in _DATACLASS
        is_kept = generated and module_of(member) != "functools"
        return member if is_kept and not isinstance(member, type) else world.copy(member)

    def _generated(self, function: FunctionType) -> FunctionType:
        """Copy what `dataclass` or `namedtuple` wrote, with its defaults and default factories."""

        def own(value: object) -> object:
            return value if module_of(value) == "dataclasses" else self._world.copy(value)

        cells = tuple(CellType(own(cell.cell_contents)) for cell in function.__closure__ or ())
        defaults = tuple(map(own, function.__defaults__ or ()))
        copy = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
        copy.__kwdefaults__ = {key: own(x) for key, x in (function.__kwdefaults__ or {}).items()}
        return copy


def _is_plain(kind: type, methods: set[str]) -> bool:
    """Tell whether a class is built only from parts whose behaviour the solver knows."""
    if type(kind) is EnumType:
        return True
    if isinstance(kind, abc.ABCMeta):
        is_claimed = vars(abc)["_get_dump"](kind)[0] or "__subclasshook__" in methods
        if is_claimed or vars(kind).get("_is_runtime_protocol"):
            return False
    base = base_of(kind)
    is_known = base in PLAIN_BASES or issubclass(base, Exception)
    is_known |= base in _LIBRARY_BASES and not any(hasattr(base, name) for name in methods)
    return is_known and not is_own(type(kind)) and not issubclass(base, Enum)


def _is_users_method(member: Any) -> bool:
    """Tell the user's code from what `dataclass`, `namedtuple` and `Enum` write."""
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    if not isinstance(function, FunctionType):
        return False
    return function.__code__.co_filename != "<string>" and is_own(function)
