"""The key `bounds`: the least and most that a metric can be, where rollmill cannot tell."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rollmill._errors import ConfigError, at_key, located
from rollmill.config.evaluation import numbers_of
from rollmill.config.model import Entry
from rollmill.config.outcomes import metric_named
from rollmill.games.bounds import Bounds
from rollmill.games.metrics import outcome_name
from rollmill.games.tallies import Counts, Tally
from rollmill.parsing.names import canonical, quoted, read_coined_table, unknown
from rollmill.parsing.numbers import read_number

_INFINITE = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}


def with_bounds(entries: Sequence[Entry], typed: object) -> list[Entry]:
    """Give each cell the bounds of those metrics that it has, and that have none yet."""
    with at_key("bounds"):
        if not isinstance(typed, Mapping):
            raise ConfigError(f"expected a table such as {{ pay = [0, 5e6] }}, not {quoted(typed)}")
        given = [dict(entry.bounds) for entry in entries]
        for name, ends in read_coined_table(typed).items():
            metrics = [metric_named(name, entry.cell.metrics) for entry in entries]
            if not any(metrics):
                names = {metric.name: None for entry in entries for metric in entry.cell.metrics}
                raise unknown("metric", name, names)
            with located(quoted(name)):
                bounds = _read_ends(ends)
            for own, metric in zip(given, metrics, strict=True):
                if metric:
                    own.setdefault(metric.name, bounds)
    return [replace(entry, bounds=own) for entry, own in zip(entries, given, strict=True)]


def _read_ends(typed: object) -> Bounds:
    if not isinstance(typed, list | tuple) or len(typed) != 2:
        raise ConfigError(f"expected the least and the most, such as [0, 5e6], not {quoted(typed)}")
    low, high = map(_read_end, typed)
    if low > high or low == math.inf or high == -math.inf:
        raise ConfigError(f"{quoted(typed)} runs backwards; put the least first")
    return Bounds(low, high)


def _read_end(typed: object) -> float:
    if isinstance(typed, str | float) and canonical(str(typed)) in _INFINITE:
        return _INFINITE[canonical(str(typed))]
    if abs(number := read_number(typed)) > 1e150:
        raise ConfigError(f"{quoted(typed)} is past the limit of 1e150; write inf for no bound")
    return float(number)


def check_bounds(entry: Entry, tally: Tally) -> None:
    """Refuse trials that prove the bounds wrong, since intervals and verdicts rest on them."""
    for name in entry.bounds:
        histogram = tally.histograms.get(name) if isinstance(tally, Counts) else None
        ends = map(outcome_name, (histogram.least, histogram.greatest) if histogram else ())
        check_outcomes(entry, name, [*tally.seen(name), *ends], "a trial gave")


def check_outcomes(entry: Entry, name: str, outcomes: Sequence[str], source: str) -> None:
    metric = next(each for each in entry.cell.metrics if each.name == name)
    bounds = entry.bounds[name]
    for outcome, number in zip(outcomes, numbers_of(metric, outcomes), strict=True):
        if number is not None and float(number) not in bounds:
            raise ConfigError(
                f"bounds: {source} {name} = {outcome}, which is outside "
                f"[{bounds.low:.15g}, {bounds.high:.15g}]; widen the bounds, or correct the game"
            )
