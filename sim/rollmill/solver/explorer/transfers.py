"""What each edge does to the cells that are carried beside the states, and the rewards in that.

After a step, each cell is a constant plus a multiple of each cell before it. A cell's *factor* is
how many times it is added into a metric by the end of the trial. If that is the same on every path,
the metric is a running total, and an edge's reward is each constant times its cell's factor.

With `wins[who] += die` and then `return wins[0] - wins[1]`, the factors are 1 and -1, so an edge's
reward is the die or minus the die. With `pot *= 2`, the factor depends on the path. Such a metric
has no rewards, but `graphs/compounding.py` can still find its mean.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from rollmill.compiler.passes.exits import NO_EXIT
from rollmill.sampling.compiler import kernel
from rollmill.sampling.internals.calls import call_address
from rollmill.solver.budget import Budget
from rollmill.solver.explorer import workspace
from rollmill.solver.explorer.cells import EXACT_PARTS
from rollmill.solver.explorer.interning import WordTable, grown, read_entry
from rollmill.solver.explorer.listing import CompiledStep
from rollmill.solver.explorer.workspace import CELLS, MOST_CELLS, STATE_IN
from rollmill.solver.float_chances import simplest_fraction
from rollmill.solver.graphs.chains import ProvenValue, rational
from rollmill.solver.graphs.components import steps_to
from rollmill.solver.graphs.compounding import counted_mean
from rollmill.solver.graphs.floats import FloatEquations
from rollmill.solver.graphs.graph import END, Array, RewardUnit, StateGraph

_LARGEST_EXACT_FLOAT, _LARGEST_WHOLE = 2**24, 2**52
_ROWS_A_CALL, _MOST_EXACT_TERMS = 200_000, 200_000
# What finding the rewards needs beside the rows and the terms, in bytes for each of those.
_WORKING_BYTES = 30


class NotLinearError(Exception):
    """These locations must be held in the state, if the metrics are to be running totals."""

    def __init__(self, locations: Array | slice = slice(None)) -> None:
        self.locations = locations


class _Probes(NamedTuple):
    # A row for each edge and probe: the edge, the cell from 1 or else 0, and the cell's location.
    rows: Array
    # For each cell that a row leaves other than 0, the row and the cell; and the cell's value.
    terms: Array
    values: Array
    # By state, how many cells it has.
    cells: Array
    # The state, the result and the probe that come next, and how many rows and terms there are.
    progress: Array


class Transfers:
    """The cells of all states, in one series.

    Before each state's own cells comes one that always holds 1, so that a constant is a multiple of
    that. An end has a cell for each metric.
    """

    def __init__(
        self,
        graph: StateGraph,
        states: WordTable,
        step: CompiledStep,
        metrics: int,
        budget: Budget,
    ) -> None:
        self._graph, self._budget = graph, budget
        words = step.words
        found = _probed(graph, states, step.address, words, budget)
        found.cells[graph.mover == END] = metrics
        self._ones = np.cumsum(found.cells + 1) - found.cells - 1
        self._count = len(graph) + int(found.cells.sum())
        self._edge, self._probe, self._location = found.rows.T
        self._row, self._values = found.terms[:, 0], found.values
        self._source = self._ones[graph.sources()][self._edge] + self._probe
        self._targets = self._ones[graph.target][self._edge[self._row]] + 1 + found.terms[:, 1]
        self.is_small = len(self._values) + len(graph.target) <= _MOST_EXACT_TERMS
        self._largest_float = float(words.view(float)[workspace.LARGEST_FLOAT])
        self._may_round = words[workspace.MAY_ROUND] or self._largest_float > _LARGEST_EXACT_FLOAT
        if not np.abs(self._values).max(initial=self._largest_float) < _LARGEST_WHOLE:
            raise NotLinearError

    def mean(self) -> ProvenValue | None:
        """Return the mean of the only metric among counted trials, if it is known.

        Each term is weighted by its edge's chance, and so is the step from one 1 to the next.
        """
        graph = self._graph
        chances, ones = graph.chances(fmpq), self._ones
        multiples = {
            each: rational(simplest_fraction(each)) for each in set(np.abs(self._values).tolist())
        }
        weights = [
            multiples[each] if each > 0 else -multiples[-each] for each in self._values.tolist()
        ]
        terms = (
            self._source[self._row].tolist(),
            self._targets.tolist(),
            chances[self._edge[self._row]] * weights,
        )
        steps = ones[graph.sources()].tolist(), ones[graph.target].tolist(), chances
        finals: dict[int, Fraction] = {}
        for node in np.flatnonzero(graph.mover == END):
            for outcome in (graph.ends[graph.label[node]] or {}).values():
                finals |= {int(ones[node]): Fraction(outcome), int(ones[node]) + 1: Fraction(1)}
        edges = *zip(*terms, strict=True), *zip(*steps, strict=True)
        mean = counted_mean(graph, edges, finals, self._budget)
        if mean and (self._values % 1).any():
            # A float that is scaled again and again is soon rounded.
            return ProvenValue(float(mean.value), mean.error)
        return mean

    def rewards(self, metric: int) -> tuple[Array, RewardUnit]:
        """Return each edge's reward for a metric, which is given by the number of its cell."""
        equations, counted_ends, matters = self._one_way
        at_ends = np.zeros(self._count)
        at_ends[self._ones[counted_ends] + 1 + metric] = 1
        factors = equations.estimate(at_ends)
        if not np.abs(factors).max() < _LARGEST_WHOLE:
            raise NotLinearError
        by_row = np.bincount(self._row, self._values * factors[self._targets], len(self._edge))
        if (differs := matters & (by_row != factors[self._source])).any():
            raise NotLinearError(self._location[differs])
        return self._in_units(by_row[self._probe == 0], factors)

    @cached_property
    def _one_way(self) -> tuple[FloatEquations, Array, Array]:
        """The equations of the factors along one way to an end from each state; the ends at which a
        trial is counted; and by row, whether it probes an edge that may lead to one of those."""
        graph, sources = self._graph, self._graph.sources()
        is_counted = graph.mover == END
        is_counted[is_counted] = np.array([end is not None for end in graph.ends], bool)[
            graph.label[is_counted]
        ]
        steps = steps_to(graph.first, graph.target, np.ones(len(sources)), is_counted)
        nearer = np.flatnonzero(steps[graph.target] == steps[sources] - 1)
        way = np.full(len(graph), -1)
        way[sources[nearer]] = nearer
        is_on_way = ((way[sources[self._edge]] == self._edge) & (self._probe > 0))[self._row]
        first = np.searchsorted(self._source[self._row[is_on_way]], np.arange(self._count + 1))
        terms = self._targets[is_on_way].astype(np.int32), self._values[is_on_way]
        equations = FloatEquations(first, *terms, self._budget, is_stochastic=False)
        matters = (self._probe > 0) & (steps[graph.target] >= 0)[self._edge]
        return equations, is_counted, matters

    def _in_units(self, rewards: Array, factors: Array) -> tuple[Array, RewardUnit]:
        sizes = np.abs(self._values * factors[self._targets])
        is_whole = not (self._values % 1).any() and not (factors % 1).any()
        is_even = not any((each * EXACT_PARTS % 1).any() for each in (self._values, factors))
        largest = float(sizes.max(initial=0))
        is_small = largest < (2**31 if is_whole else _LARGEST_EXACT_FLOAT)
        if is_even and is_small and not self._may_round:
            parts = (rewards * EXACT_PARTS**2).astype(np.int64)
            unit = math.gcd(int(np.gcd.reduce(parts)), EXACT_PARTS**2)
            return parts // unit, RewardUnit(Fraction(unit, EXACT_PARTS**2))
        largest = max(largest, self._largest_float * float(np.abs(factors).max()))
        size = Fraction(2) ** math.frexp(np.abs(rewards).max())[1] / _LARGEST_WHOLE
        return np.rint(rewards / float(size)).astype(np.int64), RewardUnit(size, largest)


def _probed(
    graph: StateGraph, states: WordTable, step: int, words: Array, budget: Budget
) -> _Probes:
    rows, terms, values = np.zeros((0, 3), np.int32), np.zeros((0, 2), np.int32), np.zeros(0)
    cells, progress = np.zeros(len(graph), np.int64), np.zeros(5, np.int64)
    try:
        while progress[0] < len(graph):
            budget.check()
            budget.reserve(_WORKING_BYTES * int(progress[3:].sum()))
            rows = grown(rows, progress[3] + 1, budget)
            terms, values = (
                grown(each, progress[4] + MOST_CELLS, budget) for each in (terms, values)
            )
            found = _Probes(rows, terms, values, cells, progress)
            if not _probe_edges(step, words, words.view(float), states, graph.first, found):
                raise NotLinearError
    finally:
        words[workspace.PROBE] = 0
    return _Probes(
        rows[: progress[3]], terms[: progress[4]], values[: progress[4]], cells, progress
    )


@kernel
def _probe_edges(
    step: int, words: Array, floats: Array, states: WordTable, first: Array, found: _Probes
) -> bool:
    """Go on until an array is full or it is time for a pause. Return False if a step bails out."""
    rows, terms, values, cells, progress = found
    state, result, probe, row, term = progress
    last_row = min(len(rows), row + _ROWS_A_CALL)
    read_entry(states, state, words, STATE_IN)
    while state < len(cells) and row < last_row and term + MOST_CELLS <= len(terms):
        if first[state] + result == first[state + 1]:
            state, result = state + 1, 0
            if state < len(cells):
                read_entry(states, state, words, STATE_IN)
            continue
        words[workspace.RESULT], words[workspace.PROBE] = result, probe
        call_address(step, words)
        if words[workspace.EXIT_TAKEN] != NO_EXIT:
            return False
        rows[row, 0], rows[row, 1] = first[state] + result, probe
        rows[row, 2], cells[state] = words[workspace.PROBED_LOCATION], words[workspace.CELLS_IN]
        for cell in range(words[workspace.CELLS_OUT]):
            if floats[CELLS + cell] != 0:
                terms[term, 0], terms[term, 1], values[term] = row, cell, floats[CELLS + cell]
                term += 1
        row, probe = row + 1, (probe + 1) % (cells[state] + 1)
        result += probe == 0
    progress[0], progress[1], progress[2] = state, result, probe
    progress[3], progress[4] = row, term
    return True
