"""Python's builtins and containers, written in the Python that the compiler understands.

It is not run but compiled into the user's code, where each test of a type or of a
constant is settled while compiling. `raise` bails out, and leaves the case to Python.
"""

from rollmill.compiler.prelude import (
    arithmetic,
    arrays,
    dicts,
    iteration,
    lists,
    reductions,
    sets,
)

__all__ = ["arithmetic", "arrays", "dicts", "iteration", "lists", "reductions", "sets"]
