"""Sparse linear equations in floats, with a proved bound on the error of each unknown.

The equations are x = b + A x, where A has no negative entry and its powers tend to 0, as in an
absorbing Markov chain. Each strongly connected component is solved by Gauss-Seidel sweeps or, if
those are slow to settle, by elimination.

A small change between two sweeps proves nothing: a gambler far from both ends barely moves. So the
error is bounded afterwards, whatever found x. With r = b + A x - x, any vector e that satisfies
e >= |r| + A e is at least the error, and that inequality is checked with allowance for rounding.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rollmill.solver.budget import Budget
from rollmill.solver.graphs import sweeps
from rollmill.solver.graphs.components import components
from rollmill.solver.graphs.graph import Array
from rollmill.solver.limits import Obstacle

NO_REWARDS, _NO_MOVERS = np.zeros(0), np.zeros(0, np.int8)
_MOST_SWEEPS = 150
# Relative changes at which sweeps end: for a solution, and for a correction or a bound.
_FINE, _ROUGH = 1e-14, 1e-3
_MOST_ELIMINATION_STEPS = 4e9
_TOO_SLOW = "its trials last too long for floats to give a sure answer"


class Bounded(NamedTuple):
    """Values, each within its error of the truth."""

    value: Array
    error: Array


class FloatEquations:
    def __init__(
        self, first: Array, target: Array, weight: Array, budget: Budget, is_stochastic: bool = True
    ) -> None:
        """`is_stochastic` says that the true weights add up to 1 in each row that has any."""
        self._matrix = first, target, weight
        self._budget, self._is_stochastic = budget, is_stochastic
        self.components = components(first, target, weight)
        self._direct: dict[int, Callable[[Array, Array], None]] = {}

    @property
    def has_trap(self) -> bool:
        """Whether a chain with these weights can go on for ever, and so cannot be solved."""
        return bool(self.components.is_trap.any())

    def estimate(
        self, constant: Array, guess: Array | None = None, tolerance: float = _FINE
    ) -> Array:
        """Return x, with no bound on its error."""
        value = np.zeros(len(constant)) if guess is None else guess.copy()
        order, starts = self.components[:2]
        progress, change = np.zeros(3, np.int64), np.empty(len(order))
        # Sweeps that were slow once would seem to have settled at a rough tolerance.
        pauses = [len(starts) - 1, *sorted(self._direct, reverse=True)]
        while (component := int(progress[sweeps.COMPONENT])) < len(starts) - 1:
            self._budget.check()
            if component == pauses[-1] or progress[sweeps.IS_STALLED]:
                if component == pauses[-1]:
                    pauses.pop()
                else:
                    nodes = order[starts[component] : starts[component + 1]]
                    self._direct[component] = self._direct_solver(nodes)
                self._direct[component](constant, value)
                progress[:] = component + 1, 0, 0
                continue
            sweeps.sweep(
                *self._matrix,
                NO_REWARDS,
                _NO_MOVERS,
                constant,
                order,
                starts[: pauses[-1] + 1],
                tolerance,
                _MOST_SWEEPS,
                value,
                change,
                progress,
            )
        return value

    def solve(
        self, constant: Array, doubt: Array | float = 0.0, guess: Array | None = None
    ) -> Bounded:
        """Return x and its error. `doubt` bounds the error of the constants."""
        value, slack = self.estimate(constant, guess), np.zeros(len(constant)) + doubt
        residual = self._residual(constant, value, slack)
        if self._direct:
            # A chain that runs long magnifies the residual, so it gets a step of iterative
            # refinement. The correction is kept apart until its own residual has been taken.
            correction = self.estimate(residual, tolerance=_ROUGH)
            residual = self._residual(residual, correction, slack)
            value += correction
        else:
            slack += sweeps.ROUNDING / 64 * np.abs(value)
        slack += np.abs(residual, out=residual) + sweeps.TINY
        del residual
        error = self._ceiling(slack)
        error += sweeps.ROUNDING * np.abs(value)
        return Bounded(value, error)

    def _ceiling(self, constant: Array) -> Array:
        """Return a vector that is proved to be at least x, for constants above 0."""
        bound, slack = np.zeros(len(constant)), np.empty(len(constant))
        # A node whose constant is tiny beside its bound needs room for the bound's own error. The
        # longer a chain runs, the less room it can afford.
        for room in (1e-14, 1e-14, 1e-13, 1e-10) if self._direct else (1e-4, 1e-5, 1e-9, 1e-13):
            # In place, since fresh memory costs as much as the arithmetic.
            np.multiply(bound, room / 2, out=slack)
            slack += constant
            slack *= 2
            bound = self.estimate(slack, bound, tolerance=room / 8)
            slack[:] = 0
            slack += self._residual(constant, bound, slack)
            if (slack <= 0).all():
                return bound
        raise Obstacle(_TOO_SLOW)

    def _residual(self, constant: Array, value: Array, slack: Array) -> Array:
        residual = np.empty(len(value))
        sweeps.residuals(*self._matrix, constant, value, self._is_stochastic, residual, slack)
        return residual

    def _direct_solver(self, nodes: Array) -> Callable[[Array, Array], None]:
        """Return a function that sets one component's values, given those that it leads to."""
        from scipy import sparse
        from scipy.sparse import csgraph, linalg

        first, target, weight = self._matrix
        degree = first[nodes + 1] - first[nodes]
        starts = np.concatenate([[0], np.cumsum(degree)])
        edges = np.repeat(first[nodes] - starts[:-1], degree) + np.arange(starts[-1])
        reached, columns = np.unique(np.concatenate([nodes, target[edges]]), return_inverse=True)
        shape = len(nodes), len(reached)
        rows = sparse.csr_array((weight[edges], columns[len(nodes) :], starts), shape)
        system = sparse.eye_array(len(nodes), format="csr") - rows[:, columns[: len(nodes)]]
        # Elimination in this order fills in no more than each row's distance from the diagonal.
        band = csgraph.reverse_cuthill_mckee(sparse.csr_matrix(system))
        system = system[band][:, band]
        pattern = sparse.csr_array(abs(system) + abs(system.T) + sparse.eye_array(len(nodes)))
        width = np.arange(len(nodes)) - np.minimum.reduceat(pattern.indices, pattern.indptr[:-1])
        factors = None
        if np.square(width, dtype=float).sum() <= _MOST_ELIMINATION_STEPS:
            self._budget.reserve(24 * int(width.sum()))
            try:
                factors = linalg.splu(system.tocsc(), "NATURAL", diag_pivot_thresh=0)
            except RuntimeError:
                raise Obstacle(_TOO_SLOW) from None

        def solve(constant: Array, value: Array) -> None:
            value[nodes] = 0
            right = (constant[nodes] + rows @ value[reached])[band]
            if factors is not None:
                value[nodes[band]] = factors.solve(right)
            elif scale := np.abs(right).max():
                found, _ = linalg.lgmres(
                    system, right / scale, rtol=1e-11, callback=lambda _: self._budget.check()
                )
                value[nodes[band]] = found * scale

        return solve
