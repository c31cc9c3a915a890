"""The exact distribution of a sum of independent whole numbers."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import groupby
from math import lcm

from flint import fmpz_poly


def sum_chances(parts: Iterable[Mapping[int, Fraction]]) -> list[Fraction]:
    """Return the chance of each total from 0 up, by multiplying polynomials of whole weights."""
    ways, scale, most = fmpz_poly([1]), 1, 0
    for chances, alike in groupby(parts):
        times = len(list(alike))
        denominator = lcm(*(chance.denominator for chance in chances.values()))
        weights = [int(chances.get(value, 0) * denominator) for value in range(max(chances) + 1)]
        ways *= fmpz_poly(weights) ** times
        scale, most = scale * denominator**times, most + max(chances) * times
    return [Fraction(int(ways[total]), scale) for total in range(most + 1)]
