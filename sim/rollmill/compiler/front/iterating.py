"""Loops over anything that can be looped over.

The loop's body is a function that writes it, called a consumer. A list is counted through around
it, and a generator's own code is inlined around it, with the body at each `yield`.
"""

from collections.abc import Callable
from contextlib import suppress
from enum import EnumType
from typing import Any

from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.code import NotConstantError
from rollmill.compiler.front.constants import (
    MAPPINGS,
    SEQUENCES,
    VIEWS,
    constants_in,
    is_constant,
    is_real_constant,
    is_table,
)
from rollmill.compiler.front.containers import SET_ORDER, get_item, is_tuple, length
from rollmill.compiler.front.context import RAISES, Consumer, Context, Lazy
from rollmill.compiler.front.loops import count_up
from rollmill.compiler.front.methods import (
    call_special,
    class_of,
    special_method,
    underlying,
    users_class_of,
)
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import ArrayView, List, Value, known, python_type

# Python gives each of these its own slot in even the smallest set, so they come out ascending.
ORDERED_IN_A_SET = range(8)
_MOST_UNROLLED = 4
_MOST_FOLDED = 4000


def lazy_in(value: Value) -> Lazy | None:
    return value.constant if value.is_known and isinstance(value.constant, Lazy) else None


def settled_length(t: Context, value: Value) -> Value | None:
    """Return how many turns a loop over a value will take, unless that can change on the way."""
    if lazy := lazy_in(value):
        return lazy.length
    is_fixed = isinstance(value.type, List) and not value.type.site.root.grows
    if is_fixed or python_type(value.type) in (tuple, range) or is_constant(value, *SEQUENCES):
        return length(t, value)
    return None


def iterate(t: Context, iterable: Value, consume: Consumer) -> None:
    """Write a loop over anything. `consume` writes its body, in the frame that is current now."""
    state = ("frame", "path", "place", "node", "handler", "generators")
    here = {name: getattr(t, name) for name in state}

    def body(item: Value) -> None:
        with t.changed(**here):
            consume(item)

    spread(t, lambda value: _iterate(t, value, body), iterable)


def _iterate(t: Context, value: Value, body: Consumer) -> None:
    if iterator := call_special(t, value, "__iter__"):
        is_checked = bool(users_class_of(t, value))
        spread(t, lambda each: _run_iterator(t, each, body, is_checked), iterator)
    elif class_of(value) and special_method(t, value, "__getitem__"):
        iterate(t, t.library((iter, "indexes"), value), body)
    elif lazy := lazy_in(value):
        lazy.spend(t)
        lazy.run(body)
    elif _is_listed_first(value):
        iterate(t, tabulate(t, tuple, value, shallow=True), body)
    elif is_constant(value, set, frozenset):
        t.bail(SET_ORDER)
    else:
        _count_through(t, underlying(t, value), body)


def _run_iterator(t: Context, iterator: Value, body: Consumer, is_checked: bool) -> None:
    if special_method(t, iterator, "__next__"):
        iterator = t.library((iter, "items"), iterator)
    elif is_checked and not lazy_in(iterator):
        t.bail(RAISES)
    iterate(t, iterator, body)


def _is_listed_first(value: Value) -> bool:
    if constants_in(value) and all(map(is_table, constants_in(value))):
        return True
    return is_constant(value, *MAPPINGS, *VIEWS, EnumType) or is_ordered_set(value)


def _count_through(t: Context, row: Value, body: Consumer) -> None:
    if not (
        isinstance(row.type, List | ArrayView) or is_tuple(row) or is_constant(row, *SEQUENCES)
    ):
        t.refuse("loops over a", row)
    if (size := length(t, row)).is_known and _is_unrolled(t, row, size.constant):
        for place in range(size.constant):
            body(get_item(t, row, known(place)))
    elif row.is_known and isinstance(row.constant, range) and row.constant.step == 1:
        count_up(t, known(row.constant.start), lambda: known(row.constant.stop), body)
    else:
        count_up(t, known(0), lambda: length(t, row), lambda at: body(get_item(t, row, at)))


def is_ordered_set(value: Value) -> bool:
    is_set = is_constant(value, set, frozenset)
    members = (item for each in constants_in(value) for item in each)
    return is_set and all(type(item) is int and item in ORDERED_IN_A_SET for item in members)


def _is_unrolled(t: Context, value: Value, size: int) -> bool:
    if t.code.only_constants:
        t.used["folded"] += size
        if t.used["folded"] > _MOST_FOLDED:
            raise NotConstantError
        return True
    # The prelude's own loops have short bodies, and written out they keep tight bounds.
    is_short = not (t.frame.is_own or t.frame.consumer)
    return size <= 1 or (size <= _MOST_UNROLLED and (is_short or is_tuple(value)))


def folded(t: Context, run: Callable[[Consumer], object]) -> list[Any] | None:
    """Return the items of a comprehension or a generator, if they can all be worked out now."""
    items: list[Any] = []

    def collect(item: Value) -> None:
        if not is_real_constant(item):
            raise NotConstantError
        items.append(item.constant)

    variables, spent, before = dict(t.variables), set(t.spent), t.code.only_constants
    t.code.only_constants = True
    try:
        with suppress(NotConstantError), t.changed(handler=None):
            t.attempt(lambda: run(collect) and None)  # type: ignore[arg-type, return-value]
            return items
    finally:
        t.code.only_constants = before
    t.variables, t.spent = variables, spent
    return None


def as_constant(t: Context, items: Value) -> Value:
    """Return a generator over constants, such as `map(int, "123")`, as the tuple of its items."""
    lazy = lazy_in(items)
    found = (
        folded(t, lambda collect: iterate(t, items, collect)) if lazy and lazy.may_fold else None
    )
    return items if found is None else known(tuple(found))
