"""Paths that part and meet again, and the conversions that let their values share a variable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import TypeAlias

from rollmill.compiler.front.assembly import UNPREDICTABLE
from rollmill.compiler.front.context import Context, Edge, UnreachableError
from rollmill.compiler.front.inference import UnsupportedError, Variable, family_of
from rollmill.compiler.front.memory import (
    allocate,
    field_of,
    load,
    pack_run,
    pack_tuple,
    speller,
    store,
    table_of,
    unpack_run,
    unpack_tuple,
)
from rollmill.compiler.front.types import (
    UNBOUND,
    Fields,
    Int,
    Kind,
    Known,
    OneOf,
    Run,
    Tuple,
    Union,
    Value,
    llvm_type,
    stored_type,
    value_of,
)

Writer: TypeAlias = Callable[[], Value | None]


def merge(t: Context, edges: Sequence[Edge]) -> Value:
    """Go on from where these paths meet, and return their value."""
    if not edges:
        raise UnreachableError
    if len(edges) == 1:
        t.resume(edges[0])
        return edges[0].value
    after = t.code.new_block()
    stores: list[tuple[Kind, str, list[Value]]] = []

    def meet(values: list[Value]) -> Value:
        if all(value == values[0] for value in values):
            return values[0]
        kind = reduce(t.facts.join, (value.kind for value in values))
        stores.append((kind, t.code.slot(llvm_type(kind)), values))
        t.code.block = after
        return value_of(kind, t.code.get(f"load {llvm_type(kind)}, ptr {stores[-1][1]}"))

    # A variable that is left out makes the code that reads it bail out.
    variables: dict[Variable, Value] = {}
    for name in dict.fromkeys(name for edge in edges for name in edge.variables):
        if name in t.facts.wanted or all(name in edge.variables for edge in edges):
            with suppress(UnsupportedError):
                variables[name] = meet([edge.variables.get(name, UNBOUND) for edge in edges])
    try:
        result = meet([edge.value for edge in edges])
    finally:
        for number, edge in enumerate(edges):
            t.resume(edge)
            for kind, slot, values in stores:
                t.code.do(f"store {convert(t, values[number], kind).typed}, ptr {slot}")
            t.code.jump(after)
        t.code.block, t.variables = after, variables
    return result


def split(t: Context, condition: Value) -> tuple[list[Edge], list[Edge]]:
    """Return the path on which a boolean holds, and that on which it does not, if each can be."""
    if condition.is_known:
        return ([t.leave()], []) if condition.constant else ([], [t.leave()])
    yes, no = t.code.fork(condition.ir, UNPREDICTABLE if t.frame.is_own else "")
    return [Edge(yes, t.variables)], [Edge(no, t.variables)]


def follow(t: Context, edges: Sequence[Edge], write: Writer) -> list[Edge]:
    def go_on() -> Value | None:
        merge(t, edges)
        return write()

    return t.attempt(go_on)


def either(t: Context, condition: Value, if_so: Writer, if_not: Writer) -> Value:
    yes, no = split(t, condition)
    return merge(t, follow(t, yes, if_so) + follow(t, no, if_not))


def switch(t: Context, tag: str, cases: Sequence[Writer]) -> Value:
    """Write the case that a typed number picks."""
    starts = [Edge(t.code.new_block(), t.variables) for _ in cases]
    width = tag.partition(" ")[0]
    labels = " ".join(
        f"{width} {at}, label %{edge.block[0]}" for at, edge in enumerate(starts[:-1])
    )
    t.code.do(f"switch {tag}, label %{starts[-1].block[0]} [{labels}]")
    ends = [follow(t, [start], case) for start, case in zip(starts, cases, strict=True)]
    return merge(t, [edge for edges in ends for edge in edges])


def spread(t: Context, write: Callable[..., Value | None], *values: Value) -> Value:
    """Write code for each kind that the values can be, so that it never meets a union."""
    place = next((at for at, value in enumerate(values) if isinstance(value.kind, Union)), None)
    if place is None:
        return write(*values) or t.leave().value
    union = values[place]
    assert isinstance(union.kind, Union)

    def case(number: int, kind: Kind) -> Value:
        member = field_of(t, union, kind, number + 1)
        return spread(t, write, *values[:place], member, *values[place + 1 :])

    tag = t.code.get(f"extractvalue {union.typed}, 0")
    return switch(t, f"i8 {tag}", [partial(case, *each) for each in enumerate(union.kind.members)])


def convert(t: Context, value: Value, kind: Kind) -> Value:
    """Return a value as a kind that has room for it."""
    source = value.kind
    if isinstance(source, Known):
        return Value(kind, speller(t, kind)(source.value))
    if _is_laid_out_as(source, kind):
        return Value(kind, value.ir)
    match source, kind:
        case Union(), _:
            return spread(t, lambda member: convert(t, member, kind), value)
        case _, Union(members):
            tag = list(map(family_of, members)).index(family_of(source))
            tagged = t.code.get(f"insertvalue {llvm_type(kind)} zeroinitializer, i8 {tag}, 0")
            member = convert(t, value, members[tag]).typed
            ir = t.code.get(f"insertvalue {llvm_type(kind)} {tagged}, {member}, {tag + 1}")
        case OneOf(options), OneOf():
            table = table_of(t, kind, lambda: [option.value for option in options])
            ir = load(t, kind, table, value.ir).ir
        case Fields(), Fields():
            ir = convert(t, Value(source.values, value.ir), kind.values).ir
        case Tuple(), Tuple(items):
            pairs = zip(unpack_tuple(t, value), items, strict=True)
            ir = pack_tuple(t, [convert(t, *pair) for pair in pairs]).ir
        case Tuple(items), Run(item):
            start = allocate(t, stored_type(item), str(len(items)))
            for place, each in enumerate(unpack_tuple(t, value)):
                store(t, convert(t, each, item), start, str(place))
            ir = pack_run(t, start, str(len(items)))
        case Run(), Run():
            ir = _copied_run(t, value.ir, source.item, kind.item)
        case _:
            ir = value.ir
    return Value(kind, ir)


def _is_laid_out_as(source: Kind, kind: Kind) -> bool:
    match source, kind:
        case OneOf(options), OneOf():
            return kind.options[: len(options)] == options
        case Run(item), Run():
            return _is_laid_out_as(item, kind.item) and stored_type(item) == stored_type(kind.item)
    return source == kind or (isinstance(source, Int) and isinstance(kind, Int))


def _copied_run(t: Context, run: str, source: Kind, kind: Kind) -> str:
    old, length = unpack_run(t, run)
    new, counter = allocate(t, stored_type(kind), length), t.code.slot("i64")
    t.code.do(f"store i64 0, ptr {counter}")
    head = t.code.enter()
    place = t.code.get(f"load i64, ptr {counter}")
    t.code.block, after = t.code.fork(t.code.get(f"icmp slt i64 {place}, {length}"))
    store(t, convert(t, load(t, source, old, place), kind), new, place)
    t.code.do(f"store i64 {t.code.get(f'add i64 {place}, 1')}, ptr {counter}")
    t.code.jump(head)
    t.code.block = after
    return pack_run(t, new, length)
