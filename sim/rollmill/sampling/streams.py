"""Seeding: one independent stream for each batch of each cell.

A stream is one array: the four state words of 64 xoshiro256++ generators, then a buffer and a
cursor for kernels that take one word at a time.
"""

from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Stream: TypeAlias = NDArray[np.uint64]

GENERATORS = 64
BUFFER_START = 4 * GENERATORS
CURSOR = BUFFER_START + 4 * GENERATORS
_CACHE_LINE = 64
# SeedSequence hashes its pool's four words in rotation, each with the next two of these numbers.
_HASH_KEYS = np.cumprod([0x8B51F9DD, *[0x58F38DED] * 2 * BUFFER_START], dtype=np.uint32)
_MASKS, _FACTORS = _HASH_KEYS[:-1].reshape(-1, 4), _HASH_KEYS[1:].reshape(-1, 4)


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = (shape if isinstance(shape, int) else prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def open_stream(seed: int, cell: str, batch: int) -> Stream:
    """Return the stream of one batch. `cell` is the cell's id, 16 hexadecimal digits."""
    # Fixed-width halves: SeedSequence joins integers of any length without a separator.
    key = (*divmod(int(cell, 16), 2**32), *divmod(batch, 2**32))
    return _seeded(np.random.SeedSequence(seed, spawn_key=key))


def side_stream(stream: Stream) -> Stream:
    """Return an independent stream, seeded by a hash of where `stream` is now."""
    return _seeded(np.random.SeedSequence(stream[:4].tolist()))


def _seeded(seeds: np.random.SeedSequence) -> Stream:
    # This is `seeds.generate_state`, without its slow loop over the words.
    stream, words = aligned(CURSOR + 1, np.uint64), (seeds.pool ^ _MASKS) * _FACTORS
    stream[:BUFFER_START] = (words ^ words >> 16).ravel().view(np.uint64)
    stream[CURSOR] = CURSOR
    return stream
