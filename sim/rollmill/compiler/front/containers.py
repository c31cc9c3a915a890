"""Lengths, indexing, membership and loops, for every type of container."""

import math
import operator
from collections.abc import Callable, Iterable
from enum import EnumType
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front import lists
from rollmill.compiler.front.branches import convert, spread
from rollmill.compiler.front.code import NotConstantError
from rollmill.compiler.front.context import Consumer, Context, Lazy
from rollmill.compiler.front.loops import count_up
from rollmill.compiler.front.memory import pack_tuple, unpack_tuple
from rollmill.compiler.front.numbers import Whole, as_whole, extreme, within
from rollmill.compiler.front.tabulating import (
    MAPPINGS,
    MOST_ENTRIES,
    SEQUENCES,
    VIEWS,
    constants_in,
    entries_for,
    is_constant,
    tabulate,
)
from rollmill.compiler.front.types import (
    ArrayView,
    Fields,
    Int,
    List,
    Transient,
    Tuple,
    Value,
    known,
    python_type,
    value_of,
)

# Python gives each of these its own slot in even the smallest set, so they come out ascending.
ORDERED_IN_A_SET = range(8)
SET_ORDER = "depends on the order of a set"
_MOST_UNROLLED = 4
_MOST_FOLDED = 4000


def record_method(value: Value, name: str) -> Any:
    record = value.type.record if isinstance(value.type, Tuple) else None
    return vars(record).get(name) if record and callable(vars(record).get(name)) else None


def is_tuple(value: Value) -> bool:
    return isinstance(value.type, Tuple) and not value.type.record


def make_tuple(t: Context, items: list[Value]) -> Value:
    if all(item.is_known and not isinstance(item.constant, Transient) for item in items):
        return known(tuple(item.constant for item in items))
    return pack_tuple(t, items)


def length(t: Context, container: Value) -> Value:
    def write(value: Value) -> Value:
        if method := record_method(value, "__len__"):
            return t.call(known(method), value)
        match value.type:
            case List() | ArrayView():
                return lists.length_of(t, value)
            case Tuple(items, None) | Fields(keys=items):
                return known(len(items))
        if not (is_constant(value) or _is_enum(value)):
            t.refuse("uses len on a", value)
        return tabulate(t, len, value)

    return spread(t, write, container)


def settled_length(t: Context, value: Value) -> Value | None:
    """Return how many turns a loop over a value will take, unless that can change on the way."""
    type_ = value.type
    if value.is_known and isinstance(value.constant, Lazy):
        return value.constant.length
    is_fixed = isinstance(type_, List) and not type_.site.root.grows
    if is_fixed or python_type(type_) in (tuple, range) or is_constant(value, *SEQUENCES):
        return length(t, value)
    return None


def get_item(t: Context, container: Value, index: Value) -> Value:
    return spread(t, partial(_get_item, t), container, index)


def _get_item(t: Context, container: Value, index: Value) -> Value:
    type_ = container.type
    if method := record_method(container, "__getitem__"):
        return t.call(known(method), container, index)
    if isinstance(type_, List | ArrayView):
        return lists.item_at(t, container, place_in(t, container, index))
    if is_tuple(container):
        return _picked(t, container, index)
    if isinstance(type_, Fields) and index.type in type_.keys:
        return unpack_tuple(t, Value(type_.values, container.ir))[type_.keys.index(index.type)]
    if is_constant(container, *MAPPINGS):
        return look_up(t, operator.getitem, container, index) or t.library(
            operator.getitem, container, index
        )
    if not is_constant(container, *SEQUENCES):
        t.refuse("indexes a", container)
    sizes = (getattr(each, "shape", None) or [len(each)] for each in constants_in(container))
    longest = max(map(max, sizes))
    if container.is_known and isinstance(container.constant, range) and longest > MOST_ENTRIES:
        return t.library(operator.getitem, container, index)

    def bounded(value: Value) -> Value:
        if is_tuple(value):
            return make_tuple(t, list(map(bounded, unpack_tuple(t, value))))
        if not isinstance(value.type, Int):
            return value
        return within(t, as_whole(t, value), -longest, longest - 1).value

    return tabulate(t, operator.getitem, container, bounded(index))


def set_item(t: Context, container: Value, index: Value, item: Value) -> None:
    def write(container: Value, index: Value) -> None:
        if method := record_method(container, "__setitem__"):
            t.call(known(method), container, index, item)
        elif isinstance(container.type, List):
            lists.put(t, container, place_in(t, container, index), item)
        else:
            t.refuse("changes a constant or a", container)

    spread(t, write, container, index)


def place_in(t: Context, row: Value, index: Value) -> ir.Operand:
    """Return where an index points, after checking it."""
    op = t.code.op
    whole, size = as_whole(t, index), as_whole(t, length(t, row))
    place = whole.ir
    if whole.low < 0:
        place = op("select", op("slt", place, 0), op("add", place, size.ir), place)
    if whole.low < -size.low or whole.high >= size.low:
        t.guard(op("ult", place, size.ir))
    return place


def _picked(t: Context, container: Value, index: Value) -> Value:
    items = unpack_tuple(t, container)
    whole = within(t, as_whole(t, index), -len(items), len(items) - 1) if items else None
    if whole is None or whole.low == whole.high:
        return items[int(whole.low)] if whole else t.refuse("indexes an empty", container)
    type_ = reduce(t.inferred.join, (item.type for item in items))
    place, picked = place_in(t, container, whole.value), convert(t, items[0], type_)
    for at, item in enumerate(items[1:], 1):
        is_it, other = t.code.op("eq", place, at), convert(t, item, type_)
        picked = Value(type_, t.code.op("select", is_it, other.ir, picked.ir))
    return value_of(type_, picked.ir)


def contains(t: Context, container: Value, item: Value) -> Value:
    def write(container: Value, item: Value) -> Value:
        if method := record_method(container, "__contains__"):
            return t.call(known(method), container, item)
        if is_constant(container, str):
            return tabulate(t, operator.contains, container, item)
        found = look_up(t, operator.contains, container, item) if is_constant(container) else None
        return found or t.library(operator.contains, container, item)

    return spread(t, write, container, item)


def look_up(t: Context, find: Callable[..., Any], container: Value, key: Value) -> Value | None:
    """Tabulate a search among constants, if the key has few enough values that matter."""
    constants = constants_in(container)
    if not key.is_known:
        if not all(hasattr(each, "__len__") and len(each) <= MOST_ENTRIES for each in constants):
            return None
        keys = [k for each in constants for k in (each.flat if hasattr(each, "flat") else each)]
        key = _clamped(t, key, keys)
    return (
        tabulate(t, find, container, key) if entries_for(container, key) <= MOST_ENTRIES else None
    )


def _clamped(t: Context, key: Value, keys: Iterable[Any]) -> Value:
    """Move a number that is outside all the keys to just outside them, where it is as absent."""
    if is_tuple(key):
        items = unpack_tuple(t, key)
        alike = [each for each in keys if isinstance(each, tuple) and len(each) == len(items)]
        clamped = [_clamped(t, item, [each[at] for each in alike]) for at, item in enumerate(items)]
        return make_tuple(t, clamped)
    numbers: list[Any] = [each for each in keys if isinstance(each, Real | np.bool_)] or [0]
    if not isinstance(key.type, Int) or not all(abs(each) < 2**53 for each in numbers):
        return key
    whole = as_whole(t, key)
    low, high = math.floor(min(map(float, numbers))) - 1, math.ceil(max(map(float, numbers))) + 1
    if whole.low < low:
        whole = extreme(t, max, whole, Whole(ir.operand(low), low, low))
    if whole.high > high:
        whole = extreme(t, min, whole, Whole(ir.operand(high), high, high))
    return whole.value


def iterate(t: Context, iterable: Value, consume: Consumer) -> None:
    """Write a loop over anything. `consume` writes its body, in the frame that is current now."""
    here = {name: getattr(t, name) for name in ("frame", "path", "place", "node")}

    def body(item: Value) -> None:
        with t.changed(**here):
            consume(item)

    spread(t, lambda value: _iterate(t, value, body), iterable)


def _iterate(t: Context, value: Value, body: Consumer) -> None:
    if method := record_method(value, "__iter__"):
        value = t.call(known(method), value)
    if is_constant(value, *MAPPINGS, *VIEWS) or is_ordered_set(value) or _is_enum(value):
        value = tabulate(t, tuple, value)
        return iterate(t, value, body)
    constant = value.constant if value.is_known else None
    if isinstance(constant, Lazy):
        constant.spend(t)
        constant.run(body)
    elif is_constant(value, set, frozenset):
        t.bail(SET_ORDER)
    elif not (
        isinstance(value.type, List | ArrayView)
        or is_tuple(value)
        or is_constant(value, *SEQUENCES)
    ):
        t.refuse("loops over a", value)
    elif (size := length(t, value)).is_known and _is_unrolled(t, value, size.constant):
        for place in range(size.constant):
            body(_get_item(t, value, known(place)))
    elif isinstance(constant, range) and constant.step == 1:
        count_up(t, known(constant.start), lambda: known(constant.stop), body)
    else:
        count_up(t, known(0), lambda: length(t, value), lambda at: body(_get_item(t, value, at)))
    return None


def is_ordered_set(value: Value) -> bool:
    is_set = is_constant(value, set, frozenset)
    members = (item for each in constants_in(value) for item in each)
    return is_set and all(type(item) is int and item in ORDERED_IN_A_SET for item in members)


def _is_enum(value: Value) -> bool:
    return value.is_known and isinstance(value.constant, EnumType)


def _is_unrolled(t: Context, value: Value, size: int) -> bool:
    if t.code.only_constants:
        t.used["folded"] += size
        if t.used["folded"] > _MOST_FOLDED:
            raise NotConstantError
        return True
    # The prelude's own loops have short bodies, and written out they keep tight bounds.
    is_short = not (t.frame.is_own or t.frame.consumer)
    return size <= 1 or (size <= _MOST_UNROLLED and (is_short or is_tuple(value)))
