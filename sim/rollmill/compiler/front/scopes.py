"""Variables: which frame a name belongs to, and what it holds."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.context import RAISES, Context, Frame
from rollmill.compiler.front.inference import Variable, members_of
from rollmill.compiler.front.types import UNBOUND, Value, known
from rollmill.usercode.fingerprint import builtins_of, closure_of
from rollmill.usercode.sources import Definition


def read(t: Context, name: str) -> Value:
    variable = _variable(t.frame, name)
    if variable is None:
        function = t.frame.function
        outer = (closure_of(function),) if name in function.__code__.co_freevars else ()
        for scope in outer or (function.__globals__, builtins_of(function)):
            if name in scope:
                return known(scope[name])
        t.bail(RAISES)
    value = t.variables.get(variable)
    if value is None:
        t.inferred.learnt |= variable not in t.inferred.wanted
        t.inferred.wanted.add(variable)
        t.bail(f"reads {name}, which is not set or cannot be kept")
    if UNBOUND.type in members_of(value.type):
        value = spread(t, lambda each: t.bail(RAISES) if each == UNBOUND else each, value)
    return value


def write(t: Context, name: str, value: Value) -> None:
    variable = _variable(t.frame, name)
    if variable is None:
        t.bail(f"changes {name}, which is not its own variable")
    t.variables[variable] = value


def forget(t: Context, frame: Frame) -> None:
    t.variables = {name: value for name, value in t.variables.items() if name[0] != frame.key}


def _variable(frame: Frame | None, name: str) -> Variable | None:
    while frame and name not in frame.names:
        if name in _declared(frame.node, ast.Global):
            return None
        frame = frame.enclosing
    return (frame.key, name) if frame else None


@lru_cache(maxsize=1024)
def locals_of(definition: Definition) -> frozenset[str]:
    names = {node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)}
    for node in nodes_in(definition):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.alias(name, None):
                names.add(name.partition(".")[0])
            case ast.alias(_, str(name)):
                names.add(name)
            case _ if isinstance(getattr(node, "name", None), str):
                names.add(node.name)  # type: ignore[attr-defined]
    return frozenset(
        names - _declared(definition, ast.Global) - _declared(definition, ast.Nonlocal)
    )


@lru_cache(maxsize=1024)
def is_generator(definition: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes_in(definition))


@lru_cache(maxsize=4096)
def _declared(scope: ast.AST, how: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in nodes_in(scope) if isinstance(node, how) for name in node.names}


def nodes_in(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield a scope's nodes, without its functions' insides or its comprehensions' targets."""
    for node in ast.iter_child_nodes(scope):
        if not (isinstance(scope, ast.comprehension) and node is scope.target):
            yield node
            if not isinstance(node, Definition | ast.ClassDef):
                yield from nodes_in(node)
