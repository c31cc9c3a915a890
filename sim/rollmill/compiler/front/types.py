"""What is known of a value while compiling, and how the value is laid out when running."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

# Whole numbers stay within this, give or take small steps, so the sum of two never wraps.
LIMIT = 2**61
MOST_ITEMS = 2**26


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
    """The kind of a variable that has no value."""


class Transient:
    """Something that exists only while compiling, such as a generator. It cannot be stored."""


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
class OneOf:
    """One of some constants, such as texts, held as its position among them."""

    options: tuple[Known, ...]


@dataclass(frozen=True)
class Tuple:
    """Fixed fields: a tuple, or an instance of one of the prelude's classes."""

    items: tuple["Kind", ...]
    record: type | None = None


@dataclass(frozen=True)
class Run:
    """A tuple of any length, as an address and a length."""

    item: "Kind"
    length: Int


@dataclass(eq=False)
class Site:
    """A place in the code that makes a list, set or dict, and what becomes of those it makes."""

    item: "Kind | None" = None
    # The passes in which its items have needed more room.
    widened_in: set[int] = field(default_factory=set)
    # Until it is changed or stored, a display of constants is itself a constant.
    is_constant: bool = True
    grows: bool = False
    # Whether it may outlive the turn of the loop that made it.
    escapes: bool = False
    # Whether its lists are short enough to be the bits of one word, should they hold 0s and 1s.
    is_short: bool = True
    merged_into: "Site | None" = None

    @property
    def root(self) -> "Site":
        return self.merged_into.root if self.merged_into else self


@dataclass(frozen=True)
class List:
    """Laid out as a run; or if it can grow, as the address of a run and a capacity."""

    site: Site
    first_length: Int


@dataclass(frozen=True)
class Fields:
    """A dict display with constant keys, for as long as it is only returned or looked into."""

    keys: tuple[Known, ...]
    values: Tuple
    sites: frozenset[Site] = field(default_factory=frozenset)


@dataclass(frozen=True)
class Union:
    """A tag, and a field for each kind that it can be."""

    members: tuple["Kind", ...]


Kind: TypeAlias = Int | Float | Bool | Unbound | Known | OneOf | Tuple | Run | List | Fields | Union


class Value(NamedTuple):
    kind: Kind
    # An operand in LLVM's assembly language.
    ir: str = "zeroinitializer"

    @property
    def typed(self) -> str:
        return f"{llvm_type(self.kind)} {self.ir}"

    @property
    def is_known(self) -> bool:
        return isinstance(self.kind, Known)

    @property
    def constant(self) -> Any:
        assert isinstance(self.kind, Known)
        return self.kind.value


RUN = "{ptr, i64}"


def known(constant: object) -> Value:
    return Value(Known(constant))


NONE = known(None)
UNBOUND = Value(Unbound())


def value_of(kind: Kind, ir: str) -> Value:
    """Make a value, which is a constant if its kind leaves only one."""
    if isinstance(kind, Int) and kind.low == kind.high:
        return known(int(kind.low))
    if isinstance(kind, OneOf) and len(kind.options) == 1:
        return Value(kind.options[0])
    return Value(kind) if isinstance(kind, Known | Unbound) else Value(kind, ir)


def llvm_type(kind: Kind) -> str:
    match kind:
        case Int() | OneOf():
            return "i64"
        case Float():
            return "double"
        case Bool():
            return "i1"
        case Tuple(items):
            return f"{{{', '.join(map(llvm_type, items))}}}"
        case Union(members):
            return f"{{i8, {', '.join(map(llvm_type, members))}}}"
        case Fields():
            return llvm_type(kind.values)
        case List(site) if site.root.grows:
            return "ptr"
        case List() | Run():
            return RUN
    return "{}"


def stored_type(kind: Kind) -> str:
    """Return the type of an item in memory, where small numbers take a byte."""
    small = isinstance(kind, Int) and kind.low >= -128 and kind.high < 128
    if small or isinstance(kind, Bool) or (isinstance(kind, OneOf) and len(kind.options) < 128):
        return "i8"
    return llvm_type(kind)


def parts_of(kind: Kind) -> Iterator[Kind]:
    """Yield a kind and all those inside it, but not the items of lists."""
    yield kind
    match kind:
        case Tuple(inner) | Union(inner) | Fields(values=Tuple(inner)):
            for each in inner:
                yield from parts_of(each)
        case Run(item):
            yield from parts_of(item)


def python_type(kind: Kind) -> type:
    match kind:
        case Known():
            return type(kind.value)
        case Tuple(record=record) if record:
            return getattr(record, "stands_for", record)
    types = {Int: int, Float: float, Bool: bool, Tuple: tuple, Run: tuple, List: list, Fields: dict}
    return types.get(type(kind), object)


def _key_of(value: Any) -> object:
    kind = type(value)
    if kind in (str, int, bool):
        return kind, value
    if isinstance(value, tuple | list):
        return kind, tuple(map(_key_of, value))
    if kind is dict:
        return kind, _key_of(list(value.items()))
    if isinstance(value, np.ndarray):
        return kind, value.dtype, value.shape, value.tobytes()
    if kind.__module__ in ("builtins", "fractions", "numpy") and not callable(value):
        return kind, repr(value)
    return id(value)
