"""Counting whole turns from the kernel's rounds.

An `abandon` turn that opens with no pair holds nothing, so the rest of it is a turn of one roll
fewer. Those are played in order from a stream of their own, which keeps fewer trials a prefix.
"""

from itertools import pairwise

import numpy as np

from rollmill.games.yahtzee_turn.bitwise.kernel import FIVE_BY_ROLL, ONE, TWO, BitRound, play_turns
from rollmill.sampling.streams import Stream, side_stream


def count_turns(stream: Stream, trials: int, rolls: int, face: int | None) -> list[int]:
    """Play `target` for `face`, or `abandon` if it is None."""
    sums = _sum_planes(stream, trials, rolls, face)
    at_least = [trials, *sums[ONE if face else TWO : FIVE_BY_ROLL], sums[-1], 0]
    matches = [these - better for these, better in pairwise(at_least)]
    reached_on = [by_now - before for before, by_now in pairwise([0, *sums[FIVE_BY_ROLL:], trials])]
    return matches + reached_on


def _sum_planes(stream: Stream, trials: int, rolls: int, face: int | None) -> list[int]:
    aside = side_stream(stream) if face is None and rolls > 1 else None
    counted = np.zeros(FIVE_BY_ROLL + rolls, np.int64)
    play_turns(stream, trials, face, BitRound.empty(rolls), counted)
    sums: list[int] = counted.tolist()
    if aside is not None and sums[TWO] < trials:
        later = _sum_planes(aside, trials - sums[TWO], rolls - 1, face)
        later.insert(FIVE_BY_ROLL, 0)
        for plane in range(TWO, len(sums)):
            sums[plane] += later[plane]
    return sums
