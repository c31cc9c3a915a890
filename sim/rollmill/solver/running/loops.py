"""Loops: as an absorbing Markov chain on the states at the head, or else round by round.

A `while` loop that can come back to a state is a chain, which `chains` solves. A `for` loop, or one
that reads its own count, never does, so its states are just carried through the body again and
again. Either way, a loop with no last state is cut off once hardly any trial is still going.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import length_hint

from rollmill.solver.budget import Budget
from rollmill.solver.limits import Exhausted, Mistake, TooLarge
from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import ONWARD, Jump, JumpTarget, Loop, Step, within
from rollmill.solver.running.chains import ChainRow, absorbed
from rollmill.solver.running.distributions import NEGLIGIBLE, ONE, State, StateDistribution, cost_of
from rollmill.solver.running.forecasts import RoundMeter
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.stages import BlockStage, CompoundStage, NodeStage
from rollmill.solver.running.values import thawed

# Once hardly any trial is still going, this many more steps may go on finding the last state.
_SPARE_STEPS = 120_000
# The amounts added to several slots travel as one number, with this many bits for each.
_LANE = 96
# No trial gets as far as the spare steps do, where a float may overflow after 1,000 doublings.
_TOO_FAR = (Mistake, TooLarge, Exhausted)


def _spare_limit(budget: Budget, goes_round: bool) -> int:
    """Return how long to look for the last state. If trials only go round, there is seldom one."""
    steps = _SPARE_STEPS // 50 if goes_round else _SPARE_STEPS
    return budget.spent + min(steps, budget.steps_left // 10)


def _course(stage: NodeStage, states: Iterable[State]) -> set[State]:
    """Keep only the variables that steer a loop, and leave out those that are just along."""
    plan = stage.slots.plan
    steps = [x for x in within(stage.node) if isinstance(x, Step) and x in plan.before]
    steering, size = set[str](), -1
    while len(steering) > size:
        size = len(steering)
        for step in steps:
            effects = plan.effects[step]
            is_turn = step.otherwise or effects.draws or effects.vital
            if is_turn or steering & (effects.writes | effects.changes):
                steering |= effects.reads
    places = [at for at, slot in enumerate(stage.keys) if slot in stage.slots.of(steering)]
    return {tuple([state[at] for at in places]) for state in states}


def may_repeat(loop: Loop, plan: ProgramSlice) -> bool:
    """Tell whether a state may come twice. It cannot in a loop that watches its own count."""
    steps = [node for node in within(loop) if isinstance(node, Step) and node in plan.before]
    for node in loop.body.nodes if loop.endless else ():
        if any(isinstance(each, Jump) and each.label in loop.body.nodes for each in within(node)):
            break
        match node:
            case Step(ast.AugAssign(ast.Name(count), ast.Add() | ast.Sub(), ast.Constant(1))):
                others = [plan.effects[step] for step in steps if step is not node]
                is_watched = any(count in effects.reads for effects in others)
                if is_watched and not any(count in effects.writes for effects in others):
                    return False
    return loop.endless


class RoundsStage(CompoundStage):
    def __init__(self, node: Loop, slots: StateSlots, body: BlockStage) -> None:
        super().__init__(node, slots, body.touched, body.adds)
        self.body, self.seems_endless = body, False

    def work_out_together(self, keys: dict[State, int]) -> StateDistribution:
        distribution, budget = self.body.starting_from(keys), self.budget
        # Trials that have left are set aside, or each round would scale their weights again.
        left: list[StateDistribution] = []
        rounds = RoundMeter(budget, self._most_rounds(keys))
        while (
            share := sum(distribution.exits.get(ONWARD, {}).values()) / distribution.total
        ) > NEGLIGIBLE:
            with rounds.one_more(share):
                self.body.carry(distribution)
            going = {ONWARD: distribution.exits.pop(ONWARD, {})}
            left += [distribution] if distribution.exits else []
            distribution = StateDistribution(going, distribution.total, distribution.exact)
        if distribution.exits.get(ONWARD):
            whole = None if self.seems_endless else self._finished(distribution)
            self.seems_endless = whole is None
            distribution = whole or StateDistribution(
                distribution.exits, distribution.total, exact=False
            )
        distribution.exits.pop(ONWARD, None)
        distribution.rescale(
            math.lcm(distribution.total, *(each.total for each in left))
            if distribution.exact
            else ONE
        )
        for each in left:
            budget.spend(1 + cost_of(3 * each.size(), each.total, distribution.total))
            distribution.add(each)
        budget.spend(3 + cost_of(2 * distribution.size(), distribution.total, distribution.total))
        return distribution.tidied()

    def _most_rounds(self, keys: dict[State, int]) -> int | None:
        """Return the length of a `for` loop, if its iterator knows it."""
        cursors = self.slots.plan.program.cursors
        values = zip(self.keys, next(iter(keys)), strict=True)
        lengths = [length_hint(thawed(value, [])) for slot, value in values if slot in cursors]
        return max(lengths, default=0) or None

    def _finished(self, so_far: StateDistribution) -> StateDistribution | None:
        exits = {label: dict(states) for label, states in so_far.exits.items()}
        distribution = StateDistribution(exits, so_far.total, so_far.exact)
        with suppress(*_TOO_FAR):
            self.body.carry(distribution)
            going = distribution.exits.get(ONWARD, {})
            goes_round = _course(self, going) == _course(self, so_far.exits[ONWARD])
            limit = _spare_limit(self.budget, goes_round)
            while distribution.exact and distribution.exits.get(ONWARD):
                if self.budget.spent > limit:
                    return None
                self.body.carry(distribution)
            return distribution if distribution.exact else None
        return None


class ChainStage(NodeStage):
    def __init__(self, node: Loop, slots: StateSlots, body: BlockStage) -> None:
        super().__init__(node, slots, body.touched, body.adds)
        self.body, self.sums = body, sorted(body.adds)
        self.seems_endless = False

    def work_out(self, key: State) -> StateDistribution:
        chain = _Chain(self, key)
        try:
            is_whole = chain.explore()
            self.seems_endless |= not is_whole
            self.budget.spend(10 + 3 * len(chain.rows))
            row = absorbed(chain.rows, is_whole, self.budget)
        except Exhausted as exhausted:
            self.slots.blame(exhausted, self.keys, chain.nodes)
            for total in self.sums:
                exhausted.blame(f"{self.slots.plan.describe(total)} has no upper end", 2)
            raise
        self.budget.spend(len(row.moves))
        ends, distribution = list(chain.ends), StateDistribution({}, row.total, row.exact)
        for (end, amount), weight in row.moves.items():
            label, values = ends[-1 - end]
            state = values + self._unpacked(amount, self.outs(label)[len(values) :])
            states = distribution.exits.setdefault(label, {})
            states[state] = states.get(state, 0) + weight
        return distribution.tidied()

    def split(self, label: JumpTarget, state: State) -> tuple[State, int]:
        """Return what the body yields as values, and its amounts as one number."""
        packed, count = 0, len(state)
        for slot in reversed(self.body.outs(label)):
            if slot not in self.adds:
                break
            count -= 1
            if abs(state[count]) >> _LANE // 2:
                self.slots.not_whole(slot)
            packed += state[count] << _LANE * self.sums.index(slot)
        return state[:count], packed

    def _unpacked(self, packed: int, wanted: Sequence[str]) -> State:
        amounts, half = {}, 1 << _LANE - 1
        for slot in self.sums:
            packed, rest = divmod(packed + half, 2 * half)
            amounts[slot] = rest - half
        return tuple(amounts[slot] for slot in wanted)


class _Chain:
    def __init__(self, loop: ChainStage, start: State) -> None:
        self.loop, self.budget = loop, loop.budget
        self.nodes, self.ends = {start: 0}, dict[tuple[JumpTarget, State], int]()
        self.rows, self.fresh = [ChainRow()], [start]

    def explore(self) -> bool:
        """Find the states round by round. Return whether all were found."""
        going, rounds = {0: 1.0}, RoundMeter(self.budget)
        while self.fresh and (share := sum(going.values())) > NEGLIGIBLE:
            with rounds.one_more(share):
                self._expand()
                going = self._moved(going)
        if not self.fresh:
            return True
        expanded = self.nodes.keys() - self.fresh
        goes_round = _course(self.loop, self.fresh) <= _course(self.loop, expanded)
        limit = _spare_limit(self.budget, goes_round)
        with suppress(*_TOO_FAR):
            while self.fresh:
                if self.loop.seems_endless or not self._expand(limit):
                    return False
            return True
        return False

    def _expand(self, limit: int | None = None) -> bool:
        fresh, self.fresh = self.fresh, []
        for state in fresh if limit else self.budget.pacing(fresh):
            if limit and self.budget.spent > limit:
                return False
            distribution = self.loop.body.distribution(state)
            self.budget.spend(3 + 2 * distribution.size())
            row = ChainRow({}, distribution.total, distribution.exact)
            for label, results in distribution.exits.items():
                for result, weight in results.items():
                    values, amount = self.loop.split(label, result)
                    row.moves[self._node(label, values), amount] = weight
            self.rows[self.nodes[state]] = row
        return True

    def _node(self, label: JumpTarget, values: State) -> int:
        if label is not ONWARD:
            return self.ends.setdefault((label, values), -1 - len(self.ends))
        if values not in self.nodes:
            self.nodes[values] = len(self.rows)
            self.rows.append(ChainRow())
            self.fresh.append(values)
        return self.nodes[values]

    def _moved(self, going: dict[int, float]) -> dict[int, float]:
        reached, work = defaultdict[int, float](float), 0
        for node, chance in going.items():
            row = self.rows[node]
            work += 1 + len(row.moves)
            for (target, _), weight in row.moves.items():
                if target >= 0:
                    reached[target] += chance * (weight / row.total)
        self.budget.spend(1 + work // 6)
        return reached
