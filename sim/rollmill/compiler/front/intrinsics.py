"""What the prelude is built from. Each takes the context and values, and writes code."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeAlias, TypeVar, cast

from rollmill.compiler.front import (
    containers,
    iterating,
    lists,
    loops,
    methods,
    numbers,
    numpy_loops,
)
from rollmill.compiler.front.branches import either
from rollmill.compiler.front.constants import (
    is_constant,
    is_inert_constant,
    is_real_constant,
)
from rollmill.compiler.front.context import LIBRARY, Consumer, Context, Intrinsic, Lazy
from rollmill.compiler.front.numbers import Whole, as_float, as_whole, number_type
from rollmill.compiler.front.operators import binary
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import (
    LIMIT,
    MOST_ITEMS,
    NONE,
    ArrayView,
    Bool,
    ConstantChoice,
    Float,
    Int,
    List,
    Value,
    ir_type,
    known,
    value_of,
)

Marked = TypeVar("Marked")
Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

_MOST_MEMBERS = known(1024)
_MOST_FIELDS = 8
_BOARD_SQUARES = 512
_MOST_UNROLLED = 13


def intrinsic(write: Callable[..., Value]) -> Callable[..., Any]:
    return cast(Callable[..., Any], Intrinsic(write))


def tabulated(function: Callable[..., Any], shallow: bool = False) -> Callable[..., Any]:
    """Mark a function that Python runs while compiling, for each value of its arguments."""
    return intrinsic(lambda t, *values: tabulate(t, function, *values, shallow=shallow))


def stands_for(*keys: object) -> Callable[[Marked], Marked]:
    def register(function: Marked) -> Marked:
        LIBRARY.update(dict.fromkeys(keys, function))
        return function

    return register


stands_for(len)(intrinsic(containers.length))
is_fixed = intrinsic(lambda _, value: known(is_constant(value)))
is_known = intrinsic(lambda _, value: known(value.is_known))
is_lazy = intrinsic(lambda _, value: known(bool(iterating.lazy_in(value))))
is_sized = intrinsic(lambda t, value: known(_is_sized(t, value)))
size_of = intrinsic(lambda t, v: iterating.settled_length(t, v) or containers.length(t, v))
is_whole = intrinsic(lambda _, value: known(number_type(value) is Int))
is_float = intrinsic(lambda _, value: known(number_type(value) is Float))
is_number = intrinsic(lambda _, value: known(number_type(value) is not None))
is_view = intrinsic(lambda _, value: known(isinstance(value.type, ArrayView)))
has_numpy = intrinsic(lambda t: known(t.inferred.has_numpy))
whole = intrinsic(lambda t, value: methods.as_index(t, value).value)
real = intrinsic(lambda t, value: Value(Float(), as_float(t, methods.underlying(t, value))))
# The same number with no bounds, which spares a counter the passes that would widen them.
unbounded = intrinsic(lambda t, value: Value(Int(), as_whole(t, value).ir))
throw = intrinsic(lambda t, cls: t.throw(cls.constant))
lesser = intrinsic(lambda t, a, b: _extreme(t, min, a, b))
greater = intrinsic(lambda t, a, b: _extreme(t, max, a, b))
blank = intrinsic(lambda t, n: lists.new_list(t, numbers.within(t, as_whole(t, n), 0, MOST_ITEMS)))
# These check nothing.
item_at = intrinsic(lambda t, row, at: lists.item_at(t, row, as_whole(t, at).ir))
put = intrinsic(lambda t, row, at, item: lists.put(t, row, as_whole(t, at).ir, item))
shrink = intrinsic(lambda t, row, n: lists.resize(t, row, as_whole(t, n), may_grow=False))
grow = intrinsic(lambda t, row, n: lists.resize(t, row, as_whole(t, n), may_grow=True))


def _is_sized(t: Context, value: Value) -> bool:
    """Tell whether a loop over a value is sure to take as many turns as `size_of` says."""
    if lazy := iterating.lazy_in(value):
        return lazy.length is not None
    if cls := methods.users_class_of(t, value):
        return issubclass(cls, tuple | list)
    return not methods.class_of(value) or bool(methods.special_method(t, value, "__len__"))


def _extreme(t: Context, choose: Callable[..., float], a: Value, b: Value) -> Value:
    if a.is_known and b.is_known:
        return known(choose(a.constant, b.constant))
    return numbers.extreme(t, choose, as_whole(t, a), as_whole(t, b)).value


@intrinsic
def refuse(t: Context, action: Value, *values: Value) -> Value:
    t.refuse(action.constant, *values)


@intrinsic
def meet_numpy(t: Context) -> Value:
    t.inferred.learn(t.inferred, "has_numpy", True)
    return NONE


@intrinsic
def within(t: Context, value: Value, low: Value, high: Value) -> Value:
    """Bail out unless a whole number is within constant bounds."""
    return numbers.within(t, methods.as_index(t, value), low.constant, high.constant).value


@intrinsic
def assume_below(t: Context, value: Value, limit: Value) -> Value:
    """Tell the compiler what it cannot see: that a number is from 0 to just below another."""
    number, high = as_whole(t, value), as_whole(t, limit).high - 1
    return Whole(number.ir, 0, max(0, high)).value


@intrinsic
def counting(t: Context, start: Value, stop: Value) -> Value:
    def run(consume: Consumer) -> None:
        loops.count_up(t, start, lambda: stop, consume)

    return known(Lazy(run, t.loops))


@intrinsic
def unrolled(t: Context, stop: Value) -> Value:
    """Count from 0 with each turn written out, if there are few. Else as `counting` does."""
    most = as_whole(t, stop).high

    def run(consume: Consumer) -> None:
        if most > _MOST_UNROLLED:
            return loops.count_up(t, known(0), lambda: stop, consume)
        for number in map(known, range(int(most))):
            either(
                t, binary(t, operator.lt, number, stop), partial(turn, consume, number), _nothing
            )
        return None

    def turn(consume: Consumer, number: Value) -> None:
        consume(number)

    return known(Lazy(run, t.loops))


def _nothing() -> None:
    pass


@intrinsic
def indexed_as(t: Context, items: Value, indexed: Value) -> Value:
    if lazy := iterating.lazy_in(items):
        lazy.indexed, lazy.length = indexed, containers.length(t, indexed)
    return items


@intrinsic
def as_indexed(t: Context, items: Value) -> Value:
    """Return a generator's items as something that can be indexed, if it has them so. Else None."""
    lazy = iterating.lazy_in(items)
    if not (lazy and lazy.indexed):
        return NONE
    lazy.spend(t)
    return lazy.indexed


def _mapped(t: Context, function: Value, row: Value, *more: Value) -> Value:
    items = containers.fixed_items(t, row)
    if items is None:
        t.refuse("needs a tuple of fixed length, but has a", row)
    return containers.make_tuple(t, [t.call(function, item, *more) for item in items])


# The tuple of `function(item, *more)` for each item of a tuple whose fields are fixed.
mapped = cast(Callable[..., Any], Intrinsic(_mapped, splits_unions=False))


@intrinsic
def pick(t: Context, condition: Value, if_so: Value, if_not: Value) -> Value:
    """Choose between two whole numbers without a branch."""
    if condition.is_known:
        return if_so if condition.constant else if_not
    a, b = as_whole(t, if_so), as_whole(t, if_not)
    chosen = t.code.op("select", condition.ir, a.ir, b.ir)
    return Whole(chosen, min(a.low, b.low), max(a.high, b.high)).value


@intrinsic
def tabulated_get(t: Context, table: Value, key: Value, default: Value) -> Value:
    """Return `table.get(key, default)`, without a branch where all three allow it."""
    search = partial(t.library, (dict, "search"), table, key, default)
    if is_real_constant(default):
        find = partial(containers.look_up, t, lambda items, key: items.get(key, default.constant))
        return find(table, key) or search()
    if default != key or not isinstance(key.type, Int) or not table.is_known:
        return search()
    if not is_inert_constant(list(table.constant)):
        return search()
    # A board's `JUMPS.get(square, square)` is one load, wherever a square is likely to be.
    number = as_whole(t, key)
    board = Whole(number.ir, max(number.low, 0), min(number.high, _BOARD_SQUARES - 1))
    is_on_board = Value(Bool(), t.code.op("ult", key.ir, _BOARD_SQUARES))
    jumped = partial(tabulate, t, lambda square: table.constant.get(square, square), board.value)
    return either(t, is_on_board, jumped, search) if board.low <= board.high else search()


@intrinsic
def frozen(t: Context, row: Value) -> Value:
    """Return a list that nothing else refers to as a tuple."""
    assert isinstance(row.type, List)
    t.inferred.escape(row.type)
    t.inferred.learn(row.type.site.root, "is_short", False)
    item, size = lists.item_type(row), as_whole(t, lists.length_of(t, row))
    if item is None:
        return known(())
    view = ArrayView(item, Int(size.low, size.high))
    return Value(view, t.code.op("freeze", row.ir, type=ir_type(view)))


@intrinsic
def part_of(t: Context, run: Value, start: Value, length: Value) -> Value:
    assert isinstance(run.type, ArrayView)
    first, size = as_whole(t, start), as_whole(t, length)
    bounds = Int(size.low, max(size.low, min(size.high, run.type.length.high)))
    return Value(ArrayView(run.type.item, bounds), t.code.op("slice", run.ir, first.ir, size.ir))


@intrinsic
def fields_in(t: Context, *values: Value) -> Value:
    """Return the items of some tuples as one tuple, or None unless each has fixed fields."""
    items: list[Value] = []
    for value in values:
        if (more := containers.fixed_items(t, value)) is None:
            return NONE
        items += more
    return containers.make_tuple(t, items) if len(items) <= _MOST_FIELDS else NONE


@intrinsic
def expect(t: Context, row: Value, item: Value) -> Value:
    """Widen a list's items to hold this one, without putting it there."""
    assert isinstance(row.type, List)
    t.inferred.expect(row.type.site, item.type)
    return NONE


@intrinsic
def members_of(t: Context, row: Value, most: Value = _MOST_MEMBERS) -> Value:
    """Return all that a list's items can be, if they are few and all different. Else None."""
    type_ = lists.item_type(row)
    if isinstance(type_, Int) and type_.high - type_.low < most.constant:
        return known(range(int(type_.low), int(type_.high) + 1))
    if isinstance(type_, ConstantChoice) and len(type_.options) <= most.constant:
        return _distinct(type_)
    return known(range(0) if type_ is None else None)


@lru_cache(maxsize=64)
def _distinct(choice: ConstantChoice) -> Value:
    members = tuple(option.value for option in choice.options)
    try:
        is_distinct = is_inert_constant(members) and len(set(members)) == len(members)
        return known(members) if is_distinct else NONE
    except TypeError:
        return NONE


@intrinsic
def place_of(t: Context, members: Value, key: Value) -> Value:
    """Return where a key is among some constants, or -1."""
    if not (isinstance(members.constant, range) and number_type(key) is Int):
        places = known({member: place for place, member in enumerate(members.constant)})
        return t.library((dict, "get"), places, key, known(-1))
    number, size = as_whole(t, key), len(members.constant)
    low, high = number.low - members.constant.start, number.high - members.constant.start
    if high < 0 or low >= size:
        return known(-1)
    place = t.code.op("sub", number.ir, members.constant.start)
    if low < 0 or high >= size:
        place, low = t.code.op("select", t.code.op("ult", place, size), place, -1), -1
    return Whole(place, low, min(high, size - 1)).value


@intrinsic
def holds_nothing(t: Context, row: Value) -> Value:
    return known(lists.item_type(row) is None)


@intrinsic
def holds_wholes(t: Context, row: Value) -> Value:
    return known(isinstance(lists.item_type(row), Int))


@intrinsic
def machine(t: Context, name: Value, *operands: Value) -> Value:
    """Call a function of floats from the C library, as Python does, or one of NumPy's."""
    if name.constant.startswith(numpy_loops.PREFIX) and not numpy_loops.link(name.constant):
        t.bail(f"uses {name.constant}")
    rows = 2 if name.constant == numpy_loops.MATRIX_PRODUCT else 0
    given = [each.ir for each in operands[:rows]] + [as_float(t, each) for each in operands[rows:]]
    return Value(Float(), t.code.op("math", *given, detail=name.constant))


@intrinsic
def truncated(t: Context, value: Value) -> Value:
    number = as_float(t, value)
    size = t.code.op("math", number, detail="fabs")
    t.guard(t.code.op("flt", size, float(LIMIT)), numbers.TOO_LARGE)
    return value_of(Int(), t.code.op("fptosi", number))


@intrinsic
def count_bits(t: Context, operation: Value, value: Value) -> Value:
    number = numbers.within(t, as_whole(t, value), 0, math.inf)
    return Value(Int(0, 64), t.code.op(operation.constant, number.ir))
