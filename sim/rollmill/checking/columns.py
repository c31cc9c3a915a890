"""Opening a log, and deciding which of its columns holds which metric."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from rollmill._errors import ConfigError, located
from rollmill.checking.logs import Log, MemoryLog, ParquetLog
from rollmill.checking.number_lists import as_number_list
from rollmill.checking.text_logs import DelimitedLog, Vocabulary
from rollmill.config.outcomes import find_metric
from rollmill.games.metrics import Metric
from rollmill.parsing.names import NUMBER_WORDS, canonical, coined, first_few, quoted, unknown

_FREQUENCIES = ("count", "counts", "frequency", "frequencies", "freq", "occurrences", "tally")
# These name frequencies too, but as often something else, such as a row's number.
_VAGUE_FREQUENCIES = ("n", "times", "observed")
_NO_COUNTS = "none"
_MOST_NAMED = 12
# How files start that are neither text nor Parquet.
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or an archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed",
    b"%PDF": "a PDF",
}


class NoColumnError(ConfigError):
    """No column is a metric of this game, though one may be of a config's next game."""


@dataclass(frozen=True)
class ColumnRequest:
    """What the user has said about the columns."""

    # Metrics by the names of their columns.
    metrics: Mapping[str, str]
    counts: str | None


@dataclass(frozen=True)
class LogLayout:
    log: Log
    # The metric in each column that is used, by the column's position.
    metrics: dict[int, Metric]
    counts: int | None


def open_log(
    data: object,
    request: ColumnRequest,
    metrics: Sequence[Metric],
    is_outcome: Callable[[str], bool],
) -> LogLayout:
    log: Log
    if not isinstance(data, str | os.PathLike):
        log = MemoryLog(data)
    elif _is_parquet(path := Path(data).expanduser()):
        log = ParquetLog(path)
    else:
        names = (*request.metrics, request.counts or "", *(metric.name for metric in metrics))
        known = {canonical(name) for name in names if name and not name.isdecimal()}
        resembles = partial(_resembles_outcome, metrics, is_outcome)
        vocabulary = Vocabulary(lambda cell: canonical(cell) in known, is_outcome, resembles)
        table = DelimitedLog(path, vocabulary)
        may_be_list = len(metrics) == 1 and not request.metrics and not request.counts
        log = (as_number_list(table) if may_be_list and table.sample else None) or table
    if not log.sample:
        raise ConfigError("it holds no outcomes")
    return _match_columns(log, request, metrics, is_outcome)


def _resembles_outcome(
    metrics: Sequence[Metric], is_outcome: Callable[[str], bool], cell: str
) -> bool:
    """Tell whether a cell has an outcome or a number among its words, or misspells an outcome."""
    words = re.findall(r"\w+", cell.lower())
    outcomes = [outcome for metric in metrics for outcome in metric.outcomes]
    is_misspelt = bool(get_close_matches(canonical(cell), outcomes, cutoff=0.8))
    return is_misspelt or any(word in NUMBER_WORDS or is_outcome(word) for word in words)


def _is_parquet(path: Path) -> bool:
    try:
        # A log is opened more than once, which a pipe would not survive.
        if path.exists() and not path.is_file():
            raise ConfigError("it is not a file; name one file of CSV, Parquet or plain numbers")
        with path.open("rb") as file:
            start = file.read(4)
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot read it: {getattr(error, 'strerror', error)}") from None
    for signature, kind in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise ConfigError(f"it is {kind}; save the table as CSV or Parquet")
    return start == b"PAR1"


def _match_columns(
    log: Log, request: ColumnRequest, metrics: Sequence[Metric], is_outcome: Callable[[str], bool]
) -> LogLayout:
    counts = None
    if request.counts and canonical(request.counts) != _NO_COUNTS:
        with located("counts"):
            counts = _position(request.counts, log)
    chosen = {}
    for name, typed in request.metrics.items():
        with located(f"column {quoted(name)}"):
            chosen[_position(name, log)] = find_metric(typed or None, metrics)
    if counts in chosen:
        raise ConfigError(f"the column {quoted(request.counts)} cannot hold outcomes and counts")
    free = [at for at in range(len(log.names)) if at != counts and at not in chosen]
    for metric in metrics:
        named = [at for at in _named(metric.name, log) if at in free]
        if named[1:] and metric not in chosen.values():
            raise ConfigError(f"{len(named)} columns are named {quoted(metric.name)}; rename some")
        if named and metric not in chosen.values():
            chosen[named[0]] = metric
            free.remove(named[0])
    names = _FREQUENCIES + _VAGUE_FREQUENCIES if log.names[1:] and not request.counts else ()
    frequencies = [at for at in free if canonical(log.names[at]) in names]
    if not chosen:
        others = [at for at in free if at not in frequencies[:1]]
        chosen[_lone_column(log, others, metrics, is_outcome)] = metrics[0]
    for at in frequencies:
        if counts is None and at not in chosen and _holds_counts(log, at, list(chosen)):
            counts = at
    return LogLayout(log, chosen, counts)


def _named(name: str, log: Log) -> list[int]:
    exactly = [at for at, own in enumerate(log.names) if coined(own) == coined(name)]
    return exactly or [at for at, own in enumerate(log.names) if canonical(own) == canonical(name)]


def _position(name: str, log: Log) -> int:
    """Find a column by its name, or by its number from 1."""
    numbers = [str(at + 1) for at in range(len(log.names))]
    if len(named := _named(name, log)) > 1:
        raise ConfigError(f"{len(named)} columns have that name; give its number instead")
    if not named and name not in numbers:
        raise unknown("column", name, log.names)
    return named[0] if named else numbers.index(name)


def _lone_column(
    log: Log, columns: list[int], metrics: Sequence[Metric], is_outcome: Callable[[str], bool]
) -> int:
    """Return the only column that holds outcomes, beside any that hold dates, names or nothing."""
    cells = {at: [row[at] for row in log.sample if row[at]] for at in columns}
    filled = [at for at in columns if cells[at]]
    fitting = [at for at in filled if 2 * sum(map(is_outcome, cells[at])) > len(cells[at])]
    candidates = fitting or filled
    if len(metrics) == 1 and len(candidates) == 1:
        return candidates[0]
    names = [log.names[at] for at in candidates] or log.names
    example = f"--column {names[-1]}={metrics[0].name}"
    if len(names) == 2 and len(metrics) == 1:
        example += f"; for a table of frequencies, --counts {names[-1]}"
    columns_named = first_few(map(quoted, log.names), _MOST_NAMED)
    metrics_named = first_few((quoted(metric.name) for metric in metrics), _MOST_NAMED)
    raise NoColumnError(
        f"no column is named after a metric. The columns are {columns_named}, and the metrics "
        f"are {metrics_named}. Match them, as in {example}"
    )


def _holds_counts(log: Log, column: int, outcomes: list[int]) -> bool:
    """Take a column such as `count` for frequencies, where each outcome is listed only once."""
    name, cells = log.names[column], [row[column] for row in log.sample]
    keys = {tuple(row[at] for at in outcomes) for row in log.sample}
    if cells[1:] and any(cells == [str(at + n) for at in range(len(cells))] for n in (0, 1)):
        return False
    if len(keys) < len(cells) and canonical(name) in _FREQUENCIES:
        raise ConfigError(
            f"if the column {quoted(name)} says how often each outcome came up, add --counts "
            f"{name}; if each row is one outcome, add --counts {_NO_COUNTS}"
        )
    return len(keys) == len(cells)
