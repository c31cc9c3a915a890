"""Drawing a pool of dice or hands of cards as multisets, without ever listing their orders.

It applies when no later step can tell the order of the items. The result has one pool to stand for
each class that later steps cannot tell apart, with the number of ways to get any pool of the class.
For `sum(sorted(twelve_d12)[2:-2])` that is 89 pools, for 1.35 million multisets.

The pools are built by dynamic programming: decide how many dice show the first face, then the
second, and so on, merging partial pools that have used as many dice and have equal summaries.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.budget import Budget
from rollmill.solver.planning.changes import of_each_item, window_of
from rollmill.solver.planning.observations import BAG, ORDER, Abstraction, Observation, of_a_list
from rollmill.solver.planning.observing import Observer, UnclearError
from rollmill.solver.running.summaries import FaceReader, Summary, summaries_of

# How a partial pool was reached: the earlier trail, and the items that were added to each hand.
_Trail: TypeAlias = tuple[Any, ...] | None
# By summary, the weight and the trail.
_Partial: TypeAlias = dict[Hashable, list[Any]]
_Counts: TypeAlias = tuple[int, ...]
# The steps that one more pool costs in all, as it is built, stored and looked at.
_POOL_COST = 8


class Face(NamedTuple):
    item: Any
    # The weight of a die's face, or the number of such cards in the pack.
    weight: int


class Hand(NamedTuple):
    size: int
    wanted: Abstraction


class Pools(NamedTuple):
    # For each class, the items of each hand.
    examples: list[tuple[list[Any], ...]]
    weights: list[int]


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

    def thrown(self, faces: Sequence[Face], hand: Hand) -> Pools:
        """Throw dice that are all alike. The weights are out of the faces' total to the power."""
        faces = look_alikes(faces, of_each_item(hand.wanted), self._observer)
        questions = [of_a_list(seen)[1] for seen in hand.wanted]
        # Sums merge as each die is added, which is sooner than as each face is.
        is_sum = any(seen.question == "sum" for seen in questions)
        is_plain = all(not seen.operations and seen.question != "bag" for seen in questions)
        if len(faces) > 2 and is_sum and is_plain:
            die = [Face([face.item], face.weight) for face in faces]
            return self.mixed([die] * hand.size, hand.wanted)
        return self._face_by_face(faces, [hand], is_dealt=False)

    def dealt(self, faces: Sequence[Face], hands: Sequence[Hand]) -> Pools:
        """Deal hands from one pack, of which nothing more is wanted."""
        of_cards = of_each_item(frozenset().union(*(hand.wanted for hand in hands)))
        return self._face_by_face(look_alikes(faces, of_cards, self._observer), hands, True)

    def every_hand(self, counts: Sequence[int], size: int) -> Pools:
        """Deal one hand as the places of its cards in `counts`, with nothing merged."""
        faces = [Face(at, count) for at, count in enumerate(counts) if count]
        return self._face_by_face(faces, [Hand(size, BAG)], is_dealt=True)

    def mixed(self, dice: Sequence[Sequence[Face]], wanted: Abstraction) -> Pools:
        """Throw dice of any kinds, one at a time. Each face is a list of the items that it adds."""
        kinds = {id(die): die for die in dice}
        faces = [face.item for die in kinds.values() for face in die]
        items = [item for face in faces for item in face]
        most = len(dice) * max(map(len, faces), default=0)
        try:
            groups = [summaries_of(seen, items, most, self._observer) for seen in wanted]
        except Exception:
            wanted, groups = BAG, [summaries_of(*BAG, items, most, self._observer)]
        summaries = [summary for group in groups for summary in group]
        combine, pack = _combiner(summaries), _packer(summaries)
        moves = {
            key: [
                (pack([each.of([(item, 1) for item in face.item]) for each in summaries]), face)
                for face in die
            ]
            for key, die in kinds.items()
        }
        pools: _Partial = {pack([summary.empty for summary in summaries]): [1, None]}
        for done, die in enumerate(dice):
            self._budget.foresee_roughly(len(pools) * len(die) * (len(dice) - done) / 2, 2)
            earlier, pools = pools, {}
            for part, face in moves[id(die)]:
                self._extend(earlier, pools, combine, part, face.weight, (face.item,))
        return self._merged(pools, [(0, seen) for seen in wanted], groups, 1)

    def _face_by_face(self, faces: list[Face], hands: Sequence[Hand], is_dealt: bool) -> Pools:
        observed = [(at, seen) for at, hand in enumerate(hands) for seen in _fewest(hand.wanted)]
        faces = self._in_best_order(faces, [seen for _, seen in observed])
        items = [face.item for face in faces]
        try:
            readers = [FaceReader(x, items, hands[at].size, self._observer) for at, x in observed]
        except Exception:  # the items are odd, or else a later step will report the mistake
            return self._by_place(faces, hands, is_dealt)
        sizes = tuple(hand.size for hand in hands)
        for hand in hands:
            if _fewest(hand.wanted) == BAG:
                self.foreseen = _multisets(faces, hand.size, is_dealt)
                self._budget.foresee(_POOL_COST * self.foreseen)
        summaries = [summary for reader in readers for summary in reader.summaries]
        combine, pack = _combiner(summaries), _packer(summaries)
        start: _Partial = {pack([each.empty for each in summaries]): [1, None]}
        groups = [reader.summaries for reader in readers]
        is_even = len({face.weight for face in faces}) == len(hands) == 1
        if is_even and all(reader.is_nameless for reader in readers):
            pools = self._by_repeats(faces, hands[0].size, is_dealt, readers, start)
            return self._merged(pools, observed, groups, 1)
        # By how many items each hand has so far.
        levels = {(0,) * len(sizes): start}
        to_come = sum(face.weight for face in faces)
        for at, face in enumerate(faces):
            to_come -= face.weight
            room = to_come if is_dealt or not to_come else sum(sizes)
            # The fullest go first, so that no pool gets the same face twice.
            for used in sorted(levels, reverse=True):
                for counts, ways, now in _additions(used, sizes, face.weight, room, is_dealt):
                    part = [
                        value
                        for (hand, _), reader in zip(observed, readers, strict=True)
                        for value in reader.read(at, counts[hand], used[hand])
                    ]
                    added = tuple([[face.item] * count for count in counts])
                    target = levels.setdefault(now, {})
                    self._extend(levels[used], target, combine, pack(part), ways, added)
        return self._merged(levels.get(sizes, {}), observed, groups, len(hands))

    def _by_repeats(
        self,
        faces: list[Face],
        size: int,
        is_dealt: bool,
        readers: list[FaceReader],
        start: _Partial,
    ) -> _Partial:
        """Decide how many faces show twice, three times and so on, and not which ones they are."""
        summaries = [summary for reader in readers for summary in reader.summaries]
        combine, pack, weight = _combiner(summaries), _packer(summaries), faces[0].weight
        # By how many items there are so far, and how many faces they show.
        levels = {(0, 0): start}
        for count in range(min(size, weight) if is_dealt else size, 0, -1):
            once = pack([value for reader in readers for value in reader.read(0, count, 0)])
            for used, shown in sorted(levels, reverse=True):
                part, ways, added = None, 1, list[Any]()
                for more in range(1, 1 + min(len(faces) - shown, (size - used) // count)):
                    part = once if part is None else combine(part, once)
                    left = size - used - len(added)
                    ways *= _ways(count, left, weight, is_dealt) * (len(faces) - shown - more + 1)
                    ways //= more
                    added = added + [faces[shown + more - 1].item] * count
                    if count > 1 or left == 1:
                        target = levels.setdefault((used + len(added), shown + more), {})
                        self._extend(levels[used, shown], target, combine, part, ways, (added,))
        pools: _Partial = {}
        for (used, _), found in levels.items():
            for summary, (ways, trail) in found.items() if used == size else ():
                pools.setdefault(summary, [0, trail])[0] += ways
        return pools

    def _by_place(self, faces: list[Face], hands: Sequence[Hand], is_dealt: bool) -> Pools:
        """List every multiset, without looking at the items."""
        places = [Face(at, face.weight) for at, face in enumerate(faces)]
        pools = self._face_by_face(places, [Hand(hand.size, BAG) for hand in hands], is_dealt)
        examples = [tuple([faces[at].item for at in hand] for hand in x) for x in pools.examples]
        return Pools(examples, pools.weights)

    def _in_best_order(self, faces: list[Face], wanted: list[Observation]) -> list[Face]:
        """Sort the faces as a slice sees them, starting at the end that it leaves out."""
        for seen in wanted:
            leading, rest = of_a_list(seen)
            if window := window_of(rest):
                keeps_lowest = (not window.start) != window.is_falling
                with suppress(Exception):
                    applied = self._observer.applied
                    return sorted(
                        faces, key=lambda x: applied(leading, [x.item]), reverse=keeps_lowest
                    )
        return faces

    def _extend(
        self,
        earlier: _Partial,
        target: _Partial,
        combine: Callable[[Any, Any], Hashable],
        part: Any,
        ways: int,
        added: tuple[list[Any], ...],
    ) -> None:
        self.foreseen = max(self.foreseen, len(target))
        self._budget.spend(2 + len(earlier) // 2)
        find = target.get
        for summary, (weight, trail) in earlier.items():
            summary = combine(summary, part)
            if (entry := find(summary)) is None:
                target[summary] = [weight * ways, (trail, added)]
            else:
                entry[0] += weight * ways

    def _merged(
        self,
        pools: _Partial,
        observed: list[tuple[int, Observation]],
        groups: list[list[Summary]],
        hands: int,
    ) -> Pools:
        """Merge finished pools whose summaries differ in more than the observations show."""
        self._budget.foresee(len(pools))
        if not all(summary.is_tight for group in groups for summary in group):
            with suppress(UnclearError):
                pools = self._by_answers(pools, observed, groups, hands)
        entries = list(pools.values())
        examples = [_hands_along(trail, hands) for _, trail in self._counted(entries)]
        self.foreseen = 0
        return Pools(examples, [weight for weight, _ in entries])

    def _by_answers(
        self,
        pools: _Partial,
        observed: list[tuple[int, Observation]],
        groups: list[list[Summary]],
        hands: int,
    ) -> _Partial:
        merged: _Partial = {}
        numbers: dict[Hashable, int] = {}
        known: list[dict[Hashable, int]] = [{} for _ in groups]
        is_single = sum(map(len, groups)) == 1
        summary: Any
        for summary, (weight, trail) in self._counted(list(pools.items())):
            key, start = [], 0
            for (hand, seen), group, answers in zip(observed, groups, known, strict=True):
                own = summary if is_single else summary[start : start + len(group)]
                start += len(group)
                if own not in answers:
                    answer = self._observer.answers([seen], _hands_along(trail, hands)[hand])
                    if answer is None:
                        raise UnclearError
                    answers[own] = numbers.setdefault(answer, len(numbers))
                key.append(answers[own])
            merged.setdefault(tuple(key), [0, trail])[0] += weight
        return merged

    def _counted(self, entries: list[Any]) -> Iterator[Any]:
        for start in range(0, len(entries), 256):
            self._budget.spend(2 * len(batch := entries[start : start + 256]))
            yield from batch


def _fewest(wanted: Abstraction) -> Abstraction:
    return BAG if any(of_a_list(seen) == ((), *BAG) for seen in wanted) else wanted


def _additions(
    used: _Counts, sizes: _Counts, weight: int, room: int, is_dealt: bool
) -> Iterator[tuple[_Counts, int, _Counts]]:
    """Yield how many of a face each hand may take, in how many ways, and the hands' new sizes."""
    wanting = [size - has for size, has in zip(sizes, used, strict=True)]
    # What is left out now must fit among the later faces.
    least = max(1, sum(wanting) - room)
    first = least if len(sizes) == 1 else 0
    for counts in product(
        *(range(first, 1 + (min(x, weight) if is_dealt else x)) for x in wanting)
    ):
        if sum(counts) >= least and not (is_dealt and sum(counts) > weight):
            ways, cards = 1, weight
            for count, places in zip(counts, wanting, strict=True):
                ways *= _ways(count, places, cards if is_dealt else weight, is_dealt)
                cards -= count
            yield (
                counts,
                ways,
                tuple([has + count for has, count in zip(used, counts, strict=True)]),
            )


def _ways(count: int, places: int, weight: int, is_dealt: bool) -> int:
    """Count the ways to take cards of one kind, or for dice among those left to show one face."""
    return math.comb(weight, count) if is_dealt else math.comb(places, count) * int(weight**count)


def _multisets(faces: Sequence[Face], size: int, is_dealt: bool) -> int:
    if not is_dealt:
        return math.comb(size + len(faces) - 1, size)
    ways = [1] + [0] * size
    for weight, piles in Counter(face.weight for face in faces).items():
        for _ in range(piles):
            ways = [sum(ways[max(0, total - weight) : total + 1]) for total in range(size + 1)]
    return ways[size]


def _hands_along(trail: _Trail, hands: int) -> tuple[list[Any], ...]:
    found: tuple[list[Any], ...] = tuple([[] for _ in range(hands)])
    while trail:
        trail, added = trail
        for hand, items in zip(found, added, strict=True):
            hand[:0] = items
    return found


def _packer(summaries: list[Summary]) -> Callable[[list[Any]], Hashable]:
    return (lambda values: values[0]) if len(summaries) == 1 else tuple


def _combiner(summaries: list[Summary]) -> Callable[[Any, Any], Hashable]:
    match [summary.combine for summary in summaries]:
        case [only]:
            return only
        case [first, second]:
            return lambda one, other: (first(one[0], other[0]), second(one[1], other[1]))
        case every:
            return lambda one, other: tuple(map(operator.call, every, one, other))
