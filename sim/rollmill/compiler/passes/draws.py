"""Lowering each draw to code for the random generator, xoroshiro128++.

The code reads the generator's 64-bit words just as a game's `chance` does in Python, so that a
trial is the same either way. In the rare case that one word does not settle a draw, it bails out
and Python plays the trial from its start, which leaves every chance exact.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rollmill.compiler import ir
from rollmill.compiler.ir import FLOAT, INT, Builder, Draw, Hint, Input, Operand, Packing
from rollmill.sampling.trial_streams import MIXERS, STEPS
from rollmill.usercode.chance import SHARED_BITS, UNIT_BITS, sorted_throws

_STATE = ir.Register("state0", INT), ir.Register("state1", INT)
# Up to this bound a word is rejected so seldom that Python can be left to do it.
_SMALL_BOUND = 2**36
# A weighted draw compares this many top bits of a word with the ends of the items' shares.
_FRACTION_BITS = 62
_MOST_COMPARED = 16
# Float weights add up with an error far below `_MARGIN` steps of a fraction with this many bits.
_COARSE_BITS, _MARGIN = 32, 2.0


class DicePool(NamedTuple):
    """The `data` of `sorted_dice`."""

    sides: int
    counts: range


def lower_draws(function: ir.Function) -> ir.Function:
    def lower(b: Builder, draw: ir.Instruction, *operands: Operand) -> Operand | None:
        return _LOWERINGS[draw.detail.kind](b, draw.detail, *operands)

    return ir.rewrite(function, {"draw": lower})


def seed(b: Builder, keys: Sequence[Operand], trial: Operand) -> None:
    """Start a trial's generator, from two keys and its number, by SplitMix64."""
    for register, key, step in zip(_STATE, keys, STEPS, strict=True):
        z = b.op("wrapping_add", key, b.op("wrapping_mul", trial, step))
        for shift, factor in zip((30, 27), MIXERS, strict=True):
            z = b.op("wrapping_mul", b.op("xor", z, b.op("lshr", z, shift)), factor)
        b.write(register, b.op("xor", z, b.op("lshr", z, 31)))


def _word(b: Builder) -> Operand:
    first, second = map(b.read, _STATE)
    mixed = b.op("xor", first, second)
    turned = b.op("xor", b.op("rotl", first, 49), mixed)
    b.write(_STATE[0], b.op("xor", turned, b.op("shl", mixed, 21)))
    b.write(_STATE[1], b.op("rotl", mixed, 28))
    return b.op("wrapping_add", b.op("rotl", b.op("wrapping_add", first, second), 17), first)


def _top_bits(b: Builder, bits: int) -> Operand:
    return b.op("lshr", _word(b), 64 - bits)


def _settled(b: Builder, draw: Draw, condition: Operand) -> None:
    b.op("guard", condition, detail=ir.Exit(draw.place, "draws a value on the edge between two"))


def _fair_word(b: Builder, bound: Input) -> Operand:
    """Return a word that Lemire's method accepts: `mulhi(word, bound)` is then uniform."""
    again, after = b.enter(), b.new_block()
    word = _word(b)
    rest = b.op("wrapping_mul", word, bound)
    # The words to reject are fewer than the bound, so the division is seldom needed.
    with b.when(b.op("ult", rest, bound), Hint.UNLIKELY):
        rejected = b.op("urem", b.op("wrapping_sub", 0, bound), bound)
        b.op("branch", b.op("ult", rest, rejected), targets=[again, after])
    b.jump(after)
    b.block = after
    return word


def _uniform(b: Builder, draw: Draw, bound: Operand) -> Operand:
    """The draw's `data` is the most that the bound can be, if that is known."""
    if draw.data is None or draw.data > _SMALL_BOUND:
        return b.op("mulhi", _fair_word(b, bound), bound)
    word = _word(b)
    if not (isinstance(bound, ir.Constant) and bound.data.bit_count() == 1):
        _settled(b, draw, b.op("uge", b.op("wrapping_mul", word, bound), bound))
    return b.op("mulhi", word, bound)


def _table(items: Sequence[int]) -> Operand:
    packing = Packing.BYTE if max(items, default=0) < 128 else Packing.NONE
    return ir.Constant(ir.Slice(INT, packing), ir.ConstantTable(lambda: items))


def _tabled(b: Builder, draw: Draw, row: Operand) -> Operand:
    """Count the items whose shares start at or below a uniform fraction."""
    width = max(map(len, draw.data))
    starts, is_exact = [], True
    for weights in draw.data:
        *totals, whole = accumulate(weights, initial=0)
        starts += [(total << _FRACTION_BITS) // whole for total in totals]
        starts += [1 << _FRACTION_BITS] * (width - len(weights))
        is_exact &= not any((total << _FRACTION_BITS) % whole for total in totals)
    table, first, drawn = _table(starts), b.op("mul", row, width), _top_bits(b, _FRACTION_BITS)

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


def _coin(b: Builder, draw: Draw, chance: Operand) -> Operand:
    edge = b.op("fptosi", b.op("fmul", chance, 2.0**_FRACTION_BITS))
    drawn = _top_bits(b, _FRACTION_BITS)
    _settled(b, draw, b.op("ne", drawn, edge))
    return b.op("slt", drawn, edge)


def _weighted(b: Builder, draw: Draw, weights: Operand) -> Operand:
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
        _settled(b, draw, b.op("fge", distance, b.op("fmul", step, _MARGIN)))

    step, place = b.op("fmul", add_up(lambda _: None), 2.0**-_COARSE_BITS), b.local(0)
    drawn = b.op("fmul", b.op("sitofp", _top_bits(b, _COARSE_BITS)), step)
    add_up(compare)
    return place.get()


def _sorted_dice(b: Builder, draw: Draw, n: Operand) -> Operand:
    """Draw one of the ways for the dice to fall, from a table of them all, already sorted."""
    sides, counts = draw.data
    dice = _table([die for k in counts for way in sorted_throws(k, sides) for die in way])
    firsts = list(accumulate((k * sides**k for k in counts), initial=0))
    at, way = b.op("sub", n, counts[0]), b.local(0)
    ways = [sides**k for k in counts]
    with b.when(b.op("ne", n, 0), Hint.LIKELY):
        bound = b.op("get", _table(ways), at) if len(ways) > 1 else ir.operand(ways[0])
        way.set(_uniform(b, draw._replace(data=max(ways)), bound))
    first = b.op("add", b.op("get", _table(firsts), at), b.op("mul", way.get(), n))
    return b.op("slice", dice, first, n)


def _several(
    b: Builder,
    count: Operand,
    largest: Operand,
    bound_of: Callable[[Operand], Operand],
    use: Callable[[Operand, Operand], None],
) -> None:
    """Make draws 0 to `count` - 1, as many from each word as fit: the digits of one larger draw."""
    bits = b.op("sub", 64, b.op("ctlz", b.op("or", largest, 1)))
    group = b.op("smax", 1, b.op("udiv", SHARED_BITS, bits))
    with b.counting(0, count, group) as first:
        end, ways = b.op("smin", b.op("add", first, group), count), b.local(1)
        with b.counting(first, end) as at:
            ways.set(b.op("mul", ways.get(), bound_of(at)))
        word = b.local(_fair_word(b, ways.get()))
        with b.counting(first, end) as at:
            use(at, b.op("mulhi", word.get(), bound_of(at)))
            word.set(b.op("wrapping_mul", word.get(), bound_of(at)))


def _dice(b: Builder, _: Draw, array: Operand, sides: Operand) -> None:
    def put(at: Operand, drawn: Operand) -> None:
        b.op("set", array, at, b.op("add", drawn, 1))

    _several(b, b.op("length", array), sides, lambda _: sides, put)


def _shuffle(b: Builder, _: Draw, array: Operand, places: Operand) -> None:
    """Fisher and Yates's shuffle, from the end."""
    length = b.op("length", array)
    last = b.op("sub", length, 1)

    def swap(at: Operand, other: Operand) -> None:
        one = b.op("sub", last, at)
        items = b.op("get", array, one), b.op("get", array, other)
        b.op("set", array, one, items[1])
        b.op("set", array, other, items[0])

    _several(b, b.op("smin", places, last), length, lambda at: b.op("sub", length, at), swap)


def _unit(b: Builder, _: Draw) -> Operand:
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
