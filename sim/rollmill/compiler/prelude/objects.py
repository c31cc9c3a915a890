"""The methods that Python writes for dataclasses and named tuples, and `copy`."""

import copy
import dataclasses
import sys
from collections import Counter, defaultdict, deque
from enum import Enum
from typing import Any

from rollmill.compiler.front.classes import has_ordinary_copies
from rollmill.compiler.front.intrinsics import (
    blank,
    is_fixed,
    is_number,
    mapped,
    refuse,
    stands_for,
    tabulated,
)
from rollmill.compiler.front.reflection import (
    address_of,
    attributes_of,
    has_attribute_set,
    has_shared_parts,
    is_object,
    new_object,
    whole_fields,
)
from rollmill.compiler.prelude.comparisons import is_same

# Before Python 3.13, dataclasses are compared as tuples, which take any item to equal itself.
_COMPARES_TUPLES = sys.version_info < (3, 13)
_CONTAINERS = (list, set, dict, Counter, defaultdict, deque)


@tabulated
def _field_names(cls: Any, purpose: str) -> tuple[str, ...]:
    """Return the fields that take part in `init`, `compare` or `hash`, or all for `name`."""
    return tuple(
        field.name
        for field in dataclasses.fields(cls)
        if (field.compare if getattr(field, purpose) is None else getattr(field, purpose))
    )


def _field(name: str, owner: Any) -> Any:
    return getattr(owner, name)


def _fields(owner: Any, cls: type, purpose: str) -> Any:
    return mapped(_field, _field_names(cls, purpose), owner)


@stands_for((dataclasses, "__eq__"))
def _equal(cls: type, one: Any, other: Any) -> Any:
    if not _COMPARES_TUPLES and is_object(other) and one is other:
        return True
    if type(one) is not type(other):
        return NotImplemented
    return _are_equal(_field_names(cls, "compare"), one, other)


def _are_equal(names: Any, one: Any, other: Any) -> Any:
    if len(names) == 0:
        return True
    mine, theirs = getattr(one, names[0]), getattr(other, names[0])
    is_equal = is_same(mine, theirs) if _COMPARES_TUPLES else mine == theirs
    return is_equal if len(names) == 1 else is_equal and _are_equal(names[1:], one, other)


def _stand_in_for_order(name: str, compare: Any) -> None:
    @stands_for((dataclasses, name))
    def method(cls: type, one: Any, other: Any) -> Any:
        if type(one) is not type(other):
            return NotImplemented
        return compare(_fields(one, cls, "compare"), _fields(other, cls, "compare"))


_stand_in_for_order("__lt__", lambda one, other: one < other)
_stand_in_for_order("__le__", lambda one, other: one <= other)
_stand_in_for_order("__gt__", lambda one, other: one > other)
_stand_in_for_order("__ge__", lambda one, other: one >= other)


@stands_for((dataclasses, "__hash__"))
def _hash(cls: type, owner: Any) -> int:
    return hash(_fields(owner, cls, "hash"))


@stands_for(dataclasses.replace)
def _replace(owner: Any, /, **changes: Any) -> Any:
    return type(owner)(**_with_rest(_field_names(type(owner), "init"), owner, **changes))


def _with_rest(names: Any, owner: Any, /, **named: Any) -> Any:
    """Add to the keywords each of the owner's fields that they lack."""
    if len(names) == 0:
        return named
    if names[0] in named:
        return _with_rest(names[1:], owner, **named)
    return _with_rest(names[1:], owner, **named, **{names[0]: getattr(owner, names[0])})


@stands_for(dataclasses.astuple)
def _as_tuple(owner: Any) -> Any:
    return mapped(_scalar, _fields(owner, type(owner), "name"))


@stands_for(dataclasses.asdict)
def _as_dict(owner: Any) -> Any:
    _as_tuple(owner)
    return dict(_with_rest(_field_names(type(owner), "name"), owner))


def _scalar(value: Any) -> Any:
    return value if _is_scalar(value) else refuse("takes apart a dataclass that holds a", value)


def _is_scalar(value: Any) -> bool:
    return value is None or is_number(value) or type(value) is str or isinstance(value, Enum)


@stands_for((tuple, "_replace"))
def _replace_fields(row: Any, /, **changes: Any) -> Any:
    return type(row)(**_with_rest(type(row)._fields, row, **changes))


@stands_for((tuple, "_asdict"))
def _fields_as_dict(row: Any) -> Any:
    return dict(_with_rest(type(row)._fields, row))


_has_ordinary_copies = tabulated(has_ordinary_copies)


def _itself(value: Any, *_: Any) -> Any:
    return value


@stands_for(copy.copy)
def _copy(x: Any) -> Any:
    if _is_scalar(x) or type(x) is tuple or type(x) is frozenset:
        return x
    return _copied_object(x, _itself, None) if is_object(x) else _copied_container(x)


def _copied_container(items: Any) -> Any:
    if type(items) not in _CONTAINERS and not hasattr(items, "ndim"):
        refuse("copies a", items)
    return items.copy()


def _copied_object(original: Any, copy_part: Any, seen: Any) -> Any:
    if not _has_ordinary_copies(type(original)):
        refuse("copies a", original)
    made = new_object(type(original))
    mapped(_copy_attribute, attributes_of(original), original, made, copy_part, seen)
    return made


def _copy_attribute(name: str, original: Any, made: Any, copy_part: Any, seen: Any) -> None:
    if has_attribute_set(original, name):
        object.__setattr__(made, name, copy_part(getattr(original, name), seen))


@dataclasses.dataclass
class _Seen:
    addresses: list[int]
    has_constant: list[bool]


@stands_for(copy.deepcopy)
def _deep_copy(x: Any) -> Any:
    return _copied_deeply(x, _Seen(blank(0), [False]))


def _copied_deeply(value: Any, seen: Any) -> Any:
    """Python copies a part that is met twice only once, which is left to it."""
    if _is_scalar(value) or whole_fields(value):
        return value
    if type(value) is tuple:
        return tuple([_copied_deeply(item, seen) for item in value])
    if seen is not None:
        seen = _noted(value, seen)
    if type(value) is list:
        return [_copied_deeply(item, seen) for item in value]
    if type(value) is dict:
        return {_copied_deeply(k, seen): _copied_deeply(each, seen) for k, each in value.items()}
    if is_object(value):
        return _copied_object(value, _copied_deeply, seen)
    if isinstance(value, set) and is_fixed(value):
        refuse("copies a constant", value)
    if isinstance(value, (dict, deque)):
        for item in value.values() if isinstance(value, dict) else value:
            _scalar(item)
    if isinstance(value, (dict, set)):
        for key in value.keys() if isinstance(value, dict) else sorted(value):
            _scalar(key)
    return _copied_container(value)


def _noted(value: Any, seen: _Seen) -> _Seen | None:
    """Check that a part has not been met before. A constant is checked whole, and at once."""
    address = address_of(value)
    if address is None:
        is_repeated, seen.has_constant[0] = seen.has_constant[0] or has_shared_parts(value), True
    else:
        is_repeated = address in seen.addresses
        seen.addresses.append(address)
    if is_repeated:
        refuse("copies something that may hold the same object twice")
    return None if address is None else seen


@stands_for((dataclasses, "post init"))
def _post_init(made: Any, *given: Any) -> None:
    made.__post_init__(*given)


@stands_for((repr, "parts"))
def _show_parts(whole: Any) -> None:
    """Call the `__repr__` of each part, as making text of the whole would."""
    if isinstance(whole, dict):
        for key, value in whole.items():
            repr(key), repr(value)
    elif isinstance(whole, (list, tuple, deque)):
        for item in whole:
            repr(item)
    else:
        mapped(repr, _fields(whole, type(whole), "repr"))
