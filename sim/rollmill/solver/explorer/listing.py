"""Running the search within the budget, and again wherever a short cut turns out not to hold."""

import ctypes
import math
import time
from collections import Counter

import numpy as np

from rollmill.compiler import ir
from rollmill.compiler.llvm.budget import machine_code
from rollmill.compiler.passes.arrays import ARENA_BYTES
from rollmill.solver.budget import Budget
from rollmill.solver.explorer import search, workspace
from rollmill.solver.explorer.cells import LOOKED_AT
from rollmill.solver.explorer.search import Frontier
from rollmill.solver.explorer.shuffles import READ_AGAIN, Forgetting
from rollmill.solver.explorer.steps import StatePlan, write_step
from rollmill.solver.limits import Exhausted, Obstacle, Stopped
from rollmill.solver.progress import ProgressLog
from rollmill.usercode.failures import Place
from rollmill.usercode.patience import StoppedError

# What solving will need beside the graph, in bytes for each state and for each edge.
_SOLVING_BYTES = 80, 8
_MOST_EDGES = 2**31 - 2**24
_SAMPLE = 4000
_SHARE_FOR_OPTIMISING = 0.5


class UnexplorableError(Obstacle):
    """The game reaches a line that compiled code leaves to Python."""

    def __init__(self, exit: ir.Exit) -> None:
        super().__init__(f"{exit.place.quoted()} {exit.reason}")
        self.exit = exit


class CompiledStep:
    """A step function with its workspace, which keeps what each search has learnt."""

    def __init__(
        self, function: ir.Function, plan: StatePlan, place: Place, budget: Budget
    ) -> None:
        self._code = write_step(function, plan, place)
        self._totals = 0 if plan.flows else len(plan.totals)
        seconds = _SHARE_FOR_OPTIMISING * budget.seconds_left
        try:
            compiled = machine_code(self._code.assembly, time.monotonic(), budget.stopped, seconds)
        except StoppedError:
            raise Stopped("it was stopped") from None
        # These two own the memory that the addresses point into.
        self._machine_code = compiled
        self._arena = np.empty(ARENA_BYTES, np.uint8)
        self.address = ctypes.cast(compiled.function("step", 1), ctypes.c_void_p).value or 0
        self.words = np.zeros(workspace.WORDS, np.int64)
        self.words[workspace.ARENA_ADDRESS] = self._arena.ctypes.data
        self.words[workspace.FORGETTING] = max(Forgetting)

    def searched(self, most_fields: int, budget: Budget) -> Frontier:
        log = ProgressLog(budget)
        while True:
            self.words[[workspace.MAY_ROUND, workspace.LARGEST_FLOAT]] = 0
            found = Frontier.at_start(self._totals, most_fields, budget)
            status, found = self._expanded(found, budget, log)
            if status == search.FINISHED:
                return found
            if status == search.OVERFLOWED:
                raise UnexplorableError(ir.Exit(self._code.cuts[0][0], "adds up numbers too large"))
            exit = self._code.exits[self.words[workspace.EXIT_TAKEN]]
            if exit.reason == READ_AGAIN and self.words[workspace.FORGETTING]:
                self.words[workspace.FORGETTING] -= 1
            elif exit.reason != LOOKED_AT:
                raise UnexplorableError(exit)

    def _expanded(self, found: Frontier, budget: Budget, log: ProgressLog) -> tuple[int, Frontier]:
        try:
            while (status := search.expand(self.address, self.words, found)) == search.PAUSED:
                states, edges = int(found.states.size[0]), int(found.progress[1])
                log.report(f"{states:,} states listed")
                budget.check()
                # The tables are freed before solving, so their room is used again.
                freed = found.states.slots.nbytes + 8 * states + int(found.states.starts[states])
                budget.reserve(_SOLVING_BYTES[0] * states + _SOLVING_BYTES[1] * edges - freed)
                if edges > _MOST_EDGES:
                    raise Exhausted(seconds_needed=math.inf)
                found = found.with_room(budget)
        except Exhausted as exhausted:
            self._blame(exhausted, found)
            raise
        return status, found

    def _blame(self, exhausted: Exhausted, found: Frontier) -> None:
        """Name the variable with the most values in some states, or else the busiest line."""
        count, cuts = int(found.states.size[0]), self._code.cuts
        sample = [found.states.words(at) for at in range(1, count, 1 + count // _SAMPLE)]
        seen = {
            (name, value)
            for words in sample
            for name, value in zip(cuts[words[0]][1], words[workspace.VALUES :], strict=False)
        }
        for place, _ in Counter(cuts[words[0]][0] for words in sample).most_common(1):
            exhausted.blame(f"over {count:,} were found, most of them at {place}", 20)
        for name, values in Counter(name for name, _ in seen if name).most_common(1):
            exhausted.blame(f"over {count:,} were found, and `{name}` has the most values", values)
