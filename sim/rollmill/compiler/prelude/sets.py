"""Sets that are made while running, and what they and constant sets do."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.intrinsics import (
    Decorator,
    assume_below,
    blank,
    expect,
    holds_nothing,
    holds_wholes,
    is_fixed,
    item_at,
    members_of,
    place_of,
    put,
    refuse,
    stands_for,
    tabulated,
    throw,
    unbounded,
)
from rollmill.compiler.front.iterating import ORDERED_IN_A_SET
from rollmill.compiler.front.reflection import is_uniform
from rollmill.compiler.prelude.comparisons import SETS
from rollmill.compiler.prelude.dicts import new_dict
from rollmill.compiler.prelude.set_order import in_slot_order
from rollmill.compiler.prelude.tables import ABSENT, filled

# What has happened to a set: it lost a member; it then gained one; it changed many at once.
_THINNED, _REFILLED, _MERGED = range(3)

_in_some_order = tabulated(lambda items: tuple(sorted(items, key=repr)), shallow=True)
_come_out_ascending = tabulated(
    lambda members: isinstance(members, range) and set(members) <= set(ORDERED_IN_A_SET)
)


@dataclass
class FrozenSet:
    """A flag for each member that there can be, if those are few. Otherwise a dict."""

    stands_for: ClassVar[type] = frozenset
    # Always empty: the type of its items is that of the set's.
    kinds: list[Any]
    flags: list[bool]
    size: list[int]
    mapping: Any
    history: list[bool]
    # The members in the order of their arrival, but only if the game needs the set's order.
    arrivals: list[int]

    def __len__(self) -> Any:
        if (possible := members_of(self.kinds)) is None:
            return len(self.mapping)
        return assume_below(item_at(self.size, 0), len(possible) + 1)

    def __contains__(self, item: Any) -> Any:
        if (possible := members_of(self.kinds)) is None:
            return item in self.mapping
        place = place_of(possible, item)
        return place != ABSENT and item_at(self.flags, place)

    def __iter__(self) -> Iterator[Any]:
        if not (holds_nothing(self.kinds) or holds_wholes(self.kinds)):
            refuse(SET_ORDER)
        size, was_thinned = len(self), self.history[_THINNED]
        for item in _in_order(self):
            yield item
            if len(self) != size or self.history[_REFILLED] or self.history[_THINNED] > was_thinned:
                raise RuntimeError


@dataclass
class Set(FrozenSet):
    stands_for: ClassVar[type] = set

    def add(self, item: Any, /) -> None:
        _add(self, item)

    def discard(self, item: Any, /) -> None:
        self.history[_THINNED] = True
        if (possible := members_of(self.kinds)) is None:
            self.mapping.pop(item, True)
        elif (place := place_of(possible, item)) != ABSENT:
            self.size[0] -= item_at(self.flags, place)
            put(self.flags, place, False)

    def remove(self, item: Any, /) -> None:
        if item not in self:
            throw(KeyError)
        self.discard(item)

    def pop(self) -> Any:
        if len(self) != 1:
            refuse("pops from a set that has not just one member")
        (item,) = members(self)
        self.discard(item)
        return item

    def update(self, items: Any, /) -> None:
        _add_all(self, items)

    def difference_update(self, items: Any, /) -> None:
        for item in list(members(items)) if isinstance(items, set) else members(items):
            self.discard(item)
        # Python may then move the members that are left into a smaller table.
        self.history[_MERGED] = True

    def intersection_update(self, items: Any, /) -> None:
        kept = _intersection(self, items)
        self.clear()
        self.update(kept)

    def clear(self) -> None:
        self.difference_update(self)

    def __ior__(self, other: Any) -> "Set":
        self.update(_checked(other))
        return self

    def __isub__(self, other: Any) -> "Set":
        self.difference_update(_checked(other))
        return self

    def __iand__(self, other: Any) -> "Set":
        self.intersection_update(_checked(other))
        return self

    def __ixor__(self, other: Any) -> "Set":
        refuse("changes in place a", self)
        return self


def _in_order(items: FrozenSet) -> Any:
    history = items.history
    if _come_out_ascending(members_of(items.kinds)):
        if history[_REFILLED]:
            refuse("loops over a set that has both lost and gained members")
        return members(items)
    expect(items.arrivals, 0)
    if history[_REFILLED] or history[_MERGED]:
        refuse("loops over a set that was not filled one member at a time")
    return (item for item in in_slot_order(items.arrivals) if item in items)


def members(items: Any) -> Any:
    """Let a set be looped over, by code whose result does not depend on the order."""
    if not isinstance(items, SETS):
        return items
    return _in_some_order(items) if is_fixed(items) else _members(items)


def _members(items: Any) -> Iterator[Any]:
    if (possible := members_of(items.kinds)) is None:
        yield from items.mapping
    else:
        for place in range(len(possible)):
            if item_at(items.flags, place):
                yield possible[place]


def sample_of(items: Any) -> Any:
    """Return a sequence whose items have the type of a set's members."""
    return _in_some_order(items) if is_fixed(items) else items.kinds


def _add(items: Any, item: Any) -> None:
    expect(items.kinds, item)
    items.history[_REFILLED] |= items.history[_THINNED]
    if not holds_nothing(items.arrivals) and item not in items:
        items.arrivals.append(item)
    if (possible := members_of(items.kinds)) is None:
        items.mapping[item] = True
    else:
        place = place_of(possible, item)
        put(items.size, 0, item_at(items.size, 0) + (not item_at(items.flags, place)))
        put(items.flags, place, True)


def _add_all(items: Any, more: Any) -> None:
    for item in members(more):
        _add(items, item)
    if isinstance(more, (*SETS, Mapping)):
        items.history[_MERGED] = True
    if isinstance(more, SETS) and not is_fixed(more):
        items.history[_REFILLED] |= more.history[_REFILLED]  # type: ignore[union-attr]


def _made(record: Any, items: Any) -> Any:
    kinds = blank(0)
    possible = members_of(kinds)
    flags = filled(0 if possible is None else len(possible), False)
    mapping = new_dict() if possible is None else None
    made = record(kinds, flags, filled(1, unbounded(0)), mapping, filled(3, False), blank(0))
    _add_all(made, items)
    return made


@stands_for(set)
def _set(items: Any = (), /) -> Any:
    return _made(Set, items)


@stands_for(frozenset)
def _frozenset(items: Any = (), /) -> Any:
    return _made(FrozenSet, items)


@stands_for((set, "identity"))
def _identity(items: Any) -> Any:
    return items.size


def _like(model: Any, items: Any) -> Any:
    made = _made(Set if isinstance(model, set) else FrozenSet, items)
    made.history[_MERGED] = True
    return made


def _checked(items: Any) -> Any:
    return items if isinstance(items, SETS) else refuse("uses an operator of sets on a", items)


def _method(name: str) -> Decorator:
    return stands_for((set, name), (frozenset, name))


@_method("copy")
def _copy(items: Any) -> Any:
    return _like(items, items)


@_method("issubset")
def _is_subset(items: Any, other: Any, /) -> bool:
    among = other if isinstance(other, SETS) else _set(other)
    return all(item in among for item in members(items))


@_method("issuperset")
def _is_superset(items: Any, other: Any, /) -> bool:
    return all(item in items for item in members(other))


@_method("isdisjoint")
def _is_disjoint(items: Any, other: Any, /) -> bool:
    return not any(item in items for item in members(other))


@_method("intersection")
def _intersection(one: Any, other: Any, /) -> Any:
    """Of two equal members, such as 1 and True, Python keeps that of the smaller set."""
    if not isinstance(other, SETS):
        return _like(one, (item for item in list(other) if item in one))
    if is_uniform(sample_of(one), sample_of(other)):
        takes_first = is_fixed(one) or not is_fixed(other)
    else:
        takes_first = len(one) < len(other)
    if takes_first:
        return _like(one, (item for item in members(one) if item in other))
    return _like(one, (item for item in members(other) if item in one))


@_method("difference")
def _difference(one: Any, other: Any, /) -> Any:
    among = other if isinstance(other, SETS) else _set(other)
    made = _like(one, (item for item in members(one) if item not in among))
    # Python may copy the set and remove members from the copy.
    made.history[_THINNED] = True
    return made


@_method("union")
def _union(one: Any, other: Any, /) -> Any:
    made = _like(one, one)
    _add_all(made, other)
    return made


@_method("symmetric_difference")
def _symmetric_difference(one: Any, other: Any, /) -> Any:
    made = _difference(one, _checked(other))
    _add_all(made, _difference(other, one))
    return made


def _stand_in_for_operator(name: str, method: Any) -> None:
    @stands_for((operator, name))
    def combine(one: Any, other: Any) -> Any:
        if not (isinstance(one, SETS) and isinstance(other, SETS)):
            refuse("combines", one, other)
        return method(one, other)


_stand_in_for_operator("and_", _intersection)
_stand_in_for_operator("sub", _difference)
_stand_in_for_operator("or_", _union)
_stand_in_for_operator("xor", _symmetric_difference)
