"""Checking a log against each cell of a plan."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from rollmill._errors import ConfigError, located
from rollmill.analysis.keys import Keys
from rollmill.analysis.table import Row, Table
from rollmill.checking.columns import ColumnRequest, LogLayout, NoColumnError, open_log
from rollmill.checking.goodness import GoodnessOfFit, judge_fit
from rollmill.checking.observations import Observations, count_log, number_in, outcome_reader
from rollmill.checking.references import References
from rollmill.config.model import Entry, Plan

FITS, DOES_NOT_FIT = "fits", "does-not-fit"
DEFAULT_FALSE_ALARMS = 0.01
_CHECK_TYPES = {
    **{"metric": str, "observations": int, "p_value": float, "verdict": str, "alpha": float},
    **{"level": float, "column": str, "against": str, "trials": int},
    **{"furthest_off": str, "seen": int, "expected": float},
    **{"impossible": int, "impossible_outcome": str, "impossible_row": int},
    **{"blind_outcome": str, "blind_chance": float, "blind_low": float, "blind_high": float},
}


@dataclass(frozen=True)
class MetricCheck:
    entry: Entry
    layout: LogLayout
    seen: Observations
    fit: GoodnessOfFit
    # The false-alarm rate of the whole check, and this metric's share of it.
    alpha: float
    level: float

    @property
    def verdict(self) -> str:
        return FITS if self.fit.p_value > self.level else DOES_NOT_FIT


def check_log(
    plan: Plan, data: object, request: ColumnRequest, alpha: float, trials: int | None
) -> list[MetricCheck]:
    """`trials` is how many stand in for an exact answer, where there is none."""
    counted = list(_count_for_each_cell(plan, data, request, trials))
    level, rng = alpha / len(counted), np.random.default_rng(plan.seed)
    checks = [
        MetricCheck(entry, layout, seen, judge_fit(seen, level, rng), alpha, level)
        for entry, layout, seen in counted
    ]
    for seen in (each.seen for each in checks if each.verdict == DOES_NOT_FIT):
        if step := seen.coarse_rounding():
            raise ConfigError(
                f"the log's {seen.reference.metric.name} is rounded to multiples of {step:g}, and "
                "the game's is not, which alone could make it misfit. Round the game's result in "
                f"the same way, as in round(x / {step:g}) * {step:g}"
            )
    return checks


def _count_for_each_cell(
    plan: Plan, data: object, request: ColumnRequest, trials: int | None
) -> Iterator[tuple[Entry, LogLayout, Observations]]:
    unmatched = []
    is_file = isinstance(data, str | os.PathLike)
    for entry, setup in zip(plan.entries, plan.entry_setups, strict=True):
        references = References(entry, setup, plan.seed, trials)
        with located(str(data)) if is_file else nullcontext():
            try:
                layout = _layout_for(entry, references, data, request)
            except NoColumnError as error:
                unmatched.append(error)
                if len(unmatched) == len(plan.entries):
                    raise unmatched[0] from None
                continue
        for metric in layout.metrics.values():
            references.of(metric)
        with located(str(data)) if is_file else nullcontext():
            observations = count_log(layout, references.of)
        yield from ((entry, layout, seen) for seen in observations)


def _layout_for(
    entry: Entry, references: References, data: object, request: ColumnRequest
) -> LogLayout:
    metrics = entry.cell.metrics
    known = metrics if metrics[1:] else [references.of(metrics[0]).metric]
    readers = [outcome_reader(metric, is_complete=True) for metric in known]

    @cache
    def is_outcome(cell: str) -> bool:
        for read in readers:
            with suppress(ConfigError):
                return bool(read(cell))
        return number_in(cell) is not None

    return open_log(data, request, metrics, is_outcome)


def checks_table(checks: list[MetricCheck]) -> Table:
    keys = Keys([check.entry for check in checks], taken=_CHECK_TYPES)
    table = Table(_CHECK_TYPES, keys.types)
    for check in checks:
        table.add(1, keys.of(check.entry) | _row_of(check))
    return table


def _row_of(check: MetricCheck) -> Row:
    seen, fit, reference = check.seen, check.fit, check.seen.reference
    row: Row = {
        **{"metric": reference.metric.name, "observations": seen.total, "p_value": fit.p_value},
        **{"verdict": check.verdict, "alpha": check.alpha, "level": check.level},
        **{"column": ", ".join(seen.columns), "impossible": seen.impossible},
        "against": "simulation" if reference.trials else "exact",
        "trials": reference.trials or None,
    }
    if fit.outcomes:
        row |= zip(("furthest_off", "seen", "expected"), fit.outcomes[0], strict=False)
    if seen.impossible:
        row |= zip(("impossible_outcome", "impossible_row"), seen.strangers[0], strict=False)
    if fit.blind_spot:
        row |= {f"blind_{name}": value for name, value in fit.blind_spot._asdict().items()}
    return row
