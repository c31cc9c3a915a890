"""Tables with a place for every combination of some declared metrics' outcomes."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.metrics import Metric
from rollmill.games.solutions import JointDistribution
from rollmill.games.tallies import Counts
from rollmill.games.together import Group, JointCounts, Together


class JointTables:
    """Each table costs a pass over the trials, so groups share one of up to `most` places."""

    def __init__(self, metrics: Sequence[Metric], groups: Collection[Group], most: int) -> None:
        self._outcomes = {metric.name: metric.outcomes for metric in metrics}
        self._groups = groups
        shared: list[set[str]] = []
        for group in sorted(groups, key=self.size, reverse=True):
            fitting = (
                names
                for names in shared
                if names >= {*group} or self.size({*names, *group}) <= most
            )
            if (names := next(fitting, None)) is None:
                shared.append(names := set())
            names.update(group)
        self.shared = [tuple(name for name in self._outcomes if name in each) for each in shared]

    def size(self, names: Iterable[str]) -> int:
        return math.prod(len(self._outcomes[name]) for name in names)

    def strides(self, names: Group) -> NDArray[np.int64]:
        """Return how far each of the game's metrics moves a place in a table: 0 if not in it."""
        steps = {name: self.size(names[at + 1 :]) for at, name in enumerate(names)}
        return np.array([steps.get(name, 0) for name in self._outcomes], np.int64)

    def together(self, counts: Counts, tables: Sequence[NDArray[Any]]) -> Together:
        """Take the filled tables, in the order of `shared`."""
        filled = {
            names: JointCounts.of_table({name: self._outcomes[name] for name in names}, table)
            for names, table in zip(self.shared, tables, strict=True)
        }
        joint = {
            group: [next(each for names, each in filled.items() if {*names} >= {*group})]
            for group in self._groups
        }
        return Together(counts, joint)


def joint_chances(
    metrics: Sequence[Metric], names: Sequence[str], table: NDArray[Any], dropped: float = 0.0
) -> JointDistribution:
    """Read a table of chances that has an axis for each of these metrics, in their own order."""
    chances: dict[tuple[str, ...], Any] = {}
    for places in zip(*np.nonzero(table), strict=True):
        row = {metric.name: metric.outcomes[at] for metric, at in zip(metrics, places, strict=True)}
        key = tuple(row[name] for name in names)
        chances[key] = chances.get(key, 0) + table[places]
    return JointDistribution(chances, dropped)
