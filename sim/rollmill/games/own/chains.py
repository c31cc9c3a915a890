"""An own game's exact answer from its state graph, in the names and chances that tables show."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from rollmill.games.metrics import outcome_name
from rollmill.games.own.returns import MOST_OUTCOMES
from rollmill.games.solutions import Distribution, JointDistribution, Moments, Probability
from rollmill.solver.budget import Budget
from rollmill.solver.graphs.chains import AbsorbingChain, ProvenValue
from rollmill.solver.graphs.graph import RewardUnit, StateGraph
from rollmill.solver.graphs.totals import total_chances
from rollmill.solver.limits import Exhausted, Obstacle

Key = TypeVar("Key")

# A float that is proved to be within this share of the truth is right in every digit that is shown.
_SURE = 1e-10
# With more than this in doubt, chances are not called exact.
_MOST_DOUBT = 1e-7
# The allowance for a game's own rounding of a float total: that of 32 additions at each step.
_ROUNDING_A_STEP = 2.0**-48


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
        self.condition: Probability = sure_digits(counted).value

    def about(self, metric: str) -> tuple[Distribution | None, Moments | None]:
        """A running total has moments, even where it has too many values to list."""
        if metric in self._graph.rewards:
            return self._about_total(metric)
        joint = self.joint([metric])
        return Distribution({key[0]: p for key, p in joint.chances.items()}, joint.dropped), None

    def may_list_in_states(self, metric: str) -> bool:
        """Tell whether a total that was carried beside the states may have few enough values."""
        if metric not in self._graph.units:
            return False
        graph, component = self._graph, self._chain.floats.components.of
        on_cycles = component[graph.sources()] == component[graph.target]
        return not graph.rewards[metric][on_cycles].any()

    def joint(self, metrics: Sequence[str]) -> JointDistribution:
        """None of the metrics may be a running total."""
        groups = [end and tuple(end[metric] for metric in metrics) for end in self._graph.ends]
        found = self._chain.chances(groups)
        return JointDistribution(*self._given({key: found[key] for key in found if key}, 0))

    def _given(
        self, found: Mapping[Key, ProvenValue], dropped: float
    ) -> tuple[dict[Key, Probability], float]:
        """Return chances among counted trials. One that is less than sure gives its lower bound."""
        chances, dropped = {}, float(dropped / self._counted.value)
        for key, unconditional in found.items():
            value, error = unconditional.over(self._counted)
            if error > _SURE * value:
                value, dropped = value - error, dropped + 2 * error
            if value > 0:
                chances[key] = value
        if dropped > _MOST_DOUBT:
            raise Obstacle("floats cannot give a sure answer")
        return chances, dropped

    def _about_total(self, metric: str) -> tuple[Distribution | None, Moments]:
        """The chain works in the unit of the rewards."""
        size, largest_rounded = self._graph.units.get(metric, RewardUnit())
        finals = [Fraction(end[metric]) / size if end else None for end in self._graph.ends]
        mean, square = self._chain.moments(finals, {metric: 1})
        if largest_rounded:
            typical = math.sqrt(square.value) + largest_rounded / size
            drift = _ROUNDING_A_STEP * self._chain.mean_steps() * typical
            mean = ProvenValue(float(mean.value), mean.error + drift)
            square = ProvenValue(float(square.value), square.error + 2 * drift * typical)
        doubt = square.error + 3 * abs(float(mean.value)) * mean.error
        variance = ProvenValue(max(square.value - mean.value**2, 0), float(doubt))
        is_sure = variance.error <= 100 * _SURE * variance.value
        scaled = ProvenValue(mean.value * size, mean.error * size)
        moments = Moments(*sure_digits(scaled), variance.value * size**2 if is_sure else None)
        if largest_rounded or any(final and final.denominator > 1 for final in finals):
            return None, moments
        wholes = [None if final is None else int(final) for final in finals]
        spread = float(mean.value), math.sqrt(variance.value + variance.error)
        try:
            with self._budget.portion(0.5):
                found = total_chances(self._chain, metric, wholes, spread, self._budget)
        except Exhausted:
            found = None
        if not found or len(found.chances) > MOST_OUTCOMES or found.dropped > 1e-13:
            return None, moments
        listed = sorted(found.chances.items())
        proven = {_name_of(total * size): ProvenValue(p, found.error * p) for total, p in listed}
        # In a finite chain the tail falls off geometrically, so the moments survive the cut.
        return Distribution(*self._given(proven, found.dropped)), moments


def _name_of(total: Fraction) -> str:
    return outcome_name(float(total) if total.denominator > 1 else total)


def sure_digits(found: ProvenValue) -> ProvenValue:
    """Round a float whose error would show in the digits that are printed."""
    if found.error <= _SURE * abs(float(found.value)):
        return found
    places = -math.ceil(math.log10(2 * found.error))
    return ProvenValue(round(float(found.value), places) + 0.0, 10.0**-places)
