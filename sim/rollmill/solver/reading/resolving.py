"""Finding what a function's outside names stand for, and refusing what cannot be followed."""

import ast
import builtins
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from rollmill.solver.limits import Obstacle
from rollmill.solver.objects import OUTLASTS
from rollmill.solver.reading.syntax import CHANCE, Renamer, call, copied, load
from rollmill.usercode.scopes import Definition, bindings, body_of, in_scope, parameters_of

_REFUSED: dict[type[ast.AST], str] = {
    ast.TryStar: "except*",
    ast.With: "with",
    ast.ClassDef: "class inside a function",
    ast.AsyncFunctionDef: "async",
    ast.Import: "import in an inner block",
    ast.ImportFrom: "import in an inner block",
}
# The special attributes that give nothing away about the copies.
_OPEN = ("__init__", "__post_init__", "__getitem__", "__contains__")
_LEAVING = (ast.Return, ast.Break, ast.Continue)


def resolved(
    tree: Definition, function: FunctionType, name: str, constant: Callable[[Any], str]
) -> ast.FunctionDef:
    """Return the function as `name`, without defaults, its outside names given by `constant`."""
    tree = copied(tree)
    signature, body = tree.args, body_of(tree)
    signature.defaults, signature.kw_defaults = [], [None] * len(signature.kwonlyargs)
    definition = ast.FunctionDef(name, signature, body, [], None, None, lineno=tree.lineno)
    resolver = _Resolver(function, definition, constant)
    definition.body = [each for each in body if not resolver.takes_import(each)] or [ast.Pass()]
    if any(isinstance(node, ast.Nonlocal) for node in in_scope(body)):
        raise Obstacle(OUTLASTS)
    if any(isinstance(node, ast.Global) for node in ast.walk(definition)):
        raise Obstacle(f"it uses global, in {function.__name__}")
    resolver.visit(definition)
    return definition


class _Resolver(Renamer):
    def __init__(
        self, function: FunctionType, definition: ast.FunctionDef, constant: Callable[[Any], str]
    ) -> None:
        super().__init__(self._constant_for)
        self.function, self.definition, self.constant = function, definition, constant
        supplied = function.__globals__.get("__builtins__", builtins)
        self.builtins = vars(supplied) if isinstance(supplied, ModuleType) else supplied
        self.cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        self.imported: dict[str, Any] = {}

    def takes_import(self, statement: ast.stmt) -> bool:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return False
        fetch, scope = self.builtins["__import__"], self.function.__globals__
        for alias in statement.names:
            first, *rest = alias.name.split(".")
            if isinstance(statement, ast.ImportFrom):
                module = fetch(statement.module or "", scope, None, (first,), statement.level)
                value = getattr(module, first)
            else:
                value = fetch(alias.name, scope, None, (), 0)
                for part in rest if alias.asname else ():
                    value = getattr(value, part)
            name = alias.asname or first
            if bindings(self.definition)[name] > 1 or self.imported.get(name, value) is not value:
                raise Obstacle(f"{name} is both imported and assigned")
            self.imported[name] = value
        return True

    def _value_of(self, name: str) -> Any:
        if name in self.cells:
            return self.cells[name].cell_contents
        for names in (self.imported, self.function.__globals__, self.builtins):
            if name in names:
                return names[name]
        raise Obstacle(f"{name} is not defined")

    def _constant_for(self, name: str) -> str:
        return (
            name if name in (self.definition.name, CHANCE) else self.constant(self._value_of(name))
        )

    def _is_built_in(self, name: str) -> bool:
        return name not in self.inner and self._value_of(name) is getattr(builtins, name)

    def _is_stream(self, option: ast.keyword) -> bool:
        match option:
            case ast.keyword("file", ast.Attribute(owner, "stdout" | "stderr")):
                return self._module(owner) is sys
            case ast.keyword("file" | None):
                raise Obstacle(f"it prints to a file, on line {option.lineno}")
        return False

    def _module(self, node: ast.expr) -> ModuleType | None:
        found = None
        if isinstance(node, ast.Name) and node.id not in self.inner | {CHANCE}:
            found = self._value_of(node.id)
        elif isinstance(node, ast.Attribute) and (module := self._module(node.value)):
            found = getattr(module, node.attr, None)
        return found if isinstance(found, ModuleType) else None

    def visit(self, node: ast.AST) -> Any:
        """A statement that cannot be followed is an obstacle only if a trial reaches it."""
        if not isinstance(node, ast.stmt) or node is self.definition:
            return self._resolved(node)
        inner = self.inner
        try:
            return self._resolved(node)
        except Obstacle as obstacle:
            # These count wherever they stand.
            if any(isinstance(x, ast.Yield | ast.YieldFrom | ast.Nonlocal) for x in ast.walk(node)):
                raise
            self.inner = inner
            refusal = ast.Raise(call("$Obstacle", ast.Constant(str(obstacle))))
            return ast.copy_location(refusal, node)

    def _resolved(self, node: ast.AST) -> Any:
        if type(node) in _REFUSED:
            raise Obstacle(f"it uses {_REFUSED[type(node)]}, on line {vars(node)['lineno']}")
        match node:
            case ast.FunctionDef(decorator_list=[_, *_]):
                raise Obstacle(f"an inner function has a decorator, on line {node.lineno}")
            case ast.Try(finalbody=last) if any(isinstance(x, _LEAVING) for x in in_scope(last)):
                raise Obstacle(f"it leaves a finally block, on line {node.lineno}")
            case ast.MatchMapping(rest=str()):
                raise Obstacle(f"it uses ** in a pattern, on line {node.lineno}")
            case ast.Compare(ops=[_, _, *_] as tests) if {ast.Is, ast.IsNot} & {*map(type, tests)}:
                raise Obstacle(f"it chains `is`, on line {node.lineno}")
            case ast.Call(func=ast.Name("print")) if self._is_built_in("print"):
                node.keywords = [each for each in node.keywords if not self._is_stream(each)]
            case ast.FunctionDef():
                node.returns = None
            case ast.arg():
                node.annotation = None
            case ast.AnnAssign(target=target, value=value):
                plain = ast.Assign([target], value, lineno=0) if value else ast.Pass()
                node = ast.copy_location(plain, node)
            case ast.Nonlocal(names=names) if not self.inner.issuperset(names):
                raise Obstacle(OUTLASTS)
            case ast.Call(func=ast.Name(id="super"), args=[]) if "__class__" in self.cells:
                node.args = [load("__class__"), load(parameters_of(self.definition)[0])]
            case ast.Attribute(attr=name) if name.startswith("__") and name not in _OPEN:
                raise Obstacle(f"it uses {name}, on line {node.lineno}")
            case ast.Attribute(value=owner, attr=name) if module := self._module(owner):
                if not isinstance(node.ctx, ast.Load):
                    raise Obstacle(OUTLASTS)
                return ast.copy_location(load(self.constant(getattr(module, name))), node)
        return super().visit(node)
