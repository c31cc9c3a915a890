"""Playing tasks on this machine. Kernels release the GIL, so threads run them in parallel."""

import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import joblib

from rollmill._errors import RunError
from rollmill.games.model import Setup
from rollmill.parsing.numbers import read_whole
from rollmill.runs.tasks import Scheduler, Task

MOST_WORKERS = 1024
_GRACE_SECONDS = 0.4
_MOST_READIED = 8
# For the pool's own upkeep, compiling, exact answers and saving.
_SPARE_THREADS = 8
# Address space: what a thread's stack and heap reserve, and what the rest of a run may need.
_THREAD_BYTES, _RUN_BYTES = 96 * 2**20, 2**30
_log = logging.getLogger("rollmill")


def read_workers(typed: object) -> int:
    """Read a number of workers. None stands for the cores that this process may use."""
    return int(joblib.cpu_count()) if typed is None else read_whole(typed, 1, MOST_WORKERS)


def usable_workers(wanted: int) -> int:
    """Return as many of the workers as the limits on this process leave room for."""
    usable = room_for_threads(wanted)
    if not usable:
        raise RunError(
            "cannot start the threads that a run needs; raise the limit on memory (ulimit -v) "
            "or on processes (ulimit -u)"
        )
    if usable < wanted:
        _log.warning(
            "going on with %d of %d workers, as the limit on memory or processes allows no more",
            usable,
            wanted,
        )
    return usable


def room_for_threads(wanted: int) -> int:
    started = _threads_that_start(min(wanted, _room_in_memory()) + _SPARE_THREADS)
    return max(0, started - _SPARE_THREADS)


def _room_in_memory() -> int:
    """Reckon it, since threads that fill the address space leave none for compiling."""
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        with suppress(OSError):
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            if limit != resource.RLIM_INFINITY:
                return max(1, (limit - used - _RUN_BYTES) // _THREAD_BYTES - _SPARE_THREADS)
    return MOST_WORKERS


def _threads_that_start(wanted: int) -> int:
    done, started = threading.Event(), list[threading.Thread]()
    with suppress(RuntimeError, MemoryError):
        while len(started) < wanted:
            thread = threading.Thread(target=done.wait, daemon=True)
            thread.start()
            started.append(thread)
    done.set()
    for thread in started:
        thread.join()
    return len(started)


class Threads(Scheduler):
    batches_per_task = 1
    is_local = True

    def __init__(self, workers: int) -> None:
        super().__init__()
        self.capacity = 3 * workers
        # One more than the workers, so that a cell that is slow to compile holds up no other.
        self.readied_at_once = min(workers, _MOST_READIED) + 1
        self._workers = workers
        self._waiting: SimpleQueue[tuple[Task, Setup] | None] = SimpleQueue()
        self._closed = False
        self._thread = threading.Thread(target=self._run_pool, daemon=True)
        self._thread.start()

    def submit(self, task: Task, setup: Setup) -> None:
        self._waiting.put((task, setup))

    def close(self) -> None:
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)
        self._thread.join(_GRACE_SECONDS)

    def _run_pool(self) -> None:
        try:
            # Each worker pulls from a queue, as joblib's own dispatch has no back-pressure.
            pool = joblib.Parallel(n_jobs=self._workers, backend="threading", batch_size=1)
            pool(joblib.delayed(self._work)() for _ in range(self._workers))
        except BaseException as error:
            message = f"cannot start {self._workers} workers ({error}); ask for fewer"
            self.finished.put((None, RunError(message)))

    def _work(self) -> None:
        while (work := self._waiting.get()) and not self._closed:
            task, setup = work
            try:
                self.finished.put((task, task.play(setup)))
            except BaseException as error:
                self.finished.put((task, error))
