"""Means and standard deviations, summed exactly and rounded once."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt, lcm

Number = int | Fraction | float
_ROOT_BITS = 80


def mean_and_variance(
    weights: Sequence[Number], values: Sequence[Number]
) -> tuple[Fraction, Fraction]:
    """Take counts or chances as weights."""
    whole_weights, _ = _as_whole_numbers(weights)
    whole_values, scale = _as_whole_numbers(values)
    total = first = second = 0
    for weight, value in zip(whole_weights, whole_values, strict=True):
        total, first, second = total + weight, first + weight * value, second + weight * value**2
    return Fraction(first, total * scale), Fraction(second * total - first**2, (total * scale) ** 2)


def square_root(square: Fraction) -> float:
    root = isqrt(square.numerator * square.denominator << 2 * _ROOT_BITS)
    return root / (square.denominator << _ROOT_BITS)


def _as_whole_numbers(numbers: Sequence[Number]) -> tuple[list[int], int]:
    ratios = [number.as_integer_ratio() for number in numbers]
    scale = lcm(*{denominator for _, denominator in ratios})
    return [top * (scale // bottom) for top, bottom in ratios], scale
