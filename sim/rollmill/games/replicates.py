"""Estimates from independent replicates, as integers that add up across batches like counts do.

With replicate i spending n_i trials on an unbiased estimate e_i, the sums are the number of
replicates and then, for each outcome, sum(n_i e_i) and sum(n_i e_i^2) in fixed point.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

_ONE = 2**512


class Pooled(NamedTuple):
    replicates: int
    estimate: float
    # Infinite with fewer than two replicates.
    standard_error: float


def add_up(replicates: Iterable[tuple[int, Sequence[Fraction]]], outcomes: int) -> list[int]:
    """Sum replicates, each given as its trials and its estimate for every outcome."""
    sums = [0] * (1 + 2 * outcomes)
    for trials, estimates in replicates:
        sums[0] += 1
        for outcome, estimate in enumerate(estimates):
            sums[1 + 2 * outcome] += round(trials * estimate * _ONE)
            sums[2 + 2 * outcome] += round(trials * estimate**2 * _ONE)
    return sums


def pool(sums: Sequence[int], trials: int, outcome: int) -> Pooled:
    """Return the trial-weighted mean for the outcome at that position among all the metrics'."""
    replicates = sums[0]
    mean = Fraction(sums[1 + 2 * outcome], _ONE * trials)
    if replicates < 2:
        return Pooled(replicates, float(mean), math.inf)
    spread = max(Fraction(sums[2 + 2 * outcome], _ONE * trials) - mean**2, Fraction(0))
    return Pooled(replicates, float(mean), math.sqrt(spread / (replicates - 1)))
