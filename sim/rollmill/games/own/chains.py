"""An own game's exact answer from its state graph, in the names and chances that tables show."""

import math
from collections.abc import Sequence
from fractions import Fraction

from rollmill.games.own.returns import MOST_OUTCOMES
from rollmill.games.solutions import Distribution, JointDistribution, Probability
from rollmill.solver.budget import Budget
from rollmill.solver.graphs.chains import AbsorbingChain, Figure
from rollmill.solver.graphs.graph import StateGraph
from rollmill.solver.graphs.totals import total_chances
from rollmill.solver.limits import Exhausted, Obstacle

# Chances that are less sure than this are left out, and count as dropped.
_MOST_ERROR = 1e-6
_MOST_DROPPED = 1e-13


class GraphAnswers:
    def __init__(self, graph: StateGraph, budget: Budget) -> None:
        if len(graph.ends) > 4 * MOST_OUTCOMES:
            raise Obstacle("it has too many outcomes")
        self._graph, self._budget = graph, budget
        self._chain = AbsorbingChain(graph, budget)
        counted = self._chain.chances([end is not None for end in graph.ends]).get(True)
        if counted is None or counted.value <= 2 * counted.error:
            raise Obstacle("no trial is counted")
        self._counted = counted

    @property
    def condition(self) -> Probability:
        return self._counted.value

    def distribution(self, metric: str) -> Distribution:
        if metric in self._graph.rewards:
            return self._of_total(metric)
        chances, dropped, error = self._chances([metric])
        return Distribution({key[0]: p for key, p in chances.items()}, dropped, error=error)

    def joint(self, metrics: Sequence[str]) -> JointDistribution:
        """None of the metrics may be a running total. The chances are rounded down."""
        chances, dropped, error = self._chances(metrics)
        if error:
            chances = {key: chance * (1 - error) for key, chance in chances.items()}
        return JointDistribution(chances, dropped + 2 * error)

    def _chances(
        self, metrics: Sequence[str]
    ) -> tuple[dict[tuple[str, ...], Probability], float, float]:
        groups = [end and tuple(map(end.get, metrics)) for end in self._graph.ends]
        found = self._chain.chances(groups)
        chances, dropped, error = {}, 0.0, 0.0
        for key in filter(None, found):
            chance = found[key].over(self._counted)
            if chance.error < _MOST_ERROR * chance.value:
                chances[key], error = chance.value, max(error, chance.relative)
            else:
                dropped += float(abs(chance.value)) + chance.error
        if dropped > _MOST_DROPPED:
            raise Obstacle("floats cannot give a sure answer")
        return chances, dropped, error

    def _of_total(self, metric: str) -> Distribution:
        finals = [int(end[metric]) if end else None for end in self._graph.ends]
        as_fractions = [None if final is None else Fraction(final) for final in finals]
        mean, square = self._chain.moments(as_fractions, {metric: 1})
        variance = Figure(
            max(square.value - mean.value**2, 0), square.error + 3 * abs(mean.value) * mean.error
        )
        spread = float(mean.value), math.sqrt(variance.value + variance.error)
        try:
            with self._budget.portion(0.5):
                found = total_chances(self._chain, metric, finals, spread, self._budget)
        except Exhausted:
            found = None
        chances, dropped, error = dict[str, Probability](), 1.0, 0.0
        if found and len(found.chances) <= MOST_OUTCOMES:
            chances = {str(total): p / self.condition for total, p in sorted(found.chances.items())}
            dropped = float(found.dropped / self.condition)
            error = found.error + 2 * self._counted.relative
        return Distribution(
            chances,
            dropped,
            moments=0,
            error=error,
            mean=mean.value,
            mean_error=mean.error,
            variance=variance.value if variance.error <= 1e-9 * variance.value else None,
        )
