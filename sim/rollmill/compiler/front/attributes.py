"""Reading and setting attributes, in the order in which Python looks for them.

A property comes first, then the object's own attributes, then those of its class. A method is not
bound at once: `card.beats` is a `Method`, which is looked up for each class that `card` can have
when it is called.
"""

import dataclasses
import functools
from enum import Enum
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, ClassVar

from rollmill.compiler.front import classes, objects
from rollmill.compiler.front.branches import either, spread
from rollmill.compiler.front.classes import ABSENT, class_attribute
from rollmill.compiler.front.constants import constants_in, is_constant, is_table
from rollmill.compiler.front.containers import get_item
from rollmill.compiler.front.context import LIBRARY, RAISES, Context, Intrinsic
from rollmill.compiler.front.inference import members_of
from rollmill.compiler.front.memory import field_of, pack_tuple
from rollmill.compiler.front.methods import class_of, method_in, underlying, users_class_of
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import (
    ConstantChoice,
    Instance,
    Known,
    Placeholder,
    Site,
    Transient,
    Tuple,
    Type,
    Value,
    known,
    python_type,
)
from rollmill.usercode.sources import is_own

CACHED = type(functools.cache(print))
_NAMES = ("__name__", "__qualname__", "__doc__", "__members__", "__match_args__")


@dataclasses.dataclass(eq=False)
class Method(Transient):
    stands_for: ClassVar[type] = MethodType
    owner: Value
    name: str
    site: Site | None = None
    # For `super()`, the class after which to look.
    after: type | None = None


@dataclasses.dataclass(eq=False)
class Super(Transient):
    stands_for: ClassVar[type] = super
    owner: Value
    after: type


def attribute(t: Context, whole: Value, name: str, is_called: bool = False) -> Value:
    if whole.is_known and isinstance(proxy := whole.constant, Super):
        return spread(t, lambda owner: _inherited(t, owner, name, proxy.after), proxy.owner)
    if not any(_has_method(member, name) for member in members_of(whole.type)):
        return spread(t, lambda owner: data_attribute(t, owner, name), whole)
    site = None if is_called else t.site("method")
    if site is None or site.is_constant:
        return known(Method(whole, name, site))
    return pack_tuple(t, [whole, known(name)], LIBRARY[MethodType])


def _has_method(type_: Type, name: str) -> bool:
    if isinstance(type_, ConstantChoice):
        return any(is_method(Value(option), name) for option in type_.samples)
    return is_method(Value(type_), name)


def is_method(owner: Value, name: str) -> bool:
    constants = constants_in(owner)
    if any(isinstance(each, type | ModuleType | Placeholder) for each in constants[:1]):
        return False
    cls = class_of(owner)
    if cls is None:
        types = {type(each) for each in constants} or {python_type(owner.type)}
        if name == "item" and types <= {int, float, bool}:
            return True
        is_public = not name.startswith("_") or name == "__getitem__"
        return is_public and any(callable(getattr(each, name, None)) for each in types)
    found = class_attribute(cls, name)
    if classes.is_ours(cls):
        is_library = found is ABSENT and callable(getattr(classes.seen_as(cls), name, None))
        return is_library or isinstance(found, FunctionType | Intrinsic)
    if isinstance(owner.type, Instance):
        is_hidden = name in objects.fields_of(owner)
    else:
        is_hidden = any(name in getattr(each, "__dict__", ()) for each in constants)
    return _binds(found) and not is_hidden


def _binds(found: object) -> bool:
    is_builtin = type(found) in (type(list.append), type(list.__len__))
    return is_builtin or isinstance(found, FunctionType | CACHED)


def is_visible(t: Context, cls: type, name: str) -> bool:
    """Tell whether the code at hand may use a name of a prelude's class."""
    public = classes.seen_as(cls)
    if not t.frame.is_own:
        return True
    if public is cls:
        return not name.startswith("_")
    return hasattr(public, name) or name in getattr(public, "__dataclass_fields__", ())


def data_attribute(t: Context, owner: Value, name: str) -> Value:
    """Return an attribute that is not a method, of a value that `spread` has split."""
    if name == "__class__":
        return t.call(known(type), owner)
    if cls := users_class_of(t, owner):
        return _of_users_object(t, owner, cls, name)
    if (cls := class_of(owner)) and is_visible(t, cls, name):
        return _of_our_object(t, owner, cls, name)
    constants = constants_in(owner)
    if constants and all(isinstance(each, type) for each in constants):
        return tabulate(t, _of_class, owner, known(name))
    is_read = all(isinstance(each, ModuleType) or is_table(each) for each in constants)
    if not constants or not (is_read or is_constant(owner) or not t.frame.is_own):
        t.refuse(f"uses {name} of a", owner)
    if any(isinstance(each, Placeholder) for each in constants):
        t.refuse(f"uses {name} of a", owner)
    if name.startswith("__") and name not in _NAMES:
        t.refuse(f"uses {name} of a", owner)
    return tabulate(t, getattr, owner, known(name), shallow=True)


def _of_class(cls: type, name: str) -> Any:
    found = class_attribute(cls, name)
    if classes.is_generated(found):
        return method_in(cls, name) or found
    if classes.is_users(type(found)) and hasattr(found, "__get__"):
        raise NotImplementedError
    return getattr(cls, name)


def _of_our_object(t: Context, owner: Value, cls: type, name: str) -> Value:
    found = class_attribute(cls, name)
    if isinstance(found, property):
        return t.call(known(found.fget), owner)
    if isinstance(owner.type, Instance):
        return objects.read_field(t, owner, name) if found is ABSENT else known(found)
    assert isinstance(owner.type, Tuple)
    names = [field.name for field in dataclasses.fields(cls)]
    if name in names and not (t.frame.is_own and classes.seen_as(cls) is cls):
        return field_of(t, owner, owner.type.items[names.index(name)], names.index(name))
    return t.refuse(f"uses {name} of a", owner) if found is ABSENT else known(found)


def _of_users_object(t: Context, owner: Value, cls: type, name: str) -> Value:
    found = class_attribute(cls, name)
    if getter := _getter(found):
        return t.call(known(getter), owner)
    if classes.is_named_field(found):
        return get_item(t, underlying(t, owner), known(found.__reduce__()[1][0]))
    if isinstance(owner.type, Instance):
        is_set = objects.is_set(t, owner, name)
        from_class = functools.partial(_from_class, t, owner, cls, name, found)
        if found is ABSENT or isinstance(found, MemberDescriptorType):
            return objects.read_field(t, owner, name)
        return either(t, is_set, lambda: objects.load_field(t, owner, name), from_class)
    constants = constants_in(owner)
    is_stored = any(name in getattr(each, "__dict__", ()) for each in constants)
    is_enums = issubclass(cls, Enum) and name in ("name", "value")
    if is_stored or is_enums or isinstance(found, MemberDescriptorType):
        if not (is_enums or all(_is_safe_to_read(each, name, found) for each in constants)):
            t.refuse(f"uses {name} of a", owner)
        return tabulate(t, getattr, owner, known(name), shallow=True)
    return _from_class(t, owner, cls, name, found)


def _getter(found: object) -> Any:
    """Return the function behind a property, including the kind that enums have."""
    if type(found) is property:
        return found.fget
    getter = getattr(found, "fget", None) if type(found).__module__ in ("enum", "types") else None
    return getter if isinstance(getter, FunctionType) and is_own(getter) else None


def _is_safe_to_read(constant: object, name: str, found: object) -> bool:
    if isinstance(found, MemberDescriptorType) or not hasattr(type(found), "__get__"):
        return True
    return name in vars(constant) and not hasattr(type(found), "__set__")


def _from_class(t: Context, owner: Value, cls: type, name: str, found: Any) -> Value:
    if found is ABSENT:
        t.bail(RAISES)
    if type(found) in (staticmethod, classmethod):
        return known(found.__get__(None, cls))
    if _binds(found):
        return t.call(known(functools.partial), known(found), owner)
    if type(found) is functools.cached_property and isinstance(owner.type, Instance):
        objects.store_field(t, owner, name, made := t.call(known(found.func), owner))
        return made
    if issubclass(cls, Enum) and name in cls.__members__:
        return tabulate(t, getattr, owner, known(name), shallow=True)
    if hasattr(type(found), "__get__"):
        t.refuse(f"uses {name} of a", owner)
    return known(found)


def _inherited(t: Context, owner: Value, name: str, after: type) -> Value:
    """Return an attribute of `super()`."""
    is_class = owner.is_known and isinstance(owner.constant, type)
    cls = owner.constant if is_class else users_class_of(t, owner)
    if cls is None or not issubclass(cls, after):
        t.refuse("uses super on a", owner)
    found = class_attribute(cls, name, after)
    if type(found) in (staticmethod, classmethod):
        return known(found.__get__(None, cls))
    if is_class:
        t.refuse("uses super on a", owner)
    if getter := _getter(found):
        return t.call(known(getter), owner)
    if _binds(found):
        return known(Method(owner, name, after=after))
    return _from_class(t, owner, cls, name, found)


def set_attribute(
    t: Context, whole: Value, name: str, value: Value, is_direct: bool = False
) -> None:
    """Set an attribute. If `is_direct`, pass by any `__setattr__`, as `object.__setattr__` does."""

    def write(owner: Value) -> None:
        cls = _changeable(t, owner, name)
        hook = class_attribute(cls, "__setattr__")
        if isinstance(hook, FunctionType) and not is_direct:
            if classes.is_generated(hook):
                t.bail(RAISES)
            t.call(known(hook), owner, known(name), value)
        elif type(found := class_attribute(cls, name)) is property:
            t.call(known(found.fset), owner, value)
        elif _has_room(cls, name, found):
            objects.store_field(t, owner, name, value)
        else:
            t.refuse(f"sets {name} of a", owner)

    spread(t, write, whole)


def delete_attribute(t: Context, whole: Value, name: str) -> None:
    def write(owner: Value) -> None:
        cls = _changeable(t, owner, name)
        is_hooked = isinstance(class_attribute(cls, "__delattr__"), FunctionType)
        if is_hooked or not _has_room(cls, name, class_attribute(cls, name)):
            t.refuse(f"deletes {name} of a", owner)
        objects.unset_field(t, owner, name)

    spread(t, write, whole)


def _changeable(t: Context, owner: Value, name: str) -> type:
    if isinstance(owner.type, Known | ConstantChoice):
        t.refuse(f"changes {name} of a constant", owner)
    is_barred = isinstance(owner.type, Instance) and classes.is_ours(owner.type.cls)
    if not isinstance(owner.type, Instance) or (is_barred and t.frame.is_own):
        t.refuse(f"changes {name} of a", owner)
    return owner.type.cls


def _has_room(cls: type, name: str, found: object) -> bool:
    if isinstance(found, MemberDescriptorType):
        return classes.is_users(found.__objclass__)
    has_dict = classes.owner_of(cls, "__dict__") is not None
    is_described = hasattr(type(found), "__set__") or hasattr(type(found), "__delete__")
    return has_dict and not is_described and not (name.startswith("__") and name.endswith("__"))
