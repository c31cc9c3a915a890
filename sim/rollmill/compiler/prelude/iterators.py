"""`itertools`. Each takes items from its sources at the same moments as CPython's does."""

import itertools
from collections.abc import Iterator
from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    is_known,
    is_number,
    item_at,
    mapped,
    put,
    stands_for,
    throw,
    whole,
    within,
)
from rollmill.compiler.front.types import LIMIT
from rollmill.compiler.prelude.comparisons import is_same
from rollmill.compiler.prelude.tables import filled

_MOST_NESTED_LOOPS = 8


@stands_for(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    if not (is_number(start) and is_number(step)) or isinstance(start, bool):
        raise TypeError
    while True:
        yield start
        start += step


@stands_for(itertools.cycle)
def _cycle(items: Any, /) -> Iterator[Any]:
    source, saved, place = iter(items), blank(0), -1
    while True:
        if place < 0:
            try:
                saved.append(next(source))
            except StopIteration:
                if not saved:
                    return
                place = 0
        yield saved[place]
        if place >= 0:
            place = place + 1 if place + 1 < len(saved) else 0


@stands_for(itertools.repeat)
def _repeat(object: Any, *times: int) -> Iterator[Any]:
    for _ in range(times[0] if len(times) else LIMIT - 1):
        yield object


@stands_for(itertools.chain)
def _chain(*sources: Any) -> Iterator[Any]:
    return _flattened(sources)


@stands_for(itertools.chain.from_iterable)
def _flattened(sources: Any, /) -> Iterator[Any]:
    for source in sources:
        for item in source:  # noqa: UP028 - nothing can be sent to these
            yield item


@stands_for(itertools.islice)
def _slice(items: Any, /, *bounds: Any) -> Iterator[Any]:
    start, stop, step = (None, bounds[0], None) if len(bounds) == 1 else (*bounds, None)[:3]
    wanted = 0 if start is None else within(start, 0, LIMIT)
    end = LIMIT - 1 if stop is None else max(wanted, within(stop, 0, LIMIT))
    stride, taken = 1 if step is None else within(step, 1, LIMIT), 0
    if end > 0:
        for item in items:
            if taken == wanted:
                yield item
                wanted += stride
            taken += 1
            if taken == end:
                return


@stands_for(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    total, has_total = blank(1), initial is not None
    if initial is not None:
        put(total, 0, initial)
        yield initial
    for item in iterable:
        if has_total:
            item = item_at(total, 0) + item if func is None else func(item_at(total, 0), item)
        put(total, 0, item)
        has_total = True
        yield item


@stands_for(itertools.pairwise)
def _pairwise(items: Any, /) -> Iterator[tuple[Any, Any]]:
    last, has_last = blank(1), False
    for item in items:
        if has_last:
            yield item_at(last, 0), item
        put(last, 0, item)
        has_last = True


@stands_for(itertools.takewhile)
def _take_while(test: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


@stands_for(itertools.dropwhile)
def _drop_while(test: Any, items: Any, /) -> Iterator[Any]:
    has_begun = False
    for item in items:
        has_begun = has_begun or not test(item)
        if has_begun:
            yield item


@stands_for(itertools.filterfalse)
def _filter_false(test: Any, items: Any, /) -> Iterator[Any]:
    return (item for item in items if not (item if test is None else test(item)))


@stands_for(itertools.compress)
def _compress(data: Any, selectors: Any) -> Iterator[Any]:
    return (item for item, is_kept in zip(data, selectors) if is_kept)  # noqa: B905


@stands_for(itertools.starmap)
def _star_map(function: Any, rows: Any, /) -> Iterator[Any]:
    return (function(*row) for row in rows)


@stands_for(itertools.zip_longest)
def _zip_longest(*sources: Any, fillvalue: Any = None) -> Iterator[tuple[Any, ...]]:
    iterators = mapped(iter, sources)
    while True:
        found = filled(1, False)
        row = mapped(_next_or_filler, iterators, fillvalue, found)
        if not found[0]:
            return
        yield row


def _next_or_filler(iterator: Any, filler: Any, found: Any) -> Any:
    try:
        item = next(iterator)
    except StopIteration:
        return filler
    found[0] = True
    return item


@stands_for(getattr(itertools, "batched", (itertools, "batched")))
def _batched(iterable: Any, n: int) -> Iterator[tuple[Any, ...]]:
    source = iter(iterable)
    while batch := tuple(itertools.islice(source, within(n, 1, LIMIT))):
        yield batch


@stands_for(itertools.groupby)
class Groups:
    def __init__(self, iterable: Any, key: Any = None) -> None:
        self._source, self._key = iter(iterable), key
        # Whether an item has been read but not handed on, and how many groups have begun.
        self._is_waiting, self._groups = False, 0

    def __iter__(self) -> "Groups":
        return self

    def __next__(self) -> tuple[Any, "Group"]:
        while True:
            self._read_ahead()
            if self._groups == 0 or not is_same(self._label, self._item_label):
                break
            self._is_waiting = False
        self._label: Any = self._item_label
        self._groups += 1
        return self._label, Group(self)

    def _read_ahead(self) -> None:
        if not self._is_waiting:
            self._item = item = next(self._source)
            self._item_label = item if self._key is None else self._key(item)
            self._is_waiting = True


class Group:
    def __init__(self, groups: Groups) -> None:
        self._groups, self._number = groups, groups._groups

    def __iter__(self) -> "Group":
        return self

    def __next__(self) -> Any:
        groups = self._groups
        if groups._groups != self._number:
            throw(StopIteration)
        groups._read_ahead()
        if not is_same(groups._label, groups._item_label):
            throw(StopIteration)
        groups._is_waiting = False
        return groups._item


@stands_for(itertools.product)
def _product(*sources: Any, repeat: int = 1) -> Iterator[tuple[Any, ...]]:
    pools = mapped(tuple, sources)
    if is_known(repeat) and len(pools) * within(repeat, 0, LIMIT) <= _MOST_NESTED_LOOPS:
        return _nested(_repeated(pools, repeat))
    (pool,) = pools
    return _arrangements(pool, repeat, -1, False)


def _repeated(pools: Any, times: int) -> Any:
    return (*pools, *_repeated(pools, times - 1)) if times else ()


def _nested(pools: Any) -> Iterator[tuple[Any, ...]]:
    if len(pools) == 0:
        yield ()
    else:
        for place in range(len(pools[0])):
            for rest in _nested(pools[1:]):
                yield pools[0][place], *rest


@stands_for(itertools.combinations)
def _combinations(iterable: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _rising(tuple(iterable), r, 1)


@stands_for(itertools.combinations_with_replacement)
def _combinations_with_replacement(iterable: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _rising(tuple(iterable), r, 0)


@stands_for(itertools.permutations)
def _permutations(iterable: Any, r: int | None = None) -> Iterator[tuple[Any, ...]]:
    pool = tuple(iterable)
    return _arrangements(pool, len(pool) if r is None else r, -1, True)


def _rising(pool: Any, size: int, gap: int) -> Iterator[tuple[Any, ...]]:
    if is_known(size) and within(size, 0, LIMIT) <= _MOST_NESTED_LOOPS:
        return _nested_rising(pool, whole(size), gap, 0)
    return _arrangements(pool, size, gap, False)


def _nested_rising(pool: Any, size: int, gap: int, first: int) -> Iterator[tuple[Any, ...]]:
    if size == 0:
        yield ()
    else:
        for place in range(first, len(pool) - gap * (size - 1)):
            for rest in _nested_rising(pool, size - 1, gap, place + gap):
                yield pool[place], *rest


def _arrangements(pool: Any, size: int, gap: int, are_distinct: bool) -> Iterator[tuple[Any, ...]]:
    """Choose places in a pool by backtracking. Each is `gap` past the last, unless that is -1."""
    places, depth = filled(within(size, 0, LIMIT) + 1, -1), 0
    while depth >= 0:
        if depth == size:
            yield tuple([pool[item_at(places, at)] for at in range(size)])
            depth -= 1
            continue
        places[depth] += 1
        place = places[depth]
        if place >= len(pool):
            depth -= 1
        elif not (are_distinct and any(item_at(places, at) == place for at in range(depth))):
            depth += 1
            places[depth] = place + gap - 1 if gap >= 0 else -1
