"""What a game can tell `formula` about how its exact answers depend on a parameter."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from rollmill.games.metrics import Metric
from rollmill.games.solutions import Solution


@dataclass(frozen=True)
class FormBound:
    """A limit on how complex a formula can be, which makes enough values of it a proof.

    It holds for the chance of every set of a metric's outcomes, and so for the mean too.
    """

    # If true, the chances obey one linear recurrence of order `size` at most. If not, they are
    # polynomials of that degree at most, over a denominator that they share, of no higher degree.
    is_recurrence: bool
    size: int
    # The least whole number from which it holds, or None for any chance above 0 and below 1.
    least: int | None
    # Why it holds, as a clause for the user.
    reason: str
    # If false, it holds only for a question that mentions no number among the outcomes.
    covers_numbers: bool = True


class Parametric(ABC):
    """A `Setup` that knows something of its answers at other values of its parameters."""

    @abstractmethod
    def form_bound(self, parameter: str, metric: str) -> FormBound | None:
        """Bound a metric's formula in one parameter, with the others as they are."""

    def solve_at(
        self, changes: Mapping[str, Fraction]
    ) -> tuple[tuple[Metric, ...], Solution] | None:
        """Solve the game with some parameters changed, if that is quicker than preparing it."""
        return None
