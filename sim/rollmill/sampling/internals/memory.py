"""Memory at scattered or unaligned places, and asking the CPU for it ahead of its use."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from rollmill.sampling.internals.registers import LanesType, primitive, register_of, resize

_READ, _INTO_EVERY_LEVEL, _DATA = 0, 3, 1


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[Any]:
    """Yield the address in a table for each of a register's worth of places."""
    table, places, index = signature.args
    items = context.make_array(table)(context, builder, args[0]).data
    first = context.make_array(places)(context, builder, args[1]).data
    first = builder.gep(first, [context.cast(builder, args[2], index, types.intp)])
    # Loads are the limit, so short places are read in pairs.
    bits = places.dtype.bitwidth
    words = builder.bitcast(first, cgutils.int32_t.as_pointer())
    for at in map(cgutils.int32_t, range(register_of(places).count * bits // 32)):
        # Atomic, or LLVM would pick the places out of a register just stored, which is slower.
        word = builder.load_atomic(builder.gep(words, [at]), "monotonic", 4)
        for shift in map(word.type, range(0, 32, bits)):
            place = builder.and_(builder.lshr(word, shift), word.type(2**bits - 1))
            yield builder.gep(items, [builder.zext(place, cgutils.intp_t)])


@primitive
def gather(_: Any, table: Any, places: Any, index: Any) -> Any:
    """Return a contiguous table's items at a register of places, from a flat index on.

    They come in the type of the places, which is uint16 or uint32. Each is loaded straight into
    its lane, which is faster than storing it, or than the CPU's own gather.
    """
    lanes = register_of(places)
    items = LanesType(table.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = items.llvm(ir.Undefined)
        for lane, address in enumerate(_addresses(context, builder, signature, args)):
            found = builder.insert_element(found, builder.load(address), cgutils.int32_t(lane))
        return resize(builder, found, items, lanes)

    return lanes(table, places, index), emit


@primitive
def prefetch(_: Any, table: Any, places: Any, index: Any) -> Any:
    """Ask for the items that `gather` would read. They need not exist."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for address in _addresses(context, builder, signature, args):
            _ask_for(builder, address)

    return types.void(table, places, index), emit


@primitive
def prefetch_item(_: Any, array: Any, index: Any) -> Any:
    """Ask for one item of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        _ask_for(builder, builder.gep(data, [args[1]]))

    return types.void(array, index), emit


def _ask_for(builder: Any, address: Any) -> None:
    hints = [cgutils.int32_t(hint) for hint in (_READ, _INTO_EVERY_LEVEL, _DATA)]
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(hint.type for hint in hints)])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *hints])


@primitive
def store_word(_: Any, array: Any, index: Any, word: Any) -> Any:
    """Write an integer's bytes into a contiguous array of bytes, from any flat index on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        place = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
        builder.store(args[2], builder.bitcast(place, args[2].type.as_pointer()), align=1)

    return types.void(array, index, word), emit
