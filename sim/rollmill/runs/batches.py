"""How a cell's endless sequence of trials is cut into batches, and shared among shards.

Batches start at 4,096 trials and double until they reach the cell's full size, a power of two.
A position is a number of trials from the start of the sequence.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted

FIRST_BATCH = 2**12
MOST_SHARDS = 100_000


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @classmethod
    def read(cls, typed: object) -> "Shard":
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(typed), re.ASCII)
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_SHARDS:
            raise ConfigError(
                f"shard: expected I/N such as 1/8, with I from 1 to N and N at most "
                f"{MOST_SHARDS:,}, not {quoted(typed)}"
            )
        return cls(int(match[1]), int(match[2]))


WHOLE = Shard()


def batch_start(batch: int, full: int) -> int:
    first_full = (full // FIRST_BATCH).bit_length()
    if batch >= first_full:
        return (batch - first_full + 1) * full
    return FIRST_BATCH << batch - 1 if batch else 0


def batch_at(position: int, full: int) -> int:
    """Return the batch that the trial after `position` belongs to."""
    if position >= full:
        return (full // FIRST_BATCH).bit_length() + position // full - 1
    return (position // FIRST_BATCH).bit_length()


def last_boundary(position: int, full: int) -> int:
    return batch_start(batch_at(position, full), full)


def next_checkpoint(position: int, full: int) -> int:
    """Return the next position whose totals are kept for good: up to four to a doubling."""
    if position < FIRST_BATCH:
        return FIRST_BATCH
    doubling = 1 << position.bit_length() - 1
    step = min(doubling, max(full, doubling // 4))
    return position // step * step + step


def owned_batches(
    cell: str, shard: Shard, full: int, start: int, end: int
) -> Iterator[tuple[int, int]]:
    """Yield the number and trials of each of the shard's batches from `start`, a boundary."""
    first = batch_at(start, full)
    # Offset by the cell, so that a sweep's largest batches do not all fall to one shard.
    first += (shard.number - 1 - first - int(cell, 16)) % shard.of
    for batch in range(first, batch_at(end - 1, full) + 1, shard.of):
        yield batch, min(end, batch_start(batch + 1, full)) - batch_start(batch, full)
