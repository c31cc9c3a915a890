"""Counting a block's outcomes."""

import numpy as np

from rollmill.sampling.blocks import BLOCK, Counts, Row, Scratch
from rollmill.sampling.compiler import inline, subroutine
from rollmill.sampling.lanes import LANES_8, filled, lane_sum, load, load_like, store, viewed

_MOST_COMPARED = 64


@subroutine
def tally(outcomes: Row, trials: int, counts: Counts, scratch: Scratch) -> None:
    """Add the row's first `trials` outcomes, or all if it has fewer, to `counts`."""
    if trials < BLOCK or len(counts) > _MOST_COMPARED:
        for trial in range(min(trials, BLOCK)):
            counts[np.uint64(outcomes[trial])] += 1
        return
    # `counts[x] += 1` cannot work in lanes, but comparing bytes with each outcome in turn can.
    narrow = scratch[1].view(np.uint8)
    zero = filled(narrow, 0)
    for at in range(0, BLOCK, LANES_8):
        store(narrow, at, load_like(outcomes, at, zero))
    rest = BLOCK
    for outcome in range(1, len(counts)):
        hits = zero
        for at in range(0, BLOCK, LANES_8):
            hits -= load(narrow, at) == outcome
        counts[outcome] += lane_sum(hits)
        rest -= lane_sum(hits)
    counts[0] += rest


@inline
def tally_few(outcomes: Row, counts: Counts) -> None:
    """Add a whole row of bytes to `counts`, with one pass for each outcome but the first."""
    counts[0] += BLOCK
    for outcome in range(1, len(counts)):
        one = other = filled(outcomes, 0)
        for at in range(0, BLOCK, 2 * LANES_8):
            one -= load(outcomes, at) == outcome
            other -= load(outcomes, at + LANES_8) == outcome
        hits = lane_sum(viewed(one + other, np.uint8))
        counts[outcome] += hits
        counts[0] -= hits
