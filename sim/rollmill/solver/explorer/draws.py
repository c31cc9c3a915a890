"""Writing each kind of draw as a cut, with notes of its odds.

A result that cannot happen gets no edge, since the code after it might fail. Dice are multisets:
three dice have 56 results and not 216. Where a table of those would be too long, the dice are
thrown one by one and kept in order, so that throws of the same faces meet in one state.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations_with_replacement
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.ir import BOOL, FLOAT, INT, Builder, DrawDetail, Operand, Packing
from rollmill.solver.explorer.workspace import Note, cut, field, note

# Whether a comparison holds when its first operand is the lower.
_BELOW = {"flt": True, "fle": True, "fgt": False, "fge": False}


class DrawsAsCuts:
    def __init__(self) -> None:
        # The weights that `Note.TABLED` refers to.
        self.rows: list[tuple[int, ...]] = []

    def rewrite(self, function: ir.Function) -> ir.Function:
        """Shuffles are left for `shuffles.py`."""
        _find_coins(function)
        rules: dict[str, Any] = {
            "uniform": lambda b, draw, bound: cut(b, draw.place, bound),
            "tabled": self._tabled,
            "sorted_dice": self._sorted_dice,
            "coin": _coin,
            "weighted": _weighted,
            "dice": _dice,
            "shuffle": lambda b, draw, *operands: b.op("draw", *operands, detail=draw),
        }

        def rule(b: Builder, old: ir.Instruction, *operands: Operand) -> Operand | None:
            if old.detail.kind in rules:
                return rules[old.detail.kind](b, old.detail, *operands)  # type: ignore[no-any-return]
            b.op("guard", False, detail=ir.Exit(old.detail.place, "draws a continuous value"))
            return ir.zero(old.type)

        return ir.rewrite(function, {"draw": rule})

    def _among(
        self, b: Builder, draw: DrawDetail, rows: Sequence[Sequence[int]], row: Operand
    ) -> Operand:
        """Draw a place in one of these rows of weights above 0, as if they were joined up."""
        with field(b, draw.place, Note.TABLED, b.op("add", row, len(self.rows))):
            self.rows += map(tuple, rows)
        place = cut(b, draw.place, b.op("get", _table(list(map(len, rows))), row))
        return b.op("add", b.op("get", _table([0, *accumulate(map(len, rows))]), row), place)

    def _tabled(self, b: Builder, draw: DrawDetail, row: Operand) -> Operand:
        places = [at for weights in draw.data for at, weight in enumerate(weights) if weight]
        rows = [list(filter(None, weights)) for weights in draw.data]
        return b.op("get", _table(places), self._among(b, draw, rows, row))

    def _sorted_dice(self, b: Builder, draw: DrawDetail, n: Operand) -> Operand:
        sides, counts = draw.data
        throws = [list(combinations_with_replacement(range(1, sides + 1), k)) for k in counts]
        rows = [list(map(_orders, each)) for each in throws]
        listed = [throw for each in throws for throw in each]
        drawn = self._among(b, draw, rows, b.op("sub", n, counts[0]))
        first = b.op("get", _table([0, *accumulate(map(len, listed))]), drawn)
        faces = [face for throw in listed for face in throw]
        return b.op("slice", _table(faces, Packing.BYTE if sides < 128 else Packing.NONE), first, n)


def _find_coins(function: ir.Function) -> None:
    """Read `random() < p` as a coin, where nothing else uses the number that is drawn."""
    uses = Counter(used for each in function.instructions() for used in each.operands)
    for block in function.blocks():
        for test in [each for each in block.instructions if each.op in _BELOW]:
            for side, drawn in enumerate(test.operands):
                is_draw = drawn in block.instructions and drawn.op == "draw"
                if is_draw and uses[drawn] == 1 and drawn.detail.kind == "unit":  # type: ignore[union-attr]
                    block.instructions.remove(drawn)  # type: ignore[arg-type]
                    is_below = _BELOW[test.op] != bool(side)
                    test.op, test.operands = "draw", (test.operands[1 - side],)
                    test.detail = DrawDetail("coin", drawn.detail.place, is_below)  # type: ignore[union-attr]
                    break


def _orders(throw: Sequence[int]) -> int:
    return math.factorial(len(throw)) // math.prod(map(math.factorial, Counter(throw).values()))


def _table(items: list[int], packing: Packing = Packing.NONE) -> Operand:
    return ir.Constant(ir.Slice(INT, packing), ir.ConstantTable(lambda: items))


def _coin(b: Builder, draw: DrawDetail, chance: Operand) -> Operand:
    """The result is turned round if the draw's data is False."""
    done = b.new_block(BOOL)
    b.op("guard", b.op("feq", chance, chance), detail=ir.Exit(draw.place, "compares with NaN"))
    with b.when(b.op("or", b.op("fle", chance, 0.0), b.op("fge", chance, 1.0))):
        b.jump(done, b.op("fge", chance, 1.0))
    with field(b, draw.place, Note.COIN, b.op("float_bits", chance)):
        pass
    b.jump(done, b.op("eq", cut(b, draw.place, 2), 0))
    b.block = done
    return b.op("xor", done.parameters[0], draw.data is False)


def _weighted(b: Builder, draw: DrawDetail, weights: Any) -> Operand:
    are_floats = weights.type.item is FLOAT

    def is_possible(place: Operand) -> Operand:
        weight = b.op("get", weights, place)
        return b.op("fgt", weight, 0.0) if are_floats else b.op("sgt", weight, 0)

    possible = b.local(0)
    with (
        field(b, draw.place, Note.FLOAT_WEIGHTS if are_floats else Note.WHOLE_WEIGHTS),
        b.counting(0, b.op("length", weights)) as place,
        b.when(is_possible(place)),
    ):
        weight = b.op("get", weights, place)
        note(b, draw.place, b.op("float_bits", weight) if are_floats else weight)
        possible.set(b.op("add", possible.get(), 1))
    head = b.enter(0, cut(b, draw.place, possible.get()))
    place, to_pass = head.parameters
    left = b.op("sub", to_pass, b.op("zext", is_possible(place)))
    with b.when(b.op("sge", left, 0)):
        b.jump(head, b.op("add", place, 1), left)
    return place


def _dice(b: Builder, draw: DrawDetail, dice: Operand, sides: Operand) -> None:
    with b.counting(0, b.op("length", dice)) as thrown:
        face = b.op("add", cut(b, draw.place, sides), 1)
        head = b.enter(thrown)
        (place,) = head.parameters
        with b.when(b.op("sgt", place, 0)):
            before = b.op("sub", place, 1)
            with b.when(b.op("sgt", larger := b.op("get", dice, before), face)):
                b.op("set", dice, place, larger)
                b.jump(head, before)
        b.op("set", dice, place, face)
