"""The two ways to play a program, compiled or as plain Python."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from rollmill._errors import ConfigError, RunError
from rollmill.games.model import Records
from rollmill.games.own.columns import columns_of_rows
from rollmill.games.own.plain import Row, blame_variety, count_trials, list_trials
from rollmill.games.own.program import Program
from rollmill.games.own.returns import MOST_OUTCOMES
from rollmill.games.tallies import Counts
from rollmill.games.together import TrialRows
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.children import CrashError, EndlessError, run_in_child

Result = TypeVar("Result")
_ROWS_AT_ONCE = 2**15


class EndlessTrialError(ConfigError):
    pass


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

    @abstractmethod
    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts: ...

    @abstractmethod
    def records(self, key: TrialKey, trials: range, stop: Stop) -> Records:
        """Return a column for each metric, and the column `COUNTED`."""

    def reach_full_speed(self, stop: Stop) -> None:  # noqa: B027
        """Make now any faster kernel that a long run would make."""

    def choose_kernel_again(self, stop: Stop) -> bool:
        """Repeat any choice that was made by timing, and tell whether it fell otherwise."""
        return False

    def trial_rows(self, key: TrialKey, trials: range, stop: Stop) -> Iterator[TrialRows]:
        """Yield the outcomes of these trials, in any order."""
        for start in range(0, len(trials), _ROWS_AT_ONCE):
            part = trials[start : start + _ROWS_AT_ONCE]
            yield TrialRows(len(part), self.records(key, part, stop))


class PlainEngine(Engine):
    def counts(self, key: TrialKey, trials: Sequence[int], stop: Stop) -> Counts:
        return in_python(count_trials, self.program, key, trials, stop=stop)

    def rows(self, key: TrialKey, trials: Sequence[int], stop: Stop) -> list[Row]:
        return in_python(list_trials, self.program, key, trials, stop=stop)

    def records(self, key: TrialKey, trials: range, stop: Stop) -> Records:
        return columns_of_rows(self.rows(key, trials, stop), self.program.metrics)

    def check_variety(self, counts: Counts, key: TrialKey, trials: range, stop: Stop) -> None:
        for metric, outcomes in counts.hits.items():
            if len(outcomes) > MOST_OUTCOMES:
                in_python(blame_variety, self.program, key, trials, metric, stop=stop)


def in_python(
    work: Callable[..., Result], *arguments: object, stop: Callable[[], bool] = bool
) -> Result:
    """Do work that plays trials in a child process, and explain it if the child dies."""
    try:
        return run_in_child(work, *arguments, stopped=stop)
    except CrashError as crash:
        at = f", at {crash.place.quoted()}" if crash.place else ""
        failure: ConfigError | RunError = RunError(f"the game {crash.cause}{at}")
        if isinstance(crash, EndlessError):
            advice = "check that the loop can end, or give it a limit"
            failure = EndlessTrialError(f"a trial {crash.cause}{at}; {advice}")
        failure.trial = crash.trial
        raise failure from None
