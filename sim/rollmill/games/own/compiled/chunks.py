"""What the faster kernels share: they play whole chunks of trials, which end in no fixed order.

If any trial of a chunk bails out, they count none and stop there. The usual kernel plays that
chunk, and whatever follows the last whole one. They take its arguments, but for data of their own
in place of the arena.
"""

import copy
import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.typing import NDArray

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Operand
from rollmill.compiler.llvm.budget import machine_code
from rollmill.compiler.llvm.printer import assembly
from rollmill.compiler.passes import draws
from rollmill.games.own.compiled.runner import CompiledEngine
from rollmill.games.own.compiled.skeleton import NO_EXIT, ControlWord, seeder
from rollmill.games.own.engines import Stop

# Words after each row of starts, so that a vector can be read from the last of them.
_SPARE_WORDS = 16


class SeededChunk(NamedTuple):
    # The rows of what its trials start from: two of the generator's state, and the first word.
    starts: list[Operand]
    # Leaves the chunk to the usual kernel unless a condition holds.
    require: Callable[[Operand], None]


class ChunkLoop:
    """Writes `play`, which its user ends once the loop is written."""

    def __init__(self, trials: int) -> None:
        self.trials, self.b = trials, Builder(ir.Function.taking("play", *[ADDRESS] * 5))
        self.data, self.table, self.log, self._stop, self.control = self.b.function.entry.parameters

    @contextmanager
    def each_chunk(self) -> Iterator[SeededChunk]:
        b, control, row = self.b, self.control, self.trials + _SPARE_WORDS
        starts = b.op("slot", detail=(INT, draws.START_WORDS * row))
        with b.loop() as leave_unless:
            done = b.load(INT, control, ControlWord.DONE)
            after = b.op("add", done, self.trials)
            leave_unless(b.op("sle", after, b.load(INT, control, ControlWord.TRIALS)))
            leave_unless(b.op("eq", b.op("poll", self._stop), 0))
            leave_unless(b.op("sgt", b.load(INT, control, ControlWord.ROOM), 0))
            b.op("call", control, done, starts, detail=seeder(row))
            rows = [b.offset(INT, starts, at * row) for at in range(draws.START_WORDS)]
            yield SeededChunk(rows, leave_unless)
            b.store(control, ControlWord.DONE, after)


def in_chunks(
    engine: CompiledEngine, loop: ChunkLoop, name: str, stop: Stop, data: NDArray[Any] | None = None
) -> CompiledEngine:
    """Return an engine that counts whole chunks of trials by this loop, and the rest one by one."""
    code = machine_code(assembly(loop.b.function), time.monotonic(), stop)

    def play(arena: int, table: int | None, log: int | None, flag: int, control: int) -> None:
        words = (ctypes.c_int64 * len(ControlWord)).from_address(control)
        trials, addresses = words[ControlWord.TRIALS], (table, log, flag, control)
        # With no table, each trial is to be logged in its turn.
        while table is not None:
            play_chunks(None if data is None else data.ctypes.data, *addresses)
            words[ControlWord.TRIALS] = end = min(trials, words[ControlWord.DONE] + loop.trials)
            engine.play(arena, *addresses)
            words[ControlWord.TRIALS] = trials
            if words[ControlWord.EXIT] != NO_EXIT or words[ControlWord.DONE] < end or end == trials:
                return
        engine.play(arena, *addresses)

    play_chunks, made = code.function("play", 5), copy.copy(engine)
    made.play, play.code = play, code  # type: ignore[attr-defined]
    made.loop_name = name
    return made
