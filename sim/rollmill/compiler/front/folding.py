"""Constant folding of calls: the library functions that Python may run while compiling.

Each depends on nothing but its arguments. So `re.match(PATTERN, "2d6+4")` or `RANKS.index(rank)`
becomes a constant or a table, provided that no argument brings code of the user's with it.
"""

import functools
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rollmill.compiler.front import traits
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.constants import (
    VIEWS,
    constants_in,
    has_inert_constants,
    is_constant,
    is_inert_constant,
    is_table,
)
from rollmill.compiler.front.containers import look_up
from rollmill.compiler.front.context import LIBRARY, Context
from rollmill.compiler.front.effects import without_effects
from rollmill.compiler.front.iterating import as_constant, is_ordered_set, lazy_in
from rollmill.compiler.front.tabulating import as_literal, entries_for, tabulate
from rollmill.compiler.front.types import Instance, List, Tuple, Value, known
from rollmill.usercode.purity import READING_METHODS, Trait, functions_with

Keywords: TypeAlias = Mapping[str, Value]

# Making text has rules of its own, in `texts`.
_PURE = functions_with(Trait.IMMUTABLE) - {str, repr, format}
_MAKERS = functions_with(Trait.MAKES_CONTAINER)
# These only move their arguments' items about.
_SHALLOW = {len, list, tuple}
_RANKING = {max, min, sorted}
_IN_ANY_ORDER = functions_with(Trait.IGNORES_ORDER) - _RANKING
_IMMUTABLE = (str, int, float, Fraction, range, tuple, frozenset, re.Pattern, re.Match, np.generic)
# These give an iterator, or run code that they are given.
_NEVER_FOLDED = {"join", "elements", "finditer", "scanner", "sub", "subn", "format", "format_map"}
_LARGEST_ARRAY = 4096


def is_pure(key: object, given: Sequence[Value], keywords: Keywords) -> bool:
    """Tell whether a call may be tabulated, whatever its arguments turn out to be."""
    return key in _PURE and _are_safe(key, given, keywords)


def _is_code(value: Value) -> bool:
    return any(map(callable, constants_in(value)))


def _are_safe(key: object, given: Sequence[Value], keywords: Keywords) -> bool:
    is_given_code = any(map(_is_code, (*given[1:], *keywords.values())))
    if (is_given_code and "dtype" not in keywords) or "out" in keywords:
        return False
    for value in (*given, *keywords.values()):
        sets = [each for each in constants_in(value) if isinstance(each, set | frozenset)]
        if sets and not (key in _IN_ANY_ORDER or is_ordered_set(value)):
            members = traits.item_types([known(tuple(each)).type for each in sets])
            is_summed = key is sum and traits.is_exact([*members, *(v.type for v in given[1:])])
            if not (is_summed or (key in _RANKING and traits.is_ordered(members))):
                return False
    return key in _SHALLOW or all(map(has_inert_constants, (*given, *keywords.values())))


def folded_call(t: Context, key: Any, given: Sequence[Value], keywords: Keywords) -> Value | None:
    """Return the result of a library function whose arguments are constants. Else None."""
    if not (key in _PURE or key in _MAKERS):
        return None
    if key in (list, tuple) and len(given) == 1 and lazy_in(given[0]):
        if (items := as_constant(t, given[0])) == given[0]:
            return None
        return as_literal(t, tabulate(t, key, items, shallow=True))
    values = (*given, *keywords.values())
    if not (all(map(is_constant, values)) and _are_safe(key, given, keywords)):
        return None
    if key in _PURE:
        return tabulated_call(t, key, given, keywords, shallow=key in _SHALLOW)
    if not all(value.is_known for value in values):
        return None if key in LIBRARY else tabulated_call(t, key, given, keywords)
    if key is np.arange and any(abs(v.constant) > _LARGEST_ARRAY for v in given):
        return None
    return as_literal(t, tabulated_call(t, key, given, keywords, shallow=key in _SHALLOW))


def tabulated_call(
    t: Context,
    function: Callable[..., Any],
    given: Sequence[Value],
    keywords: Keywords,
    shallow: bool = False,
) -> Value:
    @functools.wraps(function, assigned=("__name__",), updated=())
    def apply(*values: Any) -> Any:
        named = zip(keywords, values[len(given) :], strict=True)
        return function(*values[: len(given)], **dict(named))

    return spread(t, partial(tabulate, t, apply, shallow=shallow), *given, *keywords.values())


def cached_call(t: Context, cached: Any, given: Sequence[Value], keywords: Keywords) -> Value:
    """A function under `functools.cache` is run now if its arguments can take few enough values.

    Otherwise it is compiled without its cache, provided that nothing could tell.
    """
    values = (*given, *keywords.values())
    if all(map(has_inert_constants, values)) and entries_for(*values) > 0:
        return tabulated_call(t, cached, given, keywords)

    def refuse() -> Any:
        t.refuse(f"uses the cache of {cached.__name__} on", *values)

    if not traits.is_ordered([Tuple(tuple(value.type for value in values))], is_uniform=True):
        refuse()
    write = partial(t.call, known(cached.__wrapped__), *given, keywords=keywords)
    result = without_effects(t, write, refuse)
    is_shared = any(
        isinstance(part, List | Instance) for part in traits.reachable_from(result.type)
    )
    for constant in constants_in(result):
        t.inferred.thaw(constant)
    return refuse() if is_shared else result


def only_reads(constants: Sequence[Any], name: str) -> bool:
    return name in READING_METHODS or all(isinstance(each, _IMMUTABLE) for each in constants)


def folded_method(
    t: Context, owner: Value, name: str, given: Sequence[Value], keywords: Keywords
) -> Value | None:
    """Return the result of a constant's method that only reads, if a table can give it."""

    def apply(owner: Any, *arguments: Any, **named: Any) -> Any:
        result = getattr(owner, name)(*arguments, **named)
        return tuple(result) if is_table(owner) and name == "items" else result

    apply.__name__ = name
    if name in _NEVER_FOLDED or (name == "copy" and not owner.is_known):
        return None
    if name in ("count", "index") and len(given) == 1 and is_constant(owner, list, tuple, deque):
        return look_up(t, apply, owner, given[0])
    is_mapping = is_constant(owner, Mapping)
    keys = [list(each) for each in constants_in(owner)] if is_mapping else None
    is_shallow = name in ("copy", "keys", "values", "items") or (
        name == "get" and is_mapping and is_inert_constant(keys) and has_inert_constants(given[0])
    )
    values = (*given, *keywords.values())
    is_text = is_constant(owner, str, re.Pattern, re.Match) or any(
        map(is_table, constants_in(owner))
    )
    if not (all(map(is_constant, values)) or (is_text and entries_for(*values) > 0)):
        return None
    if not is_shallow and not all(map(has_inert_constants, (owner, *values))):
        return None
    if "out" in keywords or (
        name != "get" and "dtype" not in keywords and any(map(_is_code, values[1:]))
    ):
        return None
    result = tabulated_call(t, apply, [owner, *given], keywords, shallow=is_shallow)
    if owner.is_known and result.is_known and isinstance(result.constant, VIEWS):
        # A view stands and falls with its dict.
        if literal := t.inferred.literals.get(id(owner.constant)):
            t.inferred.literals[id(result.constant)] = literal[0], result.constant
        return result
    return result if name == "get" else as_literal(t, result)
