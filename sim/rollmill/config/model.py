"""A validated config: what to play, how long, and what to check."""

import hashlib
import json
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from rollmill.games.model import Setup

MOST_TRIALS = 10**15
DEFAULT_ALPHA = 1e-6
STATISTICS = ("mean", "sd", "min", "max")
# How near, relatively, two numbers must be to count as equal when either is a float.
FLOAT_TOLERANCE = Fraction(1, 10**9)


@dataclass(frozen=True)
class Cell:
    """One game with one set of parameters."""

    game: str
    version: int
    setup: Setup

    @cached_property
    def id(self) -> str:
        identity = json.dumps([self.game, self.version, self.setup.identity], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Precision:
    """Stop once every 95% half-width, or the watched outcome's, is at most `width`."""

    width: float
    relative: bool = False
    # A metric and one of its outcomes.
    watch: tuple[str, str] | None = None


@dataclass(frozen=True)
class Claim:
    """A claim about one cell, worked out to numbers so that judging it needs no config."""

    metric: str
    # Any of these outcomes; empty if the claim is about a statistic.
    outcomes: tuple[str, ...]
    statistic: str | None
    # The value or formula as typed.
    text: str
    source: str | None
    # The claim is that `times` the true figure is `claimed`, and holds from `low` to `high`.
    times: Fraction
    claimed: Fraction
    low: Fraction
    high: Fraction


@dataclass(frozen=True)
class Entry:
    """A cell as one experiment asks for it. Two experiments may ask for the same cell."""

    experiment: str
    cell: Cell
    # This cell's value of each swept parameter, ready for JSON.
    swept: dict[str, Any]
    # None if only `time` or `precision` ends it.
    trials: int | None
    precision: Precision | None = None
    records: int = 0
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Plan:
    # What the default folder is named after.
    name: str
    entries: tuple[Entry, ...]
    seed: int = 0
    alpha: float = DEFAULT_ALPHA
    seconds: float | None = None
    # The config with flags applied, ready for JSON. Running it gives this plan again.
    config: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
