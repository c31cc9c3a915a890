"""Abstractions: what later steps can still tell about a collection.

An *observation* is a chain of Python operations with a last question, such as "sort it, take the
last three, and add them up". An *abstraction* is the set of all observations that the rest of the
game makes of one variable. Two lists that give the same answers to all of them are one state, so
dice that are only ever added up are told apart by their sum alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

# A longer chain is replaced by one that shows more, so that loops come to a fixed point.
_MOST_OPERATIONS = 7


class ListOperation(NamedTuple):
    """One of these, where `x` is the value so far and `d` is the detail.

    | Name | Stands for |
    | --- | --- |
    | list, set, counter | `list(x)`, `set(x)`, `Counter(x)` |
    | sorted, reversed | `sorted(x, reverse=d)`, `x[::-1]` |
    | slice, at | `x[d[0]:d[1]]`, `x[d]` |
    | items, values, most_common | `x.items()`, `x.values()`, `x.most_common(d)` |
    | each | `d(x)`, where `d` is a comprehension over `x` |
    | apply | `d(x)`, where `d` is any expression |
    | per_item | The observation `d`, made of each item in turn |
    | alone | `[x]` |
    | if_list | `x`. What follows is enough only if `x` is a list, and not a set or a Counter |
    """

    name: str
    detail: Any = None


class Observation(NamedTuple):
    operations: tuple[ListOperation, ...]
    # One of: order (all of it), keyed (all but the order of a dict or a set), bag (its items in no
    # order), set, length, sum, min, max, and count (of the detail).
    question: str
    detail: Any = None

    def names(self) -> tuple[str, ...]:
        return tuple(operation.name for operation in self.operations)

    def after(self, *operations: ListOperation) -> "Observation":
        return self._replace(operations=(*operations, *self.operations))

    def from_(self, place: int) -> "Observation":
        return self._replace(operations=self.operations[place:])


Abstraction: TypeAlias = frozenset[Observation]

LIST, IF_LIST, COUNTER = ListOperation("list"), ListOperation("if_list"), ListOperation("counter")
SORTED, SET_OF = ListOperation("sorted", False), ListOperation("set")


def only(question: str, *operations: ListOperation, detail: Any = None) -> Abstraction:
    return frozenset({Observation(operations, question, detail)})


NOTHING: Abstraction = frozenset()
ORDER, KEYED, BAG, SET, LENGTH = map(only, ("order", "keyed", "bag", "set", "length"))
DISTINCT = only("length", SET_OF)
# How often items occur, whichever they are.
SHAPE = only("bag", COUNTER, ListOperation("values"))


@lru_cache(maxsize=1024)
def ignores_order(observation: Observation, is_mapping: bool = False) -> bool:
    """Tell whether every order of a list, or else of a dict or a set, gives the same answer."""
    for name in observation.names():
        if name == "sorted" or (name == "at" and is_mapping):
            return True
        if name in ("at", "slice", "most_common", "apply", "per_item", "alone"):
            return False
        is_mapping = name in ("set", "counter")
    return observation.question != "order" and (is_mapping or observation.question != "keyed")


def is_order_free(wanted: Abstraction, is_mapping: bool = False) -> bool:
    return all(ignores_order(each, is_mapping) for each in wanted)


def is_nameless(observation: Observation) -> bool:
    """Tell whether it sees only how many items there are, or how often they repeat."""
    names = tuple(name for name in observation.names() if name not in ("list", "if_list"))
    if names in ((), ("set",), ("counter",)):
        return observation.question == "length"
    is_counts = names[:1] == ("values",) or names[:2] == ("counter", "values")
    return is_counts and ignores_order(observation)


def shows_all(wanted: Abstraction) -> bool:
    return not wanted.isdisjoint(ORDER | KEYED)


def before(operation: ListOperation, wanted: Abstraction) -> Abstraction:
    """Return what must be known of `x` for `wanted` to be known of the operation's result."""
    found = set()
    for observation in wanted:
        longer = _before(operation, observation)
        if len(longer.operations) > _MOST_OPERATIONS:
            is_mapping = operation in (COUNTER, SET_OF)
            whole = "keyed" if is_mapping else "bag"
            is_free = ignores_order(observation, is_mapping) and operation.name not in _ANY_TYPE
            longer = _before(operation, Observation((), whole if is_free else "order"))
        found.add(longer)
    return frozenset(found)


_ALL = Observation((), "order")
# Nothing is known of what these give.
_ANY_TYPE = ("at", "apply")


def _before(operation: ListOperation, seen: Observation) -> Observation:
    names, name = seen.names(), operation.name
    if name in ("set", "counter"):
        return _before_mapping(operation, seen)
    if name in _ANY_TYPE:
        is_part = names[:1] in (("at",), ("apply",)) or names[:2] == ("list", "at")
        return (seen if is_part else _ALL).after(operation)
    # The result of any other operation is a list, or is only read as one.
    while names[:1] in (("list",), ("if_list",)):
        seen, names = seen.from_(1), names[1:]
    if name == "most_common" and names[:1] == ("at",):
        place = seen.operations[0].detail
        if operation.detail is None and type(place) is int and place >= 0:
            operation = ListOperation(name, place + 1)
    is_moot = name in ("list", "sorted", "reversed") and ignores_order(seen)
    if is_moot or (name in ("slice", "list") and seen in LENGTH):
        # `Counter(x)` copies a mapping, but counts a list of its keys.
        return seen.after(LIST) if names[:1] == ("counter",) else seen
    if not names and seen.question in ("order", "keyed") and name in ("list", "sorted", "reversed"):
        return Observation((), "bag" if name == "sorted" else "order")
    return seen.after(operation)


def _before_mapping(operation: ListOperation, seen: Observation) -> Observation:
    names, is_free = seen.names(), ignores_order(seen, is_mapping=True)
    if not is_free and (operation == SET_OF or names[:1] == ("if_list",)):
        return _ALL
    if names[:1] == ("if_list",):
        return Observation((operation,), "keyed")
    if operation == SET_OF:
        rest = [name for name in names if name != "each"]
        if rest[:1] == ["set"] or (not rest and seen.question in ("set", "min", "max")):
            # Repeated items make no difference to it anyway.
            return seen
    return seen.after(operation)


@lru_cache(maxsize=1024)
def of_a_list(seen: Observation) -> tuple[tuple[ListOperation, ...], Observation]:
    """Split an observation of a list into the comprehensions that it starts with, and the rest."""
    leading = []
    while seen.operations and seen.operations[0].name in ("list", "if_list", "each"):
        leading += [seen.operations[0]] if seen.operations[0].name == "each" else []
        seen = seen.from_(1)
    if seen.names()[:2] == ("counter", "at"):
        seen = Observation((), "count", seen.operations[1].detail)
    return tuple(leading), seen


@dataclass(frozen=True)
class Among:
    """The comprehension `[x for x in items if x in kept]`, equal to any other like it."""

    kept: tuple[Any, ...] | frozenset[Any]

    def __call__(self, items: Any) -> list[Any]:
        return [item for item in items if item in self.kept]


def each(comprehension: Callable[[Any], list[Any]]) -> ListOperation:
    return ListOperation("each", comprehension)
