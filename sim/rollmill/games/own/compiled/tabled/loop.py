"""A kernel that takes a chunk of trials through an automaton, one entry at a time.

Each pass moves on every trial that has not ended, and lists those that still have not. So no branch
depends on how a trial goes. The automaton is data, and one kernel serves all games that have as
many metrics.
"""

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler import ir
from rollmill.compiler.ir import INT, INT32, Builder, Operand
from rollmill.compiler.passes import draws
from rollmill.games.own.compiled.chunks import ChunkLoop, SeededChunk
from rollmill.games.own.compiled.skeleton import SPARE_SLOTS, add_to_counter, count_outcomes
from rollmill.games.own.compiled.tabled.automaton import FRESH, ROW_STEP, WAYS_SHIFT, RuleTable
from rollmill.games.own.compiled.tabled.probing import NotTabledError
from rollmill.usercode.chance import MOST_THROWS, SHARED_BITS

_CHUNK = 1024
# A chunk that takes more passes than this is left to the usual kernel, which can be stopped.
_MOST_PASSES = 2**14
# Counters are looked up in groups, since on some processors a load waits for each earlier count.
_GROUP = 8
_FIRST_END, _FIRST_DRAW = 1 << WAYS_SHIFT, 2 << WAYS_SHIFT
# The kernel's data: these words, the outcomes of each end, and then the entries.
_START, _END_COUNT, _ENDS = range(3)


def table_loop(automaton: RuleTable, metrics: int) -> tuple[ChunkLoop, NDArray[np.int64]]:
    """Return the kernel, and its data."""
    # All are counted at the end of a call, when each may take a slot of the hash table.
    if len(automaton.ends) * metrics > SPARE_SLOTS:
        raise NotTabledError
    head = [automaton.start, len(automaton.ends)]
    data = np.concatenate([head, automaton.ends.ravel(), automaton.entries.view(np.int64)])
    first_row = automaton.row(automaton.start)
    ends_at_once = ((first_row > _FIRST_END) & (first_row < _FIRST_DRAW)).all()
    writer = _LoopWriter(metrics)
    if ends_at_once:
        writer.count_throws()
    else:
        writer.walk()
    writer.count_ends()
    return writer.loop, data


class _LoopWriter:
    def __init__(self, metrics: int) -> None:
        self.loop, self._metrics = ChunkLoop(_CHUNK), metrics
        self._b = b = self.loop.b
        self._start, self._end_count = (
            b.load(INT, self.loop.data, n) for n in (_START, _END_COUNT)
        )
        self._entries = self._outcomes_of(self._end_count)
        self._times_by_end = _zeros(b, self._end_count, SPARE_SLOTS)

    def walk(self) -> None:
        b = self._b
        states, going = (b.op("slot", detail=(INT32, _CHUNK)) for _ in range(2))
        with self.loop.each_chunk() as chunk:
            *generators, fractions = chunk.starts
            left, passes, is_settled = b.local(0), b.local(0), b.local(True)

            def step(trial: Operand, entry: Operand, fraction: Operand) -> None:
                product = b.op("wide_mul", fraction, b.op("lshr", entry, WAYS_SHIFT))
                found = self._entry(entry, b.field(product, 1))
                b.store(fractions, trial, b.field(product, 0))
                _store_half(b, states, trial, found)
                _store_half(b, going, left.get(), trial)
                left.set(b.op("add", left.get(), b.op("zext", b.op("uge", found, _FIRST_DRAW))))

            with b.counting(0, _CHUNK) as trial:
                step(trial, self._start, b.load(INT, fractions, trial))
            with b.loop() as leave_unless:
                listed = left.get()
                leave_unless(b.op("sgt", listed, 0))
                leave_unless(b.op("slt", passes.get(), _MOST_PASSES))
                passes.set(b.op("add", passes.get(), 1))
                left.set(0)
                with b.counting(0, listed) as at:
                    trial = _load_half(b, going, at)
                    entry = _load_half(b, states, trial)
                    fraction = b.local(b.load(INT, fractions, trial))
                    with b.when(b.op("ne", b.op("and", entry, FRESH), 0)):
                        _note_doubt(b, is_settled, fraction.get())
                        fraction.set(_next_word(b, generators, trial))
                    step(trial, entry, fraction.get())
            chunk.require(b.op("eq", left.get(), 0))
            self._count_states(chunk, states, is_settled)

    def _count_states(
        self, chunk: SeededChunk, states: Operand, is_sound: ir.LocalVariable
    ) -> None:
        b = self._b
        with b.counting(0, _CHUNK) as trial:
            _note_doubt(b, is_sound, b.load(INT, chunk.starts[-1], trial))
        with b.counting(0, _CHUNK) as trial:
            has_ended = b.op("ne", _load_half(b, states, trial), _FIRST_END)
            is_sound.set(b.op("and", is_sound.get(), has_ended))
        chunk.require(is_sound.get())
        with b.counting(0, _CHUNK, _GROUP) as first:
            for entry in [_load_half(b, states, b.op("add", first, at)) for at in range(_GROUP)]:
                add_to_counter(b, self._times_by_end, b.op("sub", entry, _FIRST_END))

    def count_throws(self) -> None:
        """Where the first row has only ends, count how its draw falls, and read the row later."""
        b = self._b
        ways = b.op("lshr", self._start, WAYS_SHIFT)
        times = _zeros(b, ways, MOST_THROWS)

        def count(words: Operand, amount: int) -> Operand:
            is_settled = b.local(True)
            with b.counting(0, _CHUNK, _GROUP) as first:
                # Unlike a load, a poll is not moved down to its use.
                places = [b.offset(INT, words, b.op("add", first, at)) for at in range(_GROUP)]
                group = [b.op("poll", place) for place in places]
                for product in [b.op("wide_mul", word, ways) for word in group]:
                    add_to_counter(b, times, b.field(product, 1), amount)
                    _note_doubt(b, is_settled, b.field(product, 0))
            return is_settled.get()

        with self.loop.each_chunk() as chunk:
            is_settled = count(chunk.starts[-1], 1)
            with b.when(b.op("xor", is_settled, True), ir.Hint.UNLIKELY):
                count(chunk.starts[-1], -1)
            chunk.require(is_settled)
        with b.counting(0, ways) as way:
            end = b.op("sub", self._entry(self._start, way), _FIRST_END)
            add_to_counter(b, self._times_by_end, end, b.load(INT, times, way))

    def count_ends(self) -> None:
        b, loop = self._b, self.loop
        with b.counting(0, self._end_count) as end:
            times, row = b.load(INT, self._times_by_end, end), self._outcomes_of(end)
            words = [b.load(INT, row, at) for at in range(2 * self._metrics)]
            with b.when(b.op("and", b.op("ne", times, 0), b.op("ne", words[0], 0))):
                outcomes = list(map(b.pack, words[::2], words[1::2]))
                count_outcomes(b, loop.table, loop.log, loop.control, outcomes, times)
        b.op("return", b.pack())

    def _outcomes_of(self, end: Operand) -> Operand:
        b = self._b
        return b.offset(
            INT, self.loop.data, b.op("add", b.op("mul", end, 2 * self._metrics), _ENDS)
        )

    def _entry(self, state: Operand, way: Operand) -> Operand:
        b = self._b
        first = b.op("mul", b.op("and", state, FRESH - 1), ROW_STEP)
        return _load_half(b, self._entries, b.op("add", first, way))


def _note_doubt(b: Builder, is_settled: ir.LocalVariable, rest: Operand) -> None:
    """All but one word in 2^28 leave a rest that settles every digit which was read from them."""
    is_clear = b.op("ult", rest, 2**64 - 2**SHARED_BITS)
    is_settled.set(b.op("and", is_settled.get(), is_clear))


def _next_word(b: Builder, generators: list[Operand], trial: Operand) -> Operand:
    *state, word = draws.step(b, *(b.load(INT, row, trial) for row in generators))
    for row, part in zip(generators, state, strict=True):
        b.store(row, trial, part)
    return word


def _zeros(b: Builder, count: Operand, room: int) -> Operand:
    words = b.op("slot", detail=(INT, room))
    b.op("clear", words, b.op("mul", count, ir.size_of(INT)))
    return words


def _load_half(b: Builder, halves: Operand, at: Operand) -> Operand:
    return b.op("zext", b.load(INT32, halves, at))


def _store_half(b: Builder, halves: Operand, at: Operand, number: Operand) -> None:
    b.store(halves, at, b.op("trunc", number, type=INT32))
