"""Rewriting a generator's body so that it can be entered again where it last yielded.

A generator that is looped over once is simply inlined. One that is kept in a variable is an object,
which holds its variables and the number of the `yield` that it is paused at. Each `next` runs the
body from the top, with that number in `resuming`, and skips whatever comes before that `yield`:

    bet = 1                     if not resuming: bet = 1
    while True:                 while resuming or True:
        won = yield bet             if not resuming: paused_at = 1; yield bet   # leaves
        bet *= 2                    resuming = 0; won = sent
                                    bet *= 2
"""

import ast
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

from rollmill.compiler.front.inference import UnsupportedError
from rollmill.compiler.front.scopes import yields_in

# No variable of the user's can have these names.
RESUMING, SENT, PAUSED_AT, ITEM = ".resuming", ".sent", ".paused_at", ".item"


class ResumableBody(NamedTuple):
    statements: list[ast.stmt]
    # The variables that hold the iterators of its loops.
    iterators: frozenset[str]


@lru_cache(maxsize=256)
def resumable_body(definition: ast.FunctionDef) -> ResumableBody:
    rewriter = _PauseRewriter()
    statements = rewriter.block(definition.body)
    return ResumableBody(statements, frozenset(rewriter.iterators))


@lru_cache(maxsize=256)
def as_function(node: ast.GeneratorExp) -> ast.FunctionDef:
    """Return a generator function that takes what the outermost loop goes over."""
    if any(isinstance(each, ast.NamedExpr) for each in ast.walk(node)):
        raise UnsupportedError("keeps a generator that uses :=")
    body: ast.stmt = ast.Expr(ast.Yield(node.elt))
    for loop in reversed(node.generators):
        for test in reversed(loop.ifs):
            body = ast.If(test, [body], [])
        source = _read(".source") if loop is node.generators[0] else loop.iter
        body = ast.For(loop.target, source, [body], [])
    arguments = ast.arguments([], [ast.arg(".source")], None, [], [], None, [])
    definition = ast.FunctionDef("<genexpr>", arguments, [body], [])
    return ast.fix_missing_locations(ast.copy_location(definition, node))


def _read(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _constant(value: Any) -> ast.Constant:
    return ast.Constant(value)


def _unless_resuming(*body: ast.stmt) -> ast.stmt:
    return ast.If(_read(RESUMING), [], list(body))


class _PauseRewriter:
    def __init__(self) -> None:
        self.pauses = 0
        self.iterators: list[str] = []

    def block(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        rewritten: list[ast.stmt] = []
        for place, statement in enumerate(statements):
            is_last = not any(map(yields_in, statements[place + 1 :]))
            if not yields_in(statement):
                made = [statement if is_last else _unless_resuming(statement)]
            elif is_last:
                made = self._statement(statement)
            else:
                inner = self._statement(statement)
                made = [ast.If(self._is_not_paused_later(), inner, [])]
            rewritten += [_placed(each, statement) for each in made]
        return rewritten

    def _is_not_paused_later(self) -> ast.expr:
        return ast.Compare(_read(RESUMING), [ast.LtE()], [_constant(self.pauses)])

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Expr(ast.Yield(value)) if not (value and yields_in(value)):
                return self._pause(value)
            case ast.Assign(value=ast.Yield(value)) | ast.AugAssign(
                ast.Name(), _, ast.Yield(value)
            ):
                if not (value and yields_in(value)):
                    assignment = copy(node)
                    assignment.value = _read(SENT)
                    return [*self._pause(value), assignment]
            case ast.Expr(ast.YieldFrom(source)) if not yields_in(source):
                # What is sent would have to be passed on, so that bails out.
                is_sent = ast.Compare(_read(SENT), [ast.IsNot()], [_constant(None)])
                body = [*self._pause(_read(ITEM)), ast.If(is_sent, [ast.Raise()], [])]
                return self._loop([], source, body)
            case ast.If(test, body, otherwise) if not yields_in(test):
                first = self.block(body)
                is_taken = ast.IfExp(_read(RESUMING), self._is_not_paused_later(), test)
                return [ast.If(is_taken, first, self.block(otherwise))]
            case ast.While(test, body, otherwise) if not yields_in(test, *otherwise):
                goes_on = ast.BoolOp(ast.Or(), [_read(RESUMING), test])
                return [ast.While(goes_on, self.block(body), otherwise)]
            case ast.For(target, source, body, []) if not yields_in(source):
                return self._loop([target], source, self.block(body))
            case ast.Try(body, clauses, otherwise, []) if not yields_in(*clauses, *otherwise):
                return [ast.Try(self.block(body), clauses, otherwise, [])]
        raise UnsupportedError("keeps a generator that yields in an unusual place")

    def _pause(self, value: ast.expr | None) -> list[ast.stmt]:
        self.pauses += 1
        leave = _set(ITEM, value or _constant(None)), _set(PAUSED_AT, _constant(self.pauses))
        pause = _unless_resuming(*leave, ast.Expr(ast.Yield(_read(ITEM))))
        return [pause, _set(RESUMING, _constant(0))]

    def _loop(
        self, targets: list[ast.expr], source: ast.expr, body: list[ast.stmt]
    ) -> list[ast.stmt]:
        self.iterators.append(iterator := f".iterator{len(self.iterators)}")
        start = _set(iterator, ast.Call(_constant(iter), [source], []))
        take = _set(ITEM, ast.Call(_constant(next), [_read(iterator)], []))
        stop = ast.ExceptHandler(_constant(StopIteration), None, [ast.Break()])
        advance = _unless_resuming(ast.Try([take], [stop], [ast.Assign(targets, _read(ITEM))], []))
        return [_unless_resuming(start), ast.While(_constant(True), [advance, *body], [])]


def _placed(made: ast.stmt, original: ast.stmt) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(made, original))
