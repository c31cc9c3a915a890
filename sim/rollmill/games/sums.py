"""The exact distribution of a sum of independent whole numbers."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import lcm

import numpy as np


def sum_chances(parts: Iterable[Mapping[int, Fraction]]) -> list[Fraction]:
    """Return the chance of each total from 0 up, by convolving integer weights."""
    ways, scale = np.ones(1, object), 1
    for chances in parts:
        denominator = lcm(*(chance.denominator for chance in chances.values()))
        weights = [int(chances.get(value, 0) * denominator) for value in range(max(chances) + 1)]
        ways, scale = np.convolve(ways, np.array(weights, object)), scale * denominator
    return [Fraction(count, scale) for count in ways]
