"""A set that was stored in a state, and so has lost the order that Python would give it."""

from collections.abc import Iterator
from typing import Any

from rollmill.solver.limits import Obstacle

_REASON = "it depends on the order of a set"


class Unordered(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        # Whole numbers below 8 never collide in a set's table, and so come in order.
        items = in_any_order(self)
        if len(items) > 1 and not all(type(item) is int and 0 <= item < 8 for item in items):
            raise Obstacle(_REASON)
        return iter(items)

    def pop(self) -> Any:
        if len(self) > 1:
            raise Obstacle(_REASON)
        return super().pop()

    def __repr__(self) -> str:
        raise Obstacle(_REASON)


def _keep_unordered(name: str) -> None:
    def operation(*sets: Any) -> Any:
        result = getattr(set, name)(*sets)
        return result if result is NotImplemented else Unordered(result)

    setattr(Unordered, name, operation)


for _name in ("or", "and", "sub", "xor", "ror", "rand", "rsub", "rxor"):
    _keep_unordered(f"__{_name}__")
for _name in ("copy", "union", "intersection", "difference", "symmetric_difference"):
    _keep_unordered(_name)


def in_any_order(items: set[Any]) -> tuple[Any, ...]:
    """Return a set's items in an order that depends on nothing but the items, where possible."""
    listed = list(set.__iter__(items))
    return tuple(sorted(listed) if set(map(type, listed)) == {int} else sorted(listed, key=repr))
