"""Blocks without draws, which run straight through with no states stored between their steps."""

import ast

from rollmill.solver.program import (
    ONWARD,
    Block,
    Call,
    Jump,
    Label,
    Loop,
    Node,
    Step,
    within,
)
from rollmill.solver.running.distributions import State
from rollmill.solver.running.slots import Slots
from rollmill.solver.running.steps import Action, ReplayedStage


def is_straight(block: Block, slots: Slots) -> bool:
    plan = slots.plan
    for node in within(block):
        if isinstance(node, Call):
            return False
        if isinstance(node, Step) and node in plan.before:
            effects = plan.effects[node]
            if effects.draws or effects.vital or effects.reads & plan.program.decks:
                return False
        # Only storing a state would show that a step which was left out can change an object.
        elif isinstance(node, Step) and not _is_arithmetic(node.statement):
            return False
    return True


def _is_arithmetic(statement: ast.stmt) -> bool:
    match statement:
        case ast.AugAssign(target=ast.Name(), value=ast.Constant(value=int())):
            return True
        case ast.Assign(targets=[ast.Name()], value=value):
            plain = ast.Name | ast.Constant | ast.BinOp | ast.operator | ast.expr_context
            return all(isinstance(part, plain) for part in ast.walk(value))
    return False


class StraightStage(ReplayedStage):
    def __init__(self, block: Block, slots: Slots) -> None:
        # Each action with where it leads when false. With no action it is a plain jump.
        self.code: list[tuple[Action | None, Label | None]] = []
        self.places: dict[Label, int] = {}
        self._write(block, slots)
        actions = [action for action, _ in self.code if action]
        touched = {slot for action in actions for slot in action.touched}
        read = {slot for action in actions for slot in action.touched - {action.sum}}
        super().__init__(block, slots, touched, touched - read)

    def _write(self, node: Node, slots: Slots) -> None:
        match node:
            case Label():
                self.places[node] = len(self.code)
            case Jump():
                self.code.append((None, node.label))
            case Step():
                self.code.append((Action(node, slots), node.otherwise))
            case Loop():
                self._write(again := Label(), slots)
                self._write(node.body, slots)
                self.code.append((None, again))
            case Block():
                for part in node.nodes:
                    if part in slots.plan.before:
                        self._write(part, slots)

    def run_once(self) -> tuple[Label, State]:
        code, scope, spend = self.code, self.slots.scope, self.budget.spend
        amounts, at = dict.fromkeys(self.adds, 0), 0
        while at < len(code):
            action, label = code[at]
            at += 1
            if action:
                spend(action.cost)
                value = action.run()
                if action.sum in amounts:
                    amounts[action.sum] += value
                elif action.sum:
                    if type(scope.get(action.sum)) is not int:
                        self.slots.not_whole(action.sum)
                    scope[action.sum] += value
                if value or not label:
                    continue
            elif label in self.places:
                spend(1)
            if label not in self.places:
                return self.stored(label or ONWARD, amounts)
            at = self.places[label]
        return self.stored(ONWARD, amounts)
