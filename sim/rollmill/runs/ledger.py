"""All counts of a folder, as running totals that can be compared, merged and extended.

A track is one shard of one cell under one seed. Its totals map a position to the tally of that
shard's trials before it. Equal positions must hold equal tallies, so merging is a union.
The one exception is that either may have counted derived metrics that the other has not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

from rollmill._errors import RunError
from rollmill.games.tallies import Counts, Tally
from rollmill.runs.batches import WHOLE, Shard

Totals = dict[int, Tally]


class Track(NamedTuple):
    seed: int
    cell: str
    shard: Shard = WHOLE


class ShardSet(NamedTuple):
    """The shards at hand of one way of splitting a cell. No two of them share a trial."""

    of: int
    shards: dict[int, Totals]

    def total(self, limit: float) -> Tally:
        return pooled([top_total(totals, limit) for totals in self.shards.values()])

    def reach(self, limit: float) -> int:
        return max((last_position(totals, limit) for totals in self.shards.values()), default=0)


def top_total(totals: Totals, limit: float) -> Tally:
    """Return the last total. A derived metric that lags behind it comes with its own trials."""
    top = totals[last_position(totals, limit)]
    derived = {
        name: counts
        for position in sorted(totals)
        if position <= limit and isinstance(total := totals[position], Counts)
        for name, counts in total.derived.items()
    }
    return replace(top, derived=derived) if derived and isinstance(top, Counts) else top


def pooled(tallies: Sequence[Tally]) -> Tally:
    """Add up tallies to be shown, keeping each derived metric for the trials that counted it."""
    total: Tally = reduce(add, tallies, Counts())
    derived: dict[str, Counts] = {}
    for tally in tallies:
        for name, counts in tally.derived.items() if isinstance(tally, Counts) else ():
            derived[name] = derived.get(name, Counts()).plus(counts)
    return replace(total, derived=derived) if derived and isinstance(total, Counts) else total


def last_position(totals: Totals, limit: float) -> int:
    return max(position for position in totals if position <= limit)


def _united(track: Track, one: Tally, other: Tally) -> Tally:
    """Join two tallies of the same trials, each of which may have derived metrics of its own."""
    if isinstance(one, Counts) and isinstance(other, Counts) and (one.derived or other.derived):
        one, other = (
            replace(one, derived={**other.derived, **one.derived}),
            replace(other, derived={**one.derived, **other.derived}),
        )
    if one != other:
        raise RunError(
            f"cell {track.cell} has two different counts for the same trials of seed "
            f"{track.seed}; play it again in a new folder to see which is right"
        )
    return one


class Ledger:
    def __init__(self) -> None:
        self._shard_sets: dict[tuple[int, str], dict[int, ShardSet]] = {}
        # Tracks that have changed since they were last saved.
        self.changed: set[Track] = set()

    def totals(self, track: Track) -> Totals:
        shard_sets = self._shard_sets.setdefault((track.seed, track.cell), {})
        shard_set = shard_sets.setdefault(track.shard.of, ShardSet(track.shard.of, {}))
        return shard_set.shards.setdefault(track.shard.number, {0: Counts()})

    def tracks(self) -> Iterator[Track]:
        for (seed, cell), shard_sets in self._shard_sets.items():
            for shard_set in shard_sets.values():
                yield from (
                    Track(seed, cell, Shard(number, shard_set.of)) for number in shard_set.shards
                )

    def shard_sets(self, seed: int, cell: str) -> list[ShardSet]:
        return sorted(
            self._shard_sets.get((seed, cell), {}).values(), key=lambda shard_set: shard_set.of
        )

    def fullest(self, seed: int, cell: str, limit: float) -> ShardSet:
        """Return the shards with the most trials before `limit`. Others may overlap with it."""
        shard_sets = self.shard_sets(seed, cell) or [ShardSet(1, {})]
        if len(shard_sets) == 1:
            return shard_sets[0]
        return max(shard_sets, key=lambda shard_set: shard_set.total(limit).trials)

    def include(self, track: Track, totals: Totals) -> None:
        own = self.totals(track)
        for position, tally in totals.items():
            own[position] = _united(track, own[position], tally) if position in own else tally
        self.changed.add(track)

    def fold_shards(self) -> None:
        """Wherever all shards have reached a position, give their sum to the unsharded track."""
        for seed, cell in list(self._shard_sets):
            for of, shards in self.shard_sets(seed, cell):
                if of > 1 and len(shards) == of:
                    common = set.intersection(*map(set, shards.values()))
                    sums = {
                        at: reduce(add, (totals[at] for totals in shards.values())) for at in common
                    }
                    self.include(Track(seed, cell), sums)
