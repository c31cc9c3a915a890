"""Playing with a kernel, and handing each trial that it bails out of to Python."""

import ctypes
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler.front.assembly import ARENA_BYTES
from rollmill.games.own.compiled.kernel import Kernel
from rollmill.games.own.compiled.skeleton import NO_EXIT, SLOT_WORDS, SMALL, Control
from rollmill.games.own.engines import Engine, Stop, growing_chunks
from rollmill.games.own.plain import Hits, Player, Row
from rollmill.games.own.program import Program
from rollmill.games.own.returns import MOST_OUTCOMES
from rollmill.games.own.words import Words
from rollmill.games.tallies import Counts
from rollmill.sampling.internals.machine_code import MachineCode
from rollmill.sampling.streams import Stream
from rollmill.usercode.patience import StoppedError

_FIRST_SLOT_BITS = 12
_MOST_SLOT_BITS = 18
_spare_arenas: list[NDArray[np.uint8]] = []


class CompiledEngine(Engine):
    def __init__(self, program: Program, kernel: Kernel) -> None:
        super().__init__(program)
        self.kernel = kernel
        self._code = MachineCode(kernel.assembly)
        self.play, self._fill = self._code.function("play", 7), self._code.function("fill", 2)

    def counts(self, stream: Stream, trials: int, stop: Stop) -> Counts:
        runner = Runner(self, stream, stop)
        runner.advance(trials)
        return runner.hits().counts(trials)

    def rows(self, stream: Stream, stop: Stop) -> Iterator[list[Row]]:
        return map(Runner(self, stream, stop).rows, growing_chunks())

    def words(self, stream: Stream) -> Words:
        return Words(stream, lambda state, block: self._fill(state.ctypes.data, block.ctypes.data))


class Runner:
    """One pass along a stream."""

    def __init__(self, engine: CompiledEngine, stream: Stream, stop: Stop) -> None:
        self._engine, self._stop, self._metrics = engine, stop, engine.program.metrics
        self.words = engine.words(stream)
        # How many trials left by each of the kernel's exits.
        self.bailed: Counter[int] = Counter()
        self._hits = Hits(self._metrics)
        self._control = np.zeros(len(Control), np.int64)
        self._new_table(max(_FIRST_SLOT_BITS, len(self._metrics).bit_length() + 2))
        self._is_listing = self._in_kernel = False

    @cached_property
    def _player(self) -> Player:
        """Python has words of its own, since a kernel's are past the trial that it gives up."""
        return Player(self._engine.program, self._engine.words(self.words.stream))

    def advance(
        self,
        trials: int,
        log: NDArray[np.int64] | None = None,
        note: Callable[[int, Row], None] | None = None,
    ) -> None:
        """Play on. `note` is told the number and row of each trial that Python plays."""
        control = self._control
        control[Control.DONE], control[Control.TRIALS] = 0, trials

        def with_python() -> None:
            while True:
                self.bailed[int(control[Control.EXIT])] += 1
                self._player.words.seek(self.words.position)
                row = self._player.trial()
                self.words.seek(self._player.words.position)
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

    def rows(self, trials: int) -> list[Row]:
        log = np.zeros((trials, len(self._metrics), 2), np.int64)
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
        """Return whether all trials are played. If not, the words are at one for Python."""
        control, words = self._control, self.words
        arena = _take_arena()
        try:
            while True:
                control[Control.START], control[Control.FILLED] = words.position, words.filled
                arrays = (words.generators, words.block, arena, self._table, log)
                addresses = [None if each is None else each.ctypes.data for each in arrays]
                self._in_kernel = True
                self._engine.play(
                    *addresses, ctypes.addressof(self._stop.flag), control.ctypes.data
                )
                self._in_kernel = False
                words.position = int(control[Control.START])
                words.filled = int(control[Control.FILLED])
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
        self._player.words.seek(max(self.words.position, self._player.words.position))
        while not self._player.trial():
            pass
        self._player.check_variety(self._hits)


def _take_arena() -> NDArray[np.uint8]:
    try:
        return _spare_arenas.pop()
    except IndexError:
        # Only the pages that a game touches take memory.
        return np.empty(ARENA_BYTES, np.uint8)
