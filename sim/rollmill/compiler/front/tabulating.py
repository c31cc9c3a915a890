"""Letting Python work out an operation beforehand, for every value that its operands can have.

This is how text and tables of constants are compiled, and it cannot differ from Python.
"""

import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from fractions import Fraction
from itertools import product
from types import MappingProxyType
from typing import Any

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front.code import TooLargeError
from rollmill.compiler.front.context import LIBRARY, RAISES, Context
from rollmill.compiler.front.lists import item_at
from rollmill.compiler.front.memory import load, table_of, unpack_tuple
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.types import (
    ArrayView,
    Bool,
    Int,
    Known,
    OneOf,
    Transient,
    Tuple,
    Type,
    Value,
    known,
    value_of,
)

VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
MAPPINGS = (dict, Counter, OrderedDict, MappingProxyType)
SEQUENCES = (tuple, list, str, range, np.ndarray)
MOST_ENTRIES = 10_000
_PLAIN = {type(None), bool, int, float, Fraction, set, frozenset, slice}
_PLAIN |= {*VIEWS, *MAPPINGS, *SEQUENCES}
_WIDEST_GUESS = 1024
_MOST_IN_A_PASS = 500_000
_LONGEST_RUN = 8
_FAILED = object()


def is_plain(constant: object) -> bool:
    """Tell whether using a constant runs none of the user's code, and changes nothing."""
    if type(constant) in (tuple, list):
        return not any(isinstance(item, Transient) for item in constant)  # type: ignore[attr-defined]
    is_named_tuple = isinstance(constant, tuple) and hasattr(constant, "_fields")
    return type(constant) in _PLAIN or is_named_tuple or isinstance(constant, Enum | np.generic)


def constants_in(value: Value) -> list[Any]:
    """Return all that a constant, or a choice among constants, can be. Else nothing."""
    options = value.type.options if isinstance(value.type, OneOf) else [value.type]
    return [option.value for option in options if isinstance(option, Known)]


def is_constant(value: Value, *types: type) -> bool:
    constants = constants_in(value)
    fits = (is_plain(each) and isinstance(each, types or object) for each in constants)
    return bool(constants) and all(fits)


def as_literal(t: Context, made: Value) -> Value:
    """Treat a constant as a new list, set or dict, which the code may go on to change."""
    if not made.is_known or type(made.constant) not in (list, set, dict):
        return made
    site = t.site("literal")
    if not (site.is_constant and t.frame.is_own and made.constant):
        # Its members go in one by one, in any order.
        items = (
            known(tuple(sorted(made.constant, key=repr))) if type(made.constant) is set else made
        )
        return t.call(known(LIBRARY[type(made.constant)]), items)
    t.inferred.literals[id(made.constant)] = site, made.constant
    return made


def entries_for(*values: Value) -> float:
    """Return the size of a table for these operands: infinite if unbounded, NaN if impossible."""
    return math.prod(_size(value.type) for value in values)


def tabulate(t: Context, function: Callable[..., Any], *values: Value) -> Value:
    """Look a result up. Numbers without bounds are guessed to be small, and checked."""
    if math.isnan(entries_for(*values)):
        t.refuse(f"uses {getattr(function, '__name__', 'an operation')} on", *values)
    leaves: list[Value] = []
    shapes = [_flatten(t, value, leaves) for value in values]
    leaves = _narrowed(t, leaves)
    t.used["entries"] += int(entries_for(*leaves))
    if t.used["entries"] > _MOST_IN_A_PASS:
        raise TooLargeError
    results = []
    with np.errstate(all="raise"):
        for case in product(*map(_domain, leaves)):
            try:
                results.append(function(*(shape(case) for shape in shapes)))
            except Exception:
                results.append(_FAILED)
    found = [result for result in results if result is not _FAILED]
    if not found:
        t.bail(RAISES)
    if not leaves:
        return known(found[0])
    place = _place(t, leaves)
    if len(found) < len(results):
        t.guard(_looked_up(t, Bool(), [each is not _FAILED for each in results], place).ir)
    first = Known(found[0])
    if all(type(each) is type(found[0]) and Known(each) == first for each in found):
        t.inferred.thaw(found)
        return Value(first)
    filled = [found[0] if result is _FAILED else result for result in results]
    return _looked_up(t, t.inferred.type_of(found), filled, place)


def _looked_up(t: Context, type_: Type, results: list[Any], place: ir.Operand) -> Value:
    op = t.code.op
    if isinstance(type_, Bool) and len(results) <= 64:
        bits = sum(bool(result) << at for at, result in enumerate(results))
        return Value(type_, op("trunc", op("lshr", bits, place)))
    if isinstance(type_, Int) and all(each - at == results[0] for at, each in enumerate(results)):
        return value_of(type_, op("add", place, int(results[0])))
    if isinstance(type_, OneOf) and len(type_.options) == len(results):
        return value_of(type_, place)
    return load(t, type_, table_of(type_, lambda: results), place)


def _size(type_: Type) -> float:
    match type_:
        case Known():
            return math.nan if isinstance(type_.value, Transient) else 1
        case Bool():
            return 2
        case Int(low, high):
            return high - low + 1
        case OneOf(options):
            return len(options)
        case Tuple(items, None):
            return math.prod(map(_size, items))
        case ArrayView(item, length) if length.low == length.high <= _LONGEST_RUN:
            return math.prod([_size(item)] * int(length.low))
    return math.nan


def _flatten(t: Context, value: Value, leaves: list[Value]) -> Callable[[Sequence[Any]], Any]:
    """Add a value's variable parts to `leaves`, and return how to put it together from them."""
    type_, at = value.type, len(leaves)
    if isinstance(type_, Known):
        return lambda _: type_.value
    if isinstance(type_, Tuple | ArrayView):
        shapes = [_flatten(t, item, leaves) for item in _items(t, value)]
        return lambda case: tuple(shape(case) for shape in shapes)
    leaves.append(value)
    return lambda case: case[at]


def _items(t: Context, value: Value) -> Iterator[Value]:
    if isinstance(value.type, ArrayView):
        yield from (item_at(t, value, at) for at in range(int(value.type.length.low)))
    else:
        yield from unpack_tuple(t, value)


def _narrowed(t: Context, leaves: list[Value]) -> list[Value]:
    if entries_for(*leaves) <= MOST_ENTRIES or (len(leaves) == 1 and entries_for(*leaves) < 2**17):
        return leaves
    numbers = [leaf for leaf in leaves if isinstance(leaf.type, Int)]
    room = MOST_ENTRIES / entries_for(*(leaf for leaf in leaves if leaf not in numbers))
    width = min(_WIDEST_GUESS, int(room ** (1 / max(1, len(numbers)))))
    reason = "makes text or looks something up from too wide a range of values"
    if width < 4:
        t.bail(reason)

    def narrow(leaf: Value) -> Value:
        whole = as_whole(t, leaf)
        low = max(whole.low, min(-(width // 4), whole.high - width + 1))
        guessed = within(t, whole, low, low + width - 1, reason)
        return Value(Int(guessed.low, guessed.high), guessed.ir)

    return [narrow(leaf) if leaf in numbers else leaf for leaf in leaves]


def _domain(leaf: Value) -> Sequence[Any]:
    if isinstance(leaf.type, Int):
        return range(int(leaf.type.low), int(leaf.type.high) + 1)
    return constants_in(leaf) or (False, True)


def _place(t: Context, leaves: list[Value]) -> ir.Operand:
    op, digits = t.code.op, []
    for leaf in leaves:
        whole = None if isinstance(leaf.type, OneOf) else as_whole(t, leaf)
        digits.append(op("sub", whole.ir, int(whole.low)) if whole else leaf.ir)
    place = digits[0]
    for leaf, digit in zip(leaves[1:], digits[1:], strict=True):
        place = op("add", op("mul", place, len(_domain(leaf))), digit)
    return place
