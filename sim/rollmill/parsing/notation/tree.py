"""What dice notation means, apart from how any tool spells it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Threshold:
    """The faces that a modifier applies to, as in the `>=8` of `cs>=8`."""

    sign: Literal["==", "<=", ">="]
    value: int

    def faces_among(self, low: int, high: int) -> range:
        first = low if self.sign == "<=" else max(low, self.value)
        last = high if self.sign == ">=" else min(high, self.value)
        return range(first, last + 1)


@dataclass(frozen=True)
class Reroll:
    on: Threshold
    once: bool


@dataclass(frozen=True)
class Explosion:
    on: Threshold
    once: bool = False
    # Whether extra throws add to the die that exploded, or are dice of their own.
    compounds: bool = False
    # Whether each extra throw counts one less.
    penetrates: bool = False


@dataclass(frozen=True)
class Die:
    """One die. It is rerolled or it explodes, and then `least` and `most` bound what it counts."""

    sides: "Roll"
    # The lowest face, which is -1 for a Fudge die.
    first_face: int = 1
    reroll: Reroll | None = None
    explosion: Explosion | None = None
    least: int | None = None
    most: int | None = None


@dataclass(frozen=True)
class Tally:
    """How a pool becomes a number: which values are kept, and what each of them scores."""

    keep_highest: int = 0
    keep_lowest: int = 0
    drop_highest: int = 0
    drop_lowest: int = 0
    # Without these, a value scores itself. With them, a success is 1 and a failure is -1.
    success: Threshold | None = None
    failure: Threshold | None = None

    @property
    def selects(self) -> bool:
        return any((self.keep_highest, self.keep_lowest, self.drop_highest, self.drop_lowest))


@dataclass(frozen=True)
class DicePool:
    count: "Roll"
    die: Die
    tally: Tally


@dataclass(frozen=True)
class RollGroup:
    """A pool whose values are whole rolls, as in `{2d6,1d8}kh1`."""

    items: tuple["Roll", ...]
    tally: Tally


@dataclass(frozen=True)
class Arithmetic:
    """A sum, product or comparison, or one of the functions `abs`, `min`, `max`, `floor`, `ceil`.

    A comparison is 1 or 0. `floor` and `ceil` divide their first operand by their second.
    """

    operator: str
    operands: tuple["Roll", ...]


Roll: TypeAlias = int | DicePool | RollGroup | Arithmetic
