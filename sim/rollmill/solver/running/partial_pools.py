"""The table that pools are built up in: one entry for each summary of the items so far.

An entry holds its weight, and a trail from which one example of such a pool can be read back.
"""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.budget import Budget
from rollmill.solver.planning.observations import Observation
from rollmill.solver.planning.observing import Observer
from rollmill.solver.running.summaries import Summary

# The earlier trail, and the items that were then added to each hand.
_Trail: TypeAlias = tuple[Any, ...] | None
# By summary, the weight and the trail.
PartialPools: TypeAlias = dict[Hashable, list[Any]]


class Pools(NamedTuple):
    # For each class, the items of each hand.
    examples: list[tuple[list[Any], ...]]
    weights: list[int]


class Watched(NamedTuple):
    """An observation of one of the hands, and the summaries that settle it."""

    hand: int
    seen: Observation
    summaries: list[Summary]


class PoolBuilder:
    def __init__(self, watched: Sequence[Watched], observer: Observer, budget: Budget) -> None:
        self._watched, self._observer, self._budget = watched, observer, budget
        self.summaries = [summary for each in watched for summary in each.summaries]
        self.combine = _combiner(self.summaries)

    def packed(self, values: list[Any]) -> Hashable:
        """Join one value for each summary. A lone one needs no tuple, which saves much time."""
        return values[0] if len(values) == 1 else tuple(values)

    def start(self) -> PartialPools:
        return {self.packed([summary.empty for summary in self.summaries]): [1, None]}

    def extend(
        self, earlier: PartialPools, target: PartialPools, part: Any, ways: int, *added: list[Any]
    ) -> None:
        """Add the same items, whose summary is `part`, to each of the earlier pools."""
        self._budget.spend(2 + len(earlier) // 2)
        find, combined = target.get, map(self.combine, earlier, repeat(part))
        for summary, (weight, trail) in zip(combined, earlier.values(), strict=True):
            if (entry := find(summary)) is None:
                target[summary] = [weight * ways, (trail, added)]
            else:
                entry[0] += weight * ways

    def finished(self, pools: PartialPools, hands: int = 1) -> Pools:
        self._budget.foresee(len(pools))
        if not all(summary.is_tight for summary in self.summaries):
            pools = self._by_answers(pools, hands) or pools
        entries = list(pools.values())
        examples = [_hands_along(trail, hands) for _, trail in self._counted(entries)]
        return Pools(examples, [weight for weight, _ in entries])

    def _by_answers(self, pools: PartialPools, hands: int) -> PartialPools | None:
        """Merge finished pools whose summaries differ in more than the observations show."""
        merged: PartialPools = {}
        numbers: dict[Hashable, int] = {}
        known: list[dict[Hashable, int]] = [{} for _ in self._watched]
        for summary, (weight, trail) in self._counted(list(pools.items())):
            key, start = [], 0
            for (hand, seen, summaries), answers in zip(self._watched, known, strict=True):
                own = summary[start : start + len(summaries)] if self.summaries[1:] else summary
                start += len(summaries)
                if own not in answers:
                    answer = self._observer.answers([seen], _hands_along(trail, hands)[hand])
                    if answer is None:
                        return None
                    answers[own] = numbers.setdefault(answer, len(numbers))
                key.append(answers[own])
            merged.setdefault(tuple(key), [0, trail])[0] += weight
        return merged

    def _counted(self, entries: list[Any]) -> Iterator[Any]:
        for start in range(0, len(entries), 256):
            self._budget.spend(2 * len(batch := entries[start : start + 256]))
            yield from batch


def _hands_along(trail: _Trail, hands: int) -> tuple[list[Any], ...]:
    found: tuple[list[Any], ...] = tuple([[] for _ in range(hands)])
    while trail:
        trail, added = trail
        for at, items in enumerate(added):
            found[at][:0] = items
    return found


def _combiner(summaries: list[Summary]) -> Callable[[Any, Any], Hashable]:
    every = [summary.combine for summary in summaries]
    match every:
        case [only]:
            return only
        case [first, second]:
            return lambda one, other: (first(one[0], other[0]), second(one[1], other[1]))
    return lambda one, other: tuple(map(operator.call, every, one, other))
