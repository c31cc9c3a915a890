"""Views: the aspects of a collection that later steps can tell.

Two lists that look alike in every view that is still wanted of them are one state. Dice that are
only ever added up, say, are told apart by their sum alone.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias


class View(NamedTuple):
    kind: str
    # The item that is counted, or how many are seen at one end.
    detail: Any = None
    # Whether it is a view of the items once sorted.
    sorted: bool = False
    # If set, it is a view of this comprehension over the items.
    each: Callable[[Sequence[Any]], list[Any]] | None = None


Demand: TypeAlias = frozenset[View]


def only(kind: str, detail: Any = None) -> Demand:
    return frozenset({View(kind, detail)})


ORDER = only("order")
# The order of a list, but not that of a dict or a set.
KEYED = only("keyed")
BAG = only("bag")
SET = only("set")
LENGTH = only("length")
DISTINCT = only("distinct")
# How often items occur, whichever they are.
SHAPE = only("shape")
# No aspect: it says that the collection is still to be changed.
GROWS = only("grows")
NAMELESS = LENGTH | DISTINCT | SHAPE

_ENDS = {"first": "last", "last": "first"}
_LOOKS: dict[str, Callable[[Any], Hashable]] = {
    "bag": lambda items: tuple(sorted(items)),
    "set": frozenset,
    "distinct": lambda items: len(set(items)),
    "shape": lambda items: tuple(sorted(Counter(items).values())),
    "min": lambda items: min(items, default=None),
    "max": lambda items: max(items, default=None),
}


def is_order_free(demand: Demand) -> bool:
    return all(view.sorted or view.kind not in ("order", "keyed", *_ENDS) for view in demand)


def shows_all(demand: Demand) -> bool:
    return not demand.isdisjoint(ORDER | KEYED)


def suits_text(demand: Demand) -> bool:
    """Tell whether these views mean for text what they do for a list of its characters."""
    plain = ("grows", "length", *_ENDS)
    return all(view.kind in plain and not (view.sorted or view.each) for view in demand)


def before_growing(demand: Demand) -> Demand:
    """Return what must be known of a list for these views to be known once it has grown."""
    wider = {"distinct": "set", "shape": "bag"}
    return GROWS | {view._replace(kind=wider.get(view.kind, view.kind)) for view in demand}


def before_sorting(demand: Demand, reverse: bool = False) -> Demand:
    def turned(view: View) -> View:
        if view.kind in _ENDS and not view.sorted:
            return view._replace(kind=_ENDS[view.kind] if reverse else view.kind, sorted=True)
        return view

    return BAG if shows_all(demand) else frozenset(map(turned, demand))


def looks(
    demand: Demand, items: Sequence[Any], bag: Callable[[Any], Hashable]
) -> tuple[Hashable, ...] | None:
    """Return how the items look in these views, or None unless that is all that can matter.

    `bag` describes items of any kind, whatever their order.
    """
    seen: list[Hashable] = []
    try:
        for view in demand:
            look = _look(view, view.each(items) if view.each else items, bag)
            if look is None:
                return None
            seen.append(look)
    except Exception:  # the step that makes this mistake will report it
        return None
    return tuple(seen)


def _look(view: View, items: Sequence[Any], bag: Callable[[Any], Hashable]) -> Hashable | None:
    match view.kind:
        case "grows":
            return ()
        case "length":
            return len(items)
        case "count":
            return items.count(view.detail)
        case "sum" if type(total := sum(items)) is int:
            return total
    kinds = frozenset(map(type, items))
    # With 1 beside True, even `max` would depend on the order.
    if len(kinds) > 1 or not kinds <= {int, bool, str}:
        return bag(items) if is_order_free(frozenset({view})) else None
    if view.kind not in _ENDS:
        return kinds, _LOOKS[view.kind](items)
    items = sorted(items) if view.sorted else items
    end = items[: view.detail] if view.kind == "first" else items[-view.detail :]
    return kinds, tuple(end)
