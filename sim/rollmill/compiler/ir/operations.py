"""Every operation of the IR: what it takes and gives, and what it means."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from rollmill.compiler.ir.nodes import Operand
from rollmill.compiler.ir.types import (
    ADDRESS,
    BOOL,
    FLOAT,
    INT,
    NOTHING,
    Array,
    IrType,
    Slice,
    Struct,
    Vector,
)


class Operation(NamedTuple):
    # Each operand's type, or a class of types. None if their number varies.
    takes: tuple[Any, ...] | None
    # The result's type, or a function of the operands and the detail. None if it must be stated.
    gives: IrType | Callable[[Sequence[Operand], Any], IrType] | None = NOTHING
    # For the interpreter, where the result depends on the operands alone.
    meaning: Callable[..., Any] | None = None


def signed(number: int) -> int:
    """Return the low 64 bits of a number, as an INT holds them."""
    return (number + 2**63) % 2**64 - 2**63


def unsigned(number: int) -> int:
    return number % 2**64


def _of_ints(meaning: Callable[[int, int], int]) -> Operation:
    return Operation((INT, INT), INT, meaning)


def _of_words(meaning: Callable[[int, int], int]) -> Operation:
    return _of_ints(lambda a, b: signed(meaning(unsigned(a), unsigned(b))))


def _word_comparison(holds: Callable[[int, int], bool]) -> Operation:
    return Operation((INT, INT), BOOL, lambda a, b: holds(unsigned(a), unsigned(b)))


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _halves_of_product(a: int, b: int) -> tuple[int, int]:
    return signed(a * b), signed(unsigned(a) * unsigned(b) >> 64)


def _recast(source: str, target: str) -> Callable[[Any], Any]:
    return lambda number: struct.unpack(target, struct.pack(source, number))[0]


def _like_last(operands: Sequence[Operand], _: object) -> IrType:
    return operands[-1].type


def item_type(operands: Sequence[Any], field: int | None) -> IrType:
    item: Any = operands[0].type.item
    return cast(IrType, item if field is None else item.fields[field])


_ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}
# LLVM may work these out itself, since they are exact. The rest of `math` must be the C library's,
# as Python's is.
EXACT_MATH = {"sqrt", "floor", "ceil", "trunc", "rint", "fabs", "fma"}
_SEQUENCE = Slice | Array

# `add`, `sub` and `mul` must not overflow, nor a divisor be 0, nor a shift reach 64.
_ARITHMETIC = {
    **{name: _of_ints(getattr(operator, name)) for name in ("add", "sub", "mul")},
    **{f"wrapping_{name}": _of_words(getattr(operator, name)) for name in ("add", "sub", "mul")},
    # The low half of an unsigned product, and then the high half.
    "wide_mul": Operation((INT, INT), Struct((INT, INT)), _halves_of_product),
    "mul_overflows": Operation((INT, INT), BOOL, lambda a, b: a * b != signed(a * b)),
    "udiv": _of_words(operator.floordiv),
    "urem": _of_words(operator.mod),
    "sdiv": _of_ints(_quotient),
    "srem": _of_ints(lambda a, b: a - b * _quotient(a, b)),
    "shl": _of_words(operator.lshift),
    "lshr": _of_words(operator.rshift),
    "ashr": _of_ints(operator.rshift),
    "rotl": _of_words(lambda a, b: a << b | a >> 64 - b),
    "smin": _of_ints(min),
    "smax": _of_ints(max),
    "ctpop": Operation((INT,), INT, lambda a: unsigned(a).bit_count()),
    "ctlz": Operation((INT,), INT, lambda a: 64 - unsigned(a).bit_length()),
    "cttz": Operation((INT,), INT, lambda a: (a & -a or 2**64).bit_length() - 1),
    # These take two INTs or two BOOLs.
    "and": Operation((object, object), _like_last, operator.and_),
    "or": Operation((object, object), _like_last, operator.or_),
    "xor": Operation((object, object), _like_last, operator.xor),
    "eq": Operation((object, object), BOOL, operator.eq),
    "ne": Operation((object, object), BOOL, operator.ne),
    **{f"s{name}": Operation((INT, INT), BOOL, holds) for name, holds in _ORDERS.items()},
    **{f"u{name}": _word_comparison(holds) for name, holds in _ORDERS.items()},
}
_FLOATS = {
    "fadd": Operation((FLOAT, FLOAT), FLOAT, operator.add),
    "fsub": Operation((FLOAT, FLOAT), FLOAT, operator.sub),
    "fmul": Operation((FLOAT, FLOAT), FLOAT, operator.mul),
    "fdiv": Operation((FLOAT, FLOAT), FLOAT, operator.truediv),
    "fneg": Operation((FLOAT,), FLOAT, operator.neg),
    "feq": Operation((FLOAT, FLOAT), BOOL, operator.eq),
    "fne": Operation((FLOAT, FLOAT), BOOL, operator.ne),
    **{f"f{name}": Operation((FLOAT, FLOAT), BOOL, holds) for name, holds in _ORDERS.items()},
    # The C function that the detail names. A slice is passed as its address and its length.
    "math": Operation(None, FLOAT),
}
_CONVERSIONS = {
    "zext": Operation((object,), INT, int),
    "from_byte": Operation((object,), INT),
    "trunc": Operation((INT,), BOOL, lambda a: bool(a & 1)),
    "sitofp": Operation((INT,), FLOAT, float),
    "fptosi": Operation((FLOAT,), INT, math.trunc),
    "float_bits": Operation((FLOAT,), INT, _recast("d", "q")),
    "bits_float": Operation((INT,), FLOAT, _recast("q", "d")),
}
_STRUCTS = {
    "select": Operation((BOOL, object, object), _like_last, lambda c, a, b: a if c else b),
    "pack": Operation(None, lambda given, _: Struct(tuple(each.type for each in given))),
    "field": Operation((Struct,), lambda given, number: given[0].type.fields[number]),  # type: ignore[union-attr]
}
# None of these checks an index.
_ARRAYS = {
    "new_array": Operation((INT,), None, lambda length: [None] * length),
    "length": Operation((_SEQUENCE,), INT, len),
    # With a number as their detail, these take or give that one field of the item.
    "get": Operation((_SEQUENCE, INT), item_type),
    "set": Operation((Array, INT, object)),
    # `reserve` makes room for a length, and must come before a `resize` that lengthens.
    "reserve": Operation((Array, INT), NOTHING, lambda *_: None),
    "resize": Operation((Array, INT)),
    # The same items as a `Slice`, which is good until the array next changes.
    "freeze": Operation((Array,), None, tuple),
    "slice": Operation(
        (Slice, INT, INT), lambda given, _: given[0].type, lambda row, at, n: row[at : at + n]
    ),
    # A number that is the same for two references to one array, and 0 for the zero array.
    "identity": Operation((Array,), INT, lambda array: 0 if array is None else id(array)),
}
_EFFECTS = {
    "draw": Operation(None, lambda _, draw: DRAWS[draw.kind].gives),
    # A player picks one of so many options. Further operands are what the player sees.
    "decide": Operation(None, INT),
    # Bail out unless the operand holds.
    "guard": Operation((BOOL,)),
    # Count a turn of a loop, or a call, that could go on for ever. Bail out after too many.
    "tick": Operation(()),
    # Bail out if calls have taken too much of the stack.
    "check_stack": Operation(()),
    "call": Operation(None, lambda _, callee: callee.result),
}
_LOW_LEVEL = {
    # Room in the frame. The detail is a type and a number of items.
    "slot": Operation((), ADDRESS),
    # The address of an item, by its index. The detail is the items' type.
    "offset": Operation((ADDRESS, INT), ADDRESS),
    "load": Operation((ADDRESS,), None),
    "store": Operation((ADDRESS, object)),
    # Read a word that another thread may change.
    "poll": Operation((ADDRESS,), INT),
    # The last operand is a number of bytes.
    "copy": Operation((ADDRESS, ADDRESS, INT)),
    "clear": Operation((ADDRESS, INT)),
    "address_bits": Operation((ADDRESS,), INT),
    "bits_address": Operation((INT,), ADDRESS),
    # The same value as another type with the same layout.
    "reinterpret": Operation((object,), None),
    # The detail is a `Register`.
    "read": Operation((), lambda _, register: register.type),
    "write": Operation((object,)),
}
_VECTORS = {
    "splat": Operation((INT,), None),
    # How many lanes of a mask are set.
    "count_lanes": Operation((Vector,), INT),
    # The word that starts at each lane's offset, in bytes, in a constant table.
    "gather": Operation((Slice, Vector), None),
    # These move consecutive words at an address into, or out of, the lanes that a mask has set.
    "expand": Operation((ADDRESS, Vector), None),
    "compress": Operation((ADDRESS, Vector, Vector)),
}
TERMINATORS = {
    "jump": Operation(None),
    # The detail may be a `Hint`.
    "branch": Operation((BOOL,)),
    # Go to the target with this number, or else to the last.
    "switch": Operation((INT,)),
    "return": Operation((object,)),
    # Give up, so that Python runs the whole program instead. The detail is an `Exit`.
    "bail": Operation(()),
    # End the whole program with no result, as when a trial fails its condition.
    "discard": Operation(()),
}
OPERATIONS = {
    **(_ARITHMETIC | _FLOATS | _CONVERSIONS | _STRUCTS),
    **(_ARRAYS | _EFFECTS | _LOW_LEVEL | _VECTORS | TERMINATORS),
}

# The kinds of `draw`. Guards before a draw have checked its operands.
DRAWS: dict[str, Any] = {
    # One of 0 to n - 1, all equally likely.
    "uniform": Operation((INT,), INT),
    # A place in the row of whole weights that the operand picks from the draw's `data`.
    "tabled": Operation((INT,), INT),
    # True with exactly this chance.
    "coin": Operation((FLOAT,), BOOL),
    # A place among these weights, which are INTs or FLOATs.
    "weighted": Operation((_SEQUENCE,), INT),
    # So many dice, ascending. The draw's `data` has their `sides` and the possible `counts`.
    "sorted_dice": Operation((INT,), None),
    # Fill an array with dice of so many sides. Their order is of no account: a sort follows.
    "dice": Operation((Array, INT)),
    # Give the last k places of an array a uniform ordered sample of all its items.
    "shuffle": Operation((Array, INT)),
    # Uniform between 0 and 1, and never either.
    "unit": Operation((), FLOAT),
}
