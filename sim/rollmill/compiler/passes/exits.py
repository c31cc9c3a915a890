"""Lowering the ways that a program ends early: `bail`, `guard`, `discard`, and the limits.

Each becomes a write to the register `EXIT` and a return, and a caller that finds the register set
returns too. So `guard c` becomes `branch c, next, out`, where `out` writes the exit's number. This
pass comes last, since the others write guards of their own.
"""

from rollmill.compiler import ir
from rollmill.compiler.ir import ADDRESS, INT, Builder, Hint, Input, Instruction, Operand

# What the register `EXIT` holds, besides an exit's number.
NO_EXIT, DISCARDED = -1, -2
EXIT = ir.Register("exit", INT)
# The ticks that one run of the program may take.
MOST_TICKS = 2**30
_TICKS_BETWEEN_POLLS = 2**12
# Calls may take this much of a thread's stack, which is half of the least that any system gives.
_STACK_BYTES = 2**19
_STOP, _STACK_END = ir.Register("stop", ADDRESS), ir.Register("stack_end", INT)
# The ticks until the next poll, and the polls until the run has taken too long.
_TICKS, _POLLS = ir.Register("ticks", INT), ir.Register("polls", INT)


def prepare(b: Builder, stop: Operand) -> None:
    """Set the registers for one run, which ends early if the word at `stop` ceases to be 0."""
    b.write(EXIT, NO_EXIT)
    b.write(_STOP, stop)
    b.write(_TICKS, _TICKS_BETWEEN_POLLS)
    b.write(_POLLS, MOST_TICKS // _TICKS_BETWEEN_POLLS)
    b.write(_STACK_END, b.op("sub", _stack_pointer(b), _STACK_BYTES))


def lower_exits(function: ir.Function) -> tuple[ir.Function, list[ir.Exit]]:
    """Return the lowered function, and its exits in the order of their numbers."""
    numbers: dict[ir.Exit, int] = {}
    blocks: dict[tuple[ir.Function, ir.Exit], ir.BasicBlock] = {}

    def bail(b: Builder, exit: ir.Exit) -> None:
        _leave(b, numbers.setdefault(exit, len(numbers)))

    def guard(b: Builder, exit: ir.Exit, condition: Input) -> None:
        here, after = b.block, b.new_block()
        if (b.function, exit) not in blocks:
            blocks[b.function, exit] = b.block = b.new_block()
            bail(b, exit)
        b.block = here
        b.op("branch", condition, detail=Hint.LIKELY, targets=[after, blocks[b.function, exit]])
        b.block = after

    def tick(b: Builder, old: Instruction) -> None:
        b.write(_TICKS, b.op("sub", b.read(_TICKS), 1))
        with b.when(b.op("eq", b.read(_TICKS), 0), Hint.UNLIKELY):
            b.write(_TICKS, _TICKS_BETWEEN_POLLS)
            b.write(_POLLS, b.op("sub", b.read(_POLLS), 1))
            is_wanted = b.op("eq", b.op("poll", b.read(_STOP)), 0)
            guard(b, old.detail, b.op("and", is_wanted, b.op("sgt", b.read(_POLLS), 0)))

    def check_stack(b: Builder, old: Instruction) -> None:
        # The front end made this a function to keep the code small, which LLVM must not undo.
        b.function.is_inlined = False
        guard(b, old.detail, b.op("ugt", _stack_pointer(b), b.read(_STACK_END)))

    rules: dict[str, ir.RewriteRule] = {
        "bail": lambda b, old: bail(b, old.detail),
        "guard": lambda b, old, condition: guard(b, old.detail, condition),
        "discard": lambda b, _: _leave(b, DISCARDED),
        "tick": tick,
        "check_stack": check_stack,
        "call": _call,
    }
    return ir.rewrite(function, rules), list(numbers)


def _leave(b: Builder, exit: int) -> None:
    b.write(EXIT, exit)
    b.op("return", ir.zero(b.function.result))


def _call(b: Builder, old: Instruction, *arguments: Operand) -> Operand:
    result = b.op("call", *arguments, detail=old.detail)
    with b.when(b.op("ne", b.read(EXIT), NO_EXIT), Hint.UNLIKELY):
        b.op("return", ir.zero(b.function.result))
    return result


def _stack_pointer(b: Builder) -> Operand:
    return b.op("address_bits", b.op("slot", detail=(INT, 1)))
