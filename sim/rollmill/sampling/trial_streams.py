"""A random stream for each trial, for games that play one trial at a time.

A trial's words depend only on the seed, the cell and the trial's number. So counts do not depend
on how trials are cut into batches, and trial 10**13 can be played without those before it.

The generator is Blackman and Vigna's xoroshiro128++, whose state is two words. Each of them is
output number `trial` of a SplitMix64 generator of its own. Those two start from a hash of the seed
and the cell, so no two trials of a cell start from the same state.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rollmill.sampling.streams import Stream

WORD_BITS = 64
WORD_VALUES = 2**WORD_BITS
# The steps of the two SplitMix64 generators, and the multipliers that they share.
STEPS = (0x9E3779B97F4A7C15, 0xD1B54A32D192ED03)
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_MASK = WORD_VALUES - 1


class TrialKey(NamedTuple):
    """The 128 bits that stand for a seed and a cell."""

    low: int
    high: int

    @classmethod
    def of(cls, seed: int, cell: str) -> "TrialKey":
        digest = hashlib.sha256(f"{seed}:{cell}".encode()).digest()
        return cls(int.from_bytes(digest[:8]), int.from_bytes(digest[8:16]))

    def stream(self, first_trial: int) -> Stream:
        """Return the stream of a batch: the key, and then the number of its first trial."""
        return np.array([*self, first_trial], np.uint64)

    def words(self, trial: int) -> Iterator[int]:
        """Return a trial's 64-bit words, without end."""
        return xoroshiro(_mixed(self.low + trial * STEPS[0]), _mixed(self.high + trial * STEPS[1]))


def key_and_first_trial(stream: Stream) -> tuple[TrialKey, int]:
    low, high, first_trial = stream[:3].tolist()
    return TrialKey(low, high), first_trial


def xoroshiro(a: int, b: int) -> Iterator[int]:
    mask = _MASK
    while True:
        total = a + b & mask
        yield (total << 17 | total >> 47) + a & mask
        b ^= a
        a = ((a << 49 | a >> 15) ^ b ^ b << 21) & mask
        b = (b << 28 | b >> 36) & mask


def _mixed(word: int) -> int:
    word &= _MASK
    word = (word ^ word >> 30) * MIXERS[0] & _MASK
    word = (word ^ word >> 27) * MIXERS[1] & _MASK
    return int(word ^ word >> 31)
