"""Finding the state that some draws lead to, by playing a trial from its start with those draws.

A state is a row of words: those of `Head`, every value that is live at the draw, and the frame
that holds the trial's lists. Equal rows mean equal futures, since a trial can read nothing else.
"""

import time
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, BOOL, FLOAT, INT, Builder, Input, Instruction, Operand
from rollmill.compiler.llvm.budget import machine_code
from rollmill.compiler.llvm.printer import assembly
from rollmill.compiler.passes import draws, exits
from rollmill.compiler.passes.arrays import lower_arrays
from rollmill.games.own.engines import Stop
from rollmill.usercode.chance import MOST_THROWS, SHARED_BITS, sorted_throws

# What `Head.PLACE` holds besides the number of a draw, which is 1 or more.
GAVE_UP, _ENDED, _DISCARDED = 0, -1, -2
MOST_DRAWS = 2**11
_MOST_WORDS = 64
_AS_WORD = {BOOL: "zext", FLOAT: "float_bits", ADDRESS: "address_bits"}
_ROW, _FRAME = ir.Register("row", ADDRESS), ir.Register("frame", ADDRESS)
# The draws that are still to be made, and how many they are.
_DIGITS, _DIGITS_LEFT = ir.Register("digits", ADDRESS), ir.Register("digits_left", INT)
_BITS_LEFT = ir.Register("bits_left", INT)


class NotTabledError(Exception):
    """The game does something that a table cannot hold."""


class Head(IntEnum):
    """The first words of a state. At an end, each metric's tag and bits follow."""

    PLACE = 0
    # How many ways the draw can fall, and whether it starts on a fresh word.
    WAYS = 1
    IS_FRESH = 2
    # The bits of that word which later draws may use.
    BITS_LEFT = 3


class Prober:
    def __init__(self, trial: ir.Function, metrics: int, stop: Stop) -> None:
        writer = _ProbeWriter(trial, metrics)
        self._code = machine_code(assembly(writer.loop()), time.monotonic(), stop)
        self._probe = self._code.function("probe", 3)
        self._rows = np.zeros(MOST_THROWS, f"V{8 * writer.width}")
        # States hold addresses in the frame, so it must stay where it is.
        self._frame = np.zeros(_MOST_WORDS, np.int64)
        self._asked = np.zeros(2 + MOST_DRAWS, np.int64)
        self._addresses = [each.ctypes.data for each in (self._asked, self._rows, self._frame)]

    def start(self) -> bytes:
        return self._states(1, 0)[0]

    def following(self, digits: Sequence[int], ways: int) -> list[bytes]:
        """Return the state that these draws lead to, with each way for one more to fall."""
        self._asked[2 : 2 + len(digits)] = digits
        return self._states(ways, len(digits) + 1)

    def _states(self, ways: int, digits: int) -> list[bytes]:
        self._asked[:2] = ways, digits
        self._probe(*self._addresses)
        states: list[bytes] = self._rows[:ways].tolist()
        return states


class _ProbeWriter:
    def __init__(self, trial: ir.Function, metrics: int) -> None:
        if trial.entry.parameters or len(ir.functions_from(trial)) > 1:
            raise NotTabledError
        self._trial = lower_arrays(trial)
        _drop_unused(self._trial)
        made = [each for each in self._trial.instructions() if each.op == "draw"]
        if any(each.detail.kind not in ("uniform", "sorted_dice") for each in made):
            raise NotTabledError
        self._held = {
            draw: [*draw.operands, *live] for draw, live in ir.live_after(self._trial, made).items()
        }
        self._frame_words, self._starts = 0, {}
        for slot in (each for each in self._trial.instructions() if each.op == "slot"):
            self._starts[slot] = self._frame_words
            self._frame_words += -(-ir.size_of(slot.detail[0]) * slot.detail[1] // 8)
        sizes = [sum(_words_in(each.type) for each in held) for held in self._held.values()]
        self.width = len(Head) + max([2 * metrics, *(self._frame_words + n for n in sizes)])
        if self.width > _MOST_WORDS:
            raise NotTabledError

    def loop(self) -> ir.Function:
        """Return `probe(asked, rows, frame)`. It is asked for so many ways, after so many draws."""
        b = Builder(ir.Function.taking("probe", *[ADDRESS] * 3))
        (asked, rows, frame), trial = b.function.entry.parameters, self._stopping_trial()
        count, digits = b.load(INT, asked, 1), b.offset(INT, asked, 2)
        with b.counting(0, b.load(INT, asked, 0)) as way:
            with b.when(b.op("sgt", count, 0)):
                b.store(digits, b.op("sub", count, 1), way)
            row = b.offset(INT, rows, b.op("mul", way, self.width))
            b.op("clear", row, 8 * self.width)
            b.op("clear", frame, 8 * self._frame_words)
            given = {_ROW: row, _FRAME: frame, _DIGITS: digits, _DIGITS_LEFT: count, _BITS_LEFT: 0}
            for register, value in given.items():
                b.write(register, value)
            # The first word is never 0, so a trial that loops for long stops at its first poll.
            exits.prepare(b, asked)
            b.op("call", detail=trial)
        b.op("return", b.pack())
        return b.function

    def _stopping_trial(self) -> ir.Function:
        """Return the trial, which now writes down its state and leaves when the draws run out."""
        rules: dict[str, ir.RewriteRule] = {
            "draw": self._draw,
            "slot": lambda b, _, start: b.offset(INT, b.read(_FRAME), start),
            "return": lambda b, _, result: _leave(b, [_ENDED, 1, 0, 0, *_words_of(b, result)]),
            "discard": lambda b, _: _leave(b, [_DISCARDED, 1]),
            "read": _use_arena,
        }
        # As operands, these reach the rules in the terms of the copy.
        for place, (draw, held) in enumerate(self._held.items(), 1):
            draw.operands = ir.operand(place), *held
        for slot, start in self._starts.items():
            slot.operands = (ir.operand(start),)
        self._trial.result = ir.NOTHING
        return exits.lower_exits(lower_arrays(ir.rewrite(self._trial, rules)))[0]

    def _draw(self, b: Builder, old: Instruction, place: Operand, *held: Operand) -> Operand:
        detail, digit = old.detail, b.local(0)
        ways = held[0] if detail.kind == "uniform" else draws.ways_to_fall(b, detail, held[0])
        with b.when(b.op("sgt", ways, MOST_THROWS)):
            _leave(b, [GAVE_UP])
        with b.when(b.op("sgt", ways, 1)):
            bits, before = draws.bits_for(b, ways), b.read(_BITS_LEFT)
            is_fresh = b.op("sgt", bits, before)
            b.write(_BITS_LEFT, b.op("sub", b.op("select", is_fresh, SHARED_BITS, before), bits))
            with b.when(b.op("eq", b.read(_DIGITS_LEFT), 0)):
                head = [place, ways, b.op("zext", is_fresh), b.read(_BITS_LEFT)]
                frame = [b.load(INT, b.read(_FRAME), at) for at in range(self._frame_words)]
                _leave(b, [*head, *frame, *(word for each in held for word in _words_of(b, each))])
            digit.set(b.load(INT, b.read(_DIGITS)))
            b.write(_DIGITS, b.offset(INT, b.read(_DIGITS), 1))
            b.write(_DIGITS_LEFT, b.op("sub", b.read(_DIGITS_LEFT), 1))
        return digit.get() if detail.kind == "uniform" else _dice(b, detail, held[0], digit.get())


def _dice(b: Builder, draw: ir.DrawDetail, n: Operand, way: Operand) -> Operand:
    """Give equal dice one address, whichever order they fell in, so that they make one state."""
    sides, counts = draw.data
    starts: dict[tuple[int, ...], int] = {}
    dice, by_way, firsts = list[int](), list[int](), list[int]()
    for count in counts:
        firsts.append(len(by_way))
        for throw in sorted_throws(count, sides):
            if throw not in starts:
                starts[throw] = len(dice)
                dice += throw
            by_way.append(starts[throw])
    first = b.op("get", draws.table_of(firsts), b.op("sub", n, counts[0]))
    start = b.op("get", draws.table_of(by_way), b.op("add", first, way))
    return b.op("slice", draws.table_of(dice), start, n)


def _use_arena(b: Builder, old: Instruction) -> Operand:
    """A state leaves the arena out, so a trial gives up where it would take room there."""
    with b.when(True):
        _leave(b, [GAVE_UP])
    return ir.zero(old.type)


def _leave(b: Builder, words: Sequence[Input]) -> None:
    for at, word in enumerate(words):
        b.store(b.read(_ROW), at, word)
    b.op("return", b.pack())


def _words_in(type_: ir.IrType) -> int:
    layout = ir.layout_of(type_)
    return 1 if isinstance(layout, ir.Scalar) else sum(map(_words_in, layout.fields))


def _words_of(b: Builder, value: Operand) -> Iterator[Operand]:
    layout = ir.layout_of(value.type)
    value = value if layout == value.type else b.op("reinterpret", value, type=layout)
    if isinstance(layout, ir.Struct):
        for at in range(len(layout.fields)):
            yield from _words_of(b, b.field(value, at))
    else:
        yield value if layout is INT else b.op(_AS_WORD.get(layout, "zext"), value)


def _drop_unused(function: ir.Function) -> None:
    """The front end leaves structs that nothing reads, which would keep their fields live."""
    while True:
        used = {each for instruction in function.instructions() for each in instruction.operands}
        unused = {
            each
            for each in function.instructions()
            if each.op in ("pack", "field", "reinterpret") and each not in used
        }
        if not unused:
            return
        for block in function.blocks():
            block.instructions = [each for each in block.instructions if each not in unused]
