"""Playing one of a cell's trials again, and finding the first that meets a condition."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from rollmill._errors import ConfigError, RunError
from rollmill.config.derived import Derived
from rollmill.config.evaluation import evaluate
from rollmill.games.metrics import YES_NO, Metric
from rollmill.games.model import COUNTED, Records, Setup
from rollmill.games.replays import Drawn, Ending, Event, Replayer
from rollmill.games.tallies import Counts
from rollmill.games.together import column_of, taken
from rollmill.runs.batches import batch_at, batch_start
from rollmill.runs.derived import derived_counts, play_derived
from rollmill.runs.records.columns import Column
from rollmill.runs.threads import read_workers
from rollmill.sampling.streams import Stream


@dataclass(frozen=True)
class CellTrials:
    """A cell's endless sequence of trials under one seed. They are numbered from 0."""

    setup: Setup
    seed: int
    cell: str

    def replay(self, trial: int, show: Callable[[Event], None]) -> Ending:
        if isinstance(self.setup, Replayer):
            return self.setup.replay(self.setup.stream(self.seed, self.cell, 0, trial), show)
        chunks = self._chunks(batch_at(trial, self.setup.batch_trials))
        numbers, records = next(chunk for chunk in chunks if trial in chunk[0])
        values = {name: _value_at(each, trial - numbers.start) for name, each in records.items()}
        is_counted = values.pop(COUNTED, True)
        result = {each.name: _outcome(each, values.pop(each.name)) for each in self.setup.metrics}
        for name, value in values.items():
            show(Drawn(name, value))
        return Ending(result if is_counted else None)

    def first_meeting(self, condition: Derived, trials: range) -> int | None:
        """Count each batch at full speed, and list the trials only of one that has a match."""
        full, workers = self.setup.batch_trials, read_workers(None)
        batches = iter(range(batch_at(trials.start, full), batch_at(trials.stop - 1, full) + 1))
        self.setup.compile()
        with ThreadPoolExecutor(workers) as pool:
            try:
                while some := list(islice(batches, workers)):
                    may_match = pool.map(lambda batch: self._may_match(condition, batch), some)
                    for batch, is_worth_listing in zip(some, list(may_match), strict=True):
                        matches = self._matches(condition, batch) if is_worth_listing else ()
                        for trial in (each for each in matches if each in trials):
                            return trial
            finally:
                self.setup.abandon()
        return None

    def _may_match(self, condition: Derived, batch: int) -> bool:
        stream, trials = self._stream(batch), len(self._numbers(batch))
        # A trial that fails may come after the match.
        with suppress(ConfigError, RunError):
            is_simple = len(condition.metrics) == 1
            tally = play_derived(self.setup, () if is_simple else [condition], stream, trials)
            counts = derived_counts(condition, self.setup.metrics, tally)
            return not isinstance(counts, Counts) or "yes" in counts.seen(condition.name)
        return True

    def _matches(self, condition: Derived, batch: int) -> Iterator[int]:
        metrics, end = self.setup.metrics, self._numbers(batch).stop
        for numbers, records in self._chunks(batch):
            counted: Any = records.get(COUNTED, np.ones(len(numbers), bool))
            rows = np.flatnonzero(counted[: end - numbers.start])
            columns = {
                each.name: taken(column_of(each, records[each.name]), rows) for each in metrics
            }
            parts = evaluate(condition, metrics, columns) if len(rows) else ()
            met = [rows[part.rows][part.values[0].astype(bool)] for part in parts if not part.fault]
            yield from sorted(numbers[row] for each in met for row in each.tolist())
            if numbers.stop >= end:
                return

    def _chunks(self, batch: int) -> Iterator[tuple[range, Records]]:
        first = self._numbers(batch).start
        for records in self.setup.record(self._stream(batch)):
            trials = len(Column.of(records[self.setup.metrics[0].name]))
            yield range(first, first + trials), records
            first += trials

    def _numbers(self, batch: int) -> range:
        return range(*(batch_start(each, self.setup.batch_trials) for each in (batch, batch + 1)))

    def _stream(self, batch: int) -> Stream:
        return self.setup.stream(self.seed, self.cell, batch, self._numbers(batch).start)


def _value_at(given: Any, row: int) -> Any:
    """Return one trial's part of a column as plain values and lists."""
    column = Column.of(given).split(row)[1].split(1)[0]
    values = column.values
    if column.dictionary:
        values = np.array(column.dictionary.entries, object)[values]
    if column.lengths is None:
        return values.tolist()[0]
    flat = iter(values.tolist())

    def nested(lengths: Any) -> list[Any]:
        return list(map(nested, lengths) if isinstance(lengths, list) else islice(flat, lengths))

    return nested(column.lengths.tolist()[0])


def _outcome(metric: Metric, recorded: Any) -> Any:
    name = recorded if isinstance(recorded, str) else metric.outcomes[recorded]
    if metric.outcomes == YES_NO:
        return name == YES_NO[0]
    number = metric.number(name)
    return name if number is None else number if isinstance(number, int) else float(number)
