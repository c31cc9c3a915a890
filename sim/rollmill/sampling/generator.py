"""Random bits: xoshiro256++, by Blackman and Vigna, as 64 generators that step together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import LANES_64, Lanes, load, store
from rollmill.sampling.streams import BUFFER_START, CURSOR, GENERATORS, Stream

State = tuple[Lanes, Lanes, Lanes, Lanes]


@inline
def _rotate(word: Lanes, bits: int) -> Lanes:
    return (word << bits) | (word >> (64 - bits))


@inline
def load_state(stream: Stream, lane: int) -> State:
    """Read one register's worth of generators, from number `lane` on."""
    return (
        load(stream, lane),
        load(stream, lane + GENERATORS),
        load(stream, lane + 2 * GENERATORS),
        load(stream, lane + 3 * GENERATORS),
    )


@inline
def store_state(stream: Stream, lane: int, state: State) -> None:
    store(stream, lane, state[0])
    store(stream, lane + GENERATORS, state[1])
    store(stream, lane + 2 * GENERATORS, state[2])
    store(stream, lane + 3 * GENERATORS, state[3])


@inline
def step(state: State) -> tuple[Lanes, State]:
    """Return a word from each generator, and their next state."""
    a, b, c, d = state
    word = _rotate(a + d, 23) + a
    c ^= a
    d ^= b
    return word, (a ^ d, b ^ c, c ^ (b << 17), _rotate(d, 45))


@kernel
def fill(stream: Stream, words: NDArray[np.uint64]) -> None:
    """Fill a multiple of 64 words: word i comes from generator i mod 64."""
    for lane in range(0, GENERATORS, 2 * LANES_64):
        # Two registers at once, because each step waits for the one before.
        left, right = load_state(stream, lane), load_state(stream, lane + LANES_64)
        for row in range(words.size // GENERATORS):
            word, left = step(left)
            store(words, row * GENERATORS + lane, word)
            word, right = step(right)
            store(words, row * GENERATORS + lane + LANES_64, word)
        store_state(stream, lane, left)
        store_state(stream, lane + LANES_64, right)


@inline
def next_word(stream: Stream) -> Any:
    """Return one uint64, for kernels that cannot work in lanes."""
    if stream[CURSOR] == CURSOR:
        fill(stream, stream[BUFFER_START:CURSOR])
        stream[CURSOR] = BUFFER_START
    word = stream[stream[CURSOR]]
    stream[CURSOR] += np.uint64(1)
    return word


@inline
def next_below(stream: Stream, bound: int) -> Any:
    """Return an int64 below `bound`, each equally likely: mask to its bit length, and reject."""
    mask = np.int64(bound) - 1
    for shift in (1, 2, 4, 8, 16, 32):
        mask |= mask >> shift
    while True:
        value = np.int64(next_word(stream)) & mask
        if value < bound:
            return value
