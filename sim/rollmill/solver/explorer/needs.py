"""Finding which values a state must hold, by a backward data-flow analysis.

At each point a value is one of three things:

- *needed*: the course of the game, or an outcome that is wanted, may depend on it;
- a *total*: on every path it is only added into wanted outcomes, the same number of times;
- dead.

In `while not done: turns += 1` followed by `return 2 * turns`, `turns` is a total that counts
twice. At a cut, a total is paid out as a reward and starts again from 0. A value that is compared,
or that is set to 0 on one path and not on another, is needed.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from rollmill.compiler import ir
from rollmill.compiler.front.numbers import TOO_LARGE
from rollmill.compiler.ir import Instruction, Operand

# How many times a value is added into each metric, by the metric's position. None of them is 0.
Factors: TypeAlias = Mapping[int, int]

_EFFECTS = {"set", "reserve", "resize", "call", "store", "write", "decide", "guard", "tick"}
_EFFECTS |= {"check_stack", "branch", "switch", "bail", "discard"}
_LARGEST_FACTOR = 2**20


@dataclass
class Needs:
    # A set that keeps its order, so that the same code is written in every run.
    needed: dict[Operand, None] = field(default_factory=dict)
    # None where no path leads on to a return, so that any totals would do.
    totals: dict[Operand, Factors] | None = None

    def copy(self) -> "Needs":
        return Needs(dict(self.needed), None if self.totals is None else dict(self.totals))

    def need(self, *values: Operand) -> None:
        for value in values:
            if not isinstance(value, ir.Constant):
                self.needed[value] = None
                (self.totals or {}).pop(value, None)

    def add(self, value: Operand, factors: Factors, times: int = 1) -> None:
        if self.totals is None or isinstance(value, ir.Constant) or value in self.needed:
            return
        before = self.totals.pop(value, {})
        sums = {at: before.get(at, 0) + times * factors.get(at, 0) for at in (*before, *factors)}
        # One that cancels out is kept too, so that `x - x` is never worked out from two values.
        if all(0 < abs(factor) < _LARGEST_FACTOR for factor in sums.values()):
            self.totals[value] = sums
        else:
            self.need(value)

    def join(self, other: "Needs") -> None:
        """Allow for another path too."""
        if self.totals is None:
            self.totals = None if other.totals is None else dict(other.totals)
        elif other.totals is not None:
            mine, theirs = self.totals, other.totals
            self.need(*[each for each in mine | theirs if mine.get(each) != theirs.get(each)])
        self.need(*list(self.needed), *other.needed)


def outcome_at(returned: Sequence[Operand], metric: int) -> Sequence[Operand]:
    """Return one metric's tag, bits and float, among the operands of a `return`."""
    return returned[3 * metric : 3 * metric + 3]


class NeedsAnalysis:
    """The needs at each cut of a function that has no structs, and returns metrics' outcomes."""

    def __init__(
        self,
        function: ir.Function,
        wanted: Collection[int],
        may_be_totals: Collection[int],
        effects: Collection[str] = _EFFECTS,
    ) -> None:
        """Metrics are given by their positions. Operations with `effects` need their operands."""
        self._wanted, self._may_be_totals, self._effects = wanted, may_be_totals, effects
        self.at_cuts: dict[Instruction, Needs] = {}
        # The instructions whose results are needed.
        self.useful: set[Instruction] = set()
        self.at_starts = {block: Needs() for block in reversed(function.blocks())}
        has_changed = True
        while has_changed:
            has_changed = False
            for block, before in self.at_starts.items():
                needs = self._through(block)
                needs.need(*before.needed)
                has_changed |= needs != before
                self.at_starts[block] = needs

    def _through(self, block: ir.BasicBlock) -> Needs:
        last, needs = block.instructions[-1], Needs()
        for successor in block.successors:
            needs.join(self.at_starts[successor])
        if last.op == "jump":
            _pass_back(needs, dict(zip(last.targets[0].parameters, last.operands, strict=True)))
        elif last.op == "return":
            needs.totals = {}
            for metric in self._wanted:
                tag, bits, real = outcome_at(last.operands, metric)
                needs.need(real)
                if metric in self._may_be_totals:
                    needs.add(bits, {metric: 1})
                else:
                    needs.need(tag, bits)
        for instruction in reversed(block.instructions):
            self._step_back(needs, instruction)
        return needs

    def _step_back(self, needs: Needs, instruction: Instruction) -> None:
        op, operands = instruction.op, instruction.operands
        is_needed = needs.needed.pop(instruction, False) is None
        factors = (needs.totals or {}).pop(instruction, None)
        constants = [each.data or 0 for each in operands if isinstance(each, ir.Constant)]
        if op == "decide":
            needs.need(*[each for each in operands[1:] if each in (needs.totals or ())])
            self.at_cuts[instruction] = needs.copy()
        if op == "guard" and _only_checks_size(instruction):
            return
        if factors and op in ("add", "sub"):
            needs.add(operands[0], factors)
            needs.add(operands[1], factors, 1 if op == "add" else -1)
        elif factors and op == "mul" and len(constants) == 1:
            for operand in operands:
                needs.add(operand, factors, constants[0])
        elif is_needed or factors or op in self._effects:
            self.useful.add(instruction)
            needs.need(*operands)


def _pass_back(needs: Needs, passed: Mapping[ir.BlockParameter, Operand]) -> None:
    """Turn the needs of a block's parameters into those of a jump's operands, all at once."""
    needed = [value for each, value in passed.items() if needs.needed.pop(each, False) is None]
    totals = [(value, (needs.totals or {}).pop(each, None)) for each, value in passed.items()]
    needs.need(*needed)
    for value, factors in totals:
        if factors:
            needs.add(value, factors)


def _only_checks_size(guard: Instruction) -> bool:
    """Such a guard protects machine arithmetic, and is no reason to keep a value.

    It is still run, and sees the true value wherever that is needed for another reason.
    """
    return bool(guard.detail.reason == TOO_LARGE)
