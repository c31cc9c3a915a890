"""Finding the numbers that might be carried beside a state, and not held in it.

`needs.py` proves that a plain whole number is a running total. It cannot do so for `wins[player]`,
for `self.turns`, or for money that is an int until 1.5 is first added to it. This pass lists the
candidates, and `cells.py` settles the matter as the states are listed.

A candidate is a number that feeds on itself by adding or scaling, or that is worked out from such a
number in the same ways. In `self.cash += self.bet * die`, the attribute `cash` is a candidate and
`bet` is not. A value that is compared, or used in any other way, is no candidate.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from rollmill.compiler import ir
from rollmill.compiler.ir import FLOAT, INT, Instruction, Operand
from rollmill.solver.explorer.needs import NeedsAnalysis, outcome_at
from rollmill.solver.explorer.scalars import first_leaf, leaf_types
from rollmill.solver.graphs.fractions import strong_components

SUMS, PRODUCTS = ("add", "sub", "fadd", "fsub"), ("mul", "fmul")
# By operation, the positions of the operands that its result is linear in.
LINEAR: dict[str, tuple[int, ...]] = {"select": (1, 2), "fdiv": (0,), "fneg": (0,), "sitofp": (0,)}
LINEAR |= dict.fromkeys((*SUMS, *PRODUCTS), (0, 1))
_CHANGING = LINEAR.keys() - {"select"}


class ItemPart(NamedTuple):
    """One leaf of every item of the arrays of one type, such as an attribute of some objects."""

    array: ir.IrType
    leaf: int


Holder: TypeAlias = Operand | ItemPart


class LinearFlows:
    def __init__(
        self,
        function: ir.Function,
        wanted: Collection[int],
        may_be_totals: Collection[int],
        seeds: Iterable[Operand],
    ) -> None:
        """The `seeds` are candidates even if they do not feed on themselves."""
        # By `get`, each number that it reads and where that lies.
        self.loads: defaultdict[Instruction, dict[Operand, ItemPart]] = defaultdict(dict)
        self._onward: defaultdict[Holder, dict[Holder, None]] = defaultdict(dict)
        self._backward: defaultdict[Holder, dict[Holder, None]] = defaultdict(dict)
        self._read: list[Holder] = []
        useful = NeedsAnalysis(function, wanted, ()).useful
        for each in function.instructions():
            if each.op == "return":
                others = (at for at in wanted if at not in may_be_totals)
                self._read += (leaf for at in others for leaf in outcome_at(each.operands, at))
            elif each.op == "jump" or each in useful:
                self._add(each)
        self._read += _parts_out_of_reach(function)
        lists = {get.operands[0].type for get in self.loads if not _is_zero(get.operands[1])}
        # One item of a list may be compared while another is a total.
        is_listed = {part for part in self._onward if getattr(part, "array", None) in lists}
        self.needed = _closure(self._read, lambda each: self._backward[each].keys() - is_listed)
        starts = [each for each in (*self._self_feeding(), *seeds) if each not in self.needed]
        self.candidates = _closure(starts, self._onward_unneeded)

    def _add(self, instruction: Instruction) -> None:
        op, operands = instruction.op, instruction.operands
        linear = LINEAR.get(op, ()) if instruction.type in (INT, FLOAT) else ()
        if op == "jump":
            self._flow(*zip(operands, instruction.targets[0].parameters, strict=True))
        elif op == "set":
            self._flow(*stored_by(instruction))
            self._read += operands[:2]
        elif op != "pack":
            self._flow(*((operands[at], instruction) for at in linear))
            others = (each for at, each in enumerate(operands) if at not in linear)
            self._read += (leaf for each in others for leaf in _packed_leaves(each))
        if instruction.type in (INT, FLOAT):
            self._add_load(instruction)

    def _add_load(self, number: Instruction) -> None:
        source: Any = number
        leaf = 0
        while source.op == "field":
            leaf += first_leaf(source.operands[0].type, source.detail)
            source = source.operands[0]
        if source.op == "get" and isinstance(array := source.operands[0].type, ir.Array):
            part = ItemPart(array, leaf + first_leaf(array.item, source.detail))
            self.loads[source][number] = part
            self._flow((part, number))

    def _flow(self, *pairs: tuple[Holder, Holder]) -> None:
        for source, target in pairs:
            if not isinstance(source, ir.Constant):
                self._onward[source][target] = self._backward[target][source] = None

    def _onward_unneeded(self, holder: Holder) -> list[Holder]:
        return [each for each in self._onward.get(holder, ()) if each not in self.needed]

    def _self_feeding(self) -> Iterator[Holder]:
        holders = list(self._onward | self._backward)
        number = {each: at for at, each in enumerate(holders)}
        rows = [dict.fromkeys(map(number.get, self._onward_unneeded(each))) for each in holders]
        for component in strong_components(rows):  # type: ignore[arg-type]
            members = [holders[at] for at in sorted(component)] if len(component) > 1 else []
            yield from (each for each in members if getattr(each, "op", None) in _CHANGING)


def stored_by(put: Instruction) -> list[tuple[Operand, ItemPart]]:
    """List the leaves of what a `set` stores, each with where it goes."""
    array: Any = put.operands[0].type
    leaves = enumerate(_packed_leaves(put.operands[2]), first_leaf(array.item, put.detail))
    return [(value, ItemPart(array, leaf)) for leaf, value in leaves]


def _packed_leaves(value: Operand) -> list[Operand]:
    if isinstance(value, Instruction) and value.op == "pack":
        return [leaf for each in value.operands for leaf in _packed_leaves(each)]
    return [value] * len(leaf_types(value.type))


def _parts_out_of_reach(function: ir.Function) -> Iterator[ItemPart]:
    """Yield the parts of arrays that are read whole, stored in few bits, or used by a callee."""
    for owner in ir.functions_from(function):
        for each in owner.instructions():
            array = each.operands[0].type if each.op in ("get", "set", "freeze") else None
            if isinstance(array, ir.Array) and (
                owner is not function or each.op == "freeze" or array.packing != ir.Packing.NONE
            ):
                yield from (ItemPart(array, leaf) for leaf in range(len(leaf_types(array.item))))


def _is_zero(index: Operand) -> bool:
    return isinstance(index, ir.Constant) and not index.data


def _closure(starts: Iterable[Holder], following: Any) -> dict[Holder, None]:
    found = dict.fromkeys(starts)
    waiting = list(found)
    while waiting:
        fresh = [each for each in following(waiting.pop()) if each not in found]
        found |= dict.fromkeys(fresh)
        waiting += fresh
    return found
