"""`chance.decide` in compiled code. It does just what `Strategies.decide` does in Python.

A user's function is compiled in, and a solved strategy is three loads from its table. For a
strategy that is still to be solved, the explorer gets a cut, with notes from which Python reads the
position.
"""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.front import draws
from rollmill.compiler.front.branches import spread, switch
from rollmill.compiler.front.constants import constants_in
from rollmill.compiler.front.containers import get_item, length
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.intrinsics import intrinsic
from rollmill.compiler.front.numbers import Whole, as_whole, within
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import LIMIT, NONE, Bool, Float, Int, Value, known, python_type
from rollmill.compiler.prelude.iteration import indexed
from rollmill.games.own.decisions import positions, prelude
from rollmill.games.own.decisions.positions import DecisionSite, Positions, code_of, factor_for
from rollmill.games.own.decisions.strategies import OPTIMAL, RANDOM, Strategies, is_optimal
from rollmill.games.own.decisions.tables import TURNS, StrategyTable
from rollmill.solver.explorer.workspace import Note, cut, field, note
from rollmill.solver.graphs.graph import StateGraph

if TYPE_CHECKING:
    from rollmill.solver.explorer.exploring import Exploration

_CODE = Int(0, 2**60)
_SEEDS: dict[type, int] = {tuple: positions.SEQUENCE, str: positions.TEXT, frozenset: positions.SET}


class _Tag(IntEnum):
    """A value is noted as its tag and one word. That of a collection counts the items to come."""

    CONSTANT = 0
    WHOLE = 1
    TRUTH = 2
    FLOAT = 3
    TUPLE = 4
    TEXT = 5
    SET = 6


_COLLECTIONS: dict[type, _Tag] = {tuple: _Tag.TUPLE, str: _Tag.TEXT, frozenset: _Tag.SET}


class CompiledDecisions:
    def __init__(self, strategies: Strategies | None) -> None:
        self._strategies = strategies
        # What the notes refer to by number.
        self._sites: dict[DecisionSite, int] = {}
        self._constants: dict[tuple[int, str], tuple[int, Any]] = {}

    @property
    def most_fields(self) -> int:
        return max((2 + len(site.keywords) for site in self._sites), default=1)

    def write(self, t: Context, chance: Value, /, *given: Value, **seen: Value) -> Value:
        for name, value in zip((positions.OPTIONS, positions.PLAYER), given, strict=False):
            if seen.setdefault(name, value) is not value:
                t.bail("passes decide an argument twice")
        if not self._strategies or len(given) > 2 or positions.OPTIONS not in seen:
            t.bail("calls decide in a way that is not compiled")
        listed, player = seen.pop(positions.OPTIONS), seen.pop(positions.PLAYER, known(1))
        return spread(
            t, partial(self._decide, t, chance, seen), t.call(known(indexed), listed), player
        )

    def _decide(
        self, t: Context, chance: Value, seen: dict[str, Value], options: Value, player: Value
    ) -> Value:
        assert self._strategies
        listed = self._strategies.listed
        if python_type(player.type) is not int:
            t.refuse("names a player by a", player)
        count = within(t, as_whole(t, length(t, options)), 1, LIMIT, "has no options")
        most = len(listed) if self._strategies.is_by_player else LIMIT
        who = within(t, as_whole(t, player), 1, most, "names a player who has no strategy")
        site = DecisionSite(t.place, tuple(seen))

        def play(strategy: Any) -> Value:
            if is_optimal(strategy):
                within(t, who, 1, 2, "wants a third player to play optimal")
            if strategy == OPTIMAL:
                return self._cut(t, site, who, count, options, seen)
            # Working out the codes is also what checks the keywords. LLVM drops those not used.
            codes = {name: as_whole(t, _code(t, True, value)).ir for name, value in seen.items()}
            if strategy == RANDOM:
                return t.call(known(draws.below), count.value)
            if callable(strategy):
                answer = t.call(known(strategy), t.call(known(list), options), keywords=seen)
                return t.call(known(prelude.taken), chance, options, answer)
            codes[positions.OPTIONS] = as_whole(t, _code(t, False, options, as_tuple=True)).ir
            return _from_table(t, strategy, site, codes | {positions.PLAYER: who.ir}, count)

        if all(each == listed[0] for each in listed) and not is_optimal(listed[0]):
            place = play(listed[0])
        elif len(listed) == 1 or who.low == who.high:
            place = play(listed[min(int(who.low), len(listed)) - 1])
        else:
            place = switch(t, t.code.op("sub", who.ir, 1), [partial(play, each) for each in listed])
        return get_item(t, options, Whole(as_whole(t, place).ir, 0, count.high - 1).value)

    def _cut(
        self,
        t: Context,
        site: DecisionSite,
        player: Whole,
        count: Whole,
        options: Value,
        seen: Mapping[str, Value],
    ) -> Value:
        number = self._sites.setdefault(site, len(self._sites))
        with field(t.code, t.place, Note.DECISION, number, player.ir):
            pass
        with field(t.code, t.place):
            self._note(t, False, options, as_tuple=True)
        for value in seen.values():
            with field(t.code, t.place):
                self._note(t, True, value)
        numbers = [each.ir for each in seen.values() if isinstance(each.type, Int)]
        return Value(Int(0, LIMIT), cut(t.code, t.place, count.ir, *numbers))

    def _note(self, t: Context, is_key: bool, whole: Value, as_tuple: bool = False) -> Value:
        def number_of(constant: Any) -> int:
            constant = _checked(constant, is_key, as_tuple)
            key = code_of(constant), repr(type(constant))
            return self._constants.setdefault(key, (len(self._constants), constant))[0]

        def write(value: Value) -> Value:
            if constants_in(value):
                note(t.code, t.place, _Tag.CONSTANT, as_whole(t, tabulate(t, number_of, value)).ir)
            elif isinstance(value.type, Float):
                note(t.code, t.place, _Tag.FLOAT, _float_bits(t, value))
            elif isinstance(value.type, Int | Bool):
                tag = _Tag.WHOLE if isinstance(value.type, Int) else _Tag.TRUTH
                note(t.code, t.place, tag, as_whole(t, value).ir)
            else:
                kind = _kind_of(t, value, is_key, as_tuple)
                note(t.code, t.place, _COLLECTIONS[kind], as_whole(t, length(t, value)).ir)
                each = intrinsic(lambda t, item: self._note(t, is_key, item))
                t.call(known(prelude.for_each), _items(t, value, kind), known(each))
            return NONE

        return spread(t, write, whole)

    def labelled(self, found: "Exploration") -> tuple[StateGraph, Positions]:
        """Read the positions that the explorer noted, and label the graph with them."""
        constants = [constant for _, constant in self._constants.values()]
        heads, head = np.unique(found.decisions[:, 0], return_inverse=True)
        site, player = np.array([found.words_of(at)[1:] for at in heads], np.int32).reshape(-1, 2).T
        used = np.flatnonzero(np.bincount(found.decisions[:, 1:].ravel() + 1)[1:])
        values = [
            positions.portable(_read(iter(found.words_of(at)), constants)) for at in used.tolist()
        ]
        numbers = np.full(used.max(initial=0) + 2, -1, np.int32)
        numbers[used] = np.arange(len(used))
        parts = site[head], player[head].astype(np.int8), numbers[found.decisions[:, 1:]]
        return with_positions(found.graph, Positions(list(self._sites), values, *parts))


def with_positions(graph: StateGraph, noted: Positions) -> tuple[StateGraph, Positions]:
    """Merge equal positions, and give each decision, labelled by its row, to its player."""
    if not len(noted):
        return graph, noted
    merged, which = noted.merged()
    deciding, mover, label = graph.mover > 0, graph.mover.copy(), graph.label.copy()
    mover[deciding], label[deciding] = noted.player[label[deciding]], which[label[deciding]]
    return replace(graph, mover=mover, label=label), merged


def _read(words: Iterator[int], constants: list[Any]) -> Any:
    tag, word = next(words), next(words)
    match tag:
        case _Tag.CONSTANT:
            return constants[word]
        case _Tag.FLOAT:
            return struct.unpack("d", struct.pack("q", word))[0]
        case _Tag.WHOLE | _Tag.TRUTH:
            return word if tag == _Tag.WHOLE else bool(word)
    items = tuple(_read(words, constants) for _ in range(word))
    if tag == _Tag.TEXT:
        return "".join(map(chr, items))
    return frozenset(items) if tag == _Tag.SET else items


def _checked(constant: Any, is_key: bool, as_tuple: bool) -> Any:
    if is_key and positions.flaw_in_key(constant):
        raise ValueError
    return tuple(constant) if as_tuple else constant


def _kind_of(t: Context, value: Value, is_key: bool, as_tuple: bool) -> type:
    kind = python_type(value.type)
    if as_tuple or issubclass(kind, (tuple, range) if is_key else (tuple, range, list)):
        return tuple
    if kind is set and not is_key:
        return frozenset
    return kind if kind in _SEEDS else t.refuse("tells decide a", value)


def _items(t: Context, value: Value, kind: type) -> Value:
    if kind is tuple:
        return value
    return t.call(known(prelude.letter_codes if kind is str else sorted), value)


def _float_bits(t: Context, value: Value) -> ir.Operand:
    t.guard(t.code.op("feq", value.ir, value.ir))
    return t.code.op("float_bits", value.ir)


def _mixed(t: Context, code: ir.Input, more: ir.Input) -> ir.Operand:
    op = t.code.op
    product = op("wrapping_add", op("wrapping_mul", code, positions.MIXER), more)
    folded = op("xor", product, op("lshr", product, 32))
    return op("lshr", op("wrapping_mul", folded, positions.MIXER), 4)


def _code(t: Context, is_key: bool, whole: Value, as_tuple: bool = False) -> Value:
    """Write `code_of`."""
    op = t.code.op

    def write(value: Value) -> Value:
        if constants_in(value):
            return tabulate(t, lambda each: code_of(_checked(each, is_key, as_tuple)), value)
        if isinstance(value.type, Int | Bool):
            return within(t, as_whole(t, value), 1 - LIMIT, LIMIT - 1).value
        if isinstance(value.type, Float):
            is_small = op(
                "flt", op("math", value.ir, detail="fabs"), float(positions.LARGEST_WHOLE)
            )
            whole = op("fptosi", op("select", is_small, value.ir, 0.5))
            other = _mixed(t, positions.FLOAT, _float_bits(t, value))
            return Value(
                Int(), op("select", op("feq", op("sitofp", whole), value.ir), whole, other)
            )
        kind = _kind_of(t, value, is_key, as_tuple)

        def fold(t: Context, code: Value, item: Value) -> Value:
            before, more = as_whole(t, code).ir, as_whole(t, _code(t, is_key, item)).ir
            if kind is frozenset:
                return Value(_CODE, op("xor", before, _mixed(t, positions.SET, more)))
            return Value(_CODE, _mixed(t, before, more))

        start = Value(_CODE, ir.operand(_SEEDS[kind]))
        return t.call(known(prelude.folded), _items(t, value, kind), known(intrinsic(fold)), start)

    return spread(t, write, whole)


def _from_table(
    t: Context,
    table: StrategyTable,
    site: DecisionSite,
    codes: Mapping[str, ir.Operand],
    count: Whole,
) -> Value:
    op, prints = t.code.op, ir.operand(site.code)
    for name, code in codes.items():
        prints = op("wrapping_add", prints, op("wrapping_mul", code, factor_for(name)))
    hashed = op("wrapping_mul", op("xor", prints, op("lshr", prints, 32)), table.seed)
    packing = ir.Packing.BYTE if table.moves.itemsize == 1 else ir.Packing.NONE
    cells = ir.Constant(ir.Slice(ir.INT, packing), ir.ConstantTable(lambda: table.moves))  # type: ignore[arg-type, return-value]
    move, third = ir.operand(0), len(table.moves) // 3
    for at, turn in enumerate(TURNS):
        cell = op("lshr", op("mul", op("lshr", op("rotl", hashed, turn), 32), third), 32)
        move = op("xor", move, op("get", cells, op("add", cell, at * third)))
    place = Value(Int(0, 2**31), move)
    if table.mixes:
        place = t.call(known(prelude.unmixed), place, known(table.most_options), known(table.mixes))
    t.guard(op("ult", as_whole(t, place).ir, count.ir))
    return place
