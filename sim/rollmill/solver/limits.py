"""The ways in which solving ends early: an obstacle, the budget, or the game's own error.

None of them is an `Exception`, so that neither a library nor the game can swallow one.
"""

import math

_HOPELESS_SECONDS = 6 * 3600
# A forecast is rough, and each engine gets only a part of the time.
_MARGIN = 4


class Obstacle(BaseException):
    """There is no exact answer. The text gives the reason, in a few words for the user."""


class Stopped(Obstacle):
    """Ctrl-C or a run's time limit ended the work, which says nothing about the game."""


class Mistake(Obstacle):
    """A trial can fail. The text names the error and its line."""


class TooLarge(Obstacle):
    def __str__(self) -> str:
        return "its numbers grow too large"


class Exhausted(Obstacle):
    """The budget ran out. On its way up, those who know more add the cause and a forecast."""

    def __init__(
        self,
        culprit: str | None = None,
        seconds_needed: float | None = None,
        of_memory: bool = False,
    ) -> None:
        super().__init__()
        self.culprit, self.seconds_needed, self.of_memory = culprit, seconds_needed, of_memory
        self._cases = 0.0
        # Whether the forecast is for only a part of the work.
        self.is_partial = False

    def __reduce__(self) -> tuple[object, ...]:
        return Exhausted, (), vars(self)

    def blame(self, culprit: str, cases: float) -> None:
        """Name a variable or a draw as the cause, unless one with more cases has been named.

        The number of cases goes in place of `{}`.
        """
        if cases > max(self._cases, 1):
            shown = f"{int(cases):,}" if cases < 1e12 else f"{min(cases, 1e300):.0e}"
            self.culprit, self._cases = culprit.replace("{}", f"{shown} or more"), cases

    def forecast(self, seconds: float) -> None:
        """Note that the whole work would take about this long."""
        self.seconds_needed, self.is_partial = max(seconds, self.seconds_needed or 0), False

    def __str__(self) -> str:
        cause = f": {self.culprit}" if self.culprit else ""
        return f"too many states{cause}; {self.advice()}"

    def advice(self) -> str:
        needed = self.seconds_needed
        if needed is not None and needed > _HOPELESS_SECONDS:
            return "a larger --solve is unlikely to help"
        if self.of_memory:
            return "memory ran out, so a larger --solve will not help without --solve-memory"
        if needed is None:
            return "a larger --solve may do"
        if self.is_partial:
            return f"it needs --solve {_round_time(needed)} at the least, and maybe far more"
        return f"--solve {_round_time(_MARGIN * needed)} is likely to do"


def _round_time(seconds: float) -> str:
    for unit, length in (("h", 3600), ("m", 60)):
        if seconds > length * 0.75:
            return f"{math.ceil(seconds / length)}{unit}"
    return f"{10 * math.ceil(seconds / 10) + 10}s"
