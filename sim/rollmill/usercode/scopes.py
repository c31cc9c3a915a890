"""Python's rules for which names belong to a function, for all that reads users' code."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

# The name that each kind of node gives a value to, or takes it from. It may have none.
_BINDERS: dict[type[ast.AST], Callable[[Any], str | None]] = {
    ast.Name: lambda node: None if isinstance(node.ctx, ast.Load) else node.id,
    ast.alias: lambda node: node.asname or node.name.partition(".")[0],
    ast.MatchMapping: lambda node: node.rest,
    **dict.fromkeys(
        (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler),
        lambda node: node.name,
    ),
    **dict.fromkeys((ast.MatchAs, ast.MatchStar), lambda node: node.name),
}


def bound_by(node: ast.AST) -> str | None:
    binder = _BINDERS.get(type(node))
    return binder(node) if binder else None


def parameters_of(function: Definition) -> list[str]:
    given = function.args
    every = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
    return [parameter.arg for parameter in every if parameter]


def body_of(function: Definition) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function)]
    return function.body


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk nodes, leaving out the insides of functions and classes, and comprehensions' targets."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from in_scope([node.iter, *node.ifs])
        elif not isinstance(node, Definition | ast.AsyncFunctionDef | ast.ClassDef):
            yield from in_scope(ast.iter_child_nodes(node))


def declared(function: Definition, how: type[ast.Global | ast.Nonlocal]) -> set[str]:
    nodes = in_scope(body_of(function))
    return {name for node in nodes if isinstance(node, how) for name in node.names}


def bindings(function: Definition) -> Counter[str]:
    """Count the places where each of a function's own names is given a value.

    An inner function that declares one `nonlocal` counts as a place.

    >>> bindings(ast.parse("def f(a): b = a; b += sum(c for c in a)").body[0])
    Counter({'b': 2, 'a': 1})
    """
    bound, outer = Counter(parameters_of(function)), set()
    for node in in_scope(body_of(function)):
        if name := bound_by(node):
            bound[name] += 1
        elif isinstance(node, ast.Global | ast.Nonlocal):
            outer.update(node.names)
    for node in ast.walk(function):
        if isinstance(node, ast.Nonlocal):
            bound.update([name for name in node.names if name in bound])
    return Counter({name: times for name, times in bound.items() if name not in outer})


def is_generator(function: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in in_scope(body_of(function)))
