"""Looking bytes up in a table of 256, which some CPUs do for a whole register at once."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features

from rollmill.sampling.internals.registers import LANES_8, primitive

TABLE_BYTES = 256
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Elsewhere `translate` takes one lane at a time.
TRANSLATES_AT_ONCE = LANES_8 == 64 and "+avx512vbmi" in _FEATURES.split(",")


@primitive
def translate(_: Any, tables: Any, row: Any, index: Any) -> Any:
    """Return `tables[row, index]` in byte lanes. The rows are contiguous and TABLE_BYTES long."""
    return index(tables, row, index), _emitter(tables, row, is_short=False)


@primitive
def translate_short(_: Any, tables: Any, row: Any, index: Any) -> Any:
    """Do as `translate` does, in one instruction, for an index that is below 128."""
    return index(tables, row, index), _emitter(tables, row, is_short=True)


def _emitter(tables: Any, row: Any, is_short: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(tables)(context, builder, args[0]).data
        number = context.cast(builder, args[1], row, types.intp)
        table = builder.gep(data, [builder.mul(number, number.type(TABLE_BYTES))])
        if TRANSLATES_AT_ONCE:
            return _at_once(builder, table, args[2], is_short)
        return _lane_by_lane(builder, table, args[2])

    return emit


def _at_once(builder: Any, table: Any, index: Any, is_short: bool) -> Any:
    registers = builder.bitcast(table, index.type.as_pointer())
    parts = [
        builder.load(builder.gep(registers, [cgutils.int32_t(at)]), align=1) for at in range(4)
    ]
    for part in parts:
        # Or LLVM would fear that a store had changed the table, and load it again for each lookup.
        part.set_metadata("invariant.load", builder.module.add_metadata([]))
    shape = ir.FunctionType(index.type, [index.type] * 3)
    name = "llvm.x86.avx512.vpermi2var.qi.512"
    permute = cgutils.get_or_insert_function(builder.module, shape, name)
    lower, upper = (builder.call(permute, [parts[at], index, parts[at + 1]]) for at in (0, 2))
    if is_short:
        return lower
    return builder.select(builder.icmp_signed("<", index, index.type(None)), upper, lower)


def _lane_by_lane(builder: Any, table: Any, index: Any) -> Any:
    found = index.type(ir.Undefined)
    for lane in map(cgutils.int32_t, range(index.type.count)):
        place = builder.zext(builder.extract_element(index, lane), cgutils.intp_t)
        found = builder.insert_element(found, builder.load(builder.gep(table, [place])), lane)
    return found
