"""What dicts do, whether they are made while running or are constants."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import (
    holds_wholes,
    is_fixed,
    is_whole,
    item_at,
    members_of,
    pick,
    place_of,
    refuse,
    stands_for,
    tabulated_get,
    throw,
)
from rollmill.compiler.front.reflection import has_method
from rollmill.compiler.prelude.comparisons import is_same
from rollmill.compiler.prelude.hashing import place_among
from rollmill.compiler.prelude.iteration import CountedRange
from rollmill.compiler.prelude.tables import (
    ABSENT,
    MOST_DENSE_KEYS,
    KeyTable,
    entries_of,
    find,
    key_at,
    new_table,
    remove,
    remove_all,
    size_of_table,
    store,
)


@dataclass
class Dict:
    stands_for: ClassVar[type] = dict
    table: KeyTable

    def __len__(self) -> Any:
        return size_of_table(self.table)

    def __contains__(self, key: Any) -> Any:
        return find(self.table, key) != ABSENT

    def __getitem__(self, key: Any) -> Any:
        entry = find(self.table, key)
        return self.__missing__(key) if entry == ABSENT else item_at(self.table.contents, entry)

    def __missing__(self, key: Any) -> Any:
        throw(KeyError)

    def __setitem__(self, key: Any, value: Any) -> None:
        store(self.table, key, value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[Any]:
        return (key_at(self.table, entry) for entry in entries_of(self.table))

    def __or__(self: Any, other: Any) -> Any:
        if type(self) is not dict or type(other) is not dict:
            refuse("combines", self, other)
        return {**self, **other}

    def __ror__(self, other: Any) -> Any:
        return new_dict(other) | self if type(other) is dict else refuse("combines", other, self)

    def __ior__(self, other: Any) -> "Dict":
        update(self, other)
        return self

    def keys(self) -> "DictKeys":
        return DictKeys(self)

    def values(self) -> "DictValues":
        return DictValues(self.table)

    def items(self) -> "DictItems":
        return DictItems(self.table)

    def get(self, key: Any, default: Any = None, /) -> Any:
        table = self.table
        keys = members_of(table.names, MOST_DENSE_KEYS)
        is_count = keys is not None and holds_wholes(table.contents) and is_whole(default)
        if is_count and (entry := place_of(keys, key)) != ABSENT:
            return pick(item_at(table.is_live, entry), item_at(table.contents, entry), default)
        entry = find(table, key)
        return default if entry == ABSENT else item_at(table.contents, entry)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, /, *default: Any) -> Any:
        entry = find(self.table, key)
        if entry == ABSENT:
            return default[0] if len(default) else throw(KeyError)
        remove(self.table, entry)
        return item_at(self.table.contents, entry)

    def popitem(self) -> tuple[Any, Any]:
        key = list(self)[-1]
        return key, self.pop(key)

    def clear(self) -> None:
        remove_all(self.table)

    def update(self, other: Any = (), /, **named: Any) -> None:
        update(self, other)
        update(self, named)


@dataclass
class DictKeys:
    stands_for: ClassVar[type] = type({}.keys())
    mapping: Dict

    def __len__(self) -> int:
        return len(self.mapping)

    def __contains__(self, key: Any) -> bool:
        return key in self.mapping

    def __iter__(self) -> Iterator[Any]:
        return self.mapping.__iter__()


@dataclass
class DictValues:
    stands_for: ClassVar[type] = type({}.values())
    table: KeyTable

    def __len__(self) -> Any:
        return size_of_table(self.table)

    def __iter__(self) -> Iterator[Any]:
        return (item_at(self.table.contents, entry) for entry in entries_of(self.table))


@dataclass
class DictItems:
    stands_for: ClassVar[type] = type({}.items())
    table: KeyTable

    def __len__(self) -> Any:
        return size_of_table(self.table)

    def __contains__(self, pair: Any) -> bool:
        key, value = pair if type(pair) is tuple else refuse("looks among pairs for a", pair)
        entry = find(self.table, key)
        return entry != ABSENT and is_same(item_at(self.table.contents, entry), value)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        table = self.table
        return ((key_at(table, at), item_at(table.contents, at)) for at in entries_of(table))


@stands_for(dict, (dict, "copy"))
def new_dict(items: Any = (), /, **named: Any) -> Dict:
    made = Dict(new_table())
    update(made, items)
    update(made, named)
    return made


@stands_for(dict.fromkeys)
def _from_keys(keys: Any, value: Any = None, /) -> Dict:
    return new_dict((key, value) for key in keys)


def update(mapping: Any, items: Any) -> None:
    if has_method(items, "keys", by_user=True):
        refuse("takes for a dict a", items)
    for key, value in items.items() if isinstance(items, Mapping) else items:
        mapping[key] = value


@stands_for((dict, "**"))
def _unpack_into(mapping: Any, items: Any) -> None:
    update(mapping, items if isinstance(items, Mapping) else refuse("unpacks a", items))


@stands_for((dict, "get"))
def _get(mapping: Any, key: Any, default: Any = None, /) -> Any:
    if not is_fixed(mapping):
        refuse("uses get on a", mapping)
    return tabulated_get(mapping, key, default)


@stands_for((dict, "search"))
def _search(mapping: Any, key: Any, default: Any) -> Any:
    return mapping[key] if key in mapping else default  # noqa: SIM401 - `get` is built on this


@stands_for((operator, "getitem"))
def _item_of_constant(items: Any, key: Any) -> Any:
    """Look something up where there would be too many keys for a table."""
    if isinstance(items, range):
        return CountedRange(items.start, items.stop, items.step)[key]
    place = place_among(tuple(items), key)
    if place >= 0:
        return tuple(items.values())[place]
    if isinstance(items, defaultdict):
        refuse("adds a key to a constant", items)
    return 0 if isinstance(items, Counter) else throw(KeyError)
