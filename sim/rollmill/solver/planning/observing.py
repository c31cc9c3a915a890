"""Making an observation of a list, by running its operations as the game would."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any, TypeAlias

from rollmill.solver.equality import ATOMS, adds_exactly, has_ties, has_twins
from rollmill.solver.planning.observations import ListOperation, Observation, ignores_order

# Gives items as keys that are equal only if the items are alike, or None if any can change.
Keys: TypeAlias = Callable[[Iterable[Any]], tuple[Hashable, ...] | None]


class UnclearError(Exception):
    """The items are of a kind for which an answer does not tell all that later steps could see."""


class Observer:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def answers(self, wanted: Iterable[Observation], items: Any) -> tuple[Hashable, ...] | None:
        """Return the answers, or None unless they are all that can matter."""
        try:
            return tuple([self.answer(seen, items) for seen in wanted])
        except Exception:  # the step that makes this mistake will report it
            return None

    def answer(self, seen: Observation, value: Any) -> Any:
        try:
            return self._asked(seen, self.applied(seen.operations, value))
        except UnclearError:
            if not ignores_order(seen):
                raise
        return "bag", self._asked(Observation((), "bag"), value)

    def applied(self, operations: Iterable[ListOperation], value: Any) -> Any:
        for name, detail in operations:
            if name == "per_item":
                value = [self.answer(detail, item) for item in value]
            else:
                value = _OPERATIONS[name](value, detail)
        return value

    def keys(self, items: Iterable[Any]) -> tuple[Hashable, ...]:
        items = tuple(items)
        if ATOMS.issuperset(map(type, items)):
            return items
        if (keys := self._keys(items)) is None:
            raise UnclearError
        return keys

    def _asked(self, seen: Observation, value: Any) -> Any:
        match seen.question:
            case "length":
                return len(value)
            case "sum":
                return _exact_sum(value)
            case "count":
                return list(value).count(seen.detail)
            case "min" | "max":
                ends = _sorted(value, seen.question == "max")
                return self.keys(ends[:1])
            case "set":
                return frozenset(self.keys(_untwinned(value)))
            case "bag":
                return frozenset(Counter(self.keys(_untwinned(value))).items())
        if seen.operations and seen.operations[-1].name == "per_item":
            return tuple(value)
        if isinstance(value, dict | set):
            keys = self.keys(value.items() if isinstance(value, dict) else value)
            return type(value), (frozenset(keys) if seen.question == "keyed" else keys)
        is_listed = type(value) in (list, tuple)
        return type(value), self.keys(value if is_listed else [value])


def _exact_sum(terms: Any) -> Any:
    total = sum(terms)
    if type(total) is int:
        return total
    if type(total) is Fraction or (type(total) is float and all(map(adds_exactly, terms))):
        return type(total), total
    raise UnclearError


def _sorted(items: Iterable[Any], reverse: bool) -> list[Any]:
    if has_ties(items := list(items)):
        raise UnclearError
    return sorted(items, reverse=reverse)


def _untwinned(items: Any) -> Any:
    if isinstance(items, list | tuple) and has_twins(items):
        raise UnclearError
    return items


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "list": lambda value, _: list(value),
    "if_list": lambda value, _: value,
    "set": lambda value, _: set(_untwinned(value)),
    "counter": lambda value, _: Counter(_untwinned(value)),
    "sorted": _sorted,
    "reversed": lambda value, _: list(reversed(value)),
    "slice": lambda value, ends: value[ends[0] : ends[1]],
    "at": lambda value, key: value[key],
    "items": lambda value, _: list(value.items()),
    "values": lambda value, _: list(value.values()),
    "most_common": lambda value, size: value.most_common(size),
    "each": lambda value, comprehension: comprehension(value),
    "apply": lambda value, function: function(value),
    "alone": lambda value, _: [value],
}
