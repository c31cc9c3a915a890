"""The rule that stops a cell on `precision`. It looks at widths, never at verdicts.

A mean's interval is only as good as the range that it allows for: a sample that has missed a rare
prize looks precise, and would stop first. So a mean stops a cell only if its range is known.
Even then a skewed mean looks precise early just when it is off. So the check before must have
foretold the stop, which leaves the newest trials free to correct the estimate.
"""

import math
from typing import NamedTuple

from rollmill.analysis.answers import Sides, estimator_for
from rollmill.analysis.cell_evidence import CellEvidence, gather
from rollmill.analysis.estimators import ChanceEstimator, Estimator
from rollmill.analysis.intervals import TAIL
from rollmill.analysis.statistics import Mean
from rollmill.config.model import Entry, Precision
from rollmill.games.solutions import Solution
from rollmill.games.tallies import Counts, Tally
from rollmill.runs.goals import PrecisionState

_Z, _MOST_SKEW = 1.96, 1.5


class Shortfall(NamedTuple):
    """How far a cell is from its precision."""

    # The half-width, as a share of the estimate if the precision is relative. None if unknown.
    reached: float | None
    more_trials: float | None
    # Whether no number of trials would do, because the watched figure has no known range.
    is_unbounded: bool = False


def progress_of(
    entry: Entry, solution: Solution, tally: Tally, earlier: Tally | None = None
) -> PrecisionState:
    """Only the range is taken from the exact answer, and only where `entry.watches_a_range`.

    To decide on a stop, give the tally of the check before this one as `earlier`.
    """
    precision = entry.precision or Precision(math.inf)
    watched = _watched(precision, _evidence(entry, solution, tally))
    if not watched or not all(each.seen.counted for each in watched):
        return PrecisionState.NOTHING_COUNTED
    if not all(each.is_bounded for each in watched):
        return PrecisionState.UNBOUNDED
    is_precise = all(_half_width(precision, each) <= precision.width for each in watched)
    if is_precise and earlier is not None and isinstance(watched[0], Mean):
        before = _watched(
            precision, _evidence(entry, solution, earlier if earlier.trials else tally)
        )
        is_precise = any(
            _foretold_width(precision, each, tally) <= precision.width for each in before
        )
    return PrecisionState.PRECISE if is_precise else PrecisionState.TOO_WIDE


def shortfall_of(entry: Entry, solution: Solution, tally: Tally) -> Shortfall | None:
    precision = entry.precision
    if (
        precision is None
        or (progress := progress_of(entry, solution, tally)) is PrecisionState.PRECISE
    ):
        return None
    if progress is PrecisionState.UNBOUNDED:
        return Shortfall(None, None, is_unbounded=True)
    watched = _watched(precision, _evidence(entry, solution, tally))
    reached = max((_half_width(precision, each) for each in watched), default=math.inf)
    played = min((each.seen.trials for each in watched), default=tally.trials)
    needed = trials_for_precision(entry, solution, guess=False)
    if not played < needed < math.inf and reached < 1e100 * precision.width:
        # A width shrinks with the square root of the trials.
        needed = played * (reached / precision.width) ** 2
    more = math.ceil(needed - played) if played < needed < math.inf else None
    return Shortfall(reached if math.isfinite(reached) else None, more)


def _evidence(entry: Entry, solution: Solution, tally: Tally) -> CellEvidence:
    return gather(entry, solution if entry.watches_a_range else Solution(), tally)


def _half_width(precision: Precision, estimator: Estimator) -> float:
    if not estimator.seen.has_settled or (estimate := estimator.estimate()) is None:
        return math.inf
    low, high = estimator.interval(TAIL)
    unit = abs(float(estimate)) if precision.relative else 1
    if high == low:
        return 0.0
    return (high - low) / 2 / unit if unit else math.inf


def _foretold_width(precision: Precision, earlier: Estimator, tally: Tally) -> float:
    """Predict the half-width from fewer trials, with a margin as large as their skew."""
    if not (width := _half_width(precision, earlier)) or math.isinf(width):
        return width
    shorter, longer = sorted(
        abs(end - float(earlier.estimate() or 0)) for end in earlier.interval(TAIL)
    )
    skew = min(_MOST_SKEW, longer / shorter) if shorter else _MOST_SKEW
    return width * skew * math.sqrt(earlier.seen.trials / tally.trials)


def _watched(precision: Precision, evidence: CellEvidence) -> list[Estimator]:
    if precision.watch:
        return list(filter(None, [estimator_for(precision.watch, Sides(evidence))]))
    # The chance nearest to a half has the widest interval.
    return [
        min(
            (ChanceEstimator(seen, [at]) for at in seen.possible),
            key=lambda chance: abs(float(chance.exact() or chance.estimate() or 0) - 0.5),
        )
        for seen in evidence.values()
        if seen.possible
    ]


def trials_for_precision(entry: Entry, solution: Solution, guess: bool = True) -> float:
    """Solve z sd / sqrt(n) = width, for the figure that needs the most trials.

    With `guess`, a chance that has no exact value is taken to be a half, which needs the most.
    """
    precision = entry.precision
    if precision is None or entry.cell.method != "plain":
        return math.inf
    needed, evidence = [], gather(entry, solution, Counts())
    for estimator in _watched(precision, evidence):
        exact = estimator.exact()
        if isinstance(estimator, ChanceEstimator) and (guess or exact is not None):
            figure = 0.5 if exact is None else float(exact)
            variance = figure * (1 - figure)
        elif type(estimator) is Mean and estimator.chances:
            figure, variance = map(float, estimator.seen.exact_moments)
        else:
            return math.inf
        width = precision.width * (abs(figure) if precision.relative else 1)
        needed.append((_Z**2 * variance / width + 2) / width if width else math.inf)
    return max(needed, default=math.inf) / (evidence.share_counted(precision.watch) or math.ulp(0))
