"""Which values may stand in for one another.

Python's `==` is too loose for merging states: `1 == True`, and a class may define it as it likes.
Only the exact types listed here are compared by content. Any other object is equal only to itself.
"""

from collections.abc import Hashable, Iterable, Sequence
from enum import Enum
from fractions import Fraction
from itertools import pairwise
from types import FunctionType
from typing import Any

import numpy as np

from rollmill.solver.objects import attributes_of

# Among these, equal values are the same value.
ATOMS = frozenset({int, str, type(None)})
SCALARS = ATOMS | {bool, float, bytes, range, Fraction}
_NEVER_TIE: tuple[set[type], ...] = ({int}, {str}, {bool}, set())


def is_record(value: object) -> bool:
    """Tell whether it is a named tuple or a frozen dataclass, whose fields never change."""
    kind = type(value)
    if isinstance(value, tuple):
        return kind is not tuple and not kind.__dictoffset__
    options = vars(kind).get("__dataclass_params__")
    return bool(options and options.frozen and options.eq)


def is_immutable(value: Any, with_records: bool = True) -> bool:
    """Tell whether nothing in a value can change. Without records, only plain tuples count."""
    kind = type(value)
    if kind in SCALARS or isinstance(value, np.generic | Enum | FunctionType | type):
        return kind is not np.void
    parts = _parts(value) if with_records or not is_record(value) else None
    return parts is not None and all(is_immutable(part, with_records) for part in parts)


def exact_key(value: Any) -> Hashable:
    """Return a key that two values share only if nothing but `is` can tell them apart.

    >>> exact_key((1, 2)) == exact_key((1, 2)), exact_key((1, 2)) == exact_key((True, 2))
    (True, False)
    """
    kind: Any = type(value)
    if kind in ATOMS:
        return value  # type: ignore[no-any-return]
    if kind is bool:
        return kind, value
    if kind in SCALARS or isinstance(value, np.generic):
        return kind, repr(value) if value == value else id(value)
    parts = _parts(value)
    return (id, id(value)) if parts is None else (kind, *map(exact_key, parts))


def _parts(value: Any) -> Iterable[Any] | None:
    if isinstance(value, tuple):
        return tuple.__iter__(value) if type(value) is tuple or is_record(value) else None
    if isinstance(value, frozenset):
        return frozenset.__iter__(value)
    return attributes_of(value) if is_record(value) else None


def has_twins(items: Sequence[Any]) -> bool:
    """Tell whether two items are equal and yet differ, so that it matters which comes first."""
    if ATOMS.issuperset(map(type, items)):
        return False
    different = list({exact_key(item): item for item in items}.values())
    try:
        return len(set(different)) < len(different)
    except TypeError:
        pass
    try:
        return any(different.index(item) < at for at, item in enumerate(different))
    except ValueError:  # arrays, whose equality is no truth value
        return True


def has_ties(items: list[Any], keys: list[Any] | None = None) -> bool:
    """Tell whether sorting, by `keys` if given, leaves the order of two different items open."""
    if keys is None and set(map(type, items)) in _NEVER_TIE:
        return False
    keys = items if keys is None else keys
    try:
        places = sorted(range(len(items)), key=keys.__getitem__)
        return not all(
            keys[low] < keys[high] or exact_key(items[low]) == exact_key(items[high])
            for low, high in pairwise(places)
        )
    except (TypeError, ValueError):
        return True


def adds_exactly(term: Any) -> bool:
    """Tell whether a number is so short that sums of such numbers are never rounded."""
    return type(term) in (int, bool, float) and abs(term) < 2**30 and (term * 1024) % 1 == 0
