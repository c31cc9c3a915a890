"""Playing tasks on this machine. Kernels release the GIL, so threads run them in parallel."""

import threading
from queue import SimpleQueue

import joblib

from rollmill.games.model import Setup
from rollmill.parsing.numbers import read_whole
from rollmill.runs.tasks import Scheduler, Task

MOST_WORKERS = 1024
_GRACE_SECONDS = 0.4


def read_workers(typed: object) -> int:
    """Read a number of workers. None stands for the cores that this process may use."""
    return int(joblib.cpu_count()) if typed is None else read_whole(typed, 1, MOST_WORKERS)


class Threads(Scheduler):
    batches_per_task = 1

    def __init__(self, workers: int) -> None:
        super().__init__()
        self.capacity = 3 * workers
        self._workers = workers
        self._waiting: SimpleQueue[tuple[Task, Setup] | None] = SimpleQueue()
        self._closed = False
        # Each worker pulls from a queue, as joblib's own dispatch has no back-pressure.
        pool = joblib.Parallel(n_jobs=workers, backend="threading", batch_size=1)
        loops = [joblib.delayed(self._work)() for _ in range(workers)]
        self._thread = threading.Thread(target=pool, args=[loops], daemon=True)
        self._thread.start()

    def submit(self, task: Task, setup: Setup) -> None:
        self._waiting.put((task, setup))

    def close(self) -> None:
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)
        self._thread.join(_GRACE_SECONDS)

    def _work(self) -> None:
        while (work := self._waiting.get()) and not self._closed:
            task, setup = work
            try:
                self.finished.put((task, task.play(setup)))
            except BaseException as error:
                self.finished.put((task, error))
