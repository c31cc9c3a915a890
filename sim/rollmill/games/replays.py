"""What playing one trial again shows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from rollmill.sampling.streams import Stream


class Drawn(NamedTuple):
    """One draw of an own game, or one column of a built-in game's record."""

    # The call, as `dice(2, 6)`, or the column's name.
    draw: str
    # Ready for JSON.
    value: Any
    file: str | None = None
    line: int | None = None


# Text is what the game printed.
Event: TypeAlias = Drawn | str


class Ending(NamedTuple):
    # Each metric's value, ready for JSON. None if the trial was not counted, or failed.
    result: dict[str, Any] | None
    error: str | None = None
    # How many draws came after the last that was shown.
    left_out: int = 0


class Replayer(ABC):
    """A setup with a stream for each trial, which can show that trial's draws as they happen."""

    @abstractmethod
    def replay(self, stream: Stream, show: Callable[[Event], None]) -> Ending:
        """Play the stream's first trial."""
