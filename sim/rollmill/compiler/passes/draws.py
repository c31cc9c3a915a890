"""Lowering each draw to code for the random generator, xoroshiro128++.

The code reads the generator's 64-bit words just as a game's `chance` does in Python, so that a
trial is the same either way. Uniform draws are successive digits of one word, read as a fraction:
a die takes one multiplication, whose high half is the digit and low half the rest. In the rare case
that one word does not settle a draw, the code bails out and Python plays the trial from its start,
which leaves every chance exact.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from rollmill.compiler import ir
from rollmill.compiler.ir import FLOAT, INT, Builder, DrawDetail, Hint, Input, Operand, Packing
from rollmill.sampling.trial_streams import MIXERS
from rollmill.usercode.chance import (
    MOST_DICE_AT_ONCE,
    MOST_THROWS,
    SHARED_BITS,
    UNIT_BITS,
    sorted_throws,
)

_STATE = ir.Register("state0", INT), ir.Register("state1", INT)
_FRACTION, _BITS_LEFT = ir.Register("fraction", INT), ir.Register("bits_left", INT)
# What a trial starts from: the generator's state after its first word, and that word.
START_WORDS = 3
# A weighted draw compares this many top bits of a word with the ends of the items' shares.
_FRACTION_BITS = 62
_MOST_COMPARED = 16
# Float weights add up with an error far below `_MARGIN` steps of a fraction with this many bits.
_COARSE_BITS, _MARGIN = 32, 2.0


class SortedDice(NamedTuple):
    """The `data` of `sorted_dice`."""

    sides: int
    counts: range


def lower_draws(function: ir.Function) -> ir.Function:
    draws = (i for f in ir.functions_from(function) for i in f.instructions() if i.op == "draw")
    first = next(draws, None)

    def lower(b: Builder, draw: ir.Instruction, *operands: Operand) -> Operand | None:
        return _LOWERINGS[draw.detail.kind](b, draw.detail, *operands)

    def end(b: Builder, old: ir.Instruction, *operands: Operand) -> None:
        if first:
            _check_digits(b, first.detail)
        b.op(old.op, *operands)

    return ir.rewrite(function, {"draw": lower, "return": end, "discard": end})


def seed(b: Any, counters: Sequence[Operand]) -> list[Operand]:
    """Return the words that a trial starts from, given the counters of its two SplitMix64s.

    The builder may be one for lanes.
    """
    state = []
    for z in counters:
        for shift, factor in zip((30, 27), MIXERS, strict=True):
            z = b.op("wrapping_mul", b.op("xor", z, b.op("lshr", z, shift)), factor)
        state.append(b.op("xor", z, b.op("lshr", z, 31)))
    return step(b, *state)


def starting_registers(words: Sequence[Operand]) -> dict[ir.Register, Operand]:
    """Return what the registers hold when a trial starts, given what `seed` returned."""
    registers = *_STATE, _FRACTION, _BITS_LEFT
    return dict(zip(registers, (*words, ir.operand(SHARED_BITS)), strict=True))


def step(b: Builder, first: Operand, second: Operand) -> list[Operand]:
    """Return the generator's next state, and then its word."""
    word = b.op("wrapping_add", b.op("rotl", b.op("wrapping_add", first, second), 17), first)
    mixed = b.op("xor", first, second)
    turned = b.op("xor", b.op("rotl", first, 49), mixed)
    return [b.op("xor", turned, b.op("shl", mixed, 21)), b.op("rotl", mixed, 28), word]


def _word(b: Builder) -> Operand:
    *state, word = step(b, *map(b.read, _STATE))
    for register, value in zip(_STATE, state, strict=True):
        b.write(register, value)
    return word


def _top_bits(b: Builder, bits: int) -> Operand:
    return b.op("lshr", _word(b), 64 - bits)


def _settled(b: Builder, draw: DrawDetail, condition: Operand) -> None:
    b.op("guard", condition, detail=ir.Exit(draw.place, "draws a value on the edge between two"))


def _check_digits(b: Builder, draw: DrawDetail) -> None:
    """Bail out if the bits that follow the word could change any digit that has been read from it.

    Such a digit leaves the rest just short of 1, and each later digit keeps it there, so one check
    after the last is enough.
    """
    gap = b.op("xor", b.read(_FRACTION), -1)
    with b.when(b.op("ult", gap, 1 << SHARED_BITS), Hint.UNLIKELY):
        used = b.op("sub", SHARED_BITS, b.read(_BITS_LEFT))
        _settled(b, draw, b.op("ne", b.op("lshr", gap, used), 0))


def bits_for(b: Builder, bound: Operand) -> Operand:
    return b.op("sub", 64, b.op("ctlz", b.op("sub", bound, 1)))


def _use_bits(b: Builder, draw: DrawDetail, bits: Input) -> None:
    with b.when(b.op("slt", b.op("sub", b.read(_BITS_LEFT), bits), 0)):
        _check_digits(b, draw)
        b.write(_FRACTION, _word(b))
        b.write(_BITS_LEFT, SHARED_BITS)
    b.write(_BITS_LEFT, b.op("sub", b.read(_BITS_LEFT), bits))


def _digit(b: Builder, bound: Input) -> Operand:
    product = b.op("wide_mul", b.read(_FRACTION), bound)
    b.write(_FRACTION, b.field(product, 0))
    return b.field(product, 1)


def _below(b: Builder, draw: DrawDetail, bound: Operand) -> Operand:
    _use_bits(b, draw, bits_for(b, bound))
    return _digit(b, bound)


def _uniform(b: Builder, draw: DrawDetail, bound: Operand) -> Operand:
    """The draw's `data` is the most that the bound can be, if that is known."""
    if (draw.data or 2**64) <= 1 << SHARED_BITS:
        return _below(b, draw, bound)
    # A bound that is too large to share a word takes two draws, until they make a number below it.
    drawn, is_large = b.local(0), b.op("sgt", bound, 1 << SHARED_BITS)
    with b.loop() as leave_unless:
        highs = b.op("shl", 1, b.op("smax", 0, b.op("sub", bits_for(b, bound), SHARED_BITS)))
        drawn.set(_below(b, draw, b.op("select", is_large, highs, bound)))
        leave_unless(is_large, Hint.UNLIKELY)
        low = _below(b, draw, ir.operand(1 << SHARED_BITS))
        drawn.set(b.op("or", b.op("shl", drawn.get(), SHARED_BITS), low))
        leave_unless(b.op("sge", drawn.get(), bound))
    return drawn.get()


def table_of(items: Sequence[int]) -> Operand:
    packing = Packing.BYTE if max(items, default=0) < 128 else Packing.NONE
    return ir.Constant(ir.Slice(INT, packing), ir.ConstantTable(lambda: items))


def _tabled(b: Builder, draw: DrawDetail, row: Operand) -> Operand:
    """Count the items whose shares start at or below a uniform fraction."""
    width = max(map(len, draw.data))
    starts, is_exact = [], True
    for weights in draw.data:
        *totals, whole = accumulate(weights, initial=0)
        starts += [(total << _FRACTION_BITS) // whole for total in totals]
        starts += [1 << _FRACTION_BITS] * (width - len(weights))
        is_exact &= not any((total << _FRACTION_BITS) % whole for total in totals)
    table, first, drawn = table_of(starts), b.op("mul", row, width), _top_bits(b, _FRACTION_BITS)

    def start_of(place: Input) -> Operand:
        return b.op("get", table, b.op("add", first, place))

    place = ir.operand(0)
    if width <= _MOST_COMPARED:
        for at in range(1, width):
            place = b.op("add", place, b.op("zext", b.op("uge", drawn, start_of(at))))
    else:
        left = width
        while left > 1:
            middle, left = b.op("add", place, left // 2), left - left // 2
            place = b.op("select", b.op("uge", drawn, start_of(middle)), middle, place)
    if not is_exact:
        _settled(b, draw, b.op("ne", drawn, start_of(1 if width == 2 else place)))
    return place


def _coin(b: Builder, draw: DrawDetail, chance: Operand) -> Operand:
    edge = b.op("fptosi", b.op("fmul", chance, 2.0**_FRACTION_BITS))
    drawn = _top_bits(b, _FRACTION_BITS)
    _settled(b, draw, b.op("ne", drawn, edge))
    return b.op("slt", drawn, edge)


def _weighted(b: Builder, draw: DrawDetail, weights: Operand) -> Operand:
    def add_up(visit: Callable[[Operand], None]) -> Operand:
        total = b.local(0.0)
        with b.counting(0, b.op("length", weights)) as at:
            weight = b.op("get", weights, at)
            real = weight if weight.type is FLOAT else b.op("sitofp", weight)
            total.set(b.op("fadd", total.get(), real))
            visit(total.get())
        return total.get()

    def compare(end: Operand) -> None:
        place.set(b.op("add", place.get(), b.op("zext", b.op("fgt", drawn, end))))
        distance = b.op("math", b.op("fsub", drawn, end), detail="fabs")
        _settled(b, draw, b.op("fge", distance, b.op("fmul", unit, _MARGIN)))

    unit, place = b.op("fmul", add_up(lambda _: None), 2.0**-_COARSE_BITS), b.local(0)
    drawn = b.op("fmul", b.op("sitofp", _top_bits(b, _COARSE_BITS)), unit)
    add_up(compare)
    return place.get()


def ways_to_fall(b: Builder, draw: DrawDetail, n: Operand) -> Operand:
    """Return how many ways the dice of a `sorted_dice` can fall."""
    sides, counts = draw.data
    return b.op("get", table_of([sides**k for k in counts]), b.op("sub", n, counts[0]))


def _sorted_dice(b: Builder, draw: DrawDetail, n: Operand) -> Operand:
    """Draw one of the ways for the dice to fall, from a table of them all, already sorted."""
    sides, counts = draw.data
    dice = table_of([die for k in counts for way in sorted_throws(k, sides) for die in way])
    firsts = list(accumulate((k * sides**k for k in counts), initial=0))
    at, ways = b.op("sub", n, counts[0]), [sides**k for k in counts]
    _use_bits(b, draw, b.op("get", table_of([(each - 1).bit_length() for each in ways]), at))
    way = _digit(b, ways_to_fall(b, draw, n))
    return b.op(
        "slice", dice, b.op("add", b.op("get", table_of(firsts), at), b.op("mul", way, n)), n
    )


def _dice(b: Builder, draw: DrawDetail, array: Operand, sides: Operand) -> None:
    """A pool that is small enough for `sorted_dice` must use the same bits here as there."""
    n, ways, too_many = b.op("length", array), b.local(1), MOST_THROWS + 1
    with b.counting(0, b.op("smin", n, MOST_DICE_AT_ONCE)):
        ways.set(b.op("smin", b.op("mul", ways.get(), b.op("smin", sides, too_many)), too_many))
    is_pool = b.op("and", b.op("sle", n, MOST_DICE_AT_ONCE), b.op("slt", ways.get(), too_many))
    with b.when(is_pool):
        _use_bits(b, draw, bits_for(b, ways.get()))
        with b.counting(0, n) as at:
            b.op("set", array, at, b.op("add", _digit(b, sides), 1))
    with b.when(b.op("xor", is_pool, True)), b.counting(0, n) as at:
        b.op("set", array, at, b.op("add", _uniform(b, draw, sides), 1))


def _shuffle(b: Builder, draw: DrawDetail, array: Operand, places: Operand) -> None:
    """Fisher and Yates's shuffle, from the end."""
    length = b.op("length", array)
    with b.counting(0, b.op("smin", places, b.op("sub", length, 1))) as done:
        bound = b.op("sub", length, done)
        one, other = b.op("sub", bound, 1), _below(b, draw, bound)
        items = b.op("get", array, one), b.op("get", array, other)
        b.op("set", array, one, items[1])
        b.op("set", array, other, items[0])


def _unit(b: Builder, _: DrawDetail) -> Operand:
    return b.op("fmul", b.op("fadd", b.op("sitofp", _top_bits(b, UNIT_BITS)), 0.5), 2.0**-UNIT_BITS)


# The machine code of each kind of draw. `DRAWS` in `ir/operations.py` has its meaning.
_LOWERINGS: dict[str, Callable[..., Operand | None]] = {
    "uniform": _uniform,
    "tabled": _tabled,
    "coin": _coin,
    "weighted": _weighted,
    "sorted_dice": _sorted_dice,
    "dice": _dice,
    "shuffle": _shuffle,
    "unit": _unit,
}
