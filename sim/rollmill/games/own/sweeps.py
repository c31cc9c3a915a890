"""What the cells of one experiment learn about their code, so that later cells need less work."""

from typing import Any

from rollmill.games.metrics import Metric
from rollmill.games.own.program import Code
from rollmill.games.own.returns import RESULT, metric_named

# So many cells are examined while the config is read, to show a mistake before a run starts.
_EARLY_CELLS = 4
# The nanoseconds that a probe takes besides its trials, and that all of a sweep's should take.
_PROBE_COST, _MOST_COST = 2e6, 1e8
# A sweep of at least this many cells shares a kernel, which takes numbers below this size.
_FEWEST_SHARING, _LARGEST_VARYING = 3, 2**60


class Sweep:
    def __init__(self, code: Code) -> None:
        self.code = code
        # Of the last cell that was probed.
        self.metrics: tuple[Metric, ...] = (Metric.undeclared(RESULT),)
        # As the first cell that needed to know found it.
        self.is_compiled: bool | None = None
        self._cells = 0
        # By a parameter's name and the type of its value, the least and the most that it is.
        self._ranges: dict[tuple[str, type], tuple[Any, Any]] = {}
        self._seen: set[tuple[Metric, ...]] = set()
        self._trial_cost = self._spent = 0.0

    def next_is_early(self) -> bool:
        self._cells += 1
        return self._cells <= _EARLY_CELLS

    def widen(self, arguments: dict[str, Any]) -> None:
        for name, value in _numbers_among(arguments).items():
            ends = (*self._ranges.get((name, type(value)), ()), value)
            self._ranges[name, type(value)] = min(ends), max(ends)

    def varying(self, arguments: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Return the ranges of those of a cell's numbers that a shared kernel should take."""
        numbers = _numbers_among(arguments) if self._cells >= _FEWEST_SHARING else {}
        ranges = {name: self._ranges[name, type(value)] for name, value in numbers.items()}
        return {name: (least, most) for name, (least, most) in ranges.items() if least < most}

    def note(self, metrics: tuple[Metric, ...], trial_cost: float | None) -> None:
        """Take in what a probe found."""
        self.metrics, self._trial_cost = metrics, trial_cost or self._trial_cost
        self._seen.add(metrics)
        self._spent += _PROBE_COST + self._trial_cost

    def lends_metrics(self) -> bool:
        """Tell whether a cell may wait for its turn to be probed, and take these metrics for now.

        That needs the code to leave no doubt of their names, and all cells so far to agree.
        """
        if self._spent < _MOST_COST or len(self._seen) > 1 or self.code.decisions:
            return False
        shapes = self.code.returned_keys or {(RESULT,)}
        if len(shapes) > 1 or not all(type(key) is str for keys in shapes for key in keys):
            return False
        return [each.name for each in self.metrics] == list(map(metric_named, *shapes))


def _numbers_among(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in arguments.items()
        if type(value) in (int, float, bool) and abs(value) < _LARGEST_VARYING
    }
