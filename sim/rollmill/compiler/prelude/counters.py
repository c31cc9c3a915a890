"""`Counter` and `defaultdict`, the dicts that have an answer for a key that is missing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import refuse, stands_for, throw
from rollmill.compiler.prelude.dicts import Dict, update
from rollmill.compiler.prelude.tables import new_table


@dataclass
class CounterDict(Dict):
    stands_for: ClassVar[type] = Counter

    def __getitem__(self, key: Any) -> Any:
        return self.get(key, 0)

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, items: Any = None, /, **named: Any) -> None:
        if isinstance(items, Mapping):
            is_empty = not self
            for key, count in items.items():
                self[key] = count if is_empty else count + self[key]
        elif items is not None:
            for key in items:
                self[key] += 1
        if len(named):
            self.update(named)

    def subtract(self, items: Any, /) -> None:
        if isinstance(items, Mapping):
            for key, count in items.items():
                self[key] = self[key] - count
        else:
            for key in items:
                self[key] -= 1

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        return _holds_for_all(lambda mine, theirs: mine == theirs, self, other)

    def __le__(self, other: Any) -> bool:
        return _holds_for_all(lambda mine, theirs: mine <= theirs, self, other)

    def __ge__(self, other: Any) -> bool:
        return _holds_for_all(lambda mine, theirs: mine >= theirs, self, other)

    def __add__(self, other: Any) -> "CounterDict":
        return _combined(lambda mine, theirs: mine + theirs, self, other)

    def __radd__(self, other: Any) -> Any:
        return _as_made(other) + self

    def __sub__(self, other: Any) -> "CounterDict":
        return _combined(lambda mine, theirs: mine - theirs, self, other)

    def __rsub__(self, other: Any) -> Any:
        return _as_made(other) - self

    def __or__(self, other: Any) -> "CounterDict":
        return _combined(lambda mine, theirs: max(mine, theirs), self, other)

    def __ror__(self, other: Any) -> Any:
        return _as_made(other) | self

    def __and__(self, other: Any) -> "CounterDict":
        return _combined(lambda mine, theirs: min(theirs, mine), self, other)

    def __rand__(self, other: Any) -> Any:
        return _as_made(other) & self

    def __iadd__(self, other: Any) -> "CounterDict":
        for key, count in other.items():
            self[key] += count
        return _keeping_positive(self)

    def __isub__(self, other: Any) -> "CounterDict":
        for key, count in other.items():
            self[key] -= count
        return _keeping_positive(self)

    def __ior__(self, other: Any) -> Any:
        refuse("changes in place a", self)

    __iand__ = __ior__


@stands_for(Counter, (Counter, "copy"))
def _counter(items: Any = None, /, **named: Any) -> CounterDict:
    made = CounterDict(new_table())
    made.update(items, **named)
    return made


@stands_for((Counter, "most_common"))
def _most_common(counts: Any, n: int | None = None) -> Any:
    if n == 1 and len(counts):
        return [max(counts.items(), key=_count_of)]
    ranked = sorted(counts.items(), key=_count_of, reverse=True)
    return ranked if n is None else ranked[: max(0, n)]


def _count_of(pair: tuple[Any, Any]) -> Any:
    return pair[1]


@stands_for((Counter, "total"))
def _total(counts: Any) -> Any:
    return sum(counts.values())


@stands_for((Counter, "elements"))
def _elements(counts: Any) -> Iterator[Any]:
    return (key for key, count in counts.items() for _ in range(count))


def _checked(counts: Any) -> Any:
    return counts if type(counts) is Counter else refuse("combines a Counter with a", counts)


def _as_made(counts: Any) -> CounterDict:
    return _counter(_checked(counts))


def _holds_for_all(test: Any, one: Any, other: Any) -> bool:
    if not all(test(one[key], other[key]) for key in _checked(other)):
        return False
    return all(test(one[key], other[key]) for key in one)


def _combined(combine: Any, one: Any, other: Any) -> CounterDict:
    made = _counter()
    for key, count in one.items():
        if (combined := combine(count, other[key])) > 0:
            made[key] = combined
    for key, count in _checked(other).items():
        if key not in one and (combined := combine(0, count)) > 0:
            made[key] = combined
    return made


def _keeping_positive(counts: CounterDict) -> CounterDict:
    for key in [key for key, count in counts.items() if not count > 0]:
        del counts[key]
    return counts


@dataclass
class DefaultDict(Dict):
    stands_for: ClassVar[type] = defaultdict
    factory: Any

    def __getitem__(self, key: Any) -> Any:
        if self.factory is not int:
            return Dict.__getitem__(self, key)
        self[key] = count = self.get(key, 0)
        return count

    def __missing__(self, key: Any) -> Any:
        if self.factory is None:
            throw(KeyError)
        self[key] = made = self.factory()
        return made

    @property
    def default_factory(self) -> Any:
        return self.factory


@stands_for(defaultdict)
def _default_dict(factory: Any = None, items: Any = (), /) -> DefaultDict:
    if factory is not None and not callable(factory):
        raise TypeError
    made = DefaultDict(new_table(), factory)
    update(made, items)
    return made


@stands_for((defaultdict, "copy"))
def _copy(mapping: Any) -> DefaultDict:
    return _default_dict(mapping.default_factory, mapping)
