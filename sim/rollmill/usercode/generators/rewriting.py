"""Writing a script's commonest draws as the calls to `chance` that the solver has short cuts for.

Each rewriting keeps the chances of all results, though not which words give them. So it is for
exact answers only, and trials are played from the code as it was written.

    random.randint(1, 6)             chance.die(6)
    random.random() < p              chance.coin(min(1, max(0, p)))
    cards = list(DECK)               cards = list(DECK)
    random.shuffle(cards)            cards = chance.shuffled(cards)
"""

import ast
import copy
import inspect
from collections import Counter
from types import FunctionType, ModuleType
from typing import Any

from rollmill.usercode.current import borrowed, current
from rollmill.usercode.fingerprint import builtins_of, closure_of
from rollmill.usercode.generators import numpy_generator, numpy_module, random_module
from rollmill.usercode.scopes import Definition, body_of, bound_by, in_scope, is_generator
from rollmill.usercode.sources import definition_of

_UNIT_DRAWS = (random_module.random, numpy_generator.random, numpy_module.rand)
_SHUFFLES = (random_module.shuffle, numpy_generator.shuffle)
_MAKERS = (random_module.Random, numpy_module.default_rng, numpy_module.RandomState)
_IS_BELOW = {ast.Lt: True, ast.LtE: True, ast.Gt: False, ast.GtE: False}
# These methods of a list let nothing else get hold of it.
_KEEP_TO_THEMSELVES = ("append", "extend", "insert", "remove", "pop")


def in_terms_of_chance(tree: Definition, function: FunctionType, chance: str) -> Definition:
    """Return a copy of a function's tree that draws from the variable named `chance`."""
    rewritten: Definition = _GeneratorRewriter(tree, function, chance).visit(copy.deepcopy(tree))
    return ast.fix_missing_locations(rewritten)


class _GeneratorRewriter(ast.NodeTransformer):
    def __init__(
        self,
        tree: Definition,
        function: FunctionType,
        chance: str,
        callers: tuple[object, ...] = (),
    ) -> None:
        self._chance, self._function, self._callers = chance, function, (*callers, function)
        self._bound = _bindings(tree)
        inner = (
            node for node in ast.walk(tree) if isinstance(node, Definition) and node is not tree
        )
        # The names that an inner function could pass on unseen.
        self._shared = {getattr(node, "id", None) for each in inner for node in ast.walk(each)}
        self._outside = builtins_of(function) | function.__globals__ | closure_of(function)
        # Variables that are given a module or a generator once, and nothing else.
        self._generators: dict[str, object] = {}

    def visit(self, node: ast.AST) -> Any:
        node = self.generic_visit(self._with_shuffles(node))
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(maker, [] | [ast.Constant()], [])) if (
                self._bound[name] == 1 and self._is_one_of(maker, _MAKERS)
            ):
                self._generators[name] = self._value(maker)()
                return ast.copy_location(ast.Pass(), node)
            case ast.Name(name, ast.Load()) if name in self._generators:
                return ast.copy_location(self._named(self._generators[name]), node)
            case ast.Compare(left, [sign], [right]) if type(sign) in _IS_BELOW:
                return ast.copy_location(self._toss(left, sign, right) or node, node)
            case ast.Call(callee, arguments, keywords):
                return ast.copy_location(self._draw(callee, arguments, keywords) or node, node)
        return node

    def _toss(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> ast.expr | None:
        is_below = _IS_BELOW[type(sign)]
        for drawn, edge, means_below in ((left, right, is_below), (right, left, not is_below)):
            if (ends := self._ends_of_uniform(drawn)) is not None:
                low, high = ends
                if (low, high) != (0, 1):
                    above_low = ast.BinOp(edge, ast.Sub(), ast.Constant(low))
                    edge = ast.BinOp(above_low, ast.Div(), ast.Constant(high - low))
                at_least_0 = ast.Call(self._named(max), [ast.Constant(0), edge], [])
                coin = self._call(
                    "coin", ast.Call(self._named(min), [ast.Constant(1), at_least_0], [])
                )
                return coin if means_below else ast.UnaryOp(ast.Not(), coin)
        return None

    def _ends_of_uniform(self, node: ast.expr) -> tuple[float, float] | None:
        match node:
            case ast.Call(callee, [], []) if self._is_one_of(
                callee, (*_UNIT_DRAWS, numpy_generator.uniform)
            ):
                return 0, 1
            case ast.Call(callee, [ast.Constant(int(low)), ast.Constant(int(high))], []) if (
                low < high
                and self._is_one_of(callee, (random_module.uniform, numpy_generator.uniform))
            ):
                return low, high
        return None

    def _draw(
        self, callee: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> ast.expr | None:
        function = self._value(callee)
        if function is current:
            return ast.Name(self._chance, ast.Load())
        if function is borrowed:
            # Like a continuous draw, it leaves no exact answer, but only if it is reached.
            return self._call("uniform")
        if any(isinstance(each, ast.Starred) for each in arguments):
            return None
        match arguments, keywords:
            case [ast.Constant(int(low)), high], [] if function is random_module.randint:
                return self._die_from(low, high, 1)
            case [ast.Constant(int(low)), high], [] if function is random_module.randrange:
                return self._die_from(low, high, 0)
            case [high], [] if function is random_module.randrange:
                return self._die_from(0, high, 0)
            case [items], [] if function is random_module.choice:
                return self._call("choice", items)
            case ([items, k], []) | ([items], [ast.keyword("k", k)]) if (
                function is random_module.sample
            ):
                return self._call("sample", items, k)
        return None

    def _die_from(self, low: int, high: ast.expr, extra: int) -> ast.expr:
        """Draw from `low` up to `high`, which is included if `extra` is 1."""
        return _plus(self._call("die", _plus(high, extra - low)), low - 1)

    def _with_shuffles(self, node: ast.AST) -> ast.AST:
        for field in ("body", "orelse"):
            block = getattr(node, field, None)
            for at, statement in enumerate(block if isinstance(block, list) else ()):
                match statement:
                    case ast.Expr(ast.Call(callee, [ast.Name(name) as cards], [])) if (
                        self._is_one_of(callee, _SHUFFLES) and self._is_sole_owner(name, block[:at])  # type: ignore[index]
                    ):
                        target, order = ast.Name(name, ast.Store()), self._call("shuffled", cards)
                        block[at] = ast.copy_location(ast.Assign([target], order), statement)  # type: ignore[index]
        return node

    def _is_sole_owner(self, name: str, before: list[ast.stmt]) -> bool:
        """Tell whether statements leave a new list in a variable, and no other way to reach it."""
        if name in self._shared:
            return False
        for statement in reversed(before):
            match statement:
                case ast.Assign([ast.Name(assigned)], value) if assigned == name:
                    return self._is_new_list(value)
            nodes = list(ast.walk(statement))
            called = (node.func for node in nodes if isinstance(node, ast.Call))
            harmless = {
                each.value
                for each in called
                if isinstance(each, ast.Attribute) and each.attr in _KEEP_TO_THEMSELVES
            }
            harmless |= {node.target for node in nodes if isinstance(node, ast.AugAssign)}
            if any(getattr(node, "id", None) == name and node not in harmless for node in nodes):
                return False
        return False

    def _is_new_list(self, node: ast.expr) -> bool:
        match node:
            case ast.List() | ast.ListComp():
                return True
            case ast.BinOp(left, ast.Add() | ast.Mult(), right):
                return any(self._is_new_list(each) for each in (left, right))
            case ast.Call(ast.Attribute(source, "copy"), [], []) | ast.Subscript(
                source, ast.Slice()
            ):
                return type(self._value(source)) is list
            case ast.Call(callee) if self._is_one_of(callee, (list, sorted)):
                return True
            case ast.Call(callee) if type(helper := self._value(callee)) is FunctionType:
                return helper not in self._callers and _returns_new_list(helper, self._callers)
        return False

    def _is_one_of(self, node: ast.expr, functions: tuple[object, ...]) -> bool:
        return any(self._value(node) is each for each in functions)

    def _value(self, node: ast.expr) -> Any:
        """Return what a name outside the function, or a module's attribute, stands for."""
        match node:
            case ast.Name(name) if name in self._generators:
                return self._generators[name]
            case ast.Name(name) if name not in self._bound:
                return self._outside.get(name)
            case ast.Attribute(owner, name) if isinstance(module := self._value(owner), ModuleType):
                return inspect.getattr_static(module, name, None)
        return None

    def _named(self, value: Any) -> ast.expr:
        """Give the copy's module a name for a value, which none of the user's can be."""
        name = f"<{value.__name__}>"
        self._outside[name] = self._function.__globals__[name] = value
        return ast.Name(name, ast.Load())

    def _call(self, draw: str, *arguments: ast.expr) -> ast.expr:
        method = ast.Attribute(ast.Name(self._chance, ast.Load()), draw, ast.Load())
        return ast.Call(method, list(arguments), [])


def _returns_new_list(helper: FunctionType, callers: tuple[object, ...]) -> bool:
    if (tree := definition_of(helper)) is None or is_generator(tree):
        return False
    *before, last = body_of(tree)
    if any(isinstance(node, ast.Return) for node in in_scope(before)):
        return False
    reader = _GeneratorRewriter(tree, helper, "", callers)
    match last:
        case ast.Return(ast.Name(name)):
            return reader._is_sole_owner(name, before)
        case ast.Return(ast.expr() as value):
            return reader._is_new_list(value)
    return False


def _plus(node: ast.expr, number: int) -> ast.expr:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return ast.Constant(node.value + number)
    return ast.BinOp(node, ast.Add(), ast.Constant(number)) if number else node


def _bindings(tree: Definition) -> Counter[str]:
    """Count the places that bind each name, in the function or in any scope inside it."""
    inner = [node for node in ast.walk(tree) if node is not tree]
    parameters = (node.arg for node in inner if isinstance(node, ast.arg))
    return Counter([*parameters, *filter(None, map(bound_by, inner))])
