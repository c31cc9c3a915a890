"""Taking an object apart and putting a copy together, without running any of the user's code."""

import copyreg
from typing import Any

from rollmill.solver.limits import Obstacle

# The ids of the functions, other than classes, that copies are made with.
MAKERS = {id(iter), id(reversed), id(getattr), id(vars(copyreg)["__newobj__"])}
# A user's class may derive from these and override anything, since they can be read directly.
PLAIN_BASES = (list, dict, tuple, int, float, str, object)
OUTLASTS = "it changes something that outlasts the trial"
# These would come back as snapshots.
_INEXACT = ("dict_item", "dict_value", "dict_reverse", "odict_")


class CopiedClass(type):
    """The type of the solver's copies of the user's classes, which no trial may change."""

    def __setattr__(cls, name: str, value: object) -> None:
        if name != "__slotnames__":
            raise Obstacle(OUTLASTS)
        super().__setattr__(name, value)


def attributes_of(value: object) -> tuple[tuple[str, Any], ...]:
    state = object.__getstate__(value)
    tables: Any = state if isinstance(state, tuple) else (state,)
    return tuple([pair for table in tables if table for pair in table.items()])


def users_object_apart(value: Any, base: Any) -> tuple[Any, ...]:
    """Return an instance's class, its built-in base and what that holds, and its attributes."""
    if base in (list, tuple):
        held = tuple(base.__iter__(value))
    elif base is dict:
        held = tuple(dict.items(value))
    else:
        held = () if base is object else base.__getnewargs__(value)
    return type(value), base, held, *zip(*attributes_of(value), strict=True)


def users_object_together(parts: tuple[Any, ...]) -> Any:
    kind, base, held, *attributes = parts
    if base in (list, dict):
        base.__init__(value := base.__new__(kind), held)
    else:
        value = base.__new__(kind, held) if base is tuple else base.__new__(kind, *held)
    for name, attribute in zip(*attributes, strict=True):
        object.__setattr__(value, name, attribute)
    return value


def taken_apart(value: object) -> tuple[Any, ...]:
    """Return what makes a library's object, and its arguments, state, attributes and items."""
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
    if state is None or not hasattr(value, "__setstate__"):
        # A Counter, for one, leaves its attributes out of what it hands over.
        state, attributes = None, attributes_of(value) if _has_attributes(value, state) else ()
    return make, arguments, state, attributes, tuple(items or ()), tuple(entries or ())


def _has_attributes(value: object, state: object) -> bool:
    return state is not None or (isinstance(value, dict) and hasattr(value, "__dict__"))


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
