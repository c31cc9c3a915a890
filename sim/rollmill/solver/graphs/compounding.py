"""The mean of a result that is multiplied along the way, which may be infinite.

Such a mean is a sum over all paths through a graph, of the product of the weights on each path. A
weight is a chance times a factor. In the St Petersburg game the pot doubles with chance 1/2, so
there is a loop of weight 1, and the sum has no end.

Paths with a positive product are added up apart from those with a negative one. Each of the two
sums solves m = b + A m, and is finite just when those equations have a positive solution. If both
are infinite nothing follows: a gambler who doubles the stake after each loss always ends 1 ahead.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.chains import AbsorbingChain, ProvenValue, as_fraction, rational
from rollmill.solver.graphs.floats import FloatEquations
from rollmill.solver.graphs.fractions import (
    RationalEquations,
    SingularError,
    TooDearError,
    strong_components,
)
from rollmill.solver.graphs.graph import Array, StateGraph
from rollmill.solver.graphs.sweeps import ROUNDING


def counted_mean(
    graph: StateGraph,
    edges: Iterable[tuple[int, int, Any]],
    finals: Mapping[int, Fraction],
    budget: Budget,
) -> ProvenValue | None:
    """Divide a sum over paths by the chance that a trial is counted. All trials must end."""
    counted = AbsorbingChain(graph, budget).chances([end is not None for end in graph.ends])[True]
    total = sum_over_paths(edges, finals, budget)
    return total.over(counted) if total and math.isfinite(total.value) else total


def sum_over_paths(
    edges: Iterable[tuple[int, int, Any]], finals: Mapping[int, Fraction], budget: Budget
) -> ProvenValue | None:
    """Return the sum from node 0, or None if it is not known.

    An edge is a source, a target and a weight. A path ends with a node's entry in `finals`.

    >>> from flint import fmpq
    >>> sum_over_paths([(0, 0, fmpq(3, 4))], {0: Fraction(-1)}, Budget()).value
    Fraction(-4, 1)
    >>> sum_over_paths([(0, 0, fmpq(1))], {0: Fraction(1)}, Budget()).value
    inf
    """
    # Node 2i is node i reached with a positive product, and node 2i + 1 with a negative one.
    onward: defaultdict[int, dict[int, Any]] = defaultdict(dict)
    for source, target, weight in edges:
        for sign in (0, 1) if weight else ():
            row, column = onward[2 * source + sign], 2 * target + (sign ^ (weight < 0))
            row[column] = row.get(column, 0) + abs(weight)
    reached, number = [0], {0: 0}
    for node in reached:
        for target in onward[node].keys() - number.keys():
            number[target] = len(reached)
            reached.append(target)
    rows = [{number[target]: w for target, w in onward[node].items()} for node in reached]
    ends = [finals.get(node // 2, Fraction(0)) * (-1) ** (node % 2) for node in reached]
    gain, loss = (_positive_sum(rows, [sign * end for end in ends], budget) for sign in (1, -1))
    if not (gain and loss) or gain.value == loss.value == math.inf:
        return None
    total = gain.value - loss.value
    return ProvenValue(total, gain.error + loss.error if math.isfinite(total) else 0.0)


def _positive_sum(
    rows: list[dict[int, Any]], ends: list[Fraction], budget: Budget
) -> ProvenValue | None:
    # A loop from which no positive end is reached adds nothing, however fast it grows.
    gaining: set[int] = set()
    for nodes in strong_components(rows):
        if any(ends[node] > 0 or not gaining.isdisjoint(rows[node]) for node in nodes):
            gaining.update(nodes)
    if not gaining:
        return ProvenValue(Fraction(0))
    rows = [row if node in gaining else {} for node, row in enumerate(rows)]
    constants = [{0: rational(end)} if end > 0 else {} for end in ends]
    try:
        sums = RationalEquations(rows, budget.check).solve(constants)
    except SingularError:
        return ProvenValue(math.inf)
    except TooDearError:
        return _in_floats(rows, np.array(ends, float).clip(0), budget)
    is_finite = all(sums[node].get(0, 0) > 0 for node in gaining)
    return ProvenValue(as_fraction(sums[0][0]) if is_finite else math.inf)


def _in_floats(rows: list[dict[int, Any]], ends: Array, budget: Budget) -> ProvenValue | None:
    """A bound on the error that is above 0 at every node also proves that the sum is finite."""
    first = np.cumsum([0, *map(len, rows)])
    target = np.array([column for row in rows for column in row], np.int32)
    weight = np.array([float(as_fraction(each)) for row in rows for each in row.values()])
    with np.errstate(all="ignore"):
        equations = FloatEquations(first, target, weight, budget, is_stochastic=False)
        value, error = equations.solve(ends, ROUNDING * ends)
    is_proved = (value >= 0).all() and (error > ROUNDING * value).all()
    return ProvenValue(float(value[0]), float(error[0])) if is_proved else None
