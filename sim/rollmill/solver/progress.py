"""Saying now and then how far a long search has come."""

import logging

from rollmill.solver.budget import Budget

_FIRST_SECONDS, _LONGEST_GAP_SECONDS = 2.0, 60.0
_log = logging.getLogger("rollmill")


class ProgressLog:
    """Work that ends within a few seconds says nothing."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._due = budget, budget.seconds_used + _FIRST_SECONDS

    def report(self, words: str) -> None:
        seconds = self._budget.seconds_used
        if seconds >= self._due:
            self._due = seconds + min(seconds, _LONGEST_GAP_SECONDS)
            _log.info("solving, %.0f s: %s", seconds, words)
