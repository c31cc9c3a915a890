"""Errors that Python raises as soon as an iterator or a function is made from wrong arguments.

The prelude's `zip` looks at its arguments only when its items are taken, but Python's `zip(5)`
raises at once. So the real function is called first, on samples of the arguments' types.
"""

import functools
import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.types import Value, python_type

_PUTTING_OFF = {enumerate, filter, iter, map, zip, functools.partial}
_PUTTING_OFF |= {operator.attrgetter, operator.methodcaller}
_PUTTING_OFF |= {each for each in vars(itertools).values() if isinstance(each, type)}
_PLAIN: tuple[object, ...] = 1, 1.0, True, None, "a", (), [], {}, set(), frozenset()
_SAMPLES = {type(each): each for each in _PLAIN}


class _Anything(int):
    """Passes for a value of any other type."""

    def __call__(self) -> None: ...

    def __iter__(self) -> Iterator[None]:
        return iter(())


def check_arguments(
    t: Context, function: Any, given: Sequence[Value], keywords: Mapping[str, Value]
) -> None:
    if function in _PUTTING_OFF:
        try:
            function(*map(_sample, given), **{name: _sample(x) for name, x in keywords.items()})
        except (TypeError, ValueError):
            t.bail(RAISES)


def _sample(value: Value) -> Any:
    return _SAMPLES.get(python_type(value.type), _Anything(1))
