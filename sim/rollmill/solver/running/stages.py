"""A stage is a node that is ready to run: from the values it reads to a distribution of states.

States are tuples of slots. A slot is one variable, or several that must be stored together. Each
stage sees only the slots that it touches, and remembers its answers. A slot that it only adds
whole numbers to is not even read: the stage yields the amount.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from types import CodeType, FunctionType
from typing import Any, NoReturn, TypeAlias

from rollmill.solver.limits import Exhausted
from rollmill.solver.program import ONWARD, Jump, JumpTarget, Node, StepBlock
from rollmill.solver.running.distributions import BITS, MOST_BITS, State, StateDistribution, cost_of
from rollmill.solver.running.slots import StateSlots

Layout: TypeAlias = tuple[str, ...]
# A state, its weight, and where it leads.
_Move: TypeAlias = tuple[State, int, StateDistribution]
_Join: TypeAlias = Callable[[State, int, dict[State, int], dict[State, int]], None]
_MANY_KEYS = 200
_JOINING = """
def join(state, weight, results, reached):
    for result, share in results.items():
        joined = ({slots})
        reached[joined] = reached.get(joined, 0) + weight * share
"""


class NodeStage(ABC):
    def __init__(self, node: Node, slots: StateSlots, touched: set[str], adds: set[str]) -> None:
        self.node, self.slots, self.touched, self.adds = node, slots, touched, adds
        self.budget = slots.plan.world.budget
        self.keys = tuple(sorted(slots.of(slots.plan.before[node]) & touched - adds))
        self.known: dict[State, StateDistribution] = {}
        self._outs: dict[JumpTarget, Layout] = {}

    def outs(self, label: JumpTarget) -> Layout:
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


class CompoundStage(NodeStage):
    """A stage with others inside it, between which the states from different keys may merge."""

    def work_out(self, key: State) -> StateDistribution:
        return self.work_out_together({key: 1})

    @abstractmethod
    def work_out_together(self, keys: dict[State, int]) -> StateDistribution:
        """Start from one of these keys, chosen by its weight."""

    def merges_keys(self) -> bool:
        return True


class JumpStage(NodeStage):
    def __init__(self, node: Jump, slots: StateSlots) -> None:
        super().__init__(node, slots, set(), set())
        self.label = node.label

    def work_out(self, key: State) -> StateDistribution:
        return StateDistribution({self.label: {(): 1}})


class BlockStage(CompoundStage):
    def __init__(
        self, node: StepBlock, slots: StateSlots, parts: Sequence[NodeStage | JumpTarget]
    ) -> None:
        stages = [part for part in parts if isinstance(part, NodeStage)]
        touched = {slot for stage in stages for slot in stage.touched}
        read = {slot for stage in stages for slot in stage.touched - stage.adds}
        super().__init__(node, slots, touched, touched - read)
        amounts = sorted(slots.of(slots.plan.before[node]) & self.adds)
        self.zeros, layout = (0,) * len(amounts), (*self.keys, *amounts)
        self.parts: list[_Passage | JumpTarget] = []
        for part in parts:
            if isinstance(part, JumpTarget):
                self.parts.append(part)
                layout = self.outs(part)
            else:
                self.parts.append(passage := _Passage(self, part, layout))
                layout = passage.onward

    def starting_from(self, keys: dict[State, int]) -> StateDistribution:
        states = {key + self.zeros: weight for key, weight in keys.items()}
        return StateDistribution({ONWARD: states}, sum(keys.values()))

    def work_out_together(self, keys: dict[State, int]) -> StateDistribution:
        self.budget.spend(3)
        distribution = self.starting_from(keys)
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

    def __init__(self, block: BlockStage, stage: NodeStage, layout: Layout) -> None:
        self.block, self.stage, self.layout, self.budget = block, stage, layout, block.budget
        live = block.slots.of(block.slots.plan.after[stage.node]) & block.touched
        self.onward = (*sorted(live - block.adds), *sorted(live & block.adds))
        # How many more times. Keys that keep coming back are better remembered.
        self._goes_together = 3
        self._joins: dict[JumpTarget, _Join] = {}

    @cached_property
    def _key_of(self) -> Callable[[State], State]:
        return _picker([self.layout.index(slot) for slot in self.stage.keys])

    def push(self, states: dict[State, int], into: StateDistribution) -> None:
        try:
            self._move(self._moves(states), into)
        except Exhausted as exhausted:
            self.block.slots.blame(exhausted, self.layout, states)
            later = self.block.parts[self.block.parts.index(self) + 1 :]
            exhausted.is_partial |= len(states) > 1 or any(
                isinstance(part, _Passage) and isinstance(part.stage, CompoundStage)
                for part in later
            )
            raise

    def _moves(self, states: dict[State, int]) -> list[_Move]:
        stage, budget = self.stage, self.budget
        if len(states) == 1:
            ((state, weight),) = states.items()
            return [(state, weight, stage.distribution(self._key_of(state)))]
        keys = list(map(self._key_of, states))
        fresh = [key for key in dict.fromkeys(keys) if key not in stage.known]
        # Together, keys can merge inside the stage, but the answer for each is not remembered.
        # That pays if each is needed only once.
        is_large = len(fresh) > _MANY_KEYS and 2 * len(fresh) > len(keys) and self._goes_together
        if is_large and isinstance(stage, CompoundStage) and stage.merges_keys():
            self._goes_together -= 1
            return [
                (state, sum(weights.values()), stage.work_out_together(weights))
                for state, weights in budget.pacing(self._groups(states, keys))
            ]
        for key in budget.pacing(fresh):
            stage.distribution(key)
        return list(zip(states, states.values(), map(stage.distribution, keys), strict=True))

    def _groups(
        self, states: dict[State, int], keys: list[State]
    ) -> list[tuple[State, dict[State, int]]]:
        """Group the states that differ only in what the stage reads."""
        read = self.stage.keys
        rest_of = _picker([at for at, slot in enumerate(self.layout) if slot not in read])
        groups: dict[State, tuple[State, dict[State, int]]] = {}
        for (state, weight), key in zip(states.items(), keys, strict=True):
            groups.setdefault(rest_of(state), (state, {}))[1][key] = weight
        return list(groups.values())

    def _move(self, moves: list[_Move], into: StateDistribution) -> None:
        budget, scale, exits = self.budget, 1, into.exits
        for _, _, distribution in moves:
            into.exact &= distribution.exact
            if scale % distribution.total:
                scale = math.lcm(scale, distribution.total)
        if len(moves) > _MANY_KEYS:
            sample = [each.size() for _, _, each in moves[:: len(moves) // _MANY_KEYS]]
            budget.foresee(cost_of(sum(sample) * len(moves) // len(sample), into.total, scale))
        work = 8
        if scale > 1:
            work += into.size()
            into.rescale(into.total * scale)
            exits = into.exits
        for state, weight, distribution in moves:
            weight *= scale // distribution.total
            for label, results in distribution.exits.items():
                if label not in exits:
                    exits[label] = {}
                work += 2 + len(results)
                try:
                    (self._joins.get(label) or self._join(label))(
                        state, weight, results, exits[label]
                    )
                except TypeError:
                    self._not_whole(state)
            if work > 1000:
                budget.spend(cost_of(work, into.total, scale))
                work = 0
        budget.spend(cost_of(work, into.total, scale))
        if into.total.bit_length() > (MOST_BITS if into.exact else 2 * BITS):
            budget.spend(cost_of(into.size(), into.total, into.total))
            into.tidied()

    def _not_whole(self, state: State) -> NoReturn:
        values = dict(zip(self.layout, state, strict=True))
        adds = sorted(self.stage.adds & values.keys())
        self.block.slots.not_whole(next(slot for slot in adds if type(values[slot]) is not int))

    def _join(self, label: JumpTarget) -> _Join:
        """Write the loop that joins a state to each of the stage's results at this label."""
        outs, parts = self.stage.outs(label), []
        for slot in self.onward if label is ONWARD else self.block.outs(label):
            is_kept = slot not in outs or slot in self.stage.adds
            old = [f"state[{self.layout.index(slot)}]"] if is_kept else []
            new = [f"result[{outs.index(slot)}]"] if slot in outs else []
            parts.append(" + ".join(old + new) + ",")
        self._joins[label] = _joining(" ".join(parts))
        return self._joins[label]


@lru_cache(maxsize=1024)
def _joining(slots: str) -> Any:
    module = compile(_JOINING.format(slots=slots), "<string>", "exec")
    return FunctionType(next(x for x in module.co_consts if isinstance(x, CodeType)), {})


def _picker(places: list[int]) -> Callable[[State], State]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
