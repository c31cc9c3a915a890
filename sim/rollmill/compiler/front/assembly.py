from rollmill.compiler.ir import Exit
from rollmill.compiler.passes.arrays import ARENA_BYTES

__all__ = ["ARENA_BYTES", "Exit"]
