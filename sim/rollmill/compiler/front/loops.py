"""Loops: which variables they carry from turn to turn, and the fuel that makes them end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rollmill.compiler.front.branches import convert, merge, split
from rollmill.compiler.front.context import Consumer, Context, Edge
from rollmill.compiler.front.inference import Variable
from rollmill.compiler.front.numbers import as_whole
from rollmill.compiler.front.types import (
    NONE,
    UNBOUND,
    Bool,
    Int,
    Kind,
    Value,
    llvm_type,
    value_of,
)

_MOST_FREE_TURNS = 2**18
_TURNS_BETWEEN_GLANCES = 2**12
# Held as a variable, so that it lasts only where every path has it.
_PAID = "fuel is paid"


def repeat(t: Context, turn: Callable[[], None], most_turns: float) -> None:
    """Write a loop. `turn` notes the paths that leave it; no code follows the loop itself."""
    key = t.key("loop")
    carried = t.facts.carried.setdefault(key, {})

    def carry(name: Variable, kind: Kind) -> None:
        widened = t.facts.join(carried[name], kind, widen=t.facts.widenings[key, name] > 1)
        if widened != carried[name]:
            carried[name], t.facts.learnt = widened, True
            t.facts.widenings[key, name] += 1
        t.facts.escape(widened)

    def put_away() -> None:
        for name, slot in slots.items():
            value = convert(t, t.variables.get(name, UNBOUND), carried[name])
            t.code.do(f"store {value.typed}, ptr {slot}")

    for name in carried:
        carry(name, t.variables.get(name, UNBOUND).kind)
    slots = {name: t.code.slot(llvm_type(kind)) for name, kind in carried.items()}
    put_away()
    head = t.code.enter()
    for name, slot in slots.items():
        kind = carried[name]
        t.variables[name] = value_of(kind, t.code.get(f"load {llvm_type(kind)}, ptr {slot}"))
    before = dict(t.variables)
    is_free = t.free_turns * most_turns <= _MOST_FREE_TURNS

    def whole_turn() -> None:
        turn()
        for name in dict.fromkeys([*before, *t.variables]):
            old, new = before.get(name, UNBOUND), t.variables.get(name, UNBOUND)
            if old != new and (name in before or name in t.facts.wanted):
                t.facts.learnt |= name not in carried
                carried.setdefault(name, old.kind)
                carry(name, new.kind)
        if not is_free and (key, _PAID) not in t.variables:
            _spend_for_a_turn(t)
        put_away()
        t.code.jump(head)

    free_turns = t.free_turns * max(1, most_turns) if is_free else 1
    with t.changed(loops=(*t.loops, key), free_turns=free_turns):
        t.attempt(whole_turn)


def count_up(t: Context, first: Value, stop: Callable[[], Value], consume: Consumer) -> None:
    """Loop from `first` to just before `stop`, which is asked again on each turn."""
    start, limit = as_whole(t, first), as_whole(t, stop())
    if start.low >= limit.high:
        return
    counter = t.code.slot("i64")
    t.code.do(f"store i64 {start.ir}, ptr {counter}")
    ends: list[Edge] = []

    def turn() -> None:
        number = t.code.get(f"load i64, ptr {counter}")
        more = t.code.get(f"icmp slt i64 {number}, {as_whole(t, stop()).ir}")
        inside, outside = split(t, Value(Bool(), more))
        ends.extend(outside)
        merge(t, inside)
        t.code.do(f"store i64 {t.code.get(f'add nsw i64 {number}, 1')}, ptr {counter}")
        consume(value_of(Int(start.low, limit.high - 1), number))

    repeat(t, turn, limit.high - start.low)
    merge(t, ends)


@contextmanager
def now_and_then(t: Context, is_not_due: str) -> Iterator[None]:
    """Write a step that is due once in a few thousand passes here, and charge fuel for them.

    A loop that passes here on every turn then needs no charge of its own.
    """
    with t.code.unless(is_not_due):
        _glance(t, _spend(t, _TURNS_BETWEEN_GLANCES))
        yield
    t.variables |= {(loop, _PAID): NONE for loop in t.loops}


def _spend_for_a_turn(t: Context) -> None:
    fuel = _spend(t, 1)
    since = t.code.get(f"and i64 {fuel}, {_TURNS_BETWEEN_GLANCES - 1}")
    with t.code.unless(t.code.get(f"icmp ne i64 {since}, 0")):
        _glance(t, fuel)


def _spend(t: Context, turns: int) -> str:
    fuel = t.code.get(f"sub i64 {t.code.get('load i64, ptr %fuel')}, {turns}")
    t.code.do(f"store i64 {fuel}, ptr %fuel")
    return fuel


def _glance(t: Context, fuel: str) -> None:
    get = t.code.get
    is_wanted = get(f"icmp eq i64 {get('load volatile i64, ptr %stop')}, 0")
    t.guard(get(f"and i1 {is_wanted}, {get(f'icmp sgt i64 {fuel}, 0')}"), "loops for very long")
