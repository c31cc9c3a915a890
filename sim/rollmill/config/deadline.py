"""A run's time limit, which holds from the moment that it starts loading the user's files."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from rollmill._errors import RunError
from rollmill.usercode.patience import StoppedError, supervised

Result = TypeVar("Result")

# How long past its time a run waits for a cell's first trials, for exact answers and for records.
_GRACE_SECONDS = 3.5


class Deadline(NamedTuple):
    # As `time.monotonic` gives it.
    started: float
    seconds: float | None

    @property
    def is_set(self) -> bool:
        return bool(self.seconds)

    def seconds_left(self) -> float:
        return self.started + self.seconds - time.monotonic() if self.seconds else math.inf

    def is_half_gone(self) -> bool:
        return self.seconds_left() < (self.seconds or 0) / 2

    def has_passed(self) -> bool:
        return self.seconds_left() < 0

    def is_past_grace(self) -> bool:
        return self.seconds_left() < -_GRACE_SECONDS

    def limit_loading(self, load: Callable[[], Result]) -> Result:
        """Return what `load` does, but leave it if the time and its grace run out first."""
        if not self.is_set:
            return load()
        try:
            return supervised(load, self.is_past_grace)
        except StoppedError:
            raise RunError(
                "time ran out while the games and strategies were still loading, so no cell got a "
                "trial and nothing was written. Give the run more time, or fewer cells; if a file "
                'plays a long loop when imported, put that under if __name__ == "__main__":'
            ) from None
