"""A file of every run's rows, and the trend and steps that they show."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from rollmill._errors import ConfigError
from rollmill.analysis.table import Row, Table
from rollmill.bench.baseline import FASTER, SLOWER, Baseline, judge_ratio, speeds_in
from rollmill.runs.store.files import replacing

_NEEDED = {"benchmark", "cpu", "commit", "time", "rate", "score", "score_low", "score_high"}


class SpeedChange(NamedTuple):
    # The first run at the new speed.
    row: Row
    ratio: float


def read_history(path: Path) -> pa.Table | None:
    """Return None if there is no file yet. Any other file is refused, and so never replaced."""
    if not path.exists():
        return None
    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file, page_checksum_verification=True).read()
        if set(table.column_names) >= _NEEDED:
            return table
    except (OSError, pa.ArrowException):
        pass
    raise ConfigError(f"--history: {path} is not a file from rollmill bench; name a new file")


def add_to_history(path: Path, table: Table) -> list[Row]:
    """Add this run's rows, and return all of them, oldest first."""
    path.absolute().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        parts = [part for part in (read_history(path), table.arrow()) if part is not None]
        whole = pa.concat_tables(parts, promote_options="permissive").replace_schema_metadata()
        with replacing(path) as file:
            pq.write_table(whole, file, write_page_checksum=True)
    return list(whole.to_pylist())


def runs_like(row: Row, history: Sequence[Row]) -> list[Row]:
    """Return a benchmark's runs on this type of CPU, since no others can be compared."""
    return [r for r in history if (r["benchmark"], r["cpu"]) == (row["benchmark"], row["cpu"])]


def find_steps(runs: Sequence[Row], threshold: float) -> Iterator[SpeedChange]:
    """Yield each run that differs from the median run since the last step, as the next does too.

    So one unlucky run in the past is no step, and a slow drift becomes one when it has added up.
    """
    level = list(runs[:1])
    for at, run in enumerate(runs[1:], 1):
        middle = median_low(each["score"] for each in level)
        usual = Baseline.of([next(each for each in level if each["score"] == middle)])
        ratios = [usual.ratio(run["benchmark"], speeds_in(each)) for each in runs[at : at + 2]]
        verdicts = [judge_ratio(ratio, threshold) for ratio in ratios]
        if verdicts[0] not in (SLOWER, FASTER):
            level.append(run)
        elif verdicts[-1] == verdicts[0]:
            yield SpeedChange(run, ratios[0].middle)
            level = [run]
