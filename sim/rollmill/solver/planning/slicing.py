"""Program slicing: working back from a result to the steps and variables that it depends on.

In `rolls += 1; won = total == point`, the first step is left out when only `won` is wanted. The
same backward pass gives each variable's abstraction at each point, and a variable that has none is
no part of the state there.
"""

import ast
from collections.abc import Collection, Iterable
from typing import TypeAlias

from rollmill.solver.assumptions import Assumptions, Retry
from rollmill.solver.planning.abstraction import AbstractionAnalysis
from rollmill.solver.planning.observations import BAG, ORDER, Abstraction, is_order_free
from rollmill.solver.program import (
    REJECTED,
    Jump,
    JumpTarget,
    Loop,
    Node,
    RoutineCall,
    Step,
    StepBlock,
    StepProgram,
    within,
)
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.syntax import names_in
from rollmill.solver.reading.world import World

# The variables that are still needed at some point, and what is needed of each.
Live: TypeAlias = dict[str, Abstraction]


def groups(links: Iterable[Iterable[str]]) -> dict[str, frozenset[str]]:
    """Return, for each name in some link, all the names that links join it to."""
    joined: dict[str, frozenset[str]] = {}
    for link in links:
        group = frozenset(name for each in link for name in joined.get(each, (each,)))
        joined |= dict.fromkeys(group, group)
    return joined


def list_appended_to(step: Step) -> str | None:
    """Return the list in `items.append(item)`, unless the item depends on it."""
    match step.statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item], [])):
            return None if step.otherwise or name in names_in(item) else name
    return None


class ProgramSlice:
    def __init__(
        self,
        program: StepProgram,
        results: Collection[str],
        world: World,
        assumptions: Assumptions,
        also: Collection[Step] = (),
    ) -> None:
        """Keep the steps that the variables in `results` depend on, and those in `also`."""
        self.program, self.world, self.assumptions = program, world, assumptions
        self._also = also
        self.effects = program.effects or {
            x: effects_of(x.statement, world) for x in program.steps()
        }
        program.effects = self.effects
        world.budget.spend(30 * len(self.effects))
        changed = {name for effects in self.effects.values() for name in effects.changes}
        self.analysis = analysis = AbstractionAnalysis(program, world, changed)
        self.tied = groups(assumptions.ties)
        # Variables that may share an object.
        self._kin = groups(effects.shares for effects in self.effects.values())
        self._mutable = self.with_kin(assumptions.mutable | world.changeable)
        self._touchy = self.with_kin(assumptions.touchy)
        # These hold only the nodes that are needed.
        self.before: dict[Node, Live] = {}
        self.after: dict[Node, Live] = {}
        self.at: dict[JumpTarget, Live] = {REJECTED: {}}
        while True:
            aliased = set(analysis.aliased)
            self._back(program.body, dict.fromkeys(results, ORDER))
            for routine in program.routines:
                self._back(routine.body, {routine.result: ORDER})
            # An alias is made before the list is added to, and so is found after it.
            if analysis.aliased == aliased:
                break

    def describe(self, variable: str) -> str:
        """Name a variable as the user would, or else by the line that makes it."""
        name = variable.partition("'")[0]
        if name.isidentifier():
            return f"`{name}`"
        makers = (step for step, effects in self.effects.items() if variable in effects.writes)
        return next((f"what is worked out at {step.place}" for step in makers), "a variable")

    def may_be_shared(self, name: str) -> bool:
        return name in self.tied or name in self.analysis.aliased

    def steps(self) -> list[Step]:
        return [step for step in self.effects if step in self.before]

    def feeding(self, result: str) -> list[Step]:
        """Return the steps whose values may flow into a variable, and not merely steer."""
        names = {result}
        for routine in self.program.routines:
            names |= {routine.result, routine.arguments}
        names |= {call.variable for call in self.before if isinstance(call, RoutineCall)}
        while True:
            names |= self.with_kin(names & self._mutable)
            effects = {step: self.effects[step] for step in self.steps()}
            steps = [step for step, each in effects.items() if names & (each.writes | each.changes)]
            if names >= (reads := {name for step in steps for name in effects[step].reads}):
                return steps
            names |= reads

    def found(self, name: str, touchy: bool) -> None:
        """Learn that a variable holds something mutable, and start again if that matters."""
        self.assumptions.mutable.add(name)
        if touchy:
            self.assumptions.touchy.add(name)
        if name in (self._touchy if touchy else self._mutable):
            return
        kin = self.with_kin({name})
        self._mutable |= kin
        self._touchy |= kin if touchy else set()
        for step, effects in self.effects.items():
            reached = effects.changes | (effects.reads if touchy else set())
            if step not in self.before and reached & kin:
                raise Retry

    def with_kin(self, names: set[str]) -> set[str]:
        return {each for name in names for each in self._kin.get(name, (name,))}

    def _is_needed(self, step: Step, live: Live) -> bool:
        effects = self.effects[step]
        if effects.vital or step in self._also:
            return True
        if not (effects.writes | effects.changes).isdisjoint(live):
            return True
        reached = self.with_kin((effects.changes & self._mutable) | (effects.reads & self._touchy))
        return not (reached.isdisjoint(live) and reached.isdisjoint(self.world.changeable))

    def _matters(self, block: StepBlock, live: Live) -> bool:
        nodes = set(within(block))
        for node in nodes:
            match node:
                case Jump(label=label) | Step(otherwise=JumpTarget() as label) if (
                    label not in nodes
                ):
                    return True
                case Step() if self._is_needed(node, live):
                    return True
                case RoutineCall() | Loop(endless=True):
                    return True
        return False

    def _back(self, node: Node, live: Live) -> Live:
        self.world.budget.spend(10)
        match node:
            case JumpTarget():
                before = self.at[node] = live
            case Jump():
                before = self.at[node.label]
            case RoutineCall():
                before = live | {node.variable: ORDER}
            case Step() if node.otherwise or self._is_needed(node, live):
                before = self._step(node, live)
            case Loop():
                before = self.before.get(node, {})
                while (wider := _either(before, self._parts(node.body, before))) != before:
                    before = wider
                self.before[node.body] = self.after[node.body] = before
            case StepBlock() if node in self.before or self._matters(node, live):
                before = self._parts(node, live)
            case _:
                return live
        self.before[node], self.after[node] = before, live
        return before

    def _parts(self, block: StepBlock, live: Live) -> Live:
        for node in reversed(block.nodes):
            live = self._back(node, live)
            if isinstance(node, Loop) and (cursor := self._cursor_in_no_order(node, live)):
                live = live | {cursor: BAG}
        return live

    def _cursor_in_no_order(self, loop: Loop, live: Live) -> str | None:
        """Return the iterator of a loop that may as well take its items in any order.

        That is so if each pass only appends to lists whose order is never looked at, as in
        `[die if die == 6 else chance.die() for die in dice]`.
        """
        nodes = set(within(loop))
        leaves = any(isinstance(node, Jump) and node.label not in nodes for node in nodes)
        if loop.endless or leaves or any(isinstance(node, RoutineCall) for node in nodes):
            return None
        advance, *steps = (node for node in within(loop) if isinstance(node, Step))
        appended, read = set[str](), set[str]()
        for step in steps:
            effects, name = self.effects[step], list_appended_to(step)
            # A variable that is set before it is read carries nothing from one pass to the next.
            carried = (effects.writes & live.keys()) | (effects.changes - self.world.counters)
            if effects.vital or carried - {name} or step.otherwise not in (None, *nodes):
                return None
            appended |= {name} if name else set()
            read |= (effects.reads - {name}) | effects.hidden
        is_private = appended.isdisjoint(read | self.analysis.aliased | self.tied.keys())
        is_private &= self.assumptions.views
        is_free = all(is_order_free(live.get(name, ORDER)) for name in appended)
        is_plain = self.analysis.joins_lists and read.isdisjoint(self.program.decks | self._touchy)
        is_last_read = not self.effects[advance].writes & live.keys()
        if appended and is_private and is_free and is_plain and is_last_read:
            return min(self.effects[advance].reads & self.program.cursors, default=None)
        return None

    def _step(self, step: Step, live: Live) -> Live:
        effects = self.effects[step]
        if step.otherwise:
            live = _either(live, self.at[step.otherwise])
        reads = self.analysis.of(step.statement, effects, live, step.otherwise is not None)
        for name in reads:
            if name in self.tied or not self.assumptions.views:
                reads[name] = ORDER
        return {name: each for name, each in live.items() if name not in effects.sets} | reads


def _either(one: Live, other: Live) -> Live:
    return one | {name: wanted | one.get(name, wanted) for name, wanted in other.items()}
