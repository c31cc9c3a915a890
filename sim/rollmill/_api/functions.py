"""The Python interface."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rollmill._api import operations
from rollmill._errors import ConfigError
from rollmill.analysis.tables import TABLE_NAMES
from rollmill.config.files import Target
from rollmill.config.plans import read_plan
from rollmill.parsing.names import choose, quoted, unknown
from rollmill.report.sections import Section, group_rows
from rollmill.report.terminal import result_lines
from rollmill.runs.engine import Control

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_PANELS = 18


class Run:
    """The results of `run` or `load`."""

    def __init__(self, outcome: operations.Outcome) -> None:
        self._findings, self._tables = outcome.findings, outcome.tables

    @cached_property
    def results(self) -> "DataFrame":
        """A row for each cell, metric and outcome."""
        return self._tables.results.frame()

    @cached_property
    def summary(self) -> "DataFrame":
        """A row for each cell and numeric metric."""
        return self._tables.summary.frame()

    @cached_property
    def claims(self) -> "DataFrame":
        """A row for each claim and cell."""
        return self._tables.claims.frame()

    @property
    def ok(self) -> bool:
        """Whether no simulated figure disagrees with its exact value. Claims do not count."""
        return not self._tables.disagrees

    def plot(self, experiment: str | None = None, metric: str | None = None) -> "Figure":
        """Return a Matplotlib figure of the report's plots: one experiment's, or an overview."""
        from rollmill.report.charts import charts_of, draw

        sections = [each for each in self._sections if experiment in (None, each.experiment)]
        if not sections:
            raise unknown("experiment", experiment, [each.experiment for each in self._sections])
        charts = [list(charts_of(section, metric)) for section in sections[:_MOST_PANELS]]
        chosen = charts[0] if len(sections) == 1 else [own[0] for own in charts if own]
        if not chosen:
            raise unknown("metric", metric, sections[0].cells[0].metrics)
        return draw(chosen[:_MOST_PANELS], titled=True)

    @cached_property
    def _sections(self) -> list[Section]:
        return group_rows(self._findings, self._tables)

    def __repr__(self) -> str:
        return "\n".join(result_lines(self._sections, "results", simulated=True))

    def _repr_html_(self) -> str:
        from rollmill.report.page import render

        return render("notebook.html", self._findings, self._sections)


def run(
    target: Target = "tour",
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
    **settings: Any,
) -> Run:
    """Simulate a config file, a game, a bundled config or a config dict.

    The named arguments work as the flags of `rollmill run` do, and any others as `--set`.
    Nothing is written unless `out` is given. Ctrl-C saves first, then raises KeyboardInterrupt.
    """
    control = Control()
    place = operations.Placement.read(
        None if out is None else _path(out), workers, shard, scheduler
    )
    flags = {"seed": seed, "trials": trials, "precision": precision, "time": time, "alpha": alpha}
    outcome = operations.play(read_plan(target, flags, settings), place, control)
    outcome.raise_failures()
    return Run(outcome)


def exact(target: Target, *, table: str = "results", **settings: Any) -> "DataFrame":
    """Return exact answers without simulating: the `results`, `summary` or `claims` table."""
    name = choose("table", table, TABLE_NAMES)
    return operations.work_out(read_plan(target, {}, settings)).tables.named(name).frame()


def load(folder: str | os.PathLike[str]) -> Run:
    """Open a results folder, even one that is still being written. It runs no stored code."""
    return Run(operations.read(_path(folder)))


def _path(folder: object) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise ConfigError(f"expected a folder's path, not {quoted(folder)}")
    return Path(folder).expanduser()
