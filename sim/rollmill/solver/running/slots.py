"""Moving variables between a state's slots and the scope that steps run in."""

import ast
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from rollmill.solver.assumptions import Retry
from rollmill.solver.limits import Exhausted, TooLarge
from rollmill.solver.planning.slicing import Live, ProgramSlice
from rollmill.solver.planning.symmetry import symmetries
from rollmill.solver.program import JumpTarget, Node, Step
from rollmill.solver.reading.syntax import names_in
from rollmill.solver.running.distributions import MOST_BITS, State, StateDistribution
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.running.labels import Labels
from rollmill.solver.running.values import (
    ITERATOR,
    MUTABLE,
    TOUCHY,
    UNSET,
    Freezer,
    Frozen,
    Shared,
    thawed,
)

_WHOLE, _SMALL = {int}, range(-(2**62), 2**62)


class Addition(NamedTuple):
    total: str
    sign: ast.operator
    amount: ast.expr


class StateSlots:
    def __init__(self, plan: ProgramSlice, chance: EveryDraw) -> None:
        self.plan, self.chance, self.scope = plan, chance, plan.world.scope
        self.freezer = Freezer(plan.world, plan.program.results.values(), plan.program.cursors)
        found = symmetries(plan) if plan.assumptions.symmetry else ()
        # A slot of several variables is named after the first, and holds a tuple of pairs.
        self.labels = {min(each.roles): Labels(each, chance) for each in found}
        together = [*plan.tied.values(), *(each.roles for each in self.labels.values())]
        self.members = {min(group): sorted(group) for group in together}
        self._slot = {name: slot for slot, names in self.members.items() for name in names}
        self.straight: dict[Node, bool] = {}
        self._additions: dict[Step, Addition | None] = {}
        self._traits: dict[str, int] = {}
        self._certain: dict[tuple[JumpTarget, State], StateDistribution] = {}

    def of(self, names: Iterable[str]) -> set[str]:
        return {self._slot.get(name, name) for name in names}

    def certain(self, label: JumpTarget, state: State) -> StateDistribution:
        """Return the distribution with one result. Many stages give the same, so they share it."""
        if (found := self._certain.get((label, state))) is None:
            found = self._certain[label, state] = StateDistribution({label: {state: 1}})
        return found

    def addition(self, step: Step) -> Addition | None:
        """Read `x += amount` or `x = x + amount`, where `x` is taken to be a whole number."""
        if step not in self._additions:
            self._additions[step] = self._addition(step)
        return self._additions[step]

    def _addition(self, step: Step) -> Addition | None:
        match step.statement:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() as sign, amount):
                pass
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.Name(same), ast.Add() | ast.Sub() as sign, amount)
            ) if same == name:
                pass
            case _:
                return None
        is_alone = name not in names_in(amount) | self.plan.effects[step].hidden
        is_whole = name not in self._slot and name not in self.plan.assumptions.inexact_sums
        is_listed = isinstance(amount, ast.List | ast.Tuple | ast.ListComp)
        is_added = is_alone and is_whole and not is_listed and name in self.plan.after[step]
        return Addition(name, sign, amount) if is_added else None

    def not_whole(self, name: str) -> NoReturn:
        self.plan.assumptions.inexact_sums.add(name)
        if name in self.plan.program.regrouped:
            self.plan.assumptions.withdraw("regrouped_sums")
        raise Retry

    def blame(self, exhausted: Exhausted, layout: Sequence[str], states: Collection[State]) -> None:
        """Name the variable that differs most among these states."""
        sample = list(islice(states, 100_000))
        counts = [len({state[at] for state in sample}) for at in range(len(layout))]
        if counts:
            culprit = self.plan.describe(layout[counts.index(max(counts))])
            exhausted.blame(f"{culprit} takes {{}} values", max(counts))

    def load(self, layout: Iterable[str], state: State) -> None:
        scope = self.scope
        for slot, frozen in zip(layout, state, strict=True):
            if slot in self.members or frozen is UNSET:
                for name in self.members.get(slot, (slot,)):
                    scope.pop(name, None)
                if frozen is not UNSET:
                    scope.update(thawed(frozen, []))
            else:
                scope[slot] = thawed(frozen, []) if type(frozen) is Frozen else frozen

    def values(self, slot: str, live: Live) -> dict[str, Any]:
        scope = self.scope
        return {name: scope[name] for name in self.members[slot] if name in live and name in scope}

    def store(self, layout: Sequence[str], live: Live) -> State:
        values = tuple(map(self.scope.get, layout))
        # Most states are a few small whole numbers, which need no freezing.
        are_whole = _WHOLE.issuperset(map(type, values)) and self.members.keys().isdisjoint(layout)
        if are_whole and all(map(_SMALL.__contains__, values)):
            return values
        self.freezer.new_state()
        try:
            return tuple([self._stored(slot, live) for slot in layout])
        except Shared as sharing:
            self.plan.assumptions.ties.add(sharing.args)
            for slot in self.labels.keys() & set(sharing.args):
                self.labels[slot].fail()
            raise Retry from None

    def _stored(self, slot: str, live: Live) -> Any:
        if slot in self.members:
            frozen = self._together(slot, self.values(slot, live))
        elif slot in self.scope:
            frozen = self.freezer.slot(slot, self.scope[slot], live[slot])
        else:
            return UNSET
        if type(frozen) is Frozen:
            if frozen.traits & ~self._traits.get(slot, 0):
                self._learn(slot, frozen.traits)
        elif type(frozen) is int and frozen.bit_length() > MOST_BITS:
            raise TooLarge
        elif type(frozen) is str:
            self.plan.world.budget.spend(len(frozen) // 100)
        return frozen

    def _together(self, slot: str, values: dict[str, Any]) -> Any:
        freezer, pairs = self.freezer, tuple(values.items())
        freezer.start(slot)
        if not (labels := self.labels.get(slot)):
            return freezer.frozen(pairs)
        collections = [value for name, value in pairs if not labels.roles[name].single]
        if any(map(freezer.is_met, collections)) or len({*map(id, collections)}) < len(collections):
            labels.fail()
        return freezer.alike(labels.key(values), pairs, *collections)

    def _learn(self, slot: str, traits: int) -> None:
        self._traits[slot] = self._traits.get(slot, 0) | traits
        names = self.members.get(slot, [slot])
        # Only its own loop can reach a loop's iterator.
        touchy = TOUCHY | (ITERATOR if self.plan.program.cursors.isdisjoint(names) else 0)
        for name in names:
            if traits & (MUTABLE | touchy):
                self.plan.found(name, bool(traits & touchy))
