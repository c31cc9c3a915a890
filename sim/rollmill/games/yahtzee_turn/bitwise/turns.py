"""Counting whole turns from the kernel's rounds.

An `abandon` turn that opens with no pair holds nothing, so the rest of it is a turn of one roll
fewer. Those are played in order from a stream of their own, which keeps fewer trials a prefix.
"""

import numpy as np

from rollmill.games.yahtzee_turn.bitwise.kernel import FIVE_BY_ROLL, ONE, TWO, BitRound, play_turns
from rollmill.sampling.blocks import Counts
from rollmill.sampling.streams import Stream, side_stream


def count_turns(stream: Stream, trials: int, rolls: int, face: int | None) -> list[int]:
    """Play `target` for `face`, or `abandon` if it is None."""
    sums = _sum_planes(stream, trials, rolls, face)
    matches = -np.diff([trials, *sums[ONE if face else TWO : FIVE_BY_ROLL], sums[-1], 0])
    reached_on = np.diff([0, *sums[FIVE_BY_ROLL:], trials])
    return [*matches.tolist(), *reached_on.tolist()]


def _sum_planes(stream: Stream, trials: int, rolls: int, face: int | None) -> Counts:
    aside, sums = side_stream(stream), np.zeros(FIVE_BY_ROLL + rolls, np.int64)
    play_turns(stream, trials, face, BitRound.empty(rolls), sums)
    if face is None and rolls > 1 and sums[TWO] < trials:
        later = _sum_planes(aside, trials - int(sums[TWO]), rolls - 1, face)
        sums[TWO:] += np.insert(later, FIVE_BY_ROLL, 0)[TWO:]
    return sums
