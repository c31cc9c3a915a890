"""Sharing a cell's budget between the two solvers.

The one that runs in CPython goes first, briefly: it compiles nothing, and knows short cuts for dice
and cards. The explorer then takes the metrics that are left, and CPython has any time after that.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Exhausted, Mistake, Obstacle, Stopped
from rollmill.usercode.failures import staying_put

# Of the time that is left at each turn.
_FIRST_SHARE, _EXPLORER_SHARE = 0.15, 0.7


def solved_by_either(program: Program, budget: Budget) -> Solution:
    if program.strategies:
        return _explored(program, program.metrics, budget) or Solution()
    with budget.portion(_FIRST_SHARE):
        solution = first = _in_cpython(program, budget)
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
            with budget.portion(_FIRST_SHARE):
                return _together_in_cpython(program, names, budget)
        except (Mistake, Stopped):
            raise
        except Obstacle as obstacle:
            gave_up = isinstance(obstacle, Exhausted)
    from rollmill.games.own.explored import explored_together

    if not gave_up:
        return explored_together(program, names, budget)
    with suppress(Obstacle), budget.portion(_EXPLORER_SHARE):
        return explored_together(program, names, budget)
    return _together_in_cpython(program, names, budget)


def _in_cpython(program: Program, budget: Budget) -> Solution:
    from rollmill.games.own.exact import solve_function

    copy = Copy(program)
    with staying_put():
        return solve_function(copy.function, copy.arguments, budget)


def _together_in_cpython(
    program: Program, names: Sequence[str], budget: Budget
) -> JointDistribution:
    from rollmill.games.own.exact import solve_function_together

    copy = Copy(program)
    with staying_put():
        return solve_function_together(copy.function, copy.arguments, names, budget)


def _explored(program: Program, wanted: Sequence[str], budget: Budget) -> Solution | None:
    """Return None if the game does not compile."""
    from rollmill.games.own.explored import explored
    from rollmill.solver.explorer.exploring import UnexplorableError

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
