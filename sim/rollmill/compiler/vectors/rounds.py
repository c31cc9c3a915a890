"""Turning a function's control flow into masks, by following every path through it at once.

Where paths meet, their values are selected by their masks. A loop of a few turns is unrolled. Any
other takes one turn in each round, and keeps its lanes' values in variables from round to round.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import permutations
from typing import Any, NamedTuple

from rollmill.compiler import ir
from rollmill.compiler.ir import BasicBlock, Constant, Operand
from rollmill.compiler.vectors.values import (
    FALSE,
    TRUE,
    ZERO,
    LaneBuilder,
    NotInLanesError,
    Pointer,
    constant,
    is_constant,
    scalar_of,
)

_MOST_UNROLLED = 16
_MOST_CELLS = 32
_MOST_INSTRUCTIONS = 4000
_RESULT = "result"


class LanePath(NamedTuple):
    mask: Operand
    # By SSA value, by register, and by a slot and an offset in it.
    values: dict[Any, Any]


class VectorRound:
    """Writes one round into the builder's block."""

    def __init__(self, lanes: LaneBuilder, function: ir.Function) -> None:
        self._lanes, self._function, self._live = lanes, function, ir.live_in(function)
        self._loops = _loops_of(function)
        # The paths that have come to each block, and under None those that have returned.
        self._arrived: dict[BasicBlock | None, list[LanePath]] = defaultdict(list)
        # By the masks of a branch's two arms, the mask before it and its condition.
        self._branches: dict[tuple[Operand, Operand], tuple[Operand, Operand]] = {}
        # The lanes that bailed out, and those that wait at a loop for the next round.
        self.failed: Operand = FALSE
        self.waiting: Operand = FALSE
        # The variables that outlast a round, which must be zero before the first.
        self.variables: list[tuple[Operand, ir.IrType]] = []

    def write(
        self, starting: Operand, registers: dict[ir.Register, Operand]
    ) -> tuple[Operand, Any]:
        """Start trials in some lanes. Return the lanes that end with a result, and that result."""
        self._arrived[self._function.entry].append(LanePath(starting, dict(registers)))
        self._run(self._function.blocks())
        if not self._arrived[None]:
            raise NotInLanesError
        ended = self._merged(self._arrived[None])
        return ended.mask, ended.values[_RESULT]

    def _run(self, blocks: list[BasicBlock]) -> None:
        for block in blocks:
            if paths := self._arrived.pop(block, None):
                (self._loop if block in self._loops else self._block)(block, self._merged(paths))

    def _merged(self, paths: list[LanePath]) -> LanePath:
        """The two halves of one branch are merged first, since that needs no work on masks."""
        lanes, paths = self._lanes, list(paths)
        while len(paths) > 1:
            pairs = list(permutations(range(len(paths)), 2))
            halves = [(i, j) for i, j in pairs if (paths[i].mask, paths[j].mask) in self._branches]
            i, j = (halves or pairs)[-1]
            one, other = paths[i], paths[j]
            mask, is_one = self._branches.get((one.mask, other.mask)) or (
                lanes.either(one.mask, other.mask),
                one.mask,
            )
            shared = [key for key in one.values if key in other.values]
            values = {
                key: lanes.select(is_one, one.values[key], other.values[key]) for key in shared
            }
            paths[min(i, j)] = LanePath(mask, values)
            del paths[max(i, j)]
        return paths[0]

    def _loop(self, head: BasicBlock, entering: LanePath) -> None:
        if head.most_turns > _MOST_UNROLLED:
            return self._loop_over_rounds(head, entering)
        paths = [entering]
        for turn in range(int(head.most_turns) + 1):
            # After the last turn only the loop's test is left, which no lane passes.
            self._block(head, self._merged(paths), is_test_false=turn == head.most_turns)
            self._run(self._loops[head])
            if not (paths := self._arrived.pop(head, [])):
                break
        return self._fail(paths)

    def _loop_over_rounds(self, head: BasicBlock, entering: LanePath) -> None:
        b, lanes, kept = self._lanes.b, self._lanes, {}

        def remembered(key: Any, value: Any) -> Any:
            if not isinstance(value, Operand):
                parts = value and [remembered((key, at), each) for at, each in _parts(value)]
                return (
                    Pointer(value.base, *parts)
                    if isinstance(value, Pointer)
                    else value and tuple(parts)
                )
            type_ = ir.Vector(scalar_of(value), lanes.width)
            kept[key] = b.op("slot", detail=(type_, 1))
            self.variables.append((kept[key], type_))
            return b.load(type_, kept[key])

        def remember(key: Any, value: Any, before: Any) -> None:
            if isinstance(before, Operand):
                b.store(kept[key], 0, lanes.vector(value))
            elif getattr(value, "base", None) != getattr(before, "base", None):
                raise NotInLanesError
            else:
                for (at, new), (_, old) in zip(_parts(value), _parts(before), strict=True):
                    remember((key, at), new, old)

        # A value from before the loop does not change in it, so a constant stays one.
        changing = [
            key
            for key, value in entering.values.items()
            if not (key in self._live[head] and _is_fixed(value))
        ]
        waited = {key: remembered(key, entering.values[key]) for key in changing}
        mask = remembered("mask", FALSE)
        self._block(head, self._merged([LanePath(mask, entering.values | waited), entering]))
        self._run(self._loops[head])
        again = self._merged(self._arrived.pop(head, []) or [LanePath(FALSE, waited)])
        for key in changing:
            remember(key, again.values[key], waited[key])
        remember("mask", again.mask, mask)
        self.waiting = lanes.either(self.waiting, again.mask)

    def _fail(self, paths: list[LanePath]) -> None:
        self.failed = reduce(self._lanes.either, (path.mask for path in paths), self.failed)

    def _block(self, block: BasicBlock, path: LanePath, is_test_false: bool = False) -> None:
        lanes, (mask, values) = self._lanes, path
        values = dict(values)

        def require(condition: Operand) -> None:
            # Such a lane plays on with rubbish, but nothing that it returns will be used.
            self._fail([LanePath(lanes.both(mask, lanes.op("xor", condition, True)), {})])

        for old in block.instructions:
            given = [
                constant(e.type, e.data) if isinstance(e, Constant) else values[e]
                for e in old.operands
            ]
            if old.op == "guard":
                require(given[0])
            elif old.op == "wide_mul":
                require(lanes.op("ult", given[1], 2**32))
                values[old] = lanes.wide_mul(*given)
            elif old.op == "load" and isinstance(getattr(given[0], "base", None), tuple):
                values[old] = self._look_up(given[0], old.type, require)
            elif old.op in ("read", "write", "slot", "load", "store", "clear"):
                values[old] = self._access(old, given, values)
            elif old is block.instructions[-1]:
                # Lanes would pay for a rare path on every round, so any that takes it gives up.
                if old.op == "branch" and (is_test_false or old.detail is ir.Hint.UNLIKELY):
                    require(lanes.op("xor", given[0], True))
                    given = [FALSE]
                self._leave(old, given, LanePath(mask, values))
            elif old.op != "tick":
                values[old] = lanes.compute(old, given)
        if len(lanes.b.block.instructions) > _MOST_INSTRUCTIONS:
            raise NotInLanesError

    def _leave(self, old: ir.Instruction, given: list[Any], path: LanePath) -> None:
        lanes, left = self._lanes, path.mask
        if old.op == "return":
            self._arrived[None].append(LanePath(left, {_RESULT: given[0]}))
        elif old.op == "bail":
            self._fail([path])
        for number, target in enumerate(old.targets):
            is_taken = TRUE
            if target is not old.targets[-1]:
                is_taken = given[0] if old.op == "branch" else lanes.op("eq", given[0], number)
            mask, rest = (
                lanes.both(is_taken, left),
                lanes.both(lanes.op("xor", is_taken, True), left),
            )
            if not isinstance(is_taken, Constant):
                self._branches[mask, rest] = left, is_taken
            left = rest
            live = self._live[target]
            values = {k: v for k, v in path.values.items() if isinstance(k, tuple) or k in live}
            if not is_constant(mask, False):
                passed = dict(zip(target.parameters, given, strict=False))
                self._arrived[target].append(LanePath(mask, values | passed))

    def _look_up(self, pointer: Pointer, type_: ir.IrType, require: Any) -> Any:
        if isinstance(type_, ir.Struct):
            starts = (ir.offset_of(type_, at) for at in range(len(type_.fields)))
            fields = (
                pointer._replace(within=self._lanes.op("wrapping_add", pointer.within, at))
                for at in starts
            )
            return tuple(
                self._look_up(*pair, require) for pair in zip(fields, type_.fields, strict=True)
            )
        if not isinstance(type_, ir.Scalar):
            raise NotInLanesError
        item, is_right = self._lanes.look_up(pointer, type_)
        require(is_right)
        return item

    def _access(self, old: ir.Instruction, given: list[Any], values: dict[Any, Any]) -> Any:
        """Registers and the frame are part of a path's values, with a cell for each number."""
        lanes = self._lanes
        match old.op:
            case "read" if old.detail in values:
                return values[old.detail]
            case "write":
                values[old.detail] = given[0]
                return None
            case "slot" | "clear":
                slot = old if old.op == "slot" else given[0].base
                values |= {(slot, at): constant(type_, None) for at, type_ in _cells(slot).items()}
                return Pointer(slot, ZERO, ZERO)
        if not given or given[0] is None:
            raise NotInLanesError
        slot, start = given[0].base, lanes.op("wrapping_add", *given[0][1:])

        def visit(type_: ir.IrType, shift: int, new: Any) -> Any:
            if isinstance(type_, ir.Struct):
                fields = enumerate(type_.fields)
                return tuple(
                    visit(t, shift + ir.offset_of(type_, at), new and new[at]) for at, t in fields
                )
            cells = {
                at - shift: values[slot, at] for at, each in _cells(slot).items() if each is type_
            }
            if not cells:
                raise NotInLanesError
            for at, cell in cells.items() if new else ():
                values[slot, at + shift] = lanes.select(lanes.op("eq", start, at), new, cell)
            return None if new else lanes.among(start, cells)

        is_store = old.op == "store"
        return visit(old.operands[1].type if is_store else old.type, 0, is_store and given[1])


def _cells(slot: ir.Instruction) -> dict[int, ir.IrType]:
    """Return the types of the numbers in a slot, by their offsets."""

    def leaves(type_: ir.IrType, start: int) -> Iterator[tuple[int, ir.IrType]]:
        if isinstance(type_, ir.Struct):
            for at, field in enumerate(type_.fields):
                yield from leaves(field, start + ir.offset_of(type_, at))
        elif isinstance(type_, ir.Scalar) and type_ is not ir.ADDRESS:
            yield start, type_
        else:
            raise NotInLanesError

    item, count = slot.detail
    cells = dict(leaf for at in range(count) for leaf in leaves(item, at * ir.size_of(item)))
    if len(cells) > _MOST_CELLS:
        raise NotInLanesError
    return cells


def _parts(value: Any) -> list[tuple[int, Any]]:
    return list(enumerate(value[1:] if isinstance(value, Pointer) else value or ()))


def _is_fixed(value: Any) -> bool:
    if isinstance(value, Operand):
        return isinstance(value, Constant)
    return all(_is_fixed(part) for _, part in _parts(value))


def _loops_of(function: ir.Function) -> dict[BasicBlock, list[BasicBlock]]:
    """Return, by each loop's head, its other blocks in order: those that lead back to the head."""
    order = {block: number for number, block in enumerate(function.blocks())}
    sources = defaultdict(list)
    for block in order:
        for target in block.successors:
            sources[target].append(block)
    loops = {}
    for head in order:
        if found := [block for block in sources[head] if order[block] >= order[head]]:
            for block in found:
                found += [
                    each for each in sources[block] if block is not head and each not in found
                ]
            loops[head] = sorted(set(found) - {head}, key=order.__getitem__)
    return loops
