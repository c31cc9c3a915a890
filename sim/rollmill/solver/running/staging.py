"""From a planned program to the distribution of its result: choosing a stage for each node."""

from collections.abc import Iterator
from typing import TypeVar

from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import (
    Jump,
    JumpTarget,
    Loop,
    Node,
    RoutineCall,
    Step,
    StepBlock,
    within,
)
from rollmill.solver.running.distributions import StateDistribution
from rollmill.solver.running.fusing import StraightRun, fused, is_straight
from rollmill.solver.running.loops import ChainStage, RoundsStage, may_repeat
from rollmill.solver.running.recursion import CallStage, Routines
from rollmill.solver.running.repetition import RepetitionStage, one_pass_of
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.stages import BlockStage, JumpStage, NodeStage
from rollmill.solver.running.steps import CodeStage
from rollmill.solver.running.values import UNSET

_Stage = TypeVar("_Stage", bound=NodeStage)
_STAGE_COST = 100


def distribution_of(slots: StateSlots) -> StateDistribution:
    plan, routines = slots.plan, Routines()
    stages: dict[Node, NodeStage] = {}

    def block(node: StepBlock, in_routine: bool) -> BlockStage:
        nodes = fused(_opened(node, plan), slots)
        parts = [
            part if isinstance(part, JumpTarget) else staged(part, in_routine) for part in nodes
        ]
        return noted(BlockStage(node, slots, parts), in_routine)

    def staged(node: Node, in_routine: bool) -> NodeStage:
        plan.world.budget.spend(_STAGE_COST)
        match node:
            case Jump():
                return JumpStage(node, slots)
            case StepBlock() if isinstance(node, StraightRun) or is_straight(node, slots):
                return CodeStage(node, slots)
            case StepBlock():
                return block(node, in_routine)
            case Loop():
                return noted(loop(node, in_routine), in_routine)
        assert isinstance(node, RoutineCall)
        return noted(CallStage(node, slots, routines), in_routine)

    def loop(node: Loop, in_routine: bool) -> NodeStage:
        body = block(node.body, in_routine)
        if may_repeat(node, plan):
            return ChainStage(node, slots, body)
        if (one_pass := one_pass_of(node, plan)) in stages:
            return RepetitionStage(node, slots, body, stages[one_pass])
        return RoundsStage(node, slots, body)

    def noted(stage: _Stage, in_routine: bool) -> _Stage:
        stages[stage.node] = stage
        if in_routine and _calls(stage.node):
            routines.provisional.append(stage)
        return stage

    routines.bodies = {routine: block(routine.body, True) for routine in plan.program.routines}
    game = block(plan.program.body, False)
    return game.work_out((UNSET,) * len(game.keys))


def _opened(block: StepBlock, plan: ProgramSlice) -> list[Node]:
    """Open up the body of a loop that hands on its count as it leaves.

    The body's answers would otherwise be kept for each count, and never be asked for again.
    """
    match block.nodes:
        case [
            Step() as advance,
            StepBlock(nodes=[Step() as named, *_]) as body,
            JumpTarget() as end,
        ]:
            is_counting = plan.effects[advance].reads & plan.program.counting
            if is_counting and named in plan.before and _leaves(body):
                return [advance, *_spliced(body, plan.effects[named].sets, plan), end]
    return block.nodes


def _leaves(block: StepBlock) -> bool:
    inside = set(within(block))
    return any(isinstance(node, Jump) and node.label not in inside for node in inside)


def _spliced(block: StepBlock, count: set[str], plan: ProgramSlice) -> Iterator[Node]:
    for node in block.nodes:
        if isinstance(node, StepBlock) and _leaves(node) and count & plan.before[node].keys():
            yield from _spliced(node, count, plan)
        else:
            yield node


def _calls(node: Node) -> bool:
    return any(isinstance(part, RoutineCall) for part in within(node))
