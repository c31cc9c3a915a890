"""The loop that keeps workers busy, takes cells in turn and saves as it goes."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from queue import Empty

from rollmill._errors import RunError
from rollmill.config.deadline import Deadline
from rollmill.config.model import MOST_TRIALS
from rollmill.runs.jobs import Job
from rollmill.runs.ledger import Track
from rollmill.runs.readying import Readying
from rollmill.runs.tasks import Played, Scheduler, Task
from rollmill.runs.turns import Turns

_SAVE_SECONDS = 2.0
# A folder so large that saving it is slow is saved less often, to keep to this share of the time.
_SAVING_SHARE = 0.1
_POLL_SECONDS = 0.05
_TASK_SECONDS = 0.06
_PROGRESS_SECONDS = 0.25
# The part of a time limit that the cells' first tasks are sized to take.
_OPENING_SHARE = 0.6


@dataclass(frozen=True)
class Progress:
    trials: int
    seconds: float
    cells_done: int
    cells: int
    # None while only `precision` can end the run, or nothing has been played.
    seconds_left: float | None
    # Trials a second of late. None while cells are still being compiled.
    rate: float | None = None
    has_workers: bool = True


@dataclass
class Control:
    """How a caller follows and ends a run."""

    started: float = field(default_factory=time.monotonic)
    stop: threading.Event = field(default_factory=threading.Event)
    # Set once there may be work to save, so that a stop must be waited for.
    playing: bool = False
    show: Callable[[Progress], None] | None = None


class RunEngine:
    def __init__(
        self,
        scheduler: Scheduler,
        control: Control,
        deadline: Deadline,
        save: Callable[[], None],
        after_saving: Callable[[], None],
    ) -> None:
        self.scheduler, self.control, self.save = scheduler, control, save
        self.deadline, self.after_saving = deadline, after_saving
        # Whether play was cut short, which closes the scheduler.
        self.ended = False
        self.trials = 0
        # Each cell's trials a second on one core, in its latest full task.
        self.rates: dict[str, float] = {}
        # Work done, in full batches, which take about as long in every cell.
        self.batches = 0.0
        self.began = self.shown = time.monotonic()
        self._next_save = self.began + _SAVE_SECONDS
        # The time, batches and trials when the latest cell gave its first result.
        self.warmed_up = self.began, 0.0, 0
        self._started: set[Track] = set()

    def play(self, jobs: list[Job]) -> None:
        """Return when every job is done or has failed, time is up, or a stop is asked for."""
        by_track, turns = {job.track: job for job in jobs}, Turns(jobs)
        seconds = self.deadline.seconds
        opening = _OPENING_SHARE * seconds / len(turns.bare) if seconds and turns.bare else None
        in_readying = in_play = 0
        with closing(Readying(self.scheduler, turns.games)) as readying:
            while (turns or in_readying or in_play) and not self._must_end(turns):
                while turns.unready and in_readying < 2 * self.scheduler.readied_at_once:
                    readying.begin(turns.unready.popleft(), opening)
                    in_readying += 1
                while in_play < self.scheduler.capacity and (turn := self._next_turn(turns)):
                    self.scheduler.submit(turn[1], turn[0].setup)
                    in_play += 1
                with suppress(Empty):
                    timeout = _POLL_SECONDS if in_readying or in_play else 0
                    task, result = self._take_result(by_track, timeout)
                    turns.note(by_track[task.track], task, result)
                    in_play -= bool(task.stretches)
                    in_readying -= not task.stretches
                if not (turns.unready or in_readying):
                    readying.end_compilers()
                self._save_and_show(jobs)
        if turns or in_readying or in_play:
            self._drain(by_track)
            if not (self.trials or self.scheduler.has_workers or self.control.stop.is_set()):
                raise RunError(
                    "time is up, and the cluster had no worker to play anything; "
                    "start one with dask worker, and run the same command again"
                )

    def _must_end(self, turns: Turns) -> bool:
        """Once time is up, only cells that have no data are waited for, and only briefly."""
        expects_first_trials = turns.bare and self.scheduler.has_workers
        is_late = self.deadline.is_past_grace if expects_first_trials else self.deadline.has_passed
        return self.control.stop.is_set() or is_late()

    def _next_turn(self, turns: Turns) -> tuple[Job, Task] | None:
        is_late = self.deadline.has_passed()
        spare_bare = is_late or (self.deadline.is_set and not self.deadline.is_half_gone())
        return turns.next_task(self._batches_per_task, is_late, spare_bare)

    def _batches_per_task(self, job: Job) -> int:
        """Quick batches are bundled, so that workers seldom wait for this thread or for a save."""
        rate = self.rates.get(job.track.cell, 0)
        fitting = int(_TASK_SECONDS * rate / job.setup.batch_trials)
        return max(self.scheduler.batches_per_task, fitting)

    def _take_result(
        self, jobs: dict[Track, Job], timeout: float
    ) -> tuple[Task, Played | BaseException]:
        task, result = self.scheduler.finished.get(timeout=timeout)
        if task is None:
            raise RunError(str(result))
        job = jobs[task.track]
        if isinstance(result, BaseException):
            job.failure = job.failure or result
        elif task.stretches:
            job.add(task, result.tallies)
            job.setup.notes = result.notes or job.setup.notes
            self._measure(job, result)
        return task, result

    def _measure(self, job: Job, result: Played) -> None:
        trials = sum(tally.trials for tally in result.tallies)
        if trials >= job.setup.batch_trials and result.seconds:
            self.rates[job.track.cell] = trials / result.seconds
        self.trials += trials
        self.batches += trials / job.setup.batch_trials
        # First results wait for compilation, which says nothing of the rate or the time left.
        if job.track not in self._started:
            self._started.add(job.track)
            self.warmed_up = time.monotonic(), self.batches, self.trials

    def _drain(self, jobs: dict[Track, Job]) -> None:
        self.ended = True
        self.scheduler.close()
        with suppress(Empty, RunError):
            while True:
                self._take_result(jobs, 0)

    def _save_and_show(self, jobs: list[Job]) -> None:
        now = time.monotonic()
        if now > self._next_save:
            self.save()
            self._next_save = now + max(_SAVE_SECONDS, (time.monotonic() - now) / _SAVING_SHARE)
            self.after_saving()
        if self.control.show and now - self.shown > _PROGRESS_SECONDS + len(jobs) / 5000:
            self.shown = now
            self.control.show(self._progress(jobs, now))

    def _progress(self, jobs: list[Job], now: float) -> Progress:
        left = [0 if job.failure else job.trials_left() for job in jobs]
        seconds_left = self.deadline.seconds_left()
        since, batches, trials = self.warmed_up
        endless = any(
            goal.limit == MOST_TRIALS and goal.is_enough for job in jobs for goal in job.goals
        )
        if self.batches > batches + 2 and not endless:
            # A cell that has not started is taken to be like those that have.
            usual = self.trials / self.batches
            work = sum(
                each / (job.setup.batch_trials if job.track in self._started else usual)
                for each, job in zip(left, jobs, strict=True)
            )
            seconds_left = min(seconds_left, work * (now - since) / (self.batches - batches))
        known = None if math.isinf(seconds_left) else max(0.0, seconds_left)
        cold = any(
            each and job.track not in self._started for each, job in zip(left, jobs, strict=True)
        )
        warm = not cold and self.trials > trials and now > since
        rate = (self.trials - trials) / (now - since) if warm else None
        # A cell that a sweep lists twice is played once, but the user counts it twice.
        done = sum(len(job.goals) if job.failure else job.goals_reached() for job in jobs)
        cells = sum(len(job.goals) for job in jobs)
        staffed = self.scheduler.has_workers
        return Progress(self.trials, now - self.began, done, cells, known, rate, staffed)
