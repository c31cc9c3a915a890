"""Turning uniform floats into normal, binomial and Poisson draws.

These functions are both run by Python and compiled, so they keep to numbers, loops and `math`.
Each method is exact but for the rounding of floats, which moves a chance by about 1e-15.
"""

import math
from typing import Any

# Up to this many tosses, a binomial draw tosses each coin.
MOST_TOSSED = 12
# Below this mean, walking up the distribution is faster than rejection, which also needs it.
_LEAST_REJECTED_MEAN = 10.0
_LAYERS = 256
# Where the normal ziggurat's tail starts, and the area of each of its layers.
_TAIL_START = 3.654152885361009
_LAYER_AREA = 0.004928673233974655
_HALF_LOG_TAU = 0.5 * math.log(math.tau)
_SMALL_STIRLING_ERRORS = (
    0.0,
    *(math.lgamma(k + 1) - (k + 0.5) * math.log(k) + k - _HALF_LOG_TAU for k in range(1, 32)),
)


def _layer_widths() -> tuple[float, ...]:
    """Stack rectangles of equal area over the bell curve. The lowest includes the tail's area."""
    widths = [_LAYER_AREA / math.exp(-0.5 * _TAIL_START**2), _TAIL_START]
    while len(widths) < _LAYERS:
        height = _LAYER_AREA / widths[-1] + math.exp(-0.5 * widths[-1] ** 2)
        widths.append(math.sqrt(-2 * math.log(height)))
    return (*widths, 0.0)


_WIDTHS = _layer_widths()
_HEIGHTS = tuple(math.exp(-0.5 * width**2) for width in _WIDTHS)


def standard_normal(chance: Any) -> float:
    """Marsaglia and Tsang's ziggurat: pick a point in a layer, and keep it if under the curve."""
    while True:
        layer = chance.die(_LAYERS) - 1
        x: float = (2.0 * chance.uniform() - 1.0) * _WIDTHS[layer]
        if abs(x) < _WIDTHS[layer + 1]:
            return x
        if layer == 0:
            beyond = _normal_tail(chance)
            return beyond if x > 0 else -beyond
        height = chance.uniform(_HEIGHTS[layer], _HEIGHTS[layer + 1])
        if height < math.exp(-0.5 * x * x):
            return x


def _normal_tail(chance: Any) -> float:
    while True:
        excess: float = chance.exponential() / _TAIL_START
        if 2.0 * chance.exponential() > excess * excess:
            return _TAIL_START + excess


def binomial(chance: Any, n: int, p: float) -> int:
    """Count the successes, by way of the failures if those are the rarer."""
    rare = min(p, 1.0 - p)
    if n * rare < _LEAST_REJECTED_MEAN:
        count = _binomial_by_inversion(chance, n, rare)
    else:
        count = _binomial_by_rejection(chance, n, rare)
    return count if p <= 0.5 else n - count


def _binomial_by_inversion(chance: Any, n: int, p: float) -> int:
    """Take the chances of 0, 1, 2... successes off a uniform number, until it is used up."""
    odds, of_none = p / (1.0 - p), math.exp(n * math.log1p(-p))
    while True:
        left, share, count = chance.uniform(), of_none, 0
        while left > share > 0.0:
            left -= share
            count += 1
            share *= odds * (n - count + 1) / count
        # Rounding can leave a sliver that belongs to no count.
        if share > 0.0:
            return count


def _binomial_by_rejection(chance: Any, n: int, p: float) -> int:
    """Hörmann's transformed rejection with squeeze (BTRS, 1993), with his constants."""
    sd = math.sqrt(n * p * (1.0 - p))
    b = 1.15 + 2.53 * sd
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = chance.uniform() - 0.5, chance.uniform()
        margin = 0.5 - abs(u)
        x = (2.0 * a / margin + b) * u + n * p + 0.5
        if 0.0 <= x < n + 1.0:
            count = int(x)
            if margin >= 0.07 and v <= 0.92 - 4.2 / b:
                return count
            hat = (2.83 + 5.1 / b) * sd / (a / (margin * margin) + b)
            mode = int((n + 1) * p)
            if math.log(v * hat) <= _log_binomial(count, n, p) - _log_binomial(mode, n, p):
                return count


def _log_binomial(count: int, n: int, p: float) -> float:
    """Return the logarithm of a count's chance, less a term that is the same for all counts."""
    return _log_poisson(count, n * p) + _log_poisson(n - count, n * (1.0 - p))


def poisson(chance: Any, mean: float) -> int:
    if mean < _LEAST_REJECTED_MEAN:
        return _poisson_by_inversion(chance, mean)
    return _poisson_by_rejection(chance, mean)


def _poisson_by_inversion(chance: Any, mean: float) -> int:
    of_none = math.exp(-mean)
    while True:
        left, share, count = chance.uniform(), of_none, 0
        while left > share > 0.0:
            left -= share
            count += 1
            share *= mean / count
        if share > 0.0:
            return count


def _poisson_by_rejection(chance: Any, mean: float) -> int:
    """Hörmann's PTRS (1993), the same method as for the binomial."""
    b = 0.931 + 2.53 * math.sqrt(mean)
    a = -0.059 + 0.02483 * b
    while True:
        u, v = chance.uniform() - 0.5, chance.uniform()
        margin = 0.5 - abs(u)
        x = (2.0 * a / margin + b) * u + mean + 0.43
        if 0.0 <= x < 1e18:
            count = int(x)
            if margin >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
                return count
            hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)
            if math.log(v * hat) <= _log_poisson(count, mean):
                return count


def _log_poisson(count: int, mean: float) -> float:
    """Return the logarithm of a count's chance, in a form whose large terms do not cancel."""
    if count == 0:
        return -mean
    excess = count - mean
    deviance = count * math.log1p(excess / mean) - excess
    return -deviance - 0.5 * math.log(1.0 * count) - _HALF_LOG_TAU - _stirling_error(count)


def _stirling_error(count: int) -> float:
    """Return by how much Stirling's formula falls short of the logarithm of a factorial."""
    if count < len(_SMALL_STIRLING_ERRORS):
        return _SMALL_STIRLING_ERRORS[count]
    square = 1.0 * count * count
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / 1680 / square) / square) / square) / count
