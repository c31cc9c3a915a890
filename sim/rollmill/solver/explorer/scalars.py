"""Scalar replacement: taking structs apart, so that each field is followed on its own.

After `turns, total = turns + 1, 0`, nothing is left of the tuple, and `turns` can be seen to be a
running total. A struct is put together again only where it is stored or passed to a call.
"""

from collections.abc import Iterator
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.ir import Builder, Operand


def leaf_types(type_: ir.IrType) -> list[ir.IrType]:
    if not isinstance(type_, ir.Struct):
        return [type_]
    return [leaf for each in type_.fields for leaf in leaf_types(each)]


def first_leaf(struct: Any, field: int | None) -> int:
    """Return how many leaves come before a field. None stands for the whole."""
    return len(leaf_types(ir.Struct(struct.fields[:field]))) if field else 0


def leaves_of(b: Builder, value: Operand) -> list[Operand]:
    if not isinstance(value.type, ir.Struct):
        return [value]
    fields = (b.field(value, number) for number in range(len(value.type.fields)))
    return [leaf for each in fields for leaf in leaves_of(b, each)]


def assembled(b: Builder, type_: ir.IrType, leaves: Iterator[Operand]) -> Operand:
    if not isinstance(type_, ir.Struct):
        return next(leaves)
    return b.pack(*(assembled(b, each, leaves) for each in type_.fields))


def without_structs(function: ir.Function) -> ir.Function:
    """Return a copy in which `return`, like `jump`, has an operand for each leaf."""
    blocks = {block: ir.BasicBlock() for block in function.blocks()}
    b = Builder(ir.Function(function.name, blocks[function.entry]))
    parts: dict[Operand, list[Operand]] = {}

    def split(value: Operand) -> list[Operand]:
        return parts[value] if value in parts else leaves_of(b, value)

    for block, b.block in blocks.items():
        for given in block.parameters:
            parts[given] = [ir.BlockParameter(each, given.name) for each in leaf_types(given.type)]
            b.block.parameters += parts[given]  # type: ignore[arg-type]
        for old in block.instructions:
            operands, targets = list(map(split, old.operands)), list(map(blocks.get, old.targets))
            if old.op == "pack":
                parts[old] = [leaf for each in operands for leaf in each]
            elif old.op == "field":
                start = first_leaf(old.operands[0].type, old.detail)
                parts[old] = operands[0][start : start + len(leaf_types(old.type))]
            elif old.op == "select":
                pairs = zip(*operands[1:], strict=True)
                parts[old] = [b.op("select", *operands[0], *pair) for pair in pairs]
            else:
                if old.op in ("jump", "return"):
                    whole = [leaf for each in operands for leaf in each]
                else:
                    types = (each.type for each in old.operands)
                    whole = [
                        assembled(b, t, iter(at)) for t, at in zip(types, operands, strict=True)
                    ]
                new = ir.Instruction(old.op, tuple(whole), old.type, old.detail, tuple(targets))  # type: ignore[arg-type]
                b.block.instructions.append(new)
                parts[old] = leaves_of(b, new)
    return b.function
