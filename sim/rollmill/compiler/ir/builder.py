"""Writing instructions into a function.

>>> from rollmill.compiler.ir import INT, interpret
>>> double = Function.taking("double", INT, result=INT)
>>> b = Builder(double)
>>> _ = b.op("return", b.op("mul", double.entry.parameters[0], 2))
>>> interpret(double, 21)
42
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from rollmill.compiler.ir.nodes import (
    BasicBlock,
    BlockParameter,
    Constant,
    Function,
    Instruction,
    Operand,
    Register,
)
from rollmill.compiler.ir.operations import OPERATIONS, signed
from rollmill.compiler.ir.types import BOOL, FLOAT, INT, IrType, Struct

# Wherever an operand is wanted, a Python number stands for a constant.
Input: TypeAlias = Operand | int | float


class Hint(Enum):
    """What is expected of a branch's condition."""

    LIKELY = "likely"
    UNLIKELY = "unlikely"
    UNPREDICTABLE = "unpredictable"


def operand(given: Input) -> Operand:
    if isinstance(given, bool):
        return Constant(BOOL, given)
    if isinstance(given, int):
        return Constant(INT, signed(given))
    return Constant(FLOAT, given) if isinstance(given, float) else given


class Builder:
    """Appends to `block`, which may be set to any block that has no terminator yet."""

    def __init__(self, function: Function) -> None:
        self.function, self.block = function, function.entry

    def op(
        self,
        name: str,
        *given: Input,
        type: IrType | None = None,
        detail: Any = None,
        targets: Sequence[BasicBlock] = (),
    ) -> Instruction:
        operands = tuple(map(operand, given))
        gives = type or OPERATIONS[name].gives
        result = gives(operands, detail) if callable(gives) else gives
        assert result, f"{name} needs a type"
        instruction = Instruction(name, operands, result, detail, tuple(targets))
        self.block.instructions.append(instruction)
        return instruction

    def pack(self, *given: Input) -> Operand:
        fields = list(map(operand, given))
        constants = [each.data for each in fields if isinstance(each, Constant)]
        if len(constants) == len(fields):
            return Constant(Struct(tuple(each.type for each in fields)), tuple(constants))
        return self.op("pack", *fields)

    def field(self, struct: Operand, number: int, type: IrType | None = None) -> Operand:
        if isinstance(struct, Instruction) and struct.op == "pack":
            return struct.operands[number]
        if isinstance(struct, Constant) and isinstance(struct.type, Struct):
            return Constant(struct.type.fields[number], struct.data and struct.data[number])
        return self.op("field", struct, type=type, detail=number)

    # Control flow.

    def new_block(self, *parameters: IrType) -> BasicBlock:
        return BasicBlock(list(map(BlockParameter, parameters)))

    def jump(self, target: BasicBlock, *arguments: Input) -> None:
        self.op("jump", *arguments, targets=[target])

    def enter(self, *arguments: Input) -> BasicBlock:
        """Go on in a new block, which a loop can come back to with other arguments."""
        block = self.new_block(*(operand(each).type for each in arguments))
        self.jump(block, *arguments)
        self.block = block
        return block

    def branch(self, condition: Input, hint: Hint | None = None) -> tuple[BasicBlock, BasicBlock]:
        targets = self.new_block(), self.new_block()
        self.op("branch", condition, detail=hint, targets=targets)
        return targets

    def switch(self, number: Input, cases: int) -> list[BasicBlock]:
        targets = [self.new_block() for _ in range(cases)]
        self.op("switch", number, targets=targets)
        return targets

    @contextmanager
    def when(self, condition: Input, hint: Hint | None = None) -> Iterator[None]:
        """Write code that runs only if a condition holds. It may end with a terminator."""
        self.block, after = self.branch(condition, hint)
        yield
        if not self.block.is_closed:
            self.jump(after)
        self.block = after

    @contextmanager
    def loop(self) -> Iterator[Callable[..., None]]:
        """Write a loop. It yields `leave_unless(condition, hint=None)`, its only way out."""
        head, after = self.enter(), self.new_block()

        def leave_unless(condition: Input, hint: Hint | None = None) -> None:
            inside = self.new_block()
            self.op("branch", condition, detail=hint, targets=[inside, after])
            self.block = inside

        yield leave_unless
        self.jump(head)
        self.block = after

    @contextmanager
    def counting(self, start: Input, stop: Input, step: Input = 1) -> Iterator[Operand]:
        """Write a loop that counts up from `start` to just before `stop`."""
        head = self.enter(start)
        (number,) = head.parameters
        self.block, after = self.branch(self.op("slt", number, stop))
        yield number
        self.jump(head, self.op("add", number, step))
        self.block = after

    # Memory and registers, for lowered code.

    def offset(self, item: IrType, address: Operand, index: Input) -> Operand:
        return address if index == 0 else self.op("offset", address, index, detail=item)

    def load(self, item: IrType, address: Operand, index: Input = 0) -> Operand:
        return self.op("load", self.offset(item, address, index), type=item)

    def store(self, address: Operand, index: Input, value: Input) -> None:
        self.op("store", self.offset(operand(value).type, address, index), value)

    def read(self, register: Register) -> Operand:
        return self.op("read", detail=register)

    def write(self, register: Register, value: Input) -> None:
        self.op("write", value, detail=register)

    def local(self, initial: Input) -> "LocalVariable":
        """Return a variable that can be set again, which LLVM turns into SSA values."""
        type_ = operand(initial).type
        variable = LocalVariable(self, type_, self.op("slot", detail=(type_, 1)))
        variable.set(initial)
        return variable


class LocalVariable(NamedTuple):
    builder: Builder
    type: IrType
    address: Operand

    def get(self) -> Operand:
        return self.builder.load(self.type, self.address)

    def set(self, value: Input) -> None:
        self.builder.store(self.address, 0, value)
