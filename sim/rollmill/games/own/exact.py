"""An own game's exact answer: choosing an engine, naming the outcomes, and sharing the budget."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from rollmill._errors import ConfigError
from rollmill.games.metrics import number_named
from rollmill.games.own.returns import MOST_OUTCOMES, metric_named, named_outcomes
from rollmill.games.solutions import Distribution, JointDistribution, Probability, Solution
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Exhausted, Mistake, Obstacle, Stopped
from rollmill.solver.solving import StepSolver, WeightedReturns

# An answer that may be off by more than this is not called exact.
_MOST_DROPPED = 1e-13
# A moment survives if a tail of several times the largest outcome would move it less than this.
_MOMENT_ERROR = 1e-12
_BEYOND_LARGEST = 4
# Once a metric is solved, the share of the time that is kept for the lines that it does not need.
_CHECKING_SHARE = 0.2


def solve_function(
    function: Callable[..., Any], arguments: Mapping[str, Any], budget: Budget | None = None
) -> Solution:
    """Return what can be known exactly. Whatever stands in the way is named, and never raised."""
    budget = budget or Budget()
    solver = StepSolver(function, arguments, budget)
    distributions: dict[str, Distribution] = {}
    conditions: list[Probability] = []
    obstacles: list[Obstacle] = []
    try:
        keys = solver.keys()
        for done, key in enumerate(keys):
            try:
                # The metrics that are still waiting keep a share of the time.
                share = 2 / (len(keys) - done + 1) * (1 - _CHECKING_SHARE * bool(distributions))
                with budget.portion(share):
                    outcomes = _NamedOutcomes(solver.returns([key]))
            except (Mistake, Stopped):
                raise
            except Obstacle as obstacle:
                # Its traceback would keep all the states alive.
                obstacles.append(obstacle.with_traceback(None))
                budget.reclaim()
            else:
                distributions |= {name: outcomes.distribution(name) for name in outcomes.metrics}
                conditions += outcomes.condition
        if distributions:
            solver.check_unused_lines()
    except Mistake as mistake:
        return Solution(obstacle=str(mistake), is_mistake=True)
    except Stopped as stop:
        return Solution(obstacle=str(stop), gave_up=True)
    except Obstacle as obstacle:
        return Solution(obstacle=str(obstacle), gave_up=isinstance(obstacle, Exhausted))
    return Solution(
        distributions,
        condition=min(conditions, key=lambda chance: isinstance(chance, float), default=None),
        obstacle=str(obstacles[0]) if obstacles else None,
        gave_up=any(isinstance(each, Exhausted) for each in obstacles),
    )


def solve_function_together(
    function: Callable[..., Any], arguments: Mapping[str, Any], names: Sequence[str], budget: Budget
) -> JointDistribution:
    """Return the joint chances of these metrics, or raise the `Obstacle`."""
    solver = StepSolver(function, arguments, budget)
    keys = solver.keys()
    wanted = [key for key in keys if key is None or metric_named(key) in names]
    outcomes = _NamedOutcomes(solver.returns(wanted))
    solver.check_unused_lines()
    return outcomes.joint(names)


def draws_pools(function: Callable[..., Any], arguments: Mapping[str, Any], budget: Budget) -> bool:
    """Tell whether a game is mostly a matter of large pools of dice or hands of cards."""
    with suppress(Obstacle):
        return StepSolver(function, arguments, budget).draws_pools()
    return False


class _NamedOutcomes:
    """What the solver found, in the names and chances that tables show."""

    def __init__(self, found: WeightedReturns) -> None:
        if len(found.returns) > 4 * MOST_OUTCOMES:
            raise Obstacle("it has too many outcomes")
        try:
            self._rows = [(named_outcomes(value), weight) for value, weight in found.returns]
        except ConfigError as error:
            raise Mistake(f"in some trials the game {error}") from None
        if not self._rows:
            raise Obstacle("no trial is counted")
        self.metrics = list(self._rows[0][0])
        if any(row.keys() != set(self.metrics) for row, _ in self._rows):
            raise Mistake("only some trials return a metric; every trial must return the same ones")
        counted = sum(weight for _, weight in self._rows)
        self._found, self._whole = found, counted + found.missing
        self._dropped = found.missing / self._whole
        if self._dropped > _MOST_DROPPED or (found.is_exact and found.missing):
            raise Obstacle("too much lies in an endless tail")
        self._ratio = Fraction if found.is_exact else int.__truediv__
        self.condition = [self._ratio(counted, found.total)] if found.has_condition else []

    def distribution(self, metric: str) -> Distribution:
        joint = self.joint([metric])
        chances = {outcome: chance for (outcome,), chance in joint.chances.items()}
        return Distribution(chances, joint.dropped, joint.moments)

    def joint(self, metrics: Sequence[str]) -> JointDistribution:
        weights: Counter[tuple[str, ...]] = Counter()
        for row, weight in self._rows:
            weights[tuple(row[metric] for metric in metrics)] += weight
        chances = {key: self._ratio(weight, self._whole) for key, weight in weights.items()}
        moments = min(self._moments(chances, column) for column in range(len(metrics)))
        return JointDistribution(chances, self._dropped, moments)

    def _moments(self, chances: Mapping[tuple[str, ...], Probability], column: int) -> int:
        """Count the moments of one metric that the dropped tail cannot move."""
        if self._found.is_exact:
            return 2
        numbers = ((number_named(key[column]), chance) for key, chance in chances.items())
        sizes = [(abs(float(number)), chance) for number, chance in numbers if number is not None]
        if not sizes:
            return 2
        largest = max(size for size, _ in sizes) or 1
        if self._found.may_explode or largest > 1e100:
            return 0
        for power in (1, 2):
            moment = sum(size**power * chance for size, chance in sizes)
            if self._dropped * (_BEYOND_LARGEST * largest) ** power > _MOMENT_ERROR * moment:
                return power - 1
        return 2
