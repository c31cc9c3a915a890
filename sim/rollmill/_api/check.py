"""Testing a log of real outcomes against a game."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rollmill._errors import ConfigError, at_key
from rollmill.checking.columns import ColumnRequest
from rollmill.checking.verdicts import DEFAULT_FALSE_ALARMS, MetricCheck, check_log, checks_table
from rollmill.config.files import Target
from rollmill.config.model import MOST_TRIALS
from rollmill.config.plans import read_plan
from rollmill.parsing.figures import read_share
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import read_whole

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = str | Sequence[str] | Mapping[str, str] | None


def check(
    target: Target,
    data: Any,
    /,
    *,
    column: Columns = None,
    counts: str | None = None,
    alpha: float | str | None = None,
    seed: int | str | None = None,
    trials: float | str | None = None,
    **settings: Any,
) -> "DataFrame":
    """Test real outcomes against a game, and return a row with a `verdict` for each metric.

    `data` is a CSV or Parquet file, a plain list of numbers, a DataFrame, a list of outcomes, or a
    dict of outcomes to counts. `column` maps names of columns to metrics, and `counts` names a
    column of frequencies. `alpha` is the false-alarm rate of the whole check, 1% by default.
    Other keywords work as `--set` does.

    >>> import rollmill
    >>> rollmill.check("d6", {1: 9, 2: 11, 3: 8, 4: 12, 5: 10, 6: 50}).verdict.tolist()
    ['does-not-fit']
    """
    flags = {"seed": seed, "trials": trials, "alpha": alpha}
    return checks_table(check_outcomes(target, data, column, counts, flags, settings)).frame()


def check_outcomes(
    target: Target,
    data: object,
    columns: Columns,
    counts: object,
    flags: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> list[MetricCheck]:
    flags = dict(flags)
    alpha, trials = flags.pop("alpha"), flags.pop("trials")
    with at_key("alpha"):
        rate = DEFAULT_FALSE_ALARMS if alpha is None else float(read_share(alpha)[0])
        if not 1e-100 <= rate < 1:
            raise ConfigError(f"expected a rate between 0 and 1, such as 5%, not {quoted(alpha)}")
    with at_key("trials"):
        trials = None if trials is None else read_whole(trials, 1, MOST_TRIALS)
    request = ColumnRequest(_read_columns(columns), None if counts is None else str(counts))
    return check_log(read_plan(target, flags, settings, to_play=False), data, request, rate, trials)


def _read_columns(typed: Columns) -> dict[str, str]:
    """Return the metric for each column. It is empty where a game's only metric is meant."""
    if isinstance(typed, Mapping):
        return {str(name): str(metric) for name, metric in typed.items()}
    pairs = (typed or ()) if isinstance(typed, list | tuple | None) else [typed]
    parts = (str(pair).rpartition("=") for pair in pairs)
    return {
        (name if equals else metric).strip(): metric.strip() if equals else ""
        for name, equals, metric in parts
    }
