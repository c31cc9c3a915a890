"""Absorbing Markov chains: the chance of each end, and the mean and variance of a running total.

It applies to a state graph with no decisions. Answers are fractions where those are affordable, and
otherwise floats with a proved error.

A total's moments need no state for the total. If m[i] is the mean of what is still to be added at
node i, then m[i] is the average over its edges of the reward plus m at the target: one more system
of equations with the same matrix. Throwing until a six, with 1 on each edge, m = 1 + 5/6 m = 6.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import fmpq

from rollmill.solver.budget import Budget
from rollmill.solver.graphs.components import reversed_edges
from rollmill.solver.graphs.floats import Bounded, FloatEquations
from rollmill.solver.graphs.fractions import RationalEquations, TooDearError
from rollmill.solver.graphs.graph import END, Array, StateGraph, by_node
from rollmill.solver.graphs.sweeps import ROUNDING
from rollmill.solver.limits import Obstacle

Result = TypeVar("Result")
NEVER_ENDS = "a trial may never end"
_MOST_EXACT_EDGES = 100_000
# With more ends than this, one solve forwards from the start is cheaper than one back from each.
_MOST_BACKWARD = 3
# The last chance is taken as what the others leave, if that is within this share of itself.
_ACCURATE = 1e-11


class ProvenValue(NamedTuple):
    """A fraction, or a float that is proved to be within `error` of the truth."""

    value: Fraction | float
    error: float = 0.0

    def over(self, divisor: "ProvenValue") -> "ProvenValue":
        """Divide by a figure that is well above 0."""
        if isinstance(self.value, Fraction) and isinstance(divisor.value, Fraction):
            return ProvenValue(self.value / divisor.value)
        value = float(self.value / divisor.value)
        error = (self.error + abs(value) * divisor.error) / (divisor.value - divisor.error)
        return ProvenValue(value, error + ROUNDING * abs(value))


class AbsorbingChain:
    def __init__(self, graph: StateGraph, budget: Budget) -> None:
        self.graph, self._budget = graph, budget
        self._end_nodes = np.flatnonzero(graph.mover == END)
        self.weight = graph.chances()
        self.floats = FloatEquations(graph.first, graph.target, self.weight, budget)
        if self.floats.has_trap:
            raise Obstacle(NEVER_ENDS)
        self._wants_fractions = len(graph.target) <= _MOST_EXACT_EDGES

    def chances(self, groups: Sequence[Any]) -> dict[Any, ProvenValue]:
        """Return the chance of ending in each group of ends. `groups` names one for each end."""
        by_group: dict[Any, list[int]] = {}
        for node, label in zip(self._end_nodes, self.graph.label[self._end_nodes], strict=True):
            by_group.setdefault(groups[label], []).append(int(node))
        if len(by_group) == 1:
            return dict.fromkeys(by_group, ProvenValue(Fraction(1)))
        exact = self._in_fractions(lambda: self._exact_chances(by_group))
        if exact:
            return exact
        if len(by_group) <= _MOST_BACKWARD:
            *others, last = by_group
            found = {group: self._backward(by_group[group]) for group in others}
            rest, error = 1 - sum(each.value for each in found.values()), ROUNDING
            error += sum(each.error for each in found.values())
            is_accurate = error < _ACCURATE * rest
            found[last] = (
                ProvenValue(rest, error) if is_accurate else self._backward(by_group[last])
            )
            return found
        turned = reversed_edges(self.graph.first, self.graph.target, self.weight)
        start = np.zeros(len(self.graph))
        start[0] = 1
        visits, doubt = FloatEquations(*turned, self._budget, is_stochastic=False).solve(start)
        return {
            group: ProvenValue(math.fsum(visits[nodes]), math.fsum(doubt[nodes]))
            for group, nodes in by_group.items()
        }

    def moments(
        self, finals: Sequence[Fraction | None], factors: Mapping[str, int], count: int = 2
    ) -> list[ProvenValue]:
        """Return the mean of a value, and for `count` 2 that of its square, among counted trials.

        The value is the entry in `finals` for the trial's end, plus each metric's rewards times its
        factor. A final of None leaves the trial out.
        """
        gain = sum(
            factor * self.graph.rewards[name].astype(int) for name, factor in factors.items()
        )
        gain = np.broadcast_to(gain, self.graph.target.shape)
        finals = [finals[label] for label in self.graph.label[self._end_nodes]]
        sums = self._in_fractions(lambda: self._exact_sums(finals, gain, count))
        counted, *others = sums or self._float_sums(finals, gain, count)
        if counted.value <= counted.error:
            raise Obstacle("no trial is counted")
        return [each.over(counted) for each in others]

    def mean_steps(self) -> float:
        """Estimate how many edges a trial takes."""
        return float(self.floats.estimate((self.graph.mover != END).astype(float))[0])

    def _in_fractions(self, work: Callable[[], Result]) -> Result | None:
        try:
            return work() if self._wants_fractions else None
        except TooDearError:
            self._wants_fractions = False
            return None

    def _exact_equations(self, forwards: bool = False) -> tuple[RationalEquations, Array]:
        graph = self.graph
        weight = graph.chances(fmpq)
        rows: list[dict[int, Any]] = [{} for _ in range(len(graph))]
        ends = graph.sources().tolist(), graph.target.tolist()
        for row, column, chance in zip(*(ends[::-1] if forwards else ends), weight, strict=True):
            rows[row][column] = rows[row].get(column, 0) + chance
        return RationalEquations(rows, self._budget.check), weight

    def _exact_chances(self, by_group: Mapping[Any, list[int]]) -> dict[Any, ProvenValue]:
        constants: list[dict[Any, Any]] = [{} for _ in range(len(self.graph))]
        if len(by_group) > _MOST_BACKWARD:
            constants[0] = {0: 1}
            visits = self._exact_equations(forwards=True)[0].solve(constants)
            chances = {group: sum(visits[at][0] for at in ends) for group, ends in by_group.items()}
        else:
            for group, nodes in by_group.items():
                for node in nodes:
                    constants[node] = {group: 1}
            chances = self._exact_equations()[0].solve(constants)[0]
        return {group: ProvenValue(as_fraction(chance)) for group, chance in chances.items()}

    def _backward(self, ends: list[int]) -> ProvenValue:
        constant = np.zeros(len(self.graph))
        constant[ends] = 1
        return _at_start(self.floats.solve(constant))

    def _exact_sums(
        self, finals: list[Fraction | None], gain: Array, count: int
    ) -> list[ProvenValue]:
        """Return the mean of each power of the value, from 0 up, with 0 for uncounted trials."""
        equations, weight = self._exact_equations()
        edges = np.flatnonzero(gain)
        sources = (np.searchsorted(self.graph.first, edges, "right") - 1).tolist()
        targets = self.graph.target[edges].tolist()
        rewarded = list(zip(sources, targets, weight[edges], gain[edges].tolist(), strict=True))
        powers: list[list[Any]] = []
        for power in range(count + 1):
            if power == 0 and None not in finals:
                powers.append([fmpq(1)] * len(self.graph))
                continue
            constants = [fmpq(0)] * len(self.graph)
            for node, final in zip(self._end_nodes, finals, strict=True):
                constants[node] = rational(Fraction(0) if final is None else final**power)
            for lower, later in enumerate(powers):
                ways = math.comb(power, lower)
                for source, target, chance, reward in rewarded:
                    constants[source] += chance * (ways * reward ** (power - lower)) * later[target]
            try:
                solved = equations.solve([{0: each} if each else {} for each in constants])
            except TooDearError:
                # A mean is still worth having as a fraction when its variance is not.
                if power < 2:
                    raise
                last = self._float_sums(finals, gain, count)[power:]
                return [ProvenValue(as_fraction(each[0])) for each in powers] + last
            powers.append([each.get(0, fmpq(0)) for each in solved])
        return [ProvenValue(as_fraction(each[0])) for each in powers]

    def _float_sums(
        self, finals: list[Fraction | None], gain: Array, count: int
    ) -> list[ProvenValue]:
        graph = self.graph
        powers: list[Bounded] = []
        for power in range(count + 1):
            if power == 0 and None not in finals:
                powers.append(Bounded(*(np.broadcast_to(x, len(graph)) for x in (1.0, 0.0))))
                continue
            constant = np.zeros(len(graph))
            constant[self._end_nodes] = [0 if each is None else each**power for each in finals]
            doubt = ROUNDING * np.abs(constant)
            for lower, later in enumerate(powers if gain.any() else ()):
                share = (
                    self.weight * math.comb(power, lower) * gain.astype(float) ** (power - lower)
                )
                constant += by_node(np.add, graph.first, share * later.value[graph.target])
                size = by_node(np.add, graph.first, np.abs(share * later.value[graph.target]))
                doubt += by_node(np.add, graph.first, np.abs(share) * 2 * later.error[graph.target])
                doubt += ROUNDING * (1 + graph.degree / 8) * size
            powers.append(self.floats.solve(constant, doubt))
        return list(map(_at_start, powers))


def rational(fraction: Fraction) -> Any:
    return fmpq(fraction.numerator, fraction.denominator)


def as_fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _at_start(solved: Bounded) -> ProvenValue:
    return ProvenValue(float(solved.value[0]), float(solved.error[0]))
