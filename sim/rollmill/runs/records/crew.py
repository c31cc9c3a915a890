"""Threads that work on a file's parts side by side, and hand them over in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from rollmill.runs.threads import room_for_threads
from rollmill.sampling.stopping import abandoned_on

Result = TypeVar("Result")
_POLL_SECONDS = 0.05


class RecordingStoppedError(Exception):
    pass


class Crew:
    def __init__(self, workers: int, stopped: Callable[[], bool]) -> None:
        # For each of two stages: drawing and encoding.
        self._threads = max(1, room_for_threads(2 * workers) // 2)
        # All stages share the cores, and a task that waits for another holds none.
        self.core = threading.Semaphore(self._threads)
        self._stopped, self._closed = stopped, threading.Event()
        self._pools: list[ThreadPoolExecutor] = []

    def in_order(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Run a stage's tasks a few ahead of the one whose result is due."""
        self._pools.append(pool := ThreadPoolExecutor(self._threads))
        under_way: deque[Future[Result]] = deque()
        for task in tasks:
            under_way.append(pool.submit(self._run, task))
            if len(under_way) > self._threads:
                yield self._result(under_way.popleft())
        while under_way:
            yield self._result(under_way.popleft())

    def check(self) -> None:
        if self._closed.is_set() or self._stopped():
            raise RecordingStoppedError

    def close(self) -> None:
        self._closed.set()
        for pool in self._pools:
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(self, task: Callable[[], Result]) -> Result:
        with abandoned_on(self._closed):
            return task()

    def _result(self, future: Future[Result]) -> Result:
        self.check()
        while not wait([future], _POLL_SECONDS).done:
            self.check()
        return future.result()
