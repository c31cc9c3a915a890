"""Ties in `min`, `max` and sorting. The earlier item wins, so an order that views lose matters."""

from itertools import pairwise
from typing import Any

from rollmill.solver.assumptions import Assumptions

_PLAIN = ({int}, {str}, {bool})


def check_ranking(items: list[Any], assumptions: Assumptions) -> None:
    """Start again without views if two items tie and yet differ, as cards ranked by face do."""
    if not assumptions.views or set(map(type, items)) in _PLAIN:
        return
    try:
        is_clear = all(low < high or _same(low, high) for low, high in pairwise(sorted(items)))
    except (TypeError, ValueError):
        is_clear = False
    if not is_clear:
        assumptions.withdraw("views")


def _same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, tuple | list):
        return len(one) == len(other) and all(map(_same, one, other))
    if hasattr(one, "__dict__"):
        return _same(list(vars(one).items()), list(vars(other).items()))
    return bool(one == other) and repr(one) == repr(other)
