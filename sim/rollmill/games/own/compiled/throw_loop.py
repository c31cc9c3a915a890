"""A kernel for games that make one small draw, such as four dice. It has the usual arguments.

Each trial makes its own throw, but all trials with the same throw end alike. So the kernel counts
the throws, and applies the rules once to each. Like the kernel in lanes, it plays whole chunks, and
leaves to the usual kernel any chunk in which a trial might bail out.
"""

from functools import partial, reduce

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Operand
from rollmill.compiler.passes import draws, exits, lower
from rollmill.compiler.passes.arrays import ARENA, TOP
from rollmill.games.own.compiled.skeleton import (
    SMALL,
    UNUSED_WORD,
    ControlWord,
    add_to_counter,
    seeder,
)
from rollmill.usercode.chance import SHARED_BITS

_MOST_COUNTERS = 8192
# Throws that are made together, before any of them is counted.
_CHUNK, _GROUP = 256, 8


def throws_of(trial: ir.Function, metrics: int) -> int | None:
    """Return how many ways a trial's only draw can fall, if that is known and they are few."""
    made = [x for each in ir.functions_from(trial) for x in each.instructions() if x.op == "draw"]
    # No jump leads to the entry, so a draw there is made just once.
    if len(made) != 1 or made[0] not in trial.entry.instructions or trial.entry.parameters:
        return None
    match made[0].detail.kind, made[0].operands:
        case "uniform", [ir.Constant(data=int(bound))]:
            throws = bound
        case "sorted_dice", [ir.Constant(data=int(dice))]:
            throws = made[0].detail.data.sides ** dice
        case _:
            return None
    return throws if 1 < throws <= _MOST_COUNTERS // metrics else None


def throw_loop(trial: ir.Function, metrics: int, throws: int) -> ir.Function:
    """Return `play`, given a trial that is not lowered."""
    play = ir.Function.taking("play", *[ADDRESS] * 5)
    b, (arena, table, _, stop, control) = Builder(play), play.entry.parameters
    starts = b.op("slot", detail=(INT, draws.START_WORDS * _CHUNK))
    times, words = b.op("slot", detail=(INT, throws)), b.offset(INT, starts, 2 * _CHUNK)
    b.write(ARENA, arena)
    counters = _counters_by_throw(b, lower(trial)[0], metrics, throws, stop)
    with b.counting(0, throws) as throw:
        b.store(times, throw, 0)
    with b.loop() as leave_unless:
        done = b.load(INT, control, ControlWord.DONE)
        after = b.op("add", done, _CHUNK)
        leave_unless(b.op("sle", after, b.load(INT, control, ControlWord.TRIALS)))
        leave_unless(b.op("eq", b.op("poll", stop), 0))
        b.op("call", control, done, starts, detail=seeder(_CHUNK))
        is_settled = _count_throws(b, words, times, throws, 1)
        with b.when(b.op("xor", is_settled, True), ir.Hint.UNLIKELY):
            _count_throws(b, words, times, throws, -1)
        leave_unless(is_settled)
        b.store(control, ControlWord.DONE, after)
    with b.counting(0, throws * metrics) as at:
        amount = b.load(INT, times, b.op("udiv", at, metrics))
        add_to_counter(b, table, b.load(INT, counters, at), amount)
    b.op("return", b.pack())
    return play


def _counters_by_throw(
    b: Builder, lowered: ir.Function, metrics: int, throws: int, stop: Operand
) -> Operand:
    """Play each throw, and list its counters. The kernel returns if one bails out or has none."""
    counters, step = b.op("slot", detail=(INT, throws * metrics)), 2**64 // throws
    with b.counting(0, throws) as throw:
        word = b.op("wrapping_add", b.op("wrapping_mul", throw, step), step // 2)
        for register, value in draws.starting_registers([word] * draws.START_WORDS).items():
            b.write(register, value)
        exits.prepare(b, stop)
        b.write(TOP, 0)
        result, exit = b.op("call", detail=lowered), b.read(exits.EXIT)
        is_counted = b.op("ne", exit, exits.DISCARDED)
        fits = [b.op("eq", exit, exits.NO_EXIT)]
        for metric in range(metrics):
            tag, bits = (b.field(b.field(result, metric), part) for part in (0, 1))
            column = b.op("wrapping_sub", bits, SMALL.start)
            fits.append(b.op("ult", column, len(SMALL)))
            counter = b.op("wrapping_add", b.op("mul", tag, -len(SMALL)), column)
            place = b.op("add", b.op("mul", throw, metrics), metric)
            b.store(counters, place, b.op("select", is_counted, counter, UNUSED_WORD))
        is_odd = b.op("xor", reduce(partial(b.op, "and"), fits), True)
        with b.when(b.op("and", is_counted, is_odd)):
            b.op("return", b.pack())
    return counters


def _count_throws(b: Builder, words: Operand, times: Operand, throws: int, amount: int) -> Operand:
    """Tell whether each word settles its throw, as all but one in 2^28 do."""
    is_settled = b.local(True)
    with b.counting(0, _CHUNK, _GROUP) as first:
        # Unlike a load, a poll is not moved down to its use, where it could wait for a count.
        places = [b.offset(INT, words, b.op("add", first, at)) for at in range(_GROUP)]
        group = [b.op("poll", place) for place in places]
        for product in [b.op("wide_mul", word, throws) for word in group]:
            add_to_counter(b, times, b.field(product, 1), amount)
            is_clear = b.op("ult", b.field(product, 0), 2**64 - 2**SHARED_BITS)
            is_settled.set(b.op("and", is_settled.get(), is_clear))
    return is_settled.get()
