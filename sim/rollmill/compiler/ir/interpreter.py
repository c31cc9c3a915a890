"""Running the IR as the front end writes it, slowly and plainly, so that tests can check it.

A struct or a slice is a tuple and an array is a list. An index out of range, an item that was
never set or an `add` that overflows is an error here, where machine code would carry on.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from rollmill.compiler.ir.nodes import Constant, Exit, Function, Instruction, Operand
from rollmill.compiler.ir.operations import OPERATIONS, signed
from rollmill.compiler.ir.types import BOOL, FLOAT, INT, IrType, Slice, Struct


class BailedError(Exception):
    """The program ended with no result: by this exit, or with None by `discard`."""

    def __init__(self, exit: Exit | None) -> None:
        self.exit = exit


def interpret(function: Function, *arguments: Any, draw: Callable[..., Any] | None = None) -> Any:
    """Return a function's result. `draw(detail, *operands)` answers each `draw` and `decide`."""
    values: dict[Operand, Any] = {}
    block, passed = function.entry, list(arguments)
    while True:
        values.update(zip(block.parameters, passed, strict=True))
        for instruction in block.instructions:
            for each in instruction.operands:
                if isinstance(each, Constant) and each not in values:
                    values[each] = constant_of(each.type, each.data)
            given = [values[each] for each in instruction.operands]
            values[instruction] = result_of(instruction, given, draw)
        match instruction.op:
            case "return":
                return given[0]
            case "jump":
                block, passed = instruction.targets[0], given
            case "branch":
                block, passed = instruction.targets[not given[0]], []
            case "switch":
                block, passed = instruction.targets[min(given[0], len(instruction.targets) - 1)], []


def result_of(instruction: Instruction, given: list[Any], draw: Any) -> Any:
    op, detail = instruction.op, instruction.detail
    if op in ("get", "set") and not 0 <= given[1] < len(given[0]):
        raise IndexError(f"`{op}` at {given[1]} of {len(given[0])} items")
    if meaning := OPERATIONS[op].meaning:
        result = meaning(*given)
        if instruction.type is INT and result != signed(result):
            raise OverflowError(f"`{op}` of {given}")
        return result
    match op:
        case "pack":
            return tuple(given)
        case "field":
            return given[0][detail]
        case "get":
            return given[0][given[1]] if detail is None else given[0][given[1]][detail]
        case "set":
            array, index, item = given
            if detail is not None:
                fields = array[index] or (None,) * len(instruction.operands[0].type.item.fields)  # type: ignore[union-attr]
                item = (*fields[:detail], item, *fields[detail + 1 :])
            array[index] = item
        case "resize":
            array, length = given
            array[:] = array[:length] + [None] * (length - len(array))
        case "math":
            return _c_function(detail, len(given))(*given)
        case "draw" | "decide":
            return draw(detail, *given)
        case "call":
            return interpret(detail, *given, draw=draw)
        case "bail" | "discard" | "guard" if not any(given):
            raise BailedError(detail)
        case _ if op not in ("guard", "tick", "check_stack", "return") and not instruction.targets:
            raise NotImplementedError(f"`{op}` appears only in lowered code")
    return ()


def constant_of(type_: IrType, data: Any) -> Any:
    if isinstance(type_, Struct):
        return tuple(map(constant_of, type_.fields, data or [None] * len(type_.fields)))
    if isinstance(type_, Slice):
        return tuple(constant_of(type_.item, item) for item in data.items) if data else ()
    convert = {BOOL: bool, INT: int, FLOAT: float}.get(type_)  # type: ignore[arg-type]
    return convert and convert(0 if data is None else data)


@cache
def _c_function(name: str, operands: int) -> Any:
    from ctypes.util import find_library  # It is slow to import, and only tests come here.

    shape = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * operands)
    return shape((name, ctypes.CDLL(find_library("m"))))
