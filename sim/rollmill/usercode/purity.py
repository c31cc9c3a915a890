"""What built-in functions and methods are known to do, for the compiler and the solver.

A function that is listed here depends only on its arguments, and changes none of them unless
reading it does. That holds for arguments of built-in types: a user's class may override anything.
"""

import logging
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable
from enum import Flag, auto
from fractions import Fraction
from typing import Any

import numpy as np


class Trait(Flag):
    NONE = 0
    # Its result cannot be changed, so one result can stand for every call with these arguments.
    IMMUTABLE = auto()
    # Its result may be a new list, set, dict or array.
    MAKES_CONTAINER = auto()
    # Its result holds no part of its arguments.
    SCALAR = auto()
    # The order of a set that it reads does not show in its result, but for ties.
    IGNORES_ORDER = auto()


_FIXED, _NEW = Trait.IMMUTABLE, Trait.MAKES_CONTAINER
_SCALAR, _ANY_ORDER = Trait.IMMUTABLE | Trait.SCALAR, Trait.IGNORES_ORDER
_MATH = [each for name, each in vars(math).items() if callable(each) and name[0] != "_"]

PURE_BUILTINS: dict[Callable[..., Any], Trait] = {
    **dict.fromkeys((all, any, bool, len), _SCALAR | _ANY_ORDER),
    **dict.fromkeys((float, int, range, str), _SCALAR),
    **dict.fromkeys((frozenset, max, min), _FIXED | _ANY_ORDER),
    **dict.fromkeys((abs, bin, chr, divmod, format, hex, oct, ord, pow, repr, round), _FIXED),
    **dict.fromkeys((sum, tuple), _FIXED),
    **dict.fromkeys((set, sorted), _NEW | _ANY_ORDER),
    **dict.fromkeys((dict, list), _NEW),
    **dict.fromkeys((callable, enumerate, isinstance, iter, reversed, slice), Trait.NONE),
    **dict.fromkeys((type, zip, Counter), Trait.NONE),
}
PURE_FUNCTIONS: dict[Callable[..., Any], Trait] = {
    **PURE_BUILTINS,
    **dict.fromkeys((*_MATH, Fraction), _FIXED),
    **dict.fromkeys((re.compile, re.match, re.fullmatch, re.search, logging.getLogger), _FIXED),
    **dict.fromkeys((statistics.mean, statistics.fmean, statistics.median), _NEW),
    **dict.fromkeys((statistics.stdev, statistics.pstdev), _NEW),
    **dict.fromkeys((dict.fromkeys, str.maketrans, re.findall, re.split, re.sub), _NEW),
    **dict.fromkeys((np.array, np.arange, np.linspace, np.eye, np.repeat, np.tile, np.dtype), _NEW),
    **dict.fromkeys((np.sqrt, np.exp, np.log, np.sum, np.cumsum, np.mean, np.dot, np.outer), _NEW),
}

# Methods of lists, tuples, sets, dicts, text, numbers, arrays and decks.
READING_METHODS = frozenset(
    {"count", "index", "get", "keys", "values", "items", "copy", "sum", "max", "min"}
    | {"union", "intersection", "difference", "issubset", "issuperset", "isdisjoint"}
    | {"symmetric_difference", "tolist", "to_dict", "to_numpy", "item", "astype", "flatten"}
    | {"prod", "mean", "std", "var", "any", "all", "argmax", "argmin", "cumsum", "cumprod", "dot"}
    | {"reshape", "ravel", "transpose", "diagonal", "trace", "nonzero", "argsort", "searchsorted"}
    | {"clip", "round", "repeat"}
    | {"most_common", "total", "elements", "bit_count"}
    | {"join", "startswith", "endswith", "lower", "upper", "split", "strip", "format"}
)
CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse"}
    | {"add", "discard", "update", "setdefault", "popitem", "subtract", "draw", "put_back"}
)


def functions_with(trait: Trait) -> frozenset[Callable[..., Any]]:
    """List the pure functions that have a trait.

    >>> sorted in functions_with(Trait.IGNORES_ORDER), sum in functions_with(Trait.IGNORES_ORDER)
    (True, False)
    """
    return frozenset(function for function, traits in PURE_FUNCTIONS.items() if trait in traits)
