"""`try`, `raise` and `with`.

Calls are inlined, so an exception that is caught is only a jump: in
`try: card = deck.pop()` / `except IndexError: ...`, the test for an empty deck branches straight to
the handler. An exception that nothing catches, or whose class is not known for sure, bails out.
"""

import ast
import contextlib
from collections.abc import Callable, Sequence
from functools import partial

from rollmill.compiler.front import scopes
from rollmill.compiler.front.branches import follow, merge, spread
from rollmill.compiler.front.context import RAISES, Context, Edge, Handler, UnreachableError
from rollmill.compiler.front.methods import call_special
from rollmill.compiler.front.types import NONE, Instance, Value, known


def raise_exception(t: Context, node: ast.Raise) -> None:
    """In a prelude, `raise` always bails out. It has `throw` for what Python itself would raise."""
    if not t.frame.is_own:
        t.bail("needs a case that is not compiled")
    if t.handler is None or node.exc is None:
        t.bail(RAISES)
    raised = t.evaluate(node.exc)
    if raised.is_known and isinstance(raised.constant, type):
        raised = t.call(raised)
    if node.cause:
        t.evaluate(node.cause)

    def throw(each: Value) -> None:
        if not (isinstance(each.type, Instance) and issubclass(each.type.cls, Exception)):
            t.bail(RAISES)
        t.throw(each.type.cls, each)

    spread(t, throw, raised)


def try_statement(t: Context, node: ast.Try) -> None:
    if node.finalbody:
        body = partial(_catching, t, node.body, node.handlers, node.orelse)
        _with_finally(t, node, body, lambda: t.execute(node.finalbody))
    else:
        _catching(t, node.body, node.handlers, node.orelse)


def _catching(
    t: Context,
    body: Sequence[ast.stmt],
    clauses: Sequence[ast.ExceptHandler],
    otherwise: Sequence[ast.stmt],
) -> None:
    handler = Handler(t.generators)
    with t.changed(handler=handler):
        ends = t.attempt(lambda: t.execute(body))
    ends = follow(t, ends, lambda: t.execute(otherwise))
    caught: list[list[Edge]] = [[] for _ in clauses]

    def route(cls: type[BaseException], edge: Edge) -> None:
        t.resume(edge)
        for clause, edges in zip(clauses, caught, strict=True):
            if clause.type is None or _matches(t, cls, t.evaluate(clause.type)):
                # If Python made the exception, the name is left unset, and reading it bails out.
                if clause.name:
                    scopes.delete(t, clause.name, must_be_set=False)
                if clause.name and edge.value != NONE:
                    scopes.write(t, clause.name, edge.value)
                edges.append(t.leave())
                raise UnreachableError
        t.throw(cls, edge.value)

    def handle(clause: ast.ExceptHandler) -> None:
        t.execute(clause.body)
        if clause.name:
            scopes.delete(t, clause.name, must_be_set=False)

    for cls, edge in handler.thrown:
        t.attempt(partial(route, cls, edge))
    for clause, edges in zip(clauses, caught, strict=True):
        ends += follow(t, edges, partial(handle, clause))
    merge(t, ends)


def _matches(t: Context, cls: type, wanted: Value) -> bool:
    options = wanted.constant if wanted.is_known else None
    options = options if type(options) is tuple else (options,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in options):
        t.refuse("catches a", wanted)
    return any(each in cls.__mro__ for each in options)


def _with_finally(
    t: Context, node: ast.stmt, body: Callable[[], None], finish: Callable[[], object]
) -> None:
    """Write `finish` on each way out of `body`. An exception that leaves `body` bails out."""
    if scopes.yields_in(node):
        t.bail("yields inside `with` or `finally`")
    frame = t.frame
    returns, breaks, continues = list[Edge](), list[Edge](), list[Edge]()
    outer_returns, frame.returns = frame.returns, returns
    frame.loops.append((breaks, continues))
    with t.changed(handler=None):
        ends = t.attempt(body)
    frame.returns = outer_returns
    frame.loops.pop()

    def finished(edges: list[Edge]) -> list[Edge]:
        def write() -> Value:
            value = merge(t, edges)
            finish()
            return value

        return t.attempt(write)

    frame.returns.extend(finished(returns))
    for own, outer in zip(
        (breaks, continues), frame.loops[-1] if frame.loops else (), strict=False
    ):
        outer.extend(finished(own))
    merge(t, finished(ends))


def with_statement(t: Context, node: ast.With) -> None:
    first, *rest = node.items
    body: list[ast.stmt] = (
        [ast.copy_location(ast.With(rest, node.body), node)] if rest else node.body
    )
    call = first.context_expr
    if isinstance(call, ast.Call) and _is_suppress(t, call.func) and not first.optional_vars:
        clause = ast.ExceptHandler(ast.Tuple(call.args), None, [])
        return _catching(t, body, [clause], [])

    def write(manager: Value) -> None:
        entered = call_special(t, manager, "__enter__") or t.refuse("enters a", manager)
        if first.optional_vars:
            t.assign(first.optional_vars, entered)

        def leave() -> Value:
            return call_special(t, manager, "__exit__", NONE, NONE, NONE) or t.bail(RAISES)

        _with_finally(t, node, lambda: t.execute(body), leave)

    spread(t, write, t.evaluate(call))
    return None


def _is_suppress(t: Context, callee: ast.expr) -> bool:
    is_named = ast.unparse(callee) in ("suppress", "contextlib.suppress")
    return is_named and t.evaluate(callee) == known(contextlib.suppress)
