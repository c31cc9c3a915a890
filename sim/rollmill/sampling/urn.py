"""Drawing from an urn that holds a few kinds of item, for a block of trials.

Items lie sorted by kind, and a draw is a position among those that are left. So it takes one of
the first `end` items just when it is less than the number of them that are left. Rows may be bytes
if the urn has under 128 items.
"""

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, Scratch
from rollmill.sampling.byte_tally import tally_bytes
from rollmill.sampling.compiler import inline, subroutine
from rollmill.sampling.internals.bundles import BUNDLE, bundle
from rollmill.sampling.lanes import Lanes, load_like, store
from rollmill.sampling.tally import tally, tally_few

# Up to so many outcomes, comparing with each is faster than looking them up.
_MOST_COMPARED = 6


@inline
def count_taken(draws: Rows, at: int, end: int, replace: bool, taken: Lanes) -> Lanes:
    """Add the draws that take one of the first `end` items, for the bundle of trials from `at`."""
    if replace:
        for draw in range(len(draws)):
            taken -= load_like(draws, draw * BLOCK + at, taken) < end
        return taken
    left = end - taken
    for draw in range(len(draws)):
        left += load_like(draws, draw * BLOCK + at, left) < left
    return end - left


@subroutine
def name_kinds(draws: Rows, ends: NDArray[np.int64], replace: bool, spare: Rows) -> None:
    """Turn each draw into the kind of its item. `ends[k]` items are of kind k or lower.

    The last kind needs no end, and `spare` is a row of working space for each of the others.
    """
    removes = 0 if replace else -1
    for at in range(0, BLOCK, BUNDLE):
        for k in range(len(ends)):
            store(spare, k * BLOCK + at, bundle(spare, ends[k]))
        for draw in range(len(draws)):
            kind = bundle(draws, len(ends))
            position = load_like(draws, draw * BLOCK + at, kind)
            for k in range(len(ends)):
                left = load_like(spare, k * BLOCK + at, kind)
                within = position < left
                store(spare, k * BLOCK + at, left + (within & removes))
                kind += within
            store(draws, draw * BLOCK + at, kind)


@subroutine
def tally_row(outcomes: Row, trials: int, counts: Counts, scratch: Scratch) -> None:
    """Count as `tally` does, but faster if the row is of bytes."""
    if outcomes.itemsize > 1 or trials < BLOCK:
        tally(outcomes, trials, counts, scratch)
    elif len(counts) > _MOST_COMPARED:
        tally_bytes(outcomes.view(np.uint8), BLOCK, counts)
    else:
        tally_few(outcomes, counts)
