"""Counting the combinations of several rows' outcomes, in a table with a place for each."""

import numpy as np

from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows, Scratch, new_scratch
from rollmill.sampling.compiler import kernel, subroutine
from rollmill.sampling.tally import tally


@subroutine
def tally_pairs(
    first: Row, second: Row, width: int, trials: int, table: Counts, scratch: Scratch
) -> None:
    """Count a block's pairs at the places `first * width + second`, which must fit 16 bits."""
    places = scratch[0]
    for trial in range(BLOCK):
        places[trial] = np.uint16(first[trial]) * np.uint16(width) + np.uint16(second[trial])
    tally(places, trials, table, scratch)


def tally_combinations(rows: Rows, trials: int, strides: Counts, table: Counts) -> None:
    """Count each trial at the sum of its outcomes times `strides`, which must fit 16 bits."""
    _tally_combinations(rows, trials, strides, table, new_scratch())


@kernel
def _tally_combinations(
    rows: Rows, trials: int, strides: Counts, table: Counts, scratch: Scratch
) -> None:
    places = scratch[0]
    for start in range(0, trials, BLOCK):
        for trial in range(BLOCK):
            places[trial] = 0
        for row in range(len(strides)):
            outcomes, stride = rows[row, start:], np.uint16(strides[row])
            for trial in range(min(BLOCK, trials - start) if stride else 0):
                places[trial] += np.uint16(outcomes[trial]) * stride
        tally(places, trials - start, table, scratch)
