"""Summaries of part of a pool, from which an observation of the whole pool follows.

A pool is built up in parts, such as "three sixes" and then "one five". A summary is a small value
with a way to combine two of them (a monoid): a sum adds up, and a set is a bit mask that is or-ed.
Parts with equal summaries are merged, so the work grows with the number of summaries, and not with
the number of pools.
"""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.equality import has_ties, has_twins
from rollmill.solver.planning.changes import Window, closed_under_growth, window_of
from rollmill.solver.planning.observations import (
    ListOperation,
    Observation,
    ignores_order,
    is_nameless,
    of_a_list,
)
from rollmill.solver.planning.observing import Observer, UnclearError

# Items, each with how many times it is there.
Part: TypeAlias = Sequence[tuple[Any, int]]


class Summary(NamedTuple):
    empty: Any
    combine: Callable[[Any, Any], Any]
    of: Callable[[Part], Any]
    # Whether two pools with different summaries always differ in the observation too.
    is_tight: bool = True


def summaries_of(
    seen: Observation, items: list[Any], size: int, observer: Observer
) -> list[Summary]:
    """Return summaries that settle an observation of up to `size` of these items, in no order."""
    if not ignores_order(seen):
        seen = Observation((), "bag")
    closed = closed_under_growth(seen)
    found = []
    for wider in closed:
        leading, rest = of_a_list(wider)
        images = observer.applied(leading, items)
        summary = _summary(rest, images, size * max(1, len(images)), observer)
        is_tight = summary.is_tight and closed == (seen,)
        of = _through(leading, summary.of, observer) if leading else summary.of
        found.append(summary._replace(of=of, is_tight=is_tight))
    return found


def _through(
    leading: Sequence[ListOperation], of: Callable[[Part], Any], observer: Observer
) -> Any:
    return lambda part: of(
        [(image, times) for item, times in part for image in observer.applied(leading, [item])]
    )


def _summary(seen: Observation, items: list[Any], most: int, observer: Observer) -> Summary:
    question = seen.question
    if question == "length":
        return Summary(0, operator.add, lambda part: sum([times for _, times in part]))
    if question == "count":
        return Summary(0, operator.add, lambda part: sum([n for x, n in part if x == seen.detail]))
    if question == "sum" and {int, bool}.issuperset(map(type, items)):
        return Summary(0, operator.add, lambda part: sum([item * times for item, times in part]))
    if has_twins(items):
        raise UnclearError
    window = window_of(seen)
    is_ranked = (window or question in ("min", "max")) and not has_ties(items)
    if is_ranked:
        items = sorted(items, reverse=window.start == 0 if window else question == "min")
    places = {key: at for at, key in enumerate(dict.fromkeys(observer.keys(items)))}

    def placed(part: Part) -> list[tuple[int, int]]:
        keys = observer.keys([item for item, _ in part])
        return [(places[key], times) for key, (_, times) in zip(keys, part, strict=True) if times]

    if is_ranked and window:
        kept = window.stop or -(window.start or 0)
        return Summary(
            (),
            lambda one, other: tuple(sorted(one + other)[-kept:]),
            lambda part: tuple(sorted(at for at, n in placed(part) for _ in range(n))[-kept:]),
        )
    if is_ranked:
        return Summary(-1, max, lambda part: max([at for at, _ in placed(part)], default=-1))
    if question == "set":
        return Summary(0, operator.or_, lambda part: sum({1 << at for at, _ in placed(part)}))
    bits = most.bit_length()
    return Summary(
        0,
        operator.add,
        lambda part: sum([times << bits * at for at, times in placed(part)]),
        is_tight=question == "bag" and not window,
    )


class FaceReader:
    """Summarises the dice that show one face, for pools that are built up one face at a time.

    All the dice of a face then arrive together, so `Counter` and `set` can be applied to them at
    once. If the faces also arrive in order, the places that they take in the sorted pool are known,
    and a slice of it only changes how many of them count.
    """

    def __init__(self, seen: Observation, faces: list[Any], size: int, observer: Observer) -> None:
        self._observer = observer
        leading, rest = of_a_list(seen)
        self._images = images = [observer.applied(leading, [face]) for face in faces]
        self._places = range(size)
        if (window := window_of(rest)) and (places := _places_of(window, images, size)) is not None:
            self._places, (more, rest) = places, of_a_list(window.rest)
            self._images = images = [observer.applied(more, each) for each in images]
        self._grouping, self._parts = self._grouping_of(rest), dict[tuple[int, int], Part]()
        is_plain = not window and {len(each) for each in images} == {1}
        # Whether every face is read alike, so that only how often faces repeat can matter.
        self.is_nameless = is_plain and is_nameless(rest)
        self.is_nameless &= bool(self._grouping or not rest.operations)
        counts = range(1, len(self._places) + 1) if self._grouping else (1,)
        told_apart = 1 if self.is_nameless else len(faces)
        items = [x for at in range(told_apart) for n in counts for x, _ in self._part(at, n)]
        self.summaries = summaries_of(rest.from_(len(self._grouping)), items, size, observer)
        self._known: dict[tuple[int, int], tuple[Any, ...]] = {}

    def _grouping_of(self, rest: Observation) -> tuple[ListOperation, ...]:
        """Return the operations that can be applied to the dice of each face apart."""
        names = rest.names()
        if names[:1] not in (("set",), ("counter",)) or not ignores_order(rest):
            return ()
        size = 2 if names[1:2] in (("items",), ("values",)) else 1
        is_listed = ignores_order(rest.from_(size)) and names[size : size + 1] != ("counter",)
        if not is_listed or not {"items", "values"}.isdisjoint(names[size : size + 1]):
            return ()
        every = [image for each in self._images for image in each]
        are_apart = len(set(self._observer.keys(every))) == len(every) and not has_twins(every)
        return rest.operations[:size] if are_apart else ()

    def _part(self, face: int, count: int) -> Part:
        if not self._grouping:
            return [(image, count) for image in self._images[face]]
        if (face, count) not in self._parts:
            grouped = self._observer.applied(self._grouping, self._images[face] * count)
            self._parts[face, count] = [(item, 1) for item in grouped]
        return self._parts[face, count]

    def kept(self, count: int, used: int) -> int:
        """Return how many of `count` dice are seen, if they follow `used` dice of earlier faces."""
        return max(0, min(used + count, self._places.stop) - max(used, self._places.start))

    def read(self, face: int, count: int) -> tuple[Hashable, ...]:
        """Summarise so many dice of a face."""
        if (face, count) not in self._known:
            part = self._part(face, count) if count else ()
            self._known[face, count] = tuple([summary.of(part) for summary in self.summaries])
        return self._known[face, count]


def _places_of(window: Window, images: list[list[Any]], size: int) -> range | None:
    """Return which dice a window keeps, counted in the order of the faces, if that can be told."""
    if not window.is_sorted or any(len(each) != 1 for each in images):
        return None
    faces = [face for (face,) in images]
    if has_ties(faces) or faces not in (sorted(faces), sorted(faces, reverse=True)):
        return None
    kept = range(size)[window.start : window.stop]
    if (faces != sorted(faces)) != window.is_falling:
        kept = range(size - kept.stop, size - kept.start)
    return kept or None
