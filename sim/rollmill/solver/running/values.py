"""Values as states hold them: hashable, and equal only if no step could tell them apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from enum import Enum
from fractions import Fraction
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from rollmill.solver.equality import ATOMS, is_record
from rollmill.solver.limits import Obstacle
from rollmill.solver.objects import (
    MAKERS,
    PLAIN_BASES,
    CopiedClass,
    put_together,
    taken_apart,
    users_object_apart,
    users_object_together,
)
from rollmill.solver.planning.changes import suits_text
from rollmill.solver.planning.observations import Abstraction, is_order_free, shows_all
from rollmill.solver.planning.observing import Observer
from rollmill.solver.reading.classes import base_of
from rollmill.solver.reading.library import CONSTANT_TYPES
from rollmill.solver.reading.world import World
from rollmill.solver.sets import SETS, ScrambledFrozen, in_any_order, stored_type

# Among these, as among atoms, equal values are the same value. That fails with both 1 and True.
_FLAGS = frozenset({bool, str, type(None)})
_PLAIN = ATOMS | _FLAGS
_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())))
# Traits: it holds something that can change, an iterator, or something that reading may change.
MUTABLE, ITERATOR, TOUCHY = 1, 2, 4


class Frozen:
    """Any value but an atom. There is one for each distinct value, so it hashes by identity."""

    __slots__ = ("make", "traits", "value")

    def __init__(self, value: Any, make: Callable[[list[Any]], Any] | None, traits: int) -> None:
        # With no traits, `value` is the value. Otherwise `make` builds one.
        self.value, self.make, self.traits = value, make, traits


UNSET = Frozen(None, None, 0)
_BOOLEANS = (Frozen(False, None, 0), Frozen(True, None, 0))


class Shared(Exception):
    """Two slots of a state hold one object."""


def thawed(frozen: Any, made: list[Any]) -> Any:
    """Build a value. `made` lists the mutable objects built so far for the same slot."""
    if type(frozen) is not Frozen:
        return frozen
    return frozen.make(made) if frozen.make else frozen.value


class Freezer:
    def __init__(
        self, world: World, results: Collection[str] = (), cursors: Collection[str] = ()
    ) -> None:
        self._results, self._cursors = results, cursors
        self.world, self.budget = world, world.budget
        self.observer = Observer(self.keys)
        self._table: dict[Hashable, Frozen] = {}
        self._texts: dict[Hashable, str] = {}
        self._by_id: dict[int, Frozen] = {}
        # By id, each mutable object met in this state: its slot, its number there, and itself.
        self._met: dict[int, tuple[str, int | None, Any]] = {}
        self._slot, self._count = "", 0

    def new_state(self) -> None:
        self._met = {}

    def slot(self, slot: str, value: Any, wanted: Abstraction) -> Any:
        """Freeze what a slot holds, as a value met before if no later step can tell them apart."""
        kind = type(value)
        if kind is str and not shows_all(wanted) and suits_text(wanted):
            answers = self.observer.answers(wanted, value)
            return (
                value if answers is None else self._texts.setdefault(_key(wanted, answers), value)
            )
        if kind in ATOMS:
            return value
        self.start(slot)
        if kind in _ITERATORS and slot in self._cursors:
            value = self._without_passed_items(value)
        if kind is not tuple and self.is_met(value):
            return self.frozen(value)
        if kind in SETS:
            return self._mutable(value, shows_order=not is_order_free(wanted, is_mapping=True))
        return self.alike(self._class_of(value, wanted), value)

    def _without_passed_items(self, iterator: Any) -> Any:
        """Forget what a loop has passed. A list that anything else holds is tied to it by then."""
        match iterator.__reduce__():
            case _, (items,), passed if passed and not (
                self.is_met(items) or self.is_met(iterator)
            ):
                return iter(items[passed:]) if type(items) in (list, tuple) else iterator
        return iterator

    def alone(self, value: Any) -> Any:
        """Freeze a value that shares nothing with any other."""
        self.new_state()
        self.start("")
        return self.frozen(value)

    def alike(self, key: Hashable | None, value: Any, *parts: Any) -> Any:
        """Freeze a value, or give the first that had this key. It holds no mutable but `parts`."""
        if key is None or key not in self._table:
            frozen = self.frozen(value)
            return frozen if key is None else self._table.setdefault(key, frozen)
        for each in (value, *parts):
            if type(each) is not tuple:
                self._met[id(each)] = self._slot, 0, each
        return self._table[key]

    def start(self, slot: str) -> None:
        self._slot, self._count = slot, 0

    def is_met(self, value: object) -> bool:
        return id(value) in self._met or id(value) in self.world.constants

    def _class_of(self, value: Any, wanted: Abstraction) -> Hashable | None:
        kind: Any = type(value)
        if kind in (dict, Counter, defaultdict) and is_order_free(wanted, is_mapping=True):
            entries = self.keys((getattr(value, "default_factory", None), *value.items()))
            return entries and (kind, entries[0], frozenset(entries[1:]))
        if kind not in (list, tuple) or shows_all(wanted):
            return None
        self.budget.spend(2 + len(wanted) * (1 + len(value) // 25))
        if not _PLAIN.issuperset(map(type, value)) and self.keys(value) is None:
            return None
        answers = self.observer.answers(wanted, value)
        return None if answers is None else (kind, _key(wanted, answers))

    def keys(self, items: Any) -> tuple[Any, ...] | None:
        """Freeze items aside from the state, or give None if any can change."""
        kept, self._met = (self._met, self._count), {}
        parts, traits = self._parts(items)
        self._met, self._count = kept
        return None if traits else parts

    def _parts(self, items: Any) -> tuple[tuple[Any, ...], int]:
        parts, traits = tuple(map(self.frozen, items)), 0
        self.budget.spend(1 + len(parts) // 2)
        for part in parts:
            if type(part) is Frozen:
                traits |= part.traits
        return parts, traits

    def frozen(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind in ATOMS:
            return value
        if kind is bool:
            return _BOOLEANS[value]
        if known := self._by_id.get(id(value)):
            return known
        if kind is tuple:
            return self._tuple(value)
        if kind in (float, Fraction, range, bytes, slice) or isinstance(value, np.generic):
            # Containers take a NaN to equal itself, and no other NaN.
            if value != value and id(value) in self.world.constants:
                return self._fixed(id(value), value)
            if value != value and self._slot not in self._results:
                raise Obstacle("it keeps a NaN")
            return self._fixed((kind, repr(value)), value)
        if kind in (frozenset, ScrambledFrozen):
            items = value if kind is frozenset else in_any_order(value)
            if (parts := self.keys(items)) is not None:
                return self._fixed((kind, parts), value)
        if kind in CONSTANT_TYPES:
            return self._fixed((kind, value), value)
        if (
            id(value) in self.world.constants
            or isinstance(value, type | Enum)
            or id(value) in MAKERS
        ):
            return self._fixed(id(value), value)
        if kind is FunctionType and _is_closed(value):
            return self._fixed(value.__code__, value)
        return self._mutable(value, shows_order=True)

    def _fixed(self, key: Hashable, value: Any) -> Frozen:
        if key not in self._table:
            self.budget.spend(1)
            self._table[key] = self._by_id[id(value)] = Frozen(value, None, 0)
        return self._table[key]

    def _made(self, key: Hashable, make: Callable[[list[Any]], Any], traits: int) -> Frozen:
        if key not in self._table:
            self.budget.spend(2)
            self._table[key] = Frozen(None, make, traits)
        return self._table[key]

    def _flat(self, items: Any) -> Hashable | None:
        kinds = set(map(type, items))
        self.budget.spend(1 + len(items) // 25)
        return (bool in kinds, tuple(items)) if kinds <= ATOMS or kinds <= _FLAGS else None

    def _tuple(self, value: tuple[Any, ...]) -> Frozen:
        if flat := self._flat(value):
            return self._fixed(("flat", flat), value)
        parts, traits = self._parts(value)
        if not traits:
            return self._fixed((tuple, parts), value)
        return self._made(
            (tuple, parts), lambda made: tuple(thawed(p, made) for p in parts), traits
        )

    def _mutable(self, value: Any, shows_order: bool) -> Frozen:
        if met := self._met.get(id(value)):
            slot, number, _ = met
            if slot != self._slot:
                raise Shared(slot, self._slot)
            if number is None:
                raise Obstacle("it keeps an object that holds itself")
            return self._made(("again", number), lambda made: made[number], MUTABLE)
        self._met[id(value)] = self._slot, None, value
        build, contents, traits = _recipe(value, shows_order)
        self.budget.spend(5 if build is put_together else 1)
        if build is _array:
            self.budget.spend(value.nbytes // 1000)
        inside = self._tuple(contents)
        if self.world.assumptions.records_by_value and is_record(value) and not inside.traits:
            del self._met[id(value)]
            return self._fixed((build, inside), value)
        self._met[id(value)] = self._slot, self._count, value
        self._count += 1
        return self._made((build, inside), partial(_built, build, inside), traits | inside.traits)


def _key(wanted: Abstraction, answers: tuple[Hashable, ...]) -> Hashable:
    # Equal sets may list their observations in different orders.
    return (wanted, answers) if len(wanted) < 2 else frozenset(zip(wanted, answers, strict=True))


def _built(build: Callable[[Any], Any], contents: Frozen, made: list[Any]) -> Any:
    made.append(build(thawed(contents, made)))
    return made[-1]


def _recipe(value: Any, shows_order: bool) -> tuple[Callable[[Any], Any], tuple[Any, ...], int]:
    """Return a function and a tuple that it makes a copy from, and the object's own traits."""
    kind = type(value)
    if kind is list:
        return list, tuple(value), MUTABLE
    if kind is dict:
        return _dict, (tuple(value), tuple(value.values())), MUTABLE
    if kind in SETS:
        return stored_type(value) if shows_order else set, in_any_order(value), MUTABLE
    if kind is np.ndarray:
        if value.dtype.kind not in "biuf" or (value.base is not None and value.flags.writeable):
            raise Obstacle("it keeps a part of an array")
        return _array, (value.tobytes(), value.dtype.str, value.shape), MUTABLE
    traits = ITERATOR if isinstance(value, Iterator) else MUTABLE
    if isinstance(value, defaultdict) or callable(value):
        traits |= TOUCHY
    if type(kind) is CopiedClass and (base := base_of(kind)) in PLAIN_BASES:
        return users_object_together, users_object_apart(value, base), traits
    return put_together, taken_apart(value), traits


def _dict(columns: tuple[Any, Any]) -> dict[Any, Any]:
    return dict(zip(*columns, strict=True))


def _array(parts: tuple[bytes, str, tuple[int, ...]]) -> Any:
    return np.frombuffer(parts[0], parts[1]).reshape(parts[2]).copy()


def _is_closed(function: FunctionType) -> bool:
    """Tell whether a lambda depends on nothing but its arguments and constants."""

    def is_closed(code: CodeType) -> bool:
        inner = (each for each in code.co_consts if isinstance(each, CodeType))
        return not any("'" in name for name in code.co_names) and all(map(is_closed, inner))

    carried = function.__closure__ or function.__defaults__ or function.__kwdefaults__
    return not carried and is_closed(function.__code__)
