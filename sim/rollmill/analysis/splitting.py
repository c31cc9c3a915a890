"""Intervals and tests for weighted estimates, from the spread of their replicates."""

import math

from scipy import special

from rollmill.analysis.intervals import TAIL
from rollmill.games.replicates import Pooled

FEWEST_REPLICATES = 10


def pooled_interval(pooled: Pooled) -> tuple[float, float]:
    """Return Student's 95% interval; until the replicates show a spread, all of 0 to 1."""
    if not 0 < pooled.standard_error < math.inf:
        return 0.0, 1.0
    half = -float(special.stdtrit(pooled.replicates - 1, TAIL)) * pooled.standard_error
    return max(0.0, pooled.estimate - half), min(1.0, pooled.estimate + half)


def pooled_p_value(pooled: Pooled, chance: float) -> float:
    """Too few replicates, or ones that all died out, rule nothing out."""
    if pooled.replicates < FEWEST_REPLICATES or not pooled.standard_error:
        return 1.0
    distance = abs(pooled.estimate - chance) / pooled.standard_error
    return 2 * float(special.stdtr(pooled.replicates - 1, -distance))
