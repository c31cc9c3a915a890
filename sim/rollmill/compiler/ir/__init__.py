"""The intermediate representation (IR): one small typed language, in SSA form.

The front end writes it, passes rewrite it, the printer turns it into LLVM's assembly language and
the solver's explorer cuts it at its draws. `operations.py` lists all that it can do.
"""

from rollmill.compiler.ir.builder import Builder, Hint, Input, LocalVariable, operand
from rollmill.compiler.ir.interpreter import BailedError, interpret
from rollmill.compiler.ir.liveness import live_after, live_in
from rollmill.compiler.ir.nodes import (
    Allocation,
    BasicBlock,
    BlockParameter,
    Constant,
    ConstantTable,
    Draw,
    Exit,
    Function,
    Instruction,
    Operand,
    Register,
    functions_from,
    zero,
)
from rollmill.compiler.ir.rewriting import RewriteRule, rewrite
from rollmill.compiler.ir.types import (
    ADDRESS,
    BOOL,
    BYTE,
    FLOAT,
    INT,
    INT32,
    NOTHING,
    SPAN,
    Array,
    IrType,
    Packing,
    Scalar,
    Slice,
    Struct,
    layout_of,
    offset_of,
    size_of,
    stored_item,
)
from rollmill.compiler.ir.verifier import MalformedError, dump, verify

__all__ = [
    "ADDRESS",
    "BOOL",
    "BYTE",
    "FLOAT",
    "INT",
    "INT32",
    "NOTHING",
    "SPAN",
    "Allocation",
    "Array",
    "BailedError",
    "BasicBlock",
    "BlockParameter",
    "Builder",
    "Constant",
    "ConstantTable",
    "Draw",
    "Exit",
    "Function",
    "Hint",
    "Input",
    "Instruction",
    "IrType",
    "LocalVariable",
    "MalformedError",
    "Operand",
    "Packing",
    "Register",
    "RewriteRule",
    "Scalar",
    "Slice",
    "Struct",
    "dump",
    "functions_from",
    "interpret",
    "layout_of",
    "live_after",
    "live_in",
    "offset_of",
    "operand",
    "rewrite",
    "size_of",
    "stored_item",
    "verify",
    "zero",
]
