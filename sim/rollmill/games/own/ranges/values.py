"""What the range analysis knows of a value, and how two such pieces of knowledge combine."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import reduce
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import TypeAlias

from rollmill.games.bounds import Bounds

_MOST_ITEMS, _MOST_POSITIONS = 100_000, 64
_EXACT_IN_FLOATS = 2.0**53


class Marker(Enum):
    # It could be anything.
    UNKNOWN = auto()
    # No value ever gets here, as for an item of an empty list.
    NOTHING = auto()
    CHANCE = auto()


UNKNOWN, NOTHING, CHANCE = Marker


@dataclass(frozen=True)
class Interval:
    bounds: Bounds
    is_whole: bool = False

    def __post_init__(self) -> None:
        """Past 2**53 floats round and whole numbers do not, so such an end is let go."""
        low, high = self.bounds.low, self.bounds.high
        low = -math.inf if low <= -_EXACT_IN_FLOATS else min(low, _EXACT_IN_FLOATS - 1)
        high = math.inf if high >= _EXACT_IN_FLOATS else max(high, 1 - _EXACT_IN_FLOATS)
        object.__setattr__(self, "bounds", Bounds(low, high))


@dataclass(frozen=True)
class SequenceOf:
    """A tuple, list or range, whose items cannot change."""

    item: "Abstract"
    length: Bounds
    # Each item by its position, in a short tuple.
    positions: tuple["Abstract", ...] | None = None
    # A list may be reordered or lose items, but is unknown wherever it could gain any.
    is_mutable: bool = False


@dataclass(frozen=True)
class Lookup:
    """A dict whose keys are constants."""

    entries: Mapping[object, "Abstract"]


@dataclass(frozen=True)
class DeckOf:
    card: "Abstract"


@dataclass(frozen=True)
class Live:
    """A function, a type or a module, as the running program has it."""

    thing: object


Abstract: TypeAlias = Marker | Interval | SequenceOf | Lookup | DeckOf | Live
TRUTH, ANY_NUMBER = Interval(Bounds(0, 1), is_whole=True), Interval(Bounds())


def is_mutable(value: Abstract) -> bool:
    return isinstance(value, Lookup) or (isinstance(value, SequenceOf) and value.is_mutable)


def contained(value: Abstract) -> Abstract:
    """A list inside a container could be changed through it, so it is not followed there."""
    return UNKNOWN if is_mutable(value) else value


def tuple_of(values: Iterable[Abstract]) -> SequenceOf:
    listed = tuple(map(contained, values))
    positions = listed if len(listed) <= _MOST_POSITIONS else None
    return SequenceOf(joined(*listed), Bounds.at(len(listed)), positions)


def list_of(item: Abstract, most: float) -> SequenceOf:
    return SequenceOf(contained(item), Bounds(0, most), is_mutable=True)


def abstracted(value: object) -> Abstract:
    """Describe a real value. Only exact types are known, since a subclass may act otherwise."""
    if isinstance(value, int | float | Fraction) and type(value) in (bool, int, float, Fraction):
        is_small = -1e300 < value < 1e300
        if not is_small:
            return UNKNOWN
        # Python works with fractions exactly, and this analysis in floats, so it leaves them room.
        room = Bounds(1 - 1e-9, 1 + 1e-9) if isinstance(value, Fraction) else Bounds.at(1)
        return Interval(Bounds.at(float(value)) * room, isinstance(value, int))
    if type(value) is tuple and len(value) <= _MOST_ITEMS:
        return tuple_of(map(abstracted, value))
    if type(value) is list and len(value) <= _MOST_ITEMS:
        return list_of(joined(*map(abstracted, value)), len(value))
    if type(value) is range and value and max(abs(value.start), abs(value.stop)) < 2**53:
        ends = Bounds.around([value[0], value[-1]])
        return SequenceOf(Interval(ends, is_whole=True), Bounds.at(len(value)))
    if type(value) is dict and len(value) <= _MOST_ITEMS:
        return Lookup({key: contained(abstracted(each)) for key, each in value.items()})
    if isinstance(value, FunctionType | BuiltinFunctionType | MethodType | ModuleType | type):
        return Live(value)
    return UNKNOWN


def items_of(value: Abstract) -> SequenceOf:
    """Describe what iterating over a value gives."""
    if isinstance(value, Lookup):
        return SequenceOf(joined(*map(abstracted, value.entries)), Bounds(0, len(value.entries)))
    return value if isinstance(value, SequenceOf) else SequenceOf(UNKNOWN, Bounds(0))


def joined(*values: Abstract) -> Abstract:
    """Return what covers all these values."""
    return reduce(_join, values) if values else NOTHING


def _join(one: Abstract, other: Abstract) -> Abstract:
    if one is NOTHING or other is NOTHING or one == other:
        return other if one is NOTHING else one
    if isinstance(one, Interval) and isinstance(other, Interval):
        return Interval(one.bounds | other.bounds, one.is_whole and other.is_whole)
    if isinstance(one, SequenceOf) and isinstance(other, SequenceOf):
        own, others = one.positions or (), other.positions or ()
        positions = tuple(map(_join, own, others)) if own and len(own) == len(others) else None
        mutable = one.is_mutable or other.is_mutable
        return SequenceOf(
            _join(one.item, other.item), one.length | other.length, positions, mutable
        )
    if isinstance(one, Lookup) and isinstance(other, Lookup):
        return Lookup(
            {
                key: _join(one.entries.get(key, NOTHING), other.entries.get(key, NOTHING))
                for key in {**one.entries, **other.entries}
            }
        )
    return UNKNOWN


def widened(before: Abstract, after: Abstract) -> Abstract:
    """Join as a loop needs to: an end that still moves goes to infinity, and so settles."""
    both = _join(before, after)
    if both == before or before is NOTHING:
        return both
    if isinstance(before, Interval) and isinstance(both, Interval):
        old, new = before.bounds, both.bounds
        ends = (
            old.low if new.low == old.low else -math.inf,
            old.high if new.high == old.high else math.inf,
        )
        return Interval(Bounds(*ends), both.is_whole)
    return UNKNOWN
