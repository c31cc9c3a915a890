"""Lengths, indexing, slices and membership, for every kind of container."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import EnumType
from functools import partial, reduce
from itertools import accumulate
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front import lists
from rollmill.compiler.front.branches import convert, spread
from rollmill.compiler.front.classes import is_plain_class
from rollmill.compiler.front.constants import (
    MAPPINGS,
    SEQUENCES,
    constants_in,
    has_inert_constants,
    is_constant,
    is_inert_constant,
    is_real_constant,
    is_table,
)
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.memory import load, pack_tuple, table_of, unpack_tuple
from rollmill.compiler.front.methods import (
    as_index,
    call_special,
    class_of,
    of_type,
    underlying,
    users_class_of,
)
from rollmill.compiler.front.numbers import Whole, as_whole, extreme, within
from rollmill.compiler.front.tabulating import MOST_ENTRIES, as_literal, entries_for, tabulate
from rollmill.compiler.front.types import (
    LIMIT,
    ArrayView,
    Fields,
    Int,
    Known,
    List,
    Tuple,
    Value,
    known,
    python_type,
    value_of,
)

SET_ORDER = "depends on the order of a set"


@dataclass
class SliceBounds:
    stands_for: ClassVar[type] = slice
    start: Any
    stop: Any
    step: Any


def is_tuple(value: Value) -> bool:
    return isinstance(value.type, Tuple) and not value.type.record


def make_tuple(t: Context, items: Sequence[Value]) -> Value:
    if all(map(is_real_constant, items)):
        return known(tuple(item.constant for item in items))
    return pack_tuple(t, items)


def fixed_items(t: Context, row: Value) -> list[Value] | None:
    """Return the items of a tuple whose fields are fixed, or of a constant one. Else None."""
    if is_tuple(row):
        return unpack_tuple(t, row)
    return list(map(known, row.constant)) if row.is_known and type(row.constant) is tuple else None


def make_slice(t: Context, *bounds: Value) -> Value:
    return pack_tuple(t, bounds, SliceBounds)


def keyword_dict(t: Context, named: Mapping[str, Value], may_change: bool) -> Value:
    """Return the dict that `**named` stands for in a function."""
    sites = [t.site("keywords")] if may_change else []
    values = pack_tuple(t, list(named.values()))
    assert isinstance(values.type, Tuple)
    made = Value(Fields(tuple(map(Known, named)), values.type, frozenset(sites)), values.ir)
    return made if all(site.is_constant for site in sites) else t.library(dict, made)


def field_values(t: Context, fields: Value) -> list[Value]:
    assert isinstance(fields.type, Fields)
    return unpack_tuple(t, Value(fields.type.values, fields.ir))


def length(t: Context, container: Value) -> Value:
    def write(value: Value) -> Value:
        if size := call_special(t, value, "__len__"):
            if not users_class_of(t, value):
                return size
            return within(t, as_whole(t, of_type(t, size, int)), 0, LIMIT).value
        match (value := underlying(t, value)).type:
            case List() | ArrayView():
                return lists.length_of(t, value)
            case Tuple(items, None) | Fields(keys=items):
                return known(len(items))
        if not is_constant(value):
            t.refuse("uses len on a", value)
        return tabulate(t, len, value, shallow=True)

    return spread(t, write, container)


def get_item(t: Context, container: Value, index: Value) -> Value:
    if class_of(container) and not constants_in(container):
        # Its own code splits the index, if it has to.
        return call_special(t, container, "__getitem__", index) or spread(
            t, partial(_get_item, t), container, index
        )
    return spread(t, partial(_get_item, t), container, index)


def _get_item(t: Context, container: Value, index: Value) -> Value:
    if found := call_special(t, container, "__getitem__", index):
        return found
    container = underlying(t, container)
    type_ = container.type
    if is_constant(container, np.ndarray) and not _is_for_a_table(index):
        return t.library((np.ndarray, "getitem"), container, index)
    if python_type(index.type) is slice:
        return spread(t, partial(_slice, t), container, *_bounds_of(t, index))
    if isinstance(type_, List | ArrayView):
        return lists.item_at(t, container, place_in(t, container, index))
    if is_tuple(container):
        return _picked(t, container, index)
    if isinstance(type_, Fields) and index.type in type_.keys:
        return field_values(t, container)[type_.keys.index(index.type)]
    if is_constant(container, *MAPPINGS):
        return look_up(t, _value_for, container, index) or t.library(
            (operator, "getitem"), container, index
        )
    if is_constant(container, *SEQUENCES):
        return _item_of_constant(t, container, index)
    constants = constants_in(container)
    if not (constants and all(isinstance(c, EnumType) or is_table(c) for c in constants)):
        t.refuse("indexes a", container)
    return tabulate(t, operator.getitem, container, index)


def _is_for_a_table(index: Value) -> bool:
    if index.is_known:
        return is_inert_constant(index.constant)
    return not math.isnan(entries_for(index))


def _value_for(mapping: Any, key: Any) -> Any:
    if isinstance(mapping, defaultdict) and key not in mapping:
        raise NotImplementedError
    return mapping[key]


def _item_of_constant(t: Context, container: Value, index: Value) -> Value:
    if container.is_known and type(row := container.constant) is range and row.step == 1:
        whole = as_whole(t, index) if isinstance(index.type, Int) else None
        if (
            whole
            and whole.low >= 0
            and whole.high < len(row)
            and -LIMIT < row.start < row.stop < LIMIT
        ):
            item = t.code.op("add", whole.ir, row.start)
            return Whole(item, whole.low + row.start, whole.high + row.start).value
    sizes = (getattr(each, "shape", None) or [len(each)] for each in constants_in(container))
    longest = max(map(max, sizes))
    if container.is_known and isinstance(container.constant, range) and longest > MOST_ENTRIES:
        return t.library((operator, "getitem"), container, index)

    is_long = (
        isinstance(index.type, Int) and len(constants_in(container)) * longest > MOST_ENTRIES // 2
    )
    if is_long and not container.is_known and is_constant(container, list, tuple, str):
        return _item_of_rows(t, container, index)

    def bounded(value: Value) -> Value:
        if is_tuple(value):
            return make_tuple(t, list(map(bounded, unpack_tuple(t, value))))
        if users_class_of(t, value):
            value = as_index(t, value).value
        if not isinstance(value.type, Int):
            return value if has_inert_constants(value) else t.refuse("indexes with a", value)
        return _within_length(t, as_whole(t, value), longest).value

    return tabulate(t, operator.getitem, container, bounded(index), shallow=True)


def _item_of_rows(t: Context, row: Value, index: Value) -> Value:
    """Index one of many constant rows, by laying them all end to end."""
    rows, place = constants_in(row), place_in(t, row, index)
    items = [item for each in rows for item in each]
    starts = table_of(Int(), lambda: [0, *accumulate(map(len, rows))])
    item = t.inferred.type_of(items)
    at = t.code.op("add", t.code.op("get", starts, row.ir), place)
    return load(t, item, table_of(item, lambda: items), at)


def _within_length(t: Context, index: Whole, size: int) -> Whole:
    if index.low >= size or index.high < -size:
        t.fail(IndexError)
    if index.low < -size or index.high >= size:
        t.guard(t.code.op("ult", t.code.op("add", index.ir, size), 2 * size), raises=IndexError)
    return Whole(index.ir, max(index.low, -size), min(index.high, size - 1))


def _bounds_of(t: Context, index: Value) -> list[Value]:
    if isinstance(index.type, Tuple):
        return unpack_tuple(t, index)
    return [tabulate(t, operator.attrgetter(name), index) for name in ("start", "stop", "step")]


def _slice(t: Context, container: Value, *bounds: Value) -> Value:
    are_constant = all(each.is_known and is_inert_constant(each.constant) for each in bounds)
    is_text = is_constant(container, str) and all(map(has_inert_constants, bounds))
    if is_text or (are_constant and container.is_known and is_constant(container)):
        ends = make_tuple(t, bounds)
        cut = tabulate(t, lambda row, ends: row[slice(*ends)], container, ends, shallow=True)
        return as_literal(t, cut)
    if is_tuple(container) and are_constant:
        items = unpack_tuple(t, container)
        places = tabulate(t, lambda *ends: range(len(items))[slice(*ends)], *bounds)
        return make_tuple(t, [items[place] for place in places.constant])
    return t.library((list, "slice"), container, *bounds)


def set_item(t: Context, container: Value, index: Value, item: Value) -> None:
    def write(container: Value, index: Value) -> None:
        if call_special(t, container, "__setitem__", index, item):
            return
        if not isinstance((container := underlying(t, container)).type, List):
            t.refuse("changes a constant or a", container)
        if python_type(index.type) is slice:
            t.library((list, "replace"), container, *_bounds_of(t, index), item)
        else:
            lists.put(t, container, place_in(t, container, index), item)

    spread(t, write, container, index)


def delete_item(t: Context, container: Value, index: Value) -> None:
    def write(container: Value, index: Value) -> None:
        if call_special(t, container, "__delitem__", index):
            return
        if not isinstance((container := underlying(t, container)).type, List):
            t.refuse("changes a constant or a", container)
        if python_type(index.type) is slice:
            t.library((list, "delete"), container, *_bounds_of(t, index))
        else:
            t.library((list, "pop"), container, index)

    spread(t, write, container, index)


def place_in(t: Context, row: Value, index: Value) -> ir.Operand:
    """Return where an index points, after checking it."""
    op = t.code.op
    whole, size = as_index(t, index), as_whole(t, length(t, row))
    place = whole.ir
    if whole.low < 0:
        place = op("select", op("slt", place, 0), op("add", place, size.ir), place)
    if whole.low < -size.low or whole.high >= size.low:
        t.guard(op("ult", place, size.ir), raises=IndexError)
    return place


def _picked(t: Context, container: Value, index: Value) -> Value:
    items = unpack_tuple(t, container)
    whole = _within_length(t, as_index(t, index), len(items)) if items else t.fail(IndexError)
    if whole.low == whole.high:
        return items[int(whole.low)]
    type_ = t.inferred.general(reduce(t.inferred.join, (item.type for item in items)))
    place, picked = place_in(t, container, whole.value), convert(t, items[0], type_).ir
    for at, item in enumerate(items[1:], 1):
        other = convert(t, item, type_).ir
        picked = t.code.op("select", t.code.op("eq", place, at), other, picked)
    return value_of(type_, picked)


def contains(t: Context, container: Value, item: Value) -> Value:
    def write(container: Value, item: Value) -> Value:
        if found := call_special(t, container, "__contains__", item):
            return t.library(bool, found)
        container = underlying(t, container)
        if is_constant(container, str):
            if isinstance(item.type, Tuple) and python_type(item.type) is str:
                return t.library((str, "contains"), container, item)
            return tabulate(t, operator.contains, container, item)
        if isinstance(container.type, Fields) and item.is_known and type(item.constant) is str:
            return known(any(key.value == item.constant for key in container.type.keys))
        if is_constant(container, EnumType) or any(map(is_table, constants_in(container))):
            return tabulate(t, operator.contains, container, item)
        found = look_up(t, operator.contains, container, item) if is_constant(container) else None
        return found or t.library((operator, "contains"), container, item)

    return spread(t, write, container, item)


def look_up(t: Context, find: Callable[..., Any], container: Value, key: Value) -> Value | None:
    """Tabulate a search among constants, if the key has few enough values that matter."""
    constants, cls = constants_in(container), users_class_of(t, key)
    if not all(hasattr(each, "__len__") for each in constants):
        return None
    if any(isinstance(each, range) and len(each) > MOST_ENTRIES for each in constants):
        return None
    keys = [k for each in constants for k in (each.flat if hasattr(each, "flat") else each)]
    if isinstance(key.type, Tuple) and cls and is_plain_class(cls):
        key = underlying(t, key)
    if not (is_inert_constant(keys) and has_inert_constants(key)):
        return None
    if not key.is_known:
        key = _clamped(t, key, keys)
    if not entries_for(container, key) <= MOST_ENTRIES:
        return None
    return tabulate(t, find, container, key, shallow=True)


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
