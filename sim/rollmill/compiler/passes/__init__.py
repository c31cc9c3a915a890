"""Passes over the IR. Each takes a function and returns a new one, with all that it calls."""

from rollmill.compiler import ir
from rollmill.compiler.passes.arrays import lower_arrays
from rollmill.compiler.passes.draws import lower_draws
from rollmill.compiler.passes.exits import lower_exits

# In order. Each may write operations that a later one lowers.
PASSES = (lower_draws, lower_arrays)


def lower(function: ir.Function) -> tuple[ir.Function, list[ir.Exit]]:
    """Return a function that the printer can take, and its exits in the order of their numbers."""
    for run_pass in PASSES:
        function = run_pass(function)
    return lower_exits(function)
