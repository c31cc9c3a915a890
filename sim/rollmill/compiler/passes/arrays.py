"""Lowering arrays and slices to addresses, loads and stores.

A slice, or an array of fixed length, is a span: an address and a length. A growable array is the
address of a header, which holds a span and a capacity. Items lie in the function's frame where the
front end has found that safe, and otherwise in an arena, which is never freed but starts afresh
with each run of the program. So `get a, i` becomes `load (offset (field a, 0), i)`.
"""

from functools import partial
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, SPAN, Builder, Input, Instruction, Operand, Packing

ARENA_BYTES = 2**26
MOST_ITEMS = 2**26
# The caller sets the arena's address, and sets the bytes that are taken back to 0.
ARENA, TOP = ir.Register("arena", ADDRESS), ir.Register("top", INT)
FULL = "needs over 64 MB for its lists"
# The words of a header.
_START, _LENGTH, _CAPACITY = range(3)


def lower_arrays(function: ir.Function, cleared: bool = False) -> ir.Function:
    """If `cleared`, the items of a new array are zero until they are set."""
    return ir.rewrite(function, _RULES | {"new_array": partial(_new_array, cleared=cleared)})


def _span(b: Builder, sequence: Operand) -> tuple[Operand, Operand]:
    layout = b.op("reinterpret", sequence, type=ir.layout_of(sequence.type))
    if layout.type is ADDRESS:
        return b.load(ADDRESS, layout, _START), b.load(INT, layout, _LENGTH)
    return b.field(layout, 0), b.field(layout, 1)


def _allocate(b: Builder, item: ir.IrType, count: Input, exit: ir.Exit) -> Operand:
    b.op("guard", b.op("ule", count, MOST_ITEMS), detail=exit)
    top = b.read(TOP)
    # Even an empty array takes a word, so that no two have one address.
    end = b.op("add", top, b.op("smax", b.op("add", _bytes(b, item, count), 7), 8))
    b.op("guard", b.op("ule", end, ARENA_BYTES), detail=exit)
    b.write(TOP, b.op("and", end, -8))
    return b.offset(ir.BYTE, b.read(ARENA), top)


def _bytes(b: Builder, item: ir.IrType, count: Input) -> Operand:
    return b.op("mul", count, ir.size_of(item))


def _new_array(b: Builder, new: Any, length: Operand, cleared: bool) -> Operand:
    array, (place, room, is_local) = new.type, new.detail or ir.Allocation()
    item, exit = ir.stored_item(array), ir.Exit(place, FULL)
    needed: Input = 1 if array.packing is Packing.BIT else length
    if room is None:
        start = _allocate(b, item, needed, exit)
    else:
        start, needed = b.op("slot", detail=(item, max(1, room))), room
    if cleared or array.packing is Packing.BIT:
        b.op("clear", start, _bytes(b, item, needed))
    if not array.is_growable:
        return b.op("reinterpret", b.pack(start, length), type=array)
    header = b.op("slot", detail=(INT, 3)) if is_local else _allocate(b, INT, 3, exit)
    for word, value in {_START: start, _LENGTH: length, _CAPACITY: needed}.items():
        b.store(header, word, value)
    return b.op("reinterpret", header, type=array)


def _get(b: Builder, get: Instruction, sequence: Any, index: Operand) -> Operand:
    start, packing = _span(b, sequence)[0], sequence.type.packing
    if packing is Packing.BIT:
        bit = b.op("and", b.op("lshr", b.load(INT, start), index), 1)
        return bit if get.type is INT else b.op("ne", bit, 0)
    if get.detail is not None:
        return b.load(get.type, _field_address(b, sequence.type.item, start, index, get.detail))
    item = b.load(ir.stored_item(sequence.type), start, index)
    if item.type is not ir.BYTE:
        return item
    return b.op("from_byte", item) if get.type is INT else b.op("ne", item, ir.zero(ir.BYTE))


def _set(b: Builder, old: Instruction, array: Any, index: Operand, item: Operand) -> None:
    start, packing = _span(b, array)[0], array.type.packing
    if packing is Packing.BIT:
        bits, bit = b.load(INT, start), b.op("shl", 1, index)
        raised, lowered = b.op("or", bits, bit), b.op("and", bits, b.op("xor", bit, -1))
        b.store(start, 0, b.op("select", b.op("ne", item, ir.zero(item.type)), raised, lowered))
    elif old.detail is not None:
        b.store(_field_address(b, array.type.item, start, index, old.detail), 0, item)
    elif ir.stored_item(array.type) is ir.BYTE:
        b.store(start, index, b.op("trunc" if item.type is INT else "zext", item, type=ir.BYTE))
    else:
        b.store(start, index, item)


def _field_address(
    b: Builder, item: ir.Struct, start: Operand, index: Operand, field: int
) -> Operand:
    return b.offset(ir.BYTE, b.offset(item, start, index), ir.offset_of(item, field))


def _reserve(b: Builder, reserve: Instruction, array: Any, length: Operand) -> None:
    header, item = b.op("reinterpret", array, type=ADDRESS), ir.stored_item(array.type)
    with b.when(b.op("sgt", length, b.load(INT, header, _CAPACITY)), ir.Hint.UNLIKELY):
        (old, used), capacity = _span(b, array), b.op("add", b.op("mul", length, 2), 4)
        new = _allocate(b, item, capacity, ir.Exit((reserve.detail or ir.Allocation()).place, FULL))
        b.op("copy", new, old, _bytes(b, item, used))
        b.store(header, _START, new)
        b.store(header, _CAPACITY, capacity)


def _resize(b: Builder, _: Instruction, array: Operand, length: Operand) -> None:
    b.store(b.op("reinterpret", array, type=ADDRESS), _LENGTH, length)


def _slice(b: Builder, _: Instruction, whole: Any, first: Operand, length: Operand) -> Operand:
    start = b.offset(ir.stored_item(whole.type), _span(b, whole)[0], first)
    return b.op("reinterpret", b.pack(start, length), type=whole.type)


def _identity(b: Builder, _: Instruction, array: Operand) -> Operand:
    layout = b.op("reinterpret", array, type=ir.layout_of(array.type))
    return b.op("address_bits", b.field(layout, 0) if layout.type == SPAN else layout)


def _math(b: Builder, old: Instruction, *given: Operand) -> Operand:
    parts = (_span(b, each) if isinstance(each.type, ir.Slice) else [each] for each in given)
    return b.op("math", *(part for each in parts for part in each), detail=old.detail)


_RULES: dict[str, ir.RewriteRule] = {
    "length": lambda b, _, sequence: _span(b, sequence)[1],
    "get": _get,
    "set": _set,
    "reserve": _reserve,
    "resize": _resize,
    "freeze": lambda b, old, array: b.op("reinterpret", b.pack(*_span(b, array)), type=old.type),
    "slice": _slice,
    "identity": _identity,
    "math": _math,
}
