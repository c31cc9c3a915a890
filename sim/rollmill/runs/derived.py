"""The counts and the exact chances of derived metrics, from those of the metrics that they read."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.config.derived import Derived, ValueOf, growth_of
from rollmill.config.evaluation import FAULTS, evaluate
from rollmill.games.metrics import Metric, number_named, outcome_name
from rollmill.games.model import Coded, Setup
from rollmill.games.pairs import PairSums
from rollmill.games.solutions import Distribution, JointDistribution, Probability, Solution
from rollmill.games.tallies import Counts, Tally
from rollmill.games.together import Group, JointCounts, play_together
from rollmill.sampling.streams import Stream

# Chances that may fall short by more than this, given the condition, are not called exact.
_MOST_DROPPED = 1e-9
# A moment survives a cut tail if one of several times the largest value would move it less.
_MOMENT_ERROR, _BEYOND_LARGEST = 1e-10, 4
_MOST_PAIRS = 100_000


def play_derived(setup: Setup, wanted: Collection[Derived], stream: Stream, trials: int) -> Tally:
    """Play as `setup.play` does, and count these derived metrics in the same trials."""
    if not wanted:
        return setup.play(stream, trials)
    counts, joint = play_together(setup, stream, trials, {_group(each) for each in wanted})
    derived = {
        each.name: _count(each, setup.metrics, trials, joint[_group(each)]) for each in wanted
    }
    return replace(counts, derived=derived)


def derived_counts(derived: Derived, metrics: Sequence[Metric], tally: Tally) -> Counts | None:
    """Return what a tally tells of a derived metric, or None if trials must be played for it."""
    if not isinstance(tally, Counts):
        return None
    name, *others = derived.metrics
    if others or name in tally.histograms:
        return tally.derived.get(derived.name)
    hits = tally.seen(name)
    column = Coded(np.arange(len(hits)), list(hits))
    joint = JointCounts({name: column}, np.array(list(hits.values()), np.int64))
    return _count(derived, metrics, tally.trials, [joint] if hits else [])


def with_derived(
    tally: Tally, wanted: Iterable[Derived], metrics: Sequence[Metric]
) -> Tally | None:
    """Return a tally with all these derived metrics, or None if it must be played again."""
    if not tally.trials or not isinstance(tally, Counts):
        return tally
    missing = {
        each.name: derived_counts(each, metrics, tally)
        for each in wanted
        if each.name not in tally.derived
    }
    found = {name: counts for name, counts in missing.items() if counts}
    if len(found) < len(missing):
        return None
    return replace(tally, derived={**tally.derived, **found}) if found else tally


def solve_derived(setup: Setup, wanted: Iterable[Derived], solution: Solution) -> Solution:
    """Add the exact chances of those derived metrics that read several metrics."""
    joints: dict[Group, JointDistribution | None] = {}
    solved = dict(solution.derived)
    for derived in wanted:
        group = _group(derived)
        if len(group) == 1 or derived.name in solved or not setup.allowance.seconds:
            continue
        if group not in joints:
            # Metrics that are out of reach one by one are out of reach together.
            in_reach = solution.distributions.keys() >= set(group)
            joints[group] = setup.solve_together(group) if in_reach else None
        joint = joints[group]
        solved[derived.name] = (
            _solve(derived, setup.metrics, group, joint)
            if joint
            else Solution(obstacle="its metrics can be solved only separately, not together")
        )
    return replace(solution, derived=solved)


def derived_solution(derived: Derived, metrics: Sequence[Metric], solution: Solution) -> Solution:
    """Return a derived metric's chances, under its name, and the chance of its `given`."""
    name, *others = derived.metrics
    if others or (alone := solution.distributions.get(name)) is None:
        return solution.derived.get(derived.name, Solution())
    chances: dict[Group, Probability] = {(each,): p for each, p in alone.chances.items()}
    return _solve(
        derived, metrics, (name,), JointDistribution(chances, alone.dropped, alone.moments)
    )


def _group(derived: Derived) -> Group:
    return tuple(sorted(derived.metrics))


def _count(
    derived: Derived, metrics: Sequence[Metric], trials: int, parts: Iterable[JointCounts]
) -> Counts:
    hits: Counter[str] = Counter()
    floats: list[NDArray[np.float64]] = []
    pairs: list[NDArray[np.float64]] = []
    counted = 0
    for columns, all_repeats in parts:
        for rows, values, fault in evaluate(derived, metrics, columns):
            repeats = all_repeats[rows]
            counted += int(repeats.sum())
            if fault:
                hits[fault] += int(repeats.sum())
            elif derived.paired:
                pairs.append(np.array([*values, repeats], float))
            elif derived.is_yes_no:
                yes = int(repeats @ values[0])
                hits.update(yes=yes, no=int(repeats.sum()) - yes)
            elif values[0].dtype == float and repeats.max() == 1:
                floats.append(values[0])
            else:
                hits.update(_by_name(values[0], repeats))
    counts = Counts.of(
        trials,
        counted,
        {derived.name: dict(+hits)} if +hits else {},
        {derived.name: np.concatenate(floats)} if floats else {},
    )
    if not pairs:
        return counts
    x, y, repeats = np.concatenate(pairs, axis=1)
    return replace(counts, pairs=PairSums.of([x, y], repeats.astype(np.int64)))


def _by_name(values: NDArray[Any], weights: NDArray[Any]) -> dict[str, Any]:
    sums: defaultdict[Any, Any] = defaultdict(int)
    for value, weight in zip(values.tolist(), weights.tolist(), strict=True):
        sums[value] += weight
    return {outcome_name(value): weight for value, weight in sums.items()}


def _solve(
    derived: Derived, metrics: Sequence[Metric], group: Sequence[str], joint: JointDistribution
) -> Solution:
    listed, dropped = dict(joint.chances), joint.dropped
    for metric in metrics:
        # The last outcome of such a metric is no single number, so it is treated as a cut tail.
        if metric.open_ended and ValueOf(metric.name) in derived.terms:
            place = group.index(metric.name)
            tail = [row for row in listed if row[place] == metric.outcomes[-1]]
            dropped += math.fsum(listed.pop(row) for row in tail)
    columns = {}
    for name, outcomes in zip(group, zip(*listed, strict=True), strict=True):
        places: dict[str, int] = {}
        codes = [places.setdefault(outcome, len(places)) for outcome in outcomes]
        columns[name] = Coded(np.array(codes), list(places))
    weights = np.array(list(listed.values()), object)
    chances: defaultdict[str, Any] = defaultdict(int)
    for rows, values, fault in evaluate(derived, metrics, columns):
        if fault:
            chances[fault] += weights[rows].sum()
            continue
        numbers = [
            each.astype(int) if derived.paired and each.dtype == bool else each for each in values
        ]
        names = (map(outcome_name, each.tolist()) for each in numbers)
        for *pair, weight in zip(*names, weights[rows], strict=True):
            chances[" ".join(pair)] += weight
    met: Probability = sum(chances.values(), Fraction(0))
    if not met and not dropped:
        return Solution(condition=met)
    if derived.given:
        whole = met + dropped if dropped else met
        chances.update({name: chance / whole for name, chance in chances.items()})
        dropped /= float(whole)
    if dropped > _MOST_DROPPED and derived.given:
        return Solution(obstacle="its condition is met mostly in a tail that was cut off")
    if derived.paired and len(chances) > _MOST_PAIRS:
        return Solution(obstacle="its two numbers take too many pairs of values")
    moments = _surviving_moments(derived, chances, dropped, joint.moments)
    distribution = Distribution(dict(chances), dropped, moments)
    return Solution({derived.name: distribution}, met if derived.given else None)


def _surviving_moments(
    derived: Derived, chances: dict[str, Probability], dropped: float, moments: int
) -> int:
    """Count the moments that a cut tail cannot move. A square uses up two of its metric's."""
    if not dropped or derived.is_yes_no:
        return 2
    growth = max(growth_of(term) for term in (derived.value, derived.paired) if term)
    most = min(2, moments // growth) if growth else 2
    sizes = {
        name: max(abs(float(number_named(each) or 0)) for each in name.split())
        for name in chances.keys() - set(FAULTS)
    }
    for power in range(1, most + 1):
        moment = math.fsum(size**power * chances[name] for name, size in sizes.items())
        reach = _BEYOND_LARGEST * max(sizes.values(), default=0)
        if dropped * reach**power > _MOMENT_ERROR * moment:
            return power - 1
    return most
