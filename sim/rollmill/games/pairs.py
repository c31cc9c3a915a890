"""The tally behind a correlation: sums of the powers of two numbers, up to the fourth.

The first and second powers give the correlation, and the others its standard error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rollmill.games.bounds import Bounds

POWERS = tuple((i, j) for i, j in product(range(5), repeat=2) if i + j <= 4)
# Each term is rounded to this many bits, so that sums do not depend on the order of the trials.
_BITS = 40
_Sums = dict[tuple[int, int], Fraction]


@dataclass(frozen=True)
class PairSums:
    # The sum of x^i y^j, for each (i, j) of POWERS.
    sums: tuple[Fraction, ...]
    # The least and greatest of each number.
    seen: tuple[Bounds, ...]

    @classmethod
    def of(cls, numbers: Sequence[NDArray[np.float64]], repeats: NDArray[np.int64]) -> "PairSums":
        """Tally pairs, which come as two columns.

        >>> pairs = PairSums.of([np.array([1.0, 3.0]), np.array([2.0, 5.0])], np.array([2, 1]))
        >>> pairs.about(0, 0)[1, 1]
        Fraction(19, 1)
        """
        seen = tuple(Bounds(float(each.min()), float(each.max())) for each in numbers)
        middles = [(each.low + each.high) / 2 for each in seen]
        exponents = [math.frexp(each.high - each.low)[1] for each in seen]
        x, y = (np.ldexp(n - m, -e) for n, m, e in zip(numbers, middles, exponents, strict=True))
        weights = repeats if repeats.sum() < 2 ** (62 - _BITS) else repeats.astype(object)
        sums, row = {}, np.full(len(x), 2.0**_BITS)
        for i in range(5):
            term = row
            for j in range(5 - i):
                total = int(np.rint(term).astype(np.int64) @ weights)
                shift = exponents[0] * i + exponents[1] * j - _BITS
                sums[i, j] = Fraction(total << max(0, shift), 1 << max(0, -shift))
                term = term * y
            row = row * x
        raw = _shifted(sums, -Fraction(middles[0]), -Fraction(middles[1]))
        return cls(tuple(raw.values()), seen)

    @classmethod
    def single(cls, x: float, y: float) -> "PairSums":
        sums = tuple(Fraction(x) ** i * Fraction(y) ** j for i, j in POWERS)
        return cls(sums, (Bounds.at(x), Bounds.at(y)))

    def about(self, x: Fraction, y: Fraction) -> _Sums:
        """Return the sums of the powers of the distances from this point."""
        return _shifted(dict(zip(POWERS, self.sums, strict=True)), x, y)

    def __add__(self, other: "PairSums") -> "PairSums":
        sums = tuple(a + b for a, b in zip(self.sums, other.sums, strict=True))
        return PairSums(sums, tuple(a | b for a, b in zip(self.seen, other.seen, strict=True)))


def _shifted(sums: _Sums, x: Fraction, y: Fraction) -> _Sums:
    """Move the origin to (x, y) by the binomial theorem, in whole numbers, which are faster."""
    unit = math.lcm(*(each.denominator for each in sums.values()))
    whole = {powers: each.numerator * (unit // each.denominator) for powers, each in sums.items()}
    (a, b), (c, d) = x.as_integer_ratio(), y.as_integer_ratio()
    along_x = {
        (i, j): sum(math.comb(i, k) * (-a) ** (i - k) * b**k * whole[k, j] for k in range(i + 1))
        for i, j in POWERS
    }
    return {
        (i, j): Fraction(
            sum(math.comb(j, k) * (-c) ** (j - k) * d**k * along_x[i, k] for k in range(j + 1)),
            unit * b**i * d**j,
        )
        for i, j in POWERS
    }
