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


class StagedGame:
    def __init__(self, slots: StateSlots) -> None:
        self._slots, self._plan, self._routines = slots, slots.plan, Routines()
        self._stages: dict[Node, NodeStage] = {}
        self._is_in_routine, program = True, slots.plan.program
        self._routines.bodies = {routine: self._block(routine.body) for routine in program.routines}
        self._is_in_routine = False
        self._game = self._block(program.body)

    def distribution(self) -> StateDistribution:
        return self._game.work_out((UNSET,) * len(self._game.keys))

    def _block(self, node: StepBlock) -> BlockStage:
        nodes = fused(_opened(node, self._plan), self._slots)
        parts = [part if isinstance(part, JumpTarget) else self._staged(part) for part in nodes]
        return self._noted(BlockStage(node, self._slots, parts))

    def _staged(self, node: Node) -> NodeStage:
        self._plan.world.budget.spend(_STAGE_COST)
        match node:
            case Jump():
                return JumpStage(node, self._slots)
            case StepBlock() if isinstance(node, StraightRun) or is_straight(node, self._slots):
                return CodeStage(node, self._slots)
            case StepBlock():
                return self._block(node)
            case Loop():
                return self._noted(self._loop(node))
        assert isinstance(node, RoutineCall)
        return self._noted(CallStage(node, self._slots, self._routines))

    def _loop(self, node: Loop) -> NodeStage:
        body = self._block(node.body)
        if may_repeat(node, self._plan):
            return ChainStage(node, self._slots, body)
        if (one_pass := one_pass_of(node, self._plan)) in self._stages:
            return RepetitionStage(node, self._slots, body, self._stages[one_pass])
        return RoundsStage(node, self._slots, body)

    def _noted(self, stage: _Stage) -> _Stage:
        self._stages[stage.node] = stage
        if self._is_in_routine and any(isinstance(x, RoutineCall) for x in within(stage.node)):
            self._routines.provisional.append(stage)
        return stage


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
