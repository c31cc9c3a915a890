"""The two ways to play a program, compiled or as plain Python."""

import ctypes
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from rollmill.games.own.plain import Row
from rollmill.games.own.processes import count_elsewhere, list_elsewhere
from rollmill.games.own.program import Program
from rollmill.games.tallies import Counts
from rollmill.sampling.trial_streams import TrialKey

_CHUNK_SECONDS = 0.1
MOST_ROWS = 2**14


class Stop:
    """A request to stop, which compiled code can read too."""

    def __init__(self) -> None:
        self.flag = ctypes.c_int64(0)

    def set(self) -> None:
        self.flag.value = 1

    def __call__(self) -> bool:
        return bool(self.flag.value)


class Engine(ABC):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.notes: tuple[str, ...] = ()
        self.seconds_a_trial: float | None = None

    @abstractmethod
    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts: ...

    @abstractmethod
    def rows(self, key: TrialKey, trials: range, stop: Stop) -> list[Row]: ...


class PlainEngine(Engine):
    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts:
        return count_elsewhere(self.program, key, trials, stop)

    def rows(self, key: TrialKey, trials: range, stop: Stop) -> list[Row]:
        return list_elsewhere(self.program, key, trials, stop)


def growing_chunks(first: int) -> Iterator[range]:
    """Yield runs of trials that grow for as long as playing them takes little time."""
    trials = 1
    while True:
        began = time.perf_counter()
        yield range(first, first + trials)
        first += trials
        if time.perf_counter() - began < _CHUNK_SECONDS:
            trials = min(2 * trials, MOST_ROWS)
