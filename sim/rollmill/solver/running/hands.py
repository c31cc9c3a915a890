"""The only hand that is dealt from a pack, when later steps see just part of each card.

Cards that look alike then count as one kind, so five cards seen by their ranks are a few thousand
hands and not millions. What is left of the pack is unknown, and any use of it starts again.
"""

from collections.abc import Hashable, Iterable
from typing import Any, NoReturn, TypeAlias

from rollmill.solver.assumptions import Assumptions, Retry
from rollmill.solver.equality import exact_key, is_immutable
from rollmill.solver.planning.views import GROWS, LENGTH, Demand

# Each kind of card, with how many there are.
Piles: TypeAlias = list[tuple[Any, int]]


class Unknown:
    """Stands for the list that says what is left."""

    def __init__(self, assumptions: Assumptions) -> None:
        self._assumptions = assumptions

    def refuse(self, *_: object) -> NoReturn:
        self._assumptions.withdraw("one_hand")
        raise Retry

    __getattr__ = __getitem__ = __setitem__ = __delitem__ = __iter__ = __len__ = refuse


def look_alikes(piles: Iterable[tuple[Any, int]], demand: Demand) -> Piles | None:
    """Return one card for each look, and how many have it, or None if that saves nothing."""
    views = list(demand - GROWS - LENGTH)
    if not all(view.each or view.kind == "count" for view in views):
        return None
    stocked = [pile for pile in piles if pile[1]]
    merged: dict[Hashable, tuple[Any, int]] = {}
    for card, count in stocked:
        try:
            look = tuple(tuple(v.each([card])) if v.each else card == v.detail for v in views)
        except Exception:  # the step that makes this mistake will report it
            return None
        if not is_immutable((card, look)):
            return None
        first, before = merged.get(key := exact_key(look), (card, 0))
        merged[key] = first, before + count
    return list(merged.values()) if len(merged) < len(stocked) else None
