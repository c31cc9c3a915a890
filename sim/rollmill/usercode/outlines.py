"""A function's code as text that changes only when its meaning may.

Comments, docstrings, annotations and layout are left out, as is all that differs between versions
of Python. So `def f(x: int): return (x)  # same` and `def f(x): return x` have one outline.
"""

import ast
import copy
from collections.abc import Set
from enum import Enum
from functools import lru_cache

from rollmill.usercode.sources import Definition

_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}
DEBUGGING_CALLS = {"print", "breakpoint"}


@lru_cache(maxsize=1024)
def outline(definition: Definition) -> str:
    return _dump([definition.args, definition.body])


@lru_cache(maxsize=1024)
def types_in(definition: ast.AST) -> frozenset[type]:
    """Return what its literals and operators can make. `ast.operator` is one that sets have too."""
    found: set[type] = set()
    nodes = list(ast.walk(definition))
    docstrings = {node.value for node in nodes if _is_docstring(node)}  # type: ignore[attr-defined]
    for node in nodes:
        match node:
            case ast.Constant() if node in docstrings:
                pass
            case ast.Constant(value):
                found.add(type(value))
            case ast.JoinedStr():
                found.add(str)
            case ast.Div() | ast.Pow():
                found.add(float)
            case ast.Set() | ast.SetComp():
                found.add(set)
            case ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Sub():
                found.add(ast.operator)
    return frozenset(found)


def may_make_sets_of_text(types: Set[type], names: Set[str]) -> bool:
    """Judge code by its types and names. Such a set has another order in each Python process."""
    has_sets = types & {set, frozenset} or names & {"set", "frozenset"}
    # The keys of a dict make a set with `&`, `|` or `-`.
    has_views = names & {"keys", "items"} and ast.operator in types
    has_text = types & {str, bytes, Enum} or names & {"str", "chr", "repr", "string"}
    return bool((has_sets or has_views) and has_text)


@lru_cache(maxsize=1024)
def without_debugging(definition: Definition) -> Definition:
    """Return a copy that lacks each `print` or `breakpoint`, and any `if` that held only those."""
    stripped = copy.deepcopy(definition)
    for node in reversed(list(ast.walk(stripped))):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(statements := getattr(node, field, None), list):
                statements[:] = [each for each in statements if not _is_debugging(each)]
    return stripped


def _is_debugging(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in DEBUGGING_CALLS
        case ast.If(_, [], []):
            return True
    return False


def _dump(node: object) -> str:
    if isinstance(node, list):
        kept = (each for each in node if not _is_docstring(each))
        return f"[{','.join(map(_dump, kept))}]"
    if isinstance(node, ast.Constant):
        return hex(node.value) if type(node.value) is int else ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = (
        f"{name}={_dump(value)}"
        for name, value in ast.iter_fields(node)
        if name not in _IGNORED_FIELDS and value not in (None, [])
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
