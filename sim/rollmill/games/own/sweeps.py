"""What the cells of one experiment learn about their code, so that later cells need less work."""

from rollmill.games.metrics import Metric
from rollmill.games.own.program import Code
from rollmill.games.own.returns import RESULT, metric_named

# So many cells are examined while the config is read, to show a mistake before a run starts.
_EARLY_CELLS = 4
# The nanoseconds that a probe takes besides its trials, and that all of a sweep's should take.
_PROBE_COST, _MOST_COST = 2e6, 1e8


class Sweep:
    def __init__(self, code: Code) -> None:
        self.code = code
        # Of the last cell that was probed.
        self.metrics: tuple[Metric, ...] = (Metric.undeclared(RESULT),)
        # As the first cell that needed to know found it.
        self.is_compiled: bool | None = None
        self._cells = 0
        self._seen: set[tuple[Metric, ...]] = set()
        self._trial_cost = self._spent = 0.0

    def next_is_early(self) -> bool:
        self._cells += 1
        return self._cells <= _EARLY_CELLS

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
