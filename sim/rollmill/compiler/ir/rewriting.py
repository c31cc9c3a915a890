"""The frame of every pass: copying a program, with some operations written another way.

This pass turns each doubling into an addition, and copies all else:

>>> from rollmill.compiler.ir import INT, dump
>>> double = Function.taking("double", INT, result=INT)
>>> b = Builder(double)
>>> _ = b.op("return", b.op("mul", double.entry.parameters[0], 2))
>>> def by_adding(b, old, x, y):
...     is_doubling = isinstance(y, Constant) and y.data == 2
...     return b.op("add", x, x) if is_doubling else b.op("mul", x, y)
>>> print(dump(rewrite(double, {"mul": by_adding})))
function double
b0(v0: int):
  v1 = add v0, v0
  return v1
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeAlias

from rollmill.compiler.ir.builder import Builder
from rollmill.compiler.ir.nodes import (
    BasicBlock,
    BlockParameter,
    Constant,
    Function,
    Instruction,
    Operand,
    functions_from,
)
from rollmill.compiler.ir.types import NOTHING

# It takes a builder, the instruction and its operands, writes any code, and returns the result.
RewriteRule: TypeAlias = Callable[..., Operand | None]


def rewrite(root: Function, rules: Mapping[str, RewriteRule]) -> Function:
    """Return a copy of a function and of all that it calls, with a rule for some operations."""
    copies = {each: replace(each, entry=_empty_like(each.entry)) for each in functions_from(root)}
    for function, copy in copies.items():
        blocks = {block: _empty_like(block) for block in function.blocks()}
        blocks[function.entry] = copy.entry
        values: dict[Operand, Operand] = {}
        b = Builder(copy)
        for block, b.block in blocks.items():
            values.update(zip(block.parameters, b.block.parameters, strict=True))
            for old in block.instructions:
                operands = tuple([values.get(each, each) for each in old.operands])
                targets = tuple([blocks[each] for each in old.targets])
                detail = copies[old.detail] if old.op == "call" else old.detail
                values[old] = new = Instruction(old.op, operands, old.type, detail, targets)
                if old.op in rules:
                    values[old] = rules[old.op](b, new, *operands) or Constant(NOTHING, None)
                else:
                    b.block.instructions.append(new)
    return copies[root]


def _empty_like(block: BasicBlock) -> BasicBlock:
    parameters = [BlockParameter(each.type, each.name) for each in block.parameters]
    return BasicBlock(parameters, [], block.most_turns)
