"""Getting cells ready, which may mean compiling them, while the workers play those that are."""

import threading
from contextlib import nullcontext, suppress
from queue import SimpleQueue

from rollmill._errors import RunError
from rollmill.runs.jobs import Job
from rollmill.runs.tasks import Played, Scheduler, Task
from rollmill.sampling.compilers import Compilers
from rollmill.sampling.stopping import abandoned_on


class Readying:
    """Each job comes back through the scheduler's results, as a task with no trials."""

    def __init__(self, scheduler: Scheduler, games: int) -> None:
        self._scheduler = scheduler
        # One game's kernels share most of their code, so starting processes would not pay.
        processes = min(games, scheduler.readied_at_once - 1)
        self._compilers = Compilers(processes) if processes > 1 else None
        self._waiting: SimpleQueue[tuple[Job, float | None] | None] = SimpleQueue()
        self._threads = 0
        self._closed = threading.Event()

    def begin(self, job: Job, opening_seconds: float | None) -> None:
        """`opening_seconds` is how long the job's first trials may take, if time is limited."""
        if self._threads < self._scheduler.readied_at_once:
            with suppress(RuntimeError):
                threading.Thread(target=self._work, daemon=True).start()
                self._threads += 1
        if not self._threads:
            raise RunError("cannot start a thread to compile on; raise ulimit -u or ulimit -v")
        self._waiting.put((job, opening_seconds))

    def close(self) -> None:
        self._closed.set()
        for _ in range(self._threads):
            self._waiting.put(None)
        self.end_compilers()

    def end_compilers(self) -> None:
        if self._compilers:
            self._compilers.close()

    def _work(self) -> None:
        while (work := self._waiting.get()) and not self._closed.is_set():
            job, opening_seconds = work
            task = Task(job.track, ())
            result: Played | BaseException
            try:
                elsewhere = self._compilers.in_use() if self._compilers else nullcontext()
                with abandoned_on(self._closed), elsewhere:
                    result = task.play(job.setup) if self._scheduler.is_local else Played([], 0.0)
                    # An own game finds this out by playing, which must not hold up the scheduler.
                    _ = job.setup.batch_trials
                    if opening_seconds is not None:
                        job.open_within(opening_seconds)
            except BaseException as error:
                result = error
            if not self._closed.is_set():
                self._scheduler.finished.put((task, result))
