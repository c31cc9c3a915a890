"""A question's exact answer, with no trials."""

from collections.abc import Sequence

from rollmill.analysis.answers import Sides, estimator_for
from rollmill.analysis.cell_evidence import CellEvidence
from rollmill.analysis.statistics import Deviation
from rollmill.config.model import Question
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Probability, Solution
from rollmill.games.tallies import Counts

# A chance is too rough to go by if the tail that was cut off could change it by more than this.
_ROUGH = 1e-15


def exact_value_in(
    metrics: Sequence[Metric], solution: Solution, question: Question
) -> Probability | None:
    """For a deviation, return the variance, since only that is a fraction."""
    estimator = estimator_for(question, Sides(CellEvidence(metrics, solution, Counts())))
    if estimator is None or (value := estimator.exact()) is None:
        return None
    if question.condition and estimator.seen.dropped > _ROUGH * value:
        return None
    if isinstance(estimator, Deviation) and (variance := estimator.exact_variance()) is not None:
        return variance if estimator.seen.is_rational else float(variance)
    return value
