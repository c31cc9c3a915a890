"""Confidence intervals that hold at any count."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]
# The chance that a 95% interval misses on one side.
TAIL = 0.025
_AS_GOOD_AS_NORMAL = 1e12


def chance_interval(count: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """Return the 95% Clopper-Pearson interval, element by element."""
    hits, total = np.broadcast_arrays(np.array(count, float, ndmin=1), np.array(trials, float))
    misses = total - hits
    return _beta_bound(hits, misses + 1, TAIL, False), _beta_bound(hits + 1, misses, TAIL, True)


def mean_interval(counts: ArrayLike, values: ArrayLike, tail: float = TAIL) -> tuple[float, float]:
    """Bound the mean of a metric that can take `values`, seen or not.

    Each end is a quantile of the mean under Dirichlet weights: the counts, plus one trial at the
    most extreme value on that side. The Beta with the same two moments stands in for it. With
    two values this is the Clopper-Pearson interval.
    """
    seen, numbers = np.asarray(counts, float), np.asarray(values, float)
    least, width = numbers.min(), np.ptp(numbers)
    if not width:
        return float(least), float(least)
    shares, total = np.append((numbers - least) / width, 0.0), seen.sum() + 1
    weights, ends = np.append(seen, 1) / total, []
    for upper in False, True:
        shares[-1] = upper
        mean, rest = weights @ shares, weights @ (1 - shares)
        variance = weights @ (shares - mean) ** 2 / (total + 1)
        ends.append(float(least + width * _quantile(mean, rest, variance, tail, upper)))
    return ends[0], ends[1]


def _quantile(mean: float, rest: float, variance: float, tail: float, upper: bool) -> Any:
    if not variance * mean * rest > 0:
        return mean
    size = mean * rest / variance - 1
    if min(mean, rest) * size > _AS_GOOD_AS_NORMAL:
        return mean + special.ndtri(tail) * variance**0.5 * (-1 if upper else 1)
    return _beta_bound(np.array([mean * size]), np.array([rest * size]), tail, upper)[0]


def _beta_bound(a: Floats, b: Floats, tail: float, upper: bool) -> Floats:
    """Return where Beta(a, b) has `tail` below, or above. SciPy's inverse is only a first guess."""
    beyond, inverse = (
        (special.betaincc, special.betainccinv) if upper else (special.betainc, special.betaincinv)
    )
    bound: Floats = np.where((a == 0) | (b == 0), float(upper), inverse(a, b, tail))
    wrong = (a > 0) & (b > 0) & ~(abs(beyond(a, b, bound) / tail - 1) < 1e-6)
    if wrong.any():
        a, b = a[wrong], b[wrong]
        low, high = np.full(len(a), 1e-150), np.ones(len(a))
        for _ in range(64):
            middle = np.sqrt(low * high)
            below = (checked(beyond(a, b, middle)) < tail) != upper
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        bound[wrong] = high if upper else low
    return bound


def checked(tails: Any) -> Any:
    if np.isnan(tails).any():
        raise ArithmeticError("a tail of the Beta distribution came out as NaN")
    return tails
