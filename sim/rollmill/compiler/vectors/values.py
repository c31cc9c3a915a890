"""Values in lanes, and the operations on them.

A number is a vector, or a constant if it is the same in all lanes. A struct is a Python tuple of
values, and an address is a `Pointer`. Lanes outside a block's mask compute rubbish, so no operation
here may fail or be undefined, whatever its operands.
"""

from functools import reduce
from typing import Any, NamedTuple

from rollmill.compiler import ir
from rollmill.compiler.ir import BOOL, FLOAT, INT, Constant, Input, Operand
from rollmill.compiler.ir.operations import EXACT_MATH, OPERATIONS, signed

_HALF = 2**32 - 1
# A table with at most this many items is read by comparing the index with each.
_MOST_SELECTED = 4


class NotInLanesError(Exception):
    """The function uses something that lanes cannot do."""


class Pointer(NamedTuple):
    # A constant slice's type and table, or the `slot` instruction that made room in the frame.
    base: Any
    # In bytes. The second is an index into the slice that starts at the first.
    offset: Operand
    within: Operand


ZERO, TRUE, FALSE = ir.operand(0), ir.operand(True), ir.operand(False)


def is_constant(value: object, data: object) -> bool:
    return isinstance(value, Constant) and value.data == data


def scalar_of(value: Operand) -> Any:
    return value.type.item if isinstance(value.type, ir.Vector) else value.type


class LaneBuilder:
    """Writes operations on all lanes at once, and works out those on constants itself."""

    def __init__(self, builder: ir.Builder, width: int) -> None:
        self.b, self.width = builder, width
        self._written: dict[object, Operand] = {}

    def vector(self, value: Operand) -> Operand:
        is_scalar = isinstance(value, Constant) and isinstance(value.type, ir.Scalar)
        return Constant(ir.Vector(value.type, self.width), value.data) if is_scalar else value  # type: ignore[arg-type, union-attr]

    def op(self, name: str, *given: Input, detail: Any = None) -> Operand:
        operands = list(map(ir.operand, given))
        scalars = [Constant(scalar_of(each), None) for each in operands]
        operation = OPERATIONS[name]
        item: Any = (
            operation.gives(scalars, detail) if callable(operation.gives) else operation.gives
        )
        if operation.meaning and all(isinstance(each, Constant) for each in operands):
            try:
                return Constant(item, operation.meaning(*(each.data for each in operands)))  # type: ignore[union-attr]
            except (ArithmeticError, ValueError):
                return Constant(item, constant(item, None).data)
        if name in ("wrapping_add", "wrapping_sub") and is_constant(operands[1], 0):
            return operands[0]
        # The same operands give the same value, which lets a later merge see that it is the same.
        key = name, detail, *(repr(e.data) if isinstance(e, Constant) else e for e in operands)
        if key not in self._written:
            type_ = ir.Vector(item, self.width)
            self._written[key] = self.b.op(
                name, *map(self.vector, operands), type=type_, detail=detail
            )
        return self._written[key]

    def both(self, one: Operand, other: Operand) -> Operand:
        return self.select(one, other, FALSE)  # type: ignore[no-any-return]

    def either(self, one: Operand, other: Operand) -> Operand:
        return self.select(one, TRUE, other)  # type: ignore[no-any-return]

    def select(self, mask: Operand, one: Any, other: Any) -> Any:
        if isinstance(mask, Constant):
            return one if mask.data else other
        # None is a null address, which is never followed.
        if one is other or one is None or other is None:
            return other if one is None else one
        if isinstance(one, Pointer):
            if one.base != other.base:
                raise NotInLanesError
            return Pointer(one.base, *self.select(mask, one[1:], other[1:]))
        if isinstance(one, tuple):
            return tuple(self.select(mask, *pair) for pair in zip(one, other, strict=True))
        if (
            isinstance(one, Constant)
            and isinstance(other, Constant)
            and repr(one.data) == repr(other.data)
        ):
            return one
        return self.op("select", mask, one, other)

    def compute(self, old: ir.Instruction, given: list[Any]) -> Any:
        """Translate an instruction that has no effects."""
        match old.op:
            case "pack":
                return tuple(given)
            case "field":
                return given[0][old.detail]
            case "reinterpret" | "from_byte":
                return given[0]
            case "trunc" if old.type is not BOOL:
                return given[0]
            case "add" | "sub" | "mul":
                return self.op(f"wrapping_{old.op}", *given)
            case "shl" | "lshr" | "ashr":
                return self.op(old.op, given[0], self.op("and", given[1], 63))
            case "udiv" | "urem" | "sdiv" | "srem" if (
                isinstance(given[1], Constant) and given[1].data > 0
            ):
                return self.op(old.op, *given)
            case "select":
                return self.select(*given)
            case "math" if old.detail in EXACT_MATH:
                return self.op("math", *given, detail=old.detail)
            case "offset":
                return self._moved(
                    given[0], self.op("wrapping_mul", given[1], ir.size_of(old.detail))
                )
        if not OPERATIONS[old.op].meaning or old.op in ("udiv", "urem", "sdiv", "srem"):
            raise NotInLanesError
        return self.op(old.op, *given)

    def wide_mul(self, word: Operand, small: Operand) -> tuple[Operand, Operand]:
        """Vectors multiply only halves of words in full, so `small` must be below 2**32."""
        half = self.op("and", small, _HALF)
        low = self.op("wrapping_mul", self.op("and", word, _HALF), half)
        high = self.op("wrapping_mul", self.op("lshr", word, 32), half)
        carried = self.op("wrapping_add", high, self.op("lshr", low, 32))
        return self.op("wrapping_add", self.op("shl", high, 32), low), self.op("lshr", carried, 32)

    def _moved(self, pointer: Pointer | None, step: Operand) -> Pointer:
        if pointer is None:
            raise NotInLanesError
        if is_constant(pointer.offset, 0):
            return pointer._replace(offset=step)
        return pointer._replace(within=self.op("wrapping_add", pointer.within, step))

    def among(self, offset: Operand, items: dict[int, Operand]) -> Operand:
        """Pick from values by their offsets."""
        first, *rest = items
        return reduce(
            lambda found, at: self.select(self.op("eq", offset, at), items[at], found),
            rest,
            items[first],
        )

    def look_up(self, pointer: Pointer, type_: ir.Scalar) -> tuple[Operand, Operand]:
        """Read a constant table. Return the item, and the lanes for which that is right."""
        table, (offset, within) = Constant(*pointer.base), pointer[1:]
        stored, items = ir.stored_item(pointer.base[0]), table.data.items
        size, whole = ir.size_of(stored), self.op("wrapping_add", offset, within)
        if (
            stored is type_
            and len(items)
            and (len(items) <= _MOST_SELECTED or isinstance(whole, Constant))
        ):
            places = (
                [whole.data // size % len(items)]
                if isinstance(whole, Constant)
                else range(len(items))
            )
            return self.among(whole, {at * size: constant(type_, items[at]) for at in places}), TRUE
        # One word holds up to eight neighbouring bytes, such as all the dice of a throw.
        is_shared = stored is ir.BYTE and not (isinstance(within, Constant) and within.data >= 8)
        start = offset if is_shared else whole
        key = "gather", table.data, start
        if key not in self._written:
            is_inside = self.op("ult", start, size * len(items))
            safe = self.vector(self.select(is_inside, start, ZERO))
            self._written[key] = self.b.op("gather", table, safe, type=safe.type)
        word = self._written[key]
        if ir.size_of(type_) == 8:
            return (word if type_ is INT else self.op("bits_float", word)), TRUE
        place = within if is_shared else ZERO
        raised = self.op("and", self.op("wrapping_sub", 56, self.op("shl", place, 3)), 63)
        byte = self.op("lshr", self.op("shl", word, raised), 56)
        return (self.op("ne", byte, 0) if type_ is BOOL else byte), self.op("ult", place, 8)


def constant(type_: ir.IrType, data: Any) -> Any:
    """Return a constant of the IR as a value in lanes, where every whole number is an INT."""
    layout = ir.layout_of(type_)
    if isinstance(type_, ir.Slice) and data:
        return Pointer((type_, data), ZERO, ZERO), ir.operand(len(data.items))
    if isinstance(layout, ir.Struct):
        return tuple(map(constant, layout.fields, data or [None] * len(layout.fields)))
    if layout is ir.ADDRESS:
        return None
    number = 0 if data is None else data
    return ir.operand(
        bool(number)
        if layout is BOOL
        else float(number)
        if layout is FLOAT
        else signed(int(number))
    )
