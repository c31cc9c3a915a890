"""Parquet's two levels, which say how a column's flat values nest in lists, and their packing.

Every value has an entry, and so has an empty list. Its repetition level is the depth of the list
that it goes on with, 0 for a new row. Its definition level counts what is present on the way
down to it: a list counts one, its having entries another, and the value the last.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.runs.records.columns import Column
from rollmill.runs.records.parquet.thrift import varint

Bytes = NDArray[np.uint8]
# Numbers that are packed at once: few enough to stay in the CPU's cache for all passes.
_STEP = 2**17


class Levels(NamedTuple):
    entries: int
    encoded: bytes


def levels_of(column: Column, present: NDArray[np.bool_] | None) -> Levels:
    """`present` tells which rows of a column without lists are not null."""
    depth, shape, lengths = column.depth, column.shape, column.lengths
    if not depth:
        flags = repeated(1, len(column)) if present is None else packed(present.view(np.uint8), 1)
        return Levels(len(column), _sized(flags))
    if 0 in shape:
        return _regular(shape[: shape.index(0)], depth, 2 * shape.index(0) - 1)
    top = 2 * depth + 1
    if lengths is None:
        return _regular(shape, depth, top)
    lengths = lengths.ravel()
    ends = np.cumsum(np.maximum(lengths, 1), dtype=np.intp)
    repeats, defined = (np.full(ends[-1], level, np.uint8) for level in (depth, top))
    repeats[0], repeats[ends[:-1]] = 0, _repetitions(shape)[1:]
    defined[ends[np.flatnonzero(lengths == 0)] - 1] = top - 2
    parts = packed(repeats, depth.bit_length()), packed(defined, top.bit_length())
    return Levels(len(repeats), b"".join(map(_sized, parts)))


def constant_levels(rows: int, present: bool) -> bytes:
    return _sized(repeated(present, rows))


@lru_cache(maxsize=8)
def _regular(shape: tuple[int, ...], depth: int, defined: int) -> Levels:
    entries = math.prod(shape)
    parts = packed(_repetitions(shape), depth.bit_length()), repeated(defined, entries)
    return Levels(entries, b"".join(map(_sized, parts)))


def packed(numbers: NDArray[Any], width: int) -> bytes:
    """Return one run of numbers packed in `width` bits each: up to 8, or else 16 or 32."""
    parts = [varint(math.ceil(len(numbers) / 8) << 1 | 1)]
    for at in range(0, len(numbers), _STEP):
        some = numbers[at : at + _STEP]
        padded = np.zeros(8 * math.ceil(len(some) / 8), f"<u{math.ceil(width / 8)}")
        padded[: len(some)] = some
        parts.append((_squeezed(padded, width) if width < 8 else padded).tobytes())
    return b"".join(parts)


def _squeezed(numbers: Bytes, width: int) -> NDArray[Any]:
    """Close the gaps in each word of eight numbers: between ones, then pairs, then fours."""
    for size in 1, 2, 4:
        joined = numbers.view(f"<u{2 * size}")
        upper = joined >> 8 * size
        upper <<= width * size
        joined &= (1 << 8 * size) - 1
        joined |= upper
    return np.ndarray(len(numbers) // 8, f"V{width}", numbers, strides=8).copy()


def _repetitions(shape: tuple[int, ...]) -> Bytes:
    """Return the repetition level at each place of an array of this shape."""
    levels = np.zeros(1, np.uint8)
    for depth, size in reversed(list(enumerate(shape))):
        levels[0] = depth
        levels = np.tile(levels, size)
    levels[0] = 0
    return levels


def repeated(level: int, entries: int) -> bytes:
    """Return one run of the same small number."""
    return varint(entries << 1) + bytes([level])


def _sized(content: bytes) -> bytes:
    return len(content).to_bytes(4, "little") + content
