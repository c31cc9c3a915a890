"""Building and searching syntax trees, and Python's rules for the scope of a name."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

_Part = TypeVar("_Part")
Tree = TypeVar("Tree", bound=ast.AST)
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Function: TypeAlias = ast.FunctionDef | ast.Lambda

# Names that no user can type stand for the solver's own objects and for built-in functions.
CHANCE = "$chance"
# Methods of lists, sets, dicts, text and decks.
CHANGING_METHODS = {"append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse"}
CHANGING_METHODS |= {"add", "discard", "update", "setdefault", "popitem", "subtract"}
CHANGING_METHODS |= {"draw", "put_back", "only_hand"}
READING_METHODS = {"count", "index", "get", "keys", "values", "items", "copy", "most_common"}
READING_METHODS |= {"total", "issubset", "issuperset", "isdisjoint", "union", "intersection"}
READING_METHODS |= {"difference", "join", "startswith", "endswith", "lower", "upper", "split"}
READING_METHODS |= {"strip", "format", "bit_count", "elements"}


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
    if isinstance(tree, list):
        return [copied(part) for part in tree]  # type: ignore[return-value]
    if not isinstance(tree, ast.AST) or not tree._fields:
        return tree
    twin = ast.AST.__new__(type(tree))
    vars(twin).update({field: copied(part) for field, part in vars(tree).items()})
    return twin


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


def parameters_of(function: Function) -> list[str]:
    given = function.args
    every = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
    return [parameter.arg for parameter in every if parameter]


def body_of(function: Function) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function)]
    return function.body


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk statements, leaving out inner functions' bodies and comprehensions' own names."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from in_scope([node.iter, *node.ifs])
        elif not isinstance(node, Function):
            yield from in_scope(ast.iter_child_nodes(node))


def bindings(function: Function) -> Counter[str]:
    """Count the places where each of a function's own names is given a value."""
    bound, outer = Counter(parameters_of(function)), set()
    for node in in_scope(body_of(function)):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.FunctionDef(name=name):
                bound[name] += 1
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                bound[name] += 1
            case ast.ExceptHandler(name=str(name)):
                bound[name] += 1
            case ast.Nonlocal(names=names) | ast.Global(names=names):
                outer.update(names)
    for node in ast.walk(function):
        if isinstance(node, ast.Nonlocal):
            bound.update(name for name in node.names if name in bound)
    return Counter({name: times for name, times in bound.items() if name not in outer})


def counters_of(function: Function) -> set[str]:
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

    def _function(self, node: Function) -> ast.AST:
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
        if isinstance(node, Function):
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
