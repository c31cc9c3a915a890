"""Paths that part and meet again, and the conversions that let their values share a variable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import TypeAlias

from rollmill.compiler import ir
from rollmill.compiler.front.context import Context, Edge, UnreachableError
from rollmill.compiler.front.inference import UnsupportedError, Variable, family_of
from rollmill.compiler.front.memory import (
    constant_as,
    field_of,
    load,
    pack_tuple,
    table_of,
    unpack_tuple,
)
from rollmill.compiler.front.types import (
    NONE,
    UNBOUND,
    ArrayView,
    ConstantChoice,
    Fields,
    Int,
    Known,
    Tuple,
    Type,
    Union,
    Value,
    ir_type,
    packing_of,
    slice_of,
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
    passed: list[tuple[Type, list[Value]]] = []

    def meet(values: list[Value], name: str = "") -> Value:
        if all(value == values[0] for value in values):
            return values[0]
        type_ = reduce(t.inferred.join, (value.type for value in values))
        passed.append((type_, values))
        after.parameters.append(ir.BlockParameter(ir_type(type_), name))
        return value_of(type_, after.parameters[-1])

    # A variable that is left out makes the code that reads it bail out.
    variables: dict[Variable, Value] = {}
    for name in dict.fromkeys(name for edge in edges for name in edge.variables):
        if name in t.inferred.wanted or all(name in edge.variables for edge in edges):
            with suppress(UnsupportedError):
                variables[name] = meet(
                    [edge.variables.get(name, UNBOUND) for edge in edges], name[1]
                )
    try:
        result = meet([edge.value for edge in edges])
    finally:
        for number, edge in enumerate(edges):
            t.resume(edge)
            t.code.jump(after, *[convert(t, values[number], type_).ir for type_, values in passed])
        t.code.block, t.variables = after, variables
    return result


def split(t: Context, condition: Value) -> tuple[list[Edge], list[Edge]]:
    """Return the path on which a boolean holds, and that on which it does not, if each can be."""
    if condition.is_known:
        return ([t.leave()], []) if condition.constant else ([], [t.leave()])
    yes, no = t.code.branch(condition.ir, ir.Hint.UNPREDICTABLE if t.frame.is_own else None)
    return [Edge(yes, t.variables)], [Edge(no, t.variables)]


def follow(t: Context, edges: Sequence[Edge], write: Writer) -> list[Edge]:
    def go_on() -> Value | None:
        merge(t, edges)
        return write()

    return t.attempt(go_on)


def either(t: Context, condition: Value, if_so: Writer, if_not: Writer) -> Value:
    if condition.is_known:
        return (if_so if condition.constant else if_not)() or NONE
    yes, no = split(t, condition)
    return merge(t, follow(t, yes, if_so) + follow(t, no, if_not))


def switch(t: Context, number: ir.Operand, cases: Sequence[Writer]) -> Value:
    """Write the case that a number picks."""
    starts = [Edge(block, t.variables) for block in t.code.switch(number, len(cases))]
    ends = [follow(t, [start], case) for start, case in zip(starts, cases, strict=True)]
    return merge(t, [edge for edges in ends for edge in edges])


def spread(t: Context, write: Callable[..., Value | None], *values: Value) -> Value:
    """Write code for each type that the values can be, so that it never meets a union.

    A choice among constants is split too, wherever they are instances of different users' classes.
    """
    for place, value in enumerate(values):
        is_mixed = isinstance(value.type, ConstantChoice) and len(value.type.groups) > 1
        if is_mixed or isinstance(value.type, Union):

            def rest(member: Value, at: int = place) -> Value:
                return spread(t, write, *values[:at], member, *values[at + 1 :])

            return (_by_group if is_mixed else _by_member)(t, rest, value)
    return write(*values) or NONE


def _by_member(t: Context, write: Callable[[Value], Value], union: Value) -> Value:
    assert isinstance(union.type, Union)

    def case(number: int, type_: Type) -> Value:
        return write(field_of(t, union, type_, number + 1))

    tag = t.code.field(union.ir, 0, ir.INT)
    return switch(t, tag, [partial(case, *each) for each in enumerate(union.type.members)])


def _by_group(t: Context, write: Callable[[Value], Value], choice: Value) -> Value:
    assert isinstance(choice.type, ConstantChoice)
    options, groups = choice.type.options, choice.type.groups
    places = {
        id(option): (number, place)
        for number, group in enumerate(groups)
        for place, option in enumerate(group.options)
    }

    def look_up(part: int) -> ir.Operand:
        table = table_of(Int(0, len(options)), lambda: [places[id(o)][part] for o in options])
        return t.code.op("get", table, choice.ir)

    def case(group: ConstantChoice) -> Value:
        return write(value_of(group, look_up(1)))

    return switch(t, look_up(0), [partial(case, group) for group in groups])


def convert(t: Context, value: Value, type_: Type) -> Value:
    """Return a value as a type that has room for it."""
    source = value.type
    if isinstance(source, Known):
        return constant_as(type_, source.value)
    if _is_laid_out_as(source, type_):
        return Value(type_, value.ir)
    match source, type_:
        case Union(), _:
            return _by_member(t, lambda member: convert(t, member, type_), value)
        case _, Union(members):
            tag = list(map(family_of, members)).index(family_of(source))
            fields: list[ir.Operand] = [ir.zero(ir_type(member)) for member in members]
            fields[tag] = convert(t, value, members[tag]).ir
            made = t.code.pack(tag, *fields)
        case ConstantChoice(options), ConstantChoice():
            table = table_of(type_, lambda: [option.value for option in options])
            made = t.code.op("get", table, value.ir)
        case Fields(), Fields():
            made = convert(t, Value(source.values, value.ir), type_.values).ir
        case Tuple(), Tuple(items):
            pairs = zip(unpack_tuple(t, value), items, strict=True)
            made = pack_tuple(t, [convert(t, *pair) for pair in pairs]).ir
        case Tuple(items), ArrayView(item):
            array = _new_array(t, item, len(items))
            for place, each in enumerate(unpack_tuple(t, value)):
                t.code.op("set", array, place, convert(t, each, item).ir)
            made = t.code.op("freeze", array, type=slice_of(item))
        case ArrayView(narrow), ArrayView(item):
            array = _new_array(t, item, length := t.code.op("length", value.ir))
            with t.code.counting(0, length) as at:
                t.code.op("set", array, at, convert(t, load(t, narrow, value.ir, at), item).ir)
            made = t.code.op("freeze", array, type=slice_of(item))
        case _:
            made = value.ir
    return Value(type_, made)


def _is_laid_out_as(source: Type, type_: Type) -> bool:
    match source, type_:
        case ConstantChoice(options), ConstantChoice():
            return type_.options[: len(options)] == options
        case ArrayView(item), ArrayView():
            return _is_laid_out_as(item, type_.item) and packing_of(item) == packing_of(type_.item)
    return source == type_ or (isinstance(source, Int) and isinstance(type_, Int))


def _new_array(t: Context, item: Type, length: ir.Input) -> ir.Operand:
    array = ir.Array(ir_type(item), packing_of(item))
    return t.code.op("new_array", length, type=array, detail=ir.Allocation(t.place))
