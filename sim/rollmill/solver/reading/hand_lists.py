"""Giving each hand in a list of hands a variable of its own, by unrolling the loops over it.

The planner follows what is wanted of a variable, but not of an item of a list. So:

    hands = [pack[13 * i : 13 * i + 13]         first = pack[0:13]
             for i in range(2)]                 second = pack[13:26]
                                                hands = [first, second]
    return max(aces(hand) for hand in hands)    return max([aces(first), aces(second)])

The list is still made, for any use that could not be unrolled. This applies to a list or a dict
that gets one value and is only indexed or looped over, and to loops of a few known turns.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

from rollmill.solver.reading.effects import constant_value, fixed_value
from rollmill.solver.reading.emitting import Emitter, Holds
from rollmill.solver.reading.syntax import (
    assign,
    called,
    load,
    names_in,
    paired,
    renamed,
    replaced,
)
from rollmill.usercode.scopes import Definition, bound_by, in_scope

# For one turn of a loop, the name that stands for each of its targets.
Turn: TypeAlias = dict[str, str]

_MOST_TURNS = 10
_STOPPING = {"$all": ast.And(), "$any": ast.Or()}
# These are done with a generator or a key function by the time that they return.
_CONSUMERS = {"$sum", "$min", "$max", "$sorted", "$list", "$tuple", "$set", "$Counter", *_STOPPING}


def name_read_by(node: ast.AST) -> str | None:
    """Return the list or dict that a node only indexes, measures or loops over."""
    if isinstance(node, ast.For | ast.comprehension):
        match node.iter:
            case (
                ast.Name(name)
                | ast.Call(ast.Name("$enumerate"), [ast.Name(name)])
                | ast.Call(ast.Attribute(ast.Name(name), "values" | "items"))
            ):
                return name
    match node:
        case ast.Subscript(ast.Name(name), _, ast.Load()) | ast.Call(
            ast.Name("$len"), [ast.Name(name)]
        ):
            return name
    return None


class HandLists:
    def __init__(self, emitter: Emitter) -> None:
        self._emitter, self._world = emitter, emitter.world
        # For each list or dict of hands, the variables of its items.
        self._known: dict[str, list[str] | dict[Any, str]] = {}

    @property
    def applies(self) -> bool:
        has_pack = not {Holds.DECK, Holds.SHUFFLE}.isdisjoint(self._emitter.holds.values())
        return has_pack and self._emitter.assumptions.deals and not self._world.tangled

    def dealt_apart(self, name: str, value: ast.expr) -> Iterator[ast.Assign]:
        """Yield assignments that make a list of hands, or none if that is not what it is."""
        match display := self._display_of(value):
            case ast.List(items) | ast.Tuple(items):
                keys = None
            case ast.Dict(written, items) if all(written):
                keys = [self._key(each) for each in filter(None, written)]
            case _:
                return
        if not (items and all(map(self._is_hand, items))) or None in (keys or ()):
            return
        names = [self._world.variable(name.partition("'")[0]) for _ in items]
        yield from map(assign, names, list(items))
        items[:] = map(load, names)
        if keys:
            display = ast.Dict(list(map(ast.Constant, keys)), items)
        yield assign(name, display)
        self._known[name] = dict(zip(keys, names, strict=True)) if keys else names

    def unpacked(self, value: ast.expr) -> ast.expr:
        """Return what `north, south = value` may unpack in its place."""
        match self._display_of(value):
            case ast.List(items) if items and all(map(self._is_hand, items)):
                return ast.Tuple(items, ast.Load())
        return value

    def resolved(self, expression: ast.expr) -> ast.expr:
        return replaced(expression, self._resolved)

    def turns_of(
        self, target: ast.expr, source: ast.expr, body: Sequence[ast.AST]
    ) -> list[Turn] | None:
        """Return the turns of a loop over hands, or over the places of hands."""
        own = names_in(target)
        is_about_hands = not self._known.keys().isdisjoint(names_in(source)) or any(
            isinstance(node, ast.Subscript)
            and self._picks_a_hand(node)
            and own & names_in(node.slice)
            for part in body
            for node in ast.walk(part)
        )
        if isinstance(source, ast.Tuple | ast.List):
            is_about_hands |= all(map(self._is_hand, source.elts))
        return self._turns(target, source, body) if is_about_hands else None

    def _turns(
        self, target: ast.expr, source: ast.expr, body: Sequence[ast.AST]
    ) -> list[Turn] | None:
        items = self._items_of(source)
        if not items or len(items) > _MOST_TURNS or not all(map(_ends_at_once, body)):
            return None
        pairs: list[Any] = [paired(target, item) for item in items]
        if any(type(side) is not ast.Name for turn in pairs for pair in turn for side in pair):
            return None
        targets, sources = names_in(target), names_in(*items)
        changing = set(map(bound_by, in_scope(body)))
        if (targets | sources) & (changing | self._emitter.shifting) or targets & sources:
            return None
        return [{name.id: value.id for name, value in turn} for turn in pairs]

    def _items_of(self, source: ast.expr) -> list[ast.expr] | None:
        match source:
            case ast.Name(name) if type(hands := self._known.get(name)) is list:
                return list(map(load, hands))
            case ast.Name(name) if name in self._known:
                return list(map(self._constant, self._known[name]))
            case ast.Call(ast.Attribute(ast.Name(name), "values" | "items" as part), [], []) if (
                isinstance(hands := self._known.get(name), dict)
            ):
                values: list[ast.expr] = list(map(load, hands.values()))
                return values if part == "values" else self._with_keys(list(hands), values)
            case ast.Call(ast.Name("$enumerate"), [inner], []) if items := self._items_of(inner):
                return self._with_keys(range(len(items)), items)
            case ast.Tuple(items) | ast.List(items) if all(type(x) is ast.Name for x in items):
                return items
        (row,) = fixed_value(source, self._world) or (None,)
        if isinstance(row, range | tuple | list | str) and type(row).__module__ == "builtins":
            first = list(row[: _MOST_TURNS + 1])
            if {int, str}.issuperset(map(type, first)):
                return list(map(self._constant, first))
        return None

    def _with_keys(self, keys: Sequence[Any], items: list[ast.expr]) -> list[ast.expr]:
        pairs = zip(map(self._constant, keys), items, strict=True)
        return [ast.Tuple(list(pair), ast.Load()) for pair in pairs]

    def _constant(self, value: object) -> ast.expr:
        return load(self._world.fix(self._world.variable(), value))

    def _key(self, node: ast.expr) -> int | str | None:
        (key,) = constant_value(node, self._world) or (None,)
        return key if type(key) in (int, str) else None

    def _picks_a_hand(self, node: ast.Subscript) -> bool:
        if isinstance(node.slice, ast.Slice):
            return self._emitter.held(node.value) is Holds.SHUFFLE
        return isinstance(node.value, ast.Name) and node.value.id in self._known

    def _is_hand(self, item: ast.expr) -> bool:
        held = self._emitter.held
        for node in ast.walk(item):
            match node:
                case ast.Starred():
                    return False
                case ast.Subscript(pack, ast.Slice()) if held(pack) is Holds.SHUFFLE:
                    return True
                case ast.ListComp(card) | ast.SetComp(card) | ast.GeneratorExp(card):
                    return any(held(load(x)) in (Holds.DECK, Holds.SHUFFLE) for x in names_in(card))
        return isinstance(item, ast.Name) and held(item) in (Holds.HAND, Holds.THROWS)

    def _display_of(self, value: ast.expr) -> ast.expr:
        """Write out a comprehension that makes a hand on each turn."""
        match value:
            case ast.ListComp(item, [ast.comprehension(target, source, [])]) if self._is_hand(item):
                if turns := self._turns(target, source, [item]):
                    return ast.List([renamed([item], turn)[0] for turn in turns], ast.Load())
            case ast.DictComp(key, item, [ast.comprehension(target, source, [])]):
                if self._is_hand(item) and (turns := self._turns(target, source, [key, item])):
                    keys, items = zip(*(renamed([key, item], turn) for turn in turns), strict=True)
                    return ast.Dict(list(keys), list(items))
        return value

    def _resolved(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Lambda():
                return node
            case ast.Subscript(ast.Name(name), place, ast.Load()) if name in self._known:
                hands, key = self._known[name], self._key(place)
                is_there = key in (hands if type(hands) is dict else range(-len(hands), len(hands)))
                return load(hands[key]) if is_there else None  # type: ignore[index]
            case ast.ListComp() if terms := self._terms_of(node):
                return _listed(terms)
            case ast.Call(ast.Name(name), [ast.GeneratorExp() as items], options) if (
                name in _CONSUMERS and not options and (terms := self._terms_of(items))
            ):
                if name not in _STOPPING:
                    return ast.Call(node.func, [_listed(terms)], [])
                tests = [
                    _where(tests, item, ast.Constant(name == "$all")) for item, *tests in terms
                ]
                holds = ast.BoolOp(_STOPPING[name], [*tests, ast.Constant(name == "$all")])
                return ast.IfExp(holds, ast.Constant(True), ast.Constant(False))
        return None

    def _terms_of(self, node: ast.ListComp | ast.GeneratorExp) -> list[list[ast.expr]] | None:
        """Return the item and the conditions of each turn."""
        loop, parts = node.generators[0], [node.elt, *node.generators[0].ifs]
        turns = None if node.generators[1:] else self.turns_of(loop.target, loop.iter, parts)
        return turns and [list(map(self.resolved, renamed(parts, turn))) for turn in turns]  # type: ignore[return-value]


def _ends_at_once(tree: ast.AST) -> bool:
    """Tell whether nothing in it can read a variable later, when that has another value."""
    consumed = set[ast.AST]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and called(node) in _CONSUMERS:
            consumed |= {each for each in node.args[:1] if isinstance(each, ast.GeneratorExp)}
            consumed |= {each.value for each in node.keywords if each.arg == "key"}
        if isinstance(node, Definition | ast.GeneratorExp) and node not in consumed:
            return False
    return True


def _where(tests: list[ast.expr], value: ast.expr, otherwise: ast.expr) -> ast.expr:
    if not tests:
        return value
    return ast.IfExp(ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0], value, otherwise)


def _listed(terms: list[list[ast.expr]]) -> ast.expr:
    if not terms[0][1:]:
        return ast.List([item for (item,) in terms], ast.Load())
    parts = [
        _where(tests, ast.List([item], ast.Load()), ast.List([], ast.Load()))
        for item, *tests in terms
    ]
    return reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), parts)
