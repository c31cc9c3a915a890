"""Writing a helper's steps in place of its call. Recursion becomes a loop or a routine."""

import ast
import inspect
from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass, field

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.limits import Obstacle
from rollmill.solver.program import JumpTarget, Routine, RoutineCall
from rollmill.solver.reading.effects import constant_value
from rollmill.solver.reading.emitting import Holds
from rollmill.solver.reading.hand_lists import name_read_by
from rollmill.solver.reading.hoisting import Delivery, Hoister
from rollmill.solver.reading.methods import as_function_call
from rollmill.solver.reading.syntax import (
    CHANCE,
    assign,
    call,
    called,
    counters_of,
    load,
    names_in,
    renamed,
    store,
)
from rollmill.solver.reading.world import World
from rollmill.usercode.scopes import bindings, body_of, in_scope, is_generator, parameters_of

# A helper that draws nothing is inlined only if it is this short, and is handed what was drawn.
_SHORT = 60


@dataclass
class InlinedCall:
    """A function whose steps are being written."""

    name: str
    # How often each name is written in its body.
    mentions: Counter[str]
    deliver: Delivery
    # The variables of the parameters that a call to itself may change.
    moving: dict[str, str]
    # Names that are given a value in one place only.
    single: set[str]
    # Those of them that are only indexed or looped over.
    read_only: set[str]
    end: JumpTarget = field(default_factory=JumpTarget)
    again: JumpTarget = field(default_factory=JumpTarget)
    # Gathers the terms of `return term + itself(...)`.
    sum: str | None = None
    # Where `break` and `continue` lead, innermost last.
    loops: list[tuple[JumpTarget, JumpTarget]] = field(default_factory=list)


class Inliner(Hoister):
    def __init__(self, world: World, assumptions: Assumptions) -> None:
        super().__init__(world, assumptions)
        self.frames: list[InlinedCall] = []
        self.routines: dict[tuple[str, ...], Routine] = {}

    @abstractmethod
    def statements(self, body: list[ast.stmt], outermost: bool = False) -> None: ...

    def inlines(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Call):
            return False
        is_method = bool(plain := as_function_call(node, self.world))
        node = plain or node
        if (name := called(node)) not in self.world.definitions:
            return False
        parts = list(in_scope(self.world.definitions[name].body))
        if is_generator(self.world.definitions[name]):
            return False
        if (given := self._bound(node)) is None:
            return False
        reached = self.world.reached(name)
        held = {self.held(each) for each in (*given.values(), *map(load, reached))}
        if is_method or CHANCE in reached | names_in(node) or held - {None, Holds.THROWS}:
            return True
        is_short = sum(isinstance(part, ast.stmt) for part in parts) <= _SHORT
        is_drawn = Holds.THROWS in held or any(
            isinstance(each, ast.ListComp | ast.Subscript | ast.Call) and self.has_draw(each)
            for each in given.values()
        )
        return is_drawn and is_short and name not in reached

    def _bound(self, node: ast.Call) -> dict[str, ast.expr] | None:
        """Match a call's arguments to parameters, in the order that they are written."""
        name = str(called(node))
        signature = self.world.definitions[name].args
        options = {str(option.arg): option.value for option in node.keywords}
        starred = any(isinstance(each, ast.Starred) for each in node.args) or "None" in options
        if starred or signature.vararg or signature.kwarg:
            return None
        try:
            given = inspect.signature(self.world.scope[name]).bind(*node.args, **options).arguments
        except TypeError:
            return None
        return {key: given[key] for key in given if key not in options} | options

    def _arguments(self, node: ast.Call) -> dict[str, str]:
        """Work out a call's arguments, and return each one's name."""
        given = self._bound(node) or {}
        names = {key: self.kept(self.hoisted(value, True)).id for key, value in given.items()}
        for key, each in inspect.signature(self.world.scope[str(called(node))]).parameters.items():
            if key not in names:
                names[key] = self.world.fix(self.world.variable(key), each.default)
        return names

    def inline(self, node: ast.Call, deliver: Delivery) -> None:
        plain = as_function_call(node, self.world) or node
        name, given = str(called(plain)), self._arguments(plain)
        if isinstance(node.func, ast.Attribute):
            receiver, attribute = load(next(iter(given.values()))), ast.Constant(node.func.attr)
            self.emit(ast.Expr(call("$dispatches", receiver, attribute, load(name))))
        if all(frame.name != name for frame in self.frames):
            return self._expand(name, given, deliver)
        passed = [key for key in sorted(given) if given[key] != CHANCE]
        slot, result = self.world.variable(), self.world.variable()
        arguments = ast.Tuple([load(given[key]) for key in passed], ast.Load())
        self.emit(assign(slot, arguments))
        self.nodes.append(RoutineCall(self._routine(name, passed), slot))
        self.emit(assign(result, load(slot)))
        return deliver(load(result))

    def _routine(self, name: str, passed: list[str]) -> Routine:
        if (name, *passed) in self.routines:
            return self.routines[name, *passed]
        if self.world.reached(name) & self.world.variables:
            raise Obstacle("an inner function that uses outer variables calls itself")
        routine = self.routines[name, *passed] = Routine(
            self.world.variable(), self.world.variable()
        )
        given = dict.fromkeys(parameters_of(self.world.definitions[name]), CHANCE)
        given |= {key: self.world.variable(key) for key in passed}
        outer, self.nodes = self.nodes, routine.body.nodes
        unpacked = ast.Tuple([store(given[key]) for key in passed], ast.Store())
        self.emit(ast.Assign([unpacked], load(routine.arguments), lineno=0))
        self._expand(name, given, lambda value: self.assign_to(store(routine.result), value))
        self.nodes = outer
        return routine

    def _expand(self, name: str, given: dict[str, str], deliver: Delivery) -> None:
        definition, world = self.world.definitions[name], self.world
        caller = self.file, self.line
        bound = bindings(definition)
        own_calls = [each for each in in_scope(definition.body) if called(each) == name]
        moving = {key for key in given for each in own_calls if not self._passes_on(each, key)}
        names = {key: given[key] for key in given if bound[key] == 1 and key not in moving}
        for key in sorted(bound.keys() - names.keys()):
            names[key] = world.variable(key)
            if key in given:
                self.emit(assign(names[key], load(given[key])))
        world.counters.update(names[key] for key in counters_of(definition))
        body = renamed(body_of(definition), names)
        mentions, reads = Counter[str](), Counter[str | None]()
        for part in ast.walk(ast.Module(body, [])):
            if type(part) is ast.Name:
                mentions[part.id] += 1
            elif isinstance(part, ast.Subscript | ast.For | ast.comprehension | ast.Call):
                reads[name_read_by(part)] += 1
            elif isinstance(part, ast.Global):
                self.shifting.update(part.names)
            elif isinstance(part, ast.NamedExpr):
                self.shifting.add(part.target.id)
        single = {names[key] for key in bound if bound[key] == 1}
        read_only = {each for each in single if mentions[each] == reads[each] + 1}
        moved = {key: names[key] for key in moving}
        frame = InlinedCall(name, mentions, deliver, moved, single, read_only)
        if self.assumptions.regrouped_sums and any(_adds_to(name, each) for each in in_scope(body)):
            frame.sum = self.world.variable()
            frame.deliver = lambda value: self._add(str(frame.sum), value)
            self.emit(assign(frame.sum, ast.Constant(0)))
        self.frames.append(frame)
        self.file = world.scope[name].__code__.co_filename
        with self.block() as frame.end, self.block(loop=bool(own_calls)) as frame.again:
            self.statements([*body, ast.Return(None, lineno=definition.lineno)], outermost=True)
        self.frames.pop()
        self.file, self.line = caller
        if frame.sum:
            deliver(load(frame.sum))

    def _passes_on(self, own_call: ast.AST, key: str) -> bool:
        value = (self._bound(own_call) or {}).get(key)  # type: ignore[arg-type]
        return isinstance(value, ast.Name) and value.id == key

    def _add(self, total: str, value: ast.expr) -> None:
        self.emit(ast.AugAssign(store(total), ast.Add(), call("$whole", self.hoisted(value))))

    def return_(self, value: ast.expr) -> None:
        frame = self.frames[-1]
        if isinstance(value, ast.IfExp) and self.has_draw(value):
            return self.choose(value, self.return_)
        if frame.sum and (parts := _adds_to(frame.name, value)) and self.inlines(parts[1]):
            term, value = parts
            self._add(frame.sum, term)
        if isinstance(value, ast.Call) and called(value) == frame.name and self.inlines(value):
            given = self._arguments(value)
            targets = ast.Tuple([store(name) for name in frame.moving.values()], ast.Store())
            self.assign_to(
                targets, ast.Tuple([load(given[key]) for key in frame.moving], ast.Load())
            )
            return self.jump(frame.again)
        frame.deliver(value)
        return self.jump(frame.end)

    def define(self, definition: ast.FunctionDef) -> None:
        signature = definition.args
        defaults = filter(None, (*signature.defaults, *signature.kw_defaults))
        is_fixed = all(constant_value(each, self.world) for each in defaults)
        if definition.name not in self.frames[-1].single or not is_fixed:
            raise Obstacle(f"the inner function on line {self.line} may vary")
        self.world.variables.discard(definition.name)
        self.world.define(definition, self.file)


def _adds_to(name: str, node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """Find the term and the call in `term + name(...)`."""
    match node:
        case ast.BinOp(left=term, op=ast.Add(), right=own) if called(own) == name:
            return term, own
        case ast.BinOp(left=own, op=ast.Add(), right=ast.Constant() as term) if called(own) == name:
            return term, own
    return None
