"""Writing a cell's records as one Parquet file."""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from rollmill.config.model import Cell
from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.model import Setup
from rollmill.games.tallies import Counts, Tally
from rollmill.runs.records.columns import Block
from rollmill.runs.records.crew import Crew, RecordingStoppedError
from rollmill.runs.records.drawing import Drawing
from rollmill.runs.records.labels import Label
from rollmill.runs.records.numbers import with_numbers
from rollmill.runs.records.parquet.files import RowGroup, Writer, encode_group
from rollmill.runs.records.tags import Tag, with_tags

# Each worker has a few blocks in memory. More would wait for the thread that writes the file,
# or with many metrics for the GIL, which every column's headers need.
_MOST_WORKERS, _MOST_WORKERS_IF_WIDE, _WIDE_METRICS = 12, 4, 10


@dataclass(frozen=True)
class Wanted:
    """The first `rows` counted trials among a cell's first `trials`."""

    cell: str
    seed: int
    rows: int
    trials: int
    # With the outcomes that were seen.
    metrics: tuple[Metric, ...]

    @classmethod
    def of(cls, cell: Cell, seed: int, records: int, trials: int, tally: Tally) -> "Wanted":
        """A shard's tally covers only some of the trials."""
        rows = min(records, tally.counted if tally.trials == trials else trials)
        metrics = tuple(seen_in(tally, metric) for metric in cell.metrics)
        return cls(cell.id, seed, rows, trials, metrics)

    def is_met_by(self, label: Label) -> bool:
        return label.is_current and (label.rows >= self.rows or label.played >= self.trials)


def seen_in(tally: Tally, metric: Metric) -> Metric:
    """Add the outcomes that were seen. One number stands for all those of a real-valued metric."""
    histogram = tally.histograms.get(metric.name) if isinstance(tally, Counts) else None
    numbers = [outcome_name(histogram.least)] if histogram else []
    return metric.including([*tally.seen(metric.name), *numbers])


def write_records(
    file: BinaryIO,
    wanted: Wanted,
    setup: Setup,
    workers: int,
    stopped: Callable[[], bool] = bool,
    tags_beside: Callable[[Iterable[str]], tuple[Tag, ...]] = lambda _: (),
) -> Label:
    """Write the rows, or as many as are drawn before `stopped` says to end.

    `tags_beside` is given the names of the game's own columns.
    """

    def encode(block: Block) -> RowGroup:
        with crew.core:
            return encode_group(with_tags(with_numbers(block, wanted.metrics), tags))

    most = _MOST_WORKERS if len(wanted.metrics) < _WIDE_METRICS else _MOST_WORKERS_IF_WIDE
    with closing(Crew(min(workers, most), stopped)) as crew:
        drawing = Drawing(setup, wanted.seed, wanted.cell, crew)
        example = with_numbers(drawing.example, wanted.metrics)
        tags = tags_beside(example)
        writer, played = Writer(file, with_tags(example, tags)), 0
        blocks = drawing.blocks(wanted.rows, wanted.trials)
        with suppress(RecordingStoppedError):
            for group in crew.in_order(partial(encode, block) for block in blocks):
                writer.add(group)
                played = group.span[1] + 1
            played = played if writer.rows == wanted.rows else wanted.trials
    label = Label(wanted.seed, writer.rows, played, tags, columns=tuple(example))
    writer.finish(label.as_metadata())
    return label
