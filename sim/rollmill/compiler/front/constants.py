"""Which constants Python may work on while compiling, since that runs none of the user's code.

A constant is *plain* if its own type is on a list, so that it can be measured or indexed. It is
*inert* if all that it holds is plain too, so that it can be compared, hashed or added up. A list
of cards that have their own `__lt__` is plain, but not inert.
"""

import dataclasses
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from enum import Enum
from fractions import Fraction
from types import (
    BuiltinFunctionType,
    EllipsisType,
    FunctionType,
    MappingProxyType,
    NoneType,
    UnionType,
)
from typing import Any

import numpy as np

from rollmill.compiler.front.classes import (
    has_ordinary_metaclass,
    has_written_text,
    is_plain_class,
)
from rollmill.compiler.front.types import ConstantChoice, Known, Placeholder, Value, parts_of

VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
MAPPINGS = (dict, Counter, OrderedDict, defaultdict, MappingProxyType)
SEQUENCES = (tuple, list, str, range, np.ndarray, deque)
_ATOMS = {NoneType, EllipsisType, bool, int, float, str, range, Fraction, re.Pattern, re.Match}
_ATOMS |= {FunctionType, BuiltinFunctionType, UnionType, np.str_}
_ATOMS |= {np.dtype(code).type for code in np.typecodes["AllInteger"] + np.typecodes["Float"] + "?"}
_PLAIN = {*_ATOMS, *VIEWS, *MAPPINGS, *SEQUENCES, set, frozenset, slice}
_TABLES = {"DataFrame", "Series", "Index", "RangeIndex"}
_TABLES |= {"_LocIndexer", "_iLocIndexer", "_AtIndexer", "_iAtIndexer"}


def is_table(constant: object) -> bool:
    """Tell whether something is a pandas table or part of one, without importing pandas."""
    cls = type(constant)
    return cls.__name__ in _TABLES and cls.__module__.partition(".")[0] == "pandas"


def is_plain(constant: object) -> bool:
    cls = type(constant)
    if cls in _PLAIN:
        return True
    if isinstance(constant, type):
        return has_ordinary_metaclass(constant)
    return is_plain_class(cls) or is_table(constant) or isinstance(constant, np.dtype)


def is_inert_constant(constant: object, as_text: bool = False) -> bool:
    """If `as_text`, making text of it must also run none of the user's code, nor show a set."""
    if type(constant) in _ATOMS:
        return True
    for each in all_parts([constant]):
        has_own_text = as_text and (
            has_written_text(type(each)) or isinstance(each, set | frozenset)
        )
        if has_own_text or not is_plain(each):
            return False
    return True


def all_parts(constants: Iterable[object]) -> Iterator[object]:
    """Yield these constants and all that they hold, but for numbers, text and the like."""
    waiting, seen = list(constants), {}
    while waiting:
        if type(each := waiting.pop()) not in _ATOMS and id(each) not in seen:
            seen[id(each)] = each
            yield each
            waiting += _parts(each)


def _parts(constant: Any) -> Iterable[Any]:
    if isinstance(constant, tuple):
        return tuple.__iter__(constant)
    if type(constant) in MAPPINGS:
        return (*constant.keys(), *constant.values())
    if isinstance(constant, np.ndarray):
        return constant.flat if constant.dtype.hasobject else ()
    if isinstance(constant, Enum):
        return [constant._value_]
    if type(constant) in (list, set, frozenset, deque, *VIEWS):
        return list(constant)
    if isinstance(constant, slice):
        return constant.start, constant.stop, constant.step
    if dataclasses.is_dataclass(constant) and not isinstance(constant, type):
        return [getattr(constant, field.name, None) for field in dataclasses.fields(constant)]
    return ()


def constants_in(value: Value) -> list[Any]:
    """Return all that a constant, or a choice among constants, can be. Else nothing."""
    options = value.type.options if isinstance(value.type, ConstantChoice) else [value.type]
    return [option.value for option in options if isinstance(option, Known)]


def is_constant(value: Value, *types: type) -> bool:
    """Tell whether a value is always a plain constant, of one of the types if any are given."""
    constants = constants_in(value)
    fits = (is_plain(each) and isinstance(each, types or object) for each in constants)
    return bool(constants) and all(fits)


def is_real_constant(value: Value) -> bool:
    """Tell whether a value is one constant that Python would have too."""
    return value.is_known and not isinstance(value.constant, Placeholder)


def has_inert_constants(value: Value, as_text: bool = False) -> bool:
    """Tell whether each constant that is part of a value is inert."""
    constants = (each for part in parts_of(value.type) for each in constants_in(Value(part)))
    return all(is_inert_constant(each, as_text) for each in constants)
