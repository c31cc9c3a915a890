"""Sets that refuse to be read in order when the solver cannot know the order that a trial sees.

The order of a set depends on how it was filled, which a stored state has forgotten. For text it
also depends on the process. So `max(seen)` is followed, but `list(seen)[0]` is an obstacle.
"""

import os
from collections.abc import Iterator
from enum import Enum
from fractions import Fraction
from typing import Any, NoReturn

from rollmill.solver.limits import Obstacle
from rollmill.usercode.children import ENVIRONMENT

ORDER_OF_A_SET = "it depends on the order of a set; loop over sorted(...) instead"
# Whole numbers below this never collide in a set's table, and so come in rising order.
_SMALLEST_TABLE = 8


class _Guard:
    def __iter__(self) -> Iterator[Any]:
        if not self._has_known_order():
            raise Obstacle(ORDER_OF_A_SET)
        return _entries(self)

    def __repr__(self) -> NoReturn:
        raise Obstacle(ORDER_OF_A_SET)

    def _has_known_order(self) -> bool:
        return len(list(_entries(self))) < 2


class Scrambled(_Guard, set[Any]):
    """Nothing is known of its order."""

    def pop(self) -> Any:
        iter(self)
        return super().pop()


class ScrambledFrozen(_Guard, frozenset[Any]):
    pass


class Unordered(Scrambled):
    """It has been stored. Its order is known only while it holds small whole numbers."""

    def _has_known_order(self) -> bool:
        return len(self) < 2 or _is_small(self)


class Fresh(Scrambled):
    """It was filled within this step just as a trial fills it."""

    def _has_known_order(self) -> bool:
        return len(self) < 2 or all(map(_hashes_alike, _entries(self)))


SETS = (set, Scrambled, Unordered, Fresh)


def guarded(made: Any, *sources: object) -> Any:
    """Return a set that has just been made from `sources`, guarded if its order is in doubt."""
    if type(made) not in (set, frozenset):
        return made
    in_doubt = [each for each in sources if isinstance(each, _Guard) and type(each) is not Fresh]
    if type(made) is frozenset:
        is_known = not in_doubt and all(map(_hashes_alike, made))
        return made if is_known else ScrambledFrozen(made)
    if in_doubt:
        is_small = all(type(each) is Unordered and _is_small(each) for each in in_doubt)
        return stored_type(made)(made) if is_small else Scrambled(made)
    if not made:
        return Fresh()
    return (
        made
        if {int}.issuperset(map(type, made)) or all(map(_hashes_alike, made))
        else Scrambled(made)
    )


def stored_type(items: set[Any]) -> type:
    """Return the type that a set must have when it comes back from a state."""
    listed = list(_entries(items))
    has_collided = _is_small(items) and listed != sorted(listed)
    return Scrambled if has_collided or type(items) is Scrambled else Unordered


def is_in_doubt(items: object) -> bool:
    return isinstance(items, _Guard) and not items._has_known_order()


def in_any_order(items: set[Any] | frozenset[Any]) -> tuple[Any, ...]:
    """Return a set's items in an order that depends on nothing but the items, where possible."""
    listed = list(_entries(items))
    return tuple(sorted(listed) if set(map(type, listed)) == {int} else sorted(listed, key=repr))


def _entries(items: Any) -> Iterator[Any]:
    return set.__iter__(items) if isinstance(items, set) else frozenset.__iter__(items)


def _is_small(items: object) -> bool:
    return all(type(item) is int and 0 <= item < _SMALLEST_TABLE for item in _entries(items))


def _hashes_alike(item: object) -> bool:
    """Tell whether an item has the same hash here as in the process that plays the trials."""
    kind = type(item)
    if kind is str or isinstance(item, Enum):
        return os.environ.get("PYTHONHASHSEED") == ENVIRONMENT["PYTHONHASHSEED"]
    if isinstance(item, tuple | frozenset):
        is_plain = kind.__hash__ in (tuple.__hash__, frozenset.__hash__)
        parts = tuple.__iter__(item) if isinstance(item, tuple) else _entries(item)
        return is_plain and all(map(_hashes_alike, parts))
    return kind in (int, bool, float, Fraction)


def _guard_result(kind: type, base: type, name: str) -> None:
    setattr(kind, name, lambda *sets: guarded(getattr(base, name)(*sets), *sets))


def _forget_order_after(name: str) -> None:
    def operation(items: Unordered, *others: object) -> Any:
        # A large item that is taken out may have pushed the small ones out of their places.
        if not _is_small(items):
            items.__class__ = Scrambled  # type: ignore[assignment]
        return getattr(set, name)(items, *others)

    setattr(Unordered, name, operation)


_OPERATORS = ("or", "and", "sub", "xor", "ror", "rand", "rsub", "rxor")
_MAKING = ("copy", "union", "intersection", "difference", "symmetric_difference")
for _name in (*_MAKING, *(f"__{operator}__" for operator in _OPERATORS)):
    _guard_result(Scrambled, set, _name)
    _guard_result(ScrambledFrozen, frozenset, _name)
_TAKING_OUT = ("remove", "discard", "difference_update", "symmetric_difference_update")
for _name in (*_TAKING_OUT, "__isub__", "__ixor__"):
    _forget_order_after(_name)
