"""Drawing a pool of dice or hands of cards as multisets, without ever listing their orders.

It applies when no later step can tell the order of the items. The result has one pool to stand for
each class that later steps cannot tell apart, with the number of ways to get any pool of the class.
For `sum(sorted(twelve_d12)[2:-2])` that is 89 pools, for 1.35 million multisets.

The pools are built by dynamic programming: decide how many dice show the first face, then the
second, and so on, merging partial pools that have used as many dice and have equal summaries.
"""

import math
import operator
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.budget import Budget
from rollmill.solver.planning.changes import of_each_item, window_of
from rollmill.solver.planning.observations import BAG, ORDER, Abstraction, of_a_list
from rollmill.solver.planning.observing import Observer
from rollmill.solver.running.partial_pools import PartialPools, PoolBuilder, Pools, Watched
from rollmill.solver.running.summaries import FaceReader, summaries_of

_Counts: TypeAlias = tuple[int, ...]
# The steps that one more pool costs in all, as it is built, stored and looked at.
_POOL_COST = 8
# Dice of several kinds go face by face only if there are at most so many ways to share out a face.
_MOST_SHARINGS = 1000


class Face(NamedTuple):
    item: Any
    # The weight of a die's face, or the number of such cards in the pack.
    weight: int


class Hand(NamedTuple):
    size: int
    wanted: Abstraction


class Dice(NamedTuple):
    """Dice that are all alike. Each face is a list of the items that it adds to the pool."""

    faces: Sequence[Face]
    number: int


class _Supply(NamedTuple):
    """What pools are drawn from: one pack for all the hands, or kinds of dice for one pool."""

    items: list[Any]
    # For each item, its number in the pack, or its weight on each kind of die.
    weights: Sequence[_Counts]
    # The size of each hand, or the number of each kind of die.
    sizes: _Counts
    is_pack: bool


def look_alikes(faces: Sequence[Face], wanted: Abstraction, observer: Observer) -> list[Face]:
    """Merge faces that no observation of one item tells apart, such as the cards of one rank."""
    if not wanted.isdisjoint(ORDER):
        return list(faces)
    merged: dict[Hashable, Face] = {}
    for face in faces:
        if (look := observer.answers(wanted, face.item)) is None:
            return list(faces)
        first = merged.get(look)
        merged[look] = Face(first.item, first.weight + face.weight) if first else face
    return list(merged.values())


class PoolDrawer:
    def __init__(self, observer: Observer, budget: Budget) -> None:
        self._observer, self._budget = observer, budget
        # How many pools the draw that is under way has at least.
        self.foreseen = 0

    def dealt(self, faces: Sequence[Face], hands: Sequence[Hand]) -> Pools:
        """Deal hands from one pack, of which nothing more is wanted."""
        of_cards = of_each_item(frozenset().union(*(hand.wanted for hand in hands)))
        faces = look_alikes(faces, of_cards, self._observer)
        items, counts = [face.item for face in faces], [(face.weight,) for face in faces]
        return self._by_face(_Supply(items, counts, tuple(x.size for x in hands), True), hands)

    def thrown(self, kinds: Sequence[Dice], wanted: Abstraction) -> Pools:
        """Throw dice. The weights are out of the product of the dice's totals."""
        questions = [of_a_list(seen)[1] for seen in wanted]
        # Sums merge as each die is added, which is sooner than as each face is.
        is_sum = any(seen.question == "sum" for seen in questions)
        is_sum &= all(not seen.operations and seen.question != "bag" for seen in questions)
        sharings = math.prod(math.comb(dice.number + 2, 2) for dice in kinds)
        is_wide = any(map(window_of, questions)) and max(len(x.faces) for x in kinds) > 12
        is_single = all(len(face.item) == 1 for dice in kinds for face in dice.faces)
        if not is_single or (kinds[1:] and not (is_wide and sharings <= _MOST_SHARINGS)):
            return self._by_die(kinds, wanted)
        table: dict[Hashable, tuple[Any, list[int]]] = {}
        for at, dice in enumerate(kinds):
            faces = [Face(face.item[0], face.weight) for face in dice.faces]
            for item, weight in look_alikes(faces, of_each_item(wanted), self._observer):
                _, weights = table.setdefault(self._observer.keys([item]), (item, [0] * len(kinds)))
                weights[at] += weight
        if is_sum and len(table) > 2:
            return self._by_die(kinds, wanted)
        items, sizes = [item for item, _ in table.values()], tuple(dice.number for dice in kinds)
        source = _Supply(items, [tuple(weights) for _, weights in table.values()], sizes, False)
        return self._by_face(source, [Hand(sum(sizes), wanted)])

    def _by_die(self, kinds: Sequence[Dice], wanted: Abstraction) -> Pools:
        faces = [face.item for dice in kinds for face in dice.faces]
        items, left = [item for face in faces for item in face], sum(x.number for x in kinds)
        size, observer = left * max(map(len, faces), default=0), self._observer
        try:
            watched = [Watched(0, x, summaries_of(x, items, size, observer)) for x in wanted]
        except Exception:  # a later step will report the mistake
            watched = [Watched(0, x, summaries_of(x, items, size, observer)) for x in BAG]
        builder = PoolBuilder(watched, observer, self._budget)
        pools = builder.start()
        for dice in kinds:
            parts: dict[Hashable, Face] = {}
            for added, weight in dice.faces:
                counted = [(item, 1) for item in added]
                part = builder.packed([summary.of(counted) for summary in builder.summaries])
                added, before = parts.get(part, (added, 0))
                parts[part] = Face(added, before + weight)
            for _ in range(dice.number):
                self._budget.foresee_roughly(len(pools) * len(parts) * left / 2, 2)
                earlier, pools, left, self.foreseen = pools, {}, left - 1, len(pools)
                for part, (added, weight) in parts.items():
                    builder.extend(earlier, pools, part, weight, added)
        self.foreseen = 0
        return builder.finished(pools)

    def _by_face(self, source: _Supply, hands: Sequence[Hand]) -> Pools:
        observed = [(at, seen) for at, hand in enumerate(hands) for seen in _fewest(hand.wanted)]
        source = self._in_best_order(source, hands)
        try:
            readers = [
                FaceReader(seen, source.items, hands[at].size, self._observer)
                for at, seen in observed
            ]
        except Exception:  # the items are odd, or else a later step will report the mistake
            return self._by_place(source, hands)
        for hand in hands:
            if _fewest(hand.wanted) == BAG:
                self.foreseen = _multisets(source, hand.size)
                self._budget.foresee(_POOL_COST * self.foreseen)
        watched = [Watched(*each, x.summaries) for each, x in zip(observed, readers, strict=True)]
        builder = PoolBuilder(watched, self._observer, self._budget)
        is_even = len(set(source.weights)) == len(source.sizes) == 1
        if is_even and all(reader.is_nameless for reader in readers):
            return builder.finished(_by_repeats(source, readers, builder))
        # By how many items each hand or kind of die has so far.
        levels = {(0,) * len(source.sizes): builder.start()}
        to_come = [sum(column) for column in zip(*source.weights, strict=True)]
        # Most faces can be shared out in the same ways, which are worked out once.
        sharings = cache(partial(_sharings, source, [hand for hand, _ in observed], readers))
        plenty = sum(source.sizes) if source.is_pack else 1
        for at, (item, weights) in enumerate(zip(source.items, source.weights, strict=True)):
            to_come = [left - own for left, own in zip(to_come, weights, strict=True)]
            later = tuple([min(left, plenty) for left in to_come])
            parts: dict[Hashable, Hashable] = {}
            # The fullest go first, so that no pool gets the same face twice.
            for used in sorted(levels, reverse=True):
                self.foreseen = max(self.foreseen, len(earlier := levels[used]))
                if used == source.sizes:
                    continue
                for after, counts, kept, ways in sharings(weights, used, later):
                    if kept not in parts:
                        read = (x.read(at, n) for x, n in zip(readers, kept, strict=True))
                        parts[kept] = builder.packed([value for each in read for value in each])
                    added = [[item] * count for count in counts]
                    builder.extend(earlier, levels.setdefault(after, {}), parts[kept], ways, *added)
        self.foreseen = 0
        return builder.finished(levels.get(source.sizes, {}), len(hands))

    def _by_place(self, source: _Supply, hands: Sequence[Hand]) -> Pools:
        """List every multiset, without looking at the items."""
        places = source._replace(items=list(range(len(source.items))))
        pools = self._by_face(places, [Hand(hand.size, BAG) for hand in hands])
        examples = [tuple([source.items[at] for at in hand] for hand in x) for x in pools.examples]
        return Pools(examples, pools.weights)

    def _in_best_order(self, source: _Supply, hands: Sequence[Hand]) -> _Supply:
        """Sort the faces as a slice sees them, starting at the end that it leaves out."""
        for leading, rest in (of_a_list(seen) for hand in hands for seen in hand.wanted):
            if window := window_of(rest):
                with suppress(Exception):
                    images = [self._observer.applied(leading, [item]) for item in source.items]
                    keeps_lowest = (not window.start) != window.is_falling
                    order = sorted(range(len(images)), key=images.__getitem__, reverse=keeps_lowest)
                    items = [source.items[at] for at in order]
                    return source._replace(
                        items=items, weights=[source.weights[at] for at in order]
                    )
        return source


def _fewest(wanted: Abstraction) -> Abstraction:
    return BAG if any(of_a_list(seen) == ((), *BAG) for seen in wanted) else wanted


def _sharings(
    source: _Supply,
    hands: list[int],
    readers: list[FaceReader],
    weights: _Counts,
    used: _Counts,
    to_come: _Counts,
) -> list[tuple[_Counts, _Counts, _Counts, int]]:
    """List each addition: the new level, the counts by hand and by reader, and its ways."""
    found = []
    for counts, ways in _additions(source, weights, used, to_come):
        after = tuple(map(operator.add, used, counts))
        taken, have = (counts, used) if source.is_pack else ((sum(counts),), (sum(used),))
        kept = [x.kept(taken[hand], have[hand]) for hand, x in zip(hands, readers, strict=True)]
        found.append((after, taken, tuple(kept), ways))
    return found


def _additions(
    source: _Supply, weights: _Counts, used: _Counts, to_come: _Counts
) -> Iterator[tuple[_Counts, int]]:
    """Yield how many of a face each hand or kind of die may take, and in how many ways."""
    wanting = [x - y for x, y in zip(source.sizes, used, strict=True)]
    # What is not taken now must fit among the faces to come.
    if source.is_pack:
        least, most = max(1, sum(wanting) - sum(to_come)), weights[0]
        ranges = [range(1 + min(count, most)) for count in wanting]
    else:
        least, most = 1, sum(wanting)
        ranges = [
            range(0 if to_come[at] else count, 1 + count * bool(weights[at]))
            for at, count in enumerate(wanting)
        ]
    if not ranges[1:]:
        for count in ranges[0][max(0, least - ranges[0].start) :]:
            yield (count,), _ways(source, count, wanting[0], weights[0])
        return
    for counts in _adding_up(ranges, least, most):
        ways, cards = 1, weights[0]
        for at, count in enumerate(counts):
            ways *= _ways(source, count, wanting[at], cards if source.is_pack else weights[at])
            cards -= count
        yield counts, ways


def _adding_up(ranges: list[range], least: int, most: int) -> list[_Counts]:
    """List the ways to take a number from each range, so that their sum is within these bounds."""
    found: list[tuple[_Counts, int]] = [((), 0)]
    room = sum(each.stop - 1 for each in ranges)
    for each in ranges:
        room -= each.stop - 1
        found = [
            ((*counts, count), total + count)
            for counts, total in found
            for count in range(
                max(each.start, least - total - room), min(each.stop, most - total + 1)
            )
        ]
    return [counts for counts, _ in found]


def _ways(source: _Supply, count: int, places: int, weight: int) -> int:
    """Count the ways to take cards of one kind, or for dice among those left to show one face."""
    if source.is_pack:
        return math.comb(weight, count)
    return math.comb(places, count) * int(weight**count)


def _by_repeats(source: _Supply, readers: list[FaceReader], builder: PoolBuilder) -> PartialPools:
    """Decide how many faces show once, twice and so on, and not which ones they are."""
    (size,), (weight,), faces = source.sizes, source.weights[0], source.items
    # By how many items there are so far, and how many faces they show.
    levels = {(0, 0): builder.start()}
    pools: PartialPools = {} if size else levels[0, 0]
    for count in range(min(size, weight) if source.is_pack else size, 0, -1):
        once = builder.packed([value for x in readers for value in x.read(0, x.kept(count, 0))])
        for used, shown in sorted(levels, reverse=True):
            part, ways, added = once, 1, list[Any]()
            for more in range(1, 1 + min(len(faces) - shown, (size - used) // count)):
                part = builder.combine(part, once) if added else once
                ways *= _ways(source, count, size - used - len(added), weight)
                ways = ways * (len(faces) - shown - more + 1) // more
                added = added + [faces[shown + more - 1]] * count
                if used + len(added) == size:
                    builder.extend(levels[used, shown], pools, part, ways, added)
                elif count > 1:
                    target = levels.setdefault((used + len(added), shown + more), {})
                    builder.extend(levels[used, shown], target, part, ways, added)
    return pools


def _multisets(source: _Supply, size: int) -> int:
    if not source.is_pack:
        return math.comb(size + len(source.items) - 1, size)
    ways = [1] + [0] * size
    for (cards,) in source.weights:
        ways = [sum(ways[max(0, total - cards) : total + 1]) for total in range(size + 1)]
    return ways[size]
