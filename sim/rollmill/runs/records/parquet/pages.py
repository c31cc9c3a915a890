"""A column of one row group: a page of data, after its dictionary if it has one."""

import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rollmill.runs.records.columns import Column, Dictionary
from rollmill.runs.records.parquet import thrift
from rollmill.runs.records.parquet.levels import constant_levels, levels_of, packed, repeated

PLAIN, RUNS, FROM_DICTIONARY = 0, 3, 8
SNAPPY = 1
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_MOST_ENTRIES_REMEMBERED = 10_000
# Arrow's own allocator holds on to what it has freed.
_POOL = pa.system_memory_pool()


class Page(NamedTuple):
    content: bytes = b""
    uncompressed_size: int = 0


class Chunk(NamedTuple):
    entries: int
    dictionary: Page
    data: Page


def encode_chunk(column: Column) -> Chunk:
    if column.dictionary and len(column.dictionary.entries) == 1 and not column.depth:
        return _constant_chunk(column.dictionary, len(column))
    values, dictionary, present = column.values.ravel(), column.dictionary, None
    if dictionary is not None and None in dictionary.entries:
        present = np.array([entry is not None for entry in dictionary.entries])[values]
        values = values[present]
    elif dictionary is None and values.dtype.kind in "iu" and len(values):
        least, most = int(values.min()), int(values.max())
        if least > 0 and most < 256 and most.bit_length() == (most - least).bit_length():
            # Dice can be their own codes, at no cost in bits.
            least = 0
        if most - least < 256:
            dictionary = Dictionary(tuple(range(least, most + 1)), values.dtype)
            values = values - values.dtype.type(least) if least else values
    levels = levels_of(column, present)
    if dictionary is None or not len(values):
        first, encoding, body = Page(), PLAIN, _plain(values)
    else:
        bits = max(1, (len(dictionary.entries) - 1).bit_length())
        width = bits if bits <= 8 else 16 if bits <= 16 else 32
        first, encoding = _dictionary_page(dictionary), FROM_DICTIONARY
        body = bytes([width]) + packed(values, width)
    header = {5: {1: levels.entries, 2: encoding, 3: RUNS, 4: RUNS}}
    return Chunk(levels.entries, first, _page(_DATA_PAGE, levels.encoded + body, header))


def _constant_chunk(dictionary: Dictionary, rows: int) -> Chunk:
    """A column with one value in all its rows takes a few bytes."""
    [value] = dictionary.entries
    first, encoding = Page(), PLAIN
    body = constant_levels(rows, value is not None)
    if value is not None and dictionary.dtype == bool:
        body += _plain(np.full(rows, value))
    elif value is not None:
        first, encoding = _dictionary_page(dictionary), FROM_DICTIONARY
        body += bytes([1]) + repeated(0, rows)
    header = {5: {1: rows, 2: encoding, 3: RUNS, 4: RUNS}}
    return Chunk(rows, first, _page(_DATA_PAGE, body, header))


def _dictionary_page(dictionary: Dictionary) -> Page:
    is_small = len(dictionary.entries) <= _MOST_ENTRIES_REMEMBERED
    return (_remembered_page if is_small else _new_dictionary_page)(dictionary)


def _new_dictionary_page(dictionary: Dictionary) -> Page:
    entries, dtype = dictionary
    if dtype.kind == "U":
        texts = (entry.encode(errors="replace") for entry in entries)
        body = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    else:
        body = _plain(np.array([entry or 0 for entry in entries], dtype))
    return _page(_DICTIONARY_PAGE, body, {7: {1: len(entries), 2: PLAIN}})


_remembered_page = lru_cache(maxsize=64)(_new_dictionary_page)


def _plain(values: NDArray[Any]) -> bytes:
    if values.dtype == bool:
        return np.packbits(values, bitorder="little").tobytes()
    return values.astype(f"<{values.dtype.kind}{max(4, values.itemsize)}", copy=False).tobytes()


def _page(kind: int, body: bytes, header: thrift.Struct) -> Page:
    compressed = pa.compress(body, "snappy", memory_pool=_POOL)
    signed_checksum = (zlib.crc32(compressed) ^ 2**31) - 2**31
    head = thrift.encode({1: kind, 2: len(body), 3: len(compressed), 4: signed_checksum} | header)
    return Page(b"".join((head, compressed)), len(head) + len(body))
