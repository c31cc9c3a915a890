"""The evidence on each of a cell's metrics, and on those that its questions derive from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rollmill.analysis.binned import Binned
from rollmill.analysis.bins import Bins
from rollmill.analysis.booleans import booleans_as_numbers
from rollmill.analysis.evidence import Counted, Evidence, Weighted
from rollmill.config.derived import Derived, bounds_of
from rollmill.config.evaluation import FAULTS
from rollmill.config.model import Entry, Question
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Solution
from rollmill.games.tallies import Counts, Replicates, Tally
from rollmill.runs.derived import derived_counts, derived_solution


class CellEvidence(Mapping[str, Evidence]):
    """By the name of the metric."""

    def __init__(
        self,
        metrics: Sequence[Metric],
        solution: Solution,
        tally: Tally,
        bounds: Mapping[str, Bounds] | None = None,
    ) -> None:
        solution, tally = booleans_as_numbers(metrics, solution, tally)
        self.metrics, self.solution, self.tally = metrics, solution, tally
        self._own: dict[str, Evidence] = {}
        for metric in metrics:
            known = [
                each[metric.name] for each in (solution.bounds, bounds or {}) if metric.name in each
            ]
            if known:
                metric = replace(metric, bounds=known[0] & known[-1])
            self._own[metric.name] = _evidence(metric, solution, tally)
            self._own[metric.name].solved_moments = solution.moments.get(metric.name)
        self._derived: dict[Derived, Evidence] = {}
        self._solutions: dict[Derived, Solution] = {}

    def __getitem__(self, metric: str) -> Evidence:
        return self._own[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)

    def about(self, question: Question) -> Evidence | None:
        """Return the evidence that answers a question, or None if the cell lacks a metric."""
        derived = question.derived
        if derived is None:
            return self._own.get(question.metric)
        if derived not in self._derived and self._own.keys() >= set(derived.metrics):
            counts = derived_counts(derived, self.metrics, self.tally) or Counts()
            solution = self.solution_of(derived)
            # A correlation's exact chances are of pairs, which are no outcomes.
            solution = Solution() if derived.paired else solution
            self._derived[derived] = _evidence(self._metric(derived), solution, counts)
        return self._derived.get(derived)

    def solution_of(self, derived: Derived) -> Solution:
        if derived not in self._solutions:
            self._solutions[derived] = derived_solution(derived, self.metrics, self.solution)
        return self._solutions[derived]

    def fault_in(self, derived: Derived) -> str | None:
        """Return why a derived metric has no value in some trials, whether played or possible."""
        seen = self._derived[derived].tally.seen(derived.name)
        exact = self.solution_of(derived).distributions.get(derived.name)
        return next(
            (each for each in FAULTS if each in seen or (exact and each in exact.chances)), None
        )

    def share_counted(self, question: Question | None) -> float:
        """Return the exact chance that a trial counts for a question, or 1 if it is not known."""
        own = self.solution_of(question.derived).condition if question and question.derived else 1
        return float((self.solution.condition or 1) * (own or 1))

    def ranges(self, derived: Derived) -> dict[str, Bounds]:
        return {name: self._own[name].range for name in derived.metrics}

    def _metric(self, derived: Derived) -> Metric:
        if derived.is_yes_no:
            return Metric.yes_no(derived.name)
        bounds = bounds_of(derived.value, self.ranges(derived))
        return replace(Metric.undeclared(derived.name), bounds=bounds)


def gather(entry: Entry, solution: Solution, tally: Tally) -> CellEvidence:
    if entry.cell.method != "plain" and not tally.trials:
        tally = Replicates()
    return CellEvidence(entry.cell.metrics, solution, tally, entry.bounds)


def _evidence(metric: Metric, solution: Solution, tally: Tally) -> Evidence:
    exact = solution.distributions.get(metric.name)
    if isinstance(tally, Counts):
        is_listed = (
            metric.declared or metric.textual or (exact and metric.name not in tally.histograms)
        )
        if not is_listed and (bins := Bins.of(tally, metric.name)):
            return Binned(metric, exact, tally, bins)
        return Counted(metric, exact, tally)
    return Weighted(metric, exact, tally)
