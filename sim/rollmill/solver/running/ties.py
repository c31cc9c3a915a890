"""`Counter.most_common` on a pool that is drawn as a multiset.

Of two items that are equally common, it lists first the one that came first, so it does see the
order. But every order of a pool is equally likely, and so is every order of the items that tie.
The pool 2 2 5 5 6 is therefore split into one that starts with a 2 and one that starts with a 5.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from rollmill.solver.budget import Budget
from rollmill.solver.planning.observations import (
    BAG,
    Abstraction,
    ListOperation,
    ignores_order,
    of_a_list,
)
from rollmill.solver.planning.observing import Observer
from rollmill.solver.running.partial_pools import Pools


class CommonestFirst(NamedTuple):
    """The only observations that see the order are `Counter(leading(pool)).most_common(size)`."""

    leading: tuple[ListOperation, ...]
    size: float
    wanted: Abstraction

    @classmethod
    def of(cls, wanted: Abstraction) -> "CommonestFirst | None":
        ordered = [of_a_list(seen) for seen in wanted if not ignores_order(seen)]
        is_fit = all(rest.names()[:2] == ("counter", "most_common") for _, rest in ordered)
        if not is_fit or len({leading for leading, _ in ordered}) != 1:
            return None
        sizes = (rest.operations[1].detail for _, rest in ordered)
        size = max(each if type(each) is int else math.inf for each in sizes)
        return cls(ordered[0][0], size, wanted)

    def in_no_order(self) -> Abstraction:
        bag = frozenset(seen.after(*self.leading) for seen in BAG)
        return bag | frozenset(filter(ignores_order, self.wanted))

    def split(self, pools: Pools, observer: Observer, budget: Budget) -> tuple[Pools, int] | None:
        """Return the pools in each order of their ties, and the factor that the weights grew by."""
        scale = math.factorial(max((len(hand) for (hand,) in pools.examples), default=0))
        merged: dict[Hashable, list[Any]] = {}
        for (hand,), weight in budget.pacing(list(zip(*pools, strict=True))):
            images = [observer.applied(self.leading, [item]) for item in hand]
            if any(len(each) > 1 for each in images):
                return None
            counts = Counter(image for each in images for image in each)
            for leaders, options in _leaders(dict(counts), self.size):
                budget.spend(15)
                places = {image: at for at, image in enumerate(leaders)}
                ranks = [places.get(each[0], len(places)) if each else 0 for each in images]
                ordered = [hand[at] for at in sorted(range(len(hand)), key=ranks.__getitem__)]
                if (answers := observer.answers(self.wanted, ordered)) is None:
                    return None
                merged.setdefault(answers, [(ordered,), 0])[1] += weight * scale // options
        return Pools(*map(list, zip(*merged.values(), strict=True))), scale


def _leaders(counts: dict[Any, int], size: float) -> Iterator[tuple[tuple[Any, ...], int]]:
    """Yield each way to name the commonest items, and one over its chance."""
    if size < 1 or not counts:
        yield (), 1
        return
    most = max(counts.values())
    tied = [item for item, count in counts.items() if count == most]
    for leader in tied:
        others = {item: count for item, count in counts.items() if item is not leader}
        for rest, options in _leaders(others, size - 1):
            yield (leader, *rest), options * len(tied)
