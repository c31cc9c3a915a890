"""Judging claims: against the exact answer and, separately, against the simulation."""

import math
import re
from fractions import Fraction

from rollmill.analysis.answers import Sides, estimator_for, how_to_bound, why_no_estimate
from rollmill.analysis.estimators import ChanceEstimator, Estimator
from rollmill.analysis.moments import square_root
from rollmill.analysis.outcomes import EXACT_BOUND_TYPES, exact_columns, fraction_text
from rollmill.analysis.significance import sample_p_value
from rollmill.analysis.statistics import Deviation, Mean
from rollmill.analysis.table import Row
from rollmill.config.model import FLOAT_TOLERANCE, Claim
from rollmill.parsing.figures import Figure
from rollmill.parsing.odds import Reading

HOLDS, REFUTED, UNDECIDED = "holds", "refuted", "undecided"
CLAIM_TYPES = {
    **{"metric": str, "outcome": str, "claim": str, "source": str, "times": float},
    **{"claimed": float, "exact": float, "exact_fraction": str, "off_by": float, "trials": int},
    **{"estimate": float, "verdict": str, "simulation": str, "trials_to_tell": float},
    **{"reading": str, "hint": str, "p_value": float},
    **EXACT_BOUND_TYPES,
}
# The most that the chance may be of refuting any true count from real play, in one run.
SAMPLE_LEVEL = 0.05
_NEAR_MISS = 0.05
_COUNT = re.compile(r"\s*(\d{1,9})\s*(?:/|in|of|out of)\s*(\d{1,9})\s*")


def judge_claim(claim: Claim, sides: Sides, alpha: float, sample_level: float) -> Row:
    """A count from real play is tested at `sample_level`, and any other claim at `alpha`."""
    question, estimator = claim.question, estimator_for(claim.question, sides)
    exact, estimate = (estimator.exact(), estimator.estimate()) if estimator else (None, None)
    if isinstance(estimator, Deviation) and estimate is not None:
        # This table gives the deviation of the trials themselves, not the estimate with n - 1.
        estimate = square_root(estimator.seen.moments[1])
    truth = estimate if exact is None else exact
    truth = None if truth is None else Fraction(truth) * claim.times
    reading = _reading_of(claim, truth)
    metrics = question.derived.metrics if question.derived else [question.metric]
    trials_played = (sides.own.about(question) or sides.own[question.metric]).trials
    claimed, low, high = (number / claim.times for number in reading.figure)
    row: Row = {
        **{"metric": ", ".join(metrics), "outcome": question.name, "claim": claim.text},
        **{"source": claim.source, "times": float(claim.times), "reading": reading.label},
        **{"claimed": float(reading.figure.value), "trials": trials_played},
        "verdict": UNDECIDED,
    }
    if estimate is not None:
        row["estimate"] = float(estimate * claim.times)
    if exact is not None:
        row["exact"] = float(exact * claim.times)
        row["exact_fraction"] = fraction_text(exact * claim.times)
        if isinstance(estimator, ChanceEstimator) and estimator.seen.dropped:
            columns = exact_columns(float(exact), estimator.seen.dropped).items()
            row |= {name: each and each * float(claim.times) for name, each in columns}
        if exact and row["exact"] is not None and abs(ratio := claimed / Fraction(exact)) < 10**300:
            row["off_by"] = float(ratio - 1)
    if estimator is None or truth is None:
        return row | {"hint": why_no_estimate(question, sides.own)}
    if claim.sample:
        return row | _judge_sample(claim.sample, estimator, alpha, sample_level)
    if estimate is not None:
        rejected = estimator.rejects(low, high, alpha)
        confirmed = exact is None and estimator.confirms(low, high, alpha)
        row["simulation"] = "rejects" if rejected else "consistent"
        row["verdict"] = REFUTED if rejected else HOLDS if confirmed else UNDECIDED
    if exact is not None:
        row["verdict"] = _exact_verdict(estimator, low, high)
        if row["verdict"] == REFUTED:
            trials = estimator.trials_to_tell(min(max(Fraction(exact), low), high), alpha)
            counted_share = sides.own.share_counted(question)
            known = trials and counted_share and trials < 1e300 * counted_share
            row["trials_to_tell"] = (
                float(math.ceil(trials / counted_share)) if trials and known else None
            )
    if row["verdict"] == REFUTED:
        hints = claim.hint or _hint(claim, reading, truth), estimator.excuse(claimed)
        row["hint"] = "; ".join(filter(None, hints)) or None
    elif row["verdict"] == UNDECIDED and exact is None and not estimator.is_bounded:
        row["hint"] = how_to_bound(question, sides.own)
    return row


def _reading_of(claim: Claim, truth: Fraction | None) -> Reading:
    """Take the reading nearest to the truth."""
    readings = [each for each in claim.readings if not each.doubtful]
    if truth is None:
        return readings[0]

    def distance(reading: Reading) -> tuple[bool, Fraction]:
        value = reading.figure.value
        return not _allows(reading.figure, truth), abs(value - truth) / (
            abs(value) + abs(truth) or 1
        )

    nearest = min(readings, key=distance)
    # The comma of "1 in 4,165" so seldom is a decimal one that it must then be about right.
    refuted, off = distance(nearest)
    if refuted and off > _NEAR_MISS and re.search(r"\d,\d{3}", claim.text):
        grouped = [each for each in readings if "." not in (each.label or "")]
        return min(grouped or readings, key=distance)
    return nearest


def _allows(figure: Figure, truth: Fraction) -> bool:
    return figure.low <= truth <= figure.high


def _exact_verdict(estimator: Estimator, low: Fraction, high: Fraction) -> str:
    exact = estimator.exact() or Fraction(0)
    slack = FLOAT_TOLERANCE * abs(Fraction(exact)) * isinstance(exact, float)
    if isinstance(estimator, Mean) and (solved := estimator.seen.solved_moments):
        slack = max(slack, Fraction(solved.error))
    # A chance may be short by as much as was cut off an endless tail.
    least = Fraction(exact)
    most = least + Fraction(estimator.seen.dropped) * isinstance(estimator, ChanceEstimator)
    if low - slack <= least and most <= high + slack:
        return HOLDS
    return REFUTED if most < low - slack or least > high + slack else UNDECIDED


def _judge_sample(sample: tuple[int, int], estimator: Estimator, alpha: float, level: float) -> Row:
    """Ask whether so many real trials could give that count. A simulated chance has an interval."""
    exact, estimate = estimator.exact(), estimator.estimate()
    row: Row = {
        "p_value": sample_p_value(*sample, float((estimate if exact is None else exact) or 0))
    }
    if estimate is not None:
        low, high = estimator.interval(alpha / 2)
        nearest = min(max(sample[0] / sample[1], low), high)
        rejected = sample_p_value(*sample, nearest) <= level
        plausible = all(sample_p_value(*sample, end) > level for end in (low, high))
        row["simulation"] = "rejects" if rejected else "consistent"
        row["verdict"] = REFUTED if rejected else HOLDS if plausible else UNDECIDED
    if exact is not None:
        row["verdict"] = HOLDS if row["p_value"] > level else REFUTED
    return row


def _hint(claim: Claim, taken: Reading, truth: Fraction) -> str | None:
    """Say what would make a refuted figure right, where it is nearly so."""
    hints = []
    value = taken.figure.value
    for reading in claim.readings:
        if reading.doubtful and _allows(reading.figure, truth):
            return (
                f"a near miss: it holds as {reading.label}, so write it that way if it means that"
            )
    if not value:
        return None
    if 0 < (off := float(min(abs(truth / value - 1), Fraction(1)))) <= _NEAR_MISS:
        unit = 10 ** max(-12, math.floor(math.log10(100 * off)))
        within = f"{math.ceil(100 * off / unit) * unit:.12f}".rstrip("0").rstrip(".")
        hints.append(f'a near miss: if it is a rough figure, within = "{within}%" accepts it')
    if (count := _COUNT.fullmatch(claim.text.replace(",", ""))) and claim.question.condition:
        hits, trials = map(int, count.groups())
        if 1 < hits <= trials:
            hints.append(f"if it is a count from real play, give seen = {hits} and of = {trials}")
    return "; ".join(hints) or None
