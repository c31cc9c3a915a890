"""Arithmetic on whole numbers and floats, with a check wherever Python could differ.

Each whole number has bounds, so most checks are known to pass and are never written.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.inference import family_of_constant
from rollmill.compiler.front.memory import constant_as
from rollmill.compiler.front.types import LIMIT, Bool, Float, Int, Value, known, value_of
from rollmill.compiler.ir import Operand, operand

TOO_LARGE = "works with whole numbers past 2**61"
# Steps of this size go unchecked: no call has the fuel to add up LIMIT of them.
_SMALL_STEP = 2**12
_EXACT_IN_FLOAT = 2**53
COMPARISONS: dict[Callable[..., Any], tuple[str, str]] = {
    operator.eq: ("eq", "feq"),
    operator.ne: ("ne", "fne"),
    operator.lt: ("slt", "flt"),
    operator.le: ("sle", "fle"),
    operator.gt: ("sgt", "fgt"),
    operator.ge: ("sge", "fge"),
}
_FLOAT_OPERATIONS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}
_BITWISE = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}


class Whole(NamedTuple):
    ir: Operand
    low: float
    high: float

    @property
    def size(self) -> float:
        return max(-self.low, self.high)

    @property
    def value(self) -> Value:
        return value_of(Int(self.low, self.high), self.ir)


def number_type(value: Value) -> object:
    """Return Int, Float or Bool, or None for anything else."""
    family = family_of_constant(value.constant) if value.is_known else type(value.type)
    return family if family in (Int, Float, Bool) else None


def as_whole(t: Context, value: Value) -> Whole:
    if number_type(value) not in (Int, Bool):
        t.refuse("needs a whole number below 2**61, but has", value)
    if isinstance(value.type, Int):
        return Whole(value.ir, value.type.low, value.type.high)
    if value.is_known:
        t.inferred.general(value.type)
        return Whole(operand(int(value.constant)), int(value.constant), int(value.constant))
    return Whole(t.code.op("zext", value.ir), 0, 1)


def as_float(t: Context, value: Value) -> Operand:
    if number_type(value) is Float:
        return (
            constant_as(t.inferred.general(value.type), value.constant).ir
            if value.is_known
            else value.ir
        )
    whole = within(t, as_whole(t, value), -_EXACT_IN_FLOAT, _EXACT_IN_FLOAT, TOO_LARGE)
    return t.code.op("sitofp", whole.ir)


def within(t: Context, whole: Whole, low: float, high: float, reason: str = RAISES) -> Whole:
    """Bail out unless a number is from `low` to `high`."""
    if whole.low > high or whole.high < low:
        t.bail(reason)
    if whole.low < low:
        t.guard(t.code.op("sge", whole.ir, int(low)), reason)
    if whole.high > high:
        t.guard(t.code.op("sle", whole.ir, int(high)), reason)
    return Whole(whole.ir, max(low, whole.low), min(high, whole.high))


def check_booleans(t: Context, operation: Any, *operands: Value) -> None:
    """Bail out of arithmetic on booleans alone, if they may be NumPy's: its True + True is True."""
    is_logic = operation in COMPARISONS or operation in (*_BITWISE, operator.truediv)
    if t.inferred.has_numpy and not is_logic and all(number_type(v) is Bool for v in operands):
        t.bail("does arithmetic on booleans, which NumPy treats in its own way")


def arithmetic(t: Context, operation: Any, left: Value, right: Value) -> Value | None:
    """Return None where the prelude or a table has to do it."""
    types = number_type(left), number_type(right)
    if None in types:
        return None
    if Float in types or operation is operator.truediv:
        return _of_floats(t, operation, left, right)
    a, b = as_whole(t, left), as_whole(t, right)
    if operation in COMPARISONS:
        return _compare(t, operation, a, b)
    if types == (Bool, Bool) and operation in _BITWISE:
        return Value(Bool(), t.code.op("trunc", _bitwise(t, operation, a, b).ir))
    write = _WHOLE_OPERATIONS.get(operation)
    return write(t, operation, a, b).value if write else None


def _of_floats(t: Context, operation: Any, left: Value, right: Value) -> Value | None:
    if operation not in (*COMPARISONS, *_FLOAT_OPERATIONS, operator.truediv):
        return None
    a, b = as_float(t, left), as_float(t, right)
    if operation in COMPARISONS:
        return Value(Bool(), t.code.op(COMPARISONS[operation][1], a, b))
    if operation is operator.truediv:
        t.guard(t.code.op("fne", b, 0.0), raises=_zero_division(t))
    return Value(Float(), t.code.op(_FLOAT_OPERATIONS.get(operation, "fdiv"), a, b))


def _zero_division(t: Context) -> type[Exception] | None:
    return None if t.inferred.has_numpy else ZeroDivisionError


def _compare(t: Context, operation: Any, a: Whole, b: Whole) -> Value:
    if operation in (operator.eq, operator.ne):
        if a.high < b.low or b.high < a.low:
            return known(operation is operator.ne)
    elif operation(a.low, b.high) == operation(a.high, b.low):
        return known(operation(a.low, b.high))
    return Value(Bool(), t.code.op(COMPARISONS[operation][0], a.ir, b.ir))


def _checked(t: Context, whole: Whole) -> Whole:
    if whole.size < LIMIT:
        return whole
    shifted = t.code.op("wrapping_add", whole.ir, LIMIT)
    t.guard(t.code.op("ult", shifted, 2 * LIMIT), TOO_LARGE)
    return _unbounded_past_limit(whole)


def _unbounded_past_limit(whole: Whole) -> Whole:
    low = min(whole.low, LIMIT // 2) if whole.low > -LIMIT else -math.inf
    high = max(whole.high, -LIMIT // 2) if whole.high < LIMIT else math.inf
    return Whole(whole.ir, low, high)


def _add(t: Context, operation: Any, a: Whole, b: Whole) -> Whole:
    if operation is operator.add:
        total = Whole(t.code.op("add", a.ir, b.ir), a.low + b.low, a.high + b.high)
    else:
        total = Whole(t.code.op("sub", a.ir, b.ir), a.low - b.high, a.high - b.low)
    is_small = min(a.size, b.size) <= _SMALL_STEP
    return _unbounded_past_limit(total) if is_small else _checked(t, total)


def _multiply(t: Context, _: Any, a: Whole, b: Whole) -> Whole:
    corners = [x and y and x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    low, high = min(corners), max(corners)
    if max(-low, high) < LIMIT:
        return Whole(t.code.op("mul", a.ir, b.ir), low, high)
    t.guard(t.code.op("xor", t.code.op("mul_overflows", a.ir, b.ir), True), TOO_LARGE)
    return _checked(t, Whole(t.code.op("mul", a.ir, b.ir), low, high))


def _divide(t: Context, operation: Any, a: Whole, b: Whole) -> Whole:
    """Python rounds a quotient down, where the machine rounds it towards zero."""
    op, wants_rest = t.code.op, operation is operator.mod
    if b.low <= 0 <= b.high:
        t.guard(op("ne", b.ir, 0), raises=_zero_division(t))
    rest_bounds = min(0, b.low + 1), max(0, b.high - 1)
    if a.low >= 0 and b.low >= 0:
        if wants_rest:
            return Whole(op("urem", a.ir, b.ir), *rest_bounds)
        high = a.high if a.high == math.inf else a.high // max(1, b.low)
        return Whole(op("udiv", a.ir, b.ir), 0, high)
    rest = op("srem", a.ir, b.ir)
    is_off = op("and", op("slt", op("xor", rest, b.ir), 0), op("ne", rest, 0))
    if wants_rest:
        return Whole(op("add", rest, op("select", is_off, b.ir, 0)), *rest_bounds)
    return Whole(op("sub", op("sdiv", a.ir, b.ir), op("zext", is_off)), -a.size, a.size)


def _bitwise(t: Context, operation: Any, a: Whole, b: Whole) -> Whole:
    bits = t.code.op(_BITWISE[operation], a.ir, b.ir)
    if operation is operator.and_ and max(a.low, b.low) >= 0:
        return Whole(bits, 0, min(each.high for each in (a, b) if each.low >= 0))
    size = max(a.size, b.size)
    span = size if size == math.inf else 2 ** int(size).bit_length()
    return _checked(t, Whole(bits, 0 if min(a.low, b.low) >= 0 else -span, span - 1))


def _shift(t: Context, operation: Any, a: Whole, b: Whole) -> Whole:
    b = within(t, b, 0, 60, TOO_LARGE)
    if operation is operator.rshift:
        return Whole(t.code.op("ashr", a.ir, b.ir), min(0, a.low), max(0, a.high))
    return _multiply(t, None, a, Whole(t.code.op("shl", 1, b.ir), 2**b.low, 2**b.high))


def extreme(t: Context, pick: Callable[..., float], a: Whole, b: Whole) -> Whole:
    """`pick` is `min` or `max`."""
    picked = t.code.op(f"s{pick.__name__}", a.ir, b.ir)
    return Whole(picked, pick(a.low, b.low), pick(a.high, b.high))


_WHOLE_OPERATIONS: dict[Any, Callable[[Context, Any, Whole, Whole], Whole]] = {
    **dict.fromkeys((operator.add, operator.sub), _add),
    operator.mul: _multiply,
    **dict.fromkeys((operator.floordiv, operator.mod), _divide),
    **dict.fromkeys(_BITWISE, _bitwise),
    **dict.fromkeys((operator.lshift, operator.rshift), _shift),
}
