"""The types that the front end infers for Python's values, and the IR type of each."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from types import MethodType, NotImplementedType
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front.classes import is_ours, is_users, seen_as
from rollmill.compiler.ir import Operand
from rollmill.compiler.passes import arrays

# Whole numbers stay within this, give or take small steps, so the sum of two never wraps.
LIMIT = 2**61
MOST_ITEMS = arrays.MOST_ITEMS


@dataclass(frozen=True)
class Int:
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Float:
    pass


@dataclass(frozen=True)
class Bool:
    pass


@dataclass(frozen=True)
class Unbound:
    """The type of a variable that has no value."""


class Placeholder:
    """A constant that stands for a value which compiled code has not made, and may never need."""

    def sites(self) -> Iterable["Site"]:
        """Return the places that must make the real value, if it is needed after all."""
        site = getattr(self, "site", None)
        return [site] if site else []


class Transient(Placeholder):
    """A generator or an inner function that is inlined where it is used. It cannot be stored."""


@dataclass(frozen=True)
class Unread(Placeholder):
    """Text that nothing has looked at so far, such as a message for a log that is off."""

    stands_for: ClassVar[type] = str
    makers: frozenset["Site"]

    def sites(self) -> Iterable["Site"]:
        return self.makers


class Known:
    """A constant, which takes no room. `1`, `1.0` and `True` are three of them."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @cached_property
    def _key(self) -> object:
        return _key_of(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and (self.value is other.value or self._key == other._key)

    def __hash__(self) -> int:
        return hash(self._key)


@dataclass(frozen=True)
class ConstantChoice:
    """One of some constants, such as texts, held as its position among them."""

    options: tuple[Known, ...]

    @cached_property
    def samples(self) -> list[Known]:
        """One option of each Python type."""
        return list({type(option.value): option for option in self.options}.values())

    @cached_property
    def groups(self) -> list["ConstantChoice"]:
        """The options, split so that each class whose methods may differ is on its own."""
        groups: dict[object, list[Known]] = {}
        for option in self.options:
            cls = type(option.value)
            is_apart = cls is NotImplementedType or is_users(cls) or is_ours(cls)
            groups.setdefault(cls if is_apart else None, []).append(option)
        return [ConstantChoice(tuple(group)) for group in groups.values()]


@dataclass(frozen=True)
class Tuple:
    """Fixed fields: a tuple, a named tuple, or an instance of a prelude's dataclass."""

    items: tuple["Type", ...]
    record: type | None = None


@dataclass(frozen=True)
class ArrayView:
    """A tuple of any length, as an address and a length."""

    item: "Type"
    length: Int


@dataclass(eq=False)
class Site:
    """A place in the code that makes a list or an object, and what becomes of those it makes."""

    item: "Type | None" = None
    # The passes in which its items have needed more room.
    widened_in: set[int] = field(default_factory=set)
    # Until it is changed or stored, a literal of constants is a constant, and so is a placeholder.
    is_constant: bool = True
    grows: bool = False
    # Whether it may outlive the turn of the loop that made it.
    escapes: bool = False
    # Whether its lists are short enough to be the bits of one word, should they hold 0s and 1s.
    is_short: bool = True
    merged_into: "Site | None" = None
    # If it makes objects, their attributes, each with its type as its `item`.
    is_object: bool = False
    fields: dict[str, "Site"] = field(default_factory=dict)
    # The IR type of its lists, which each pass works out anew.
    array: ir.Array | None = None

    @property
    def is_bits(self) -> bool:
        """A word can stay in a register, which bytes that are indexed by a variable cannot."""
        return self.is_short and self.item in (Bool(), Int(0, 1)) and not self.grows

    @property
    def root(self) -> "Site":
        return self.merged_into.root if self.merged_into else self


@dataclass(frozen=True)
class List:
    """A list, whose items' type is that of the place that made it."""

    site: Site
    first_length: Int


@dataclass(frozen=True)
class Instance:
    """An object, whose attributes' types are those of the place that made it."""

    site: Site
    cls: type


@dataclass(frozen=True)
class Fields:
    """A dict literal with constant keys, for as long as it is only returned or looked into."""

    keys: tuple[Known, ...]
    values: Tuple
    sites: frozenset[Site] = field(default_factory=frozenset)


@dataclass(frozen=True)
class Union:
    """A tag, and a field for each type that it can be."""

    members: tuple["Type", ...]


Type: TypeAlias = (
    Int
    | Float
    | Bool
    | Unbound
    | Known
    | ConstantChoice
    | Tuple
    | ArrayView
    | List
    | Instance
    | Fields
    | Union
)


# The operand of a value that takes no room.
_NOTHING = ir.zero(ir.NOTHING)


class Value(NamedTuple):
    type: Type
    ir: Operand = _NOTHING

    @property
    def is_known(self) -> bool:
        return isinstance(self.type, Known)

    @property
    def constant(self) -> Any:
        assert isinstance(self.type, Known)
        return self.type.value


def known(constant: object) -> Value:
    return Value(Known(constant))


NONE = known(None)
UNBOUND = Value(Unbound())


def value_of(type_: Type, operand: Operand) -> Value:
    """Make a value, which is a constant if its type leaves only one."""
    if isinstance(type_, Int) and type_.low == type_.high:
        return known(int(type_.low))
    if isinstance(type_, ConstantChoice) and len(type_.options) == 1:
        return Value(type_.options[0])
    return Value(type_) if isinstance(type_, Known | Unbound) else Value(type_, operand)


def ir_type(type_: Type) -> ir.IrType:
    match type_:
        case Int() | ConstantChoice():
            return ir.INT
        case Float():
            return ir.FLOAT
        case Bool():
            return ir.BOOL
        case Tuple(items) | Fields(values=Tuple(items)):
            return ir.Struct(tuple(map(ir_type, items)))
        case Union(members):
            return ir.Struct((ir.INT, *map(ir_type, members)))
        case List(site) | Instance(site):
            return _array_of(site.root)
        case ArrayView(item):
            return slice_of(item)
    return ir.NOTHING


def slice_of(item: Type) -> ir.Slice:
    return ir.Slice(ir_type(item), packing_of(item))


def _array_of(site: Site) -> ir.Array:
    if site.array is None:
        packing = ir.Packing.BIT if site.is_bits else packing_of(site.item)
        # The item's type comes second, since it may lead back to this one.
        site.array = ir.Array(ir.NOTHING, packing, site.grows)
        site.array.item = ir_type(site.item) if site.item else ir.NOTHING
        if site.is_object:
            types = (ir_type(each.item) for each in site.fields.values() if each.item)
            site.array.item = ir.Struct((ir.INT, *types))
    return site.array


def packing_of(item: Type | None) -> ir.Packing:
    is_small = isinstance(item, Int) and item.low >= 0 and item.high < 128
    is_few = isinstance(item, ConstantChoice) and len(item.options) < 128
    return ir.Packing.BYTE if is_small or is_few else ir.Packing.NONE


def parts_of(type_: Type) -> Iterator[Type]:
    """Yield a type and all those inside it, but not the items of lists."""
    yield type_
    match type_:
        case Tuple(inner) | Union(inner) | Fields(values=Tuple(inner)):
            for each in inner:
                yield from parts_of(each)
        case ArrayView(item):
            yield from parts_of(item)


_PYTHON_TYPES = {Int: int, Float: float, Bool: bool, List: list, Fields: dict}
_PYTHON_TYPES |= {Tuple: tuple, ArrayView: tuple}


def python_type(type_: Type) -> type:
    """Return the type that Python would see, or `object` if there are several."""
    match type_:
        case Known():
            return seen_as(type(type_.value))
        case ConstantChoice(samples=[sample]):
            return python_type(sample)
        case Instance(_, cls) | Tuple(record=type() as cls):
            return seen_as(cls)
    return _PYTHON_TYPES.get(type(type_), object)


def _key_of(value: Any) -> object:
    """Return what two constants share only if either can take the other's place."""
    cls = type(value)
    if cls in (str, int, bool, bytes, Fraction, Unread, re.Pattern):
        return cls, value
    if cls in (float, complex, range, slice) or isinstance(value, np.number | np.bool_ | np.str_):
        return cls, repr(value)
    is_bare_tuple = isinstance(value, tuple) and not getattr(value, "__dict__", None)
    if cls in (list, set, frozenset) or is_bare_tuple:
        return cls, tuple(map(_key_of, tuple.__iter__(value) if is_bare_tuple else value))
    if cls is dict:
        return cls, _key_of(list(value.items()))
    if cls is np.ndarray:
        return cls, value.dtype, value.shape, value.strides, value.tobytes()
    if cls is MethodType:
        return cls, id(value.__func__), id(value.__self__)
    return (cls, value.re, value.string, value.regs) if cls is re.Match else id(value)
