"""Rewriting a generator function so that a state can hold a generator that is under way.

Python cannot copy a generator. The rewritten function returns at each `yield`, with a number for
the place and its variables, and when called again it skips to that place:

    bet = 1                          if not at: bet = 1
    while True:                      while at or True:
        won = yield bet                  if not at: return 1, bet, locals()
        bet = 1 if won else 2 * bet      at, won = 0, sent
                                         bet = 1 if won else 2 * bet

It applies when each `yield` is a statement or is assigned. Any other generator is left as it is,
and works for as long as no state has to keep it.
"""

import ast
from collections.abc import Callable
from typing import Any, NoReturn, Self

from rollmill.solver.limits import Obstacle
from rollmill.solver.reading.syntax import assign, call, called, copied, load, signature_of, store
from rollmill.usercode.scopes import bindings, in_scope, parameters_of

_AT, _SENT, _SAVED = "$at", "$sent", "$saved"
_FINISHED = -1
# These are done with a lambda or a generator expression by the time that they return.
_EAGER = {"$list", "$tuple", "$sorted", "$min", "$max", "$set", "$sum", "$any", "$all", "$Counter"}


class Resumable:
    """Stands for a generator."""

    def __init__(self, body: Callable[..., Any], saved: dict[str, Any]) -> None:
        self.body, self.saved, self.at = body, saved, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, sent: Any) -> Any:
        if not self.at and sent is not None:
            raise TypeError("can't send non-None value to a just-started generator")
        at, saved = self.at, self.saved
        self.close()
        if at == _FINISHED:
            raise StopIteration
        try:
            self.at, value, variables = self.body(at, sent, saved)
        except StopIteration as error:
            raise RuntimeError("generator raised StopIteration") from error
        if self.at == _FINISHED:
            raise StopIteration(value)
        self.saved = {name: each for name, each in variables.items() if name[0] != "$"}
        return value

    def close(self) -> None:
        self.at, self.saved = _FINISHED, {}

    def throw(self, *_: object) -> NoReturn:
        raise Obstacle("it throws an exception into a generator")


def as_generator_function(items: ast.GeneratorExp, name: str, line: int) -> ast.FunctionDef:
    """Write a generator expression as a function of its first source."""
    body: list[ast.stmt] = [ast.Expr(ast.Yield(items.elt))]
    for loop in reversed(items.generators):
        for condition in reversed(loop.ifs):
            body = [ast.If(condition, body, [])]
        source = load("#source") if loop is items.generators[0] else loop.iter
        body = [ast.For(loop.target, source, body, [])]
    return ast.FunctionDef(name, signature_of("#source"), copied(body), [], lineno=line)


def resumable(definition: ast.FunctionDef, body: str) -> tuple[ast.FunctionDef, ...] | None:
    """Return a function that starts the generator, and the function `body` that resumes it."""
    if _keeps_closures(definition):
        return None
    rewriter = _ResumeWriter()
    try:
        statements = rewriter.block([*copied(definition.body), ast.Return(None)])
    except _OddYieldError:
        return None
    restoring: list[ast.stmt] = [
        ast.If(
            ast.Compare(ast.Constant(name), [ast.In()], [load(_SAVED)]),
            [assign(name, ast.Subscript(load(_SAVED), ast.Constant(name), ast.Load()))],
            [],
        )
        for name in (*bindings(definition), *rewriter.cursors)
    ]
    names = parameters_of(definition)
    saved = ast.Dict(list(map(ast.Constant, names)), list(map(load, names)))
    starting: list[ast.stmt] = [ast.Return(call("$Resumable", load(body), saved))]
    line = definition.lineno
    return (
        ast.FunctionDef(definition.name, definition.args, starting, [], lineno=line),
        ast.FunctionDef(
            body, signature_of(_AT, _SENT, _SAVED), restoring + statements, [], lineno=line
        ),
    )


class _OddYieldError(Exception):
    pass


class _ResumeWriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.places = 0
        self.cursors: list[str] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Return):
            return _pause(_FINISHED, node.value)
        return self.generic_visit(node)

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Rewrite statements so that they are skipped until the place in `$at` is reached."""
        written: list[ast.stmt] = []
        for node in body:
            if not _yields([node]):
                written.append(_unless_resuming(self.visit(node)))
                continue
            first = self.places + 1
            parts = self._statement(node)
            written.append(ast.If(self._running_or_within(first), parts, []))
        return written

    def _running_or_within(self, first: int) -> ast.expr:
        places = ast.Tuple(list(map(ast.Constant, (0, *range(first, self.places + 1)))), ast.Load())
        return ast.Compare(load(_AT), [ast.In()], [places])

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Expr(ast.Yield(value)):
                return self._yield(value, [])
            case ast.Assign(targets, ast.Yield(value)) if not _yields(targets):
                return self._yield(value, [ast.Assign(targets, load(_SENT), lineno=node.lineno)])
            case ast.Expr(ast.YieldFrom(source)):
                refusal = call("$Obstacle", ast.Constant("it sends through yield from"))
                is_sent = ast.Compare(load(_SENT), [ast.IsNot()], [ast.Constant(None)])
                body = [
                    ast.Expr(ast.Yield(load("$item"))),
                    ast.If(is_sent, [ast.Raise(refusal)], []),
                ]
                return self._statement(ast.For(store("$item"), source, body, []))
            case ast.If(test, then, otherwise) if not _yields([test]):
                first, then = self.places + 1, self.block(then)
                chosen = ast.IfExp(load(_AT), self._running_or_within(first), test)
                return [ast.If(chosen, then, self.block(otherwise))]
            case ast.While(test, body, otherwise) if not _yields([test, *otherwise]):
                going = ast.BoolOp(ast.Or(), [load(_AT), test])
                return [ast.While(going, self.block(body), self.block(otherwise))]
            case ast.For(target, source, body, otherwise) if not _yields([target, source]):
                self.cursors.append(cursor := f"#cursor{len(self.cursors)}")
                taken = ast.NamedExpr(store("$item"), call("$advance", load(cursor), load("$end")))
                test = ast.Compare(taken, [ast.IsNot()], [load("$end")])
                body = [ast.Assign([target], load("$item"), lineno=0), *body]
                start = _unless_resuming(assign(cursor, call("$iter", source)))
                return [start, *self._statement(ast.While(test, body, otherwise))]
        raise _OddYieldError

    def _yield(self, value: ast.expr | None, then: list[ast.stmt]) -> list[ast.stmt]:
        if value and _yields([value]):
            raise _OddYieldError
        self.places += 1
        return [_unless_resuming(_pause(self.places, value)), assign(_AT, ast.Constant(0)), *then]


def _pause(place: int, value: ast.expr | None) -> ast.Return:
    parts = [ast.Constant(place), value or ast.Constant(None), call("$locals")]
    return ast.Return(ast.Tuple(parts, ast.Load()))


def _unless_resuming(node: ast.stmt) -> ast.stmt:
    return ast.If(ast.UnaryOp(ast.Not(), load(_AT)), [node], [])


def _yields(nodes: list[Any]) -> bool:
    return any(isinstance(part, ast.Yield | ast.YieldFrom) for part in in_scope(nodes))


def _keeps_closures(definition: ast.FunctionDef) -> bool:
    """Tell whether inner code could outlive a pause, and go on seeing the old variables."""
    parts = [part for node in definition.body for part in ast.walk(node)]
    used_at_once = {
        given.value if isinstance(given, ast.keyword) else given
        for part in parts
        if isinstance(part, ast.Call) and called(part) in _EAGER
        for given in (*part.args, *part.keywords)
    }
    inner = ast.Lambda | ast.GeneratorExp | ast.FunctionDef
    return any(isinstance(part, inner) and part not in used_at_once for part in parts)
