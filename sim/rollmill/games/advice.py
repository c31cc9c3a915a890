"""What a game offers `advise`: the worth of each move that can be made where it starts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pyarrow

# The parameter that fixes the first move. Advice covers every value of it.
MOVE = "move"
# The columns of a `StrategySheet` besides the keywords. It has `line` and `options` only where they
# are needed to tell positions apart.
PLAYER, LINE, OPTIONS = "player", "line", "options"
MOVE_COLUMNS = (MOVE, "exact", "loss", "share")
SHEET_COLUMNS = ("experiment", "cell", PLAYER, LINE, OPTIONS, *MOVE_COLUMNS)
# Worths that are floats tie unless they differ by more than rounding could cause.
_ROUNDING = 1e-10


class RankedMove(NamedTuple):
    move: str
    exact: float
    loss: float


@dataclass(frozen=True)
class Advice:
    # By move, as `MOVE` takes it. Higher is better, and of equals the earlier is listed first.
    worths: Mapping[str, Fraction | float]
    # What a worth is, such as "expected final score".
    measure: str
    is_chance: bool
    # The name of the strategy that plays on after the move.
    strategy: str
    notes: tuple[str, ...] = ()

    def ranked(self) -> list[RankedMove]:
        worths = dict(self.worths)
        for better, move in pairwise(sorted(worths, key=worths.__getitem__, reverse=True)):
            if isinstance(worths[move], float) and worths[better] - worths[move] < _ROUNDING:
                worths[move] = worths[better]
        best = max(worths.values())
        moves = sorted(worths, key=worths.__getitem__, reverse=True)
        return [RankedMove(move, float(worths[move]), float(best - worths[move])) for move in moves]


class Adviser(ABC):
    """A `Setup` that can start where the player has a move to make."""

    @abstractmethod
    def advise(self) -> Advice:
        """Value every legal move. It is only asked in the process that prepared the setup."""


@dataclass(frozen=True)
class StrategySheet:
    """Every move at every position of a game that calls `chance.decide`."""

    # The columns that name a position, then `move`, `exact`, `loss` and `share`. A position's rows
    # are together, with the best first.
    table: "pyarrow.Table"
    # The goal as the user typed it, and what player 1 wants of it.
    goal: str
    is_chance: bool
    maximize: bool
    # As in `Solution`. None for a strategy that was given and not solved.
    gap: float | None
    # What the strategy gives from the start.
    value: float | None = None
    # Running totals that are no part of a position, so that `exact` has only what is still to come.
    totals: tuple[str, ...] = ()


class StrategyAdviser(ABC):
    """A `Setup` that can advise on all its positions at once."""

    @property
    @abstractmethod
    def has_solved_strategy(self) -> bool:
        """Whether some player plays a strategy that was solved for a goal."""

    @abstractmethod
    def strategy_sheet(self) -> StrategySheet | None:
        """Return None if nobody decides. Only the process that prepared the setup asks."""
