"""Exact chances of a Python function's results, by following all its states and merging equal ones.

`reading` turns the function into steps, `planning` works out what one metric needs of each, and
`running` lets Python run each step for every result of its draws. Short cuts are taken on trust
and checked as they go: one that fails is withdrawn, and the metric starts again.
"""

from rollmill.solver.limits import TOO_SLOW
from rollmill.solver.solving import solve

__all__ = ["TOO_SLOW", "solve"]
