"""Items in memory: on the stack where that is safe, or else in an arena that each call reuses."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

from rollmill.compiler.front.assembly import ARENA_BYTES
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.inference import family_of, family_of_constant
from rollmill.compiler.front.types import (
    MOST_ITEMS,
    RUN,
    Bool,
    Float,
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

_FULL = "needs over 64 MB for its lists"


def allocate(t: Context, item: str, items: str) -> str:
    """Return room in the arena for a number of items of an LLVM type."""
    get = t.code.get
    t.guard(get(f"icmp ule i64 {items}, {MOST_ITEMS}"), _FULL)
    top = get("load i64, ptr %top")
    end = get(f"add i64 {top}, {get(f'add i64 {size_of(t, item, items)}, 7')}")
    t.guard(get(f"icmp ule i64 {end}, {ARENA_BYTES}"), _FULL)
    t.code.do(f"store i64 {get(f'and i64 {end}, -8')}, ptr %top")
    return get(f"getelementptr i8, ptr %arena, i64 {top}")


def size_of(t: Context, item: str, items: str) -> str:
    end = t.code.get(f"getelementptr {item}, ptr null, i64 {items}")
    return t.code.get(f"ptrtoint ptr {end} to i64")


def address_of(t: Context, kind: Kind, start: str, place: str) -> str:
    return t.code.get(f"getelementptr inbounds {stored_type(kind)}, ptr {start}, i64 {place}")


def load(t: Context, kind: Kind, start: str, place: str) -> Value:
    stored = stored_type(kind)
    item = t.code.get(f"load {stored}, ptr {address_of(t, kind, start, place)}")
    if isinstance(kind, Bool):
        item = t.code.get(f"trunc nuw i8 {item} to i1")
    elif stored == "i8":
        extend = "sext" if isinstance(kind, Int) and kind.low < 0 else "zext"
        item = t.code.get(f"{extend} i8 {item} to i64")
    return value_of(kind, item)


def store(t: Context, value: Value, start: str, place: str) -> None:
    stored, item = stored_type(value.kind), value.ir
    if stored == "i8":
        item = t.code.get(
            f"{'zext' if isinstance(value.kind, Bool) else 'trunc'} {value.typed} to i8"
        )
    t.code.do(f"store {stored} {item}, ptr {address_of(t, value.kind, start, place)}")


def pack_run(t: Context, start: str, length: str) -> str:
    begun = t.code.get(f"insertvalue {RUN} undef, ptr {start}, 0")
    return t.code.get(f"insertvalue {RUN} {begun}, i64 {length}, 1")


def unpack_run(t: Context, run: str) -> tuple[str, str]:
    return t.code.get(f"extractvalue {RUN} {run}, 0"), t.code.get(f"extractvalue {RUN} {run}, 1")


def pack_tuple(t: Context, items: Sequence[Value], record: type | None = None) -> Value:
    kind, ir = Tuple(tuple(item.kind for item in items), record), "zeroinitializer"
    for place, item in enumerate(items):
        if not item.is_known:
            ir = t.code.get(f"insertvalue {llvm_type(kind)} {ir}, {item.typed}, {place}")
    return Value(kind, ir)


def unpack_tuple(t: Context, value: Value) -> list[Value]:
    assert isinstance(value.kind, Tuple)
    return [field_of(t, value, kind, place) for place, kind in enumerate(value.kind.items)]


def field_of(t: Context, value: Value, kind: Kind, place: int) -> Value:
    if isinstance(kind, Known):
        return Value(kind)
    return value_of(kind, t.code.get(f"extractvalue {value.typed}, {place}"))


def table_of(t: Context, kind: Kind, constants: Callable[[], Sequence[Any]]) -> str:
    """Return the address of constants, laid out as items of this kind."""

    def entries() -> list[str]:
        return list(map(speller(t, kind), constants()))

    return t.code.table(stored_type(kind), entries)


def speller(t: Context, kind: Kind) -> Callable[[Any], str]:
    """Return a function that writes constants as values of this kind."""
    match kind:
        case Int() | Bool():
            return lambda constant: str(int(constant))
        case Float():
            return lambda constant: f"0x{struct.pack('>d', constant).hex()}"
        case OneOf(options):
            places = {option: place for place, option in enumerate(options)}
            return lambda constant: str(places[Known(constant)])
        case Run(item):
            return lambda each: f"{{ptr {table_of(t, item, lambda: each)}, i64 {len(each)}}}"
        case Tuple(items):
            spellers = [speller(t, item) for item in items]
            return lambda each: _fields(items, [s(v) for s, v in zip(spellers, each, strict=True)])
        case Union(members):
            return _union_speller(t, members)
    return lambda _: "zeroinitializer"


def _union_speller(t: Context, members: Sequence[Kind]) -> Callable[[Any], str]:
    families, spellers = list(map(family_of, members)), [speller(t, each) for each in members]

    def spell(constant: Any) -> str:
        tag = families.index(family_of_constant(constant))
        fields = ["zeroinitializer"] * len(members)
        fields[tag] = spellers[tag](constant)
        return f"{{i8 {tag}, {_fields(members, fields)[1:]}"

    return spell


def _fields(kinds: Sequence[Kind], fields: Sequence[str]) -> str:
    typed = (f"{llvm_type(kind)} {field}" for kind, field in zip(kinds, fields, strict=True))
    return f"{{{', '.join(typed)}}}"
