"""The engine that runs a function's steps in CPython, one result at a time.

Each metric is solved from only the steps that it depends on, so one with too many states does not
spoil the others. In `return {"win": won, "rolls": rolls}`, `win` is solved without the count.
"""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from rollmill._garbage import collecting_seldom
from rollmill.solver.assumptions import Assumptions, Retry
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Exhausted, Mistake, Obstacle, Stopped
from rollmill.solver.planning.growth import may_explode
from rollmill.solver.planning.safety import only_names_a_value, steps_that_may_raise
from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import ONWARD, REJECTED, Loop, Step, StepProgram, within
from rollmill.solver.reading.lowering import lowered
from rollmill.solver.reading.syntax import CHANCE
from rollmill.solver.reading.world import World
from rollmill.solver.running import order_statistics
from rollmill.solver.running.cards import merged
from rollmill.solver.running.dealing import HandDealer
from rollmill.solver.running.distributions import StateDistribution
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.running.face_counts import FaceCounter
from rollmill.solver.running.slots import StateSlots
from rollmill.solver.running.staging import StagedGame
from rollmill.solver.running.sums import SumWeights
from rollmill.solver.running.values import thawed
from rollmill.usercode.notation import notation_function

Answer = TypeVar("Answer")
# A key of the dict that the function returns, or None for all that it returns.
Key = str | None
_UNCHECKED = "a line that might raise an error could not be checked"
_POOLS = ("$dice", "$deal", "$cut", "$next_die", "$ask")
_STAND_INS = ("regrouped_sums", "repeats", "deals", "joint_deals", "lazy_shuffles", "face_counts")


@dataclass(frozen=True)
class WeightedReturns:
    """What trials return, each with a whole weight out of `total`."""

    returns: list[tuple[object, int]]
    total: int
    # The weight that was cut off an endless tail or rounded away. It is 0 if the rest is exact.
    missing: int
    is_exact: bool
    # Whether `chance.given` may leave trials out. Their weight is in none of the other fields.
    has_condition: bool
    # Whether the values may grow so fast that what is missing moves their mean.
    may_explode: bool


class StepSolver:
    """Solves one function. Its methods raise `Obstacle` for whatever stands in the way."""

    def __init__(self, function: object, arguments: Mapping[str, Any], budget: Budget) -> None:
        self._function, self._arguments, self._budget = function, arguments, budget
        self._assumptions = Assumptions()
        self._read: LoweredGame | None = None
        # The parts of the result whose steps have all been run.
        self._solved: list[Key] = []

    def keys(self) -> list[Key]:
        """Return the parts of the result that can be solved apart."""
        return self._retrying(lambda read: list(read.program.results))

    def returns(self, keys: Sequence[Key]) -> WeightedReturns:
        """Return the joint distribution of these parts of the result."""
        found = self._retrying(lambda read: read.returns(keys))
        self._solved += keys
        return found

    def draws_pools(self) -> bool:
        return self._retrying(lambda read: _draws_pools(read.program))

    def check_unused_lines(self) -> None:
        """Make sure that the steps which have not been run cannot fail, or raise the `Obstacle`."""
        try:
            self._retrying(lambda read: read.check_unused_lines(self._solved))
        except (Mistake, Stopped):
            raise
        except Exhausted as exhausted:
            exhausted.culprit = f"{_UNCHECKED}, as {exhausted.culprit or 'it has too many cases'}"
            raise
        except Obstacle as obstacle:
            raise Obstacle(f"{_UNCHECKED}, as {obstacle}") from None

    def _retrying(self, attempt: Callable[["LoweredGame"], Answer]) -> Answer:
        while True:
            try:
                # NumPy keeps this setting for each thread.
                with np.errstate(all="ignore"), collecting_seldom():
                    return attempt(self._reading())
            except Retry:
                continue
            except Obstacle:
                # A step may have changed one of the copies.
                self._read = None
                raise
            except Exception as error:  # odd code may fail anywhere, and the run must go on
                self._read = None
                raise Obstacle(
                    f"its code could not be followed ({type(error).__name__})"
                ) from error

    def _reading(self) -> "LoweredGame":
        if self._read is None or self._read.short_cuts != self._assumptions.short_cuts():
            self._read = LoweredGame(
                self._function, self._arguments, self._budget, self._assumptions
            )
        return self._read


class LoweredGame:
    """The function as steps, written with one set of short cuts."""

    def __init__(
        self,
        function: object,
        arguments: Mapping[str, Any],
        budget: Budget,
        assumptions: Assumptions,
    ) -> None:
        self.assumptions, self.world = assumptions, World(budget, assumptions)
        self.chance = EveryDraw(self.world, assumptions, partial(_totals_of_roll, budget))
        dealer, counter = HandDealer(self.chance), FaceCounter(self.chance)
        self.world.scope |= {"$dice": self.chance.dice_for, "$merged": merged}
        self.world.scope |= {"$cut": dealer.cut, "$deal": dealer.deal}
        self.world.scope |= {"$unasked": counter.unasked, "$ask": counter.ask}
        self.world.scope |= {"$faces": counter.faces}
        self.world.scope |= order_statistics.steps_for(self.chance)
        self.world.fix(CHANCE, self.chance)
        self.program: StepProgram = lowered(function, arguments, self.world, assumptions)
        if _inspects_types(self.world):
            assumptions.lazy_shuffles = False
        self.short_cuts = assumptions.short_cuts()
        self._steps_run: dict[Key, list[Step]] = {}

    def returns(self, keys: Sequence[Key]) -> WeightedReturns:
        keys = [None] if None in self.program.results else keys
        variables = {self.program.results[key]: key for key in keys}
        plan = ProgramSlice(self.program, list(variables), self.world, self.assumptions)
        distribution = self._run(plan)
        self._steps_run |= dict.fromkeys(keys, plan.steps())
        in_order = [variables[name] for name in sorted(variables)]
        returns: list[tuple[object, int]] = []
        for state, weight in distribution.exits.get(ONWARD, {}).items():
            values = {key: thawed(each, []) for key, each in zip(in_order, state, strict=True)}
            returns.append((values.get(None, values), weight))
        return WeightedReturns(
            returns,
            distribution.total,
            missing=distribution.total - distribution.weight(),
            is_exact=distribution.exact,
            has_condition=REJECTED in distribution.exits or _has_condition(plan),
            may_explode=not distribution.exact
            and any(may_explode(plan, name) for name in variables),
        )

    def check_unused_lines(self, solved: Sequence[Key]) -> None:
        def plan(results: Collection[str] = (), also: Collection[Step] = ()) -> ProgramSlice:
            return ProgramSlice(self.program, results, self.world, self.assumptions, also)

        steps = set(self.program.steps())
        if not self._steps_run.keys() >= set(solved):
            results = self.program.results.items()
            used = plan([name for key, name in results if key is None or key in solved])
            self._steps_run = dict.fromkeys(solved, used.steps())
        unused = steps.difference(*(self._steps_run[key] for key in solved))
        if not all(map(only_names_a_value, unused)) and (
            risky := unused & steps_that_may_raise(plan(also=steps))
        ):
            self._run(plan(also=risky))

    def _run(self, plan: ProgramSlice) -> StateDistribution:
        try:
            return StagedGame(StateSlots(plan, self.chance)).distribution()
        except Mistake as mistake:
            # These are also what a stand-in raises when it is asked for more than it can do.
            if isinstance(mistake.__cause__, TypeError | AttributeError):
                self.assumptions.withdraw(*_STAND_INS)
            raise


def _totals_of_roll(budget: Budget, notation: str) -> SumWeights:
    """Solve dice notation as a game of its own, once for each text."""
    found = StepSolver(notation_function(notation), {}, budget).returns([None])
    weights: dict[Any, int] = dict(found.returns)
    return SumWeights(weights, found.total, found.is_exact)


def _draws_pools(program: StepProgram) -> bool:
    if any(isinstance(node, Loop) and node.endless for node in within(program.body)):
        return False
    nodes = (node for step in program.steps() for node in ast.walk(step.statement))
    return any(
        vars(node).get("id") in _POOLS or vars(node).get("attr") == "append" for node in nodes
    )


def _inspects_types(world: World) -> bool:
    """Tell whether the game could notice that a shuffled list is no real list."""
    for node in (each for tree in world.definitions.values() for each in ast.walk(tree)):
        match node:
            case ast.MatchSequence() | ast.MatchClass() | ast.Name("$isinstance" | "$type"):
                return True
            case ast.ExceptHandler(type=caught):
                # It could catch the error that the stand-in raises for what it cannot do.
                kinds = world.scope.get(caught.id) if isinstance(caught, ast.Name) else None
                if kinds not in (IndexError, KeyError, ValueError, ZeroDivisionError):
                    return True
    return False


def _has_condition(plan: ProgramSlice) -> bool:
    nodes = (node for step in plan.steps() for node in ast.walk(step.statement))
    return any(isinstance(node, ast.Attribute) and node.attr == "given" for node in nodes)
