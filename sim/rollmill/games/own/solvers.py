"""Sharing a cell's budget between the two solvers.

The one that runs in CPython goes first, briefly: it compiles nothing, and knows short cuts for dice
and cards. The explorer then takes the metrics that are left, and CPython has any time after that.
"""

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.limits import Exhausted, Mistake, Obstacle, Stopped
from rollmill.usercode.children import CrashError, run_in_child
from rollmill.usercode.failures import staying_put
from rollmill.usercode.patience import StoppedError

# Of the time that is left at each turn.
_FIRST_SHARE, _EXPLORER_SHARE = 0.15, 0.7
# The explorer draws a pool one die at a time, and so seldom gets further than CPython does.
_FIRST_SHARE_FOR_POOLS = 0.7


def solved_by_either(program: Program, budget: Budget) -> Solution:
    if program.strategies:
        return _explored(program, program.metrics, budget) or Solution()
    solution = first = _in_cpython(program, budget, is_first=True)
    if first.is_mistake or budget.stopped() or not (wanted := _lacking(program, first)):
        return first
    with budget.portion(_EXPLORER_SHARE if first.gave_up else 1):
        found = _explored(program, wanted, budget)
    solution = _joined(program, first, found) if found else first
    # An exact mean is most of what is wanted of a total, and not worth a long wait for the rest.
    is_wanting = set(wanted) - {*solution.distributions, *solution.moments}
    if first.gave_up and is_wanting and not budget.stopped():
        solution = _joined(program, solution, _in_cpython(program, budget))
    return _with_compounded_means(program, solution, budget)


def _with_compounded_means(program: Program, solution: Solution, budget: Budget) -> Solution:
    """Settle whether there is a mean, where a metric's chances are known but it may explode."""
    from rollmill.games.own.explored import compounded

    moments = dict(solution.moments)
    for metric in _lacking(program, solution):
        if metric in solution.distributions and metric not in moments:
            with suppress(Obstacle), budget.portion(_FIRST_SHARE):
                moments |= {metric: found} if (found := compounded(program, metric, budget)) else {}
    return replace(solution, moments=moments)


def joint_by_either(program: Program, names: Sequence[str], budget: Budget) -> JointDistribution:
    """Return the joint chances of these metrics, or raise the `Obstacle`."""
    gave_up = False
    if not program.strategies:
        try:
            return cast(JointDistribution, _in_child(program, budget, names, is_first=True))
        except (Mistake, Stopped):
            raise
        except Obstacle as obstacle:
            gave_up = isinstance(obstacle, Exhausted)
    from rollmill.games.own.explored import explored_together

    if not gave_up:
        return explored_together(program, names, budget)
    with suppress(Obstacle), budget.portion(_EXPLORER_SHARE):
        return explored_together(program, names, budget)
    return cast(JointDistribution, _in_child(program, budget, names, is_first=False))


def _in_cpython(program: Program, budget: Budget, is_first: bool = False) -> Solution:
    try:
        solution: Solution = _in_child(program, budget, None, is_first)
    except Obstacle as obstacle:
        return Solution(obstacle=str(obstacle), gave_up=isinstance(obstacle, Stopped))
    return solution


def _in_child(program: Program, budget: Budget, names: Sequence[str] | None, is_first: bool) -> Any:
    """The user's code runs in a process of its own, which can crash or be stopped harmlessly."""
    given = program, budget.allowance, budget.seconds_left, names, is_first
    try:
        answer, seconds = run_in_child(_work_of_child, *given, stopped=budget.stopped)
    except StoppedError:
        raise Stopped("it was stopped") from None
    except CrashError as crash:
        raise Obstacle(f"the game {crash}") from None
    budget.refund(-seconds)
    if isinstance(answer, Obstacle):
        raise answer
    return answer


def _work_of_child(
    program: Program,
    allowance: Allowance,
    seconds: float,
    names: Sequence[str] | None,
    is_first: bool,
) -> tuple[Solution | JointDistribution | Obstacle, float]:
    """Return the answer or the obstacle, and the seconds that it took."""
    from rollmill.games.own.exact import draws_pools, solve_function, solve_function_together

    copy, budget = Copy(program), Budget(allowance)
    budget.refund(seconds - allowance.seconds)
    game, share = (copy.function, copy.arguments), 1.0
    answer: Solution | JointDistribution | Obstacle
    try:
        if is_first:
            share = _FIRST_SHARE_FOR_POOLS if draws_pools(*game, budget) else _FIRST_SHARE
        with staying_put(), budget.portion(share):
            answer = (
                solve_function_together(*game, names, budget)
                if names
                else solve_function(*game, budget)
            )
    except Obstacle as obstacle:
        answer = obstacle.with_traceback(None)
    used = seconds - budget.seconds_left
    if used > 0.5:
        gc.collect()
    return answer, used


def _explored(program: Program, wanted: Sequence[str], budget: Budget) -> Solution | None:
    """Return None if the game does not compile."""
    from rollmill.games.own.explored import explored
    from rollmill.solver.explorer.listing import UnexplorableError

    try:
        return explored(program, wanted, budget)
    except UnexplorableError:
        return None
    except Obstacle as obstacle:
        gave_up, is_mistake = isinstance(obstacle, Stopped), isinstance(obstacle, Mistake)
        return Solution(obstacle=str(obstacle), gave_up=gave_up, is_mistake=is_mistake)


def _lacking(program: Program, solution: Solution) -> list[str]:
    """Return the metrics that have no answer, or whose endless tail leaves the mean open."""
    known = solution.distributions
    return [name for name in program.metrics if name not in known or not known[name].moments]


def _joined(program: Program, earlier: Solution, later: Solution) -> Solution:
    if later.is_mistake:
        return later
    distributions = dict(later.distributions)
    for metric, found in earlier.distributions.items():
        if found.moments or metric not in distributions:
            distributions[metric] = found
    condition = later.condition if earlier.condition is None else earlier.condition
    joined = Solution(distributions, condition, moments={**earlier.moments, **later.moments})
    if distributions.keys() >= set(program.metrics):
        return joined
    obstacle, gave_up = later.obstacle or earlier.obstacle, earlier.gave_up or later.gave_up
    return replace(joined, obstacle=obstacle, gave_up=gave_up)
