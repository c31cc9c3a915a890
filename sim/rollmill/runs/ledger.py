"""All counts of a folder, as running totals that can be compared, merged and extended.

A track is one shard of one cell under one seed. Its marks map a position to the total of that
shard's trials before it. Equal positions must hold equal totals, so merging is a union.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import NamedTuple

from rollmill._errors import RunError
from rollmill.runs.batches import WHOLE, Shard
from rollmill.runs.findings import Tally

Marks = dict[int, Tally]


class Track(NamedTuple):
    seed: int
    cell: str
    shard: Shard = WHOLE


class Family(NamedTuple):
    """The shards at hand of one way of splitting a cell. No two of them share a trial."""

    of: int
    shards: dict[int, Marks]

    def total(self, limit: float) -> Tally:
        tops = (marks[last_mark(marks, limit)] for marks in self.shards.values())
        return reduce(add, tops, Tally())

    def reach(self, limit: float) -> int:
        return max((last_mark(marks, limit) for marks in self.shards.values()), default=0)


def last_mark(marks: Marks, limit: float) -> int:
    return max(position for position in marks if position <= limit)


class Ledger:
    def __init__(self) -> None:
        self._families: dict[tuple[int, str], dict[int, Family]] = {}
        # Tracks that have changed since they were last saved.
        self.changed: set[Track] = set()

    def marks(self, track: Track) -> Marks:
        families = self._families.setdefault((track.seed, track.cell), {})
        family = families.setdefault(track.shard.of, Family(track.shard.of, {}))
        return family.shards.setdefault(track.shard.number, {0: Tally()})

    def tracks(self) -> Iterator[Track]:
        for (seed, cell), families in self._families.items():
            for family in families.values():
                yield from (Track(seed, cell, Shard(number, family.of)) for number in family.shards)

    def families(self, seed: int, cell: str) -> list[Family]:
        return sorted(self._families.get((seed, cell), {}).values(), key=lambda family: family.of)

    def fullest(self, seed: int, cell: str, limit: float) -> Family:
        """Return the family with the most trials before `limit`. Others may overlap with it."""
        families = self.families(seed, cell) or [Family(1, {})]
        if len(families) == 1:
            return families[0]
        return max(families, key=lambda family: family.total(limit).trials)

    def include(self, track: Track, marks: Marks) -> None:
        own = self.marks(track)
        for position, tally in marks.items():
            if own.setdefault(position, tally) != tally:
                raise RunError(
                    f"cell {track.cell} has two different counts for the same trials of seed "
                    f"{track.seed}; play it again in a new folder to see which is right"
                )
        self.changed.add(track)

    def fold_shards(self) -> None:
        """Wherever all shards have reached a position, give their sum to the unsharded track."""
        for seed, cell in list(self._families):
            for of, shards in self.families(seed, cell):
                if of > 1 and len(shards) == of:
                    common = set.intersection(*map(set, shards.values()))
                    sums = {
                        at: reduce(add, (marks[at] for marks in shards.values())) for at in common
                    }
                    self.include(Track(seed, cell), sums)
