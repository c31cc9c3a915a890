"""Feeds the kernels' random words to Debian's dieharder, and fails if any of its tests does."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rollmill.sampling.generator import fill
from rollmill.sampling.streams import open_stream
from rollmill.sampling.trial_streams import MIXERS, STEPS, TrialKey

# Every test that dieharder rates as good. 200 and 201 need a tuple size.
TESTS = (0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 13, 15, 16, 17, 100, 101, 102, *range(200, 210))
TUPLE_SIZES = {200: "4", 201: "3"}
CELL = "0123456789abcdef"
Words = Iterator[NDArray[np.uint64]]


def lanes(seed: int) -> Words:
    """Yield one batch's stream: a word from each of its 64 generators in turn."""
    stream, words = open_stream(seed, CELL, 0), np.empty(2**14, np.uint64)
    while True:
        fill(stream, words)
        yield words


def batches(seed: int) -> Words:
    """Yield the starts of neighbouring batches, word by word, where poor seeding would show."""
    words = np.empty((8, 2**14), np.uint64)
    for first in count(0, len(words)):
        for batch, row in enumerate(words, first):
            fill(open_stream(seed, CELL, batch), row)
        yield words.T.copy()


def trials(seed: int) -> Words:
    """Yield the first word of each trial of an own game, where poor seeding would show."""
    return _trial_words(seed, 1)


def short(seed: int) -> Words:
    """Yield the first four words of each trial."""
    return _trial_words(seed, 4)


def long(seed: int) -> Words:
    """Yield trials that draw 65,536 words each."""
    return _trial_words(seed, 2**16)


def _trial_words(seed: int, each: int) -> Words:
    key, words = TrialKey.of(seed, CELL), np.empty((2**16 // each, each), np.uint64)
    for first in count(0, len(words)):
        _fill_trials(np.array([key, STEPS, MIXERS], np.uint64), first, words)
        # Python's generator is too slow for dieharder, so this one is checked against it.
        assert words[-1, :4].tolist() == list(islice(key.words(first + len(words) - 1), 4))[:each]
        yield words


@njit  # type: ignore[untyped-decorator]
def _fill_trials(constants: NDArray[np.uint64], first: int, words: NDArray[np.uint64]) -> None:
    def rotated(word: np.uint64, bits: int) -> np.uint64:
        return word << np.uint64(bits) | word >> np.uint64(64 - bits)

    def seeded(half: int, trial: int) -> np.uint64:
        word: np.uint64 = constants[0, half] + np.uint64(trial) * constants[1, half]
        word = (word ^ word >> np.uint64(30)) * constants[2, 0]
        word = (word ^ word >> np.uint64(27)) * constants[2, 1]
        return np.uint64(word ^ word >> np.uint64(31))

    for row in range(len(words)):
        a, b = seeded(0, first + row), seeded(1, first + row)
        for place in range(words.shape[1]):
            words[row, place] = rotated(a + b, 17) + a
            b ^= a
            a, b = rotated(a, 49) ^ b ^ b << np.uint64(21), rotated(b, 28)


def assess(test: int, source: Words) -> list[list[str]]:
    """Run a test, with more samples while it is in doubt. Return its final lines' fields."""
    size = ["-n", TUPLE_SIZES[test]] if test in TUPLE_SIZES else []
    command = ["dieharder", "-g", "200", "-d", str(test), "-k", "2", "-Y", "1", *size]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        for words in source:
            process.stdin.write(words.data)
    lines = process.stdout.read().decode().splitlines()
    process.wait()
    rows = [[field.strip() for field in line.split("|")] for line in lines]
    rows = [row for row in rows if row[-1] in ("PASSED", "WEAK", "FAILED")]
    if not rows:
        raise SystemExit(f"dieharder gave no result for test {test}")
    return [row for row in rows if row[3] == rows[-1][3] or row[-1] == "FAILED"]


def main() -> None:
    # dieharder exits with 0 even when a test fails, so its output decides.
    assessments: Counter[str] = Counter()
    for test in map(int, sys.argv[1:]) if sys.argv[1:] else TESTS:
        for source in lanes, batches, trials, short, long:
            rows = assess(test, source(test))
            own = Counter(row[-1] for row in rows)
            print(f"{test:3} {rows[0][0]:22}{source.__name__:9}{dict(own)}", flush=True)
            assessments += own
    print(dict(assessments))
    sys.exit(assessments.keys() != {"PASSED"})


if __name__ == "__main__":
    main()
