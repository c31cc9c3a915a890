"""Playing a cell's batches again for their rows, in blocks of a few megabytes."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from rollmill.games.model import COUNTED, Records, Setup
from rollmill.runs.batches import batch_start
from rollmill.runs.records.columns import Block, Column, Dictionary, joined, rows_in, split
from rollmill.runs.records.crew import Crew
from rollmill.runs.records.numbers import free_name

_BLOCK_BYTES, _MOST_BLOCK_ROWS = 2**22, 2**17


class Drawing:
    def __init__(self, setup: Setup, seed: int, cell: str, crew: Crew) -> None:
        self._setup, self._seed, self._cell, self._crew = setup, seed, cell, crew
        self._outcomes = {metric.name: Dictionary(metric.outcomes) for metric in setup.metrics}
        self._index = free_name("trial", self._outcomes)
        (first,) = crew.in_order([lambda: next(self._chunks(0))])
        row_bytes = sum(column.values.nbytes for column in first.values()) // rows_in(first) + 1
        self._block_rows = min(_MOST_BLOCK_ROWS, 2 ** (_BLOCK_BYTES // row_bytes // 2).bit_length())
        # It has the names and types of the columns.
        self.example = self._numbered(first, 0)

    def blocks(self, rows: int, trials: int) -> Iterator[Block]:
        """Yield the first `rows` counted trials among the first `trials`."""
        waiting: list[Block] = []
        gathered = 0
        for block in self._crew.in_order(self._tasks(trials if self._setup.condition else rows)):
            if rows_in(block):
                waiting.append(split(block, rows)[0] if rows_in(block) > rows else block)
                gathered, rows = gathered + rows_in(waiting[-1]), rows - rows_in(waiting[-1])
            if not rows:
                break
            # Early batches are small, and a condition may leave little of any.
            if gathered >= self._block_rows or len(waiting) > 1000:
                yield joined(waiting)
                waiting, gathered = [], 0
        if waiting:
            yield joined(waiting)

    def _tasks(self, trials: int) -> Iterator[Callable[[], Block]]:
        for batch in count():
            start, end = (batch_start(at, self._setup.batch_trials) for at in (batch, batch + 1))
            if start >= trials:
                return
            source, end = _Source(self._chunks(batch)), min(end, trials)
            for at in range(start, end, self._block_rows):
                yield partial(
                    self._draw, source, source.turn(), at, min(self._block_rows, end - at)
                )

    def _draw(self, source: "_Source", turn: "_Turn", start: int, trials: int) -> Block:
        before, done = turn
        try:
            before.wait()
            with self._crew.core:
                chunks = source.take(trials)
                done.set()
                return self._numbered(joined(chunks), start)
        finally:
            done.set()

    def _chunks(self, batch: int) -> Iterator[Block]:
        self._crew.check()
        first = batch_start(batch, self._setup.batch_trials)
        for records in self._setup.record(self._setup.stream(self._seed, self._cell, batch, first)):
            yield self._block(records)
            self._crew.check()

    def _block(self, records: Records) -> Block:
        block = {}
        for name, given in records.items():
            is_position = name in self._outcomes and isinstance(given, np.ndarray)
            block[name] = (
                Column(np.asarray(given), None, self._outcomes[name])
                if is_position and np.asarray(given).dtype.kind != "f"
                else Column.of(given)
            )
        return block

    def _numbered(self, block: Block, start: int) -> Block:
        """Put each trial's number first, and leave out those that were not counted."""
        block = {self._index: Column(np.arange(start, start + rows_in(block))), **block}
        if COUNTED not in block:
            return block
        counted = block.pop(COUNTED).values.astype(bool, copy=False)
        return {name: column.where(counted) for name, column in block.items()}


# Set when the block before is drawn, and when this one is.
_Turn = tuple[threading.Event, threading.Event]


class _Source:
    """A batch's trials. They come from one stream, so its blocks are drawn in turn."""

    def __init__(self, chunks: Iterator[Block]) -> None:
        self._chunks = chunks
        self._left_over: Block | None = None
        self._last = threading.Event()
        self._last.set()

    def turn(self) -> _Turn:
        before, self._last = self._last, threading.Event()
        return before, self._last

    def take(self, trials: int) -> list[Block]:
        taken = []
        while trials:
            chunk, self._left_over = self._left_over or next(self._chunks), None
            if rows_in(chunk) > trials:
                chunk, self._left_over = split(chunk, trials)
            taken.append(chunk)
            trials -= rows_in(chunk)
        return taken
