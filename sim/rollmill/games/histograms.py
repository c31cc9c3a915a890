"""A tally of real numbers that has a bounded size, and adds up to the same total in any order.

It applies where a metric takes too many values to count each by name. The sum and the sum of
squares are exact, and so are the least and the greatest value. The rest is a log-linear histogram,
as in HdrHistogram, whose edges are the numbers that have `digits` significant decimal digits.

Values that lie on an edge are counted apart from those between two edges. With three digits, 0.25
has a bin of its own, and 0.2503 falls in the open interval from 0.25 to 0.251. So a threshold as
people type it, such as `x <= 0.25` or `wait == 0`, cuts no bin in two.

A bin's key orders it: 0 is the value zero, an even key is an edge, an odd key lies between its
neighbours, and a negative key mirrors the positive one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

FEWEST_DIGITS, _MOST_DIGITS = 3, 14
# Values that all lie close together get more digits, as long as they span no more edges than this.
_MOST_EDGES = 4096
# The first edge after zero is 1e-300. Below it, floats are too sparse to keep all edges apart.
_LEAST_EXPONENT = -300
# Every power of ten up to 1e22 is a float, so one multiplication or division rounds correctly.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
# A significand is cut in three limbs, so that this many products of two add up without rounding.
_LIMB_BITS, _CHUNK = 18, 2**14


@dataclass(frozen=True, eq=False)
class Histogram:
    digits: int
    # The bins that hold any value, in ascending order.
    keys: Integers
    counts: Integers
    least: float
    greatest: float
    total: Fraction
    squares: Fraction

    @classmethod
    def of(cls, values: Floats, repeats: Sequence[int] | None = None) -> "Histogram":
        """Tally one or more finite values, each of which occurred once or `repeats` times.

        >>> histogram = Histogram.of(np.array([0.0, 0.25, 0.2503, 0.2509]))
        >>> [each.tolist() for each in (*histogram.bounds(), histogram.counts)]
        [[0.0, 0.25, 0.25], [0.0, 0.25, 0.251], [1, 1, 2]]
        """
        if repeats is None:
            ordered, before = np.sort(values), None
            total, squares = _exact_sums(ordered)
        else:
            order = np.argsort(values)
            ordered, weights = values[order], np.array(repeats, np.int64)[order]
            before = np.concatenate([[0], np.cumsum(weights)])
            total, squares = _weighted_sums(ordered, weights)
        # Adding zero turns -0.0 into 0.0.
        least, greatest = float(ordered[0]) + 0.0, float(ordered[-1]) + 0.0
        digits = _digits_for(least, greatest)
        keys, starts = _cut(ordered, digits)
        counts = np.diff(starts if before is None else before[starts])
        return cls(digits, keys[counts > 0], counts[counts > 0], least, greatest, total, squares)

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the edges below and above each bin. They are equal for a bin that is an edge."""
        return _edges(self.keys >> 1, self.digits), _edges(self.keys + 1 >> 1, self.digits)

    def __add__(self, other: "Histogram") -> "Histogram":
        least, greatest = min(self.least, other.least), max(self.greatest, other.greatest)
        digits = _digits_for(least, greatest)
        keys = np.concatenate([each.keys_with(digits) for each in (self, other)])
        order = np.argsort(keys, kind="stable")
        keys, counts = keys[order], np.concatenate([self.counts, other.counts])[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
        sums = self.total + other.total, self.squares + other.squares
        return Histogram(
            digits, keys[firsts], np.add.reduceat(counts, firsts), least, greatest, *sums
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Histogram) and all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )

    def keys_with(self, digits: int) -> Integers:
        """Return the keys on a coarser grid. Each of its edges is an edge of this one too."""
        edge, rest = np.divmod(np.abs(self.keys), 2 * 10 ** (self.digits - digits))
        keys: Integers = np.sign(self.keys) * (2 * edge + (rest > 0))
        return keys


def is_always_an_edge(number: Fraction) -> bool:
    """Tell whether a threshold lies between the bins of every histogram.

    >>> is_always_an_edge(Fraction("0.125")), is_always_an_edge(Fraction("1234"))
    (True, False)
    """
    return Context(FEWEST_DIGITS).divide(number.numerator, number.denominator) == number


def _digits_for(least: float, greatest: float) -> int:
    """Return the finest grid for this range. A wider range never gets a finer one."""
    digits = FEWEST_DIGITS
    while digits < _MOST_DIGITS and (
        _edge_below(greatest, digits + 1) - _edge_below(least, digits + 1) <= _MOST_EDGES
    ):
        digits += 1
    return digits


def _edges_a_decade(digits: int) -> int:
    return 9 * int(10 ** (digits - 1))


def _edge_below(value: float, digits: int) -> int:
    """Return the number of the last edge on the way from zero to the value, signed as it is.

    The numbers from 1 to those of the first decade's edges are skipped, so that dropping a digit
    is a division by ten.
    """
    decimal = Decimal(repr(abs(value)))
    if not value or decimal.adjusted() < _LEAST_EXPONENT:
        return 0
    leading = int("".join(map(str, decimal.as_tuple().digits)).ljust(digits, "0")[:digits])
    decade = decimal.adjusted() - _LEAST_EXPONENT + 1
    number = decade * _edges_a_decade(digits) + leading - int(10 ** (digits - 1))
    return number if value > 0 else -number


def _edges(numbers: Integers, digits: int) -> Floats:
    """Return the floats that Python reads these edges as."""
    decade, step = np.divmod(np.abs(numbers), _edges_a_decade(digits))
    # The edge after zero is the first of the first decade.
    leading = np.where(decade > 0, step, 0) + 10 ** (digits - 1)
    exponent = np.maximum(decade, 1) + _LEAST_EXPONENT - digits
    power = _POWERS_OF_TEN[np.minimum(np.abs(exponent), len(_POWERS_OF_TEN) - 1)]
    edges = np.where(exponent < 0, leading / power, leading * power)
    far = np.flatnonzero(np.abs(exponent) >= len(_POWERS_OF_TEN))
    pairs = zip(leading[far].tolist(), exponent[far].tolist(), strict=True)
    edges[far] = [float("{}e{}".format(*pair)) for pair in pairs]
    signed: Floats = np.sign(numbers) * edges
    return signed


@lru_cache(maxsize=1024)
def _block_of_edges(block: int, digits: int) -> Floats:
    size = _edges_a_decade(FEWEST_DIGITS)
    return _edges(np.arange(block * size, (block + 1) * size), digits)


def _cut(ordered: Floats, digits: int) -> tuple[Integers, Integers]:
    """Return the keys of the bins that the values span, where each starts, and the last's end."""
    zeros, positives = (int(np.searchsorted(ordered, 0.0, side)) for side in ("left", "right"))
    low_keys, low_counts = _count_positive(-ordered[:zeros][::-1], digits)
    high_keys, high_counts = _count_positive(ordered[positives:], digits)
    keys = np.concatenate([-low_keys[::-1], [0], high_keys])
    return keys, np.cumsum(
        np.concatenate([[0], low_counts[::-1], [positives - zeros], high_counts])
    )


def _count_positive(ordered: Floats, digits: int) -> tuple[Integers, Integers]:
    if not len(ordered):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    size, first_edge = _edges_a_decade(FEWEST_DIGITS), _edges_a_decade(digits)
    first, last = (
        max(first_edge, _edge_below(float(ordered[end]), digits)) // size for end in (0, -1)
    )
    edges = np.concatenate([_block_of_edges(block, digits) for block in range(first, last + 1)])
    starts = np.stack([np.searchsorted(ordered, edges, side) for side in ("left", "right")], axis=1)
    keys = np.concatenate([[1], np.arange(2 * first * size, 2 * (last + 1) * size)])
    return keys, np.diff(starts.ravel(), prepend=0, append=len(ordered))


def _exact_sums(ordered: Floats) -> tuple[Fraction, Fraction]:
    """Return the sum and the sum of squares. Sorted values come in runs with one exponent."""
    sums: dict[int, list[int]] = {}
    for start in range(0, len(ordered), _CHUNK):
        fractions, exponents = np.frexp(ordered[start : start + _CHUNK])
        limbs = np.empty((3, len(fractions)))
        for limb in limbs:
            fractions *= 2.0**_LIMB_BITS
            fractions -= np.trunc(fractions, out=limb)
        ends = (np.flatnonzero(exponents[1:] != exponents[:-1]) + 1).tolist()
        for first, end in zip([0, *ends], [*ends, len(exponents)], strict=True):
            run, both = limbs[:, first:end], sums.setdefault(int(exponents[first]), [0, 0])
            for place, number in enumerate(run.sum(axis=1).tolist()):
                both[0] += int(number) << _LIMB_BITS * (2 - place)
            for place, number in enumerate(np.einsum("in,jn->ij", run, run).ravel().tolist()):
                both[1] += int(number) << _LIMB_BITS * (4 - sum(divmod(place, 3)))
    return _scaled(sums)


def _weighted_sums(values: Floats, repeats: Integers) -> tuple[Fraction, Fraction]:
    sums: dict[int, list[int]] = {}
    for value, times in zip(values.tolist(), repeats.tolist(), strict=True):
        fraction, exponent = math.frexp(value)
        significand = int(math.ldexp(fraction, 3 * _LIMB_BITS))
        both = sums.setdefault(exponent, [0, 0])
        both[0] += times * significand
        both[1] += times * significand**2
    return _scaled(sums)


def _scaled(sums: dict[int, list[int]]) -> tuple[Fraction, Fraction]:
    """Add up the sums of significands, and of their squares, that are listed by exponent."""
    least = min(sums)
    unit = Fraction(2) ** (least - 3 * _LIMB_BITS)
    total = sum(both[0] << exponent - least for exponent, both in sums.items())
    squares = sum(both[1] << 2 * (exponent - least) for exponent, both in sums.items())
    return total * unit, squares * unit**2
