"""Playing matches call by call, with every player's move drawn afresh."""

import numpy as np
from numpy.typing import NDArray

from rollmill.games.thumbs_match.moves import CALL
from rollmill.sampling.blocks import Counts
from rollmill.sampling.compiler import kernel
from rollmill.sampling.streams import Stream
from rollmill.sampling.weighted import next_weighted
from rollmill.sampling.weights import Weights


@kernel
def play_matches(
    stream: Stream,
    trials: int,
    weights: Weights,
    mix_at: NDArray[np.int64],
    strides: NDArray[np.int64],
    start: int,
    again: bool,
    hands: NDArray[np.int64],
    counts: Counts,
    trace: NDArray[np.int16],
) -> None:
    """Count winners, then lengths. `trace` takes each call's caller and moves, while it has room.

    A match's last line holds -1 - caller.
    """
    players, traced = len(hands), 0
    for _ in range(trials):
        hands[:] = start
        position, caller, calls = len(mix_at) - 1, 0, 0
        while hands[caller]:
            total = call = 0
            for seat in range(players):
                move = next_weighted(stream, weights, mix_at[position, seat, int(seat == caller)])
                total += move % CALL
                call += move // CALL
                if traced < len(trace):
                    trace[traced, 1 + seat] = move
            correct = call == total
            hands[caller] -= correct
            position -= correct * strides[caller]
            if traced < len(trace):
                trace[traced, 0] = caller if hands[caller] else -1 - caller
            calls, traced = calls + 1, traced + 1
            if hands[caller] and not (correct and again):
                caller = caller + 1 if caller + 1 < players else 0
        counts[caller] += 1
        counts[min(players + calls, len(counts)) - 1] += 1
