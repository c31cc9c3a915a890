"""One question's exact answers at the values of the parameters that a search asks for."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import TypeAlias

from rollmill.games.solutions import Probability

# The value of each variable, in the order of the variables.
Point: TypeAlias = tuple[Fraction, ...]
# How near a formula must come, relatively, to an exact answer that is only known as a float.
FLOAT_MARGIN = Fraction(1, 10**11)
_FLOAT_ERROR = Fraction(1, 10**15)
# About one float in this many lies by accident as near to a fraction as one that is recognised.
_COINCIDENCES = 100


class NoValueError(Exception):
    """The game refuses those parameters, or has no exact answer for them. It says why."""


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Variable:
    # The parameter's key, and the name that formulas know it by.
    key: str
    name: str
    # Its value as the user set it, or by default.
    value: Fraction
    is_count: bool

    def values_from(self, start: Fraction, simplest_first: bool = False) -> Iterator[Fraction]:
        """Yield the whole numbers from `start`, or else fractions between it and the next one.

        Halves, quarters and so on are floats exactly, and so is 1 less each. Where answers are
        floats, small denominators matter more, since only those can be recognised.
        """
        if self.is_count:
            yield from map(Fraction, count(int(start)))
        for bottom in count(2) if simplest_first else (2**power for power in count(1)):
            tops = (top for top in range(1, bottom) if math.gcd(top, bottom) == 1)
            yield from (math.floor(start) + Fraction(top, bottom) for top in tops)


@dataclass
class Samples:
    # Raises NoValueError or OutOfTimeError. The second argument is the share of the time left
    # that it may take.
    work_out: Callable[[Mapping[str, Fraction], float], Probability]
    variables: tuple[Variable, ...]
    known: dict[Point, Probability] = field(default_factory=dict)
    # Why each point that was tried in vain has no value.
    missing: dict[Point, str] = field(default_factory=dict)

    def at(self, point: Point, share: float = 1.0) -> Probability | None:
        if point not in self.known and point not in self.missing:
            settings = {each.key: value for each, value in zip(self.variables, point, strict=True)}
            try:
                self.known[point] = self.work_out(settings, share)
            except NoValueError as error:
                self.missing[point] = str(error)
        return self.known.get(point)

    def fraction_at(self, point: Point) -> Fraction | None:
        """Return a value to fit: a float counts only where a short fraction stands out."""
        value = self.at(point)
        return recognised(value) if isinstance(value, float) else value


def recognised(number: float) -> Fraction | None:
    """Return the fraction that a float stands for, if it is too short to be an accident.

    >>> recognised(14.7), recognised(math.pi)
    (Fraction(147, 10), None)
    """
    exact = Fraction(number)
    if not exact:
        return exact
    error = abs(exact) * _FLOAT_ERROR
    nearest = exact.limit_denominator(max(1, math.isqrt(int(1 / (error * _COINCIDENCES)))))
    return nearest if abs(nearest - exact) <= error else None
