"""How much time and memory an exact answer may take, and the running account of both."""

import gc
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from rollmill.solver.limits import Exhausted, Stopped

Job = TypeVar("Job")

# Work that is still to come is reckoned in steps, of roughly a microsecond each.
STEPS_A_SECOND = 1_000_000
_STEPS_BETWEEN_CHECKS = 250
# No process grows faster, so its memory need not be weighed again until it could have run out.
_MOST_BYTES_A_SECOND = 10**10
# The rest is kept for the interpreter and its libraries, and for a table that doubles in size.
_USABLE_MEMORY = 0.7
# Of the memory allowed, a share that is not worth a garbage collection.
_LITTLE_MEMORY = 0.02
# A rate that was measured over fewer steps is no guide.
_FAIR_SAMPLE = 40_000


@dataclass(frozen=True)
class Allowance:
    """What one cell's exact answer may take. With no seconds, it is skipped.

    The seconds are the processor's, so that a busy machine gets the same answers as an idle one.

    >>> Allowance(seconds=60).covers(Allowance())
    True
    """

    seconds: float = 10.0
    memory: int = 10**9
    # For an optimal strategy, which a run cannot do without. It is `seconds` where the user set
    # any.
    strategy_seconds: float = 60.0

    def scaled_steps(self, by_default: int) -> int:
        """Scale a count of steps that fits the default time, for a solver that reckons ahead."""
        return int(by_default * self.seconds / Allowance.seconds)

    def scaled_entries(self, by_default: int) -> int:
        """Scale the size of a table that fits the default memory."""
        return by_default * self.memory // Allowance.memory

    def covers(self, other: "Allowance") -> bool:
        return self.seconds >= other.seconds and self.memory >= other.memory


class Budget:
    """Spends an allowance. It must be made on the thread that does the work."""

    def __init__(
        self, allowance: Allowance | None = None, stopped: Callable[[], bool] = bool
    ) -> None:
        import psutil

        self.allowance = allowance or Allowance()
        # In steps. Choices between methods go by this and not by the clock, so that they repeat.
        self.spent = 0
        self.stopped, self._process = stopped, psutil.Process()
        self._next_check, self._refunded = 0, 0.0
        self._began = self._clock()
        self._deadline = self._began + self.allowance.seconds
        self._ceiling = self._resident() + int(self.allowance.memory * _USABLE_MEMORY)
        self.reserve(0)

    @property
    def seconds_used(self) -> float:
        return self._clock() - self._began

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._clock()

    @property
    def steps_left(self) -> int:
        return int(self.seconds_left * STEPS_A_SECOND)

    @property
    def memory_left(self) -> int:
        """In bytes. What is used is measured by the growth of the whole process."""
        return self._ceiling - self._resident()

    def _clock(self) -> float:
        return time.thread_time() - self._refunded

    def _resident(self) -> int:
        return int(self._process.memory_info().rss)

    def check(self) -> None:
        """Raise `Stopped` if asked to stop, or `Exhausted` if time or memory has run out."""
        if self.stopped():
            raise Stopped("it was stopped")
        now = self._clock()
        if now > self._deadline:
            raise Exhausted
        if now > self._next_weighing:
            self.reserve(0)

    def reserve(self, size: int) -> None:
        """Give up now unless this many more bytes fit."""
        if size > (left := self.memory_left):
            raise Exhausted(of_memory=True)
        self._next_weighing = self._clock() + max(0.002, (left - size) / _MOST_BYTES_A_SECOND)

    def refund(self, seconds: float) -> None:
        """Give back time that went on something other than this game."""
        self._refunded += seconds
        self._next_weighing -= seconds

    def reclaim(self) -> None:
        """Free the states of work that was given up, so that it cannot starve the next work."""
        little = int(self.allowance.memory * _LITTLE_MEMORY)
        if self.memory_left < self.allowance.memory * _USABLE_MEMORY - little:
            # This takes time for every object in the process, which is not the game's doing.
            began = self._clock()
            gc.collect()
            self.refund(self._clock() - began)
            # Memory that is freed may stay with the process, where the next work will reuse it.
            self._ceiling = max(self._ceiling, self._resident() + little)

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent >= self._next_check:
            self._next_check = self.spent + _STEPS_BETWEEN_CHECKS
            self.check()

    def foresee(self, steps: float) -> None:
        """Give up now on work that will not fit."""
        if steps > _STEPS_BETWEEN_CHECKS and steps > self.steps_left:
            needed = min(steps, 1e300) / STEPS_A_SECOND
            raise Exhausted(seconds_needed=self.seconds_used + needed)

    @contextmanager
    def portion(self, share: float) -> Iterator[None]:
        """Let the work inside take only this share of the time that is left."""
        deadline = self._deadline
        self._deadline -= max(0.0, self.seconds_left) * (1 - share)
        try:
            yield
        finally:
            self._deadline = deadline

    def pacing(self, jobs: Collection[Job]) -> Iterator[Job]:
        """Yield jobs, giving up once their rate shows the rest to be far beyond the budget."""
        checkpoint, before = 8, self.spent
        for done, job in enumerate(jobs):
            if done == checkpoint:
                # The first jobs fill caches for the others, so only the latest half is a guide.
                if done > 8 and self.spent - before > _FAIR_SAMPLE:
                    self.foresee_roughly((self.spent - before) * 2 / done * (len(jobs) - done), 5)
                checkpoint, before = 2 * done, self.spent
            yield job

    def foresee_roughly(self, steps: float, error: float) -> None:
        """Give up now on work that would not fit, even if it were `error` times less."""
        if steps / error > self.steps_left:
            self.foresee(steps)
