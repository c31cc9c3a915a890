"""A validated config: what to play, how long, and what to ask and check."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from rollmill.config.conditions import Condition
from rollmill.games.metrics import Metric
from rollmill.games.model import Game, Setup
from rollmill.parsing.odds import Reading

MOST_TRIALS = 10**15
DEFAULT_ALPHA = 1e-6
# How near, relatively, two numbers must be to count as equal when either is a float.
FLOAT_TOLERANCE = Fraction(1, 10**9)
CHANCE, QUANTILE, DUEL = "chance", "quantile", "beats"


@dataclass(frozen=True)
class Cell:
    """One game with one set of parameters: all that is needed to read its counts."""

    id: str
    game: str
    version: int
    method: str
    metrics: tuple[Metric, ...]
    condition: str | None = None

    @classmethod
    def of(cls, game: Game, setup: Setup) -> "Cell":
        parts = [game.id_name or game.name, game.version, setup.identity]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        return cls(
            digest[:16], game.name, game.version, setup.method, setup.metrics, setup.condition
        )


@dataclass(frozen=True)
class Question:
    """A figure of one metric."""

    name: str
    expression: str
    metric: str
    # CHANCE, QUANTILE, DUEL, "mean", "sd", "min" or "max".
    kind: str
    condition: Condition | None = None
    # The share of trials that a quantile has at or below it.
    share: Fraction | None = None
    # As in `Headline`.
    row: str = ""
    percent: bool = False


@dataclass(frozen=True)
class Precision:
    """Stop once every outcome's 95% half-width, or the watched figure's, is at most `width`."""

    width: float
    relative: bool = False
    watch: Question | None = None


@dataclass(frozen=True)
class Claim:
    """A claim about one cell, worked out to numbers so that judging it needs no config."""

    # Its name is what the column `outcome` shows.
    question: Question
    # The value or formula as typed.
    text: str
    source: str | None
    # The claim is that `times` the true figure lies within one of the readings.
    times: Fraction
    readings: tuple[Reading, ...]
    # Hits and trials, if the claim is a count from real play.
    sample: tuple[int, int] | None = None
    # What to say if it is refuted, where it is right for a variant of the game.
    hint: str | None = None


@dataclass(frozen=True)
class Entry:
    """A cell as one experiment lists it. Two experiments may list the same cell."""

    experiment: str
    cell: Cell
    # The resolved parameters, and this cell's value of each swept key, ready for JSON.
    params: dict[str, Any]
    swept: dict[str, Any] = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    questions: tuple[Question, ...] = ()
    # What is shown first if there are no questions.
    headlines: tuple[Question, ...] = ()
    # The keys in which its baseline differs from it, with their values there.
    baseline: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # The trials asked for under each seed of a folder. Any other seed shows all that is saved.
    limits: dict[int, int] = field(default_factory=dict)
    # This invocation's budgets, which are not saved. No trials means that they do not end it.
    trials: int | None = None
    precision: Precision | None = None
    records: int = 0


@dataclass(frozen=True)
class Plan:
    # What the default folder is named after.
    name: str
    entries: tuple[Entry, ...]
    # One for each entry. Two that share a cell play alike, but may differ in notes and advice.
    entry_setups: tuple[Setup, ...]
    seed: int = 0
    alpha: float = DEFAULT_ALPHA
    seconds: float | None = None
    # The config with flags applied, ready for JSON. Running it gives this plan again.
    config: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @cached_property
    def setups(self) -> Mapping[str, Setup]:
        """What plays each cell, by its id."""
        pairs = zip(self.entries, self.entry_setups, strict=True)
        setups: dict[str, Setup] = {}
        for entry, setup in pairs:
            # A cell that two experiments share gets the longer of their times for solving.
            if setup.allowance.seconds >= setups.get(entry.cell.id, setup).allowance.seconds:
                setups[entry.cell.id] = setup
        return setups
