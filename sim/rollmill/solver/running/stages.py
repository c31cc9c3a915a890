"""A stage is a node that is ready to run: from the values that it reads to a spread of results.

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
from rollmill.solver.running.slots import Slots
from rollmill.solver.running.spreads import BITS, MOST_BITS, Spread, State, cost_of

Layout: TypeAlias = tuple[str, ...]


class Stage(ABC):
    def __init__(self, node: Node, slots: Slots, touched: set[str], adds: set[str]) -> None:
        self.node, self.slots, self.touched, self.adds = node, slots, touched, adds
        self.budget = slots.plan.world.budget
        self.keys = tuple(sorted(slots.of(slots.plan.before[node]) & touched - adds))
        self.known: dict[State, Spread] = {}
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

    def spread(self, key: State) -> Spread:
        if key not in self.known:
            self.known[key] = self.work_out(key)
        return self.known[key]

    @abstractmethod
    def work_out(self, key: State) -> Spread: ...


class JumpStage(Stage):
    def __init__(self, node: Jump, slots: Slots) -> None:
        super().__init__(node, slots, set(), set())
        self.label = node.label

    def work_out(self, key: State) -> Spread:
        return Spread({self.label: {(): 1}})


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

    def work_out(self, key: State) -> Spread:
        self.budget.spend(3)
        spread = Spread({ONWARD: {key + self.zeros: 1}})
        self.carry(spread)
        self.budget.spend(cost_of(2 * spread.size(), spread.total, spread.total))
        return spread.tidied()

    def carry(self, spread: Spread) -> None:
        """Take the onward states through the block."""
        for part in self.parts:
            if isinstance(part, _Passage):
                if states := spread.exits.pop(ONWARD, None):
                    part.push(states, spread)
            elif arriving := spread.exits.pop(part, None):
                for state, weight in spread.exits.get(ONWARD, {}).items():
                    arriving[state] = arriving.get(state, 0) + weight
                spread.exits[ONWARD] = arriving


class _Passage:
    """Takes a block's states through one of its stages."""

    def __init__(self, block: BlockStage, stage: Stage, layout: Layout) -> None:
        self.block, self.stage, self.layout, self.budget = block, stage, layout, block.budget
        live = block.slots.of(block.slots.plan.after[stage.node]) & block.touched
        self.onward = (*sorted(live - block.adds), *sorted(live & block.adds))
        self._key_of: Callable[[State], State] | None = None
        self._joins: dict[Label, Callable[[State, State], State]] = {}

    def push(self, states: dict[State, int], into: Spread) -> None:
        if self._key_of is None:
            self._key_of = _picker([self.layout.index(slot) for slot in self.stage.keys])
        keys, budget = list(map(self._key_of, states)), self.budget
        spreads = {key: self.stage.spread(key) for key in budget.pacing(dict.fromkeys(keys))}
        is_exact = into.exact and all(spread.exact for spread in spreads.values())
        scale = math.lcm(*{spread.total for spread in spreads.values()})
        sizes = {key: spread.size() for key, spread in spreads.items()}
        cost = cost_of(sum(map(sizes.__getitem__, keys)) + 2 * len(keys), into.total, scale)
        budget.foresee(cost)
        budget.spend(4 + len(spreads) + cost_of(into.size() * (scale > 1), into.total, scale))
        into.rescale(into.total * scale)
        for done, ((state, weight), key) in enumerate(zip(states.items(), keys, strict=True)):
            if done % 256 == 255:
                budget.check()
            spread = spreads[key]
            weight *= scale // spread.total
            for label, results in spread.exits.items():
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
