"""Feeds the kernels' random words to Debian's dieharder, and fails if any of its tests does."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.generator import fill
from rollmill.sampling.streams import open_stream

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
        for source in lanes, batches:
            rows = assess(test, source(test))
            own = Counter(row[-1] for row in rows)
            print(f"{test:3} {rows[0][0]:22}{source.__name__:9}{dict(own)}", flush=True)
            assessments += own
    print(dict(assessments))
    sys.exit(assessments.keys() != {"PASSED"})


if __name__ == "__main__":
    main()
