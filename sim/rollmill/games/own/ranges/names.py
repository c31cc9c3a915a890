"""Which names of a file the range analysis may follow, judged by every place that uses them.

It follows assignments but not aliases. So a list or a dict is followed only under a name that is
never used in a way that could change it or hand it on, anywhere in the file.
"""

import ast
from functools import lru_cache
from typing import NamedTuple

_READING_FUNCTIONS = {"len", "sum", "min", "max", "sorted", "list", "tuple", "enumerate", "zip"}
_READING_DRAWS = {"choice", "choices", "shuffled", "sample", "deck", "decide"}
# None of these can put a new item in.
_HARMLESS_METHODS = {"get", "items", "keys", "values", "count", "index", "pop", "remove", "sort"}


class NameUses(NamedTuple):
    # Names that are assigned out of sight: through `global`, `nonlocal` or `:=`.
    rebound: frozenset[str]
    # Names whose container could be changed. Returning one does no harm only if it is a local.
    exposed: frozenset[str]
    returned: frozenset[str]


@lru_cache(maxsize=64)
def name_uses(text: str) -> NameUses:
    rebound: set[str] = set()
    exposed: set[str] = set()
    returned: set[str] = set()
    tree = ast.parse(text)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node, parent in parents.items():
        if isinstance(node, ast.Global | ast.Nonlocal):
            rebound.update(node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            rebound.add(node.attr)
        elif not isinstance(node, ast.Name):
            continue
        elif isinstance(parent, ast.NamedExpr) and node is parent.target:
            rebound.add(node.id)
        elif isinstance(parent, ast.Return):
            returned.add(node.id)
        elif not _only_reads(node, parent, parents.get(parent)):
            exposed.add(node.id)
    return NameUses(frozenset(rebound), frozenset(exposed), frozenset(returned))


def _only_reads(name: ast.Name, parent: ast.AST, outer: ast.AST | None) -> bool:
    match parent:
        case ast.Assign(targets, value) if name in targets:
            # Two names for one list could each hide the other's changes.
            return len(targets) == 1 and not isinstance(value, ast.Name | ast.Attribute)
        case ast.AugAssign():
            return name is parent.value
        case ast.Subscript():
            return isinstance(parent.ctx, ast.Load) or name is parent.slice
        case ast.Attribute(attr=method):
            return method in _HARMLESS_METHODS
        case ast.Call(ast.Name(function)):
            return function in _READING_FUNCTIONS
        case ast.Call(ast.Attribute(attr=method)):
            return method in _READING_DRAWS
        case ast.keyword() if isinstance(outer, ast.Call):
            return _only_reads(name, outer, None)
    is_read = isinstance(parent, ast.For | ast.comprehension | ast.Compare | ast.BinOp | ast.If)
    return is_read or not isinstance(name.ctx, ast.Load)
