"""Building and searching syntax trees, and renaming the names in them."""

import ast
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from rollmill.usercode.scopes import Definition, bindings, body_of, in_scope

_Part = TypeVar("_Part")
Tree = TypeVar("Tree", bound=ast.AST)
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

# Names that no user can type stand for the solver's own objects and for built-in functions.
CHANCE = "$chance"


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(load(name), list(arguments), [])


def method(name: str, attribute: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(load(name), attribute, ast.Load()), list(arguments), [])


def assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([store(name)], value, lineno=0)


def signature_of(*names: str) -> ast.arguments:
    return ast.arguments([], list(map(ast.arg, names)), None, [], [], None, [])


def copied(tree: _Part) -> _Part:
    """Copy a tree several times faster than `deepcopy` does."""
    return replaced(tree, lambda _: None)


def replaced(tree: _Part, replacement: Callable[[ast.AST], ast.AST | None]) -> _Part:
    """Copy a tree, but for the parts that `replacement` gives a node for."""
    if isinstance(tree, list):
        return [replaced(part, replacement) for part in tree]  # type: ignore[return-value]
    if not isinstance(tree, ast.AST) or not tree._fields:
        return tree
    if (twin := replacement(tree)) is None:
        twin = ast.AST.__new__(type(tree))
        vars(twin).update({field: replaced(x, replacement) for field, x in vars(tree).items()})
    return twin  # type: ignore[return-value]


def substituted(tree: _Part, values: Mapping[str, ast.expr]) -> _Part:
    """Copy a tree, with these values in place of names that it never binds."""
    return replaced(tree, lambda x: copied(values.get(x.id)) if type(x) is ast.Name else None)


def called(node: ast.AST) -> str | None:
    """Return what a call names, as `$sum` or `$chance.die`."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name
        case ast.Call(func=ast.Attribute(value=ast.Name(id="$chance"), attr=attribute)):
            return f"{CHANCE}.{attribute}"
    return None


def names_in(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def counters_of(function: Definition) -> set[str]:
    """Find the names that are only set to a written number, and added to."""
    harmless: Counter[str] = Counter()
    for node in in_scope(body_of(function)):
        match node:
            case ast.AugAssign(target=ast.Name(id=name), op=ast.Add() | ast.Sub()):
                harmless[name] += 1
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    for each, part in paired(target, value):
                        match each, part:
                            case ast.Name(id=name), ast.Constant(value=int() | float()):
                                harmless[name] += 1
    return {name for name, times in bindings(function).items() if harmless[name] == times}


def paired(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """Split `a, b = x, y` into its pairs."""
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        starred = any(isinstance(part, ast.Starred) for part in (*target.elts, *value.elts))
        if len(target.elts) == len(value.elts) and not starred:
            return list(zip(target.elts, value.elts, strict=True))
    return [(target, value)]


class Renamer(ast.NodeTransformer):
    """Renames each name that the tree itself does not bind."""

    def __init__(self, rename: Callable[[str], str]) -> None:
        self.rename = rename
        self.inner: frozenset[str] = frozenset()

    def name(self, name: str) -> str:
        return name if name in self.inner else self.rename(name)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        node.id = self.name(node.id)
        return node

    def visit_Nonlocal(self, node: ast.Nonlocal) -> list[ast.stmt]:
        # A step's variables are globals to the code that runs it.
        parts = [
            ast.Nonlocal([name]) if self.name(name) == name else ast.Global([self.name(name)])
            for name in node.names
        ]
        return [ast.copy_location(part, node) for part in parts]

    def _capture(self, node: ast.MatchAs | ast.MatchStar | ast.ExceptHandler) -> ast.AST:
        node.name = node.name and self.name(node.name)
        return self.generic_visit(node)

    def _function(self, node: Definition) -> ast.AST:
        node.args = self.visit(node.args)
        outer, self.inner = self.inner, self.inner | bindings(node).keys()
        if isinstance(node, ast.Lambda):
            node.body = self.visit(node.body)
        else:
            self.generic_visit(holder := ast.Module(node.body, []))
            node.body = holder.body
        self.inner = outer
        if isinstance(node, ast.FunctionDef):
            node.name = self.name(node.name)
        return node

    def _comprehension(self, node: Comprehension) -> ast.AST:
        first = node.generators[0]
        source, first.iter = self.visit(first.iter), ast.Constant(None)
        own = names_in(*(part.target for part in node.generators))
        outer, self.inner = self.inner, self.inner | own
        self.generic_visit(node)
        self.inner, first.iter = outer, source
        return node

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, Definition):
            return self._function(node)
        if isinstance(node, Comprehension):
            return self._comprehension(node)
        if isinstance(node, ast.MatchAs | ast.MatchStar | ast.ExceptHandler):
            return self._capture(node)
        return super().visit(node)


def renamed(statements: list[Tree], names: Mapping[str, str]) -> list[Tree]:
    holder = ast.Module(copied(statements), [])  # type: ignore[arg-type]
    Renamer(lambda name: names.get(name, name)).generic_visit(holder)
    return holder.body  # type: ignore[return-value]
