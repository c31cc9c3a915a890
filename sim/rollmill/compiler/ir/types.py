"""The types of the IR."""

from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import TypeAlias


class Scalar(Enum):
    """A type that fits in a machine register. The last three appear only in lowered code."""

    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    BYTE = "byte"
    INT32 = "int32"
    ADDRESS = "address"

    # Types are looked up all the time, and `Enum` hashes a member's name in Python.
    __hash__ = object.__hash__


class Packing(Enum):
    """How items are stored. It changes nothing in what `get` and `set` take and give."""

    NONE = "none"
    # Whole numbers from 0 to 127, one in each byte. Loading bytes with a sign is slower.
    BYTE = "byte"
    # At most 64 booleans, or 0s and 1s, in one word.
    BIT = "bit"


@dataclass(frozen=True)
class Struct:
    """A value with fixed fields, such as a tuple or a tagged union."""

    fields: tuple["IrType", ...]


@dataclass(frozen=True)
class Slice:
    """A sequence that never changes, such as a tuple of any length or a constant table."""

    item: "IrType"
    packing: Packing = Packing.NONE


@dataclass(eq=False, repr=False)
class Array:
    """A reference to a sequence that can change.

    Array types are equal only if they are the same object, so arrays of two types never overlap,
    and an item's type may lead back to the array's own.
    """

    item: "IrType"
    packing: Packing = Packing.NONE
    is_growable: bool = False


@dataclass(frozen=True)
class Vector:
    """A number for each of several lanes. Arithmetic on vectors is done lane by lane."""

    item: Scalar
    width: int


IrType: TypeAlias = Scalar | Struct | Slice | Array | Vector

BOOL, INT, FLOAT, BYTE, INT32, ADDRESS = Scalar
NOTHING = Struct(())
# The address of a sequence's first item, and its length.
SPAN = Struct((ADDRESS, INT))

_SIZES = {BOOL: 1, BYTE: 1, INT32: 4}


def layout_of(type_: IrType) -> Scalar | Struct:
    """Return what a value is made of, once arrays are lowered."""
    if isinstance(type_, Scalar | Struct):
        return type_
    return ADDRESS if isinstance(type_, Array) and type_.is_growable else SPAN


def stored_item(sequence: Slice | Array) -> IrType:
    if sequence.packing is Packing.BIT:
        return INT
    return BYTE if sequence.packing is Packing.BYTE or sequence.item is BOOL else sequence.item


def size_of(type_: IrType) -> int:
    """Return the bytes from one item of this type to the next, as C lays them out."""
    layout = layout_of(type_)
    if isinstance(layout, Scalar):
        return _SIZES.get(layout, 8)
    end = (
        offset_of(layout, len(layout.fields) - 1) + size_of(layout.fields[-1])
        if layout.fields
        else 0
    )
    return end + -end % _alignment(layout)


def offset_of(struct: Struct, field: int) -> int:
    """Return the bytes from the start of a struct to one of its fields."""
    offset = 0
    for before, after in pairwise(struct.fields[: field + 1]):
        offset += size_of(before)
        offset += -offset % _alignment(after)
    return offset


def _alignment(type_: IrType) -> int:
    layout = layout_of(type_)
    if isinstance(layout, Scalar):
        return size_of(layout)
    return max(map(_alignment, layout.fields), default=1)
