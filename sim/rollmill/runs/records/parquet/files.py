"""Row groups laid end to end, and the footer that describes them.

Fields are numbered as in parquet.thrift of the Apache Parquet format.
"""

import base64
import zlib
from collections.abc import Iterator, Mapping
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from rollmill._version import __version__
from rollmill.runs.records.columns import Block, Column
from rollmill.runs.records.parquet import pages, thrift
from rollmill.runs.records.parquet.thrift import Byte, Long
from rollmill.runs.store.checksums import PARQUET, checksum_mark

_OPTIONAL, _REPEATED = 1, 2
_LIST = 3
_LOGICAL_STRING, _LOGICAL_LIST, _LOGICAL_INTEGER = 1, 3, 10
# By NumPy's kind and size: the type in which values are stored, and that which they are read as.
_TYPES: dict[str, tuple[int, int | None]] = {
    **{"i1": (1, 15), "i2": (1, 16), "i4": (1, None), "i8": (2, None)},
    **{"u1": (1, 11), "u2": (1, 12), "u4": (1, 13), "u8": (2, 14)},
    **{"b1": (0, None), "f4": (4, None), "f8": (5, None), "U0": (6, 0)},
}


class RowGroup(NamedTuple):
    rows: int
    chunks: list[pages.Chunk]
    # The first and last value of the first column, which numbers the rows.
    span: tuple[int, int]


def encode_group(block: Block) -> RowGroup:
    numbers = next(iter(block.values())).values
    chunks = list(map(pages.encode_chunk, block.values()))
    return RowGroup(len(numbers), chunks, (int(numbers[0]), int(numbers[-1])))


class Writer:
    def __init__(self, file: BinaryIO, example: Block) -> None:
        """`example` has the names and types of the columns."""
        self._file, self._columns = file, example
        self._groups: list[thrift.Encoded] = []
        self.rows = self._size = self._checksum = 0
        self._write(PARQUET)

    def add(self, group: RowGroup) -> None:
        described = []
        for (name, column), chunk in zip(self._columns.items(), group.chunks, strict=True):
            described.append(_describe_chunk(name, column, chunk, self._size))
            self._write(chunk.dictionary.content)
            self._write(chunk.data.content)
        least, most = (number.to_bytes(8, "little") for number in group.span)
        described[0][12] = {3: Long(0), 5: most, 6: least}
        chunks = [{2: Long(0), 3: each} for each in described]
        size = Long(sum(each[6] for each in described))
        self._groups.append(thrift.encode({1: chunks, 2: size, 3: Long(group.rows)}))
        self.rows += group.rows

    def finish(self, label: Mapping[str, str]) -> None:
        columns = self._columns
        schema = [{4: "schema", 5: len(columns)}]
        schema += [each for name, column in columns.items() for each in _elements(name, column)]
        types = pa.schema({name: _arrow_type(column) for name, column in columns.items()}, label)
        notes = {**label, "ARROW:schema": base64.b64encode(types.serialize())}
        footer = thrift.encode(
            {
                1: 1,
                2: schema,
                3: Long(self.rows),
                4: self._groups,
                5: [{1: key, 2: value} for key, value in notes.items()],
                6: f"rollmill version {__version__}",
                # Each column is ordered as its type is.
                7: [{1: {}}] * len(columns),
            }
        )
        ending = footer + len(footer).to_bytes(4, "little") + PARQUET
        self._file.write(checksum_mark(zlib.crc32(ending, self._checksum)) + ending)

    def _write(self, content: bytes) -> None:
        self._file.write(content)
        self._size += len(content)
        self._checksum = zlib.crc32(content, self._checksum)


def _describe_chunk(name: str, column: Column, chunk: pages.Chunk, start: int) -> thrift.Struct:
    dictionary, data = chunk.dictionary, chunk.data
    described = {
        1: _types_of(column)[0],
        2: [pages.PLAIN, pages.RUNS] + [pages.FROM_DICTIONARY] * bool(dictionary.content),
        3: [name] + ["list", "element"] * column.depth,
        4: pages.SNAPPY,
        5: Long(chunk.entries),
        6: Long(dictionary.uncompressed_size + data.uncompressed_size),
        7: Long(len(dictionary.content) + len(data.content)),
        9: Long(start + len(dictionary.content)),
    }
    return described | ({11: Long(start)} if dictionary.content else {})


def _elements(name: str, column: Column) -> Iterator[thrift.Struct]:
    for _ in range(column.depth):
        yield {3: _OPTIONAL, 4: name, 5: 1, 6: _LIST, 10: {_LOGICAL_LIST: {}}}
        yield {3: _REPEATED, 4: "list", 5: 1}
        name = "element"
    stored, read_as = _types_of(column)
    element: thrift.Struct = {1: stored, 3: _OPTIONAL, 4: name}
    if read_as is not None:
        # Older readers go by the converted type, and newer ones by the logical type.
        bits, is_signed = Byte(8 * column.dtype.itemsize), column.dtype.kind == "i"
        integer = {_LOGICAL_INTEGER: {1: bits, 2: is_signed}}
        element |= {6: read_as, 10: {_LOGICAL_STRING: {}} if column.dtype.kind == "U" else integer}
    yield element


def _types_of(column: Column) -> tuple[int, int | None]:
    return _TYPES[f"{column.dtype.kind}{column.dtype.itemsize}"]


def _arrow_type(column: Column) -> pa.DataType:
    kind = pa.large_string() if column.dtype.kind == "U" else pa.from_numpy_dtype(column.dtype)
    for _ in range(column.depth):
        kind = pa.list_(kind)
    return kind
