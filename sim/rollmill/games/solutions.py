"""A game's exact answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from rollmill.games.bounds import Bounds

Probability: TypeAlias = Fraction | float
# The obstacle where the user has asked for no exact answers.
SKIPPED = "solve is off"


@dataclass(frozen=True)
class Distribution:
    """One metric's chances, given the game's condition."""

    # An outcome that is left out cannot happen, unless it is part of what was dropped.
    chances: Mapping[str, Probability]
    # The most that the chances fall short by in all, where an endless tail was cut off.
    dropped: float = 0.0
    # How many moments survive that cut: 2 for the mean and the deviation, 1 for the mean alone.
    moments: int = 2
    # The equally likely cases that the chances count, such as 2,598,960 hands, if there are such.
    cases: int | None = None

    @classmethod
    def in_order(
        cls, outcomes: Iterable[str], chances: Iterable[Probability], cases: int | None = None
    ) -> "Distribution":
        return cls({name: p for name, p in zip(outcomes, chances, strict=True) if p}, cases=cases)


@dataclass(frozen=True)
class Moments:
    """What is known of a running total, without the chance of each of its values."""

    # It may be infinite.
    mean: Fraction | float
    # A mean in floats is proved to be this close to the truth.
    error: float = 0.0
    variance: Fraction | float | None = None


@dataclass(frozen=True)
class JointDistribution:
    """The chance of each combination of several metrics' outcomes, given the game's condition."""

    chances: Mapping[tuple[str, ...], Probability]
    # As in `Distribution`. The moments are the fewest that any of the metrics has.
    dropped: float = 0.0
    moments: int = 2


@dataclass(frozen=True)
class Solution:
    # By metric, leaving out any that is beyond reach.
    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    # The chance that a trial meets the game's condition. None without one, or beyond reach.
    condition: Probability | None = None
    # Why a metric is beyond reach, in a few words for the user.
    obstacle: str | None = None
    # Whether a larger allowance of time or memory might give more.
    gave_up: bool = False
    # Whether the obstacle is an error that a trial can run into, so that there is no answer at all.
    is_mistake: bool = False
    # For a game that is played for a goal, how much a better strategy could still gain.
    gap: float | None = None
    # By metric, for some that are running totals. Such a metric may have no distribution.
    moments: Mapping[str, Moments] = field(default_factory=dict)
    # The least and most that these metrics can be, as read from the game's code.
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    # The answer for each derived metric, by its name. The condition there is the question's own.
    derived: Mapping[str, "Solution"] = field(default_factory=dict)

    def with_derived_of(self, other: "Solution") -> "Solution":
        """Add the derived metrics that another answer for the same cell has solved."""
        solved = {name: each for name, each in other.derived.items() if not each.obstacle}
        return replace(self, derived={**other.derived, **self.derived, **solved})
