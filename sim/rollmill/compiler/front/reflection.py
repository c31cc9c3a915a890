"""The builtins and intrinsics that ask about a value's type, or reach its attributes by name."""

import operator
from collections import deque
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import MemberDescriptorType
from typing import Any

import numpy as np

from rollmill.compiler.front import attributes, classes, identity, methods, objects, texts, traits
from rollmill.compiler.front.branches import either, switch
from rollmill.compiler.front.constants import constants_in, is_plain
from rollmill.compiler.front.containers import fixed_items, make_slice
from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.effects import without_effects
from rollmill.compiler.front.expressions import OPERATORS
from rollmill.compiler.front.intrinsics import intrinsic, stands_for
from rollmill.compiler.front.numbers import number_type
from rollmill.compiler.front.operators import binary, unary
from rollmill.compiler.front.scopes import read
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import (
    NONE,
    Instance,
    Int,
    Placeholder,
    Value,
    known,
    python_type,
)
from rollmill.usercode.fingerprint import closure_of

_AS_NUMPY: dict[type, type] = {int: np.int64, float: np.float64, bool: np.bool_}
_MOST_NAMES = 32
_EMPTY = known("")


def _about_type(t: Context, value: Value, ask: Callable[..., Any], *more: Value) -> Value:
    """Answer a question about a value's type. A number may be NumPy's, if the game has any."""
    constants = constants_in(value)
    cls = methods.users_class_of(t, value) or python_type(value.type)
    if constants and not isinstance(constants[0], Placeholder) and cls not in _AS_NUMPY:
        return tabulate(t, lambda each, *rest: ask(type(each), *rest), value, *more, shallow=True)
    answer = tabulate(t, partial(ask, cls), *more, shallow=True)
    may_be_numpy = cls in _AS_NUMPY and t.inferred.has_numpy and t.frame.is_own
    if may_be_numpy and answer != tabulate(t, partial(ask, _AS_NUMPY[cls]), *more, shallow=True):
        t.refuse("asks for the type of what may be NumPy's", value)
    return answer


def _is_subclass(cls: type, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return any(_is_subclass(cls, each) for each in wanted)
    is_hooked = isinstance(wanted, type) and not classes.has_ordinary_metaclass(wanted)
    if is_hooked or getattr(wanted, "_is_protocol", False):
        raise NotImplementedError
    return issubclass(cls, wanted)


stands_for(isinstance)(intrinsic(lambda t, v, types: _about_type(t, v, _is_subclass, types)))
stands_for(issubclass)(intrinsic(lambda t, cls, types: tabulate(t, _is_subclass, cls, types)))
stands_for(type)(intrinsic(lambda t, value: _about_type(t, value, lambda cls: cls)))
stands_for(callable)(
    intrinsic(lambda t, v: _about_type(t, v, lambda cls: bool(classes.owner_of(cls, "__call__"))))
)


def _by_name(t: Context, name: Value, write: Callable[[str], Value | None]) -> Value:
    names = constants_in(name)
    if not 0 < len(names) <= _MOST_NAMES or python_type(name.type) is not str:
        t.refuse("names an attribute with a", name)
    if isinstance(names[0], Placeholder):
        t.refuse("names an attribute with a", name)
    if name.is_known:
        return write(name.constant) or NONE
    return switch(t, name.ir, [partial(write, each) for each in names])


def _has(t: Context, owner: Value, name: str) -> Value:
    cls = methods.users_class_of(t, owner)
    found = classes.class_attribute(cls, name) if cls else classes.ABSENT
    is_stored = found is classes.ABSENT or isinstance(found, MemberDescriptorType)
    if cls and is_stored and isinstance(owner.type, Instance):
        return objects.is_set(t, owner, name)
    if cls and not is_stored:
        # A property could raise AttributeError, which is left to Python.
        with t.changed(handler=None):
            attributes.attribute(t, owner, name)
        return known(True)
    constants = constants_in(owner)
    if constants and (cls or all(map(is_plain, constants))):
        return tabulate(t, hasattr, owner, known(name), shallow=True)
    if methods.class_of(owner) and python_type(owner.type) is methods.class_of(owner) and not cls:
        t.refuse("uses hasattr on a", owner)
    return _about_type(t, owner, lambda each: hasattr(each, name) and name != "__name__")


@stands_for(hasattr)
@intrinsic
def _has_attribute(t: Context, owner: Value, name: Value) -> Value:
    return _by_name(t, name, partial(_has, t, owner))


@stands_for(getattr)
@intrinsic
def _get_attribute(t: Context, owner: Value, name: Value, *default: Value) -> Value:
    def write(name: str) -> Value:
        get = partial(attributes.attribute, t, owner, name)
        if not default:
            return get()
        is_there = without_effects(t, partial(_has, t, owner, name), lambda: t.bail(RAISES))
        return either(t, is_there, get, lambda: default[0])

    return _by_name(t, name, write)


@intrinsic
def call_method(t: Context, owner: Value, name: Value, /, *given: Value, **named: Value) -> Value:
    def write(name: str) -> Value:
        return t.call(attributes.attribute(t, owner, name, is_called=True), *given, keywords=named)

    return _by_name(t, name, write)


def _set_attribute(t: Context, owner: Value, name: Value, value: Value, is_direct: bool) -> Value:
    return _by_name(
        t, name, lambda each: attributes.set_attribute(t, owner, each, value, is_direct)
    )


stands_for(setattr)(intrinsic(partial(_set_attribute, is_direct=False)))
stands_for(object.__setattr__)(intrinsic(partial(_set_attribute, is_direct=True)))


@stands_for(super)
@intrinsic
def _super(t: Context, *given: Value) -> Value:
    if len(given) == 2 and given[0].is_known:
        return known(attributes.Super(given[1], given[0].constant))
    arguments = getattr(t.frame.node, "args", None)
    cls = closure_of(t.frame.function).get("__class__")
    if given or t.frame.enclosing or not (arguments and cls):
        t.bail("uses super in an unusual way")
    return known(attributes.Super(read(t, [*arguments.posonlyargs, *arguments.args][0].arg), cls))


@stands_for((Enum, "member"))
@intrinsic
def _member(t: Context, cls: Value, value: Value) -> Value:
    if methods.class_of(value) is cls.constant:
        return value
    return tabulate(t, cls.constant, value)


for _operation in OPERATORS.values():
    _write = unary if _operation in (operator.neg, operator.pos, operator.invert) else binary
    stands_for(_operation)(
        intrinsic(lambda t, *values, write=_write, op=_operation: write(t, op, *values))
    )
stands_for(slice)(
    intrinsic(lambda t, *v: make_slice(t, *((NONE, *v, NONE) if len(v) == 1 else (*v, NONE)[:3])))
)
stands_for(operator.is_)(intrinsic(identity.identical))
stands_for(operator.index)(intrinsic(lambda t, value: methods.as_index(t, value).value))
stands_for(str)(intrinsic(lambda t, value=_EMPTY: texts.formatted(t, value, str)))
stands_for(repr)(intrinsic(lambda t, value: texts.formatted(t, value, repr)))
stands_for(format)(intrinsic(lambda t, value, spec=None: texts.formatted(t, value, None, spec)))

# The rest are for the prelude. These four ask about the items of sequences.
is_inert = intrinsic(lambda _, *rows: known(all(traits.is_inert(row.type) for row in rows)))
is_exact = intrinsic(lambda _, *rows: known(traits.is_exact(_items(rows))))
is_ordered = intrinsic(lambda _, *rows: known(traits.is_ordered(_items(rows))))
is_uniform = intrinsic(lambda _, *rows: known(traits.is_ordered(_items(rows), is_uniform=True)))
underlying = intrinsic(methods.underlying)
new_object = intrinsic(lambda t, cls: objects.new_object(t, cls.constant))


def _items(rows: tuple[Value, ...]) -> Any:
    return traits.item_types([row.type for row in rows])


@intrinsic
def has_method(t: Context, value: Value, name: Value, by_user: Value = NONE) -> Value:
    """Tell whether a value has a method that the user or a prelude wrote."""
    may_have = by_user == NONE or methods.users_class_of(t, value)
    return known(bool(may_have and methods.special_method(t, value, name.constant)))


@intrinsic
def is_object(t: Context, value: Value) -> Value:
    """Tell whether a value is an instance of a user's class that `is` can be asked of."""
    return known(
        bool(methods.users_class_of(t, value)) and not issubclass(python_type(value.type), tuple)
    )


@intrinsic
def whole_fields(t: Context, value: Value) -> Value:
    """Return a tuple's length if that is fixed and it holds only whole numbers. Else 0."""
    items = fixed_items(t, value) or []
    return known(len(items) * all(number_type(item) is Int for item in items))


@intrinsic
def address_of(t: Context, value: Value) -> Value:
    """Return a number that only this list, set, dict or object has. For a constant, None."""
    if constants_in(value):
        return NONE
    return identity.address_of(t, value) or t.refuse("copies a", value)


@intrinsic
def has_shared_parts(t: Context, value: Value) -> Value:
    """Tell whether a constant holds any list, set, dict or object twice."""
    return tabulate(t, _has_shared_parts, value, shallow=True)


def _has_shared_parts(constant: object) -> bool:
    waiting, seen = [constant], set()
    while waiting:
        each = waiting.pop()
        is_object = classes.is_users(type(each)) and not isinstance(each, tuple | Enum)
        if is_object or isinstance(each, list | set | dict | deque | np.ndarray):
            if id(each) in seen:
                return True
            seen.add(id(each))
        if is_object or isinstance(each, dict):
            parts = held_by(each) if is_object else each
            waiting += [*parts, *parts.values()]  # type: ignore[attr-defined, misc]
        elif type(each) in (tuple, list):
            waiting += each  # type: ignore[arg-type]
    return False


@intrinsic
def attributes_of(t: Context, owner: Value) -> Value:
    """Return the names of all the attributes that an object may hold itself."""
    if isinstance(owner.type, Instance):
        return known(tuple(objects.fields_of(owner)))
    return known(tuple({name: 0 for each in constants_in(owner) for name in held_by(each)}))


def held_by(constant: object) -> dict[str, Any]:
    state: Any = object.__getstate__(constant)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else dict(state or {})


@intrinsic
def has_attribute_set(t: Context, owner: Value, name: Value) -> Value:
    if isinstance(owner.type, Instance):
        return objects.is_set(t, owner, name.constant)
    return tabulate(t, lambda each: name.constant in held_by(each), owner, shallow=True)


@intrinsic
def purely(t: Context, function: Value, *arguments: Value) -> Value:
    """Call a function, and bail out if it may have any effect."""
    call = partial(t.call, function, *arguments)
    return without_effects(t, call, lambda: t.refuse("has effects when it compares a", *arguments))
