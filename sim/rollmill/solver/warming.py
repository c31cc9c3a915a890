"""Keeping the compiling of rollmill's own kernels out of a game's budget.

They are compiled once on each machine, and a first run must get the same answers as a later one.
"""

from contextlib import AbstractContextManager

from rollmill.sampling.internals.compile_times import reporting_compile_times
from rollmill.solver.budget import Budget


def kernels_for_free(budget: Budget) -> AbstractContextManager[None]:
    return reporting_compile_times(budget.refund)
