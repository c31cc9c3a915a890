"""Playing plain Python on other processes, since it holds the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, wait
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from rollmill._errors import RunError
from rollmill.games.own.plain import Player, Row, Stopped
from rollmill.games.own.program import Program
from rollmill.games.tallies import Counts
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.patience import StoppedError

Result = TypeVar("Result")

_IDLE_SECONDS = 30
_GLANCE_SECONDS = 0.05
_ENVIRONMENT = {
    # The order of a set of text depends on it. This is the value that Dask gives its workers.
    "PYTHONHASHSEED": "6640",
    # Or else a user's random.py in the working directory would be taken for Python's.
    "PYTHONSAFEPATH": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_QUIET_TIDYING = "ignore:resource_tracker"
# Each has one process, which can be ended without harm to another thread's batch.
_idle: list[Any] = []


def count_elsewhere(program: Program, key: TrialKey, trials: range, stopped: Stopped) -> Counts:
    return _elsewhere(_count, (program, key, trials), stopped)


def list_elsewhere(program: Program, key: TrialKey, trials: range, stopped: Stopped) -> list[Row]:
    return _elsewhere(_list, (program, key, trials), stopped)


def _count(program: Program, key: TrialKey, trials: range, stopped: Stopped = bool) -> Counts:
    return Player(program, key).counts(trials, stopped)


def _list(program: Program, key: TrialKey, trials: range, stopped: Stopped = bool) -> list[Row]:
    return Player(program, key).rows(trials, stopped)


def _elsewhere(work: Callable[..., Result], arguments: tuple[Any, ...], stopped: Stopped) -> Result:
    # A Dask worker may have no children, and is itself one of many processes.
    if multiprocessing.current_process().daemon:
        return work(*arguments, stopped)
    executor = _executor()
    try:
        with _signals_held():
            future = executor.submit(work, *arguments)
        while not wait([future], _GLANCE_SECONDS).done:
            if stopped():
                raise StoppedError
        result: Result = future.result()
    except BaseException as error:
        executor.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise RunError(
                "the process that played the game died, as it does when memory runs out"
            ) from None
        raise
    _idle.append(executor)
    return result


def _executor() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    with suppress(IndexError):
        return _idle.pop()
    # loky's helper process tidies up after a command that was stopped, and would warn of it.
    sys.warnoptions.append(_QUIET_TIDYING)
    try:
        if os.name == "posix":
            # Starting Python's own helper later would let the held signals through.
            resource_tracker.ensure_running()
        return ProcessPoolExecutor(
            max_workers=1,
            timeout=_IDLE_SECONDS,
            initializer=_settle_in,
            initargs=(os.getpid(),),
            env=_ENVIRONMENT,
        )
    finally:
        sys.warnoptions.remove(_QUIET_TIDYING)


@contextmanager
def _signals_held() -> Iterator[None]:
    """A process that starts inside never gets them: it is for the parent to stop a run."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _settle_in(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(4 * _GLANCE_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the two.
    if os.name == "posix":
        threading.Thread(target=follow, daemon=True).start()
