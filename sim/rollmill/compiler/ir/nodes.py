"""What a program is made of: functions of basic blocks of instructions, in SSA form.

A block has parameters where other compilers have phi nodes, and a `jump` passes their values.
All nodes are compared by identity.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from rollmill.compiler.ir.types import NOTHING, IrType
from rollmill.usercode.failures import Place


class ConstantTable:
    """The items of a constant `Slice`, each as a constant's `data`.

    They are listed only when asked for, because most passes of type inference are thrown away.
    """

    def __init__(self, list_items: Callable[[], Sequence[Any]]) -> None:
        self._list_items = list_items

    @cached_property
    def items(self) -> Sequence[Any]:
        return self._list_items()


@dataclass(eq=False, slots=True)
class Constant:
    type: IrType
    # A number; a tuple of such data for a `Struct`; a `ConstantTable`; or None, for a type's zero.
    data: Any


@dataclass(eq=False, slots=True)
class BlockParameter:
    type: IrType
    # The user's variable that it holds, if any.
    name: str = ""


@dataclass(eq=False, slots=True, repr=False)
class Instruction:
    op: str
    operands: tuple["Operand", ...]
    type: IrType
    # Whatever else the operation needs that is fixed while compiling, such as a field's number.
    detail: Any = None
    targets: tuple["BasicBlock", ...] = ()


Operand: TypeAlias = Constant | BlockParameter | Instruction


@dataclass(eq=False, slots=True, repr=False)
class BasicBlock:
    parameters: list[BlockParameter] = field(default_factory=list)
    # The last is the terminator, which says where to go next.
    instructions: list[Instruction] = field(default_factory=list)
    # For the head of a loop, the most turns that it can take.
    most_turns: float = math.inf

    @property
    def successors(self) -> tuple["BasicBlock", ...]:
        return self.instructions[-1].targets if self.instructions else ()

    @property
    def is_closed(self) -> bool:
        last = self.instructions[-1].op if self.instructions else ""
        return bool(self.successors) or last in ("return", "bail", "discard")


@dataclass(eq=False, repr=False)
class Function:
    name: str
    # Its parameters are the function's.
    entry: BasicBlock
    result: IrType = NOTHING
    # Whether its machine code is copied into its callers. None leaves that to LLVM.
    is_inlined: bool | None = None

    @classmethod
    def taking(cls, name: str, *parameters: IrType, result: IrType = NOTHING) -> "Function":
        return cls(name, BasicBlock(list(map(BlockParameter, parameters))), result)

    def blocks(self) -> list[BasicBlock]:
        """List the reachable blocks in reverse postorder, so that definitions precede uses."""
        finished, seen = [], {self.entry}
        path = [(self.entry, reversed(self.entry.successors))]
        while path:
            unseen = next((block for block in path[-1][1] if block not in seen), None)
            if unseen:
                seen.add(unseen)
                path.append((unseen, reversed(unseen.successors)))
            else:
                finished.append(path.pop()[0])
        return finished[::-1]

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks():
            yield from block.instructions


class Register(NamedTuple):
    """A variable that all the functions of a program share. It starts at zero."""

    name: str
    type: IrType


class Exit(NamedTuple):
    """The detail of a `bail` or a `guard`: where and why Python has to take over."""

    place: Place
    # Completes the sentence "This line ...".
    reason: str


class Allocation(NamedTuple):
    """The detail of a `new_array` or a `reserve`: the line to blame if memory runs out."""

    place: Place = Place("game", 1)
    # How many items to make room for in the function's frame, or None to use the arena.
    room: int | None = None
    # Whether the array is dead before this instruction runs again, or its function returns.
    is_local: bool = False


class DrawDetail(NamedTuple):
    """The detail of a `draw`. `DRAWS` in `operations.py` gives the meaning of each kind."""

    kind: str
    place: Place
    data: Any = None


def zero(type_: IrType) -> Constant:
    return Constant(type_, None)


def functions_from(*roots: Function) -> list[Function]:
    """List some functions and all that they call."""
    found = list(roots)
    for function in found:
        called = (each.detail for each in function.instructions() if each.op == "call")
        found += [callee for callee in dict.fromkeys(called) if callee not in found]
    return found
