"""A run's results: its tables, and each cell's rows in them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rollmill.analysis.answers import ANSWER_TYPES, Sides, answer, estimator_for, is_void
from rollmill.analysis.best import best_cells
from rollmill.analysis.booleans import asked_of_numbers
from rollmill.analysis.cell_evidence import gather
from rollmill.analysis.claims import CLAIM_TYPES, REFUTED, SAMPLE_LEVEL, judge_claim
from rollmill.analysis.doubts import doubts_about
from rollmill.analysis.evidence import Counted, Evidence
from rollmill.analysis.keys import Keys, places_of
from rollmill.analysis.outcomes import RESULT_TYPES, outcomes_table
from rollmill.analysis.precision import Shortfall, shortfall_of
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.summary import SUMMARY_TYPES, summary_table
from rollmill.analysis.table import Row, Table
from rollmill.config.baselines import find_baselines
from rollmill.config.model import Claim, Entry, Question
from rollmill.games.solutions import Solution
from rollmill.parsing.names import choose
from rollmill.runs.view import Shown, View

TABLE_NAMES = ("results", "summary", "claims", "answers")
_SIMULATED = (
    *("method", "trials", "counted", "count", "estimate", "ci_low", "ci_high", "mean", "sd"),
    *("mode", "return_to_player", "house_edge", "simulation"),
    *("difference", "difference_low", "difference_high"),
)


@dataclass
class MetricResult:
    seen: Evidence
    _table: Table
    _rows: range
    summary: Row | None

    @property
    def name(self) -> str:
        return self.seen.metric.name

    @cached_property
    def outcomes(self) -> list[Row]:
        return list(map(self._table.row, self._rows))

    def outcome(self, at: int) -> Row:
        """Return one of `outcomes`, without the cost of all the others."""
        return self._table.row(self._rows[at])

    @property
    def verdicts(self) -> list[str]:
        own = self._table.columns["verdict"][self._rows.start : self._rows.stop]
        return own + ([self.summary["verdict"]] if self.summary else [])


@dataclass(eq=False)
class CellResult:
    entry: Entry
    solution: Solution
    shown: Shown
    # Trials a second on one core, if the run was long enough to measure it.
    rate: float | None
    sides: Sides
    # The keys and values that tell it from the other cells of its experiment.
    place: dict[str, Any]
    # Each check's share of alpha.
    level: float = 0.0
    baseline: "CellResult | None" = None
    metrics: dict[str, MetricResult] = field(default_factory=dict)
    claims: list[tuple[Claim, Row]] = field(default_factory=list)
    answers: list[tuple[Question, Row]] = field(default_factory=list)
    # Returns the rows of strategy.parquet for a cell whose strategy was solved.
    read_strategy: Callable[[], Any] = lambda: None
    _answered: dict[Question, Row] = field(default_factory=dict)

    @cached_property
    def verdicts(self) -> Counter[str]:
        verdicts = Counter(row["verdict"] for _, row in self.answers)
        for metric in self.metrics.values():
            verdicts.update(metric.verdicts)
        return verdicts

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """How far it is from the precision that was asked for, unless it has reached it."""
        return shortfall_of(self.entry, self.solution, self.shown.tally)

    def ask(self, question: Question) -> Row:
        """Answer any question. Only those in `answers` count as checks of the run."""
        if question not in self._answered:
            self._answered[question] = answer(question, self.sides, self.level)
        return self._answered[question]


@dataclass(frozen=True)
class Results:
    cells: list[CellResult]
    tables: dict[str, Table]
    alpha: float
    # As in `View`, with the seeds.
    about: dict[str, Any]
    # What a reader must know, such as the shards that are missing.
    warnings: tuple[str, ...] = ()
    simulated: bool = True
    # A message for each cell that failed while the others went on.
    failures: tuple[str, ...] = ()

    def table(self, name: str) -> Table:
        table = self.tables[choose("table", name, TABLE_NAMES)]
        if self.simulated:
            return table
        return table.without(
            _SIMULATED if name == "claims" else (*_SIMULATED, "verdict", "p_value")
        )

    @property
    def disagrees(self) -> bool:
        return any(DISAGREES in table.columns["verdict"] for table in self.tables.values())

    @property
    def refutes(self) -> bool:
        return REFUTED in self.tables["claims"].columns["verdict"]


def analyse(view: View, shown: Sequence[Shown], warnings: Sequence[str] = ()) -> Results:
    """Judge a view's entries by their trials. It runs no game and no user's code."""
    cells = list(_cells(view, shown))
    keys = Keys(view.entries, RESULT_TYPES | SUMMARY_TYPES | CLAIM_TYPES | ANSWER_TYPES)
    cell_keys = list(map(keys.of, view.entries))
    metrics = [
        (own, seen)
        for own, cell in zip(cell_keys, cells, strict=True)
        for seen in cell.sides.own.values()
    ]
    numeric = [(k, seen) for k, seen in metrics if isinstance(seen, Counted) and seen.has_numbers]
    # Each check gets an equal share of alpha, so that all of them together stay within it.
    checks = sum(len(seen.possible) + bool(seen.metric.values) for _, seen in metrics if seen.exact)
    level = view.alpha / max(1, checks + sum(len(entry.questions) for entry in view.entries))
    outcomes = outcomes_table(keys.types, metrics, level)
    summary = summary_table(keys.types, numeric, level)
    summaries: dict[Evidence, Row] = dict(
        zip((seen for _, seen in numeric), summary.rows(), strict=True)
    )
    claims, answers = Table(CLAIM_TYPES, keys.types), Table(ANSWER_TYPES, keys.types)
    rows = range(0)
    # Counts from real play share one level, so that true ones are seldom refuted, however many.
    samples = sum(bool(claim.sample) for entry in view.entries for claim in entry.claims)
    sample_level = SAMPLE_LEVEL / max(1, samples)
    for cell in cells:
        cell.level = level
        if cell.entry.objective and cell.solution.gap is not None:
            cell.ask(cell.entry.objective)["gap"] = cell.solution.gap
    _mark_best(cells)
    for own, cell in zip(cell_keys, cells, strict=True):
        for name, seen in cell.sides.own.items():
            rows = range(rows.stop, rows.stop + len(seen.possible))
            cell.metrics[name] = MetricResult(seen, outcomes, rows, summaries.get(seen))
        for claim in cell.entry.claims:
            claims.add(1, own | judge_claim(claim, cell.sides, view.alpha, sample_level))
            cell.claims.append((claim, claims.row(-1)))
        for question in cell.entry.questions:
            answers.add(1, own | cell.ask(question))
            cell.answers.append((question, answers.row(-1)))
    doubts = doubts_about([(cell.entry, cell.sides.own) for cell in cells])
    tables = dict(zip(TABLE_NAMES, (outcomes, summary, claims, answers), strict=True))
    about = view.about | {"seeds": view.seeds}
    return Results(cells, tables, view.alpha, about, (*warnings, *doubts))


def _mark_best(cells: Sequence[CellResult]) -> None:
    """Fill in `best`, in each sweep's rows for its objective."""
    sweeps: dict[tuple[str, str], list[tuple[CellResult, Question]]] = {}
    for cell in cells:
        if objective := cell.entry.objective:
            sweeps.setdefault((cell.entry.experiment, objective.name), []).append((cell, objective))
    for sweep in sweeps.values():
        if len(sweep) > 1:
            estimators = {
                cell.entry.cell.id: estimator
                for cell, objective in sweep
                if (estimator := estimator_for(objective, cell.sides))
            }
            best = best_cells(estimators, sweep[0][0].entry.maximize)
            for cell, objective in sweep:
                seen = cell.sides.own.about(objective)
                # A cell that has counted nothing may be the best, unless it can have no answer.
                is_open = bool(seen and not seen.counted and not is_void(objective, cell.sides.own))
                cell.ask(objective)["best"] = cell.entry.cell.id in best or (
                    is_open and cell.entry.cell.id not in estimators
                )


def _cells(view: View, shown: Sequence[Shown]) -> Iterator[CellResult]:
    cells = []
    for entry, trials, place in zip(view.entries, shown, places_of(view.entries), strict=True):
        solution = view.solutions.get(entry.cell.id, Solution())
        entry = asked_of_numbers(entry, solution, trials.tally)
        sides = Sides(gather(entry, solution, trials.tally))
        cells.append(
            CellResult(entry, solution, trials, view.rates.get(entry.cell.id), sides, place)
        )
    baselines = find_baselines(view.entries, [entry.baseline for entry in view.entries])
    for cell, at in zip(cells, baselines, strict=True):
        if at is not None:
            cell.baseline = base = cells[at]
            cell.sides = Sides(
                cell.sides.own, base.sides.own, base.entry.cell.id == cell.entry.cell.id
            )
        yield cell
