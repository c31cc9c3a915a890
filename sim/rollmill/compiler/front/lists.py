"""Lists, and tuples of any length, as the IR's arrays and slices. Nothing here checks an index."""

from collections.abc import Sequence

from rollmill.compiler import ir
from rollmill.compiler.front.branches import convert
from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.memory import load
from rollmill.compiler.front.numbers import Whole, as_whole
from rollmill.compiler.front.types import (
    MOST_ITEMS,
    NONE,
    ArrayView,
    Int,
    List,
    Site,
    Type,
    Value,
    ir_type,
    known,
    value_of,
)

_FIRST_CAPACITY = 16
_WORD_BITS = 64
_LONGEST_ON_STACK = 1024


def new_list(t: Context, length: Whole) -> Value:
    """Return a list whose items are yet to be put."""
    made = List(t.site("list"), Int(length.low, length.high))
    site = made.site.root
    if length.high > _WORD_BITS:
        t.inferred.learn(site, "is_short", False)
    room = 1 if site.is_bits else max(length.high, _FIRST_CAPACITY * site.grows)
    allocation = allocation_for(t, site, room)
    return Value(made, t.code.op("new_array", length.ir, type=ir_type(made), detail=allocation))


def allocation_for(t: Context, site: Site, room: float) -> ir.Allocation:
    """Put an array in the frame if that is safe: room there is the same on each turn of a loop."""
    is_local = not (t.loops and site.escapes)
    if is_local and room <= min(_LONGEST_ON_STACK, t.stack_room):
        t.stack_room -= int(room)
        return ir.Allocation(t.place, int(room), is_local)
    return ir.Allocation(t.place, None, is_local)


def list_of(t: Context, items: Sequence[Value]) -> Value:
    made = new_list(t, as_whole(t, known(len(items))))
    for place, item in enumerate(items):
        put(t, made, place, item)
    return made


def length_of(t: Context, row: Value) -> Value:
    type_ = row.type
    assert isinstance(type_, List | ArrayView)
    if isinstance(type_, ArrayView):
        bounds = type_.length
    else:
        bounds = Int(0, MOST_ITEMS) if type_.site.root.grows else type_.first_length
    if bounds.low == bounds.high:
        return known(int(bounds.low))
    return value_of(Int(bounds.low, min(bounds.high, MOST_ITEMS)), t.code.op("length", row.ir))


def item_type(row: Value) -> Type | None:
    assert isinstance(row.type, List | ArrayView)
    return row.type.item if isinstance(row.type, ArrayView) else row.type.site.root.item


def item_at(t: Context, row: Value, place: ir.Input) -> Value:
    return load(t, item_type(row) or t.bail(RAISES), row.ir, place)


def put(t: Context, row: Value, place: ir.Input, item: Value) -> Value:
    assert isinstance(row.type, List)
    converted = convert(t, item, t.inferred.expect(row.type.site, item.type))
    t.code.op("set", row.ir, place, converted.ir)
    return NONE


def resize(t: Context, row: Value, length: Whole, may_grow: bool) -> Value:
    assert isinstance(row.type, List)
    t.inferred.learn(row.type.site.root, "grows", True)
    if may_grow:
        t.code.op("reserve", row.ir, length.ir, detail=ir.Allocation(t.place))
    t.code.op("resize", row.ir, length.ir)
    return NONE
