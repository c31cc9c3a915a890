"""Counting `matches` and `reached-on` together, in whichever kernel plays the turns."""

from typing import NamedTuple

import numpy as np

from rollmill.sampling.blocks import BLOCK, Counts, Row, Scratch, new_rows, new_scratch
from rollmill.sampling.compiler import subroutine


class TurnPairs(NamedTuple):
    # By matches and then by roll. It is empty if the two are counted only apart.
    table: Counts
    # For each turn of a block, the rolls after which the goal had not yet shown.
    waited: Row
    scratch: Scratch

    @classmethod
    def with_room(cls, places: int) -> "TurnPairs":
        return cls(np.zeros(places, np.int64), new_rows(1, np.uint16)[0], new_scratch())


@subroutine
def add_waits(waiting: Row, roll: int, waited: Row) -> None:
    kept = np.uint16(roll > 0)
    for turn in range(BLOCK):
        waited[turn] = waited[turn] * kept + np.uint16(waiting[turn] != 0)
