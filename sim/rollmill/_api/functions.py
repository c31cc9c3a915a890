"""The Python interface."""

import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rollmill._api import operations
from rollmill._api.strategies import stacked
from rollmill._errors import ConfigError
from rollmill.analysis.results import TABLE_NAMES, Results
from rollmill.config.files import Target
from rollmill.config.model import Plan
from rollmill.config.objectives import AIM_KEYS
from rollmill.config.plans import read_plan
from rollmill.games.solutions import SKIPPED
from rollmill.parsing.names import choose, quoted, unknown
from rollmill.report.question_remarks import missed_precisions
from rollmill.report.remarks import notes_of, why_not_exact
from rollmill.report.sections import Section, sections_of
from rollmill.report.terminal import result_lines
from rollmill.runs.engine import Control

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_PANELS = 18
Ask = str | Sequence[str] | Mapping[str, str] | None


class Run:
    """The results of `run` or `load`."""

    def __init__(self, results: Results, source: Path | Plan) -> None:
        self._results = results
        # Where records come from: the folder, or without one the plan.
        self._source = source

    @cached_property
    def answers(self) -> "DataFrame":
        """A row for each cell and question."""
        return self._results.table("answers").frame()

    @cached_property
    def results(self) -> "DataFrame":
        """A row for each cell, metric and outcome."""
        return self._results.table("results").frame()

    @cached_property
    def summary(self) -> "DataFrame":
        """A row for each cell and numeric metric."""
        return self._results.table("summary").frame()

    @cached_property
    def claims(self) -> "DataFrame":
        """A row for each claim and cell."""
        return self._results.table("claims").frame()

    @cached_property
    def strategy(self) -> "DataFrame":
        """A row for each move at each position, for the cells whose strategy was solved."""
        cells = {cell.entry.cell.id: cell for cell in self._results.cells}.values()
        if not (tables := [table for cell in cells if (table := cell.read_strategy())]):
            raise ConfigError("no strategy was solved; that takes chance.decide and a goal")
        return stacked(tables).to_pandas()

    @property
    def ok(self) -> bool:
        """Whether no simulated figure disagrees with its exact value. Claims do not count."""
        return not self._results.disagrees

    def records(self, experiment: str | None = None) -> "DataFrame":
        """Return a row for each recorded trial, with numbers under the metrics' own names."""
        from rollmill._api.records import records_frame

        return records_frame(self._results, self._source, experiment)

    def plot(self, experiment: str | None = None, metric: str | None = None) -> "Figure":
        """Return a Matplotlib figure of the report's plots: one experiment's, or an overview."""
        from rollmill.report.charts import charts_of, draw

        sections = [each for each in self._sections if experiment in (None, each.experiment)]
        if not sections:
            raise unknown("experiment", experiment, [each.experiment for each in self._sections])
        charts = [list(charts_of(section, metric)) for section in sections[:_MOST_PANELS]]
        chosen = charts[0] if len(sections) == 1 else [own[0] for own in charts if own]
        if not chosen and metric is None:
            raise ConfigError("there is nothing to plot until some trials are counted")
        if not chosen:
            raise unknown("metric", metric, sections[0].cells[0].metrics)
        return draw(chosen[:_MOST_PANELS], titled=True)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the HTML report to a file, or as report.html in a folder, and return its path."""
        from rollmill.report.page import write_report

        file = _path(path) / "report.html" if _path(path).is_dir() else _path(path)
        write_report(file, self._results)
        return file

    @cached_property
    def _sections(self) -> list[Section]:
        return sections_of(self._results)

    def __repr__(self) -> str:
        return "\n".join(result_lines(self._results))

    def _repr_html_(self) -> str:
        from rollmill.report.page import render

        return render("notebook.html", self._results, self._sections)


def run(
    source: Target | None = None,
    /,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int | str | None = None,
    trials: float | str | None = None,
    precision: float | str | None = None,
    time: str | None = None,
    alpha: float | str | None = None,
    workers: int | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    ask: Ask = None,
    baseline: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Run:
    """Simulate a config file, a game, a function, a bundled config or a config dict.

    The named arguments work as the flags of `rollmill run` do, and any others as `--set`.
    So `solve="5m"` gives each exact answer five minutes, and `solve=False` skips them;
    and `lands="20..27", maximize="mean(score)"` sweeps a parameter and finds its best value.
    Nothing is written unless `out` is given. Ctrl-C saves first, then raises KeyboardInterrupt.
    """
    control = Control()
    place = operations.Placement.read(
        None if out is None else _path(out), workers, shard, scheduler
    )
    flags: dict[str, Any] = {"seed": seed, "trials": trials, "precision": precision, "time": time}
    flags |= {"alpha": alpha, "ask": ask, "baseline": baseline}
    plan = read_plan(target_of(source, settings, "tour"), flags, settings, started=control.started)
    results = operations.play(plan, place, control)
    operations.raise_failures(results)
    return Run(_noted(results), place.out or plan)


def exact(
    source: Target | None = None,
    /,
    *,
    table: str | None = None,
    ask: Ask = None,
    baseline: Mapping[str, Any] | None = None,
    **settings: Any,
) -> "DataFrame":
    """Return a table without simulating: `results`, or the `answers` if a question is given.

    `solve="5m"` and `solve_memory="4GB"` give each cell's answer more time and memory.
    """
    name = table and choose("table", table, TABLE_NAMES)
    flags = {"ask": ask, "baseline": baseline}
    plan = read_plan(target_of(source, settings), flags, settings, to_play=False)
    is_aimed = settings.keys() & AIM_KEYS and any(entry.objective for entry in plan.entries)
    name = name or ("answers" if ask is not None or is_aimed else "results")
    return _noted(operations.work_out(plan)).table(name).frame()


def load(
    folder: str | os.PathLike[str],
    *,
    ask: Ask = None,
    baseline: Mapping[str, Any] | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
) -> Run:
    """Open a results folder, even one that is still being written. It runs no stored code."""
    path = _path(folder)
    flags = {"ask": ask, "baseline": baseline, "maximize": maximize, "minimize": minimize}
    return Run(operations.read(path, flags), operations.fixed(path))


def target_of(source: Target | None, settings: dict[str, Any], default: str | None = None) -> Any:
    """Beside a positional target, the keyword `target` is a parameter of the user's game."""
    return settings.pop("target", default) if source is None else source


def _noted(results: Results) -> Results:
    """A DataFrame has no place for notes, and a script may never print its `Run`."""
    for note in *notes_of(results.cells), *missed_precisions(results):
        logging.getLogger("rollmill").warning("%s", note)
    is_skipped = all(cell.solution.obstacle == SKIPPED for cell in results.cells)
    for section in () if is_skipped and results.simulated else sections_of(results):
        for reason in why_not_exact(section, results.simulated):
            warnings.warn(f"{section.experiment}: {reason}", stacklevel=3)
    return results


def _path(folder: object) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise ConfigError(f"expected a folder's path, not {quoted(folder)}")
    return Path(folder).expanduser()
