"""Loops whose passes are independent, solved from one pass in place of round by round.

It applies to a `for` loop that changes nothing but one list that it appends to, or one total that
it adds to. `[explode(chance) for _ in range(7)]` is then a pool of seven dice, whose faces are the
results of one pass. Any other loop is left to `RoundsStage`.
"""

import math
from collections import Counter
from operator import length_hint
from typing import Any

from rollmill.solver.planning.changes import before_growing
from rollmill.solver.planning.observations import is_order_free
from rollmill.solver.planning.slicing import ProgramSlice, list_appended_to
from rollmill.solver.program import ONWARD, JumpTarget, Loop, Step, StepBlock, within
from rollmill.solver.running.distributions import State, StateDistribution
from rollmill.solver.running.loops import RoundsStage
from rollmill.solver.running.multisets import Dice, Face
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.stages import BlockStage, NodeStage
from rollmill.solver.running.sums import SumWeights, sum_of_many
from rollmill.solver.running.ties import CommonestFirst
from rollmill.solver.running.values import thawed

# These hold no variable that a pass could change.
_SOURCES: tuple[Any, ...] = ([], (), range(1), range(2**70), "", "é")
_CURSORS = {type(iter(each)) for each in _SOURCES}


class RepetitionStage(RoundsStage):
    def __init__(
        self, node: Loop, slots: StateSlots, body: BlockStage, one_pass: NodeStage
    ) -> None:
        super().__init__(node, slots, body)
        advance = node.body.nodes[0]
        assert isinstance(advance, Step) and advance.otherwise
        effects = slots.plan.effects[advance]
        (self._item,), (self._cursor,) = effects.sets, effects.reads
        self._pass, self._done = one_pass, advance.otherwise
        self._list = _only_appended_to(one_pass, slots.plan)
        self._applies = self._cursor in self.keys and len(self.adds) == (self._list is None)
        if wanted := slots.plan.at[self._done].get(self._list or ""):
            self._applies &= is_order_free(wanted) or bool(CommonestFirst.of(wanted))

    def work_out(self, key: State) -> StateDistribution:
        found = self._applies and self._at_once(dict(zip(self.keys, key, strict=True)))
        self._applies = bool(found)
        return found or super().work_out(key)

    def merges_keys(self) -> bool:
        return not self._applies

    def _at_once(self, values: dict[str, Any]) -> StateDistribution | None:
        passes = self._passes(values)
        if not passes:
            return None
        found = self._pooled(passes, values) if self._list else self._added(passes)
        if found is None:
            return None
        changed = self._list or min(self.adds)
        states: Counter[State] = Counter()
        for (result,), weight in found.exits[ONWARD].items():
            state = values | {changed: result}
            states[tuple([state[slot] for slot in self.outs(self._done)])] += weight
        return StateDistribution({self._done: dict(states)}, found.total, found.exact).tidied()

    def _passes(self, values: dict[str, Any]) -> list[tuple[StateDistribution, int]] | None:
        """Return what one pass appends or adds, with how many passes are like it."""
        cursor, changed = thawed(values[self._cursor], []), self._list or min(self.adds)
        if type(cursor) not in _CURSORS or not {*self.outs(self._done)} <= {*values, changed}:
            return None
        freezer, start = self.slots.freezer, dict(values)
        items: Any = {None: length_hint(cursor)}
        if self._item in self._pass.keys:
            items = freezer.keys(list(cursor))
        if not items or changed not in (outs := self._pass.outs(ONWARD)):
            return None
        if self._list:
            start[self._list] = freezer.alone([])
        passes = []
        for start[self._item], times in Counter(items).items():
            found = self._pass.distribution(tuple([start[slot] for slot in self._pass.keys]))
            results: dict[State, int] = {}
            for state, weight in found.exits.get(ONWARD, {}).items():
                after = dict(zip(outs, state, strict=True))
                results[after.pop(changed),] = weight
                if any(value != start.get(slot, self) for slot, value in after.items()):
                    return None
            if found.exits.keys() != {ONWARD}:
                return None
            passes.append((StateDistribution({ONWARD: results}, found.total, found.exact), times))
        return passes

    def _added(self, passes: list[tuple[StateDistribution, int]]) -> StateDistribution | None:
        (one, times), *others = passes
        weights = {amount: weight for (amount,), weight in one.exits[ONWARD].items()}
        total = not others and sum_of_many(
            SumWeights(weights, one.total, one.exact), times, self.budget
        )
        if not total:
            return None
        sums: dict[State, int] = {(amount,): weight for amount, weight in total.weights.items()}
        return StateDistribution({ONWARD: sums}, total.total, total.is_exact)

    def _pooled(
        self, passes: list[tuple[StateDistribution, int]], values: dict[str, Any]
    ) -> StateDistribution | None:
        name, chance, freezer = str(self._list), self.slots.chance, self.slots.freezer
        wanted, start = self.slots.plan.at[self._done].get(name), thawed(values[name], [])
        kinds = [
            Dice([Face(thawed(x, []), weight) for (x,), weight in one.exits[ONWARD].items()], times)
            for one, times in passes
        ]
        lists = [start, *(face.item for dice in kinds for face in dice.faces)]
        if wanted is None or any(type(x) is not list or freezer.keys(x) is None for x in lists):
            return None
        is_alike = not (start or kinds[1:]) and {len(each) for each in lists[1:]} == {1}
        common = CommonestFirst.of(wanted) if is_alike else None
        has_twins = chance.have_twins([item for each in lists for item in each])
        if has_twins or not (common or is_order_free(wanted)):
            return None
        unordered = common.in_no_order() if common else before_growing(wanted) if start else wanted
        pools = chance.drawer.thrown(kinds, unordered)
        total = math.prod(one.total**times for one, times in passes)
        if common:
            if not (split := common.split(pools, chance.observer, self.budget)):
                return None
            pools, total = split[0], total * split[1]
        states: dict[State, int] = {}
        for (pool,), weight in self.budget.pacing(list(zip(*pools, strict=True))):
            states[freezer.alone(start + pool),] = weight
        return StateDistribution({ONWARD: states}, total, all(one.exact for one, _ in passes))


def one_pass_of(loop: Loop, plan: ProgramSlice) -> StepBlock | None:
    """Return the body of a `for` loop."""
    match loop.body.nodes:
        case [Step(otherwise=JumpTarget()), StepBlock() as body, JumpTarget()] if not loop.endless:
            return body if body in plan.before else None
    return None


def _only_appended_to(one_pass: NodeStage, plan: ProgramSlice) -> str | None:
    appended, others = set[str](), set[str]()
    for step in within(one_pass.node):
        if isinstance(step, Step) and step in plan.before:
            effects, name = plan.effects[step], list_appended_to(step)
            appended |= {name} if name else set()
            others |= effects.hidden if name else effects.writes
            others |= effects.reads - {name}
    found = (appended - others) & {*one_pass.keys} - one_pass.slots.members.keys()
    return found.pop() if len(found) == 1 else None
