"""The loop that every kernel has around its trial, and the counting of outcomes.

Small bits have a counter each, in rows that lie before the table, with tag 1 last. The rest are
counted in a hash table with open addressing, whose slots are (tag, bits, count, unused). Tag 0
marks a free slot. Given a log, the kernel counts nothing and writes each trial's outcomes there.
Given both, it counts whole rows: the log is a hash table of rows, and the table has their counts.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from functools import partial, reduce

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Hint, Operand
from rollmill.compiler.ir.operations import signed
from rollmill.compiler.passes import draws, exits
from rollmill.compiler.passes.arrays import ARENA, TOP
from rollmill.compiler.vectors.values import LaneBuilder
from rollmill.sampling.trial_streams import STEPS

SLOT_WORDS = 4
SMALL = range(-256, 768)
NO_EXIT = exits.NO_EXIT
# The most metrics whose rows a kernel can count whole.
WIDEST_ROW = 16
# Trials are seeded this many at a time, which the processor does in its vector registers.
_CHUNK, _SEEDED_AT_ONCE = 64, 16
# The hash table has room for this many outcomes beyond its limit, which is checked once a chunk.
SPARE_SLOTS = 2048
# It is in the first slot, and takes the counts that belong to no outcome.
_UNUSED_WORD = 3
_LATE_TRIALS = 8
_FIBONACCI = 0x9E3779B97F4A7C15


class ControlWord(IntEnum):
    """The words by which Python and the kernel talk. The trial's arguments follow them."""

    # Trials played, and where to stop.
    DONE = 0
    TRIALS = 1
    # The number of the trial that is played first.
    FIRST = 2
    # 64 less the bits of a slot's number, and how many more slots may be taken.
    SHIFT = 3
    ROOM = 4
    EXIT = 5
    KEY_LOW = 6
    KEY_HIGH = 7


def play_loop(trial: ir.Function, metrics: int) -> ir.Function:
    """Return `play(arena, table, log, stop, control)`, which calls a lowered trial in a loop."""
    play = ir.Function.taking("play", *[ADDRESS] * 5)
    b, (arena, table, log, stop, control) = Builder(play), play.entry.parameters
    starts = b.op("slot", detail=(INT, draws.START_WORDS * _CHUNK))
    arguments = [
        b.load(each.type, b.offset(INT, control, at))
        for at, each in enumerate(trial.entry.parameters, len(ControlWord))
    ]
    done, leave = b.local(b.load(INT, control, ControlWord.DONE)), b.new_block(INT, INT)
    late = _LateCounts(b, table, metrics)
    b.write(ARENA, arena)
    with b.loop() as leave_unless:
        left = b.op("sub", b.load(INT, control, ControlWord.TRIALS), done.get())
        leave_unless(b.op("sgt", left, 0))
        leave_unless(b.op("eq", b.op("poll", stop), 0))
        leave_unless(b.op("sgt", b.load(INT, control, ControlWord.ROOM), 0))
        b.op("call", control, done.get(), starts, detail=seeder(_CHUNK))
        chunk = b.op("smin", left, max(1, min(_CHUNK, SPARE_SLOTS // metrics)))
        with b.counting(0, chunk) as at:
            rows = range(0, draws.START_WORDS * _CHUNK, _CHUNK)
            first_words = [b.load(INT, b.offset(INT, starts, row), at) for row in rows]
            for register, word in draws.starting_registers(first_words).items():
                b.write(register, word)
            exits.prepare(b, stop)
            b.write(TOP, 0)
            result, exit = b.op("call", *arguments, detail=trial), b.read(exits.EXIT)
            place, after = b.op("add", done.get(), at), b.new_block()
            with b.when(b.op("ne", exit, NO_EXIT), Hint.UNLIKELY):
                with b.when(b.op("ne", exit, exits.DISCARDED), Hint.UNLIKELY):
                    b.jump(leave, place, exit)
                b.jump(after)
            # A trial that can only bail out returns nothing.
            outcomes = [b.field(result, n) for n in range(metrics) if trial.result != ir.NOTHING]
            with b.when(b.op("ne", b.op("address_bits", log), 0), Hint.UNLIKELY):
                with b.when(b.op("ne", b.op("address_bits", table), 0)):
                    _count_row(b, table, log, control, outcomes, 1)
                    b.jump(after)
                for metric, outcome in enumerate(outcomes):
                    b.store(log, b.op("add", b.op("mul", place, metrics), metric), outcome)
                b.jump(after)
            late.add(list(_counters_of(b, table, control, outcomes)))
            b.jump(after)
            b.block = after
        done.set(b.op("add", done.get(), chunk))
    b.jump(leave, done.get(), NO_EXIT)
    b.block = leave
    with b.when(b.op("eq", b.op("address_bits", log), 0)):
        late.finish()
    b.store(control, ControlWord.DONE, leave.parameters[0])
    b.store(control, ControlWord.EXIT, leave.parameters[1])
    b.op("return", b.pack())
    return play


def seeder(trials: int) -> ir.Function:
    """Return `seed(control, done, starts)`, which fills a row for each word of the starts."""
    seed = ir.Function.taking("seed", ADDRESS, INT, ADDRESS)
    b, (control, done, starts), seed.is_inlined = Builder(seed), seed.entry.parameters, False
    # Several registers at once, since each step of the mixing waits for the one before.
    width = math.gcd(trials, _SEEDED_AT_ONCE)
    keys = [b.load(INT, control, word) for word in (ControlWord.KEY_LOW, ControlWord.KEY_HIGH)]
    first = b.op("wrapping_add", b.load(INT, control, ControlWord.FIRST), done)
    lanes, vector = LaneBuilder(b, width), ir.Vector(INT, width)
    with b.counting(0, trials, width) as at:
        trial, counters = b.op("wrapping_add", first, at), list[Operand]()
        for key, step in zip(keys, STEPS, strict=True):
            base = b.op("wrapping_add", key, b.op("wrapping_mul", trial, step))
            steps = ir.Constant(vector, tuple(signed(lane * step) for lane in range(width)))
            counters.append(
                b.op("wrapping_add", b.op("splat", base, type=vector), steps, type=vector)
            )
        for row, word in enumerate(draws.seed(lanes, counters)):
            b.op("store", b.offset(INT, starts, b.op("add", at, row * trials)), word)
    b.op("return", b.pack())
    return seed


def count_outcomes(
    b: Builder,
    table: Operand,
    log: Operand,
    control: Operand,
    outcomes: list[Operand],
    amount: ir.Input = 1,
) -> None:
    """Count outcomes as a whole row if there is a log, and else each apart."""
    has_log = b.op("ne", b.op("address_bits", log), 0)
    with b.when(has_log):
        _count_row(b, table, log, control, outcomes, amount)
    with b.when(b.op("xor", has_log, True)):
        for counter in _counters_of(b, table, control, outcomes):
            add_to_counter(b, table, counter, amount)


def _count_row(
    b: Builder,
    counts: Operand,
    rows: Operand,
    control: Operand,
    outcomes: list[Operand],
    amount: ir.Input,
) -> None:
    if 0 < len(outcomes) <= WIDEST_ROW:
        words = [b.field(each, part) for each in outcomes for part in (0, 1)]
        slot = b.op("call", rows, control, *words, detail=_row_finder(len(words)))
        add_to_counter(b, counts, slot, amount)


class _LateCounts:
    """Counts each trial a few trials late, from a ring of the counters that are still owed one.

    On some processors a load waits for the address of every earlier store. Counted at once, a trial
    would keep the next from starting until it is over.
    """

    def __init__(self, b: Builder, table: Operand, metrics: int) -> None:
        self._b, self._table, self._size = b, table, _LATE_TRIALS * metrics
        self._ring, self._turn = b.op("slot", detail=(INT, self._size)), b.local(0)
        with b.counting(0, self._size) as at:
            b.store(self._ring, at, _UNUSED_WORD)

    def add(self, counters: list[Operand]) -> None:
        b, turn = self._b, self._turn.get()
        for metric, counter in enumerate(counters):
            place = b.op("add", turn, metric * _LATE_TRIALS)
            add_to_counter(b, self._table, b.load(INT, self._ring, place))
            b.store(self._ring, place, counter)
        self._turn.set(b.op("and", b.op("add", turn, 1), _LATE_TRIALS - 1))

    def finish(self) -> None:
        with self._b.counting(0, self._size) as at:
            add_to_counter(self._b, self._table, self._b.load(INT, self._ring, at))


def add_to_counter(b: Builder, table: Operand, counter: Operand, amount: ir.Input = 1) -> None:
    b.store(table, counter, b.op("add", b.load(INT, table, counter), amount))


def _counters_of(
    b: Builder, table: Operand, control: Operand, outcomes: list[Operand]
) -> Iterator[Operand]:
    find = _finder()
    for outcome in outcomes:
        tag, bits = b.field(outcome, 0), b.field(outcome, 1)
        column = b.op("wrapping_sub", bits, SMALL.start)
        counter = b.local(b.op("wrapping_add", b.op("mul", tag, -len(SMALL)), column))
        with b.when(b.op("uge", column, len(SMALL)), Hint.UNLIKELY):
            counter.set(b.op("call", table, control, tag, bits, detail=find))
        yield counter.get()


def _finder() -> ir.Function:
    """Return `find(table, control, tag, bits)`, which gives the place of a count by hashing."""
    find = ir.Function.taking("find", ADDRESS, ADDRESS, INT, INT, result=INT)
    b, (table, control, tag, bits), find.is_inlined = Builder(find), find.entry.parameters, False
    shift = b.load(INT, control, ControlWord.SHIFT)
    mixed = b.op("wrapping_mul", b.op("wrapping_add", bits, b.op("mul", tag, 1597)), _FIBONACCI)
    slot = b.local(b.op("lshr", mixed, shift))
    with b.loop() as leave_unless:
        words = b.offset(INT, table, b.op("mul", slot.get(), SLOT_WORDS))
        its_tag, its_bits = b.load(INT, words, 0), b.load(INT, words, 1)
        leave_unless(
            b.op("or", b.op("ne", its_tag, tag), b.op("ne", its_bits, bits)), Hint.UNLIKELY
        )
        is_taken = b.op("ne", its_tag, 0)
        with b.when(b.op("xor", is_taken, True)):
            b.store(words, 0, b.pack(tag, bits))
            b.store(
                control, ControlWord.ROOM, b.op("sub", b.load(INT, control, ControlWord.ROOM), 1)
            )
        leave_unless(is_taken)
        slot.set(b.op("and", b.op("add", slot.get(), 1), b.op("lshr", -1, shift)))
    b.op("return", b.op("add", b.op("mul", slot.get(), SLOT_WORDS), 2))
    return find


def _row_finder(width: int) -> ir.Function:
    """Return `find_row(rows, control, *words)`, which gives the slot of a row of tags and bits."""
    find = ir.Function.taking("find_row", ADDRESS, ADDRESS, *[INT] * width, result=INT)
    b, (rows, control, *words), find.is_inlined = Builder(find), find.entry.parameters, True
    shift, mixed = b.load(INT, control, ControlWord.SHIFT), ir.operand(words[0])
    for tag, bits in zip(words[::2], words[1::2], strict=True):
        mixed = b.op(
            "wrapping_mul", b.op("wrapping_add", b.op("xor", mixed, tag), bits), _FIBONACCI
        )
    slot = b.local(b.op("lshr", mixed, shift))
    with b.loop() as leave_unless:
        row = b.offset(INT, rows, b.op("mul", slot.get(), width))
        differences = [b.op("xor", b.load(INT, row, at), word) for at, word in enumerate(words)]
        leave_unless(b.op("ne", reduce(partial(b.op, "or"), differences), 0), Hint.UNLIKELY)
        is_taken = b.op("ne", b.load(INT, row, 0), 0)
        with b.when(b.op("xor", is_taken, True)):
            for at, word in enumerate(words):
                b.store(row, at, word)
            b.store(
                control, ControlWord.ROOM, b.op("sub", b.load(INT, control, ControlWord.ROOM), 1)
            )
        leave_unless(is_taken)
        slot.set(b.op("and", b.op("add", slot.get(), 1), b.op("lshr", -1, shift)))
    b.op("return", slot.get())
    return find
