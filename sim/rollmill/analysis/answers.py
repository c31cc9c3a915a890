"""Answering a question, and setting the answer against the baseline's."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from rollmill.analysis.binned import Binned
from rollmill.analysis.binned_estimators import (
    BinnedChance,
    BinnedDuel,
    BinnedExtreme,
    BinnedQuantile,
)
from rollmill.analysis.cell_evidence import CellEvidence
from rollmill.analysis.correlations import Correlation
from rollmill.analysis.duels import Duel, strengths
from rollmill.analysis.estimators import ChanceEstimator, Estimator
from rollmill.analysis.evidence import Counted, Measure
from rollmill.analysis.intervals import TAIL
from rollmill.analysis.outcomes import EXACT_BOUND_TYPES, exact_columns, fraction_text
from rollmill.analysis.significance import verdict_of
from rollmill.analysis.statistics import Deviation, Extreme, Mean, Quantile, WeightedSum
from rollmill.analysis.table import Row
from rollmill.config.conditions import OutcomeIn
from rollmill.config.derived import factors_of, threshold_metric
from rollmill.config.model import CHANCE, DUEL, Question
from rollmill.config.questions import chance_of, statistic_of
from rollmill.games.metrics import YES_NO
from rollmill.parsing.names import quoted

ANSWER_TYPES = {
    **{"question": str, "expression": str, "trials": int, "counted": int, "estimate": float},
    **{"ci_low": float, "ci_high": float, "exact": float, "exact_fraction": str, "verdict": str},
    **{"difference": float, "difference_low": float, "difference_high": float},
    **{"exact_difference": float, "best": bool, "gap": float, "note": str},
    **EXACT_BOUND_TYPES,
}
_ROUNDING = 1e-14
NOT_PLAYED = "it was not asked when the saved trials were played; run the config to count it"
IN_A_BIN = (
    "its threshold lies inside a bin of the saved histogram, so its interval allows for the whole "
    "bin; to count it exactly, give this question to rollmill run"
)


class Sides(NamedTuple):
    """A cell's evidence by metric, and its baseline's."""

    own: CellEvidence
    baseline: CellEvidence | None = None
    # Whether the two are the same trials, as for the baseline itself or a strategy just like it.
    alike: bool = False


def estimator_for(question: Question, sides: Sides) -> Estimator | None:
    """Return None where the outcomes that turned up do not allow the question."""
    seen, derived = sides.own.about(question), question.derived
    if seen and is_void(question, sides.own):
        return None
    if seen and derived and derived.paired:
        return Correlation(seen, derived, sides.own)
    if isinstance(seen, Binned) and question.kind != DUEL:
        return _binned_estimator(question, seen, sides)
    if seen and question.condition:
        outcomes = seen.meeting(question.condition)
        return ChanceEstimator(seen, outcomes) if outcomes or seen.counts is not None else None
    if not isinstance(seen, Counted):
        return None
    if question.kind == DUEL:
        rival = sides.baseline and sides.baseline.about(question)
        if isinstance(rival, Counted) and strengths(seen.metric) and strengths(rival.metric):
            if not (isinstance(seen, Binned) or isinstance(rival, Binned)):
                return Duel(seen, rival, sides.alike)
            if all(side.counted and side.metric.values for side in (seen, rival)):
                return BinnedDuel(seen, rival, sides.alike)
        return None
    if question.kind == "mean" and (weighted_sum := _weighted_sum(question, seen, sides)):
        return weighted_sum
    if not seen.has_numbers:
        return None
    if question.share:
        return Quantile(seen, question.share)
    if question.kind in ("min", "max"):
        return Extreme(seen, greatest=question.kind == "max")
    return Mean(seen) if question.kind == "mean" else Deviation(seen)


def _binned_estimator(question: Question, seen: Binned, sides: Sides) -> Estimator | None:
    if question.condition:
        chance = BinnedChance(seen, question.condition)
        if chance.unsure and (derived := threshold_metric(question.metric, question.condition)):
            counted = sides.own.about(replace(question, derived=derived))
            if counted and counted.trials == seen.trials:
                return ChanceEstimator(counted, counted.meeting(OutcomeIn(YES_NO[:1])))
        return chance
    if seen.metric.values is None:
        return None
    if question.share:
        return BinnedQuantile(seen, question.share)
    if question.kind in ("min", "max"):
        return BinnedExtreme(seen, greatest=question.kind == "max")
    if question.kind == "mean":
        return _weighted_sum(question, seen.as_points, sides) or Mean(seen.as_points)
    return Deviation(seen.as_points)


def _weighted_sum(question: Question, seen: Counted, sides: Sides) -> WeightedSum | None:
    derived = question.derived
    if seen.exact or not derived or derived.given or not (factors := factors_of(derived.value)):
        return None
    parts = []
    for name in filter(None, factors):
        is_yes_no = sides.own[name].metric.outcomes == YES_NO
        alone = chance_of(name, YES_NO[:1]) if is_yes_no else statistic_of(name, "mean")
        if not (mean := estimator_for(alone, sides)) or mean.exact() is None:
            return None
        parts.append((factors[name], mean))
    return WeightedSum(seen, parts, factors.get(None, Fraction(0)))


def is_void(question: Question, cell: CellEvidence) -> bool:
    """Tell whether no number of trials would give a question an answer."""
    derived = question.derived
    return bool(derived and (cell.fault_in(derived) or cell.solution_of(derived).condition == 0))


def why_no_estimate(question: Question, cell: CellEvidence) -> str | None:
    """Return what stands in the way of a question about a derived metric."""
    seen, derived = cell.about(question), question.derived
    if not (seen and derived):
        return None
    if fault := cell.fault_in(derived):
        hits = seen.tally.seen(derived.name).get(fault)
        where = f"{hits:,} of {seen.counted:,} trials" if hits else "some trials that are possible"
        return f'it {fault} in {where}; leave those out with "given"'
    if cell.solution_of(derived).condition == 0:
        return "its condition can never be met"
    if cell.tally.trials and not seen.trials:
        return NOT_PLAYED
    if seen.trials and not seen.counted:
        return f"none of {seen.trials:,} trials met its condition"
    estimator = estimator_for(question, Sides(cell))
    if isinstance(estimator, Correlation) and estimator.exact() is None:
        is_known = seen.counted or estimator.distribution
        if is_known and estimator.estimate() is None:
            return "one of its two numbers is the same in every trial"
    return None


def how_to_bound(question: Question, cell: CellEvidence) -> str:
    """Say why trials cannot settle a figure that has no known range, and what would."""
    names = question.derived.metrics if question.derived else (question.metric,)
    unknown = [name for name in names if not cell[name].range.is_finite]
    if not unknown:
        return "no number of trials bounds it, since a trial too rare to turn up may be far larger"
    keys = (name if re.fullmatch(r"[\w-]+", name, re.ASCII) else quoted(name) for name in unknown)
    return (
        f"the range of {' and '.join(unknown)} is not known, so an outcome too rare to have turned "
        "up could move it by any amount; to settle it, give "
        f"bounds = {{ {', '.join(f'{key} = [least, most]' for key in keys)} }}"
    )


def answer(question: Question, sides: Sides, level: float) -> Row:
    seen = sides.own.about(question) or sides.own[question.metric]
    row: Row = dict.fromkeys(ANSWER_TYPES) | {"trials": seen.trials, "counted": seen.counted}
    row |= {"question": question.name, "expression": question.expression}
    estimator = estimator_for(question, sides)
    measure = estimator.measure() if estimator else Measure(None, None, None)
    row |= {"estimate": measure.estimate, "ci_low": measure.low, "ci_high": measure.high}
    row["verdict"] = verdict_of(measure.p_value, level, measure.enough)
    if estimator and (exact := estimator.exact()) is not None:
        row |= {"exact": float(exact), "exact_fraction": fraction_text(exact)}
        if question.kind in (CHANCE, DUEL):
            row |= exact_columns(float(exact), seen.dropped)
    if measure.estimate is None:
        row["note"] = why_no_estimate(question, sides.own)
    if isinstance(estimator, BinnedChance) and estimator.unsure:
        row["note"] = IN_A_BIN
        row["ci_low"], row["ci_high"] = estimator.interval(TAIL)
    if isinstance(estimator, Mean) and seen.has_infinite_mean:
        row["note"] = f"the mean of {seen.metric.name} is infinite, so no estimate settles"
    base = sides.baseline and estimator_for(question, Sides(sides.baseline, sides.baseline, True))
    if estimator and base:
        row |= _difference(estimator, measure, base, sides.alike)
    return row


def _difference(own: Estimator, measure: Measure, base: Estimator, alike: bool) -> Row:
    row: Row = {}
    exact, base_exact = own.exact(), base.exact()
    if exact is not None and base_exact is not None:
        # Two floats for one value can differ in their last digits.
        noise = _ROUNDING * abs(float(exact)) * isinstance(exact - base_exact, float)
        gap = float(exact - base_exact)
        doubt = (own.seen.dropped + base.seen.dropped) * (
            isinstance(own, ChanceEstimator) and not alike
        )
        if not doubt or exact_columns(float(max(exact, base_exact)), doubt)["exact"] is not None:
            row["exact_difference"] = gap if abs(gap) > noise else 0.0
    estimate, base_estimate = own.estimate(), base.estimate()
    if estimate is None or base_estimate is None:
        return row
    difference = float(estimate - base_estimate)
    if alike:
        # One cell has one true answer, however many of its trials each entry shows.
        low, high = min(0.0, difference), max(0.0, difference)
    elif isinstance(own, Duel):
        low, high = own.difference_interval(difference)
    else:
        # Newcombe's way: independent errors add in squares, each on its own side.
        (under, over), (base_under, base_over) = _margins(measure), _margins(base.measure())
        low = difference - math.hypot(under, base_over)
        high = difference + math.hypot(over, base_under)
    ends = {"difference_low": low, "difference_high": high}
    return row | {"difference": difference} | {k: v for k, v in ends.items() if math.isfinite(v)}


def _margins(measure: Measure) -> list[float]:
    ends = measure.low, measure.high
    return [math.inf if end is None else abs(end - (measure.estimate or 0)) for end in ends]
