"""Drawing from an urn that holds a few kinds of item, for a block of trials."""

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.blocks import BLOCK, Rows
from rollmill.sampling.compiler import subroutine
from rollmill.sampling.lanes import LANES_16, filled, load, store


@subroutine
def take_items(draws: Rows, ends: NDArray[np.int64], replace: bool, taken: Rows) -> None:
    """Turn each draw, a position among the items left, into the kind of item that lies there.

    Items lie sorted by kind, and `ends[k]` are of kind k or lower; the last kind needs no end.
    Row k of `taken` gets how many of those were drawn.
    """
    removes = 0 if replace else -1
    if len(ends) == 1:
        _take_of_two_kinds(draws, ends[0], removes, taken)
        return
    taken[: len(ends)] = 0
    for draw in range(len(draws)):
        row = draws[draw]
        for at in range(0, BLOCK, LANES_16):
            position, kind = load(row, at), filled(row, len(ends))
            for k in range(len(ends)):
                gone = load(taken, k * BLOCK + at)
                within = position + (gone & removes) < ends[k]
                store(taken, k * BLOCK + at, gone - within)
                kind += within
            store(row, at, kind)


@subroutine
def _take_of_two_kinds(draws: Rows, end: int, removes: int, taken: Rows) -> None:
    """The commonest case, whose one count can stay in a register."""
    for at in range(0, BLOCK, LANES_16):
        gone = filled(draws, 0)
        for draw in range(len(draws)):
            within = load(draws, draw * BLOCK + at) + (gone & removes) < end
            store(draws, draw * BLOCK + at, within + 1)
            gone -= within
        store(taken, at, gone)
