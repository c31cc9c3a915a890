"""A validated config: what to play, how long, and what to ask and check."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from rollmill.config.conditions import Condition
from rollmill.config.derived import Derived, threshold_metric
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import Metric
from rollmill.games.model import Game, Setup
from rollmill.parsing.odds import Reading

MOST_TRIALS = 10**15
DEFAULT_ALPHA = 1e-6
# How near, relatively, two numbers must be to count as equal when either is a float.
FLOAT_TOLERANCE = Fraction(1, 10**9)
CHANCE, QUANTILE, DUEL, CORRELATION = "chance", "quantile", "beats", "correlation"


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
    """A figure of one metric, which may be derived from several."""

    name: str
    expression: str
    # The first that it names.
    metric: str
    # CHANCE, QUANTILE, DUEL, CORRELATION, "mean", "sd", "min" or "max".
    kind: str
    condition: Condition | None = None
    # The share of trials that a quantile has at or below it.
    share: Fraction | None = None
    # As in `Headline`.
    row: str = ""
    percent: bool = False
    # If there is one, the figure and the condition are about this instead of `metric`.
    derived: Derived | None = None

    def means_the_same(self, other: "Question") -> bool:
        return replace(self, name=other.name, expression=other.expression) == other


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
    # For a formula: its place among the experiment's claims, which ties together the cells of a
    # sweep, and the command that looks for the right one.
    formula_number: int | None = None
    formula_command: str | None = None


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
    # The one of its questions whose best cell is wanted, and whether the best is the highest.
    objective: Question | None = None
    maximize: bool = True
    # The least and most that the user says each of these metrics can be.
    bounds: dict[str, Bounds] = field(default_factory=dict)
    precision: Precision | None = None
    # This invocation's budgets, which are not saved. No trials means that they do not end it.
    trials: int | None = None
    records: int = 0

    @property
    def watches_a_range(self) -> bool:
        """Whether its precision is of a figure that one far outcome, not yet seen, could move."""
        watch = self.precision and self.precision.watch
        is_declared = all(metric.declared for metric in self.cell.metrics)
        return bool(watch and watch.kind in ("mean", "sd", CORRELATION) and not is_declared)

    @property
    def derived(self) -> list[Derived]:
        """The derived metrics to count while playing, as its metrics' own counts may not do.

        That is so even for one metric of an own game, which may turn out to be real-valued.
        """
        declared = {metric.name for metric in self.cell.metrics if metric.declared}
        asked = (*self.questions, *self.headlines, *(claim.question for claim in self.claims))
        wanted = (each.derived or threshold_metric(each.metric, each.condition) for each in asked)
        return [
            derived
            for derived in dict.fromkeys(wanted)
            if derived and (len(derived.metrics) > 1 or derived.metrics[0] not in declared)
        ]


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
    # What follows `rollmill run` to give this plan, apart from its questions. It may be empty.
    command: list[str] = field(default_factory=list)
    # What relative paths start from. If the target is a user's file, that and any function in it.
    folder: Path | None = None
    file: Path | None = None
    function: str = ""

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

    @cached_property
    def derived(self) -> Mapping[str, tuple[Derived, ...]]:
        """What each cell must count besides its metrics, by its id."""
        wanted: dict[str, dict[Derived, None]] = {}
        for entry in self.entries:
            wanted.setdefault(entry.cell.id, {}).update(dict.fromkeys(entry.derived))
        return {cell: tuple(own) for cell, own in wanted.items()}
