"""The mean of a result that is multiplied along the way, which may be infinite.

Let each edge multiply the result by a factor above 0. The mean from each node then solves
m = b + A m, where A holds chances times factors. It is finite just when those equations have a
positive solution. In the St Petersburg game the pot doubles with chance 1/2, and m = 1 + m has
none.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.fractions import RationalEquations, SingularError, TooDearError
from rollmill.solver.graphs.graph import END, Array, StateGraph


def compounded_mean(
    graph: StateGraph, factors: Array, finals: Sequence[Fraction], budget: Budget
) -> Fraction | float | None:
    """Return None if fractions are too dear. The finals are above 0, and every trial ends."""
    rows: list[dict[int, Any]] = [{} for _ in range(len(graph))]
    sources = np.repeat(np.arange(len(graph)), graph.degree).tolist()
    weights = graph.chances(fmpq) * factors.astype(object)
    for source, target, weight in zip(sources, graph.target.tolist(), weights, strict=True):
        rows[source][target] = rows[source].get(target, 0) + weight
    constants = [
        {0: fmpq(*finals[label].as_integer_ratio())} if mover == END else {}
        for mover, label in zip(graph.mover, graph.label, strict=True)
    ]
    try:
        means = [each.get(0, 0) for each in RationalEquations(rows, budget.check).solve(constants)]
    except SingularError:
        return math.inf
    except TooDearError:
        return None
    return Fraction(int(means[0].p), int(means[0].q)) if min(means) > 0 else math.inf
