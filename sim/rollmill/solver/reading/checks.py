"""Built-in functions that check, as they run, that no short cut changes their result.

The planner takes `max(hand)` not to depend on the order of `hand`. That fails if two cards tie and
yet differ, since the first one wins. So the `max` that steps call looks for such a tie, and if it
finds one, the metric starts again with the order kept.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.budget import Budget
from rollmill.solver.equality import (
    SCALARS,
    adds_exactly,
    exact_key,
    has_ties,
    has_twins,
    is_record,
)
from rollmill.solver.limits import Obstacle
from rollmill.solver.sets import (
    ORDER_OF_A_SET,
    Scrambled,
    ScrambledFrozen,
    guarded,
    in_any_order,
    is_in_doubt,
)

# Whether the code that is running has read a set in an order of the solver's choosing.
CHOSE_AN_ORDER = "$chose_an_order"
_WITHOUT_TWINS = (set, frozenset, dict, str, range)
# CPython keeps one object for each of these.
_SHARED_INTEGERS = range(-5, 257)


class CheckedBuiltins:
    def __init__(self, budget: Budget, assumptions: Assumptions, scope: dict[str, Any]) -> None:
        self._budget, self._assumptions = budget, assumptions
        self._scope = scope

    @property
    def _chose_an_order(self) -> bool:
        return bool(self._scope.get(CHOSE_AN_ORDER))

    def by_name(self) -> dict[str, Any]:
        return {
            "$sum": self.add_up,
            "$term": self.term,
            "$min": self._ranking(min),
            "$max": self._ranking(max),
            "$min_of": min,
            "$max_of": max,
            "$sorted": self._ranking(sorted),
            "$sort": self.sort,
            "$repeats": self.repeats,
            "$is": self.identical,
            "$any_order": self.any_order,
            "$guarded": guarded,
            "$guarded_set": lambda items=(): guarded(set(self._untwinned(items)), items),
            "$guarded_frozenset": lambda items=(): guarded(
                frozenset(self._untwinned(items)), items
            ),
            "$guarded_Counter": self.counter,
            "$type": _real_type,
        }

    def _order_matters(self, short_cut: str = "views") -> None:
        if self._chose_an_order:
            raise Obstacle(ORDER_OF_A_SET)
        self._assumptions.withdraw(short_cut)

    def any_order(self, items: Any) -> Any:
        """Hand a set to a function that is checked here, or whose result has no order."""
        if not is_in_doubt(items):
            return items
        self._scope[CHOSE_AN_ORDER] = True
        return in_any_order(items)

    def add_up(self, terms: Iterable[Any], start: Any = 0) -> Any:
        terms = list(terms)
        total = sum(terms, start)
        self._budget.spent += len(terms) >> 5
        if type(total) in (int, Fraction, np.int64):
            return total
        # Rounding makes a sum of floats depend on their order, and lists are joined in order.
        is_exact = type(total) is float and all(map(adds_exactly, (start, *terms)))
        if not is_exact and (self._chose_an_order or type(start) is int):
            self._order_matters()
        return total

    def term(self, value: Any) -> Any:
        """Check a term of a `sum` that is added up with `+=`."""
        # From Python 3.12, `sum` rounds floats otherwise than `+=` does.
        is_alike = type(value) is float and (sys.version_info < (3, 12) or adds_exactly(value))
        if not is_alike and type(value) not in (int, bool, Fraction, np.int64, np.bool_):
            self._assumptions.withdraw("regrouped_sums")
        return value

    def repeats(self, items: Any) -> bool:
        if type(items) not in (list, tuple) or not set(map(type, items)) <= {int, str}:
            self._assumptions.withdraw("repeats")
        return len(set(items)) < len(items)

    def counter(self, items: Any = None, /, **counts: Any) -> Any:
        is_counted = items is None or isinstance(items, Mapping)
        return Counter(items if is_counted else self._untwinned(items), **counts)

    def _untwinned(self, items: Any) -> Any:
        """Check items that are about to be keys. Of two equal keys, the first is the one kept."""
        if isinstance(items, _WITHOUT_TWINS):
            return items
        if has_twins(items := list(items)):
            self._order_matters()
        return items

    def _ranking(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def rank(items: Any, *others: Any, **options: Any) -> Any:
            if others:
                return function(items, *others, **options)
            items = list(items)
            if options.get("key") is not None:
                if self._is_relied_on(is_keyed=True):
                    return self._ranked_by_key(function, items, options)
            elif has_ties(items) and self._is_relied_on(is_keyed=False):
                self._order_matters()
            return function(items, **options)

        return rank

    def sort(self, items: Any, **options: Any) -> None:
        if type(items) is list:
            # CPython empties a list while it sorts it, so `key=items.count` finds nothing.
            ordered, items[:] = list(items), []
            try:
                ordered = self._ranking(sorted)(ordered, **options)
                if items:
                    raise ValueError("list modified during sort")
            finally:
                items[:] = ordered
        else:
            items.sort(**options)

    def _is_relied_on(self, is_keyed: bool) -> bool:
        trusted = self._assumptions
        return self._chose_an_order or (trusted.views and (trusted.unique_keys or not is_keyed))

    def _ranked_by_key(
        self, function: Callable[..., Any], items: list[Any], options: dict[str, Any]
    ) -> Any:
        keys = list(map(options["key"], items))
        if not items:
            return function(items, **options)
        found = function(range(len(items)), **options | {"key": keys.__getitem__})
        rivals = range(len(items))
        if function is not sorted:
            rivals = [at for at in rivals if not (keys[at] < keys[found] or keys[found] < keys[at])]  # type: ignore[assignment]
        if has_ties([items[at] for at in rivals], [keys[at] for at in rivals]):
            self._order_matters("unique_keys")
        return [items[at] for at in found] if function is sorted else items[found]

    def identical(self, one: Any, other: Any) -> bool:
        """Answer `one is other`, although a state keeps only one of two equal values."""
        kind = type(one)
        is_single = one is None or kind is bool or (kind is int and one in _SHARED_INTEGERS)
        is_merged = kind in SCALARS or kind is tuple or isinstance(one, frozenset | np.generic)
        if is_single or kind is not type(other):
            return one is other
        if is_record(one) and exact_key(one) == exact_key(other):
            self._assumptions.withdraw("records_by_value")
        elif is_merged and exact_key(one) == exact_key(other):
            raise Obstacle(f"it asks whether two equal {kind.__name__}s are one object; use ==")
        return one is other


def _real_type(value: object) -> type:
    if isinstance(value, Scrambled):
        return set
    return frozenset if isinstance(value, ScrambledFrozen) else type(value)
