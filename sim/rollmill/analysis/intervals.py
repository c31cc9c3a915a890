"""Confidence intervals that hold at any count."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# The chance that a 95% interval misses on one side.
TAIL = 0.025
_AS_GOOD_AS_NORMAL = 1e12


def chance_interval(
    count: ArrayLike, trials: ArrayLike, tail: float = TAIL
) -> tuple[Floats, Floats]:
    """Return the Clopper-Pearson interval, element by element."""
    hits, total = np.broadcast_arrays(np.array(count, float, ndmin=1), np.array(trials, float))
    misses = total - hits
    return _beta_bound(hits, misses + 1, tail, False), _beta_bound(hits + 1, misses, tail, True)


def mean_interval(counts: ArrayLike, values: ArrayLike, tail: float = TAIL) -> tuple[float, float]:
    """Bound the mean of a metric that can take `values`, seen or not.

    Each end is a quantile of the mean under Dirichlet weights: the counts, plus one trial at the
    most extreme value on that side. The Beta with the same two moments stands in for it. With
    two values this is the Clopper-Pearson interval.
    """
    low, high = mean_intervals([(np.asarray(counts, float), np.asarray(values, float))], tail)
    return float(low[0]), float(high[0])


def deviation_interval(counts: Floats, values: Floats, tail: float) -> tuple[float, float]:
    """Bound the mean square about the sample's mean, and allow for that mean's error."""
    deviations = values - np.average(values, weights=counts)
    error = max(map(abs, mean_interval(counts, deviations, tail)))
    low, high = mean_interval(counts, deviations**2, tail)
    return max(0, low - error**2) ** 0.5, high**0.5


def mean_intervals(metrics: Sequence[tuple[Floats, Floats]], tail: float = TAIL) -> list[Floats]:
    """Return the low and high ends of `mean_interval` for many counts and values at once."""
    sizes = [len(counts) for counts, _ in metrics]
    starts = np.cumsum(sizes) - sizes
    seen, numbers = map(np.concatenate, zip(*metrics, strict=True))
    least = np.minimum.reduceat(numbers, starts)
    width = np.maximum.reduceat(numbers, starts) - least
    shares = (numbers - least.repeat(sizes)) / np.where(width, width, 1).repeat(sizes)
    total = np.add.reduceat(seen, starts) + 1

    def average(of_values: Floats, of_extreme: Any) -> Any:
        return (np.add.reduceat(seen * of_values, starts) + of_extreme) / total

    ends = []
    for upper in False, True:
        mean, rest = average(shares, upper), average(1 - shares, not upper)
        variance = average((shares - mean.repeat(sizes)) ** 2, (upper - mean) ** 2) / (total + 1)
        ends.append(least + width * _quantiles(mean, rest, variance, tail, upper))
    return ends


def _quantiles(mean: Floats, rest: Floats, variance: Floats, tail: float, upper: bool) -> Floats:
    spread = variance * mean * rest > 0
    size = mean * rest / np.where(spread, variance, 1) - 1
    normal = mean + scipy.special.ndtri(tail) * np.sqrt(variance) * (-1 if upper else 1)
    quantiles = np.where(spread, normal, mean)
    skewed = spread & (np.minimum(mean, rest) * size <= _AS_GOOD_AS_NORMAL)
    quantiles[skewed] = _beta_bound((mean * size)[skewed], (rest * size)[skewed], tail, upper)
    return quantiles


def _beta_bound(a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
    """Return where Beta(a, b) has `tail` below, or above. SciPy's inverse is only a first guess."""
    inverse = scipy.special.betainccinv if upper else scipy.special.betaincinv
    bound: Floats = np.where((a == 0) | (b == 0), float(upper), inverse(a, b, tail))
    beyond = scipy.special.betaincc if upper else scipy.special.betainc
    wrong = (a > 0) & (b > 0) & ~(abs(beyond(a, b, bound) / tail - 1) < 1e-6)
    if wrong.any():
        a, b = a[wrong], b[wrong]
        low, high = np.full(len(a), 1e-150), np.ones(len(a))
        for _ in range(64):
            middle = np.sqrt(low * high)
            below = (beta_tail(a, b, middle, upper) < tail) != upper
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        bound[wrong] = high if upper else low
    return bound


def beta_tail(a: ArrayLike, b: ArrayLike, x: ArrayLike, upper: bool) -> Floats:
    """Return the chance that Beta(a, b) is below x, or above it."""
    a, b, x = (np.asarray(each, float) for each in (a, b, x))
    tails = np.asarray((scipy.special.betaincc if upper else scipy.special.betainc)(a, b, x))
    # Past about 8e15 trials SciPy gives up near the centre, where the normal is as good.
    if (lost := np.isnan(tails) & (np.minimum(a, b) > _AS_GOOD_AS_NORMAL)).any():
        with np.errstate(divide="ignore", invalid="ignore"):
            score = (x * (a + b) - a) / np.sqrt(a * b / (a + b))
        tails = np.where(lost, scipy.special.ndtr(-score if upper else score), tails)
    if np.isnan(tails).any():
        raise ArithmeticError("a tail of the Beta distribution came out as NaN")
    return tails
