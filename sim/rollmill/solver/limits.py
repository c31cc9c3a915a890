"""The ways in which solving ends early: an obstacle, the budget, or a short cut that fails."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

# A step is roughly a microsecond's work, reckoned and never timed.
STEPS = 4_000_000
MOST_STATES = 1_000_000
# Only for work that steps cannot see, such as a long call into NumPy.
_CPU_SECONDS = 9
_STEPS_BETWEEN_POLLS = 250
TOO_MANY = "too many states"
TOO_SLOW = "the game is too slow to follow"


class Obstacle(BaseException):
    """Why there is no exact answer. No Exception, so that library code cannot swallow it."""


class Exhausted(Obstacle):
    pass


class Stopped(Obstacle):
    pass


class Mistake(Obstacle):
    """A step raised, through a fault of the game's or of a short cut's."""


class Retry(BaseException):
    """An assumption has been withdrawn."""


@dataclass
class Assumptions:
    """What is taken on trust. It only ever weakens, so retries come to an end."""

    # Variables seen to hold something that can change, and those where mere reading may do so.
    mutable: set[str] = field(default_factory=set)
    touchy: set[str] = field(default_factory=set)
    # Variables that share an object, and so are stored as one.
    ties: set[tuple[str, str]] = field(default_factory=set)
    # Variables whose `+=` is not on whole numbers, and so depends on order.
    inexact_sums: set[str] = field(default_factory=set)
    regrouped_sums: bool = True
    repeats: bool = True
    views: bool = True
    symmetry: bool = True
    lazy_shuffles: bool = True
    # Whether a pack is done with once a hand has been dealt from it.
    one_hand: bool = True
    # Whether each place in a shuffled list is read once at most.
    forgetful: bool = True

    def withdraw(self, *names: str) -> None:
        """Start again without these short cuts, unless they are all gone already."""
        if any(getattr(self, name) for name in names):
            for name in names:
                setattr(self, name, False)
            # The program may now be written otherwise, with other names for its variables.
            self.mutable, self.touchy, self.ties, self.inexact_sums = set(), set(), set(), set()
            raise Retry


class Budget:
    def __init__(self, stopped: Callable[[], bool]) -> None:
        self.spent = 0
        self.limit = STEPS
        self._stopped = stopped
        self._next_poll = 0
        self._deadline = time.thread_time() + _CPU_SECONDS

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent >= self._next_poll:
            self._next_poll = self.spent + _STEPS_BETWEEN_POLLS
            if self._stopped():
                raise Stopped("stopped")
            if time.thread_time() > self._deadline:
                raise Stopped(TOO_SLOW)
            if self.spent > self.limit:
                raise Exhausted(TOO_MANY)

    def foresee(self, steps: float) -> None:
        """Give up now on work that will not fit."""
        if steps > self.left:
            raise Exhausted(TOO_MANY)

    def pacing(self, jobs: Collection[T]) -> Iterator[T]:
        """Yield jobs, giving up once their rate shows the rest to be far beyond the budget."""
        checkpoint, before = 8, self.spent
        for done, job in enumerate(jobs):
            if done == checkpoint:
                # The first jobs fill caches for the others, so only the latest half is a guide.
                if done > 8 and self.spent - before > STEPS // 100:
                    self.foresee((self.spent - before) * 2 / done * (len(jobs) - done) / 5)
                checkpoint, before = 2 * done, self.spent
            yield job
