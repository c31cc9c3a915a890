"""Calls: deciding whether the user's code, a table or the prelude does the work."""

import logging
import math
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from types import (
    BuiltinMethodType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, TypeAlias

import numpy as np

from rollmill.compiler.front import attributes, classes, folding, texts
from rollmill.compiler.front.attributes import CACHED, Method
from rollmill.compiler.front.branches import spread, switch
from rollmill.compiler.front.closures import (
    Closure,
    KeptFunction,
    closure_in,
    function_of,
    is_prelude,
)
from rollmill.compiler.front.constants import constants_in, is_constant, is_plain
from rollmill.compiler.front.constructors import construct, initialize
from rollmill.compiler.front.containers import field_values, get_item, make_tuple
from rollmill.compiler.front.context import LIBRARY, RAISES, Context, Intrinsic
from rollmill.compiler.front.early_errors import check_arguments
from rollmill.compiler.front.functions import inline
from rollmill.compiler.front.methods import (
    class_of,
    method_in,
    of_type,
    special_method,
    underlying,
    users_class_of,
)
from rollmill.compiler.front.scopes import is_generator
from rollmill.compiler.front.types import (
    NONE,
    ConstantChoice,
    Fields,
    Instance,
    Value,
    known,
    python_type,
)
from rollmill.usercode.sources import is_own

Keywords: TypeAlias = Mapping[str, Value]

_MOST_CALLEES = 32
# The special method behind each of these, and the types that it may return.
_SPECIAL: dict[object, tuple[str, tuple[type, ...]]] = {
    int: ("__int__", (int,)),
    float: ("__float__", (float,)),
    **{each: (f"__{each.__name__}__", ()) for each in (abs, round, math.floor, math.ceil)},
}
_GETTERS = (operator.itemgetter, operator.attrgetter)
_LIBRARY_TYPES = (Counter, defaultdict, deque, list, tuple, dict, set, frozenset, str, int, float)
_LIBRARY_TYPES += (np.ndarray,)  # type: ignore[assignment]
_LOG_LEVELS = ("debug", "info", "warning", "error", "critical")


def call(t: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    def write(callee: Value) -> Value:
        if isinstance(callee.type, Instance) and issubclass(callee.type.cls, KeptFunction):
            return inline(t, closure_in(t, callee), arguments, keywords)
        if method := special_method(t, callee, "__call__"):
            return _call(t, method, [callee, *arguments], keywords)
        if isinstance(callee.type, ConstantChoice) and len(callee.type.options) <= _MOST_CALLEES:
            return switch(t, callee.ir, [partial(write, Value(o)) for o in callee.type.options])
        if not callee.is_known or class_of(callee):
            t.refuse("calls a", callee)
        return _call(t, callee.constant, arguments, keywords)

    if callee.is_known and isinstance(callee.constant, FunctionType | Intrinsic):
        return _call(t, callee.constant, arguments, keywords)
    return spread(t, write, callee)


def _call(t: Context, callee: Any, given: Sequence[Value], keywords: Keywords) -> Value:
    match callee:
        case Intrinsic(write, splits_unions):
            write = partial(write, t, **keywords)
            return spread(t, write, *given) if splits_unions else write(*given)
        case Closure():
            return inline(t, callee, given, keywords)
        case FunctionType() if is_prelude(callee) and not classes.is_generated(callee):
            function = function_of(t, callee)
            if is_generator(function.definition):
                return inline(t, function, given, keywords)
            return spread(t, lambda *each: inline(t, function, each, keywords), *given)
        case FunctionType() if is_own(callee) or classes.is_derived_comparison(callee):
            return inline(t, function_of(t, callee), given, keywords)
        case Method(owner, name, after=after):
            return spread(
                t, lambda each: _call_method(t, each, name, after, given, keywords), owner
            )
        case type() if _is_constructed(callee):
            return construct(t, callee, given, keywords)
        case partial() if type(callee) is partial:
            fixed = {name: known(value) for name, value in callee.keywords.items()}
            return t.call(
                known(callee.func), *map(known, callee.args), *given, keywords={**fixed, **keywords}
            )
        case MethodType() if isinstance(callee.__func__, FunctionType) and is_own(callee.__func__):
            return _call(t, callee.__func__, [known(callee.__self__), *given], keywords)
    return spread(t, lambda *each: _call_builtin(t, callee, each, keywords), *given)


def _is_constructed(cls: type) -> bool:
    return classes.is_users(cls) or classes.is_ours(cls) or cls in classes.EXCEPTIONS


def _call_builtin(t: Context, callee: Any, given: Sequence[Value], keywords: Keywords) -> Value:
    key = callee if isinstance(callee, Hashable) and not _is_bound_to_user(callee) else None
    if key in _SPECIAL and given and users_class_of(t, given[0]):
        name, types = _SPECIAL[key]
        if method := special_method(t, given[0], name):
            returned = _call(t, method, given, keywords)
            return of_type(t, returned, *types) if types else returned
        given = [underlying(t, given[0]), *given[1:]]
    if key is abs and given and python_type(given[0].type) is np.ndarray:
        key = np.abs
    if result := folding.folded_call(t, key, given, keywords):
        return result
    if key in LIBRARY:
        check_arguments(t, key, given, keywords)
        return _call(t, LIBRARY[key], given, keywords)
    if result := _call_in_disguise(t, callee, given, keywords):
        return result
    if isinstance(callee, CACHED):
        return folding.cached_call(t, callee, given, keywords)
    if folding.is_pure(key, given, keywords):
        return folding.tabulated_call(t, callee, given, keywords)
    name = getattr(callee, "__name__", type(callee).__name__)
    module = str(getattr(callee, "__module__", None) or "builtins").partition(".")[0].lstrip("_")
    return t.bail(f"uses {name if module in ('builtins', 'rollmill') else f'{module}.{name}'}")


def _is_bound_to_user(callee: object) -> bool:
    return classes.is_users(type(getattr(callee, "__self__", None)))


def _call_in_disguise(
    t: Context, callee: Any, given: Sequence[Value], keywords: Keywords
) -> Value | None:
    """Write a call of something like `str.upper`, `RANKS.index` or `itemgetter(1)`."""
    if type(callee) in _GETTERS:
        getter = t.library(type(callee), *map(known, callee.__reduce__()[1]))
        return t.call(getter, *given, keywords=keywords)
    if isinstance(callee, MethodDescriptorType | WrapperDescriptorType) and given:
        owner = underlying(t, given[0])
        if python_type(owner.type) is callee.__objclass__:
            return _call_method(t, owner, callee.__name__, None, given[1:], keywords)
    if isinstance(callee, BuiltinMethodType | MethodType):
        holder = callee.__self__
        is_bound = holder is not None and not isinstance(holder, ModuleType | type)
        if is_bound and (is_plain(holder) or isinstance(holder, logging.Logger)):
            return _call_method(t, known(holder), callee.__name__, None, given, keywords)
    return None


def _call_method(
    t: Context,
    owner: Value,
    name: str,
    after: type | None,
    given: Sequence[Value],
    keywords: Keywords,
) -> Value:
    if not (after or attributes.is_method(owner, name)):
        return t.call(attributes.data_attribute(t, owner, name), *given, keywords=keywords)
    if cls := users_class_of(t, owner):
        if name == "__init__" and isinstance(owner.type, Instance):
            return initialize(t, owner, after, given, keywords)
        if method := method_in(cls, name, after):
            return t.call(known(method), owner, *given, keywords=keywords)
        if name == "__setattr__" and classes.owner_of(cls, name, after) is object:
            return t.library(object.__setattr__, owner, *given)
        if name in ("_replace", "_asdict"):
            return _call(t, LIBRARY[tuple, name], [owner, *given], keywords)
        if (inner := underlying(t, owner)) == owner:
            t.refuse(f"uses {name} on a", owner)
        return t.call(known(Method(inner, name)), *given, keywords=keywords)
    if cls := class_of(owner):
        if not attributes.is_visible(t, cls, name):
            t.bail(RAISES)
        if method := method_in(cls, name):
            return _call(t, method, [owner, *given], keywords)
    return spread(t, lambda *each: _call_builtin_method(t, owner, name, each, keywords), *given)


def _call_builtin_method(
    t: Context, owner: Value, name: str, given: Sequence[Value], keywords: Keywords
) -> Value:
    constants = constants_in(owner)
    if name == "__getitem__" and len(given) == 1:
        return get_item(t, owner, given[0])
    if owner.is_known and type(owner.constant) is np.ufunc:
        return _call_builtin(t, getattr(owner.constant, name), given, keywords)
    if isinstance(owner.type, Fields):
        return _call_on_fields(t, owner, name, given)
    if constants and all(type(each) in (logging.Logger, logging.RootLogger) for each in constants):
        return _call_on_logger(t, owner, name, given)
    if constants and not (is_constant(owner) and folding.only_reads(constants, name)):
        t.refuse(f"uses {name} on a constant or a", owner)
    if name == "format" and owner.is_known and type(owner.constant) is str:
        return texts.filled_in(t, owner.constant, given, keywords)
    if constants and (result := folding.folded_method(t, owner, name, given, keywords)):
        return result
    types = {type(each) for each in constants} or {python_type(owner.type)}
    for base in _LIBRARY_TYPES:
        if (base, name) in LIBRARY and all(issubclass(each, base) for each in types):
            return _call(t, LIBRARY[base, name], [owner, *given], keywords)
    if not types <= {int, bool}:
        t.refuse(f"uses {name} on a", owner, *given)
    return folding.tabulated_call(t, getattr(int, name), [owner, *given], keywords)


def _call_on_fields(t: Context, owner: Value, name: str, given: Sequence[Value]) -> Value:
    assert isinstance(owner.type, Fields)
    keys, values = list(map(Value, owner.type.keys)), field_values(t, owner)
    if name == "get" and len(given) in (1, 2) and given[0].is_known:
        if type(given[0].constant) is str:
            return values[keys.index(given[0])] if given[0] in keys else (*given, NONE)[1]
    elif name in ("keys", "values", "items") and not t.frame.is_own:
        pairs = [make_tuple(t, pair) for pair in zip(keys, values, strict=True)]
        return make_tuple(t, {"keys": keys, "values": values, "items": pairs}[name])
    return t.refuse(f"uses {name} on a", owner)


def _call_on_logger(t: Context, logger: Value, name: str, given: Sequence[Value]) -> Value:
    """A message that no logger would handle is dropped, as Python drops it."""
    if name == "isEnabledFor" and logger.is_known and len(given) == 1 and given[0].is_known:
        return known(logger.constant.isEnabledFor(given[0].constant))
    if name not in _LOG_LEVELS or not given:
        t.refuse(f"uses {name} on a", logger)
    level = getattr(logging, name.upper())
    if any(each.isEnabledFor(level) for each in constants_in(logger)):
        t.bail("writes to a log that is on")
    return NONE


for _level in _LOG_LEVELS:
    LIBRARY[getattr(logging, _level)] = getattr(logging.getLogger(), _level)
