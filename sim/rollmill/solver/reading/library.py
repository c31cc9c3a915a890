"""The parts of Python that a solved game may use: those that depend only on their arguments."""

import itertools
import logging
import operator
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, Self

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Mistake, Obstacle, TooLarge
from rollmill.solver.reading.checks import CheckedBuiltins
from rollmill.solver.reading.generators import Resumable
from rollmill.usercode.purity import PURE_BUILTINS

_HARMLESS = (*PURE_BUILTINS, print)
NAMED = {id(each): f"${each.__name__}" for each in _HARMLESS}
_OTHER_BUILTINS = (map, filter, object, super, next, NotImplemented, getattr, setattr, hasattr)
_LOGGING = (logging.debug, logging.info, logging.warning, logging.error)
# Libraries' objects that never change, and so need no copy.
CONSTANT_TYPES = (re.Pattern, slice, type(Ellipsis))
_MODULES = {"bisect", "collections", "copy", "dataclasses", "fractions", "functools", "heapq"}
_MODULES |= {"itertools", "math", "operator", "statistics", "numpy", "typing", "re"}
# What reads memory, files or a generator, or reaches an attribute by its name.
_REFUSED = {"empty", "empty_like", "ndarray", "NormalDist", "attrgetter", "methodcaller", "tee"}
_REFUSED |= {"cache", "lru_cache", "memmap", "frombuffer", "as_strided", "genfromtxt", "fromfile"}
# What would get round the check on `is`.
_REFUSED |= {"is_", "is_not"}
_LONGEST_NUMBER = 2**15
_TICKS_AT_ONCE = 256


def module_of(value: object) -> str:
    return str(getattr(value, "__module__", None) or type(value).__module__).lstrip("_")


def is_allowed(value: object) -> bool:
    if any(value is each for each in (*_OTHER_BUILTINS, *_LOGGING)):
        return True
    if isinstance(value, logging.Logger):
        return True
    if isinstance(value, type) and value.__module__ == "builtins":
        return issubclass(value, Exception)
    module, name = module_of(value), getattr(value, "__name__", "")
    if "random" in module or name in _REFUSED or name.startswith(("load", "save", "seterr")):
        return False
    known = module.partition(".")[0] in _MODULES
    return known and callable(value) and _stands_alone(value)


def _stands_alone(value: object) -> bool:
    """Tell a library's own function or class from an object that carries the user's."""
    owner = getattr(value, "__self__", None)
    return hasattr(value, "__name__") and (owner is None or isinstance(owner, ModuleType))


class Entries:
    """Walks a dict's items or values. Unlike Python's iterators, it can be stored and resumed."""

    def __init__(self, mapping: Mapping[Any, Any], with_keys: bool) -> None:
        self.mapping, self.with_keys = mapping, with_keys
        self.keys, self.size = tuple(mapping), len(mapping)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if tuple(self.mapping)[self.size - len(self.keys) :] != self.keys:
            raise RuntimeError("dictionary changed during iteration")
        if not self.keys:
            raise StopIteration
        key, self.keys = self.keys[0], self.keys[1:]
        return (key, self.mapping[key]) if self.with_keys else self.mapping[key]


class Endless:
    """`itertools.count` and `cycle` in a form that can be stored, and that spends steps."""

    def __init__(self, tick: Callable[[], bool], at: Any, step: Any, cycle: Any = None) -> None:
        self.tick, self.at, self.step, self.cycle = tick, at, step, cycle

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        self.tick()
        at, self.at = self.at, self.at + self.step
        if self.cycle is None:
            return at
        self.at %= len(self.cycle)
        return self.cycle[at]


class Leaving(BaseException):
    """Carries a `return`, `break` or `continue` out of a `try` statement."""


class _Silence:
    """Stands for `print` and for a logger."""

    def __call__(self, *_: object, **__: object) -> None:
        return None

    debug = info = warning = error = __call__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Obstacle(f"it uses a logger's {name}")


def builtins_for(budget: Budget, assumptions: Assumptions, scope: dict[str, Any]) -> dict[str, Any]:
    """Return the functions that steps call by a `$` name."""

    def pay(steps: int) -> bool:
        budget.spend(steps)
        return True

    def more_ticks() -> Iterator[bool]:
        # If this function itself raised, the chain below would end for good.
        paying = map(pay, [_TICKS_AT_ONCE // 4])
        return itertools.chain(paying, itertools.repeat(True, _TICKS_AT_ONCE - 1))

    # This way most ticks cost no call of a Python function.
    ticks = itertools.chain.from_iterable(iter(more_ticks, None))

    def power(base: Any, exponent: Any, modulus: Any = None) -> Any:
        if type(base) is int and modulus is None and abs(base) > 1:
            _check_length(base.bit_length(), exponent)
        return pow(base, exponent, modulus)

    def shift(number: Any, places: Any) -> Any:
        _check_length(1, places)
        return number << places

    return (
        {NAMED[id(each)]: each for each in _HARMLESS}
        | CheckedBuiltins(budget, assumptions, scope).by_name()
        | {
            "$tick": ticks.__next__,
            "$pow": power,
            "$shift": shift,
            "$unmatched": lambda: assumptions.withdraw("repeats"),
            "$print": _Silence(),
            "$fits": _check_sample,
            "$entries": _entries,
            "$whole": _whole,
            "$unsummed": lambda: assumptions.withdraw("regrouped_sums"),
            "$undealt": lambda: assumptions.withdraw("deals"),
            "$nothing": lambda: Mistake("a trial can end without returning anything"),
            "$dispatches": _check_dispatch,
            "$advance": next,
            "$end": object(),
            "$locals": locals,
            "$Resumable": Resumable,
            "$Obstacle": Obstacle,
            "$Leaving": Leaving,
            "$Exception": Exception,
        }
    )


def items_of(value: object) -> list[Any] | None:
    return list(value) if isinstance(value, deque) else None


def stand_in(value: object, scope: Mapping[str, Any]) -> object:
    """Return what to use for a library's function: itself, unless its work may have no end."""
    tick = scope["$tick"]

    def by_name(owner: object, name: str, *rest: object) -> Any:
        if name.startswith("__"):
            raise Obstacle(f"it uses {name}")
        return value(owner, name, *rest)  # type: ignore[operator]

    def listed(*arguments: Any, **options: Any) -> Iterator[Any]:
        return iter([each for each in value(*arguments, **options) if tick()])  # type: ignore[operator]

    if any(value is each for each in (getattr, setattr, hasattr)):
        return by_name
    if isinstance(value, logging.Logger) or any(value is each for each in _LOGGING):
        return scope["$print"]
    if value is itertools.count:
        return lambda start=0, step=1: Endless(tick, start, step)
    if value is itertools.cycle:
        return lambda items: Endless(tick, 0, 1, items[:] if type(items) is str else tuple(items))
    choosing = ("product", "permutations", "combinations", "combinations_with_replacement")
    return listed if any(value is getattr(itertools, name) for name in choosing) else value


def _entries(mapping: Any, with_keys: bool) -> Any:
    if type(mapping) in (dict, Counter, defaultdict):
        return Entries(mapping, with_keys)
    return mapping.items() if with_keys else mapping.values()


def _check_dispatch(receiver: object, name: str, function: object) -> None:
    method = getattr(receiver, name)
    if getattr(method, "__func__", None) is not function or method.__self__ is not receiver:
        raise Obstacle(f"{name} is the name of more than one method")


def _check_sample(items: int, taken: int) -> None:
    if not 0 <= operator.index(taken) <= items:
        raise ValueError(f"cannot take {taken} of {items} items")


def _check_length(bits: int, times: Any) -> None:
    if type(times) is int and bits * times > _LONGEST_NUMBER:
        raise TooLarge


def _whole(value: object) -> int:
    if type(value) is not int:
        raise TypeError("not a whole number")
    return value
