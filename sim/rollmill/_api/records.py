"""A run's records as one DataFrame."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import ConfigError, RunError
from rollmill._files import open_to_read
from rollmill.analysis.keys import Keys
from rollmill.analysis.results import CellResult, Results
from rollmill.config.model import Entry, Plan
from rollmill.games.metrics import Metric
from rollmill.games.tallies import Counts, Tally
from rollmill.parsing.names import quoted, unknown
from rollmill.runs.records.keeping import labels_in
from rollmill.runs.records.labels import label_in
from rollmill.runs.records.numbers import (
    fit_integers,
    free_name,
    has_numbers,
    numbers_of,
    value_column,
)
from rollmill.runs.records.writing import Wanted, seen_in, write_records
from rollmill.runs.store.checksums import damaged_records
from rollmill.runs.threads import read_workers


def records_frame(results: Results, source: Path | Plan, experiment: str | None) -> pd.DataFrame:
    """Read records from the run's folder, or play them again if all it has is its plan."""
    cells = [cell for cell in results.cells if experiment in (None, cell.entry.experiment)]
    if not cells:
        names = dict.fromkeys(cell.entry.experiment for cell in results.cells)
        raise unknown("experiment", experiment, names)
    # A loaded folder does not say which experiments asked for records.
    if any(cell.entry.records for cell in results.cells):
        cells = [cell for cell in cells if cell.entry.records]
    sharded = bool(results.about.get("shard"))
    files = _saved(cells, source) if isinstance(source, Path) else _played(cells, source, sharded)
    frames = [(cell.entry, _frame(file, cell)) for cell, file in files]
    if not frames:
        raise ConfigError(_why_none(cells, experiment))
    return _stacked(frames)


def _saved(cells: list[CellResult], folder: Path) -> Iterator[tuple[CellResult, BinaryIO]]:
    for path in damaged_records(folder):
        raise RunError(f"damaged: {path}. Run the config on {folder} again to write it anew")
    paths: dict[str, list[Path]] = {}
    for (cell_id, _), (path, _) in sorted(labels_in(folder).items()):
        paths.setdefault(cell_id, []).append(path)
    for cell in cells:
        for path in paths.get(cell.entry.cell.id, ()):
            with open_to_read(path) as file:
                yield cell, file


def _played(
    cells: list[CellResult], plan: Plan, sharded: bool
) -> Iterator[tuple[CellResult, BinaryIO]]:
    for cell in cells:
        entry, tally = cell.entry, cell.shown.tally
        # A shard's trials are scattered among all that were asked for.
        trials = (entry.trials or 0) if sharded else tally.trials
        wanted = Wanted.of(entry.cell, plan.seed, entry.records, trials, tally)
        if wanted.rows:
            file, setup = io.BytesIO(), plan.setups[wanted.cell]
            write_records(file, wanted, setup, read_workers(None))
            yield cell, file


def _why_none(cells: list[CellResult], experiment: str | None) -> str:
    subject = "this run" if experiment is None else f"experiment {quoted(experiment)}"
    if any(cell.entry.records for cell in cells):
        return (
            f"{subject} has no records: no trial was counted, it is a shard other than the first, "
            "or its folder has lost them"
        )
    return f"{subject} has no records; run it with records = N, such as records = 10_000"


def _frame(file: BinaryIO, cell: CellResult) -> pd.DataFrame:
    """Numbers come from the text, which older files have too, and which rounds nothing."""
    metrics, tally = cell.entry.cell.metrics, cell.shown.tally
    records = pq.ParquetFile(file, page_checksum_verification=True)
    label = label_in(records.schema_arrow)
    try:
        table = records.read(list(label.columns)).slice(0, cell.entry.records or None)
    except (OSError, pa.ArrowException) as error:
        name = getattr(file, "name", "")
        raise RunError(f"damaged: {name}. Delete it, and run the config again") from error
    beside = {value_column(each.name, metrics) for each in metrics}
    frame = table.select([name for name in label.columns if name not in beside]).to_pandas()
    frame[free_name("seed", label.columns)] = np.uint64(label.seed)
    for metric in metrics:
        values = value_column(metric.name, metrics)
        if _is_real(tally, metric) and values in label.columns and not table[values].null_count:
            frame[metric.name] = table[values].to_numpy()
            continue
        coded = table[metric.name].combine_chunks().dictionary_encode()
        metric = seen_in(tally, metric).including(coded.dictionary.to_pylist())
        if not has_numbers(metric):
            continue
        if metric.values is not None or None not in metric.numbers:
            frame[metric.name] = _numbers(metric, coded)
        else:
            at = frame.columns.get_loc(metric.name) + 1
            frame.insert(at, value_column(metric.name, metrics), _numbers(metric, coded))
    return frame


def _is_real(tally: Tally, metric: Metric) -> bool:
    """Whether the metric's numbers were tallied as floats, and it has never been text."""
    is_binned = isinstance(tally, Counts) and metric.name in tally.histograms
    return is_binned and not tally.seen(metric.name)


def _numbers(metric: Metric, coded: pa.DictionaryArray) -> Any:
    numbers, codes = numbers_of(metric, coded.dictionary.to_pylist()), coded.indices.to_numpy()
    possible = numbers_of(metric, metric.outcomes)
    if not all(number.denominator == 1 for number in possible if number):
        return np.array([np.nan if n is None else float(n) for n in numbers])[codes]
    whole = [None if number is None else int(number) for number in numbers]
    if not fit_integers(possible):
        return np.array(whole, object)[codes]
    return pd.array(whole, "Int64")[codes] if None in whole else np.array(whole, np.int64)[codes]


def _stacked(frames: Sequence[tuple[Entry, pd.DataFrame]]) -> pd.DataFrame:
    taken = {name for _, frame in frames for name in frame}
    keys = Keys([entry for entry, _ in frames], taken)
    shown = [name for name in keys.types if name not in ("game", "params")]
    labelled = []
    for entry, frame in frames:
        own = keys.of(entry)
        labels = {free_name(name, taken): own[name] for name in shown if name in own}
        labelled.append(pd.concat([pd.DataFrame(labels, frame.index), frame], axis=1))
    # Whole numbers stay whole beside the rows of cells that lack their column.
    shared = set.intersection(*(set(frame) for frame in labelled))
    for at, frame in enumerate(labelled):
        whole = [name for name in frame if name not in shared and frame[name].dtype.kind in "iu"]
        labelled[at] = frame.astype(dict.fromkeys(whole, "Int64"))
    stacked = pd.concat(labelled, ignore_index=True)
    first = [free_name(name, taken) for name in shown]
    return stacked[[*first, *(name for name in stacked if name not in first)]]
