"""Distributions as whole numbers over one denominator, which is far quicker than Fractions.

Where exactness is given up, weights are rounded down to a fixed number of bits. A weight is then
never too large, and what the weights fall short of 1 by is a true bound on the error.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from rollmill.solver.program import JumpTarget

Key = TypeVar("Key", bound=Hashable)
State: TypeAlias = tuple[Any, ...]

BITS = 104
ONE = 1 << BITS
# An endless loop is followed until the chance that it is still going is below this.
NEGLIGIBLE = 2.0**-72
# A fraction this long is of no use to a reader, and slow.
MOST_BITS = 20_000


@dataclass(slots=True)
class StateDistribution:
    """Where a stage leads, in which states, and how likely each is."""

    exits: dict[JumpTarget, dict[State, int]]
    total: int = 1
    exact: bool = True

    def weight(self) -> int:
        return sum(sum(states.values()) for states in self.exits.values())

    def size(self) -> int:
        return sum(map(len, self.exits.values()))

    def tidied(self) -> "StateDistribution":
        if self.exact and self.total > 1:
            common = self.total
            for states in self.exits.values():
                common = math.gcd(common, *states.values())
            self.rescale(self.total // common)
        if not self.exact or self.total.bit_length() > MOST_BITS:
            self.exact = False
            self.rescale(ONE)
        return self

    def add(self, other: "StateDistribution") -> None:
        for label, states in other.exits.items():
            mine = self.exits.setdefault(label, {})
            for state, weight in rescaled(states, other.total, self.total).items():
                mine[state] = mine.get(state, 0) + weight

    def rescale(self, total: int) -> None:
        if total != self.total:
            exits = self.exits.items()
            self.exits = {label: rescaled(states, self.total, total) for label, states in exits}
            self.total = total


def rescaled(weights: dict[Key, int], old: int, new: int) -> dict[Key, int]:
    if new % old == 0:
        factor = new // old
        return {key: weight * factor for key, weight in weights.items()}
    return {key: part for key, weight in weights.items() if (part := weight * new // old)}


def cost_of(operations: int, total: int, other_total: int) -> int:
    """Reckon the steps that multiplying and adding weights over these denominators takes."""
    words = (1 + total.bit_length() // 1000) * (1 + other_total.bit_length() // 1000)
    return operations * (3 + words) // 8
