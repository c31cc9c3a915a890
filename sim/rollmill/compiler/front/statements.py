"""Statements."""

import ast
import math
from collections.abc import Sequence
from functools import partial

from rollmill.compiler.front import exceptions, scopes
from rollmill.compiler.front.attributes import attribute, delete_attribute, set_attribute
from rollmill.compiler.front.branches import either, follow, merge, split, spread
from rollmill.compiler.front.closures import inner_function
from rollmill.compiler.front.constants import is_constant
from rollmill.compiler.front.containers import (
    delete_item,
    get_item,
    is_tuple,
    length,
    make_slice,
    set_item,
)
from rollmill.compiler.front.context import RAISES, Context, Edge, UnreachableError
from rollmill.compiler.front.expressions import OPERATORS, condition, evaluate_for_effect
from rollmill.compiler.front.iterating import as_constant, iterate
from rollmill.compiler.front.loops import repeat
from rollmill.compiler.front.methods import underlying
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.operators import in_place
from rollmill.compiler.front.patterns import match_statement
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.types import NONE, ArrayView, Value, known
from rollmill.usercode.fingerprint import builtins_of


def execute(t: Context, node: ast.stmt) -> None:
    match node:
        case ast.Expr(value):
            evaluate_for_effect(t, value)
        case ast.Assign(targets, source):
            result = t.evaluate(source)
            for target in targets:
                t.assign(target, result)
        case ast.Return(returned):
            result = t.evaluate(returned) if returned else NONE
            t.frame.returns.append(t.leave(result))
            raise UnreachableError
        case ast.If(test, body, otherwise):
            either(t, condition(t, test), lambda: t.execute(body), lambda: t.execute(otherwise))
        case ast.AnnAssign(target, value=ast.expr() as source):
            t.assign(target, t.evaluate(source))
        case ast.AugAssign():
            _augment(t, node)
        case ast.While():
            _while(t, node)
        case ast.For():
            _for(t, node)
        case ast.Break() | ast.Continue():
            t.frame.loops[-1][isinstance(node, ast.Continue)].append(t.leave())
            raise UnreachableError
        case ast.Assert(test) if __debug__:
            either(t, condition(t, test), lambda: None, lambda: t.bail(RAISES))
        case ast.Raise():
            exceptions.raise_exception(t, node)
        case ast.Try():
            exceptions.try_statement(t, node)
        case ast.With():
            exceptions.with_statement(t, node)
        case ast.Match():
            match_statement(t, node)
        case ast.FunctionDef():
            _define(t, node)
        case ast.Delete(targets):
            for target in targets:
                _delete(t, target)
        case ast.Import() | ast.ImportFrom():
            _import(t, node)
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign() | ast.Assert():
            pass
        case ast.ClassDef(name):
            t.bail(f"defines the class {name} inside a function")
        case _:
            t.bail("has a statement that is not compiled")


def assign(t: Context, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            scopes.write(t, name, value)
        case ast.Attribute(owner, name):
            set_attribute(t, t.evaluate(owner), scopes.mangled(t, name), value)
        case ast.Subscript(container, index):
            set_item(t, t.evaluate(container), t.evaluate(index), value)
        case ast.Tuple(targets) | ast.List(targets):
            spread(t, partial(_unpack, t, targets), value)


def _delete(t: Context, target: ast.expr) -> None:
    match target:
        case ast.Name(name):
            scopes.delete(t, name)
        case ast.Attribute(owner, name):
            delete_attribute(t, t.evaluate(owner), scopes.mangled(t, name))
        case ast.Subscript(container, index):
            delete_item(t, t.evaluate(container), t.evaluate(index))
        case ast.Tuple(targets) | ast.List(targets):
            for each in targets:
                _delete(t, each)


def _define(t: Context, node: ast.FunctionDef) -> None:
    decorators = [t.evaluate(each) for each in node.decorator_list]
    function = inner_function(t, node)
    for decorator in reversed(decorators):
        function = t.call(decorator, function)
    scopes.write(t, node.name, function)


def _unpack(t: Context, targets: Sequence[ast.expr], value: Value) -> None:
    value = underlying(t, as_constant(t, value))
    if not (
        is_tuple(value) or isinstance(value.type, ArrayView) or is_constant(value, tuple, list, str)
    ):
        value = t.library(list, value)
    starred = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
    star, count = (*starred, len(targets))[0], len(targets) - len(starred)
    within(t, as_whole(t, length(t, value)), count, math.inf if starred else count)

    def item_for(at: int) -> Value:
        if at != star:
            return get_item(t, value, known(at if at < star else at - len(targets)))
        middle = make_slice(t, known(at), known(at - count or None), NONE)
        return get_item(t, t.library(list, value), middle)

    for target, item in zip(targets, list(map(item_for, range(len(targets)))), strict=True):
        t.assign(target.value if isinstance(target, ast.Starred) else target, item)


def _augment(t: Context, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return in_place(t, OPERATORS[type(node.op)], old, t.evaluate(node.value))

    match node.target:
        case ast.Subscript(whole, part):
            container, index = t.evaluate(whole), t.evaluate(part)
            set_item(t, container, index, updated(get_item(t, container, index)))
        case ast.Attribute(whole, written):
            owner, name = t.evaluate(whole), scopes.mangled(t, written)
            set_attribute(t, owner, name, updated(attribute(t, owner, name)))
        case ast.Name(name):
            scopes.write(t, name, updated(scopes.read(t, name)))


def _turn(t: Context, body: Sequence[ast.stmt], breaks: list[Edge]) -> None:
    continues: list[Edge] = []
    loops = t.frame.loops
    loops.append((breaks, continues))
    try:
        ends = t.attempt(lambda: t.execute(body))
    finally:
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


def _import(t: Context, node: ast.Import | ast.ImportFrom) -> None:
    scope = {"__builtins__": builtins_of(t.frame.function)}
    statement = compile(ast.Module([node], []), "", "exec")

    def run() -> dict[str, object]:
        bound: dict[str, object] = {}
        exec(statement, scope, bound)  # noqa: S102 - the user's own import
        return bound

    for name, value in tabulate(t, run).constant.items():
        scopes.write(t, name, known(value))
