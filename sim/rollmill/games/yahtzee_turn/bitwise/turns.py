"""Counting and recording whole turns from the kernel's rounds.

An `abandon` turn that opens with no pair holds nothing, so the rest of it is a turn of one roll
fewer. Those are played in order from a stream of their own, which keeps fewer trials a prefix.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Records
from rollmill.games.yahtzee_turn.bitwise.kernel import (
    FIVE_BY_ROLL,
    KEPT,
    ONE,
    STANDS,
    TWO,
    Round,
    play_turns,
    trace_round,
)
from rollmill.games.yahtzee_turn.bitwise.supply import Planes
from rollmill.sampling.blocks import Counts
from rollmill.sampling.streams import GENERATORS, Stream, aligned, side_stream

_RECORDS_AT_ONCE = 4096
# Sorts after every face.
_NOT_HELD = 7


def count_turns(stream: Stream, trials: int, rolls: int, face: int | None) -> list[int]:
    """Play `target` for `face`, or `abandon` if it is None."""
    sums = _sum_planes(stream, trials, rolls, face)
    matches = -np.diff([trials, *sums[ONE if face else TWO : FIVE_BY_ROLL], sums[-1], 0])
    reached_on = np.diff([0, *sums[FIVE_BY_ROLL:], trials])
    return [*matches.tolist(), *reached_on.tolist()]


def _sum_planes(stream: Stream, trials: int, rolls: int, face: int | None) -> Counts:
    aside, sums = side_stream(stream), np.zeros(FIVE_BY_ROLL + rolls, np.int64)
    play_turns(stream, trials, face, Round.empty(rolls), sums)
    if face is None and rolls > 1 and sums[TWO] < trials:
        later = _sum_planes(aside, trials - int(sums[TWO]), rolls - 1, face)
        sums[TWO:] += np.insert(later, FIVE_BY_ROLL, 0)[TWO:]
    return sums


def record_turns(stream: Stream, rolls: int, face: int | None) -> Iterator[Records]:
    recorder = _Recorder(stream, rolls, face)
    while True:
        turns = recorder.take(_RECORDS_AT_ONCE)
        flags, traced = turns["planes"], turns["trace"].astype(np.int16)
        dice = 1 + traced[..., 0:KEPT:3] + 2 * traced[..., 1:KEPT:3] + 4 * traced[..., 2:KEPT:3]
        held = np.sort(np.where(traced[:, :-1, KEPT:], dice[:, :-1], _NOT_HELD))
        yield {
            "dice": np.sort(dice),
            "held": np.ma.masked_equal(held, _NOT_HELD),
            "matches": flags[:, ONE if face else TWO : FIVE_BY_ROLL].sum(axis=1) + flags[:, -1],
            "reached-on": rolls - flags[:, FIVE_BY_ROLL:].sum(axis=1),
        }


class _Recorder:
    """Hands out turns in order, each as its own bit of the round's planes and trace."""

    def __init__(self, stream: Stream, rolls: int, face: int | None) -> None:
        self.stream, self.face, self.round = stream, face, Round.empty(rolls)
        self.trace = aligned((rolls, KEPT + 5, GENERATORS), np.uint64)
        fields = [("planes", "i1", FIVE_BY_ROLL + rolls), ("trace", "i1", (rolls, KEPT + 5))]
        self.waiting = np.zeros(0, fields)
        restarts = face is None and rolls > 1
        self.later = _Recorder(side_stream(stream), rolls - 1, face) if restarts else None

    def take(self, count: int) -> NDArray[Any]:
        while len(self.waiting) < count:
            self.waiting = np.concatenate([self.waiting, self._play_round()])
        turns, self.waiting = self.waiting[:count], self.waiting[count:]
        return turns

    def _play_round(self) -> NDArray[Any]:
        trace_round(self.stream, self.face, self.round, self.trace)
        turns = np.zeros(64 * GENERATORS, self.waiting.dtype)
        turns["planes"], turns["trace"] = _by_turn(self.round.planes), _by_turn(self.trace)
        turns = np.compress(turns["planes"][:, STANDS], turns)
        if self.later:
            (unpaired,) = np.nonzero(turns["planes"][:, TWO] == 0)
            later = self.later.take(len(unpaired))
            turns["planes"][unpaired] = np.insert(later["planes"], FIVE_BY_ROLL, 0, axis=1)
            turns["trace"][unpaired, 1:] = later["trace"]
        return turns


def _by_turn(planes: Planes) -> NDArray[np.uint8]:
    as_bytes = planes.astype("<u8").view(np.uint8)
    return np.moveaxis(np.unpackbits(as_bytes, axis=-1, bitorder="little"), -1, 0)
