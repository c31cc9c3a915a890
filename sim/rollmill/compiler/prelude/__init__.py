"""Python's builtins and containers, written in the Python that the compiler understands.

It is not run but compiled into the user's code, where each test of a type or of a
constant is settled while compiling. `raise` bails out, and leaves the case to Python; `throw`
raises what Python would, so that a game can catch it. A dataclass here is a value with fixed
fields, and any other class is an object. Importing a module adds its functions to the library.
"""

from rollmill.compiler.prelude import (
    arithmetic,
    averages,
    callables,
    counters,
    iteration,
    iterators,
    lists,
    ndarrays,
    objects,
    ordering,
    queues,
)

__all__ = ["arithmetic", "averages", "callables", "counters", "iteration", "iterators", "lists"]
__all__ += ["ndarrays", "objects", "ordering", "queues"]
