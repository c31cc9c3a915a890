"""Playing with a kernel, and handing each trial that it bails out of to Python."""

import ctypes
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler.front.assembly import ARENA_BYTES
from rollmill.games.own.compiled.kernel import Kernel
from rollmill.games.own.compiled.skeleton import NO_EXIT, SLOT_WORDS, SMALL, Control
from rollmill.games.own.engines import Engine, Stop
from rollmill.games.own.plain import Hits, Player, Row
from rollmill.games.own.program import Program
from rollmill.games.own.returns import MOST_OUTCOMES
from rollmill.games.tallies import Counts
from rollmill.sampling.internals.machine_code import MachineCode
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.patience import StoppedError

_FIRST_SLOT_BITS = 12
_MOST_SLOT_BITS = 18
_spare_arenas: list[NDArray[np.uint8]] = []


class CompiledEngine(Engine):
    def __init__(self, program: Program, kernel: Kernel) -> None:
        super().__init__(program)
        self.kernel = kernel
        self._code = MachineCode(kernel.assembly)
        self.play = self._code.function("play", 5)

    def counts(self, key: TrialKey, trials: range, stop: Stop) -> Counts:
        runner = Runner(self, key, stop)
        runner.advance(trials)
        return runner.hits().counts(len(trials))

    def rows(self, key: TrialKey, trials: range, stop: Stop) -> list[Row]:
        return Runner(self, key, stop).rows(trials)


class Runner:
    """Plays some of a cell's trials, and keeps their counts."""

    def __init__(self, engine: CompiledEngine, key: TrialKey, stop: Stop) -> None:
        self._engine, self._stop, self._metrics = engine, stop, engine.program.metrics
        self._key = key
        # How many trials left by each of the kernel's exits.
        self.bailed: Counter[int] = Counter()
        self._hits = Hits(self._metrics)
        self._control = np.zeros(len(Control), np.int64)
        self._new_table(max(_FIRST_SLOT_BITS, len(self._metrics).bit_length() + 2))
        self._is_listing = self._in_kernel = False

    @cached_property
    def _player(self) -> Player:
        return Player(self._engine.program, self._key)

    def advance(
        self,
        trials: range,
        log: NDArray[np.int64] | None = None,
        note: Callable[[int, Row], None] | None = None,
    ) -> None:
        """Play on. `note` is told the number and row of each trial that Python plays."""
        control = self._control
        control[Control.DONE], control[Control.TRIALS] = 0, len(trials)
        self._first = trials.start
        control.view(np.uint64)[[Control.KEY_LOW, Control.KEY_HIGH, Control.FIRST]] = np.array(
            [*self._key, trials.start], np.uint64
        )

        def with_python() -> None:
            while True:
                self.bailed[int(control[Control.EXIT])] += 1
                row = self._player.trial(trials[control[Control.DONE]])
                if note:
                    note(int(control[Control.DONE]), row)
                else:
                    self._hits.add_row(row)
                    self._player.check_variety(self._hits)
                control[Control.DONE] += 1
                if self._run(log):
                    return

        if not self._run(log):
            # The kernel has its own limit on a trial, so time spent in it counts as progress.
            self._player.supervised(with_python, self._stop, self._progress)

    def rows(self, trials: range) -> list[Row]:
        log = np.zeros((len(trials), len(self._metrics), 2), np.int64)
        by_python: dict[int, Row] = {}
        self._is_listing = True
        self.advance(trials, log, by_python.__setitem__)
        lanes = self._engine.kernel.lanes
        rows = [
            tuple(lanes[lane - 1].name(bits) for lane, bits in keys if lane)
            for keys in log.tolist()
        ]
        return [by_python.get(number, row) for number, row in enumerate(rows)]

    def hits(self) -> Hits:
        self._drain()
        return self._hits

    def _run(self, log: NDArray[np.int64] | None) -> bool:
        """Return whether all trials are played. If not, the next is one for Python."""
        control = self._control
        arena = _take_arena()
        try:
            while True:
                arrays = (arena, self._table, log)
                addresses = [None if each is None else each.ctypes.data for each in arrays]
                self._in_kernel = True
                self._engine.play(
                    *addresses, ctypes.addressof(self._stop.flag), control.ctypes.data
                )
                self._in_kernel = False
                if self._stop():
                    raise StoppedError
                if control[Control.EXIT] != NO_EXIT:
                    return False
                if control[Control.DONE] == control[Control.TRIALS]:
                    return True
                self._drain()
                self._new_table(max(self._bits, min(self._bits + 3, _MOST_SLOT_BITS)))
        finally:
            _spare_arenas.append(arena)

    def _progress(self) -> object:
        return object() if self._in_kernel else None

    def _new_table(self, bits: int) -> None:
        counters = len(self._engine.kernel.lanes) * len(SMALL)
        room = np.zeros(counters + 2**bits * SLOT_WORDS, np.int64)
        self._counters = room[:counters].reshape(-1, len(SMALL))[::-1]
        self._bits, self._table = bits, room[counters:].reshape(-1, SLOT_WORDS)
        self._control[Control.SHIFT], self._control[Control.ROOM] = 64 - bits, 2**bits // 4

    def _drain(self) -> None:
        if self._is_listing:
            return
        lanes, outcomes = self._engine.kernel.lanes, list(self._hits.by_metric.values())
        rows, columns = self._counters.nonzero()
        small = np.stack([rows + 1, columns + SMALL.start, self._counters[rows, columns]], axis=1)
        for lane, bits, count in small.tolist() + self._table[self._table[:, 0] != 0, :3].tolist():
            metric, name = lanes[lane - 1]
            outcomes[metric][name(bits)] += count
        if max(map(len, outcomes)) > MOST_OUTCOMES:
            self._player.supervised(self._blame_a_return, self._stop)

    def _blame_a_return(self) -> None:
        number = self._first
        while not self._player.trial(number):
            number += 1
        self._player.check_variety(self._hits)


def _take_arena() -> NDArray[np.uint8]:
    try:
        return _spare_arenas.pop()
    except IndexError:
        # Only the pages that a game touches take memory.
        return np.empty(ARENA_BYTES, np.uint8)
