"""Dicts that are made while running: entries in order, with a chain of them for each bucket."""

import operator
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from numbers import Real
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import (
    blank,
    grow,
    is_fixed,
    is_number,
    put,
    refuse,
    shrink,
    stands_for,
    tabulated,
    tabulated_get,
)
from rollmill.compiler.prelude.iteration import Range

_FIRST_BUCKETS = 16
_HASH_MASK = 2**24 - 1
_HASH_FACTOR = 7919
_ABSENT = -1


def _constant_hash(key: Any) -> int:
    """Hash as `_hash` does, and the same in every process, unlike Python."""
    hash(key)
    if isinstance(key, tuple):
        mixed = 0
        for item in key:
            mixed = (mixed * _HASH_FACTOR + _constant_hash(item)) & _HASH_MASK
        return mixed
    if isinstance(key, Real) or hasattr(key, "dtype"):
        return int(key) & _HASH_MASK
    text = key if isinstance(key, str) else key.name if isinstance(key, Enum) else ""
    return zlib.crc32(text.encode()) & _HASH_MASK


_tabulated_hash = tabulated(_constant_hash)


def _hash(key: Any) -> Any:
    if is_fixed(key):
        return _tabulated_hash(key)
    if is_number(key):
        return int(key) & _HASH_MASK
    if not isinstance(key, tuple):
        refuse("uses as a key a", key)
    mixed = 0
    for item in key:
        mixed = (mixed * _HASH_FACTOR + _hash(item)) & _HASH_MASK
    return mixed


@dataclass
class Dict:
    stands_for: ClassVar[type] = dict
    names: list[Any]
    contents: list[Any]
    # A removed entry stays in its chain. A later one with its key comes before it.
    is_live: list[bool]
    earlier: list[int]
    latest: list[int]
    size: list[int]

    def __len__(self) -> int:
        return self.size[0]

    def __contains__(self, key: Any) -> bool:
        return _find(self, key) != _ABSENT

    def __getitem__(self, key: Any) -> Any:
        entry = _find(self, key)
        if entry == _ABSENT:
            raise KeyError
        return self.contents[entry]

    def __setitem__(self, key: Any, value: Any) -> None:
        entry = _find(self, key)
        if entry == _ABSENT:
            _add(self, key, value)
        else:
            self.contents[entry] = value

    def __iter__(self) -> Iterator[Any]:
        for entry in _entries(self):
            yield self.names[entry]

    def keys(self) -> Iterator[Any]:
        yield from self

    def values(self) -> Iterator[Any]:
        for entry in _entries(self):
            yield self.contents[entry]

    def items(self) -> Iterator[tuple[Any, Any]]:
        for entry in _entries(self):
            yield self.names[entry], self.contents[entry]

    def get(self, key: Any, default: Any = None, /) -> Any:
        entry = _find(self, key)
        return default if entry == _ABSENT else self.contents[entry]

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            _add(self, key, default)
        return self[key]

    def pop(self, key: Any, /, *default: Any) -> Any:
        entry = _find(self, key)
        if entry == _ABSENT:
            return default[0]
        self.is_live[entry] = False
        self.size[0] -= 1
        return self.contents[entry]

    def clear(self) -> None:
        for entry in range(len(self.is_live)):
            self.is_live[entry] = False
        self.size[0] = 0

    def update(self, other: Any, /) -> None:
        _update(self, other)

    def copy(self) -> "Dict":
        return new_dict(self)


@stands_for(dict)
def new_dict(items: Any = (), /) -> Dict:
    made = Dict(blank(0), blank(0), blank(0), blank(0), blank(_FIRST_BUCKETS), [0])
    for bucket in range(_FIRST_BUCKETS):
        put(made.latest, bucket, _ABSENT)
    _update(made, items)
    return made


@stands_for(dict.fromkeys)
def _from_keys(keys: Any, value: Any = None, /) -> Dict:
    return new_dict((key, value) for key in keys)


@stands_for((dict, "update"))
def _update(table: Any, items: Any, /) -> None:
    for key, value in items.items() if isinstance(items, Mapping) else items:
        table[key] = value


def _find(table: Dict, key: Any) -> int:
    entry: int = table.latest[_hash(key) & (len(table.latest) - 1)]
    while entry != _ABSENT and table.names[entry] != key:
        entry = table.earlier[entry]
    return entry if entry != _ABSENT and table.is_live[entry] else _ABSENT


def _add(table: Dict, key: Any, value: Any) -> None:
    table.names.append(key)
    table.contents.append(value)
    table.is_live.append(True)
    table.earlier.append(_ABSENT)
    table.size[0] += 1
    entries = len(table.names)
    unchained = entries - 1
    if entries > len(table.latest):
        buckets, unchained = 4 * len(table.latest), 0
        shrink(table.latest, 0)
        grow(table.latest, buckets)
        for bucket in range(buckets):
            put(table.latest, bucket, _ABSENT)
    for entry in range(unchained, entries):
        bucket = _hash(table.names[entry]) & (len(table.latest) - 1)
        table.earlier[entry], table.latest[bucket] = table.latest[bucket], entry


def _entries(table: Dict) -> Iterator[int]:
    entries, size = len(table.names), len(table)
    for entry in range(entries):
        if table.is_live[entry]:
            yield entry
            if len(table.names) != entries or len(table) != size:
                raise RuntimeError


@stands_for((dict, "get"))
def _get(table: Any, key: Any, default: Any = None, /) -> Any:
    if not is_fixed(table):
        refuse("uses get on a", table)
    return tabulated_get(table, key, default)


@stands_for((dict, "search"))
def _search(table: Any, key: Any, default: Any) -> Any:
    return table[key] if key in table else default  # noqa: SIM401 - `get` is built on this


@stands_for(operator.getitem)
def _item_of_large_constant(table: Any, key: Any) -> Any:
    if isinstance(table, range):
        return Range(table.start, table.stop, table.step)[key]
    return tuple(table.values())[tuple(table).index(key)]
