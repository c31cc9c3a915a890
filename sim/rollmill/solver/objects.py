"""Taking an object apart and putting a copy together, by the protocol that `copy` uses."""

import copyreg
from typing import Any

from rollmill.solver.limits import Obstacle

# The ids of the functions, other than classes, that copies are made with.
MAKERS = {id(iter), id(getattr), id(vars(copyreg)["__newobj__"])}
# These would come back as snapshots.
_INEXACT = ("dict_item", "dict_value", "dict_reverse", "odict_")


def taken_apart(value: object) -> tuple[Any, ...]:
    """Return what makes the object, and its arguments, state, attributes, items and entries."""
    kind = type(value)
    try:
        # Only some Python versions can copy what `itertools` makes.
        if kind.__name__.startswith(_INEXACT) or kind.__module__ == "itertools":
            raise TypeError
        make, arguments, state, items, entries = (*value.__reduce_ex__(4), None, None, None)[:5]
    except (TypeError, ValueError):
        make = None
    if not isinstance(make, type) and id(make) not in MAKERS:
        raise Obstacle(f"it keeps a {kind.__name__} for later")
    attributes: tuple[Any, ...] = ()
    if state is not None and not hasattr(value, "__setstate__"):
        tables = state if isinstance(state, tuple) else (state,)
        state, attributes = None, tuple(pair for each in tables if each for pair in each.items())
    return make, arguments, state, attributes, tuple(items or ()), tuple(entries or ())


def put_together(parts: tuple[Any, ...]) -> Any:
    make, arguments, state, attributes, items, entries = parts
    value = make(*arguments)
    if state is not None:
        value.__setstate__(state)
    for name, attribute in attributes:
        object.__setattr__(value, name, attribute)
    for item in items:
        value.append(item)
    for key, entry in entries:
        value[key] = entry
    return value
