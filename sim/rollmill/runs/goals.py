"""How far each entry of a plan is to be played."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from rollmill._errors import ConfigError
from rollmill.config.bounds import check_bounds
from rollmill.config.conditions import Condition
from rollmill.config.model import MOST_TRIALS, Entry, Plan, Question
from rollmill.games.metrics import Metric
from rollmill.games.solutions import Distribution, Solution
from rollmill.games.tallies import Tally
from rollmill.parsing.names import quoted
from rollmill.runs.derived import derived_solution
from rollmill.runs.jobs import Goal
from rollmill.runs.solving import Solver


class PrecisionState(Enum):
    """Where a cell stands with its `precision`."""

    PRECISE = auto()
    TOO_WIDE = auto()
    NOTHING_COUNTED = auto()
    # The watched figure has no known range, so no interval of it can be trusted to stop the cell.
    UNBOUNDED = auto()


PrecisionRule = Callable[[Entry, Solution, Tally, Tally], PrecisionState]
# A condition that so many trials miss ends a cell that only `precision` would end.
_HOPELESS_TRIALS = 2**30


def goal_of(entry: Entry, plan: Plan, progress_of: PrecisionRule, solver: Solver) -> Goal:
    cell, precision = entry.cell.id, entry.precision
    goal = Goal(entry.trials or MOST_TRIALS, derived=plan.derived[cell], metrics=entry.cell.metrics)
    goal.check = partial(check_bounds, entry) if entry.bounds else None
    if precision is None:
        return goal
    endless = not (entry.trials or plan.seconds)
    if endless and precision.relative and (watch := precision.watch) and watch.condition:
        _refuse_if_impossible(watch, entry, solver.solve(cell))

    def is_enough(tally: Tally, earlier: Tally) -> bool | None:
        if entry.watches_a_range and not solver.has_tried(cell):
            return None
        progress = progress_of(entry, solver.solutions.get(cell, Solution()), tally, earlier)
        if endless and progress is PrecisionState.UNBOUNDED:
            return tally.trials >= plan.setups[cell].default_trials
        if endless and progress is PrecisionState.NOTHING_COUNTED:
            return tally.trials >= _HOPELESS_TRIALS
        return progress is PrecisionState.PRECISE

    goal.is_enough = is_enough
    return goal


def _refuse_if_impossible(watch: Question, entry: Entry, solution: Solution) -> None:
    metric = next(each for each in entry.cell.metrics if each.name == watch.metric)
    if watch.derived:
        solution = derived_solution(watch.derived, entry.cell.metrics, solution)
        metric = Metric.yes_no(watch.derived.name)
    exact = solution.distributions.get(metric.name)
    is_impossible = exact and watch.condition and not _can_happen(watch.condition, metric, exact)
    if is_impossible or solution.condition == 0:
        raise ConfigError(
            f"experiment {quoted(entry.experiment)}: watch: {quoted(watch.expression)} "
            "cannot happen, so a relative precision is never reached; watch another outcome"
        )


def _can_happen(condition: Condition, metric: Metric, exact: Distribution) -> bool:
    metric = metric.including(exact.chances)
    pairs = zip(metric.outcomes, metric.numbers, strict=True)
    return bool(exact.dropped) or any(
        name in exact.chances and condition.holds(name, number) for name, number in pairs
    )
