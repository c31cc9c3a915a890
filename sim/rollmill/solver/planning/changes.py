"""What must be known of a list before it changes, for an observation to be known afterwards.

To know the sum of the best three dice once more have been added, it is not enough to know that sum
now: the best three themselves are needed. To know the suits of a hand that is still to be cut from
a pack, the suit in each place of the pack is needed, but no rank.
"""

from functools import lru_cache
from typing import NamedTuple

from rollmill.solver.planning.observations import (
    COUNTER,
    IF_LIST,
    LENGTH,
    ORDER,
    SORTED,
    Abstraction,
    Among,
    ListOperation,
    Observation,
    each,
    ignores_order,
    of_a_list,
)


class Window(NamedTuple):
    """The part of a list that an observation looks at, and what it then asks of that part."""

    # Whether the list is first sorted, and if so whether from the highest down.
    is_sorted: bool
    is_falling: bool
    start: int | None
    stop: int | None
    rest: Observation


def window_of(seen: Observation) -> Window | None:
    is_sorted = is_falling = False
    if seen.names()[:1] == ("sorted",):
        is_sorted, is_falling, seen = True, seen.operations[0].detail, seen.from_(1)
        while seen.names()[:1] in (("reversed",), ("sorted",)):
            name, detail = seen.operations[0]
            is_falling, seen = detail if name == "sorted" else not is_falling, seen.from_(1)
    match seen.operations:
        case (("slice", (start, stop)), *_):
            return Window(is_sorted, is_falling, start, stop, seen.from_(1))
        case (("at", int(place)), *_):
            rest = seen.from_(1).after(ListOperation("at", 0))
            return Window(is_sorted, is_falling, place, place + 1 or None, rest)
    return None


def before_growing(wanted: Abstraction) -> Abstraction:
    return frozenset(wider.after(IF_LIST) for seen in wanted for wider in closed_under_growth(seen))


@lru_cache(maxsize=1024)
def closed_under_growth(seen: Observation) -> tuple[Observation, ...]:
    """Return observations that give this one, and whose answers for two parts give the whole's."""
    leading, rest = of_a_list(seen)
    names = rest.names()
    if not names:
        found = [rest]
    elif (window := window_of(rest)) and (ends := _ends_of(window)):
        found = ends
    elif ignores_order(rest):
        found = [Observation((), "set" if names[0] == "set" else "bag")]
    else:
        # A Counter also remembers the order in which items first came.
        counts = (COUNTER, ListOperation("items")) if names[0] == "counter" else ()
        found = [Observation(counts, "order")]
    return tuple(wider.after(*leading) for wider in found)


def _ends_of(window: Window) -> list[Observation]:
    def end(size: int, is_first: bool) -> Observation:
        is_first ^= window.is_falling
        part = ListOperation("slice", (0, size) if is_first else (-size, None))
        return (
            Observation((SORTED, part), "bag")
            if window.is_sorted
            else Observation((part,), "order")
        )

    start, stop = window.start or 0, window.stop
    if start >= 0 and stop is not None and stop > 0:
        return [end(stop, True)]
    if start < 0 and (stop is None or stop < 0):
        return [end(-start, False)]
    if start >= 0 and stop != 0 and window.is_sorted and window.rest == Observation((), "sum"):
        dropped = [
            end(size, first) for size, first in ((start, True), (-(stop or 0), False)) if size
        ]
        return [*dropped, window.rest, *LENGTH]
    return []


def of_each_item(wanted: Abstraction) -> Abstraction:
    """Return what must be known of one item of a list, wherever in the list it ends up."""
    found: set[Observation] = set()
    for seen in wanted:
        while seen.names()[:1] in (("list",), ("if_list",), ("slice",), ("reversed",)):
            seen = seen.from_(1)
        leading, rest = of_a_list(seen)
        if not rest.operations and rest.question == "count":
            leading = (*leading, each(Among((rest.detail,))))
        match rest.operations:
            case _ if leading:
                found.add(Observation((ListOperation("alone"), *leading), "order"))
            case (("per_item", inner),):
                found.add(inner)
            case (("at", int()), *_):
                found.add(rest.from_(1))
            case _ if rest not in LENGTH:
                return ORDER
    return frozenset(found)


def in_every_place(of_item: Abstraction) -> Abstraction:
    """Return the abstraction of a list that shows this much of the item in each place."""
    if not all(map(_suits_any_item, of_item)):
        return ORDER
    places = (Observation((IF_LIST, ListOperation("per_item", seen)), "order") for seen in of_item)
    return frozenset({*places, Observation((IF_LIST,), "length")})


def _suits_any_item(seen: Observation) -> bool:
    """Tell whether it means the same for text or a number. Most observations are of lists."""
    names = seen.names()
    is_part = names[:1] in (("at",), ("apply",), ("alone",)) or names[:2] == ("list", "at")
    return is_part or seen in LENGTH


def suits_text(wanted: Abstraction) -> bool:
    """Tell whether these observations mean for text what they do for a list of its characters."""
    return all(
        seen.question in ("order", "length") and {*seen.names()} <= {"if_list", "slice", "at"}
        for seen in wanted
    )
