"""SIMD registers as a Numba type, so that kernels are vector code by construction.

`load(array, i)` reads as many integers as fill one register. The result takes `+ - * & | ^ ~ << >>`
and comparisons, lane by lane, with other lanes or with a plain integer. Arithmetic wraps in the
array's own type. A comparison gives all ones (-1) where it holds and 0 elsewhere.

A lane's result depends on no other lane, so counts are the same for every register width.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes: TypeAlias = Any
Build: TypeAlias = Callable[..., Any]


def _register_bytes() -> int:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 64 if "+avx512bw" in features else 32 if "+avx2" in features else 16


REGISTER_BYTES = _register_bytes()
LANES_8, LANES_16, LANES_32, LANES_64 = (REGISTER_BYTES // size for size in (1, 2, 4, 8))


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        self.llvm = ir.VectorType(ir.IntType(dtype.bitwidth), count)
        super().__init__(name=f"Lanes({dtype}x{count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def primitive(typer: Build) -> Build:
    """Make a kernel-only function of one that maps argument types to (result type, emitter)."""
    return intrinsic(typer)  # type: ignore[no-any-return]


def _register_of(array: Any) -> LanesType:
    return LanesType(array.dtype, REGISTER_BYTES * 8 // array.dtype.bitwidth)


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: LanesType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), lanes.llvm.as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    """Return `value` as `lanes`, copying a plain integer into each lane."""
    if isinstance(kind, LanesType):
        return value
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(lanes.llvm(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.count)(None))


def _resize(builder: Any, value: Any, source: LanesType, target: LanesType) -> Any:
    if target.dtype.bitwidth == source.dtype.bitwidth:
        return value
    if target.dtype.bitwidth < source.dtype.bitwidth:
        return builder.trunc(value, target.llvm)
    return (builder.sext if source.dtype.signed else builder.zext)(value, target.llvm)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    vector = args[0].type
    shape = ir.FunctionType(result, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{vector.count}i{vector.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), args)


def _loader(lanes: LanesType) -> Build:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes), align=1)

    return emit


@primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """Read one register from a contiguous array, at a flat index."""
    lanes = _register_of(array)
    return lanes(array, index), _loader(lanes)


@primitive
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    """Read as many items as `like` has lanes, and convert them to its type."""
    stored = LanesType(array.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _resize(builder, _loader(stored)(context, builder, signature, args), stored, like)

    return like(array, index, like), emit


@primitive
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write each lane, converted to the array's type, from a flat index on."""
    stored = LanesType(array.dtype, value.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, stored)
        builder.store(_resize(builder, args[2], value, stored), address, align=1)

    return types.void(array, index, value), emit


@primitive
def filled(_: Any, array: Any, value: Any) -> Any:
    """Return a register of the array's type with `value` in every lane."""
    lanes = _register_of(array)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], value, lanes)

    return lanes(array, value), emit


@primitive
def viewed(_: Any, value: Any, dtype: Any) -> Any:
    """Return the same bits cut into lanes of another type, as `ndarray.view` does."""
    item = dtype.instance_type
    lanes = LanesType(item, value.count * value.dtype.bitwidth // item.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], lanes.llvm)

    return lanes(value, dtype), emit


@primitive
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Return `yes` in the lanes where a comparison held, and `no` elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            builder.icmp_signed("<", args[0], mask.llvm(None)),
            _spread(context, builder, args[1], yes, mask),
            _spread(context, builder, args[2], no, mask),
        )

    return mask(mask, yes, no), emit


@primitive
def high_product(_: Any, lanes: Any, factor: Any) -> Any:
    """Return the upper half of each unsigned product; `*` gives the lower half."""
    bits = lanes.dtype.bitwidth
    wide = ir.VectorType(ir.IntType(2 * bits), lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = _spread(context, builder, args[1], factor, lanes)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(other, wide))
        return builder.trunc(builder.lshr(product, wide([bits] * lanes.count)), lanes.llvm)

    return lanes(lanes, factor), emit


@primitive
def bit_count(_: Any, value: Any) -> Any:
    """Return the number of set bits in each lane, or in a plain integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(value, LanesType):
            return _call(builder, "ctpop", value.llvm, args[0])
        return builder.ctpop(args[0])

    return value(value), emit


@primitive
def lane_sum(_: Any, lanes: Any) -> Any:
    """Add up the lanes without wrapping."""
    wide = LanesType(types.int64 if lanes.dtype.bitwidth > 16 else types.int32, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        widened = _resize(builder, args[0], lanes, wide)
        total = _call(builder, "vector.reduce.add", wide.llvm.element, widened)
        return context.cast(builder, total, wide.dtype, types.int64)

    return types.int64(lanes), emit


@primitive
def held_lanes(_: Any, mask: Any) -> Any:
    """Return a uint64 with bit i set where a comparison held in lane i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        held = builder.icmp_signed("<", args[0], mask.llvm(None))
        bits = builder.bitcast(held, ir.IntType(mask.count))
        return bits if mask.count == 64 else builder.zext(bits, ir.IntType(64))

    return types.uint64(mask), emit


@primitive
def look_up(_: Any, table: Any, index: Any) -> Any:
    """Return `table[index]` in byte lanes. The register `table` repeats its 16 entries."""
    shuffles = {32: "llvm.x86.avx2.pshuf.b", 64: "llvm.x86.avx512.pshuf.b.512"}

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if index.count in shuffles:
            shape = ir.FunctionType(index.llvm, [index.llvm] * 2)
            shuffle = cgutils.get_or_insert_function(builder.module, shape, shuffles[index.count])
            return builder.call(shuffle, args)
        result = index.llvm(ir.Undefined)
        for lane in map(ir.IntType(32), range(index.count)):
            entry = builder.extract_element(args[0], builder.extract_element(args[1], lane))
            result = builder.insert_element(result, entry, lane)
        return result

    return index(table, index), emit


def _define(operators: list[Any], build: Build) -> None:
    """Give lanes a binary operator, with a plain integer allowed on either side."""

    def result(left: Any, right: Any) -> Any:
        lanes, other = (left, right) if isinstance(left, LanesType) else (right, left)
        fits = other == lanes or isinstance(other, types.Integer)
        return lanes if isinstance(lanes, LanesType) and fits else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = signature.return_type
        pairs = zip(args, signature.args, strict=True)
        return build(builder, lanes, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    for function in operators:
        type_callable(function)(lambda _: result)
        lower_builtin(function, LanesType, LanesType)(emit)
        lower_builtin(function, LanesType, types.Integer)(emit)
        lower_builtin(function, types.Integer, LanesType)(emit)


def _instruction(name: str, unsigned_name: str | None = None) -> Build:
    def build(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        return getattr(builder, name if lanes.dtype.signed else unsigned_name or name)(left, right)

    return build


def _comparison(symbol: str) -> Build:
    def build(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        compare = builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned
        return builder.sext(compare(symbol, left, right), lanes.llvm)

    return build


_define([operator.add, operator.iadd], _instruction("add"))
_define([operator.sub, operator.isub], _instruction("sub"))
_define([operator.mul, operator.imul], _instruction("mul"))
_define([operator.and_, operator.iand], _instruction("and_"))
_define([operator.or_, operator.ior], _instruction("or_"))
_define([operator.xor, operator.ixor], _instruction("xor"))
_define([operator.lshift, operator.ilshift], _instruction("shl"))
_define([operator.rshift, operator.irshift], _instruction("ashr", "lshr"))
_define([operator.eq], _comparison("=="))
_define([operator.ne], _comparison("!="))
_define([operator.lt], _comparison("<"))
_define([operator.le], _comparison("<="))
_define([operator.gt], _comparison(">"))
_define([operator.ge], _comparison(">="))
type_callable(operator.invert)(lambda _: lambda x: x if isinstance(x, LanesType) else None)
lower_builtin(operator.invert, LanesType)(lambda _, builder, __, args: builder.not_(args[0]))
