"""Things that can be called and kept: bound methods, and those of `functools` and `operator`."""

import functools
import operator
from dataclasses import dataclass
from types import MethodType
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import blank, item_at, mapped, put, stands_for
from rollmill.compiler.front.reflection import call_method


@dataclass
class BoundMethod:
    stands_for: ClassVar[type] = MethodType
    owner: Any
    name: str

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return call_method(self.owner, self.name, *arguments, **named)


stands_for(MethodType)(BoundMethod)


@dataclass
class Partial:
    stands_for: ClassVar[type] = functools.partial
    function: Any
    arguments: tuple[Any, ...]
    named: dict[str, Any]

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*self.arguments, *arguments, **self.named, **named)


@stands_for(functools.partial)
def _partial(function: Any, /, *arguments: Any, **named: Any) -> Partial:
    return Partial(function, arguments, named)


@stands_for(functools.reduce)
def _reduce(function: Any, items: Any, /, *initial: Any) -> Any:
    total, has_total = blank(1), len(initial) > 0
    if len(initial):
        put(total, 0, initial[0])
    for item in items:
        put(total, 0, function(item_at(total, 0), item) if has_total else item)
        has_total = True
    if not has_total:
        raise TypeError
    return item_at(total, 0)


@dataclass
class ComparisonKey:
    compare: Any
    item: Any

    def __lt__(self, other: "ComparisonKey") -> Any:
        return self.compare(self.item, other.item) < 0

    def __gt__(self, other: "ComparisonKey") -> Any:
        return self.compare(self.item, other.item) > 0


@stands_for(functools.cmp_to_key)
def _comparison_as_key(compare: Any, /) -> Partial:
    return _partial(ComparisonKey, compare)


def _getter(get: Any, keys: Any, owner: Any, /) -> Any:
    return get(keys[0], owner) if len(keys) == 1 else mapped(get, keys, owner)


def _item(key: Any, owner: Any) -> Any:
    return owner[key]


def _attribute(path: str, owner: Any) -> Any:
    name, dot, rest = path.partition(".")
    return _attribute(rest, getattr(owner, name)) if dot else getattr(owner, name)


@stands_for(operator.itemgetter)
def _item_getter(first: Any, /, *others: Any) -> Partial:
    return _partial(_getter, _item, (first, *others))


@stands_for(operator.attrgetter)
def _attribute_getter(first: str, /, *others: str) -> Partial:
    return _partial(_getter, _attribute, (first, *others))


@stands_for(operator.methodcaller)
def _method_caller(name: str, /, *arguments: Any) -> Partial:
    return _partial(_call_method, name, arguments)


def _call_method(name: str, arguments: Any, owner: Any, /) -> Any:
    return call_method(owner, name, *arguments)


@stands_for(operator.getitem)
def _get_item(items: Any, key: Any, /) -> Any:
    return items[key]


@stands_for(operator.contains)
def _contains(items: Any, item: Any, /) -> bool:
    return item in items


@stands_for(operator.not_)
def _not(value: Any, /) -> bool:
    return not value
