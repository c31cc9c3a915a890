"""The intrinsics that write draws. A prelude builds a game's source of randomness from them."""

from collections.abc import Sequence
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.front import lists
from rollmill.compiler.front.context import Context, UnreachableError
from rollmill.compiler.front.intrinsics import intrinsic
from rollmill.compiler.front.numbers import as_float, as_whole, within
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import (
    LIMIT,
    NONE,
    ArrayView,
    Bool,
    Float,
    Int,
    Value,
    ir_type,
    known,
    value_of,
)
from rollmill.compiler.passes.draws import SortedDice


def _draw(t: Context, kind: str, *operands: ir.Input, data: Any = None) -> ir.Operand:
    return t.code.op("draw", *operands, detail=ir.DrawDetail(kind, t.place, data))


@intrinsic
def below(t: Context, limit: Value) -> Value:
    bound = within(t, as_whole(t, limit), 1, LIMIT)
    return value_of(Int(0, bound.high - 1), _draw(t, "uniform", bound.ir, data=bound.high))


@intrinsic
def tabled(t: Context, weigh: Value, *values: Value) -> Value:
    """Draw a place among the whole weights that `weigh(*values)` gives while compiling."""
    rows: dict[Sequence[int], int] = {}

    def row_of(*constants: Any) -> int:
        return rows.setdefault(tuple(weigh.constant(*constants)), len(rows))

    row = as_whole(t, tabulate(t, row_of, *values))
    place = _draw(t, "tabled", row.ir, data=tuple(rows))
    return value_of(Int(0, max(map(len, rows)) - 1), place)


@intrinsic
def coin(t: Context, chance: Value) -> Value:
    return Value(Bool(), _draw(t, "coin", as_float(t, chance)))


@intrinsic
def weighted(t: Context, weights: Value) -> Value:
    """Draw a place in a list or a tuple of ints alone, or of floats alone."""
    longest = as_whole(t, lists.length_of(t, weights)).high
    return value_of(Int(0, max(0, longest - 1)), _draw(t, "weighted", weights.ir))


@intrinsic
def can_weigh(t: Context, weights: Value) -> Value:
    is_in_memory = isinstance(ir_type(weights.type), ir.Array | ir.Slice)
    return known(is_in_memory and isinstance(lists.item_type(weights), Int | Float))


@intrinsic
def sorted_dice(t: Context, dice: Value, sides: Value) -> Value:
    """Throw dice of constant sides, which can fall in few enough ways for a table of them all."""
    n = as_whole(t, dice)
    thrown = ArrayView(Int(1, sides.constant), Int(n.low, n.high))
    pool = SortedDice(sides.constant, range(int(n.low), int(n.high) + 1))
    draw = ir.DrawDetail("sorted_dice", t.place, pool)
    return Value(thrown, t.code.op("draw", n.ir, type=ir_type(thrown), detail=draw))


@intrinsic
def unsorted_dice(t: Context, dice: Value, sides: Value) -> Value:
    """Return a list of dice, which the caller must sort before anything else sees it."""
    faces, thrown = as_whole(t, sides), lists.new_list(t, as_whole(t, dice))
    t.inferred.expect(thrown.type.site, Int(1, faces.high))  # type: ignore[union-attr]
    _draw(t, "dice", thrown.ir, faces.ir, data=faces.high)
    return thrown


@intrinsic
def shuffle(t: Context, row: Value, places: Value) -> Value:
    _draw(t, "shuffle", row.ir, as_whole(t, places).ir)
    return NONE


@intrinsic
def unit(t: Context) -> Value:
    return Value(Float(), _draw(t, "unit"))


@intrinsic
def discard(t: Context) -> Value:
    t.code.op("discard")
    raise UnreachableError
