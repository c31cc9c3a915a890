"""Checking that a program is well formed, and writing it out for people to read.

The verifier holds each block to one terminator, each operation to its types, and each use of a
value to a place that its definition dominates. Tests run it after the front end and each pass.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from rollmill.compiler.ir.liveness import live_in
from rollmill.compiler.ir.nodes import (
    Constant,
    ConstantTable,
    DrawDetail,
    Exit,
    Function,
    Instruction,
    Operand,
    Register,
    functions_from,
)
from rollmill.compiler.ir.operations import DRAWS, OPERATIONS, TERMINATORS, item_type
from rollmill.compiler.ir.types import NOTHING, IrType, Scalar, Struct, layout_of


class MalformedError(Exception):
    """A fault of the compiler's: it has written a program that breaks the IR's rules."""


def verify(root: Function) -> None:
    """Raise `MalformedError` at the first fault in a function or in any that it calls."""
    for function in functions_from(root):
        for fault in _faults(function):
            raise MalformedError(f"{fault}, in\n{dump(function)}")


def _faults(function: Function) -> Iterator[str]:
    for block in function.blocks():
        ends = [each.op in TERMINATORS for each in block.instructions]
        if ends != [False] * (len(ends) - 1) + [True]:
            yield "a block does not have one terminator, at its end"
        for instruction in block.instructions:
            if not _is_well_typed(function, instruction):
                types = ", ".join(_type_name(each.type) for each in instruction.operands)
                yield f"`{instruction.op}` cannot take ({types})"
    # A use that its definition does not dominate can be reached from the entry without it.
    if live_in(function)[function.entry]:
        yield "a value is used on a path that does not define it"


def _is_well_typed(function: Function, instruction: Instruction) -> bool:
    op, detail, result = instruction.op, instruction.detail, instruction.type
    given: list[Any] = [each.type for each in instruction.operands]
    takes = (DRAWS[detail.kind] if op == "draw" else OPERATIONS[op]).takes
    if takes is not None and (len(takes) != len(given) or not all(map(_fits, given, takes))):
        return False
    match op:
        case "jump" | "call":
            target = instruction.targets[0] if op == "jump" else detail.entry
            is_result_right = op == "jump" or result == detail.result
            return is_result_right and given == [each.type for each in target.parameters]
        case "branch" | "switch":
            return not any(target.parameters for target in instruction.targets)
        case "return":
            return given == [function.result]
        case "and" | "or" | "xor" | "eq" | "ne" | "select":
            return bool(given[-1] == given[-2])
        case "pack":
            return result == Struct(tuple(given))
        case "field":
            return bool(result == given[0].fields[detail])
        case "get" | "set":
            return item_type(instruction.operands, detail) == (result if op == "get" else given[-1])
        case "write":
            return given == [detail.type]
        case "reinterpret":
            return layout_of(given[0]) == layout_of(result)
    return True


def _fits(given: IrType, wanted: Any) -> bool:
    return given is wanted if isinstance(wanted, Scalar) else isinstance(given, wanted)


def dump(function: Function) -> str:
    """Return a function as text, with its values named v0, v1, ... and its blocks b0, b1, ..."""
    blocks = {block: f"b{number}" for number, block in enumerate(function.blocks())}
    names: dict[Operand, str] = {}

    def listed(values: Sequence[Operand]) -> str:
        return ", ".join(
            _constant_text(each.data)
            if isinstance(each, Constant)
            else names.setdefault(each, f"v{len(names)}")
            for each in values
        )

    lines = [f"function {function.name}"]
    for block, label in blocks.items():
        parameters = (f"{listed([each])}: {_type_name(each.type)}" for each in block.parameters)
        lines.append(f"{label}({', '.join(parameters)}):")
        for each in block.instructions:
            targets = " ".join(blocks[target] for target in each.targets)
            words = [each.op, _detail_text(each), listed(each.operands), targets]
            result = f"{listed([each])} = " if each.type != NOTHING else ""
            lines.append(f"  {result}{' '.join(filter(None, words))}")
    return "\n".join(lines)


def _constant_text(data: Any) -> str:
    if isinstance(data, tuple):
        return f"({', '.join(map(_constant_text, data))})"
    return "table" if isinstance(data, ConstantTable) else str(0 if data is None else data)


def _detail_text(instruction: Instruction) -> str:
    match instruction.detail:
        case DrawDetail(kind=name) | Exit(reason=name) | Function(name=name) | Register(name=name):
            return f"[{name}]"
        case int() | str():
            return f"[{instruction.detail}]"
    return ""


def _type_name(type_: IrType) -> str:
    if isinstance(type_, Struct):
        return f"({', '.join(map(_type_name, type_.fields))})"
    return type_.value if isinstance(type_, Scalar) else type(type_).__name__.lower()
