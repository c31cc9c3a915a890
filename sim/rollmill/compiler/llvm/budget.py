"""Compiling within a budget of time.

LLVM's optimiser can take minutes over a large module, and cannot be interrupted. So a large module
is optimised in a child process. If that takes too long the child is ended, and the module is
compiled with hardly any optimising, in a time that grows only in step with its size.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from rollmill.sampling.internals.machine_code import (
    LEAST_EFFORT,
    MachineCode,
    cached_code,
    object_code,
)
from rollmill.usercode.children import CrashError, run_in_child
from rollmill.usercode.patience import StoppedError

# A module of this many lines takes about half a second.
_SMALL_LINES = 4000
# For writing the module and compiling it, which leaves time for the second way within ten seconds.
_SECONDS = 7.0


def machine_code(
    assembly: str, began: float, stopped: Callable[[], bool] = bool, seconds: float = math.inf
) -> MachineCode:
    """`began` is the `time.monotonic()` at which work started. `seconds` may shorten the budget."""
    compiled = cached_code(assembly)
    if compiled is None and assembly.count("\n") > _SMALL_LINES:

        def is_over() -> bool:
            return stopped() or time.monotonic() - began > min(seconds, _SECONDS)

        with suppress(StoppedError, CrashError):
            compiled = None if is_over() else run_in_child(object_code, assembly, stopped=is_over)
        if stopped():
            raise StoppedError
        compiled = compiled or cached_code(assembly, LEAST_EFFORT)
        compiled = compiled or object_code(assembly, LEAST_EFFORT)
    return MachineCode(assembly, compiled)
