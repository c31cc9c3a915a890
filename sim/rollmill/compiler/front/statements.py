"""Statements. One that raises only has to bail out, so no exception is ever handled here."""

import ast
import math
import operator
from collections.abc import Sequence
from functools import partial

from rollmill.compiler.front import scopes
from rollmill.compiler.front.branches import either, follow, merge, split, spread
from rollmill.compiler.front.containers import get_item, is_tuple, iterate, length, set_item
from rollmill.compiler.front.context import RAISES, Context, Edge, UnreachableError
from rollmill.compiler.front.expressions import OPERATORS, condition
from rollmill.compiler.front.functions import inner_function
from rollmill.compiler.front.loops import repeat
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.operators import binary, identical, in_place, truth
from rollmill.compiler.front.tabulating import is_constant, tabulate
from rollmill.compiler.front.types import NONE, ArrayView, Value, known
from rollmill.usercode.fingerprint import builtins_of


def execute(t: Context, node: ast.stmt) -> None:
    match node:
        case ast.Expr(value):
            t.evaluate(value)
        case ast.Assign(targets, source):
            result = t.evaluate(source)
            for target in targets:
                t.assign(target, result)
        case ast.AnnAssign(target, value=ast.expr() as source):
            t.assign(target, t.evaluate(source))
        case ast.AugAssign():
            _augment(t, node)
        case ast.If(test, body, otherwise):
            either(t, condition(t, test), lambda: t.execute(body), lambda: t.execute(otherwise))
        case ast.While():
            _while(t, node)
        case ast.For():
            _for(t, node)
        case ast.Break() | ast.Continue():
            t.frame.loops[-1][isinstance(node, ast.Continue)].append(t.leave())
            raise UnreachableError
        case ast.Return(returned):
            result = t.evaluate(returned) if returned else NONE
            t.frame.returns.append(t.leave(result))
            raise UnreachableError
        case ast.Assert(test) if __debug__:
            either(t, condition(t, test), lambda: None, lambda: t.bail(RAISES))
        case ast.Raise():
            t.bail(RAISES if t.frame.is_own else "needs a case that is not compiled")
        case ast.Try(body, handlers, otherwise, []) if all(map(_is_particular, handlers)):
            t.execute([*body, *otherwise])
        case ast.Match(subject, cases):
            _match(t, t.evaluate(subject), cases)
        case ast.FunctionDef(name, decorator_list=[]):
            scopes.write(t, name, inner_function(t, node))
        case ast.Delete([ast.Subscript(container, index)]) if not isinstance(index, ast.Slice):
            t.library(operator.delitem, t.evaluate(container), t.evaluate(index))
        case ast.Delete([ast.Subscript() as target]):
            t.assign(target, known(()))
        case ast.Import() | ast.ImportFrom():
            _import(t, node)
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign() | ast.Assert():
            pass
        case ast.ClassDef(name):
            t.bail(f"uses the class {name}")
        case _:
            t.bail("has a statement that is not compiled")


def assign(t: Context, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            scopes.write(t, name, value)
        case ast.Subscript(container, index) if not isinstance(index, ast.Slice):
            set_item(t, t.evaluate(container), t.evaluate(index), value)
        case ast.Subscript(container, ast.Slice(lower, upper, None)):
            parts = (t.evaluate(part) if part else NONE for part in (container, lower, upper))
            t.library((list, "replace"), *parts, value)
        case ast.Tuple(targets) | ast.List(targets):
            spread(t, partial(_unpack, t, targets), value)
        case _:
            t.bail("assigns to an attribute, or to a slice with a step")


def _unpack(t: Context, targets: Sequence[ast.expr], value: Value) -> None:
    if not (
        is_tuple(value) or isinstance(value.type, ArrayView) or is_constant(value, tuple, list, str)
    ):
        value = t.library(list, value)
    starred = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
    star, count = (*starred, len(targets))[0], len(targets) - len(starred)
    size = spread(t, lambda each: each, length(t, value))
    within(t, as_whole(t, size), count, math.inf if starred else count)
    items = [
        t.library(slice, t.library(list, value), known(at), known(at - count or None), NONE)
        if at == star
        else get_item(t, value, known(at if at < star else at - len(targets)))
        for at in range(len(targets))
    ]
    for target, item in zip(targets, items, strict=True):
        t.assign(target.value if isinstance(target, ast.Starred) else target, item)


def _augment(t: Context, node: ast.AugAssign) -> None:
    operation, target = OPERATORS[type(node.op)], node.target
    if isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
        container, index = t.evaluate(target.value), t.evaluate(target.slice)
        result = in_place(t, operation, get_item(t, container, index), t.evaluate(node.value))
        set_item(t, container, index, result)
    else:
        t.assign(target, in_place(t, operation, t.evaluate(target), t.evaluate(node.value)))


def _turn(t: Context, body: Sequence[ast.stmt], breaks: list[Edge]) -> None:
    continues: list[Edge] = []
    loops = t.frame.loops
    loops.append((breaks, continues))
    ends = t.attempt(lambda: t.execute(body))
    loops.pop()
    merge(t, continues + ends)


def _while(t: Context, node: ast.While) -> None:
    ends: list[Edge] = []
    breaks: list[Edge] = []

    def turn() -> None:
        inside, outside = split(t, condition(t, node.test))
        ends.extend(outside)
        merge(t, inside)
        _turn(t, node.body, breaks)

    repeat(t, turn, math.inf)
    merge(t, follow(t, ends, lambda: t.execute(node.orelse)) + breaks)


def _for(t: Context, node: ast.For) -> None:
    breaks: list[Edge] = []

    def body(item: Value) -> None:
        t.assign(node.target, item)
        _turn(t, node.body, breaks)

    def whole() -> None:
        iterate(t, t.evaluate(node.iter), body)
        t.execute(node.orelse)

    merge(t, t.attempt(whole) + breaks)


def _match(t: Context, subject: Value, cases: Sequence[ast.match_case]) -> None:
    if not cases:
        return
    first, *rest = cases
    holds = _fits(t, subject, first.pattern)
    if guard := first.guard:
        holds = either(t, holds, lambda: condition(t, guard), lambda: known(False))
    either(t, holds, lambda: t.execute(first.body), lambda: _match(t, subject, rest))


def _fits(t: Context, subject: Value, pattern: ast.pattern) -> Value:
    match pattern:
        case ast.MatchValue(value):
            return truth(t, binary(t, operator.eq, subject, t.evaluate(value)))
        case ast.MatchSingleton(constant):
            return identical(t, subject, known(constant))
        case ast.MatchAs(None, name):
            if name:
                scopes.write(t, name, subject)
            return known(True)
        case ast.MatchOr([first, *rest]):
            others = partial(_fits, t, subject, ast.MatchOr(rest)) if rest else lambda: known(False)
            return either(t, _fits(t, subject, first), lambda: known(True), others)
    return t.bail("matches a pattern that is not a plain value")


def _is_particular(handler: ast.ExceptHandler) -> bool:
    """Tell that a handler would not catch what ends a call early without being an error."""
    return handler.type is not None and "BaseException" not in ast.unparse(handler.type)


def _import(t: Context, node: ast.Import | ast.ImportFrom) -> None:
    scope = {"__builtins__": builtins_of(t.frame.function)}
    statement = compile(ast.Module([node], []), "", "exec")

    def run() -> dict[str, object]:
        bound: dict[str, object] = {}
        exec(statement, scope, bound)  # noqa: S102 - the user's own import
        return bound

    for name, value in tabulate(t, run).constant.items():
        scopes.write(t, name, known(value))
