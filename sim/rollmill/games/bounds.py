"""The least and most that a number can be, and interval arithmetic on them.

>>> die = Bounds(1, 6)
>>> die * Bounds.at(2) - die
Bounds(low=-4, high=11)
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Bounds:
    """An end that is unknown is infinite. Each operation covers all pairs of its operands."""

    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def at(cls, number: float) -> "Bounds":
        return cls(number, number)

    @classmethod
    def around(cls, numbers: Iterable[float]) -> "Bounds":
        listed = list(numbers)
        return cls() if any(map(math.isnan, listed)) else cls(min(listed), max(listed))

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def __contains__(self, number: float) -> bool:
        return self.low <= number <= self.high

    def __or__(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: "Bounds") -> "Bounds":
        return Bounds(max(self.low, other.low), min(self.high, other.high))

    def __neg__(self) -> "Bounds":
        return Bounds(-self.high, -self.low)

    def __abs__(self) -> "Bounds":
        return Bounds(max(0, self.low, -self.high), max(-self.low, self.high))

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds.around([self.low + other.low, self.high + other.high])

    def __sub__(self, other: "Bounds") -> "Bounds":
        return self + -other

    def __mul__(self, other: "Bounds") -> "Bounds":
        # An infinite end stands for finite numbers, so zero times it is zero.
        return Bounds.around(a * b if a and b else 0 for a, b in self._corners(other))

    def __truediv__(self, other: "Bounds") -> "Bounds":
        if 0 in other:
            return Bounds()
        return Bounds.around(0 if math.isinf(b) else a / b for a, b in self._corners(other))

    def __floordiv__(self, other: "Bounds") -> "Bounds":
        quotient = self / other
        # In floats 1 // 0.1 is 9, although 1 / 0.1 is 10.
        is_whole = all(end % 1 == 0 for end in (other.low, other.high))
        return (quotient if is_whole else quotient - Bounds(0, 1)).rounded_down()

    def __mod__(self, other: "Bounds") -> "Bounds":
        return other | Bounds.at(0)

    def __pow__(self, other: "Bounds") -> "Bounds":
        is_whole = other.low == other.high and other.low >= 0 and other.low % 1 == 0
        if not (is_whole or self.low > 0 or (self.low == 0 and other.low >= 0)):
            return Bounds()
        base = abs(self) if is_whole and other.low % 2 == 0 else self
        try:
            return Bounds.around(float(a) ** b for a, b in base._corners(other))
        except OverflowError:
            return Bounds(0) if base.low >= 0 else Bounds()

    def lesser(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), min(self.high, other.high))

    def greater(self, other: "Bounds") -> "Bounds":
        return Bounds(max(self.low, other.low), max(self.high, other.high))

    def rounded_down(self) -> "Bounds":
        return Bounds(*(end if math.isinf(end) else end // 1 for end in (self.low, self.high)))

    def _corners(self, other: "Bounds") -> list[tuple[float, float]]:
        return [(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]


UNBOUNDED = Bounds()
