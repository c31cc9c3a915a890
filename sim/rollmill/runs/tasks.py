"""The work that a scheduler hands out."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from queue import SimpleQueue
from typing import NamedTuple
from weakref import WeakSet

from rollmill.config.derived import Derived
from rollmill.games.model import Setup
from rollmill.games.tallies import Counts, Tally
from rollmill.runs.batches import batch_start, owned_batches
from rollmill.runs.derived import play_derived
from rollmill.runs.ledger import Track

# From a batch boundary to a later position.
Stretch = tuple[int, int]
_compiled: WeakSet[Setup] = WeakSet()


class Played(NamedTuple):
    # One for each stretch.
    tallies: list[Tally]
    seconds: float
    # Compiling can add to them, and it happens where the task is played.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    track: Track
    stretches: tuple[Stretch, ...]
    derived: tuple[Derived, ...] = ()

    def play(self, setup: Setup) -> Played:
        seed, cell, shard = self.track
        if setup not in _compiled:
            setup.compile()
            _compiled.add(setup)
        tallies, began = [], time.perf_counter()
        for start, end in self.stretches:
            tally: Tally = Counts()
            for batch, trials in owned_batches(cell, shard, setup.batch_trials, start, end):
                first = batch_start(batch, setup.batch_trials)
                stream = setup.stream(seed, cell, batch, first)
                tally += play_derived(setup, self.derived, stream, trials)
            tallies.append(tally)
        return Played(tallies, time.perf_counter() - began, setup.notes)


class Scheduler(ABC):
    # How many tasks to keep under way, and the most full batches to put in each.
    capacity: int
    batches_per_task: int
    has_workers = True
    # Whether tasks are played in this process, and how many cells it gets ready side by side.
    is_local = False
    readied_at_once = 1

    def __init__(self) -> None:
        # Each task with its result or its failure. With no task, the scheduler itself failed.
        self.finished: SimpleQueue[tuple[Task | None, Played | BaseException]] = SimpleQueue()

    @abstractmethod
    def submit(self, task: Task, setup: Setup) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Drop waiting tasks, and give running ones a moment to finish."""
