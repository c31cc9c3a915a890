"""Playing with a kernel, and handing each trial that it bails out of to Python."""

import copy
import ctypes
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler.llvm.budget import machine_code
from rollmill.compiler.passes.arrays import ARENA_BYTES
from rollmill.games.model import Records
from rollmill.games.own.columns import columns_of_rows
from rollmill.games.own.compiled.kernel import Kernel
from rollmill.games.own.compiled.logs import TrialLog
from rollmill.games.own.compiled.skeleton import NO_EXIT, SLOT_WORDS, SMALL, WIDEST_ROW, ControlWord
from rollmill.games.own.engines import Engine, PlainEngine, Stop
from rollmill.games.own.plain import Row, counts_of
from rollmill.games.own.program import Program
from rollmill.games.tallies import Counts
from rollmill.games.together import TrialRows
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.patience import StoppedError

_SLOT_BITS = 12
# A table of rows that fills before each came up this often gives way to a larger one, or to a log.
_MOST_ROW_BITS, _FEWEST_REPEATS = 17, 32
# Trials that are logged at once, if there are too many outcomes for the hash table. They are enough
# to show that a metric has too many values to name.
_LOGGED_TRIALS = 2**18
# Trials wait this long for Python, so that it gets many at once, and yet a mistake shows soon.
_WAITING_SECONDS = 0.2
_spare_arenas: list[NDArray[np.uint8]] = []


class CompiledEngine(Engine):
    def __init__(
        self, program: Program, kernel: Kernel, stopped: Callable[[], bool] = bool
    ) -> None:
        super().__init__(program)
        self.kernel = kernel
        self._code = machine_code(kernel.assembly, kernel.began, stopped)
        # The words of the arguments, if the kernel takes any.
        self.arguments: Sequence[int] = ()
        self.play = self._code.function("play", 5)
        self.loop_name = "one by one"
        self.python = PlainEngine(program)
        # The size of hash table that the outcomes need, or None if they are best logged.
        self._slot_bits: int | None = max(_SLOT_BITS, len(program.metrics).bit_length() + 2)
        self._row_bits: int | None = _SLOT_BITS

    def for_cell(self, program: Program, arguments: Sequence[int]) -> "CompiledEngine":
        """Return an engine with the same kernel, for another cell of a sweep."""
        engine = copy.copy(self)
        engine.program, engine.python, engine.arguments = program, PlainEngine(program), arguments
        return engine

    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts:
        total = Counts()
        while total.trials < len(trials):
            rest, bits = trials[total.trials :], self._slot_bits
            if bits is None:
                total = total.plus(self.log(key, rest[:_LOGGED_TRIALS], stop).counts())
            else:
                table = _CountTable(self, bits)
                played = KernelRun(self, key, rest, stop)
                played.finish(table=table)
                total = total.plus(table.counts(played.done - len(played.by_python)))
                if rows := list(played.by_python.values()):
                    total = total.plus(counts_of(rows, self.program.metrics))
                if total.histograms:
                    # Real values hardly repeat, so a table of them only costs time.
                    self._slot_bits = None
                elif played.done < len(rest):
                    self._slot_bits = bits + 3 if bits == _SLOT_BITS else None
            self.python.check_variety(total, key, trials, stop)
        return total

    def trial_rows(self, key: TrialKey, trials: range, stop: Stop) -> Iterator[TrialRows]:
        """Count equal rows in the kernel, for as long as they repeat often enough."""
        metrics = self.program.metrics
        while trials and self._row_bits and len(metrics) <= WIDEST_ROW:
            table, played = _RowTable(self._row_bits), KernelRun(self, key, trials, stop)
            log = TrialLog(self.kernel.tags, metrics, len(table.slots), {})
            played.finish(table, log)
            taken = np.flatnonzero(table.slots)
            log.entries = log.entries[taken]
            yield TrialRows(played.done - len(played.by_python), log.columns(), table.slots[taken])
            if rows := list(played.by_python.values()):
                yield TrialRows(len(rows), columns_of_rows(rows, metrics))
            trials = trials[played.done :]
            if trials and played.done < _FEWEST_REPEATS * len(taken):
                self._row_bits = _MOST_ROW_BITS if table.bits < _MOST_ROW_BITS else None
        yield from super().trial_rows(key, trials, stop)

    def records(self, key: TrialKey, trials: range, stop: Stop) -> Records:
        return self.log(key, trials, stop).columns()

    def log(self, key: TrialKey, trials: range, stop: Stop) -> TrialLog:
        played = KernelRun(self, key, trials, stop)
        log = TrialLog(self.kernel.tags, self.program.metrics, len(trials), played.by_python)
        played.finish(log=log)
        return log


class KernelRun:
    """One pass of a kernel over a range of trials."""

    def __init__(self, engine: CompiledEngine, key: TrialKey, trials: range, stop: Stop) -> None:
        self._engine, self._key, self._trials, self._stop = engine, key, trials, stop
        self._control = np.array([*[0] * len(ControlWord), *engine.arguments], np.int64)
        self._control[ControlWord.TRIALS] = len(trials)
        unsigned = self._control.view(np.uint64)
        unsigned[ControlWord.KEY_LOW], unsigned[ControlWord.KEY_HIGH] = key
        unsigned[ControlWord.FIRST] = trials.start
        # The trials that the kernel bailed out of, by their places in the range.
        self.by_python: dict[int, Row] = {}

    @property
    def done(self) -> int:
        return int(self._control[ControlWord.DONE])

    def finish(
        self, table: "_CountTable | _RowTable | None" = None, log: TrialLog | None = None
    ) -> None:
        """Play to the end of the range, or until the table is full."""
        waiting: list[int] = []
        since = time.monotonic()
        for place, _ in self.bails(table, log):
            waiting.append(place)
            if time.monotonic() - since > _WAITING_SECONDS:
                self._play_in_python(waiting)
                waiting, since = [], time.monotonic()
        if waiting:
            self._play_in_python(waiting)

    def bails(
        self, table: "_CountTable | _RowTable | None", log: TrialLog | None
    ) -> Iterator[tuple[int, int]]:
        """Play on, and yield the place and the exit of each trial that the kernel gives up."""
        control = self._control
        control[ControlWord.SHIFT], control[ControlWord.ROOM] = table.shape if table else (0, 1)
        arrays = (table.slots if table else None, log.entries if log else None)
        addresses = [None if each is None else each.ctypes.data for each in arrays]
        addresses += [ctypes.addressof(self._stop.flag), control.ctypes.data]
        with _arena() as arena:
            while True:
                self._engine.play(arena, *addresses)
                if self._stop():
                    raise StoppedError
                if control[ControlWord.EXIT] == NO_EXIT:
                    return
                yield self.done, int(control[ControlWord.EXIT])
                control[ControlWord.DONE] += 1

    def _play_in_python(self, places: list[int]) -> None:
        numbers = [self._trials[place] for place in places]
        rows = self._engine.python.rows(self._key, numbers, self._stop)
        self.by_python.update(zip(places, rows, strict=True))


class _CountTable:
    """The counters and the hash table that a kernel counts in. `skeleton.py` gives their layout."""

    def __init__(self, engine: CompiledEngine, bits: int) -> None:
        self._tags, self._metrics = engine.kernel.tags, engine.program.metrics
        counters = len(self._tags) * len(SMALL)
        room = np.zeros(counters + 2**bits * SLOT_WORDS, np.int64)
        self._counters = room[:counters].reshape(-1, len(SMALL))[::-1]
        self.slots = room[counters:].reshape(-1, SLOT_WORDS)
        # The shift that gives a hash's slot, and how many slots may be taken.
        self.shape = 64 - bits, 2**bits // 4

    def counts(self, trials: int) -> Counts:
        hits: dict[str, Any] = defaultdict(Counter)
        rows, columns = self._counters.nonzero()
        small = np.stack([rows + 1, columns + SMALL.start, self._counters[rows, columns]], axis=1)
        for tag, bits, count in small.tolist() + self.slots[self.slots[:, 0] != 0, :3].tolist():
            metric, name = self._tags[tag - 1]
            hits[self._metrics[metric]][name(bits)] += count
        return Counts.of(trials, sum(hits.get(self._metrics[0], {}).values()), hits)


class _RowTable:
    """How often each row came up. The rows themselves are in a log with as many slots."""

    def __init__(self, bits: int) -> None:
        self.bits, self.slots = bits, np.zeros(2**bits, np.int64)
        self.shape = 64 - bits, 2**bits // 4


@contextmanager
def _arena() -> Iterator[int]:
    try:
        arena = _spare_arenas.pop()
    except IndexError:
        # Only the pages that a game touches take memory.
        arena = np.empty(ARENA_BYTES, np.uint8)
    try:
        yield arena.ctypes.data
    finally:
        _spare_arenas.append(arena)
