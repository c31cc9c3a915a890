"""Liveness: which values may still be used, at each point of a function.

After `v1 = draw` in `v0 = add ...; v1 = draw ...; return add(v0, v1)`, both v0 and v1 are live.
The sets are found backwards from each use, going round the blocks until none changes.
"""

from collections.abc import Collection, Iterable
from typing import TypeAlias

from rollmill.compiler.ir.nodes import BasicBlock, Constant, Function, Instruction, Operand

# A set that keeps its order, so that code which is written from it is the same in every run.
Live: TypeAlias = dict[Operand, None]


def live_in(function: Function) -> dict[BasicBlock, Live]:
    """Return the values that are live where each block starts, apart from its own parameters."""
    backwards = function.blocks()[::-1]
    found: dict[BasicBlock, Live] = {block: {} for block in backwards}
    has_changed = True
    while has_changed:
        has_changed = False
        for block in backwards:
            live = _before(block.instructions, _live_out(block, found))
            for parameter in block.parameters:
                live.pop(parameter, None)
            has_changed |= len(live) > len(found[block])
            found[block] = live
    return found


def live_after(function: Function, cuts: Collection[Instruction]) -> dict[Instruction, Live]:
    """Return the values that are live just after some instructions, apart from their results."""
    at_starts, found = live_in(function), {}
    for block in at_starts:
        live = _live_out(block, at_starts)
        for instruction in reversed(block.instructions):
            if instruction in cuts:
                found[instruction] = {each: None for each in live if each is not instruction}
            _before([instruction], live)
    return found


def _live_out(block: BasicBlock, at_starts: dict[BasicBlock, Live]) -> Live:
    return {each: None for successor in block.successors for each in at_starts[successor]}


def _before(instructions: Iterable[Instruction], live: Live) -> Live:
    for instruction in reversed(list(instructions)):
        live.pop(instruction, None)
        live |= {each: None for each in instruction.operands if not isinstance(each, Constant)}
    return live
