"""Loops: which variables they carry from turn to turn, and the ticks that make them end."""

from collections.abc import Callable

from rollmill.compiler import ir
from rollmill.compiler.front.branches import convert, merge, split
from rollmill.compiler.front.context import Consumer, Context, Edge
from rollmill.compiler.front.inference import Variable
from rollmill.compiler.front.numbers import as_whole
from rollmill.compiler.front.types import (
    UNBOUND,
    Bool,
    Int,
    Type,
    Value,
    ir_type,
    value_of,
)

_MOST_FREE_TURNS = 2**18


def repeat(t: Context, turn: Callable[..., None], most_turns: float, *counter: ir.Operand) -> None:
    """Write a loop. `turn` notes the paths that leave it; no code follows the loop itself.

    With a first value for a counter, `turn` is given the count, which rises by one on each turn.
    """
    key = t.key("loop")
    carried = t.inferred.carried.setdefault(key, {})

    def carry(name: Variable, type_: Type) -> None:
        widened = t.inferred.join(carried[name], type_, widen=t.inferred.widenings[key, name] > 1)
        if widened != carried[name]:
            carried[name], t.inferred.learnt = widened, True
            t.inferred.widenings[key, name] += 1
        t.inferred.escape(widened)

    def go_to_head(*count: ir.Operand) -> None:
        values = [convert(t, t.variables.get(name, UNBOUND), carried[name]) for name in names]
        t.code.jump(head, *count, *(value.ir for value in values))

    names = list(carried)
    for name in names:
        carry(name, t.variables.get(name, UNBOUND).type)
    counts = [ir.BlockParameter(ir.INT) for _ in counter]
    parameters = {name: ir.BlockParameter(ir_type(carried[name]), name[1]) for name in names}
    head = ir.BasicBlock([*counts, *parameters.values()], most_turns=most_turns)
    go_to_head(*counter)
    t.code.block = head
    t.variables |= {name: value_of(carried[name], each) for name, each in parameters.items()}
    before = dict(t.variables)
    is_free = t.free_turns * most_turns <= _MOST_FREE_TURNS

    def whole_turn() -> None:
        turn(*counts)
        for name in dict.fromkeys([*before, *t.variables]):
            old, new = before.get(name, UNBOUND), t.variables.get(name, UNBOUND)
            if old != new and (name in before or name in t.inferred.wanted):
                t.inferred.learnt |= name not in carried
                carried.setdefault(name, t.inferred.storable(old.type))
                carry(name, new.type)
        if not is_free:
            t.code.op("tick", detail=t.exit("loops for very long"))
        go_to_head(*(t.code.op("add", count, 1) for count in counts))

    free_turns = t.free_turns * max(1, most_turns) if is_free else 1
    with t.changed(loops=(*t.loops, key), free_turns=free_turns):
        t.attempt(whole_turn)


def count_up(t: Context, first: Value, stop: Callable[[], Value], consume: Consumer) -> None:
    """Loop from `first` to just before `stop`, which is asked again on each turn."""
    start, limit = as_whole(t, first), as_whole(t, stop())
    if start.low >= limit.high:
        return
    ends: list[Edge] = []

    def turn(number: ir.Operand) -> None:
        more = t.code.op("slt", number, as_whole(t, stop()).ir)
        inside, outside = split(t, Value(Bool(), more))
        ends.extend(outside)
        merge(t, inside)
        consume(value_of(Int(start.low, limit.high - 1), number))

    repeat(t, turn, limit.high - start.low, start.ir)
    merge(t, ends)
