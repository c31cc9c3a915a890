"""What operators, built-in functions and draws do to ranges. All that is not listed is unknown."""

import ast
import builtins
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from rollmill.games.bounds import Bounds
from rollmill.games.own.ranges.values import (
    ANY_NUMBER,
    CHANCE,
    NOTHING,
    TRUTH,
    UNKNOWN,
    Abstract,
    DeckOf,
    Interval,
    Lookup,
    SequenceOf,
    items_of,
    joined,
    list_of,
    tuple_of,
)
from rollmill.usercode.generators import random_module

Arguments = Sequence[Abstract]
Keywords = Mapping[str, Abstract]

_OPERATORS: dict[type, Callable[[Bounds, Bounds], Bounds]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv},
    **{ast.Mod: operator.mod, ast.Pow: operator.pow},
}
_ONE, _SIX, _ZERO = (Interval(Bounds.at(n), is_whole=True) for n in (1, 6, 0))
# The names of each draw's arguments, in order.
_PARAMETERS = {
    **{"die": ("sides",), "dice": ("n", "sides"), "binomial": ("n",), "uniform": ("low", "high")},
    **{"choice": ("items",), "shuffled": ("items",), "sample": ("items", "k"), "deck": ("cards",)},
    "decide": ("items",),
}


def operated(operation: ast.operator, left: Abstract, right: Abstract) -> Abstract:
    kind = type(operation)
    if isinstance(left, Interval) and isinstance(right, Interval) and kind in _OPERATORS:
        stays_whole = kind is not ast.Div and (kind is not ast.Pow or right.bounds.low >= 0)
        bounds = _OPERATORS[kind](left.bounds, right.bounds)
        return Interval(bounds, left.is_whole and right.is_whole and stays_whole)
    if kind is ast.Add and isinstance(left, SequenceOf) and isinstance(right, SequenceOf):
        return SequenceOf(
            joined(left.item, right.item), left.length + right.length, None, left.is_mutable
        )
    if kind is ast.Mult and isinstance(left, SequenceOf) and isinstance(right, Interval):
        length = left.length * right.bounds.greater(Bounds.at(0))
        return SequenceOf(left.item, length, None, left.is_mutable)
    return NOTHING if NOTHING in (left, right) else UNKNOWN


def called(function: object, arguments: Arguments, keywords: Keywords) -> Abstract:
    """Return the result of a function of the standard library."""
    name = getattr(function, "__name__", "")
    if keywords.keys() - ({"reverse", "key"} if function is sorted else set()):
        return UNKNOWN
    # A game's `random` has been replaced by this module, which draws from the run's seed.
    if function is getattr(random_module, name, None):
        return _from_random(name, arguments)
    if function in (math.floor, math.ceil) or function is getattr(builtins, name, None):
        return _built_in(name, arguments) if arguments else UNKNOWN
    return UNKNOWN


def method_called(owner: Abstract, name: str, arguments: Arguments, keywords: Keywords) -> Abstract:
    if owner is CHANCE:
        named = dict(zip(_PARAMETERS.get(name, ()), arguments, strict=False))
        return _drawn(name, named | dict(keywords))
    if keywords:
        return UNKNOWN
    match owner, name, arguments:
        case DeckOf(card), "draw", []:
            return card
        case SequenceOf(item), "pop", _:
            return item
        case SequenceOf(_, length), "count" | "index", _:
            return Interval(Bounds(0, length.high), is_whole=True)
        case Lookup(entries), "get", [_, default]:
            return joined(default, *entries.values())
        case Lookup(entries), "values", []:
            return list_of(joined(*entries.values()), len(entries))
        case Lookup(entries), "keys", []:
            return items_of(owner)
        case Lookup(entries), "items", []:
            pair = tuple_of([items_of(owner).item, joined(*entries.values())])
            return list_of(pair, len(entries))
    return UNKNOWN


def _drawn(name: str, given: Keywords) -> Abstract:
    sides, items = _bounds(given.get("sides", _SIX)), items_of(given.get("items", UNKNOWN))
    face, count = Interval(Bounds(1, max(1, sides.high)), True), _bounds(given.get("n", UNKNOWN))
    match name:
        case "die":
            return face
        case "dice":
            return SequenceOf(face, count.greater(Bounds.at(0)))
        case "coin":
            return TRUTH
        case "choice" | "decide":
            return items.item
        case "shuffled":
            return list_of(items.item, items.length.high)
        case "sample":
            return list_of(items.item, _bounds(given.get("k", UNKNOWN)).high)
        case "deck":
            return DeckOf(items_of(given.get("cards", UNKNOWN)).item)
        case "binomial":
            return Interval(Bounds(0, max(0, count.high)), is_whole=True)
        case "uniform":
            return Interval(_bounds(given.get("low", _ZERO)) | _bounds(given.get("high", _ONE)))
    return ANY_NUMBER if name in ("poisson", "normal", "exponential") else UNKNOWN


def _from_random(name: str, arguments: Arguments) -> Abstract:
    match name, arguments:
        case "random", []:
            return Interval(Bounds(0, 1))
        case "randint" | "uniform" | "randrange", [low, high]:
            return Interval(_bounds(low) | _bounds(high), is_whole=name != "uniform")
        case "randrange", [stop]:
            return Interval(Bounds.at(0) | _bounds(stop), is_whole=True)
        case "choice", [items] if isinstance(items, SequenceOf):
            return items.item
    return UNKNOWN


def _built_in(name: str, arguments: Arguments) -> Abstract:
    first = arguments[0]
    items = items_of(first)
    match name, arguments:
        case "bool" | "any" | "all" | "isinstance", _:
            return TRUTH
        case "len", [_]:
            return Interval(items.length, is_whole=True)
        case "min" | "max", [_]:
            return items.item
        case "min" | "max", _ if any(isinstance(each, Interval) for each in arguments):
            extreme = Bounds.lesser if name == "min" else Bounds.greater
            is_whole = all(isinstance(each, Interval) and each.is_whole for each in arguments)
            return Interval(reduce(extreme, map(_bounds, arguments)), is_whole)
        case "sum", [_] if isinstance(items.item, Interval):
            return _summed(items.item, items.length)
        case "abs", [Interval(bounds, is_whole)]:
            return Interval(abs(bounds), is_whole)
        case "float", [_]:
            return Interval(_bounds(first))
        case "int" | "floor" | "ceil" | "round", [_]:
            return Interval(_to_whole(_bounds(first)), is_whole=True)
        case "round", [Interval(bounds), Interval(digits)] if digits.low >= 0:
            return Interval(_to_whole(bounds))
        case "sorted" | "list", [_]:
            return list_of(items.item, items.length.high)
        case "tuple", [_]:
            return SequenceOf(items.item, items.length)
        case "enumerate", [_]:
            places = Interval(Bounds(0, items.length.high), is_whole=True)
            return SequenceOf(tuple_of([places, items.item]), Bounds(0, items.length.high))
        case "range", [_] | [_, _]:
            return _range(*[Bounds.at(0), *map(_bounds, arguments)][-2:])
    return UNKNOWN


def _summed(item: Interval, length: Bounds) -> Interval:
    bounds = item.bounds * length
    # Adding floats one by one can round further than one multiplication does.
    return Interval(bounds if item.is_whole else bounds * Bounds(1 - 1e-9, 1 + 1e-9), item.is_whole)


def _range(start: Bounds, stop: Bounds) -> SequenceOf:
    length = (stop - start).greater(Bounds.at(0))
    item = Interval(Bounds(start.low, stop.high - 1), is_whole=True) if length.high else NOTHING
    return SequenceOf(item, length)


def _to_whole(bounds: Bounds) -> Bounds:
    return Bounds(bounds.rounded_down().low, -(-bounds).rounded_down().low)


def _bounds(value: Abstract) -> Bounds:
    return value.bounds if isinstance(value, Interval) else Bounds()
