"""Running steps in CPython, once for each result of their draws.

Several steps may be one stage. They are then compiled together by `assembling`, and no state is
stored between them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from rollmill.solver.limits import Exhausted, Mistake, Obstacle
from rollmill.solver.program import ONWARD, REJECTED, JumpTarget, StepBlock
from rollmill.solver.running.assembling import PLACE, Assembler, amount_of, slots_used
from rollmill.solver.running.distributions import State, StateDistribution
from rollmill.solver.running.draws import RUN_COST
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.stages import NodeStage
from rollmill.usercode.chance import Uncounted
from rollmill.usercode.failures import describe_failure

# What makes a variable's name unique, as in `total'12`.
_NUMBERING = re.compile(r"(?<=\w)'\d+(?=')")


def run_checked(code: Assembler) -> bool:
    """Run code, and tell whether the trial still counts."""
    try:
        code.run()
    except Uncounted:
        return False
    except (RecursionError, MemoryError):
        raise Obstacle(f"it goes too deep, at {code.place}") from None
    except Exception as error:
        described = _NUMBERING.sub("", describe_failure(error))
        raise Mistake(f"the game can raise {described}") from error
    return True


class CodeStage(NodeStage):
    def __init__(self, block: StepBlock, slots: StateSlots) -> None:
        super().__init__(block, slots, *slots_used(block, slots))
        self._block, self._world = block, slots.plan.world
        self._endings: dict[int, Callable[[], tuple[JumpTarget, State]]] = {}

    @cached_property
    def _code(self) -> Assembler:
        return Assembler(self._block, self.slots, self.adds)

    def work_out(self, key: State) -> StateDistribution:
        try:
            return self._every_path(key)
        except Exhausted as exhausted:
            results = self.slots.chance.paths_foreseen()
            exhausted.blame(f"the draw at {self._code.place} can fall in {{}} ways", results)
            raise

    def _every_path(self, key: State) -> StateDistribution:
        chance = self.slots.chance
        chance.start_paths()
        result = self._run(key)
        if chance.total == 1:
            return self.slots.certain(*result)
        by_total: defaultdict[int, dict[tuple[JumpTarget, State], int]] = defaultdict(dict)
        while True:
            found = by_total[chance.total]
            found[result] = found.get(result, 0) + chance.weight
            if not chance.next_path():
                return _gathered(by_total, chance.is_exact)
            result = self._run(key)

    def _run(self, key: State) -> tuple[JumpTarget, State]:
        world, code = self._world, self._code
        self.budget.spend(RUN_COST + world.cost_of_watching + code.cost)
        if key:
            self.slots.load(self.keys, key)
        is_counted = run_checked(code)
        world.check_unchanged()
        if not is_counted:
            return REJECTED, ()
        place = world.scope[PLACE]
        return (self._endings.get(place) or self._ending(place))()

    def _ending(self, place: int) -> Callable[[], tuple[JumpTarget, State]]:
        """Return a function that stores the state when the code has ended at this place."""
        label, plan, scope = self._code.exits.get(place, ONWARD), self.slots.plan, self.slots.scope
        live = plan.after[self.node] if label is ONWARD else plan.at[label]
        values = [slot for slot in self.outs(label) if slot not in self.adds]
        amounts = [amount_of(slot) for slot in self.outs(label) if slot in self.adds]
        store: Any = self.slots.store

        def with_amounts() -> tuple[JumpTarget, State]:
            return label, store(values, live) + tuple([scope[name] for name in amounts])

        self._endings[place] = with_amounts if amounts else lambda: (label, store(values, live))
        return self._endings[place]


def _gathered(
    by_total: dict[int, dict[tuple[JumpTarget, State], int]], is_exact: bool
) -> StateDistribution:
    distribution = StateDistribution({}, math.lcm(*by_total), is_exact)
    for total, found in by_total.items():
        scale = distribution.total // total
        for (label, state), weight in found.items():
            states = distribution.exits.setdefault(label, {})
            states[state] = states.get(state, 0) + weight * scale
    return distribution.tidied()
