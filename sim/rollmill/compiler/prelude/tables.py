"""How dicts are stored. Each has one of two layouts, chosen by the type of its keys.

A *dense* table has an entry for every key that there can be. If the keys are faces of a die,
`counts[face] += 1` is then a load, an addition and a store, as it would be with a list.
A *hashed* table has an entry for each key that was added, and a chain of entries for each bucket.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rollmill.compiler.front.intrinsics import (
    assume_below,
    blank,
    expect,
    grow,
    item_at,
    members_of,
    place_of,
    put,
    shrink,
    stands_for,
    unbounded,
)
from rollmill.compiler.prelude.comparisons import is_same
from rollmill.compiler.prelude.hashing import hash_of

ABSENT = -1
MOST_DENSE_KEYS = 256
_FIRST_BUCKETS = 16
_SIZE, _REMOVALS = range(2)


@dataclass
class KeyTable:
    # By entry. A dense table's `names` stays empty, and only has the type of its keys.
    names: list[Any]
    contents: list[Any]
    is_live: list[bool]
    tally: list[int]
    # If dense, the live entries in the order of their arrival.
    order: list[int]
    # If hashed, each entry's hash and the entry before it in its chain, and each chain's last.
    hashes: list[int]
    earlier: list[int]
    latest: list[int]


def new_table() -> KeyTable:
    names = blank(0)
    keys = members_of(names, MOST_DENSE_KEYS)
    entries, buckets = (0, _FIRST_BUCKETS) if keys is None else (len(keys), 0)
    is_live, latest = filled(entries, False), filled(buckets, ABSENT)
    order = blank(entries + 1)
    return KeyTable(
        names, blank(entries), is_live, filled(2, unbounded(0)), order, blank(0), blank(0), latest
    )


def filled(size: int, item: Any) -> Any:
    made = blank(size)
    expect(made, item)
    for place in range(size):
        put(made, place, item)
    return made


def size_of_table(table: KeyTable) -> Any:
    return assume_below(item_at(table.tally, _SIZE), len(table.is_live) + 1)


def find(table: KeyTable, key: Any) -> Any:
    """Return the live entry that has this key, or ABSENT."""
    if (keys := members_of(table.names, MOST_DENSE_KEYS)) is None:
        return _find_hashed(table, key, hash_of(key))
    entry = place_of(keys, key)
    return entry if entry != ABSENT and item_at(table.is_live, entry) else ABSENT


def _find_hashed(table: KeyTable, key: Any, wanted: int) -> Any:
    entry = item_at(table.latest, _bucket(table, wanted))
    while entry != ABSENT:
        may_be = item_at(table.hashes, entry) == wanted and item_at(table.is_live, entry)
        if may_be and is_same(item_at(table.names, entry), key):
            break
        entry = item_at(table.earlier, entry)
    return entry


def _bucket(table: KeyTable, number: int) -> int:
    return (number + (number >> 4) + (number >> 11)) & (len(table.latest) - 1)


def store(table: KeyTable, key: Any, value: Any) -> None:
    expect(table.names, key)
    size = item_at(table.tally, _SIZE)
    if (keys := members_of(table.names, MOST_DENSE_KEYS)) is not None:
        entry = assume_below(place_of(keys, key), len(keys))
        # This needs no branch: the place after the last holds nothing that matters.
        put(table.order, size, entry)
        put(table.tally, _SIZE, size + (not item_at(table.is_live, entry)))
        put(table.is_live, entry, True)
        put(table.contents, entry, value)
    elif (entry := _find_hashed(table, key, number := hash_of(key))) != ABSENT:
        put(table.contents, entry, value)
    else:
        put(table.tally, _SIZE, size + 1)
        table.names.append(key)
        table.contents.append(value)
        table.is_live.append(True)
        table.hashes.append(number)
        table.earlier.append(ABSENT)
        _chain_last(table)


def _chain_last(table: KeyTable) -> None:
    entries = len(table.names)
    first = entries - 1
    if entries > len(table.latest):
        buckets, first = 4 * len(table.latest), 0
        shrink(table.latest, 0)
        grow(table.latest, buckets)
        for bucket in range(buckets):
            put(table.latest, bucket, ABSENT)
    for entry in range(first, entries):
        bucket = _bucket(table, item_at(table.hashes, entry))
        put(table.earlier, entry, item_at(table.latest, bucket))
        put(table.latest, bucket, entry)


def remove(table: KeyTable, entry: int) -> None:
    size = size_of_table(table)
    put(table.is_live, entry, False)
    put(table.tally, _SIZE, size - 1)
    table.tally[_REMOVALS] += 1
    if members_of(table.names, MOST_DENSE_KEYS) is not None:
        kept = 0
        for place in range(size):
            other = item_at(table.order, place)
            put(table.order, kept, other)
            kept += other != entry


def remove_all(table: KeyTable) -> None:
    for entry in range(len(table.is_live)):
        put(table.is_live, entry, False)
    put(table.tally, _SIZE, 0)
    table.tally[_REMOVALS] += 1


def key_at(table: KeyTable, entry: int) -> Any:
    keys = members_of(table.names, MOST_DENSE_KEYS)
    return item_at(table.names, entry) if keys is None else keys[entry]


def entries_of(table: KeyTable) -> Iterator[int]:
    """Return the live entries in order. Adding or removing a key meanwhile is left to Python."""
    return _entries(table, size_of_table(table), item_at(table.tally, _REMOVALS))


def _entries(table: KeyTable, size: int, removals: int) -> Iterator[int]:
    is_dense = members_of(table.names, MOST_DENSE_KEYS) is not None
    _check_unchanged(table, size, removals)
    for place in range(size if is_dense else len(table.names)):
        if is_dense or item_at(table.is_live, place):
            yield item_at(table.order, place) if is_dense else place
            _check_unchanged(table, size, removals)


def _check_unchanged(table: KeyTable, size: int, removals: int) -> None:
    if item_at(table.tally, _SIZE) != size or item_at(table.tally, _REMOVALS) != removals:
        raise RuntimeError


@stands_for((dict, "identity"))
def _identity(mapping: Any) -> Any:
    return mapping.table.tally
