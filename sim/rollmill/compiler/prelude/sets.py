"""Sets that are made while running, and the operators that they share with lists and numbers."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.containers import ORDERED_IN_A_SET, SET_ORDER
from rollmill.compiler.front.intrinsics import (
    blank,
    expect,
    is_fixed,
    is_number,
    members_of,
    put,
    refuse,
    stands_for,
    tabulated,
)
from rollmill.compiler.prelude.dicts import new_dict
from rollmill.compiler.prelude.iteration import SETS, any_order
from rollmill.compiler.prelude.lists import are_alike
from rollmill.compiler.prelude.ordering import compare_rows, equal_rows
from rollmill.compiler.prelude.texts import equal_texts

_places = tabulated(lambda members: {member: place for place, member in enumerate(members)})
_is_ordered = tabulated(
    lambda members: isinstance(members, range) and set(members) <= set(ORDERED_IN_A_SET)
)
_THINNED, _REFILLED = range(2)


@dataclass
class Set:
    """A flag for each member that there can be, if those are few. Otherwise a dict."""

    stands_for: ClassVar[type] = set
    # Always empty: the kind of its items is that of the set's.
    kinds: list[Any]
    flags: list[bool]
    size: list[int]
    table: Any
    # Adding a member after removing one can put it out of its slot.
    marks: list[bool]

    def __len__(self) -> int:
        return len(self.table) if members_of(self.kinds) is None else self.size[0]

    def __contains__(self, item: Any) -> bool:
        if (members := members_of(self.kinds)) is None:
            return item in self.table
        place = _places(members).get(item, -1)
        return bool(place >= 0 and self.flags[place])

    def __iter__(self) -> Iterator[Any]:
        if not _is_ordered(members_of(self.kinds)):
            refuse(SET_ORDER)
        if self.marks[_REFILLED]:
            refuse("loops over a set that has both lost and gained members")
        yield from self.members()

    def members(self) -> Iterator[Any]:
        if (members := members_of(self.kinds)) is None:
            yield from self.table
        else:
            for place in range(len(members)):
                if self.flags[place]:
                    yield members[place]

    def add(self, item: Any, /) -> None:
        expect(self.kinds, item)
        self.marks[_REFILLED] |= self.marks[_THINNED]
        if (members := members_of(self.kinds)) is None:
            self.table[item] = True
        else:
            place = _places(members)[item]
            self.size[0] += not self.flags[place]
            self.flags[place] = True

    def discard(self, item: Any, /) -> None:
        self.marks[_THINNED] = True
        if (members := members_of(self.kinds)) is None:
            self.table.pop(item, True)
        elif (place := _places(members).get(item, -1)) >= 0:
            self.size[0] -= self.flags[place]
            self.flags[place] = False

    def remove(self, item: Any, /) -> None:
        if item not in self:
            raise KeyError
        self.discard(item)

    def update(self, items: Any, /) -> None:
        for item in any_order(items):
            self.add(item)
        if isinstance(items, set) and not is_fixed(items):
            self.marks[_REFILLED] |= items.marks[_REFILLED]  # type: ignore[attr-defined]

    def difference_update(self, items: Any, /) -> None:
        for item in any_order(items):
            self.discard(item)

    def clear(self) -> None:
        self.difference_update(list(self.members()))

    def copy(self) -> "Set":
        return _set(self)

    def issubset(self, items: Any, /) -> bool:
        return _is_subset(self, _set(items))

    def issuperset(self, items: Any, /) -> bool:
        return _is_subset(items, self)


@stands_for(set)
def _set(items: Any = (), /) -> Set:
    kinds = blank(0)
    members = members_of(kinds)
    flags = blank(0 if members is None else len(members))
    for place in range(len(flags)):
        put(flags, place, False)
    made = Set(kinds, flags, [0], new_dict() if members is None else None, [False, False])
    made.update(items)
    return made


@stands_for((set, "issubset"), (frozenset, "issubset"))
def _is_subset(items: Any, other: Any, /) -> bool:
    among = other if isinstance(other, SETS) else _set(other)
    return all(item in among for item in any_order(items))


def _are_sets(one: Any, other: Any) -> bool:
    return isinstance(one, SETS) and isinstance(other, SETS)


def _first_of_two_sets(one: Any, other: Any) -> Any:
    if not isinstance(one, set) or not isinstance(other, SETS):
        refuse("combines", one, other)
    return one


@stands_for(operator.and_)
def _intersection(one: Any, other: Any) -> Set:
    return _set(item for item in any_order(_first_of_two_sets(one, other)) if item in other)


@stands_for(operator.sub)
def _difference(one: Any, other: Any) -> Set:
    made = _set(_first_of_two_sets(one, other))
    made.difference_update(other)
    return made


@stands_for(operator.or_)
def _union(one: Any, other: Any) -> Set:
    made = _set(_first_of_two_sets(one, other))
    made.update(other)
    return made


@stands_for(operator.eq)
def _equal(one: Any, other: Any) -> bool:
    if _are_sets(one, other):
        return len(one) == len(other) and _is_subset(one, other)
    if isinstance(one, str) and isinstance(other, str):
        return equal_texts(one, other)
    if are_alike(one, other):
        return equal_rows(one, other)
    if not (_is_ordinary(one) and _is_ordinary(other)):
        refuse("compares", one, other)
    return False


def _is_ordinary(value: Any) -> bool:
    return bool(is_number(value)) or isinstance(value, (str, list, tuple, set, frozenset))


@stands_for(operator.lt)
def _less(one: Any, other: Any) -> Any:
    if _are_sets(one, other):
        return len(one) < len(other) and _is_subset(one, other)
    return compare_rows(one, other, False)


@stands_for(operator.le)
def _at_most(one: Any, other: Any) -> Any:
    return _is_subset(one, other) if _are_sets(one, other) else compare_rows(one, other, True)


@stands_for(operator.gt)
def _more(one: Any, other: Any) -> Any:
    return _less(other, one)


@stands_for(operator.ge)
def _at_least(one: Any, other: Any) -> Any:
    return _at_most(other, one)
