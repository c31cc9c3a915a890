"""`deque`, `heapq` and `bisect`."""

import bisect
import heapq
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import (
    assume_below,
    blank,
    grow,
    is_fixed,
    is_lazy,
    item_at,
    put,
    refuse,
    stands_for,
    throw,
    unbounded,
    whole,
    within,
)
from rollmill.compiler.front.reflection import is_ordered
from rollmill.compiler.front.types import MOST_ITEMS
from rollmill.compiler.prelude.comparisons import are_equal_rows
from rollmill.compiler.prelude.tables import filled

_HEAD, _SIZE, _CHANGES = range(3)
_FIRST_ROOM = 16
# CPython heapifies longer lists in another order.
_LONGEST_HEAPIFIED = 2500


@dataclass
class Deque:
    """A ring buffer, whose length is a power of two."""

    stands_for: ClassVar[type] = deque
    ring: list[Any]
    state: list[int]
    limit: int | None

    @property
    def maxlen(self) -> int | None:
        return self.limit

    def __len__(self) -> Any:
        return assume_below(item_at(self.state, _SIZE), MOST_ITEMS)

    def __getitem__(self, index: int) -> Any:
        return item_at(self.ring, _slot(self, _checked(self, index)))

    def __setitem__(self, index: int, item: Any) -> None:
        put(self.ring, _slot(self, _checked(self, index)), item)

    def __iter__(self) -> Iterator[Any]:
        return _each(self, self.state[_CHANGES], False)

    def __reversed__(self) -> Iterator[Any]:
        return _each(self, self.state[_CHANGES], True)

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, deque) and are_equal_rows(list(self), list(other))

    def __iadd__(self, items: Any) -> "Deque":
        self.extend(items)
        return self

    def append(self, item: Any, /) -> None:
        _make_room(self)
        put(self.ring, _slot(self, len(self)), item)
        _move_ends(self, 0, 1)
        if self.limit is not None and len(self) > self.limit:
            _move_ends(self, 1, -1)

    def appendleft(self, item: Any, /) -> None:
        _make_room(self)
        put(self.ring, _slot(self, -1), item)
        _move_ends(self, -1, 1)
        if self.limit is not None and len(self) > self.limit:
            _move_ends(self, 0, -1)

    def pop(self) -> Any:
        item = self[-1]
        _move_ends(self, 0, -1)
        return item

    def popleft(self) -> Any:
        item = self[0]
        _move_ends(self, 1, -1)
        return item

    def extend(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, deque) else items:
            self.append(item)

    def extendleft(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, deque) else items:
            self.appendleft(item)

    def rotate(self, steps: int = 1, /) -> None:
        if len(self) > 1 and whole(steps) < 0:
            for _ in range(-steps % len(self)):
                self.append(self.popleft())
        elif len(self) > 1:
            for _ in range(steps % len(self)):
                self.appendleft(self.pop())

    def clear(self) -> None:
        _move_ends(self, 0, -len(self))

    def count(self, item: Any, /) -> int:
        return list(self).count(item)

    def index(self, item: Any, /) -> int:
        return list(self).index(item)

    def remove(self, item: Any, /) -> None:
        for place in range(self.index(item), len(self) - 1):
            self[place] = self[place + 1]
        self.pop()

    def reverse(self) -> None:
        items = list(self)
        self.clear()
        self.extendleft(items)


@stands_for(deque)
def _deque(iterable: Any = (), maxlen: int | None = None) -> Deque:
    limit = None if maxlen is None else within(maxlen, 0, MOST_ITEMS)
    made = Deque(blank(_FIRST_ROOM), filled(3, unbounded(0)), limit)
    made.extend(iterable)
    return made


@stands_for((deque, "copy"))
def _copy(queue: Any) -> Deque:
    return _deque(queue, queue.maxlen)


@stands_for((deque, "identity"))
def _identity(queue: Deque) -> Any:
    return queue.state


def _checked(queue: Deque, index: int) -> Any:
    if not -len(queue) <= whole(index) < len(queue):
        throw(IndexError)
    return index + len(queue) if index < 0 else whole(index)


def _slot(queue: Deque, place: int) -> Any:
    return (item_at(queue.state, _HEAD) + place) & (len(queue.ring) - 1)


def _move_ends(queue: Deque, head: int, size: int) -> None:
    put(queue.state, _HEAD, _slot(queue, head))
    queue.state[_SIZE] += size
    queue.state[_CHANGES] += 1


def _make_room(queue: Deque) -> None:
    room = len(queue.ring)
    if len(queue) == room and (queue.limit is None or queue.limit >= _FIRST_ROOM):
        grow(queue.ring, 2 * room)
        for place in range(queue.state[_HEAD]):
            put(queue.ring, room + place, item_at(queue.ring, place))


def _each(queue: Deque, changes: int, is_backwards: bool) -> Iterator[Any]:
    place = 0
    while queue.state[_CHANGES] == changes:
        if place == len(queue):
            return
        yield item_at(queue.ring, _slot(queue, len(queue) - 1 - place if is_backwards else place))
        place += 1
    raise RuntimeError


def _as_heap(heap: Any) -> Any:
    if type(heap) is not list or is_fixed(heap):
        refuse("uses as a heap a constant or a", heap)
    return heap


def _swap(heap: Any, one: int, other: int) -> None:
    heap[one], heap[other] = heap[other], heap[one]


def _raise_towards(heap: Any, top: int, place: int) -> None:
    while place > top and heap[place] < heap[(place - 1) >> 1]:
        _swap(heap, place, (place - 1) >> 1)
        place = (place - 1) >> 1


def _sink(heap: Any, top: int) -> None:
    """Move an item down to a leaf and back up to its place, which is how CPython breaks ties."""
    place, size = top, len(heap)
    while (child := 2 * place + 1) < size:
        if child + 1 < size:
            child += not heap[child] < heap[child + 1]
        _swap(heap, place, child)
        place = child
    _raise_towards(heap, top, place)


@stands_for(heapq.heappush)
def _push(heap: Any, item: Any, /) -> None:
    _as_heap(heap).append(item)
    _raise_towards(heap, 0, len(heap) - 1)


@stands_for(heapq.heappop)
def _pop(heap: Any, /) -> Any:
    last = _as_heap(heap).pop()
    return _replace(heap, last) if heap else last


@stands_for(heapq.heapreplace)
def _replace(heap: Any, item: Any, /) -> Any:
    least, heap[0] = _as_heap(heap)[0], item
    _sink(heap, 0)
    return least


@stands_for(heapq.heappushpop)
def _push_and_pop(heap: Any, item: Any, /) -> Any:
    return _replace(heap, item) if _as_heap(heap) and heap[0] < item else item


@stands_for(heapq.heapify)
def _heapify(heap: Any, /) -> None:
    for top in reversed(range(within(len(_as_heap(heap)), 0, _LONGEST_HEAPIFIED) // 2)):
        _sink(heap, top)


def _first_sorted(n: int, items: Any, key: Any, reverse: bool) -> Any:
    if n <= 0 and (key is not None or is_lazy(items)):
        raise ValueError
    pairs = [(item, item if key is None else key(item)) for item in items]
    if not is_ordered([rank for _, rank in pairs]):
        refuse("ranks items that are not numbers, text or tuples of them")
    ranked = sorted(pairs, key=lambda pair: pair[1], reverse=reverse)
    return [item for item, _ in ranked[: max(0, n)]]


@stands_for(heapq.nsmallest)
def _smallest(n: int, iterable: Any, key: Any = None) -> Any:
    return _first_sorted(n, iterable, key, False)


@stands_for(heapq.nlargest)
def _largest(n: int, iterable: Any, key: Any = None) -> Any:
    return _first_sorted(n, iterable, key, True)


def _bisect(row: Any, item: Any, low: int, high: Any, key: Any, is_right: bool) -> Any:
    low, high = (
        within(low, 0, MOST_ITEMS),
        len(row) if high is None else within(high, 0, MOST_ITEMS),
    )
    most = max(low, high)
    while low < high:
        middle = (low + high) >> 1
        rank = row[middle] if key is None else key(row[middle])
        if item < rank if is_right else not rank < item:
            high = middle
        else:
            low = middle + 1
    return assume_below(low, most + 1)


def _stand_in_for_bisect(find: Any, insert: Any, is_right: bool) -> None:
    @stands_for(find)
    def place(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> Any:
        return _bisect(a, x, lo, hi, key, is_right)

    @stands_for(insert)
    def insort(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> None:
        a.insert(_bisect(a, x if key is None else key(x), lo, hi, key, is_right), x)


_stand_in_for_bisect(bisect.bisect_left, bisect.insort_left, is_right=False)
_stand_in_for_bisect(bisect.bisect_right, bisect.insort_right, is_right=True)
