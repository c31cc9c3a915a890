"""Warnings about questions that read well, but do not fit the outcomes that turned up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rollmill.analysis.binned import Binned
from rollmill.analysis.evidence import Evidence
from rollmill.config.conditions import Compared, OutcomeIn, simple_parts
from rollmill.config.derived import Meets
from rollmill.config.model import DUEL, Entry, Question
from rollmill.config.outcomes import number_typed
from rollmill.games.metrics import YES_NO, Metric
from rollmill.parsing.names import quoted, suggestion
from rollmill.parsing.numbers import plain_number

# How near an outcome is to a number, relatively, if only floats' or a user's rounding parts them.
_FLOAT_ERROR, _ROUNDED = 1e-12, 0.02


def doubts_about(cells: Sequence[tuple[Entry, Mapping[str, Evidence]]]) -> list[str]:
    doubts: dict[str, None] = {}
    found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    named: dict[tuple[str, str, str], None] = {}
    for entry, evidence in cells:
        claimed = (claim.question for claim in entry.claims)
        watched = (each for each in entry.headlines if each.condition)
        asked = (*entry.questions, *watched, *claimed)
        for question in (part for each in asked for part in _parts_about_one_metric(each)):
            seen = evidence[question.metric]
            metric = (seen.unbinned if isinstance(seen, Binned) else seen).metric
            doubts |= dict.fromkeys(_about_rounding(question, metric))
            if metric.declared or not metric.outcomes:
                continue
            found[entry.experiment, metric.name] |= dict.fromkeys(metric.outcomes)
            for outcome in _texts_named(question, metric):
                named[entry.experiment, metric.name, outcome] = None
            doubts |= dict.fromkeys(_about_numbers(question, metric))
    for experiment, name, outcome in named:
        if outcome not in (known := found[experiment, name]):
            doubt = f"no trial gave {quoted(outcome)} as {quoted(name)}, so its chance shows as 0"
            doubts[f"experiment {quoted(experiment)}: {doubt}. {suggestion(outcome, known)}"] = None
    return list(doubts)


def _parts_about_one_metric(question: Question) -> Iterator[Question]:
    if question.derived is None:
        yield question
    second_readings = (
        [OutcomeIn((name,)) for name in question.derived.metrics] if question.derived else []
    )
    for term in question.derived.terms if question.derived else ():
        # In `a == b`, that the outcome is the text "b" is only a second reading.
        if isinstance(term, Meets) and term.condition not in second_readings:
            yield replace(question, metric=term.metric, condition=term.condition, derived=None)


def _texts_named(question: Question, metric: Metric) -> Iterator[str]:
    """A number that never turned up is only worth a warning where no outcome is a number."""
    numberless = all(number is None for number in metric.numbers)
    numberless &= not (metric.has_booleans and metric.outcomes == YES_NO)
    for part in simple_parts(question.condition):
        if isinstance(part, OutcomeIn):
            named = (each for each in part.outcomes if not (metric.has_booleans and each in YES_NO))
            yield from (each for each in named if numberless or number_typed(each) is None)
        elif numberless and part.sign == "==":
            yield str(plain_number(part.bound))


def _about_rounding(question: Question, metric: Metric) -> Iterator[str]:
    """Notice `== 0.33` for a third, and `<= 0.3` for the float that 0.1 + 0.2 gives."""
    for part in simple_parts(question.condition):
        if not isinstance(part, Compared) or abs(part.bound) > 2**53:
            continue
        pairs = zip(metric.numbers, metric.outcomes, strict=True)
        others = [
            (abs(float(number - part.bound)), name)
            for number, name in pairs
            if number is not None and number.denominator > 1 and number != part.bound
        ]
        if not others:
            continue
        (gap, name), size = min(others), abs(float(part.bound))
        if gap <= _FLOAT_ERROR * (size or 1e-3) and not metric.declared:
            yield (
                f"{question.expression} treats {name} and {plain_number(part.bound)} as "
                "different numbers; if they mean the same, round the value in the game"
            )
        elif part.sign == "==" and gap <= _ROUNDED * size and part.bound not in metric.numbers:
            yield (
                f"{question.expression}: no outcome is exactly {plain_number(part.bound)}. "
                f"Did you mean {name}?"
            )


def _about_numbers(question: Question, metric: Metric) -> Iterator[str]:
    texts = [name for name in metric.outcomes if metric.number(name) is None]
    if not texts:
        return
    orders = any(
        isinstance(part, Compared) and part.sign != "=="
        for part in simple_parts(question.condition)
    )
    orders &= not (metric.has_booleans and metric.outcomes == YES_NO)
    if orders and (texts == list(metric.outcomes) or not metric.is_ordered_by_number):
        yield f"{question.expression} compares numbers, but {quoted(texts[0])} is text"
    if not question.condition and not (question.kind == DUEL and metric.outcomes == YES_NO):
        yield f"{question.expression} has no answer: the outcome {quoted(texts[0])} is no number"
