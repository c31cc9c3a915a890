"""A stage is a node that is ready to run: from the values it reads to a distribution of states.

States are tuples of slots. A slot is one variable, or several that must be stored together. Each
stage sees only the slots that it touches, and remembers its answers. A slot that it only adds
whole numbers to is not even read: the stage yields the amount.
"""

import ast
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NoReturn, TypeAlias

from rollmill.solver.program import ONWARD, Block, Jump, Label, Node
from rollmill.solver.reading.code import runnable
from rollmill.solver.running.distributions import BITS, MOST_BITS, State, StateDistribution, cost_of
from rollmill.solver.running.slots import Slots

Layout: TypeAlias = tuple[str, ...]


class Stage(ABC):
    def __init__(self, node: Node, slots: Slots, touched: set[str], adds: set[str]) -> None:
        self.node, self.slots, self.touched, self.adds = node, slots, touched, adds
        self.budget = slots.plan.world.budget
        self.keys = tuple(sorted(slots.of(slots.plan.before[node]) & touched - adds))
        self.known: dict[State, StateDistribution] = {}
        self._outs: dict[Label, Layout] = {}

    def outs(self, label: Label) -> Layout:
        """Return the slots that it yields on the way to a label, the amounts last."""
        if label not in self._outs:
            plan = self.slots.plan
            live = self.slots.of(plan.after[self.node] if label is ONWARD else plan.at[label])
            self._outs[label] = (
                *sorted(live & self.touched - self.adds),
                *sorted(live & self.adds),
            )
        return self._outs[label]

    def distribution(self, key: State) -> StateDistribution:
        if key not in self.known:
            self.known[key] = self.work_out(key)
        return self.known[key]

    @abstractmethod
    def work_out(self, key: State) -> StateDistribution: ...


class JumpStage(Stage):
    def __init__(self, node: Jump, slots: Slots) -> None:
        super().__init__(node, slots, set(), set())
        self.label = node.label

    def work_out(self, key: State) -> StateDistribution:
        return StateDistribution({self.label: {(): 1}})


class BlockStage(Stage):
    def __init__(self, node: Block, slots: Slots, parts: Sequence[Stage | Label]) -> None:
        stages = [part for part in parts if isinstance(part, Stage)]
        touched = {slot for stage in stages for slot in stage.touched}
        read = {slot for stage in stages for slot in stage.touched - stage.adds}
        super().__init__(node, slots, touched, touched - read)
        amounts = sorted(slots.of(slots.plan.before[node]) & self.adds)
        self.zeros, layout = (0,) * len(amounts), (*self.keys, *amounts)
        self.parts: list[_Passage | Label] = []
        for part in parts:
            if isinstance(part, Label):
                self.parts.append(part)
                layout = self.outs(part)
            else:
                self.parts.append(passage := _Passage(self, part, layout))
                layout = passage.onward

    def work_out(self, key: State) -> StateDistribution:
        self.budget.spend(3)
        distribution = StateDistribution({ONWARD: {key + self.zeros: 1}})
        self.carry(distribution)
        self.budget.spend(cost_of(2 * distribution.size(), distribution.total, distribution.total))
        return distribution.tidied()

    def carry(self, distribution: StateDistribution) -> None:
        """Take the onward states through the block."""
        for part in self.parts:
            if isinstance(part, _Passage):
                if states := distribution.exits.pop(ONWARD, None):
                    part.push(states, distribution)
            elif arriving := distribution.exits.pop(part, None):
                for state, weight in distribution.exits.get(ONWARD, {}).items():
                    arriving[state] = arriving.get(state, 0) + weight
                distribution.exits[ONWARD] = arriving


class _Passage:
    """Takes a block's states through one of its stages."""

    def __init__(self, block: BlockStage, stage: Stage, layout: Layout) -> None:
        self.block, self.stage, self.layout, self.budget = block, stage, layout, block.budget
        live = block.slots.of(block.slots.plan.after[stage.node]) & block.touched
        self.onward = (*sorted(live - block.adds), *sorted(live & block.adds))
        self._key_of: Callable[[State], State] | None = None
        self._joins: dict[Label, Callable[[State, State], State]] = {}

    def push(self, states: dict[State, int], into: StateDistribution) -> None:
        if self._key_of is None:
            self._key_of = _picker([self.layout.index(slot) for slot in self.stage.keys])
        keys, budget = list(map(self._key_of, states)), self.budget
        distributions = {
            key: self.stage.distribution(key) for key in budget.pacing(dict.fromkeys(keys))
        }
        is_exact = into.exact and all(distribution.exact for distribution in distributions.values())
        scale = math.lcm(*{distribution.total for distribution in distributions.values()})
        sizes = {key: distribution.size() for key, distribution in distributions.items()}
        cost = cost_of(sum(map(sizes.__getitem__, keys)) + 2 * len(keys), into.total, scale)
        budget.foresee(cost)
        budget.spend(4 + len(distributions) + cost_of(into.size() * (scale > 1), into.total, scale))
        into.rescale(into.total * scale)
        for done, ((state, weight), key) in enumerate(zip(states.items(), keys, strict=True)):
            if done % 256 == 255:
                budget.check()
            distribution = distributions[key]
            weight *= scale // distribution.total
            for label, results in distribution.exits.items():
                join = self._joins.get(label) or self._join(label)
                reached = into.exits.setdefault(label, {})
                try:
                    for result, share in results.items():
                        joined = join(state, result)
                        reached[joined] = reached.get(joined, 0) + weight * share
                except TypeError:
                    self._not_whole(state)
        budget.spend(cost)
        into.exact = is_exact
        if into.total.bit_length() > (MOST_BITS if is_exact else 2 * BITS):
            budget.spend(cost_of(into.size(), into.total, into.total))
            into.tidied()

    def _not_whole(self, state: State) -> NoReturn:
        values = dict(zip(self.layout, state, strict=True))
        adds = sorted(self.stage.adds & values.keys())
        self.block.slots.not_whole(next(slot for slot in adds if type(values[slot]) is not int))

    def _join(self, label: Label) -> Callable[[State, State], State]:
        outs, parts = self.stage.outs(label), []
        for slot in self.onward if label is ONWARD else self.block.outs(label):
            is_kept = slot not in outs or slot in self.stage.adds
            old = [f"state[{self.layout.index(slot)}]"] if is_kept else []
            new = [f"result[{outs.index(slot)}]"] if slot in outs else []
            parts.append(" + ".join(old + new) + ",")
        self._joins[label] = _function(f"lambda state, result: ({' '.join(parts)})")
        return self._joins[label]


@lru_cache(maxsize=1024)
def _function(text: str) -> Any:
    return runnable(ast.parse(text, mode="eval").body, {})()


def _picker(places: list[int]) -> Callable[[State], State]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
