"""Tuples and constant tables, as the IR holds them."""

from collections.abc import Callable, Sequence
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.inference import family_of, family_of_constant
from rollmill.compiler.front.types import (
    ArrayView,
    Bool,
    ConstantChoice,
    Float,
    Int,
    Known,
    Tuple,
    Type,
    Union,
    Value,
    ir_type,
    slice_of,
    value_of,
)


def load(t: Context, item: Type, sequence: ir.Operand, index: ir.Input) -> Value:
    return value_of(item, t.code.op("get", sequence, index, type=ir_type(item)))


def pack_tuple(t: Context, items: Sequence[Value], record: type | None = None) -> Value:
    packed = t.code.pack(*(item.ir for item in items))
    return Value(Tuple(tuple(item.type for item in items), record), packed)


def unpack_tuple(t: Context, value: Value) -> list[Value]:
    assert isinstance(value.type, Tuple)
    return [field_of(t, value, type_, place) for place, type_ in enumerate(value.type.items)]


def field_of(t: Context, value: Value, type_: Type, place: int) -> Value:
    if isinstance(type_, Known):
        return Value(type_)
    return value_of(type_, t.code.field(value.ir, place, ir_type(type_)))


def constant_as(type_: Type, constant: object) -> Value:
    """Return a Python constant as a value of a type that has room for it."""
    return Value(type_, ir.Constant(ir_type(type_), _encoder(type_)(constant)))


def table_of(item: Type, constants: Callable[[], Sequence[Any]]) -> ir.Constant:
    """Return a slice of constants, as items of this type."""
    table = ir.ConstantTable(lambda: list(map(_encoder(item), constants())))
    return ir.Constant(slice_of(item), table)


def _encoder(type_: Type) -> Callable[[Any], Any]:
    """Return a function from Python constants to the `data` of the IR's."""
    match type_:
        case Int() | Bool():
            return int
        case Float():
            return float
        case ConstantChoice(options):
            places = {option: place for place, option in enumerate(options)}
            return lambda constant: places[Known(constant)]
        case ArrayView(item):
            return lambda row: table_of(item, lambda: row).data
        case Tuple(items):
            encoders = list(map(_encoder, items))
            return lambda row: tuple(
                encode(each) for encode, each in zip(encoders, row, strict=True)
            )
        case Union(members):
            return _union_encoder(members)
    return lambda _: None


def _union_encoder(members: Sequence[Type]) -> Callable[[Any], Any]:
    families, encoders = list(map(family_of, members)), list(map(_encoder, members))

    def encode(constant: Any) -> tuple[Any, ...]:
        tag, fields = families.index(family_of_constant(constant)), [None] * len(members)
        fields[tag] = encoders[tag](constant)
        return tag, *fields

    return encode
