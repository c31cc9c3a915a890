"""Running one step in Python, once for each result of its draws."""

import ast
import math
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rollmill.solver.limits import Mistake, Obstacle
from rollmill.solver.planning.views import LENGTH
from rollmill.solver.program import ONWARD, REJECTED, Label, Step
from rollmill.solver.reading.code import runnable
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.running.distributions import State, StateDistribution
from rollmill.solver.running.draws import RUN_COST
from rollmill.solver.running.slots import Slots
from rollmill.solver.running.stages import Stage
from rollmill.usercode.chance import Uncounted
from rollmill.usercode.failures import describe_failure

# What makes a variable's name unique, as in `total'12`.
_NUMBERING = re.compile(r"(?<=\w)'\d+(?=')")


class Action:
    """A step, compiled."""

    def __init__(self, step: Step, slots: Slots) -> None:
        plan, effects = slots.plan, slots.plan.effects[step]
        self.step, self.slots, self.world = step, slots, plan.world
        # The variable that it only adds to, if any. It then gives the amount, times `sign`.
        self.sum: str | None
        self.sum, self.sign, tree = _as_amount(step, slots) or (None, 0, step.statement)
        self.touched = slots.of(effects.reads | effects.writes)
        self.demand = plan.after[step].get(min(effects.sets, default=""), LENGTH)
        self.cost = 1 + len(list(ast.walk(tree))) // 40
        self._run: Callable[[], Any] = runnable(
            tree.value if isinstance(tree, ast.Expr) else tree, self.world.scope, step.place
        )
        self._sorts = _sorted_in_place(step)
        self._started = [each for each in slots.labels.values() if step in each.starts]
        for slot, labels in slots.labels.items():
            if step in labels.draws:
                self._run = partial(self._draw_label, slot)

    def _draw_label(self, slot: str) -> None:
        labels = self.slots.labels[slot]
        name = labels.draws[self.step]
        others = self.slots.values(slot, self.slots.plan.before[self.step])
        self.world.scope[name] = labels.draw(name, others)

    def run(self) -> Any:
        """Return a test's truth, or the amount to add."""
        self.world.scope["$demand"] = self.demand
        try:
            value = self._run()
            if self.step.otherwise:
                return bool(value)
        except (RecursionError, MemoryError):
            raise Obstacle(f"it goes too deep, at {self.step.place}") from None
        except Exception as error:
            described = _NUMBERING.sub("", describe_failure(error))
            raise Mistake(f"the game can raise {described}") from error
        if self._sorts:
            self.world.scope["$sort"](self.world.scope.get(self._sorts))
        for labels in self._started:
            name = labels.starts[self.step]
            labels.check_start(name, self.world.scope[name])
        if not self.sum:
            return None
        if type(value) is not int and type(value) is not bool:
            self.slots.not_whole(self.sum)
        return self.sign * value


class ReplayedStage(Stage):
    """Python runs it from start to end, once for each result of its draws."""

    @abstractmethod
    def run_once(self) -> tuple[Label, State]: ...

    def stored(self, label: Label, amounts: Mapping[str, int]) -> tuple[Label, State]:
        plan, outs = self.slots.plan, self.outs(label)
        live = plan.after[self.node] if label is ONWARD else plan.at[label]
        if not amounts:
            return label, self.slots.store(outs, live)
        values = self.slots.store([slot for slot in outs if slot not in amounts], live)
        return label, (*values, *(amounts[slot] for slot in outs[len(values) :]))

    def work_out(self, key: State) -> StateDistribution:
        chance, world = self.slots.chance, self.slots.plan.world
        by_total: defaultdict[int, dict[tuple[Label, State], int]] = defaultdict(dict)
        is_exact = True
        for _ in chance.paths():
            self.budget.spend(RUN_COST + world.cost_of_watching + len(key))
            self.slots.load(self.keys, key)
            try:
                result = self.run_once()
            except Uncounted:
                result = REJECTED, ()
            world.check_unchanged()
            is_exact &= chance.is_exact
            if chance.total == 1:
                return self.slots.certain(*result)
            found = by_total[chance.total]
            found[result] = found.get(result, 0) + chance.weight
        distribution = StateDistribution({}, math.lcm(*by_total), is_exact)
        for total, found in by_total.items():
            for (label, state), weight in found.items():
                states = distribution.exits.setdefault(label, {})
                states[state] = states.get(state, 0) + weight * (distribution.total // total)
        return distribution.tidied()


class StepStage(ReplayedStage):
    def __init__(self, step: Step, slots: Slots) -> None:
        self.action = action = Action(step, slots)
        super().__init__(step, slots, action.touched, {action.sum} if action.sum else set())

    def run_once(self) -> tuple[Label, State]:
        action = self.action
        value, otherwise = action.run(), action.step.otherwise
        label = otherwise if otherwise and not value else ONWARD
        return self.stored(label, {action.sum: value} if action.sum else {})


def _sorted_in_place(step: Step) -> str | None:
    match step.statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "sort"), [], options)):
            return None if any(option.arg == "key" for option in options) else name
    return None


def _as_amount(step: Step, slots: Slots) -> tuple[str, int, ast.expr] | None:
    """Return the variable, sign and amount of `x += amount` or `x = x + amount`."""
    match step.statement:
        case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() as sign, amount):
            pass
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(same), sign, amount)) if same == name:
            pass
        case _:
            return None
    effects = effects_of(amount, slots.plan.world)
    is_alone = name not in effects.reads | effects.writes and name in slots.plan.after[step]
    if is_alone and isinstance(sign, ast.Add | ast.Sub) and slots.may_add_to(name):
        return name, 1 if isinstance(sign, ast.Add) else -1, amount
    return None
