"""Writing values as words and reading them back, so that equal states have equal words.

A number is one word, and a sequence is its length and then its items. Two lists with equal items
differ from one list that is held twice, so an array that has been met before in this state is
written as a negative number that refers back to it.
"""

from functools import cache
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.ir import BOOL, FLOAT, INT, Builder, Input, Operand
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.cells import CellWriter
from rollmill.solver.explorer.scalars import assembled, leaf_types, leaves_of
from rollmill.solver.explorer.workspace import MOST_WORDS, WORKSPACE
from rollmill.usercode.failures import Place

# The words that have been read or written, and the arrays that have been met.
CURSOR, MET = ir.Register("cursor", INT), ir.Register("met", INT)


class Packer:
    def __init__(self, place: Place, cells: CellWriter) -> None:
        self._too_big, self._cells = ir.Exit(place, workspace.TOO_BIG), cells
        self._unwritten: list[tuple[ir.Function, Any]] = []
        self._writer = cache(lambda type_: self._declare(type_, ir.NOTHING, self._write_sequence))
        self._reader = cache(lambda type_: self._declare(ir.NOTHING, type_, self._read_sequence))

    def write(self, b: Builder, value: Operand) -> None:
        for leaf in leaves_of(b, value):
            if isinstance(leaf.type, ir.Scalar):
                as_word = {BOOL: "zext", FLOAT: "float_bits"}.get(leaf.type)
                self._write_word(b, b.op(as_word, leaf) if as_word else leaf)
            else:
                b.op("call", leaf, detail=self._writer(leaf.type))

    def read(self, b: Builder, type_: ir.IrType) -> Operand:
        leaves: list[Operand] = []
        for leaf in leaf_types(type_):
            if isinstance(leaf, ir.Scalar):
                from_word, word = {BOOL: "trunc", FLOAT: "bits_float"}.get(leaf), _read_word(b)
                leaves.append(b.op(from_word, word) if from_word else word)
            else:
                leaves.append(b.op("call", ir.zero(ir.NOTHING), detail=self._reader(leaf)))
        return assembled(b, type_, iter(leaves))

    def finish(self) -> None:
        """Write the bodies of the functions for sequences, which may call one another."""
        for function, write_body in self._unwritten:
            b = Builder(function)
            b.op("check_stack", detail=self._too_big)
            write_body(b)

    def _declare(self, takes: ir.IrType, gives: ir.IrType, write_body: Any) -> ir.Function:
        self._unwritten.append((ir.Function.taking("packing", takes, result=gives), write_body))
        return self._unwritten[-1][0]

    def _write_word(self, b: Builder, word: Input) -> None:
        at = b.read(CURSOR)
        b.op("guard", b.op("ult", at, MOST_WORDS), detail=self._too_big)
        b.store(b.read(WORKSPACE), b.op("add", at, workspace.STATE_OUT), word)
        b.write(CURSOR, b.op("add", at, 1))

    def _write_sequence(self, b: Builder) -> None:
        (sequence,), done = b.function.entry.parameters, ir.zero(ir.NOTHING)
        if isinstance(sequence.type, ir.Array):
            identity = b.op("identity", sequence)
            with b.when(b.op("eq", identity, 0)):
                self._write_word(b, -1)
                b.op("return", done)
            with (
                b.counting(0, b.read(MET)) as earlier,
                b.when(b.op("eq", b.load(INT, _entry(b, earlier)), identity)),
            ):
                self._write_word(b, b.op("sub", -2, earlier))
                b.op("return", done)
        self._write_word(b, b.op("length", sequence))
        if isinstance(sequence.type, ir.Array):
            _meet(b, identity)
        with b.counting(0, b.op("length", sequence)) as place:
            item = b.op("get", sequence, place)
            self.write(b, self._cells.item_leaving(b, sequence.type, place, item))
        b.op("return", done)

    def _read_sequence(self, b: Builder) -> None:
        type_: Any = b.function.result
        is_array, length = isinstance(type_, ir.Array), _read_word(b)
        if is_array:
            with b.when(b.op("eq", length, -1)):
                b.op("return", ir.zero(type_))
            with b.when(b.op("slt", length, 0)):
                b.op("return", b.load(type_, _entry(b, b.op("sub", -2, length))))
        made = type_ if is_array else ir.Array(type_.item, type_.packing)
        array = b.op("new_array", length, type=made)
        if is_array:
            _meet(b, array)
        with b.counting(0, length) as place:
            item = self._cells.item_entering(b, type_, place, self.read(b, type_.item))
            b.op("set", array, place, item)
        b.op("return", array if is_array else b.op("freeze", array, type=type_))


def _read_word(b: Builder) -> Operand:
    at = b.read(CURSOR)
    b.write(CURSOR, b.op("add", at, 1))
    return b.load(INT, b.read(WORKSPACE), b.op("add", at, workspace.STATE_IN))


def _entry(b: Builder, number: Operand) -> Operand:
    """Return the address of two words for the array with this number."""
    return b.offset(
        INT, b.read(WORKSPACE), b.op("add", b.op("mul", number, 2), workspace.ARRAYS_MET)
    )


def _meet(b: Builder, array: Operand) -> None:
    b.store(_entry(b, b.read(MET)), 0, array)
    b.write(MET, b.op("add", b.read(MET), 1))
