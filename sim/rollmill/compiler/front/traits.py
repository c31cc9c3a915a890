"""What holds for every value of a type, and so lets the prelude take a short cut.

For example, `sorted(some_set)` need not know the set's order if its members `is_ordered`.
"""

import math
from collections.abc import Iterator, Sequence
from enum import Enum
from numbers import Real
from typing import Any

from rollmill.compiler.front.classes import is_ours, is_plain_class, is_users, written_method
from rollmill.compiler.front.constants import all_parts, constants_in, is_inert_constant
from rollmill.compiler.front.inference import members_of
from rollmill.compiler.front.types import (
    ArrayView,
    Bool,
    ConstantChoice,
    Fields,
    Float,
    Instance,
    Int,
    Known,
    List,
    Site,
    Tuple,
    Type,
    Unread,
    Value,
    parts_of,
    python_type,
)

_DEEPEST = 4


def reachable_from(type_: Type) -> Iterator[Type]:
    """Yield a type and all those inside it, with the items of lists and the fields of objects."""
    waiting, seen = [type_], set[Site]()
    while waiting:
        for part in parts_of(waiting.pop()):
            yield part
            if isinstance(part, List | Instance) and (site := part.site.root) not in seen:
                seen.add(site)
                waiting += [each.item for each in (site, *site.fields.values()) if each.item]


def is_inert(type_: Type) -> bool:
    """Tell whether comparing or testing values of this type runs none of the user's code."""
    return all(map(_is_inert_part, reachable_from(type_)))


def _is_inert_part(part: Type) -> bool:
    cls = _class_of(part)
    if cls and not is_ours(cls):
        return is_plain_class(cls)
    return all(map(is_inert_constant, constants_in(Value(part))))


def has_inert_repr(type_: Type) -> bool:
    """Tell whether `repr` of values of this type runs none of the user's code."""
    for part in reachable_from(type_):
        constants = [each for each in constants_in(Value(part)) if not isinstance(each, Unread)]
        classes = {_class_of(part), *(type(each) for each in all_parts(constants))}
        if any(cls and is_users(cls) and written_method(cls, "__repr__") for cls in classes):
            return False
    return True


def _class_of(part: Type) -> type | None:
    return part.cls if isinstance(part, Instance) else getattr(part, "record", None)


def item_types(rows: Sequence[Type]) -> list[Type]:
    """Return what the items of these sequences can be. Anything else stands for itself."""
    found: list[Type] = []
    for row in rows:
        match row:
            case List(site):
                found += [site.root.item] if site.root.item else []
            case ArrayView(item):
                found.append(item)
            case Known() if type(row.value) in (tuple, list):
                found += map(Known, row.value)
            case _:
                found.append(row)
    return found


def is_exact(types: Sequence[Type]) -> bool:
    """Tell whether all are whole numbers, whose sum is the same in any order."""
    return all(python_type(each) in (int, bool) for each in _alternatives(types))


def is_ordered(types: Sequence[Type], is_uniform: bool = False, depth: int = 0) -> bool:
    """Tell whether any two of these are less, equal or greater, NaN apart.

    If `is_uniform`, two that are equal must also be the same in every way, as 1 and True are not.
    """
    alternatives = list(_alternatives(types))
    families = {_family(each, is_uniform) for each in alternatives}
    if len(families) != 1 or None in families or depth > _DEEPEST:
        return not families
    if families.isdisjoint((tuple, list)):
        return True
    rows = list(map(_places_in, alternatives))
    longest = max(len(fixed) for fixed, _ in rows)
    return all(
        is_ordered(
            [each for fixed, rest in rows for each in (*fixed[place : place + 1], *rest)],
            is_uniform,
            depth + 1,
        )
        for place in range(max(1, longest))
    )


def _alternatives(types: Sequence[Type]) -> Iterator[Type]:
    for type_ in types:
        for member in members_of(type_):
            yield from member.options if isinstance(member, ConstantChoice) else [member]


def _family(type_: Type, is_uniform: bool) -> object:
    """Return a name for values that can all be compared with this one, or None."""
    cls = python_type(type_)
    if isinstance(type_, Known):
        constant: Any = type_.value
        if not is_inert_constant(constant) or (cls is float and math.isnan(constant)):
            return None
    elif isinstance(type_, Instance | Fields) or not _is_inert_part(type_):
        return None
    if isinstance(type_, Int | Bool | Float) or issubclass(cls, Real):
        return Real if not is_uniform else cls if cls in (int, bool) else None
    if is_uniform:
        return cls if cls in (str, tuple) else None
    is_text = issubclass(cls, str) and not issubclass(cls, Enum)
    return str if is_text else tuple if issubclass(cls, tuple) else list if cls is list else None


def _places_in(row: Type) -> tuple[Sequence[Type], Sequence[Type]]:
    """Return the types at a sequence's fixed places, and the types that any place may have."""
    if isinstance(row, Tuple):
        return row.items, ()
    return (list(map(Known, row.value)), ()) if isinstance(row, Known) else ((), item_types([row]))
