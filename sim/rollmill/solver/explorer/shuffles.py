"""Drawing a shuffled list lazily: each place gets its item when it is first read.

A shuffle of 52 cards has too many results to list, but reading one card has 52 at most. So a
shuffle only marks the list's items as hidden, and sorts them. Which hidden item lies where means
nothing. Reading a hidden place draws among the different hidden items, and brings that one to the
place.

Two short cuts make more states meet. Each is taken on trust, and a guard ends the search if the
game reads a place that it has emptied; the search then starts again with a lower level of
`Forgetting`.
"""

from collections import Counter
from enum import IntEnum
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.ir import BOOL, FLOAT, INT, Builder, Input, Operand, Packing
from rollmill.solver.explorer.scalars import leaves_of
from rollmill.solver.explorer.workspace import FORGETTING, WORKSPACE, Note, cut, field, note
from rollmill.usercode.failures import Place

READ_AGAIN = "reads a shuffled list twice"
# The identity of an array whose order is of no account for now, as when a deck counts a card.
UNORDERED = ir.Register("unordered", INT)
_SHOWN, _HIDDEN, _GONE = range(3)
_AS_BITS: dict[ir.IrType, str] = {BOOL: "zext", FLOAT: "float_bits"}
_ARITHMETIC = ("add", "sub", "length")


class Forgetting(IntEnum):
    NONE = 0
    # Copying a hidden item along its list, as `pop(0)` does, moves it unseen.
    MOVED = 1
    # Reading a hidden item empties its place too, so `for card in pack` keeps no history.
    READ = 2


def lazily_shuffled(function: ir.Function) -> ir.Function:
    """Give each item of the arrays that may be shuffled a mark. This changes their types."""
    instructions = [each for f in ir.functions_from(function) for each in f.instructions()]
    shuffles = {each.operands[0].type: each.detail for each in instructions if each.op == "draw"}
    if not shuffles:
        return function
    packs = {type_: _LazyArray(type_, draw.place) for type_, draw in shuffles.items()}
    uses = Counter(used for each in instructions for used in each.operands)
    for block in function.blocks():
        for at, put in reversed(list(enumerate(block.instructions))):
            if put.op == "set" and put.operands[0].type in packs and uses[put.operands[2]] == 1:
                _fuse_move(block.instructions[:at], put)

    def rule(b: Builder, old: ir.Instruction, array: Operand, *others: Operand) -> Any:
        if array.type not in packs:
            return b.op(old.op, array, *others, type=old.type, detail=old.detail)
        name = "shuffle" if old.op == "draw" else old.op
        return getattr(packs[array.type], name)(b, old, array, *others)

    return ir.rewrite(
        function, dict.fromkeys(("draw", "get", "set", "move", "resize", "freeze"), rule)
    )


def _fuse_move(before: list[ir.Instruction], put: ir.Instruction) -> None:
    """Turn `x = get a, i; set a, j, x` into `move a, j, i`."""
    array, place, item = put.operands
    last = next((each for each in reversed(before) if each.op not in _ARITHMETIC), None)
    is_copy = last is item and last.op == "get" and last.operands[0] is array
    if last and is_copy and last.detail is None and put.detail is None:
        put.op, put.operands = "move", (array, place, last.operands[1])
        last.op, last.operands, last.type = "length", (array,), INT


class _LazyArray:
    """The operations on arrays of one type. Each public method is the rule for one of them."""

    def __init__(self, type_: Any, place: Place) -> None:
        self._type, self._place = type_, place
        self._plain = ir.Array(type_.item, type_.packing)
        type_.item, type_.packing = ir.Struct((type_.item, INT)), Packing.NONE
        self._note_odds, self._bring = self._write_note_odds(), self._write_bring()

    def shuffle(self, b: Builder, _: object, array: Operand, *__: Operand) -> None:
        with b.counting(0, b.op("length", array)) as done:
            item = self._item(b, array, done)
            head = b.enter(done)
            (place,) = head.parameters
            with b.when(b.op("sgt", place, 0)):
                before = b.op("get", array, b.op("sub", place, 1))
                with b.when(_compare(b, item, b.field(before, 0))[0]):
                    b.op("set", array, place, before)
                    b.jump(head, b.op("sub", place, 1))
            b.op("set", array, place, b.pack(item, _HIDDEN))

    def get(self, b: Builder, old: ir.Instruction, array: Operand, place: Operand) -> Operand:
        was_hidden = self._show(b, array, place)
        item = self._item(b, array, place)
        with b.when(b.op("and", was_hidden, _is_forgetting(b, Forgetting.READ))):
            self._empty(b, array, place)
        return item if old.detail is None else b.field(item, old.detail)

    def set(self, b: Builder, old: Any, array: Operand, place: Operand, item: Operand) -> None:
        self._show(b, array, place)
        if old.detail is not None:
            whole, count = self._item(b, array, place), len(self._plain.item.fields)  # type: ignore[union-attr]
            item = b.pack(
                *(item if at == old.detail else b.field(whole, at) for at in range(count))
            )
        b.op("set", array, place, b.pack(item, _SHOWN))

    def move(self, b: Builder, _: object, array: Operand, to: Operand, start: Operand) -> None:
        self._show(b, array, to)
        is_moved = b.op("and", _is_hidden(b, array, start), _is_forgetting(b, Forgetting.MOVED))
        with b.when(b.op("xor", is_moved, True)):
            self._show(b, array, start)
        b.op("set", array, to, b.pack(self._item(b, array, start), b.op("zext", is_moved)))
        with b.when(is_moved):
            self._empty(b, array, start)

    def resize(self, b: Builder, _: object, array: Operand, length: Operand) -> None:
        with b.counting(length, b.op("length", array)) as place:
            self._show(b, array, place)
            self._empty(b, array, place)
        b.op("resize", array, length)

    def freeze(self, b: Builder, old: ir.Instruction, array: Operand) -> Operand:
        with b.counting(0, b.op("length", array)) as place:
            self._show(b, array, place)
        copy = b.op("new_array", b.op("length", array), type=self._plain)
        with b.counting(0, b.op("length", array)) as place:
            b.op("set", copy, place, self._item(b, array, place))
        return b.op("freeze", copy, type=old.type)

    def _item(self, b: Builder, array: Operand, place: Input) -> Operand:
        marked = b.op("get", array, place)
        exit = ir.Exit(self._place, READ_AGAIN)
        b.op("guard", b.op("ne", b.field(marked, 1), _GONE), detail=exit)
        return b.field(marked, 0)

    def _empty(self, b: Builder, array: Operand, place: Operand) -> None:
        b.op("set", array, place, b.pack(ir.zero(self._plain.item), _GONE))

    def _show(self, b: Builder, array: Operand, place: Operand) -> Operand:
        """Draw the item for a place if it is hidden, and tell whether it was."""
        has_order = b.op("ne", b.read(UNORDERED), b.op("identity", array))
        done = b.new_block(BOOL)
        with b.when(b.op("and", _is_hidden(b, array, place), has_order)):
            drawn = cut(b, self._place, b.op("call", array, detail=self._note_odds))
            b.op("call", array, place, drawn, detail=self._bring)
            b.jump(done, True)
        b.jump(done, False)
        b.block = done
        return done.parameters[0]

    def _hidden_items(self, b: Builder, array: Operand) -> tuple[Operand, Operand, Operand]:
        """Return the hidden items, where each run of equal ones starts, and how many runs."""
        size = b.op("length", array)
        items = b.op("new_array", size, type=ir.Array(self._plain.item))
        starts = b.op("new_array", b.op("add", size, 1), type=ir.Array(INT))
        count, runs = b.local(0), b.local(0)
        with b.counting(0, size) as place, b.when(_is_hidden(b, array, place)):
            item, at = b.field(b.op("get", array, place), 0), count.get()
            last = b.op("get", items, b.op("smax", b.op("sub", at, 1), 0))
            is_same = b.op("and", b.op("ne", at, 0), _compare(b, item, last)[1])
            b.op("set", items, at, item)
            b.op("set", starts, runs.get(), at)
            runs.set(b.op("add", runs.get(), b.op("zext", b.op("xor", is_same, True))))
            count.set(b.op("add", at, 1))
        b.op("set", starts, runs.get(), count.get())
        return items, starts, runs.get()

    def _write_note_odds(self) -> ir.Function:
        b = Builder(ir.Function.taking("note_odds", self._type, result=INT))
        _, starts, runs = self._hidden_items(b, *b.function.entry.parameters)
        with field(b, self._place, Note.WHOLE_WEIGHTS), b.counting(0, runs) as run:
            end = b.op("get", starts, b.op("add", run, 1))
            note(b, self._place, b.op("sub", end, b.op("get", starts, run)))
        b.op("return", runs)
        return b.function

    def _write_bring(self) -> ir.Function:
        """Write a function that shows an item of one run at a place. The rest keep their order."""
        b = Builder(ir.Function.taking("bring", self._type, INT, INT))
        array, wanted, run = b.function.entry.parameters
        items, starts, _ = self._hidden_items(b, array)
        drawn, count = b.op("get", starts, run), b.local(0)
        b.op("set", array, wanted, b.pack(b.op("get", items, drawn), _SHOWN))
        with b.counting(0, b.op("length", array)) as place, b.when(_is_hidden(b, array, place)):
            at = b.op("add", count.get(), b.op("zext", b.op("sge", count.get(), drawn)))
            b.op("set", array, place, b.pack(b.op("get", items, at), _HIDDEN))
            count.set(b.op("add", count.get(), 1))
        b.op("return", ir.zero(ir.NOTHING))
        return b.function


def _is_hidden(b: Builder, array: Operand, place: Operand) -> Operand:
    return b.op("eq", b.field(b.op("get", array, place), 1), _HIDDEN)


def _is_forgetting(b: Builder, level: Forgetting) -> Operand:
    return b.op("sge", b.load(INT, b.read(WORKSPACE), FORGETTING), int(level))


def _compare(b: Builder, one: Operand, other: Operand) -> tuple[Operand, Operand]:
    """Tell whether an item's bits come before another's, and whether they are surely the same."""
    is_less, is_same = ir.operand(False), ir.operand(True)
    for pair in zip(leaves_of(b, one), leaves_of(b, other), strict=True):
        as_bits = _AS_BITS.get(pair[0].type)
        if isinstance(pair[0].type, ir.Slice):
            return is_less, ir.operand(False)
        if isinstance(pair[0].type, ir.Array):
            as_bits = "identity"
        x, y = (b.op(as_bits, each) if as_bits else each for each in pair)
        is_less = b.op("or", is_less, b.op("and", is_same, b.op("slt", x, y)))
        is_same = b.op("and", is_same, b.op("eq", x, y))
    return is_less, is_same
