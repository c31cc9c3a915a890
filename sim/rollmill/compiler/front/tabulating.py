"""Letting Python work out an operation beforehand, for every value that its operands can have.

This is how text and tables of constants are compiled, and it cannot differ from Python.
"""

import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front.code import TooLargeError
from rollmill.compiler.front.constants import constants_in, has_inert_constants
from rollmill.compiler.front.context import LIBRARY, Context
from rollmill.compiler.front.lists import item_at
from rollmill.compiler.front.memory import load, table_of, unpack_tuple
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.types import (
    LIMIT,
    ArrayView,
    Bool,
    ConstantChoice,
    Int,
    Known,
    Placeholder,
    Tuple,
    Type,
    Value,
    known,
    value_of,
)

MOST_ENTRIES = 10_000
_WIDEST_GUESS = 1024
_MOST_IN_A_PASS = 500_000
_LONGEST_RUN = 8
_MUTABLE = {list, set, dict, Counter, OrderedDict, defaultdict, deque, np.ndarray}
# What a handler may catch from a table. Other exceptions bail out.
_CAUGHT = (IndexError, KeyError, ValueError, ZeroDivisionError)
_FAILED = object()


def as_literal(t: Context, made: Value) -> Value:
    """Treat a constant as a new list, set, dict or array, which the code may go on to change."""
    if not made.is_known or type(constant := made.constant) not in _MUTABLE:
        return made
    if type(constant) is np.ndarray and constant.base is not None:
        return made
    site = t.site("literal")
    if site.is_constant and t.frame.is_own and (type(constant) is np.ndarray or constant):
        t.inferred.literals[id(constant)] = site, constant
        return made
    if type(constant) in (list, set, dict):
        return t.library(type(constant), made)
    if (type(constant), "copy") not in LIBRARY:
        t.bail(f"changes a {type(constant).__name__}")
    return t.library((type(constant), "copy"), made)


def entries_for(*values: Value) -> float:
    """Return the size of a table for these operands: infinite if unbounded, NaN if impossible."""
    return math.prod(_size(value.type) for value in values)


def tabulate(
    t: Context, function: Callable[..., Any], *values: Value, shallow: bool = False
) -> Value:
    """Look a result up. Numbers without bounds are guessed to be small, and checked.

    The constants must be inert, unless the function is `shallow`: it only moves them about.
    """
    if math.isnan(entries_for(*values)) or not (shallow or all(map(has_inert_constants, values))):
        t.refuse(f"uses {getattr(function, '__name__', 'an operation')} on", *values)
    leaves: list[Value] = []
    shapes = [_flatten(t, value, leaves) for value in values]
    leaves = _narrowed(t, leaves)
    t.used["entries"] += int(entries_for(*leaves))
    if t.used["entries"] > _MOST_IN_A_PASS:
        raise TooLargeError
    results, errors = [], set[type[Exception]]()
    # What was worked out as Python's number would have wrapped round as NumPy's.
    may_wrap = t.inferred.has_numpy and t.frame.is_own
    with np.errstate(all="raise"):
        for case in product(*map(_domain, leaves)):
            try:
                result = function(*[shape(case) for shape in shapes])
                if may_wrap and type(result) is int and not -LIMIT < result < LIMIT:
                    raise OverflowError
                results.append(result)
            except Exception as error:
                results.append(_FAILED)
                errors.add(type(error))
    raised = errors.pop() if len(errors) == 1 else None
    if raised not in _CAUGHT or (raised is ZeroDivisionError and t.inferred.has_numpy):
        raised = None
    found = [result for result in results if result is not _FAILED]
    if not found:
        t.fail(raised)
    if not leaves:
        if isinstance(found[0], np.generic):
            t.inferred.learn(t.inferred, "has_numpy", True)
        return known(found[0])
    place = _place(t, leaves)
    if len(found) < len(results):
        works = _looked_up(t, Bool(), [each is not _FAILED for each in results], place)
        t.guard(works.ir, raises=raised)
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
    if isinstance(type_, Int) and all(
        int(each) - at == results[0] for at, each in enumerate(results)
    ):
        return value_of(type_, op("add", place, int(results[0])))
    if isinstance(type_, ConstantChoice) and len(type_.options) == len(results):
        return value_of(type_, place)
    return load(t, type_, table_of(type_, lambda: results), place)


def _size(type_: Type) -> float:
    match type_:
        case Known():
            return math.nan if isinstance(type_.value, Placeholder) else 1
        case Bool():
            return 2
        case Int(low, high):
            return high - low + 1
        case ConstantChoice(options, samples=samples):
            is_real = not any(isinstance(each.value, Placeholder) for each in samples)
            return len(options) if is_real else math.nan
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
        whole = None if isinstance(leaf.type, ConstantChoice) else as_whole(t, leaf)
        digits.append(op("sub", whole.ir, int(whole.low)) if whole else leaf.ir)
    place = digits[0]
    for leaf, digit in zip(leaves[1:], digits[1:], strict=True):
        place = op("add", op("mul", place, len(_domain(leaf))), digit)
    return place
