"""Turning a function's statements into steps and jumps.

`while total < 17: total += chance.die()` becomes a loop of three steps: a test that jumps out, a
draw into a new variable, and an addition. Python still runs each step, so what they mean is left
to it.
"""

import ast
import copy
from collections.abc import Mapping
from typing import Any

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.limits import Obstacle
from rollmill.solver.program import JumpTarget, StepBlock, StepProgram
from rollmill.solver.reading.deals import deal_together
from rollmill.solver.reading.effects import captured, constant_value, fixed_value, is_tangled
from rollmill.solver.reading.emitting import Holds
from rollmill.solver.reading.escapes import as_one_step
from rollmill.solver.reading.face_loops import ask_face_by_face
from rollmill.solver.reading.generators import as_generator_function
from rollmill.solver.reading.hand_lists import HandLists
from rollmill.solver.reading.idioms import as_one_deal, as_one_search, is_only_read
from rollmill.solver.reading.inlining import Inliner
from rollmill.solver.reading.opposed import with_pools_read_in_turn
from rollmill.solver.reading.repeats import UNMATCHED, with_repeats_asked
from rollmill.solver.reading.syntax import (
    CHANCE,
    assign,
    call,
    called,
    load,
    names_in,
    paired,
    renamed,
    store,
)
from rollmill.solver.reading.tallying import tallies_in
from rollmill.solver.reading.world import World
from rollmill.usercode.scopes import bindings, bound_by, in_scope


def lowered(
    function: object, arguments: Mapping[str, Any], world: World, assumptions: Assumptions
) -> StepProgram:
    options = [ast.keyword(key, load(world.constant(each))) for key, each in arguments.items()]
    game = ast.Call(load(world.constant(function)), [load(CHANCE)], options)
    world.tangled = is_tangled(world)
    if world.overrides_equality:
        # `card in hand` tries `is` first, which shows if a card does not equal its like.
        assumptions.withdraw("records_by_value")
    if world.overrides_operators:
        # Each of these relies on the laws of numbers, such as that equal items are alike.
        assumptions.withdraw("views", "symmetry", "regrouped_sums", "repeats")
    lowering = _Lowering(world, assumptions, apart=True)
    program = lowering.program(game)
    if len(lowering.shapes) > 1:
        lowering = _Lowering(world, assumptions, apart=False)
        program = lowering.program(game)
    deal_together(program, world)
    ask_face_by_face(program, lowering)
    return program


class _Lowering(Inliner):
    def __init__(self, world: World, assumptions: Assumptions, apart: bool) -> None:
        super().__init__(world, assumptions)
        # Whether each entry of a returned dict goes to a variable of its own.
        self.apart = apart
        self.results: dict[str | None, str] = {}
        self.shapes: set[frozenset[str | None]] = set()
        self._hands = HandLists(self)

    def program(self, game: ast.Call) -> StepProgram:
        body = StepBlock(self.nodes)
        self._finish(game)
        # With no `return`, running the steps shows whether that is a mistake or an obstacle.
        self.results = self.results or {None: self.world.variable()}
        routines = list(self.routines.values())
        decks = {name for name, held in self.holds.items() if held in (Holds.DECK, Holds.SHUFFLE)}
        return StepProgram(
            body,
            self.results,
            routines,
            self.cursors,
            self.counting,
            decks,
            self.cards,
            self.regrouped,
        )

    def _finish(self, value: ast.expr) -> None:
        if isinstance(value, ast.Call) and self.inlines(value):
            return self.inline(value, self._finish)
        if isinstance(value, ast.IfExp):
            return self.choose(value, self._finish)
        if isinstance(value, ast.Constant) and value.value is None:
            self.emit(ast.Raise(call("$nothing")))
            return None
        entries = (self.apart and _entries(value)) or [(None, value)]
        self.shapes.add(frozenset(key for key, _ in entries))
        for key, each in entries:
            self.assign_to(store(self.results.setdefault(key, self.world.variable())), each)
        return None

    def assign_to(self, target: ast.expr, value: ast.expr) -> None:
        pairs = paired(target, value)
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        if not all(isinstance(part, ast.Name) for part in parts):
            value = self.hoisted(value)
            if isinstance(target, ast.Subscript) and self.has_draw(target):
                value, target = self.kept(value), self.hoisted(target)
            self.emit(ast.Assign([target], value, lineno=0))
        elif isinstance(value, ast.Call) and self.inlines(value):
            self.inline(value, lambda returned: self.assign_to(target, returned))
        elif pairs != [(target, value)]:
            held = [self.world.variable() for _ in pairs]
            for name, (_, each) in zip(held, pairs, strict=True):
                self.assign_to(store(name), each)
            for name, (each, _) in zip(held, pairs, strict=True):
                self.assign_to(each, load(name))
        else:
            whole = isinstance(target, ast.Name)
            self.emit(ast.Assign([target], self.hoisted(value, whole), lineno=0))

    def statements(self, body: list[ast.stmt], outermost: bool = False) -> None:
        body = _with_dict_returned(body)
        if self.assumptions.repeats and not self.world.tangled:
            body = with_repeats_asked(body, self.world)
        if self.assumptions.regrouped_sums and not self.world.tangled:
            body = with_pools_read_in_turn(body, self.frames[-1].mentions, self.world)
        for node in body:
            self.line = node.lineno
            self.world.budget.spend(100)
            if outermost and self._is_fixed(node, body):
                continue
            if not (self._hands.applies and self._follows_hands(node)):
                self._statement(node)

    def _follows_hands(self, node: ast.stmt) -> bool:
        """Resolve the lists of hands in a statement, and tell whether it has been written too."""
        hands = self._hands
        match node:
            case ast.Assign([ast.Name(name)], value) if name in self.frames[-1].read_only:
                if made := list(hands.dealt_apart(name, hands.resolved(value))):
                    for assignment in made:
                        self._statement(assignment)
                    return True
            case ast.Assign([ast.Tuple()], value):
                node.value = hands.unpacked(value)
            case ast.For(target, source, body) if turns := hands.turns_of(target, source, body):
                # What the body sets is now set in several places.
                self.frames[-1].read_only -= set(map(bound_by, in_scope(body)))
                with self.block() as end:
                    for turn in turns:
                        for name, item in turn.items():
                            self.emit(assign(name, load(item)))
                        with self.block() as again:
                            self._loop_body(renamed(body, turn), end, again)
                    self.statements(node.orelse)
                return True
        for part in "value", "test", "iter":
            if isinstance(expression := getattr(node, part, None), ast.expr):
                setattr(node, part, hands.resolved(expression))
        return False

    def _is_fixed(self, node: ast.stmt, body: list[ast.stmt]) -> bool:
        """Make a constant of a name that gets one value, the same in every trial."""
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if name not in self.frames[-1].single or called(value) in (UNMATCHED, "$undealt"):
                    return False
                if isinstance(value, ast.Lambda):
                    inner: list[ast.stmt] = [ast.Return(value.body, lineno=self.line)]
                    self.define(ast.FunctionDef(name, value.args, inner, [], lineno=self.line))
                    return True
                if not isinstance(value, ast.Name) or value.id not in self.world.definitions:
                    known = fixed_value(value, self.world)
                    if known and (
                        self.world.is_immutable(*known) or is_only_read(name, *known, body)
                    ):
                        return bool(self.world.fix(name, *known))
        return False

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=[target], value=ast.GeneratorExp() as items):
                self.assign_to(target, self._kept_generator(items))
            case ast.Assign(targets=[target], value=value):
                self.assign_to(target, value)
            case ast.Assign(targets=targets, value=value):
                value = self.kept(self.hoisted(value))
                for target in targets:
                    self.assign_to(target, value)
            case ast.AugAssign():
                self._augment(node)
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(value=value):
                self.emit(ast.Expr(self.hoisted(value)))
            case ast.If():
                self._if(node)
            case ast.While():
                self._while(node)
            case ast.For() if dealt := as_one_deal(node, self.held, self.world):
                self.statements(dealt)
            case ast.For() if search := as_one_search(node, self.held, self.world):
                self.statements(search)
            case ast.For():
                self._for(node)
            case ast.Match():
                self._match(node)
            case ast.Try():
                self._try(node)
            case ast.Return(value=value):
                self.return_(value or ast.Constant(None))
            case ast.Break() | ast.Continue():
                self.jump(self.frames[-1].loops[-1][isinstance(node, ast.Continue)])
            case ast.FunctionDef():
                self.define(node)
            case ast.Raise() | ast.Assert() | ast.Delete():
                self.emit(node)
            case ast.Global():
                pass
            case _:
                raise Obstacle(f"line {self.line} cannot be followed")

    def _augment(self, node: ast.AugAssign) -> None:
        target, value = node.target, node.value
        if isinstance(target, ast.Subscript) and self.has_draw(target):
            self.hoisted(target)
        if self.is_settled(target) or not self.has_draw(value):
            node.value = self.hoisted(value)
            return self.emit(node)
        if isinstance(target, ast.Subscript):
            if isinstance(target.slice, ast.Slice | ast.Tuple):
                return self.emit(node)
            target.value, target.slice = self.kept(target.value), self.kept(target.slice)
        elif isinstance(target, ast.Attribute):
            target.value = self.kept(target.value)
        # Python reads the old value before it works out the new part.
        old, read = self.world.variable(), copy.copy(target)
        read.ctx = ast.Load()
        self.emit(assign(old, read))
        self.emit(ast.AugAssign(store(old), node.op, self.hoisted(value)))
        return self.emit(ast.Assign([target], load(old), lineno=0))

    def _if(self, node: ast.If) -> None:
        if known := constant_value(node.test, self.world):
            return self.statements(node.body if known[0] else node.orelse)
        with self.block() as end:
            self.test(self.hoisted(node.test), otherwise := JumpTarget() if node.orelse else end)
            self.statements(node.body)
            if node.orelse:
                self.jump(end)
                self.nodes.append(otherwise)
            return self.statements(node.orelse)

    def _loop_body(self, body: list[ast.stmt], end: JumpTarget, again: JumpTarget) -> None:
        self.frames[-1].loops.append((end, again))
        self.statements(body)
        self.frames[-1].loops.pop()

    def _while(self, node: ast.While) -> None:
        with self.block() as end:
            done = JumpTarget()
            with self.block(loop=True) as again:
                for part in _conjuncts(node.test):
                    if constant_value(part, self.world) != (True,):
                        self.test(self.hoisted(part), done)
                self._loop_body(node.body, end, again)
            self.nodes.append(done)
            self.statements(node.orelse)

    def _for(self, node: ast.For) -> None:
        def body(item: ast.expr, again: JumpTarget) -> None:
            self.assign_to(node.target, item)
            self._loop_body(node.body, end, again)

        with self.block() as end:
            is_cut = isinstance(node.iter, ast.Subscript)
            source = self.hoisted(node.iter)
            is_drawn = self.held(source) is Holds.THROWS or is_cut or isinstance(source, ast.Name)
            is_drawn &= is_cut or self.held(source) is not Holds.SHUFFLE
            if not (is_drawn and self._tally(node, source)):
                self.each(source, body)
            self.statements(node.orelse)

    def _tally(self, node: ast.For, source: ast.expr) -> bool:
        """Write a loop that only adds things up as sums, which show that its order is of no use."""
        if not self.assumptions.regrouped_sums or any(map(self.has_draw, node.body)):
            return False
        if not (sums := tallies_in(node, self.world)):
            return False
        items, own = self.kept(call("$tuple", source)), names_in(node.target)
        for total, term in sums.items():
            target, term = renamed([node.target, term], {name: f"{name}#" for name in own})
            terms = ast.GeneratorExp(term, [ast.comprehension(target, items, [], 0)])
            self.regrouped.add(total)
            self.emit(ast.AugAssign(store(total), ast.Add(), call("$sum", terms)))
        for name in sorted(own):
            # Code that reads the last item after the loop finds this, and starts again.
            self.emit(assign(name, call("$unsummed")))
        return True

    def _try(self, node: ast.Try) -> None:
        """Make one step of it, which notes how it was left."""
        way, returned = self.world.variable(), self.world.variable()
        step, ways_out = as_one_step(node, way, returned)
        self.emit(assign(way, ast.Constant(-1)))
        self.emit(step)
        for number, way_out in enumerate(ways_out):
            self._if(
                ast.If(ast.Compare(load(way), [ast.Eq()], [ast.Constant(number)]), [way_out], [])
            )

    def _kept_generator(self, items: ast.GeneratorExp) -> ast.expr:
        """Make a generator expression a call of a generator function, which a state can hold."""
        definition = as_generator_function(items, self.world.constant_name(), self.line)
        outer = sorted(names_in(definition) & self.world.variables - {*bindings(definition)})
        # The function gets their values now, so they must never get others.
        frame, assigned = self.frames[-1], self.assigned
        is_once = len(self.frames) == 1 and not frame.loops
        if outer and not (is_once and frame.single >= set(outer) and assigned >= set(outer)):
            return items
        own = {name: f"#{at}" for at, name in enumerate(outer)}
        definition.body = renamed(definition.body, own)
        definition.args.args += map(ast.arg, own.values())
        self.world.define(definition, self.file)
        return call(definition.name, call("$iter", items.generators[0].iter), *map(load, outer))

    def _match(self, node: ast.Match) -> None:
        chosen, bodies = self.world.variable(), [case.body for case in node.cases]
        node.subject = self.hoisted(node.subject)
        for number, case in enumerate(node.cases):
            case.body = [assign(chosen, ast.Constant(number))]
            # A name that only one case sets would seem to carry its old value through the others.
            for name in () if case.guard else sorted(captured(case.pattern)):
                (case.pattern,) = renamed([case.pattern], {name: (held := self.world.variable())})
                self.emit(assign(held, ast.Constant(None)))
                taking = ast.copy_location(assign(name, load(held)), case.pattern)
                bodies[number] = [taking, *bodies[number]]
        self.emit(assign(chosen, ast.Constant(-1)))
        self.emit(node)
        for number, body in enumerate(bodies):
            self._if(
                ast.If(ast.Compare(load(chosen), [ast.Eq()], [ast.Constant(number)]), body, [])
            )


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def _entries(value: ast.expr) -> list[tuple[str | None, ast.expr]] | None:
    """Return the entries of a dict that is written out with text for keys."""
    if isinstance(value, ast.Call) and called(value) == "$dict" and not value.args:
        entries = [(option.arg, option.value) for option in value.keywords]
    elif isinstance(value, ast.Dict):
        keys = [key.value if isinstance(key, ast.Constant) else None for key in value.keys]
        entries = list(zip(keys, value.values, strict=True))  # type: ignore[arg-type]
    else:
        return None
    return entries if all(type(key) is str for key, _ in entries) else None


def _with_dict_returned(body: list[ast.stmt]) -> list[ast.stmt]:
    """Read `result = {...}` and then `return result` as one statement."""
    for at in range(1, len(body)):
        match body[at - 1 : at + 1]:
            case [ast.Assign([ast.Name(name)], ast.Dict() as value), ast.Return(ast.Name(same))]:
                if name == same:
                    return [*body[: at - 1], ast.Return(value, lineno=body[at - 1].lineno)]
    return body
