"""Reading a search for two equal items as one question, which does not depend on their order.

People compare every pair, compare sorted neighbours, or remember what they have seen. Each is
rewritten with a check of what the code does not show, and a failed check starts again without it.
"""

import ast
import copy
import itertools
from typing import NamedTuple

from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.syntax import (
    CHANCE,
    assign,
    call,
    called,
    copied,
    load,
    method,
    names_in,
)
from rollmill.solver.reading.world import World

UNMATCHED = "$unmatched"
_Loops = list[tuple[ast.expr, ast.expr]]


class _PairSearch(NamedTuple):
    items: str
    # True if the loops cover the items and go no further.
    fits: ast.expr
    needs_sorted: bool


def with_repeats_asked(body: list[ast.stmt], world: World) -> list[ast.stmt]:
    written: list[ast.stmt] = []
    for before, node in zip([None, *body], body, strict=False):
        rewriter = _RepeatFinder(before, world)
        rest = rewriter.statement(node)
        # Asked before a sort, which can then be left out if nothing else needs it.
        at = len(written) - (isinstance(before, ast.Expr) and bool(rewriter.sorted))
        written[at:at] = [ast.copy_location(each, node) for each in rewriter.questions]
        written += [ast.copy_location(each, node) for each in rest]
    return written


class _RepeatFinder(ast.NodeTransformer):
    def __init__(self, before: ast.stmt | None, world: World) -> None:
        self.before, self.world = before, world
        self.sorted = _left_sorted(before)
        self.questions: list[ast.stmt] = []

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.For(orelse=[]):
                return self._remembering(node) or self._comparing(node) or [node]
            case ast.Return(ast.expr() as value) | ast.Assign(value=value) | ast.If(test=value):
                rest = self.visit(copied(value)) if "$any" in names_in(value) else value
                # Anything else might change the items before they are searched.
                if self.questions and effects_of(rest, self.world).pure:
                    node = copy.copy(node)
                    setattr(node, "test" if isinstance(node, ast.If) else "value", rest)
                    return [node]
                self.questions.clear()
        return [node]

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Lambda() | ast.GeneratorExp():
                return node
            case ast.Call(ast.Name("$any"), [ast.GeneratorExp() | ast.ListComp() as parts], []):
                loops = [(loop.target, loop.iter) for loop in parts.generators]
                is_filtered = any(loop.ifs for loop in parts.generators)
                return node if is_filtered else self._asked(loops, parts.elt) or node
        return self.generic_visit(node)

    def _asked(self, loops: _Loops, test: ast.expr) -> ast.expr | None:
        search = _search(loops, test, self.world)
        if not search or search.items not in self.world.variables:
            return None
        own = names_in(*(target for target, _ in loops))
        if own & (names_in(search.fits) | {search.items}) or not _is_arithmetic(search.fits):
            return None
        if search.needs_sorted and search.items != self.sorted:
            return None
        found, question = self.world.variable(), call("$repeats", load(search.items))
        self.questions.append(assign(found, ast.IfExp(search.fits, question, call(UNMATCHED))))
        return load(found)

    def _comparing(self, node: ast.For) -> list[ast.stmt] | None:
        loops: _Loops = []
        body: list[ast.stmt] = [node]
        while len(body) == 1 and isinstance(loop := body[0], ast.For) and not loop.orelse:
            loops.append((loop.target, loop.iter))
            body = loop.body
        match body:
            case [ast.If(test, then, [])]:
                read = [test, *(part for each in loops for part in each)]
                if (once := _done_once(then, read)) and (found := self._asked(loops, test)):
                    return [*_unmatched(*(each for each, _ in loops)), ast.If(found, [once], [])]
        return None

    def _remembering(self, node: ast.For) -> list[ast.stmt] | None:
        match self.before:
            case ast.Assign([ast.Name(seen)], ast.Call(ast.Name("$set"), [], [])):
                adding = "add"
            case ast.Assign([ast.Name(seen)], ast.List([])):
                adding = "append"
            case _:
                return None
        match node:
            case ast.For(ast.Name(item), source, [ast.If(test, [ast.Return() as end], other), *on]):
                expected = [
                    ast.Compare(load(item), [ast.In()], [load(seen)]),
                    ast.Expr(method(seen, adding, load(item))),
                ]
            case _:
                return None
        is_listed = isinstance(source, ast.Name) or called(source) == f"{CHANCE}.dice"
        is_same = list(map(ast.dump, [test, *other, *on])) == list(map(ast.dump, expected))
        if not (is_listed and is_same) or item == seen or seen in names_in(source):
            return None
        items = self.world.variable()
        asking = ast.If(call("$repeats", load(items)), [end], [])
        return [assign(items, source), *_unmatched(load(item), load(seen)), asking]


def _unmatched(*targets: ast.expr) -> list[ast.stmt]:
    """Code that reads what the loop would have left in a variable finds this, and starts again."""
    return [assign(name, call(UNMATCHED)) for name in sorted(names_in(*targets))]


def _left_sorted(node: ast.stmt | None) -> str | None:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "sort"), [], [])):
            return name
        case ast.Assign([ast.Name(name)], ast.Call(keywords=options) as value):
            is_sorting = called(value) == "$sorted" and not options
            return name if is_sorting or called(value) == f"{CHANCE}.dice" else None
    return None


def _done_once(body: list[ast.stmt], read: list[ast.expr]) -> ast.stmt | None:
    """Return what a match leads to, if further matches add nothing to it."""
    match body:
        case [ast.Return()]:
            return body[0]
        case [ast.Assign([ast.Name(flag)], ast.Constant()), *rest] if flag not in names_in(*read):
            return body[0] if all(isinstance(each, ast.Break) for each in rest) else None
    return None


def _is_arithmetic(node: ast.expr) -> bool:
    plain = ast.Name | ast.Constant | ast.BinOp | ast.Compare | ast.BoolOp
    parts = (each for each in ast.walk(node) if isinstance(each, ast.expr))
    return all(isinstance(each, plain) or called(each) == "$len" for each in parts)


def _search(loops: _Loops, test: ast.expr, world: World) -> _PairSearch | None:
    match test, loops:
        case ast.Compare(ast.Name(a), [ast.Eq()], [ast.Name(b)]), [
            (ast.Tuple([ast.Name(c), ast.Name(d)]), source)
        ] if a != b and {a, b} == {c, d}:
            return _by_pairs(source, world)
        case ast.Compare(
            ast.Subscript(ast.Name(items), one), [ast.Eq()], [ast.Subscript(ast.Name(same), other)]
        ), _ if items == same:
            return _by_places(items, {_place(one), _place(other)}, loops)
    return None


def _by_pairs(source: ast.expr, world: World) -> _PairSearch | None:
    function, always = world.stands_for(called(source)), ast.Constant(True)
    match source:
        case ast.Call(_, [ast.Name(items), ast.Constant(2)], []):
            return _PairSearch(items, always, False) if function is itertools.combinations else None
        case ast.Call(_, [ast.Name(items)], []) if function is itertools.pairwise:
            return _PairSearch(items, always, True)
        case ast.Call(
            ast.Name("$zip"),
            [
                ast.Name(items),
                ast.Subscript(ast.Name(same), ast.Slice(ast.Constant(1), None, None)),
            ],
            [],
        ) if items == same:
            return _PairSearch(items, always, True)
    return None


def _by_places(
    items: str, places: set[tuple[str, int] | None], loops: _Loops
) -> _PairSearch | None:
    size = call("$len", load(items))
    last = ast.BinOp(size, ast.Sub(), ast.Constant(1))
    match [(target, *_bounds(source)) for target, source in loops]:
        case [(ast.Name(i), ast.Constant(0), stop)] if places == {(i, 0), (i, 1)}:
            return _PairSearch(items, ast.Compare(stop, [ast.Eq()], [last]), True)
        case [(ast.Name(i), ast.Constant(1), stop)] if places == {(i, 0), (i, -1)}:
            return _PairSearch(items, ast.Compare(stop, [ast.Eq()], [size]), True)
        case [(ast.Name(i), ast.Constant(0 | 1 as first), stop), (ast.Name(j), start, end)] if (
            i != j and places == {(i, 0), (j, 0)}
        ):
            if first == 0 and _place(start) == (i, 1):
                fits = ast.Compare(end, [ast.Eq(), ast.Gt(), ast.LtE()], [size, last, stop])
                return _PairSearch(items, fits, False)
            if isinstance(start, ast.Constant) and start.value == 0 and _place(end) == (i, 0):
                return _PairSearch(items, ast.Compare(stop, [ast.Eq()], [size]), False)
    return None


def _bounds(source: ast.expr) -> list[ast.expr]:
    match source:
        case ast.Call(ast.Name("$range"), [stop], []):
            return [ast.Constant(0), stop]
        case ast.Call(ast.Name("$range"), [start, stop], []):
            return [start, stop]
    return []


def _place(index: ast.expr) -> tuple[str, int] | None:
    match index:
        case ast.Name(name):
            return name, 0
        case ast.BinOp(ast.Name(name), ast.Add() | ast.Sub() as sign, ast.Constant(1)):
            return name, 1 if isinstance(sign, ast.Add) else -1
    return None
