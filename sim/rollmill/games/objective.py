"""What `maximize` or `minimize` asks for, as a game that takes decisions needs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Objective:
    """The mean of a number that each trial yields. For a chance, that number is 1 or 0."""

    # As the user typed it, and free of how it was spelt.
    text: str
    key: str
    maximize: bool
    is_chance: bool
    # The metrics that it reads.
    metrics: tuple[str, ...]
    # Whether it has a `given`, so that only some trials count.
    has_condition: bool
    # Takes each metric's outcome by name. It returns None where the `given` fails, and raises
    # ConfigError where there is no number, as after a division by zero.
    value: Callable[[Mapping[str, str]], Fraction | None]
    # Each metric's factor, if the number is their weighted sum plus `constant`.
    linear: Mapping[str, Fraction] | None = None
    constant: Fraction = Fraction(0)
