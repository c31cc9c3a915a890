"""Compiling `questions.ask` with a strategy's two functions worked in."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.compiler import ir
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.memory import pack_tuple
from rollmill.compiler.front.numbers import as_whole
from rollmill.compiler.front.translation import translate
from rollmill.compiler.front.types import Bool, Int, List, Type, Value, ir_type, known, packing_of
from rollmill.compiler.llvm.budget import machine_code
from rollmill.compiler.llvm.printer import assembly
from rollmill.compiler.passes import exits, lower
from rollmill.compiler.passes.arrays import ARENA, ARENA_BYTES
from rollmill.games.yahtzee_game.custom.prelude.questions import Form, ask
from rollmill.games.yahtzee_game.positions import ARRIVAL_COUNT, KEEP_COUNT
from rollmill.games.yahtzee_game.rules import BOXES, ROLLS, UPPER_TARGET
from rollmill.usercode.failures import Place

_MASK, _MOVE = Int(0, 2 ** len(BOXES) - 1), Int(0, 127)
# What each of a form's arrays may hold. Items from 0 to 127 take one byte, and others eight.
_ITEMS: dict[str, Type] = {
    **{"kept": Bool(), "shown": Bool(), "legal": _MASK, "points": Int(0, 50)},
    **{"by_hand": _MOVE, "by_arrival": _MOVE, "asked": Int(), "hands": Int(1, 6)},
    **{"keeps": Int(0, 6), "arrivals": Int(0, ARRIVAL_COUNT - 1)},
    **{"arrival_keeps": Int(0, KEEP_COUNT - 1), "starts": Int(0, ARRIVAL_COUNT)},
}
# The open boxes, the upper total, the Yahtzee bonus and the rolls that are left.
_NUMBERS = (_MASK, Int(0, UPPER_TARGET), Int(0, 100), Int(0, ROLLS - 1))


class CompiledStrategy:
    def __init__(
        self, keep: Any, box: Any, arrays: Mapping[str, NDArray[Any]], place: Place
    ) -> None:
        for name, item in _ITEMS.items():
            is_byte = item == Bool() or packing_of(item) is ir.Packing.BYTE
            # Otherwise the machine code would write past the array's end.
            assert arrays[name].itemsize == (1 if is_byte else 8)

        def write(t: Context) -> Value:
            types = {name: _list_of(t, _ITEMS[name], len(arrays[name])) for name in _ITEMS}
            numbers = [_parameter(t, each) for each in _NUMBERS]
            form = pack_tuple(t, [_parameter(t, types[each.name]) for each in fields(Form)], Form)
            # Compiled code cannot be random, so it asks each question once.
            found = t.call(known(ask), known(keep), known(box), known(1), form, *numbers)
            # The arrays are NumPy's, so nothing that the strategy does may change their layout.
            sites = {name: each.site.root for name, each in types.items()}
            assert all(site.item == _ITEMS[name] and not site.grows for name, site in sites.items())
            return Value(Int(), as_whole(t, found).ir)

        began = time.monotonic()
        lowered, self._exits = lower(translate(write, place))
        self._code = machine_code(assembly(_entry(lowered)), began)
        self._ask = self._code.function("ask", 2)
        # Hashes of the questions that it is known to answer as Python does.
        self.agreed: set[bytes] = set()

    def filling(self, arrays: Sequence[NDArray[Any]]) -> Callable[..., int | ir.Exit]:
        """Return `ask` for one form's arrays. It takes the numbers, and may return an exit."""
        spans = [word for array in arrays for word in (array.ctypes.data, len(array))]
        words = np.array([0, 0, *[0] * len(_NUMBERS), *spans], np.int64).data
        arena = np.empty(ARENA_BYTES, np.uint8).data
        addresses = [np.asarray(each).ctypes.data for each in (words, arena)]

        def ask_compiled(*numbers: int) -> int | ir.Exit:
            words[2], words[3], words[4], words[5] = numbers
            self._ask(*addresses)
            return words[1] if words[0] == exits.NO_EXIT else self._exits[words[0]]

        # The machine code has only their addresses.
        ask_compiled.memory = arena, arrays  # type: ignore[attr-defined]
        return ask_compiled


def _list_of(t: Context, item: Type, length: int) -> List:
    site = t.site("argument")
    site.item, site.is_short = site.item or item, False
    return List(site, Int(length, length))


def _parameter(t: Context, type_: Type) -> Value:
    t.code.function.entry.parameters.append(parameter := ir.BlockParameter(ir_type(type_)))
    return Value(type_, parameter)


def _entry(lowered: ir.Function) -> ir.Function:
    """Return `ask(words, arena)`. The words are the exit, the result and then the arguments."""
    entry = ir.Function.taking("ask", ir.ADDRESS, ir.ADDRESS)
    b, (words, arena), arguments, at = ir.Builder(entry), entry.entry.parameters, [], 2
    for parameter in lowered.entry.parameters:
        arguments.append(b.load(parameter.type, b.offset(ir.INT, words, at)))
        at += ir.size_of(parameter.type) // 8
    b.write(ARENA, arena)
    exits.prepare(b, b.local(0).address)
    lowered.is_inlined = True
    b.store(words, 1, b.op("call", *arguments, detail=lowered))
    b.store(words, 0, b.read(exits.EXIT))
    b.op("return", b.pack())
    return entry
