"""Choosing which neighbouring steps run as one stage.

Storing a state between two steps lets equal states merge, but costs far more than a step does. So
a step joins those before it unless it draws, or unless together they would read more variables
than either does alone. In `dice = throw(); best = max(dice); score = score * best`, the first two
are fused, and the 6 values of `best` are stored before they meet each `score`.
"""

import ast
from dataclasses import dataclass

from rollmill.solver.program import Jump, JumpTarget, Node, RoutineCall, Step, StepBlock, within
from rollmill.solver.reading.syntax import CHANCE, names_in
from rollmill.solver.reading.world import World
from rollmill.solver.running.assembling import slots_used
from rollmill.solver.running.slots import StateSlots
from rollmill.usercode.chance import DRAWS

_DRAWING = {*DRAWS, "draw", "pop", "send"}


@dataclass(eq=False)
class StraightRun(StepBlock):
    """Nodes of which at most the first draws."""


def fused(nodes: list[Node], slots: StateSlots) -> list[Node]:
    """Return the needed nodes, with each step in a run."""
    plan, parts = slots.plan, list[Node]()
    run: StraightRun | None = None
    for node in nodes:
        if node not in plan.before:
            run = run if _may_be_skipped(node) else None
        elif run and is_straight(node, slots) and _is_worth_joining(run, node, slots):
            run.nodes.append(node)
            plan.after[run] = plan.after[node]
        elif isinstance(node, Step) or (isinstance(node, StepBlock) and is_straight(node, slots)):
            parts.append(run := StraightRun([node]))
            plan.before[run], plan.after[run] = plan.before[node], plan.after[node]
        else:
            parts.append(node)
            run = None
    return parts


def _is_worth_joining(run: StraightRun, node: Node, slots: StateSlots) -> bool:
    files = {step.place.file for step in within(StepBlock([run, node])) if isinstance(step, Step)}
    if len(files) > 1 or isinstance(node, JumpTarget):
        return False
    plan = slots.plan

    def keys(part: Node, start: Node) -> set[str]:
        touched, adds = slots_used(part, slots)
        return slots.of(plan.before[start]) & touched - adds

    together = keys(StraightRun([*run.nodes, node]), run)
    if together == keys(run, run):
        return True
    has_merged = len(run.nodes) > 1 and not is_straight(run.nodes[0], slots)
    return together <= keys(node, node) and not has_merged


def is_straight(node: Node, slots: StateSlots) -> bool:
    """Tell whether a node seems never to draw. A wrong guess only costs time."""
    if node not in slots.straight:
        slots.straight[node] = _is_straight(node, slots)
    return slots.straight[node]


def _is_straight(node: Node, slots: StateSlots) -> bool:
    plan, files = slots.plan, set()
    for part in within(node):
        if isinstance(part, RoutineCall) or (part not in plan.before and not _may_be_skipped(part)):
            return False
        if isinstance(part, Step) and part in plan.before:
            effects = plan.effects[part]
            if effects.draws or effects.reads & plan.program.decks:
                return False
            if effects.vital and _may_draw_unseen(part.statement, plan.world):
                return False
            files.add(part.place.file)
    return len(files) < 2


def _may_draw_unseen(statement: ast.stmt, world: World) -> bool:
    """Tell whether a step may reach a draw through a method, a function or a generator."""
    trees: list[ast.AST] = [statement]
    if world.tangled:
        trees += [world.definitions[x] for x in world.implicit_methods if x in world.definitions]
    met: set[str] = set()
    for tree in trees:
        for node in ast.walk(tree):
            names: list[str] = []
            match node:
                case ast.Call(ast.Attribute(ast.Name("$chance"), "given")):
                    continue
                case ast.Call(ast.Attribute(attr=name)) if name in _DRAWING:
                    return True
                case ast.Call(ast.Name(name)) if name in world.variables:
                    return True
                case ast.Call(args=given) if CHANCE in names_in(*given):
                    return True
                case ast.Call(ast.Name(name)) if world.stands_for(name) is next:
                    return True
                case ast.Attribute(attr=name):
                    names = world.methods.get(name, [])
                case ast.Name(name):
                    names = [name]
            trees += [world.definitions[x] for x in names if x in world.definitions.keys() - met]
            met.update(names)
    return False


def _may_be_skipped(node: Node) -> bool:
    """Tell whether a run may pass over a node that is not needed.

    Only storing a state would show that a step which was left out can change an object.
    """
    if isinstance(node, JumpTarget | Jump):
        return True
    match node:
        case Step(ast.AugAssign(ast.Name(), _, ast.Constant(int()))):
            return True
        case Step(ast.Assign([ast.Name()], value)):
            plain = ast.Name | ast.Constant | ast.BinOp | ast.operator | ast.expr_context
            return all(isinstance(part, plain) for part in ast.walk(value))
        case Step() | RoutineCall():
            return False
    return all(
        _may_be_skipped(part) for part in within(node) if isinstance(part, Step | RoutineCall)
    )
