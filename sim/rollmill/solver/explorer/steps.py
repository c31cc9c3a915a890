"""Writing the step function: the game's own code, entered and left at its cuts.

    x = add a, 1                        x = add a, 1
    r = decide 6            becomes     write the state (cut 1, x); return
    y = add x, r                      resume 1:
                                        read x, and the result r; y = add x, r

A value that outlives a cut now has two definitions, so it is kept in a slot of the frame, and LLVM
makes SSA values of those again.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Input, Instruction, Operand
from rollmill.compiler.llvm.printer import assembly
from rollmill.compiler.passes import arrays, exits
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.cells import CELLS_READ, CELLS_WRITTEN, CellWriter
from rollmill.solver.explorer.flows import LinearFlows
from rollmill.solver.explorer.needs import Needs, NeedsAnalysis, outcome_at
from rollmill.solver.explorer.packing import CURSOR, MET, Packer
from rollmill.solver.explorer.workspace import WORKSPACE, Note, field
from rollmill.usercode.failures import Place

# These could crash on the zeros that stand for dead values, so they are left out if dead too.
_PARTIAL = {"new_array", "length", "get", "freeze", "slice", "identity", "fptosi"}
_PARTIAL |= {"udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr"}


class StepCode(NamedTuple):
    # Its function `step` takes the workspace.
    assembly: str
    exits: list[ir.Exit]
    # By cut, its line and the names of the values with which its states begin.
    cuts: list[tuple[Place, list[str]]]


class StatePlan(NamedTuple):
    """What the states are to hold. Metrics are given by their positions."""

    wanted: Sequence[int]
    # Without flows, the metrics that become rewards. With them, those that get a cell at each end.
    totals: Sequence[int]
    flows: LinearFlows | None = None


def write_step(function: ir.Function, plan: StatePlan, place: Place) -> StepCode:
    """`function` has cuts and no structs."""
    writer = _StepWriter(function, plan, place)
    in_arena = ir.rewrite(writer.write(), {"new_array": _in_arena, "resize": _resize})
    lowered, ways_out = exits.lower_exits(arrays.lower_arrays(in_arena, cleared=True))
    lowered.is_inlined = True
    b = Builder(ir.Function.taking("step", ADDRESS))
    (words,) = b.function.entry.parameters
    b.write(WORKSPACE, words)
    b.write(arrays.ARENA, b.load(ADDRESS, words, workspace.ARENA_ADDRESS))
    exits.prepare(b, b.offset(INT, words, workspace.NEVER_STOP))
    b.op("call", detail=lowered)
    b.store(words, workspace.EXIT_TAKEN, b.read(exits.EXIT))
    b.store(words, workspace.STATE_WORDS, b.read(CURSOR))
    b.store(words, workspace.NOTE_WORDS, b.read(workspace.NOTED))
    b.store(words, workspace.CELLS_IN, b.read(CELLS_READ))
    b.store(words, workspace.CELLS_OUT, b.read(CELLS_WRITTEN))
    b.op("return", ir.zero(ir.NOTHING))
    return StepCode(assembly(b.function), ways_out, writer.cuts)


class _StepWriter:
    def __init__(self, function: ir.Function, plan: StatePlan, place: Place) -> None:
        self._function, self._plan, self._place = function, plan, place
        self._totals = () if plan.flows else plan.totals
        self._analysis = NeedsAnalysis(function, plan.wanted, self._totals)
        self._live = ir.live_after(function, self._analysis.at_cuts)
        self._b = b = Builder(ir.Function.taking("resume"))
        self._cells = CellWriter(b, plan.flows, place)
        self._packer = Packer(place, self._cells)
        outliving = {each: None for live in self._live.values() for each in live}
        self._slots = {each: b.local(ir.zero(each.type)) for each in outliving}
        self._values: dict[Operand, Operand] = {}
        number = b.load(INT, b.read(WORKSPACE), workspace.STATE_IN + workspace.CUT)
        self._resumptions = b.switch(number, len(self._live) + 1)
        self.cuts: list[tuple[Place, list[str]]] = [(place, [])]

    def write(self) -> ir.Function:
        b, olds = self._b, self._function.blocks()
        blocks = {old: b.new_block(*(each.type for each in old.parameters)) for old in olds}
        b.block = self._resumptions[0]
        b.jump(blocks[self._function.entry])
        for block, b.block in blocks.items():
            for parameter, new in zip(block.parameters, b.block.parameters, strict=True):
                self._define(parameter, new)
            for old in block.instructions:
                operands = self._cells.operands_for(b, old, list(map(self._use, old.operands)))
                if old.op == "decide":
                    self._define(old, self._cut(old, operands[0]))
                elif old.op in ("return", "discard"):
                    self._end(old.operands, operands)
                elif old.op in _PARTIAL and old not in self._analysis.useful:
                    self._define(old, ir.zero(old.type))
                else:
                    targets = [blocks[each] for each in old.targets]
                    made = b.op(
                        old.op, *operands, type=old.type, detail=old.detail, targets=targets
                    )
                    self._define(old, made)
        self._packer.finish()
        return b.function

    def _define(self, old: Operand, new: Operand) -> None:
        self._values[old] = new
        if old in self._slots:
            self._slots[old].set(new)

    def _use(self, old: Operand) -> Operand:
        return self._slots[old].get() if old in self._slots else self._values.get(old, old)

    def _cut(self, old: Instruction, results: Operand) -> Operand:
        b, needs, live = self._b, self._analysis.at_cuts[old], self._live[old]
        # Numbers come first, so that they lie at fixed places.
        held = [each for each in live if each in needs.needed]
        held.sort(key=lambda each: not isinstance(each.type, ir.Scalar))
        numbers = [each for each in held if isinstance(each.type, ir.Scalar)]
        self.cuts.append((old.detail, list(map(_name_of, numbers))))
        rewards = [self._reward(needs, metric) for metric in self._totals]
        values = [self._cells.leaving(b, each, self._use(each)) for each in held]
        self._leave([len(self.cuts) - 1, results, 0, 0, *values], rewards)
        b.block = self._resumptions[len(self.cuts) - 1]
        b.write(CURSOR, workspace.VALUES)
        for value in live:
            self._slots[value].set(ir.zero(value.type))
        for value in held:
            self._slots[value].set(self._cells.entering(b, value, self._packer.read(b, value.type)))
        return b.load(INT, b.read(WORKSPACE), workspace.RESULT)

    def _reward(self, needs: Needs, metric: int) -> Input:
        b, reward = self._b, ir.operand(0)
        for value, factors in (needs.totals or {}).items():
            if metric in factors:
                amount = self._use(value)
                # The search checks the sum, and this that it cannot wrap round.
                is_small = b.op("ult", b.op("wrapping_add", amount, 2**32), 2**33)
                b.op("guard", is_small, detail=ir.Exit(self._place, "adds up numbers too large"))
                reward = b.op("add", reward, b.op("mul", amount, factors[metric]))
        return reward

    def _end(self, olds: Sequence[Operand], returned: Sequence[Operand]) -> None:
        """A total's tag and bits are noted as 0, since its last part is a reward too."""
        b, outcomes = self._b, list[Input]()
        for at in self._plan.wanted if returned else ():
            tag, bits, real = outcome = outcome_at(returned, at)
            if at in self._totals:
                tag = bits = ir.operand(0)
            elif at in self._plan.totals:
                tag, bits, real = self._cells.returning(b, outcome_at(olds, at), outcome)
            outcomes += tag, bits, b.op("float_bits", real)
        with field(b, self._place, Note.END, *outcomes):
            pass
        rewards = [outcome_at(returned, at)[1] if returned else 0 for at in self._totals]
        self._leave([0] * workspace.VALUES, rewards)

    def _leave(self, state: Sequence[Input], rewards: Sequence[Input]) -> None:
        b = self._b
        b.write(CURSOR, 0)
        b.write(MET, 0)
        for value in state:
            self._packer.write(b, ir.operand(value))
        for at, reward in enumerate(rewards):
            b.store(b.read(WORKSPACE), workspace.REWARDS + at, reward)
        b.op("return", ir.zero(ir.NOTHING))


def _name_of(value: Operand) -> str:
    """Return the variable that a value is, or that it is a step from."""
    while isinstance(value, Instruction) and value.op in ("add", "sub", "fadd", "fsub", "fmul"):
        value = value.operands[0]
    return value.name if isinstance(value, ir.BlockParameter) else ""


def _in_arena(b: Builder, old: Instruction, length: Operand) -> Operand:
    place = (old.detail or ir.Allocation()).place
    return b.op("new_array", length, type=old.type, detail=ir.Allocation(place))


def _resize(b: Builder, _: Instruction, array: Operand, length: Operand) -> None:
    """New items are made zero, since a cut may come before they are set."""
    before = b.op("length", array)
    b.op("reserve", array, length)
    b.op("resize", array, length)
    with b.counting(before, length) as place:
        b.op("set", array, place, ir.zero(array.type.item))  # type: ignore[union-attr]
