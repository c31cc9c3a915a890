"""Solving a game metric by metric, so that one with no end does not spoil the others."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from rollmill._errors import ConfigError
from rollmill.games.metrics import number_named
from rollmill.games.own.returns import MOST_OUTCOMES, named_outcomes
from rollmill.games.solutions import Distribution, Probability, Solution
from rollmill.solver.limits import (
    STEPS,
    Assumptions,
    Budget,
    Mistake,
    Obstacle,
    Retry,
    Stopped,
)
from rollmill.solver.planning.growth import may_explode
from rollmill.solver.planning.slicing import Slice
from rollmill.solver.program import ONWARD, REJECTED
from rollmill.solver.reading.lowering import lowered
from rollmill.solver.reading.syntax import CHANCE
from rollmill.solver.reading.world import World
from rollmill.solver.running.cards import cut
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.running.slots import Slots
from rollmill.solver.running.spreads import Spread
from rollmill.solver.running.staging import spread_of
from rollmill.solver.running.values import thawed

# An answer that may be off by more than this is not called exact.
_MOST_DROPPED = 1e-13
# A moment survives if a tail of several times the largest outcome would move it less than this.
_MOMENT_ERROR = 1e-12
_BEYOND_LARGEST = 4


def solve(
    function: Callable[..., Any], arguments: Mapping[str, Any], stopped: Callable[[], bool]
) -> Solution:
    """Return what can be known exactly. Whatever stands in the way is named, and never raised."""
    solver = _Solver(function, arguments, Budget(stopped))
    obstacle = None
    # NumPy keeps this setting for each thread.
    with np.errstate(all="ignore"):
        while solver.waiting:
            try:
                solver.solve_next()
            except Mistake as error:
                return Solution(obstacle=str(error))
            except Stopped as error:
                return Solution(solver.distributions, solver.condition, str(error))
            except Obstacle as error:
                obstacle = obstacle or str(error)
            except Exception as error:  # odd code may fail anywhere, and the run must go on
                obstacle = obstacle or f"its code could not be followed ({type(error).__name__})"
    return Solution(solver.distributions, solver.condition, obstacle)


class _Solver:
    def __init__(self, function: object, arguments: Mapping[str, Any], budget: Budget) -> None:
        self.function, self.arguments, self.budget = function, arguments, budget
        self.distributions: dict[str, Distribution] = {}
        self.condition: Probability | None = None
        self.done, self.count = 0, 1
        self.assumptions = Assumptions()

    @property
    def waiting(self) -> int:
        return self.count - self.done

    def solve_next(self) -> None:
        try:
            while True:
                try:
                    return self._attempt()
                except Retry:
                    continue
        finally:
            self.done += 1

    def _attempt(self) -> None:
        assumptions, budget = self.assumptions, self.budget
        budget.limit = STEPS
        world = World(budget, assumptions)
        chance = EveryDraw(world, assumptions)
        world.scope |= {"$dice": chance.dice_for, "$cut": cut}
        world.fix(CHANCE, chance)
        program = lowered(self.function, self.arguments, world, assumptions)
        if not program.results:
            raise Mistake("a trial returns nothing")
        if _inspects_types(world):
            assumptions.lazy_shuffles = False
        self.count = len(program.results)
        key, result = list(program.results.items())[self.done]
        # The metrics that are still waiting keep a share of the budget.
        budget.limit = budget.spent + budget.left * 2 // (self.waiting + 1)
        plan = Slice(program, result, world, assumptions)
        try:
            spread = spread_of(Slots(plan, chance))
        except Mistake:
            assumptions.withdraw("regrouped_sums", "repeats", "one_hand", "lazy_shuffles")
            raise
        self._take(spread, key, plan)

    def _take(self, spread: Spread, key: str | None, plan: Slice) -> None:
        weights: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
        returned = spread.exits.get(ONWARD, {})
        if len(returned) > 4 * MOST_OUTCOMES:
            raise Obstacle("too many outcomes")
        for (frozen,), weight in returned.items():
            value = thawed(frozen, [])
            try:
                outcomes = named_outcomes(value if key is None else {key: value})
            except ConfigError:
                raise Mistake("a trial returns something that is no outcome") from None
            for metric, outcome in outcomes.items():
                weights[metric][outcome] += weight
        counted, missing = sum(returned.values()), spread.total - spread.weight()
        if not counted:
            raise Obstacle("no trial is counted")
        if any(sum(each.values()) != counted for each in weights.values()):
            raise Mistake("only some trials return a metric")
        if (dropped := missing / (counted + missing)) > _MOST_DROPPED or (spread.exact and missing):
            raise Obstacle("too much lies in an endless tail")
        ratio = Fraction if spread.exact else int.__truediv__
        if REJECTED in spread.exits or _has_condition(plan):
            is_better = spread.exact or self.condition is None
            self.condition = ratio(counted, spread.total) if is_better else self.condition
        for metric, each in weights.items():
            chances = {name: ratio(weight, counted + missing) for name, weight in each.items()}
            moments = (
                2
                if spread.exact
                else _moments(chances, dropped, may_explode(plan, plan.program.results[key]))
            )
            self.distributions[metric] = Distribution(chances, dropped, moments)


def _inspects_types(world: World) -> bool:
    """Tell whether the game could notice that a shuffled list is no real list."""
    return any(
        isinstance(node, ast.MatchSequence | ast.MatchClass)
        or vars(node).get("id") == "$isinstance"
        for definition in world.definitions.values()
        for node in ast.walk(definition)
    )


def _has_condition(plan: Slice) -> bool:
    nodes = (node for step in plan.steps() for node in ast.walk(step.statement))
    return any(isinstance(node, ast.Attribute) and node.attr == "given" for node in nodes)


def _moments(chances: Mapping[str, Probability], dropped: float, may_explode: bool) -> int:
    """Count the moments that the dropped tail cannot move."""
    numbers = {name: number_named(name) for name in chances}
    sizes = {name: abs(float(number)) for name, number in numbers.items() if number is not None}
    if not sizes:
        return 2
    if may_explode or max(sizes.values()) > 1e100:
        return 0
    for power in (1, 2):
        moment = sum(size**power * chances[name] for name, size in sizes.items())
        if dropped * (_BEYOND_LARGEST * max(sizes.values())) ** power > _MOMENT_ERROR * moment:
            return power - 1
    return 2
