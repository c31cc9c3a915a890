"""Calls and attributes: deciding whether Python, a table or the prelude does the work."""

import dataclasses
import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import EnumType
from fractions import Fraction
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodDescriptorType
from typing import Any

from rollmill.compiler.front.branches import spread, switch
from rollmill.compiler.front.containers import is_ordered_set, look_up, record_method
from rollmill.compiler.front.context import LIBRARY, Context, Intrinsic
from rollmill.compiler.front.functions import Closure, function_of, inline, is_prelude
from rollmill.compiler.front.inference import members_of
from rollmill.compiler.front.memory import field_of, pack_tuple
from rollmill.compiler.front.tabulating import (
    VIEWS,
    as_literal,
    constants_in,
    is_constant,
    is_plain,
    tabulate,
)
from rollmill.compiler.front.types import (
    Fields,
    OneOf,
    Transient,
    Tuple,
    Type,
    Value,
    known,
    python_type,
)
from rollmill.usercode.sources import is_own

# These depend on nothing but their arguments, and return nothing that can be changed.
_PURE = {abs, all, any, bin, bool, chr, divmod, float, format, hex, int, len, max, min, ord, pow}
_PURE |= {range, repr, round, str, sum, tuple, frozenset, Fraction}
_PURE |= {each for each in vars(math).values() if callable(each)}
_MAKERS = {list, sorted, set, dict, dict.fromkeys}
_IN_ANY_ORDER = {all, any, bool, len, max, min, sorted, set, frozenset}
_READING_METHODS = {"count", "index", "get", "keys", "values", "items", "copy", "sum", "max", "min"}
_READING_METHODS |= {"union", "intersection", "difference", "issubset", "issuperset", "isdisjoint"}
_CACHED = type(functools.cache(print))
_MOST_CALLEES = 16


@dataclasses.dataclass(eq=False)
class Method(Transient):
    owner: Value
    name: str


def call(
    t: Context, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    def write(callee: Value) -> Value:
        if isinstance(callee.type, OneOf) and len(callee.type.options) <= _MOST_CALLEES:
            return switch(t, callee.ir, [partial(write, Value(o)) for o in callee.type.options])
        if not callee.is_known:
            t.refuse("calls a", callee)
        return _call(t, callee.constant, arguments, keywords)

    return spread(t, write, callee)


def _call(t: Context, callee: Any, given: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    match callee:
        case Closure():
            return inline(t, callee, given, keywords)
        case FunctionType() if is_own(callee):
            return inline(t, function_of(t, callee), given, keywords)
        case FunctionType() if is_prelude(callee):
            function = function_of(t, callee)
            return spread(t, lambda *each: inline(t, function, each, keywords), *given)
        case Intrinsic(write):
            return spread(t, partial(write, t, **keywords), *given)
        case type() if callee.__module__.startswith("rollmill.") and not t.frame.is_own:
            return pack_tuple(t, given, callee)
        case Method(owner, name):
            return spread(t, lambda *each: _call_method(t, name, each, keywords), owner, *given)
        case BuiltinMethodType() if callee.__self__ is not None and is_plain(callee.__self__):
            return _call(t, Method(known(callee.__self__), callee.__name__), given, keywords)
        case MethodDescriptorType() if given and callee.__objclass__ is str:
            return _tabulated(t, callee, given, keywords)
        case partial() if type(callee) is partial:
            fixed = {name: known(value) for name, value in callee.keywords.items()}
            return _call(t, callee.func, [*map(known, callee.args), *given], fixed | dict(keywords))
    return spread(t, lambda *each: _call_builtin(t, callee, each, keywords), *given)


def _call_builtin(
    t: Context, callee: Any, given: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    values = (*given, *keywords.values())
    key = callee if isinstance(callee, Hashable) else None
    sets = (value for value in values if is_constant(value, set, frozenset))
    is_ordered = key in _IN_ANY_ORDER or all(map(is_ordered_set, sets))
    if is_ordered and all(map(is_constant, values)):
        if key in _MAKERS and all(value.is_known for value in values):
            return as_literal(t, _tabulated(t, callee, given, keywords))
        if key in _PURE:
            return _tabulated(t, callee, given, keywords)
    if key in LIBRARY:
        return _call(t, LIBRARY[key], given, keywords)
    if is_ordered and (key in _PURE or isinstance(callee, _CACHED) or _makes_constants(callee)):
        return _tabulated(t, callee, given, keywords)
    name = getattr(callee, "__name__", type(callee).__name__)
    owner = getattr(callee, "__self__", callee)
    if is_own(type_ := owner if isinstance(owner, type) else type(owner)):
        t.bail(f"uses the class {type_.__name__}")
    module = str(getattr(callee, "__module__", None) or "builtins").partition(".")[0].lstrip("_")
    return t.bail(f"uses {name if module in ('builtins', 'rollmill') else f'{module}.{name}'}")


def _makes_constants(callee: object) -> bool:
    is_named_tuple = isinstance(callee, type) and tuple in callee.__bases__
    return isinstance(callee, EnumType) or (is_named_tuple and hasattr(callee, "_fields"))


def _tabulated(
    t: Context, function: Callable[..., Any], given: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    @functools.wraps(function, assigned=("__name__",), updated=())
    def apply(*values: Any) -> Any:
        named = zip(keywords, values[len(given) :], strict=True)
        return function(*values[: len(given)], **dict(named))

    return spread(t, partial(tabulate, t, apply), *given, *keywords.values())


def _call_method(
    t: Context, name: str, values: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    owner, *given = values
    if method := record_method(owner, name):
        return _call(t, method, values, keywords)
    if isinstance(owner.type, Fields) and name in ("keys", "values") and not t.frame.is_own:
        keys = known(tuple(key.value for key in owner.type.keys))
        return keys if name == "keys" else Value(owner.type.values, owner.ir)

    def apply(owner: Any, *arguments: Any, **named: Any) -> Any:
        return getattr(owner, name)(*arguments, **named)

    apply.__name__ = name
    types = {type(each) for each in constants_in(owner)} or {python_type(owner.type)}
    is_fixed = all(issubclass(each, str | int | float | Fraction) for each in types)
    if constants_in(owner) and not (is_constant(owner) and (is_fixed or name in _READING_METHODS)):
        t.refuse(f"uses {name} on a constant or a", owner)
    if is_constant(owner) and all(map(is_constant, given)) and name != "join":
        result = _tabulated(t, apply, values, keywords)
        if owner.is_known and result.is_known and isinstance(result.constant, VIEWS):
            # A view stands and falls with its dict.
            if literal := t.inferred.literals.get(id(owner.constant)):
                t.inferred.literals[id(result.constant)] = literal[0], result.constant
            return result
        return result if name == "get" else as_literal(t, result)
    is_search = is_constant(owner, list, tuple) and name in ("count", "index") and len(given) == 1
    if is_search and (found := look_up(t, apply, owner, given[0])):
        return found
    for type_ in (list, tuple, dict, set, frozenset, str, int):
        if (type_, name) in LIBRARY and all(issubclass(each, type_) for each in types):
            return _call(t, LIBRARY[type_, name], values, keywords)
    return (
        _tabulated(t, apply, values, keywords) if is_fixed else t.refuse(f"uses {name} on a", owner)
    )


def attribute(t: Context, whole: Value, name: str) -> Value:
    def write(owner: Value) -> Value:
        type_ = owner.type
        if isinstance(type_, Tuple) and type_.record and not t.frame.is_own:
            names = [field.name for field in dataclasses.fields(type_.record)]
            if name in names:
                return field_of(t, owner, type_.items[names.index(name)], names.index(name))
        constants = constants_in(owner)
        if (
            not constants
            or name.startswith("__")
            or any(isinstance(each, Transient) for each in constants)
        ):
            t.refuse(f"uses {name} of a", owner)
        return tabulate(t, getattr, owner, known(name))

    # Methods of different owners could not be merged, so the owner is split when it is called.
    if any(_has_method(type_, name) for type_ in members_of(whole.type)):
        return known(Method(whole, name))
    return spread(t, write, whole)


def _has_method(type_: Type, name: str) -> bool:
    if isinstance(type_, Tuple) and type_.record:
        return bool(record_method(Value(type_), name)) and not name.startswith("_")
    types = [type(each) for each in constants_in(Value(type_))] or [python_type(type_)]
    return any(callable(getattr(each, name, None)) for each in types) and not name.startswith("_")
