"""Checking that some code has no effects, so that how often or in what order it runs cannot matter.

`sum(worth(card) for card in some_set)` can go through the set in any order if `worth` only reads.
The check looks at the IR that was written: no draw, no call, and no store to an older array.
"""

from collections.abc import Callable, Iterator
from typing import NoReturn

from rollmill.compiler import ir
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.types import Value

_STORES = ("set", "resize", "reserve")
_EFFECTS = ("draw", "decide", "call", "discard")


def without_effects(
    t: Context, write: Callable[[], Value], otherwise: Callable[[], NoReturn]
) -> Value:
    """Write some code, then `otherwise` if it may have changed anything. Exceptions bail out."""
    block, start, variables = t.code.block, len(t.code.block.instructions), dict(t.variables)
    with t.changed(handler=None):
        result = write()
    written = list(_written_from(block, start))
    new = {each for each in written if each.op == "new_array"}
    has_effects = any(
        each.op in _EFFECTS or (each.op in _STORES and each.operands[0] not in new)
        for each in written
    )
    return otherwise() if has_effects or t.variables != variables else result


def _written_from(first: ir.BasicBlock, start: int) -> Iterator[ir.Instruction]:
    waiting, seen = list(first.instructions[start:]), {first}
    while waiting:
        yield (instruction := waiting.pop())
        for target in instruction.targets:
            if target not in seen:
                seen.add(target)
                waiting += target.instructions
