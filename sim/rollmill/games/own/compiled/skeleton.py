"""The loop that every kernel has around its trial, and the counting of outcomes.

Small bits have a counter each, in rows that lie before the table, with lane 1 last. The rest are
counted in a hash table with open addressing, whose slots are (lane, bits, count, unused). Lane 0
marks a free slot. Given a log, the kernel counts nothing and writes each trial's outcomes there.
"""

from enum import IntEnum

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Hint, LocalVariable, Operand
from rollmill.compiler.passes import draws, exits
from rollmill.compiler.passes.arrays import ARENA, TOP

SLOT_WORDS = 4
SMALL = range(-256, 768)
NO_EXIT = exits.NO_EXIT
_FIBONACCI = 0x9E3779B97F4A7C15


class Control(IntEnum):
    """The words by which Python and the kernel talk."""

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
    words = {word: b.load(INT, control, word) for word in Control}
    done, room = b.local(words[Control.DONE]), b.local(words[Control.ROOM])
    b.write(ARENA, arena)
    b.write(exits.EXIT, NO_EXIT)
    with b.loop() as leave_unless:
        leave_unless(b.op("slt", done.get(), words[Control.TRIALS]), Hint.LIKELY)
        leave_unless(b.op("eq", b.op("poll", stop), 0), Hint.LIKELY)
        leave_unless(b.op("sgt", room.get(), 0), Hint.LIKELY)
        number = b.op("wrapping_add", words[Control.FIRST], done.get())
        draws.seed(b, (words[Control.KEY_LOW], words[Control.KEY_HIGH]), number)
        exits.prepare(b, stop)
        b.write(TOP, 0)
        result = b.op("call", detail=trial)
        leave_unless(b.op("slt", b.read(exits.EXIT), 0), Hint.LIKELY)
        # A trial that can only bail out returns nothing.
        outcomes = [b.field(result, at) for at in range(metrics) if trial.result != ir.NOTHING]
        with b.when(b.op("eq", b.read(exits.EXIT), NO_EXIT)):
            has_log = b.op("ne", b.op("address_bits", log), 0)
            with b.when(has_log):
                row = b.op("mul", done.get(), metrics)
                for at, outcome in enumerate(outcomes):
                    b.store(log, b.op("add", row, at), outcome)
            with b.when(b.op("xor", has_log, True)):
                for outcome in outcomes:
                    _count(b, table, words[Control.SHIFT], room, outcome)
        done.set(b.op("add", done.get(), 1))
    b.store(control, Control.DONE, done.get())
    b.store(control, Control.ROOM, room.get())
    b.store(control, Control.EXIT, b.op("smax", b.read(exits.EXIT), NO_EXIT))
    b.op("return", b.pack())
    return play


def _count(b: Builder, table: Operand, shift: Operand, room: LocalVariable, key: Operand) -> None:
    lane, bits = b.field(key, 0), b.field(key, 1)
    column = b.op("wrapping_sub", bits, SMALL.start)
    counter = b.local(b.op("wrapping_add", b.op("mul", lane, -len(SMALL)), column))
    with b.when(b.op("uge", column, len(SMALL))):
        mixed = b.op(
            "wrapping_mul", b.op("wrapping_add", bits, b.op("mul", lane, 1597)), _FIBONACCI
        )
        slot = b.local(b.op("lshr", mixed, shift))
        with b.loop() as leave_unless:
            start = b.op("mul", slot.get(), SLOT_WORDS)
            counter.set(b.op("add", start, 2))
            words = b.offset(INT, table, start)
            its_lane, its_bits = b.load(INT, words, 0), b.load(INT, words, 1)
            is_other = b.op("or", b.op("ne", its_lane, lane), b.op("ne", its_bits, bits))
            leave_unless(is_other, Hint.UNLIKELY)
            is_taken = b.op("ne", its_lane, 0)
            with b.when(b.op("xor", is_taken, True)):
                b.store(words, 0, key)
                room.set(b.op("sub", room.get(), 1))
            leave_unless(is_taken)
            slot.set(b.op("and", b.op("add", slot.get(), 1), b.op("lshr", -1, shift)))
    b.store(table, counter.get(), b.op("add", b.load(INT, table, counter.get()), 1))
