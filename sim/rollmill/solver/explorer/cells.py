"""Carrying numbers beside the state, for as long as the game never looks at them.

A *location* is a variable, or one part of the items at one index of some arrays: `wins[0]`, or
`turns` in every `Player`. Each candidate of `flows.py` starts out *carried*. At a cut its value is
then written to a *cell*, and the state holds 0 in its place.

That is taken on trust. Beside each number, the step function keeps a carried location that the
number was worked out from, or 0. If the game compares such a number, or stores it in a location
that is not carried, the step marks that location as held, and the search starts again. Once a
search gets through, no branch, draw or index depended on any cell, and each cell after a step is a
linear function of the cells before it.

To find that function, `transfers.py` runs the step again with a *probe*: one cell starts at 1, and
all that is added to carried numbers from elsewhere is left out.
"""

from collections.abc import Callable, Sequence

from rollmill.compiler import ir
from rollmill.compiler.ir import FLOAT, INT, Builder, Input, Instruction, Operand
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.flows import (
    LINEAR,
    PRODUCTS,
    SUMS,
    Holder,
    ItemPart,
    LinearFlows,
    stored_by,
)
from rollmill.solver.explorer.scalars import assembled, leaves_of
from rollmill.solver.explorer.workspace import HELD, MOST_WORDS, WORKSPACE
from rollmill.usercode.failures import Place

LOOKED_AT = "looks at a number that was carried"
# The cells that have been read and written in this step.
CELLS_READ, CELLS_WRITTEN = ir.Register("cells_read", INT), ir.Register("cells_written", INT)
# Floats that are multiples of 1 / 256 add up with no rounding, unless they are huge.
EXACT_PARTS = 256
# The later items of an array share one location.
_INDICES = 64


class CellWriter:
    """Adds the code for cells to a step function. With no flows, it adds none."""

    def __init__(self, b: Builder, flows: LinearFlows | None, place: Place) -> None:
        self._flows, self._restart = flows, ir.Exit(place, LOOKED_AT)
        self._first_locations: dict[Holder, int] = {}
        self._candidates = flows.candidates if flows else {}
        values = [each for each in self._candidates if not isinstance(each, ItemPart)]
        self._origins = {each: b.local(0) for each in values}
        self._loaded = {
            number for read in (flows.loads.values() if flows else ()) for number in read
        }

    def operands_for(self, b: Builder, old: Instruction, given: list[Operand]) -> list[Operand]:
        """Follow an instruction's carried numbers, and return the operands that it is to take."""
        if not self._flows:
            return given
        origins = list(map(self.origin_of, old.operands))
        if old.op == "jump":
            for parameter, origin in zip(old.targets[0].parameters, origins, strict=True):
                if parameter in self._origins:
                    self._origins[parameter].set(origin)
        elif old.op == "set":
            leaves = leaves_of(b, given[2])
            for at, (value, part) in enumerate(stored_by(old)):
                if self._carries(part, leaves[at]):
                    location = self._location(b, part, given[1])
                    leaves[at] = self._stored(b, location, leaves[at], self.origin_of(value))
            return [*given[:2], assembled(b, given[2].type, iter(leaves))]
        elif old.op in LINEAR and old in self._origins:
            return self._arithmetic(b, old, given, origins)
        elif old in self._origins and old not in self._loaded:
            self._origins[old].set(0)
        for number, part in self._flows.loads.get(old, {}).items():
            origin = ir.operand(0)
            if part in self._candidates:
                origin = _if_carried(b, self._location(b, part, given[1]))
            if number in self._origins:
                self._origins[number].set(origin)
            elif part in self._candidates:
                self._hold(b, origin)
        return given

    def origin_of(self, old: Operand) -> Operand:
        return self._origins[old].get() if old in self._origins else ir.operand(0)

    def leaving(self, b: Builder, old: Operand, value: Operand) -> Operand:
        """Return what the state is to hold for a variable."""
        if not self._carries(old, value):
            return value
        location = self._location(b, old)
        return self._to_cell(b, location, self._stored(b, location, value, self.origin_of(old)))

    def entering(self, b: Builder, old: Operand, value: Operand) -> Operand:
        """Return a variable's value, given what the state holds for it."""
        if not self._carries(old, value):
            return value
        self._origins[old].set(_if_carried(b, self._location(b, old)))
        return _from_cell(b, self._location(b, old), value)

    def item_leaving(self, b: Builder, array: ir.IrType, index: Operand, item: Operand) -> Operand:
        return self._with_parts(b, array, index, item, self._to_cell)

    def item_entering(self, b: Builder, array: ir.IrType, index: Operand, item: Operand) -> Operand:
        return self._with_parts(b, array, index, item, _from_cell)

    def returning(
        self, b: Builder, olds: Sequence[Operand], outcome: Sequence[Operand]
    ) -> list[Operand]:
        """Write a metric's cell, and return its outcome, which is all zeros if it is carried."""
        (_, whole, real), origins = outcome, list(map(self.origin_of, olds))
        is_carried = b.op("ne", b.op("or", origins[1], origins[2]), 0)
        number = b.op("fadd", b.op("sitofp", whole), real)
        _write_cell(b, b.op("select", is_carried, number, 0.0))
        return [b.op("select", is_carried, ir.zero(each.type), each) for each in outcome]

    def _arithmetic(
        self, b: Builder, old: Instruction, given: list[Operand], origins: list[Operand]
    ) -> list[Operand]:
        if old.op == "select":
            self._origins[old].set(b.op("select", given[0], *origins[1:]))
            return given
        if old.op in PRODUCTS:
            self._hold(b, b.op("select", b.op("ne", origins[0], 0), origins[1], 0))
        origin = b.op("smax", origins[0], origins[-1])
        self._origins[old].set(origin)
        if given[0].type is FLOAT:
            with b.when(b.op("ne", origin, 0)):
                for each in given:
                    _note_rounding(b, each)
        if old.op not in SUMS:
            return given
        return [_probed(b, origin, *pair) for pair in zip(given, origins, strict=True)]

    def _carries(self, holder: Holder, value: Operand) -> bool:
        return holder in self._candidates and value.type in (INT, FLOAT)

    def _location(self, b: Builder, holder: Holder, index: Input = 0) -> Operand:
        """Locations are numbered from 1. If they run out some are shared, which is safe."""
        number = self._first_locations.setdefault(holder, len(self._first_locations))
        first = 1 + number * _INDICES % (MOST_WORDS - _INDICES)
        return b.op("add", b.op("smin", index, _INDICES - 1), first)

    def _with_parts(
        self,
        b: Builder,
        array: ir.IrType,
        index: Operand,
        item: Operand,
        change: Callable[..., Operand],
    ) -> Operand:
        leaves = leaves_of(b, item)
        for at, leaf in enumerate(leaves):
            if self._carries(ItemPart(array, at), leaf):
                leaves[at] = change(b, self._location(b, ItemPart(array, at), index), leaf)
        return assembled(b, item.type, iter(leaves))

    def _hold(self, b: Builder, location: Operand) -> None:
        """Unless the location is 0, make it part of the state and have the search start again."""
        with b.when(b.op("ne", location, 0), ir.Hint.UNLIKELY):
            b.store(b.read(WORKSPACE), b.op("add", location, HELD), 1)
            b.op("bail", detail=self._restart)

    def _stored(self, b: Builder, location: Operand, value: Operand, origin: Operand) -> Operand:
        carried = _if_carried(b, location)
        self._hold(b, b.op("select", b.op("eq", carried, 0), origin, 0))
        return _probed(b, carried, value, origin)

    def _to_cell(self, b: Builder, location: Operand, value: Operand) -> Operand:
        is_carried = b.op("ne", _if_carried(b, location), 0)
        with b.when(is_carried):
            is_full = b.op("sge", b.read(CELLS_WRITTEN), workspace.MOST_CELLS)
            self._hold(b, b.op("select", is_full, location, 0))
            _write_cell(b, value if value.type is FLOAT else b.op("sitofp", value))
        return b.op("select", is_carried, ir.zero(value.type), value)


def _if_carried(b: Builder, location: Operand) -> Operand:
    is_held = b.op("ne", b.load(INT, b.read(WORKSPACE), b.op("add", location, HELD)), 0)
    return b.op("select", is_held, 0, location)


def _probe(b: Builder) -> Operand:
    return b.load(INT, b.read(WORKSPACE), workspace.PROBE)


def _probed(b: Builder, carried: Operand, value: Operand, origin: Operand) -> Operand:
    """In a probe, a number with no origin counts as 0 where it goes into one that is carried."""
    is_left_out = b.op("and", b.op("ne", carried, 0), b.op("eq", origin, 0))
    is_left_out = b.op("and", is_left_out, b.op("ne", _probe(b), 0))
    return b.op("select", is_left_out, ir.zero(value.type), value)


def _write_cell(b: Builder, number: Operand) -> None:
    b.store(b.read(WORKSPACE), b.op("add", b.read(CELLS_WRITTEN), workspace.CELLS), number)
    b.write(CELLS_WRITTEN, b.op("add", b.read(CELLS_WRITTEN), 1))


def _from_cell(b: Builder, location: Operand, held: Operand) -> Operand:
    is_carried = b.op("ne", _if_carried(b, location), 0)
    b.write(CELLS_READ, b.op("add", b.read(CELLS_READ), b.op("zext", is_carried)))
    is_probed = b.op("and", is_carried, b.op("eq", b.read(CELLS_READ), _probe(b)))
    with b.when(is_probed):
        b.store(b.read(WORKSPACE), workspace.PROBED_LOCATION, location)
    return b.op("select", is_probed, 1.0 if held.type is FLOAT else 1, held)


def _note_rounding(b: Builder, number: Operand) -> None:
    words, parts = b.read(WORKSPACE), b.op("fmul", number, float(EXACT_PARTS))
    with b.when(b.op("fne", b.op("math", parts, detail="floor"), parts)):
        b.store(words, workspace.MAY_ROUND, 1)
    # The bits of floats above 0 are in the floats' own order.
    size = b.op("float_bits", b.op("math", number, detail="fabs"))
    largest = b.op("smax", b.load(INT, words, workspace.LARGEST_FLOAT), size)
    b.store(words, workspace.LARGEST_FLOAT, largest)
