"""What a statement may read, write and change, erring on the side of too much.

`hand.append(card)` reads both names and changes `hand`, which may then share an object with `card`.
A call that is not known may change anything that it mentions.
"""

import ast
import heapq
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement, pairwise, permutations, product
from typing import Any

from rollmill.solver.limits import TooLarge
from rollmill.solver.reading.code import runnable
from rollmill.solver.reading.syntax import CHANCE, called, counters_of, load, names_in
from rollmill.solver.reading.world import World
from rollmill.usercode import chance
from rollmill.usercode.purity import (
    CHANGING_METHODS,
    PURE_FUNCTIONS,
    READING_METHODS,
    Trait,
    functions_with,
)

DRAWS = {"$dice", "$deal", "$next_die", "$ask", *(f"{CHANCE}.{name}" for name in chance.DRAWS)}
_CHOOSING = (combinations, combinations_with_replacement, permutations, product, pairwise)
_PURE = set(map(id, (*PURE_FUNCTIONS, *_CHOOSING, heapq.nlargest, heapq.nsmallest)))
# Their results hold no part of their arguments.
_SCALAR = {"$whole", *(f"${each.__name__}" for each in functions_with(Trait.SCALAR))}
_SCALAR |= {f"{CHANCE}.die", f"{CHANCE}.coin", "$dice", "$ask", "$unasked"}
_SCALAR |= {"$unsummed", "$undealt", "$repeats", "$unmatched"}


@dataclass
class Effects:
    # Variables whose earlier value may matter, and those that are sure to get a new one.
    reads: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    # Variables that may get a new value, and variables and constants whose objects may change.
    writes: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    # Names that may come to share an object.
    shares: set[str] = field(default_factory=set)
    # Variables that it reaches through an inner function.
    hidden: set[str] = field(default_factory=set)
    draws: bool = False
    # Whether it may end the trial, or do something unforeseen.
    vital: bool = False

    @property
    def pure(self) -> bool:
        return not (self.writes or self.changes or self.draws or self.vital)


def effects_of(tree: ast.AST, world: World) -> Effects:
    search = _EffectFinder(world)
    search.look(tree, set())
    found, variables = search.found, world.variables
    if isinstance(tree, ast.Assign):
        for target in tree.targets:
            parts = target.elts if isinstance(target, ast.Tuple) else [target]
            found.sets |= {part.id for part in parts if isinstance(part, ast.Name)}
    match tree:
        case ast.Expr(value=ast.Compare(left=ast.NamedExpr(target=ast.Name(id=name)))):
            found.sets.add(name)
    found.writes &= variables
    found.hidden &= variables
    found.reads = (found.reads & variables) | (found.writes - found.sets)
    found.vital |= isinstance(tree, ast.Raise | ast.Assert)
    outer = (search.mentioned & variables) | (search.mentioned & world.changeable)
    if search.unforeseen or (world.tangled and not _only_counts(tree)):
        found.vital, found.shares = True, set(outer)
        found.changes = outer - (found.sets - found.reads)
    for names in (found.changes, found.shares):
        # A name that is local to the statement may stand for any part of what it mentions.
        if names - variables - world.scope.keys() and (found.changes or found.writes - found.sets):
            names |= outer
        names &= outer
    return found


def is_tangled(world: World) -> bool:
    """Tell whether code that runs where no call shows, such as a property, may change things."""
    methods = [name for name in world.implicit_methods if name in world.definitions]
    return world.holds_functions or not all(effects_of(load(name), world).pure for name in methods)


def constant_value(node: ast.expr, world: World) -> tuple[Any] | None:
    """Return the value, in a tuple, of an expression that is the same in every trial."""
    found = fixed_value(node, world)
    return found if found and world.is_immutable(*found) else None


def fixed_value(node: ast.expr, world: World) -> tuple[Any] | None:
    """Do as `constant_value` does, even if each trial gets an object of its own."""
    match node:
        case ast.Constant(value):
            return (value,)
        case ast.Name(name):
            is_known = name not in world.variables and name in world.scope
            return (world.scope[name],) if is_known else None
    if not world.variables.isdisjoint(names_in(node)):
        return None
    effects = effects_of(node, world)
    if effects.reads or not effects.pure:
        return None
    try:
        return (runnable(node, world.scope)(),)
    except (Exception, TooLarge):
        return None


def _only_counts(tree: ast.AST) -> bool:
    match tree:
        case ast.AugAssign(target=ast.Name(), value=ast.Constant(value=int())):
            return True
        case ast.Assign(targets=[ast.Name()], value=ast.Constant() | ast.Name()):
            return True
    return False


class _EffectFinder:
    def __init__(self, world: World) -> None:
        self.world, self.found = world, Effects()
        self.mentioned: set[str] = set()
        self.unforeseen = False

    def look(self, tree: ast.AST, counters: set[str]) -> None:
        found = self.found
        for node in ast.walk(tree):
            match node:
                case ast.Name(id=name):
                    (found.reads if isinstance(node.ctx, ast.Load) else found.writes).add(name)
                    self._mention(name)
                case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                    found.writes.add(name)
                    self._mention(name)
                case ast.ExceptHandler(name=str(name)):
                    found.writes.add(name)
                case ast.Raise() | ast.Try():
                    # A `try` is one step, whatever statements it holds.
                    self.unforeseen |= node is tree and isinstance(node, ast.Try)
                    found.vital |= called(getattr(node, "exc", None) or node) == "$Obstacle"
                case ast.Match(subject=value):
                    found.shares |= self._carried(value) | names_in(node) | captured(node)
                case ast.Assign(targets=targets, value=value):
                    found.shares |= self._carried(value, *targets)
                case ast.NamedExpr(target=target, value=value):
                    found.shares |= self._carried(value, target)
                case ast.AugAssign(target=ast.Name(id=name)) if name in counters:
                    pass
                case ast.AugAssign(target=ast.Name(id=name)) if name in self.world.counters:
                    found.changes.add(name)
                case ast.AugAssign(target=target, value=value):
                    found.changes |= self._carried(target)
                    found.shares |= self._carried(value, target)
                case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                    found.changes |= self._carried(node.value)
                    found.shares |= self._carried(*ast.iter_child_nodes(node))
                    self.unforeseen |= isinstance(node, ast.Attribute)
                case ast.Attribute(value=owner, attr=name) if name in CHANGING_METHODS:
                    found.changes |= self._carried(owner)
                case ast.Call():
                    self._call(node)

    def _mention(self, name: str) -> None:
        if name in self.mentioned:
            return
        self.mentioned.add(name)
        if definition := self.world.definitions.get(name):
            inner = _EffectFinder(self.world)
            inner.mentioned = self.mentioned
            inner.look(definition, counters_of(definition))
            reached = inner.found.reads | inner.found.writes
            self.found.reads |= reached
            self.found.writes |= inner.found.writes
            self.found.hidden |= reached
            self.found.draws |= inner.found.draws
            self.found.vital |= inner.found.vital
            self.unforeseen |= inner.unforeseen or bool(inner.found.changes)

    def _call(self, node: ast.Call) -> None:
        name = called(node)
        if name in ("$deal", "$unasked"):
            self.found.changes |= self._carried(node.args[1])
        if name in DRAWS:
            self.found.draws = True
        elif name == f"{CHANCE}.given":
            self.found.vital = True
        elif isinstance(node.func, ast.Attribute) and node.func.attr in CHANGING_METHODS:
            self.found.shares |= self._carried(node.func.value, *node.args, *node.keywords)
        elif isinstance(node.func, ast.Attribute):
            self.unforeseen |= node.func.attr not in READING_METHODS
        else:
            self.unforeseen |= not self._is_known(name)
        for option in node.keywords:
            match option:
                case ast.keyword(arg="key", value=ast.Name(id=name)):
                    self.unforeseen |= not self._is_known(name)
                case ast.keyword(arg="key", value=ast.Attribute(attr=name)):
                    self.unforeseen |= name not in READING_METHODS
                case ast.keyword(arg="key" | None, value=value):
                    self.unforeseen |= not isinstance(value, ast.Lambda)

    def _is_known(self, name: str | None) -> bool:
        if name is None or name in self.world.variables:
            return False
        is_pure = id(self.world.stands_for(name)) in _PURE
        return name.startswith("$") or name in self.world.definitions or is_pure

    def _carried(self, *nodes: ast.AST) -> set[str]:
        """Return the names whose objects may be part of these values."""
        names: set[str] = set()
        for node in nodes:
            match node:
                case ast.Name(id=name):
                    names.add(name)
                    if name in self.world.definitions:
                        names |= self.world.reached(name)
                case ast.Compare() | ast.JoinedStr() | ast.UnaryOp():
                    pass
                case ast.Call() if called(node) in _SCALAR:
                    pass
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Load()) if self._flat(name):
                    pass
                case ast.Subscript(value=owner):
                    names |= self._carried(owner)
                case _:
                    names |= self._carried(*ast.iter_child_nodes(node))
        return names

    def _flat(self, name: str) -> bool:
        value: Any = self.world.scope.get(name) if name not in self.world.variables else None
        parts = value.values() if type(value) is dict else value
        return type(value) in (list, dict) and set(map(type, parts)) <= {int, bool, float, str}


def captured(node: ast.AST) -> set[str]:
    captures = (each for each in ast.walk(node) if isinstance(each, ast.MatchAs | ast.MatchStar))
    return {each.name for each in captures if each.name}
