"""Noticing a claim that is right for a variant of its game, such as a lottery of one round."""

from fractions import Fraction

from rollmill.config.model import CHANCE, Claim, Question
from rollmill.games.model import Setup

# Published odds are rounded loosely: one operator gives 1 in 9.23 as 1 in 9.3.
_ROUGH = Fraction(1, 100)


def variant_hint(claim: Claim, setup: Setup) -> str | None:
    """Return what to tell the user if the claim is refuted, where it fits a variant."""
    for setting, variant in setup.variants().items():
        figure = _exact_figure(claim.question, variant)
        if figure is None or claim.sample:
            continue
        truth = figure * claim.times
        claimed = [reading.figure for reading in claim.readings if not reading.doubtful]
        if any(each.low <= truth <= each.high for each in claimed):
            return f"it holds with {setting}"
        if any(abs(each.value - truth) <= _ROUGH * truth for each in claimed):
            return f"it is within 1% of the figure with {setting}"
    return None


def _exact_figure(question: Question, setup: Setup) -> Fraction | None:
    metric = next((each for each in setup.metrics if each.name == question.metric), None)
    if metric is None or question.derived or question.kind not in (CHANCE, "mean"):
        return None
    chances = setup.solve().distributions[metric.name].chances
    total = Fraction(0)
    for outcome, number in zip(metric.outcomes, metric.numbers, strict=True):
        value = question.condition.holds(outcome, number) if question.condition else number
        total += Fraction(chances.get(outcome, 0)) * (value or 0)
    return total
