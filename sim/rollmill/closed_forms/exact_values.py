"""A question's exact answer, with no trials."""

from collections.abc import Sequence

from rollmill.analysis.answers import Sides, estimator_for
from rollmill.analysis.evidence import Counted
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
    exact = solution.distributions
    evidence = {each.name: Counted(each, exact.get(each.name), Counts()) for each in metrics}
    estimator = estimator_for(question, Sides(evidence))
    value = estimator.exact() if estimator else None
    if value is None or (question.condition and evidence[question.metric].dropped > _ROUGH * value):
        return None
    if isinstance(estimator, Deviation):
        variance = estimator.seen.exact_moments[1]
        return variance if estimator.seen.is_rational else float(variance)
    return value
