"""Reading a float chance as the fraction that it was meant for, such as 0.1 as a tenth."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np


def as_meant(number: Any) -> Any:
    is_float = isinstance(number, float | np.floating) and 0 < number < math.inf
    return simplest_fraction(float(number)) if is_float else number


@lru_cache(maxsize=1024)
def simplest_fraction(number: float) -> Fraction:
    """Return the fraction with the smallest denominator that rounds to a positive float."""
    if number.is_integer():
        return Fraction(number)
    low, high = ((Fraction(number) + Fraction(math.nextafter(number, to))) / 2 for to in (0, 2**60))
    # The continued fraction of the two ends, for as long as they agree.
    terms = []
    while (whole := math.floor(low)) + 1 >= high and low > whole:
        terms.append(whole)
        low, high = 1 / (high - whole), 1 / (low - whole)
    simplest = Fraction(math.floor(low) + 1)
    if simplest >= high:
        simplest = low + Fraction(1, math.floor(1 / (high - low)) + 1)
    for term in reversed(terms):
        simplest = term + 1 / simplest
    return simplest
