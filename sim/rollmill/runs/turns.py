"""Whose turn it is: to be got ready, and then to play.

A cell is got ready only when its turn comes, so the first trials never wait for the last cell.
Cells with no data go first, and the games take turns, so that their kernels compile side by side.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable

from rollmill.runs.batches import FIRST_BATCH
from rollmill.runs.jobs import Job
from rollmill.runs.tasks import Played, Task

# A cell is slow if its smallest batch takes longer. It would keep others from their first trials.
_SLOW_SECONDS = 0.25


class Turns:
    def __init__(self, jobs: Iterable[Job]) -> None:
        unfinished = [job for job in jobs if job.goals_reached() < len(job.goals)]
        # The cells that have no data yet, and have not failed.
        self.bare = {job.track for job in unfinished if not job.has_data}
        seen = Counter[type]()
        places = {}
        for job in unfinished:
            seen[type(job.setup)] += 1
            places[job.track] = job.has_data, seen[type(job.setup)]
        self.games = len(seen)
        self.unready = deque(sorted(unfinished, key=lambda job: places[job.track]))
        self._ready: deque[Job] = deque()
        self._slow: deque[Job] = deque()
        self._opening: dict[Task, Job] = {}

    def __bool__(self) -> bool:
        return bool(self.unready or self._ready or self._slow)

    def next_task(
        self, most_batches: Callable[[Job], int], only_bare: bool, spare_bare: bool
    ) -> tuple[Job, Task] | None:
        """Return a ready cell's next task. With `spare_bare`, slow cells wait for the bare ones."""
        if not (spare_bare and self.bare):
            self._ready += self._slow
            self._slow.clear()
        while self._ready:
            job = self._ready.popleft()
            is_bare = job.track in self.bare
            if (is_bare or not only_bare) and (task := job.next_task(most_batches(job))):
                # Its first result tells whether a cell is slow, so it waits for that.
                if is_bare and spare_bare:
                    self._opening[task] = job
                else:
                    self._ready.append(job)
                return job, task
        return None

    def note(self, job: Job, task: Task, result: Played | BaseException) -> None:
        """Follow up a result that the job has already taken."""
        if job.failure or job.has_data:
            self.bare.discard(job.track)
        was_opening = self._opening.pop(task, None)
        if isinstance(result, BaseException):
            return
        if not task.stretches:
            self._ready.appendleft(job)
        elif was_opening:
            trials = max(1, sum(tally.trials for tally in result.tallies))
            is_slow = job.has_data and result.seconds / trials * FIRST_BATCH > _SLOW_SECONDS
            (self._slow if is_slow else self._ready).append(job)
