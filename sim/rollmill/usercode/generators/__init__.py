"""Letting a script that uses `random` or NumPy's generators draw from the trial's `chance`.

In the copy of a game that is played, each such module, generator and method is replaced by a
stand-in from this package. The stand-ins are plain Python over `current()`, so the compiler and
the solver follow them as they follow any helper. For example, `random.randint(3, 8)` runs
`current().die(6) + 2`.
"""

import importlib
import random
import sys
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

# The stand-in modules.
RANDOM, NUMPY_RANDOM, GENERATOR = "random_module", "numpy_module", "numpy_generator"


class StandIn(NamedTuple):
    module: str
    # Empty for the module itself, which also stands for any generator of its kind.
    function: str = ""


def stand_in_for(value: Any) -> StandIn | None:
    """Recognise a module of random numbers, a generator, or a function or method of either."""
    if module := _module_for(value):
        return StandIn(module)
    if not callable(value) or not isinstance(name := getattr(value, "__name__", None), str):
        return None
    if module := _module_for(getattr(value, "__self__", None)):
        return StandIn(module, name)
    for library, module in (("random", RANDOM), ("numpy.random", NUMPY_RANDOM)):
        if vars(sys.modules.get(library, object)).get(name) is value:
            return StandIn(module, name)
    return None


def fetch(module: str, function: str = "") -> Any:
    found = importlib.import_module(f"{__name__}.{module}")
    return getattr(found, function) if function else found


@cache
def numpy_with_stand_ins() -> ModuleType:
    """Return NumPy as it is but for `np.random`."""
    module = ModuleType(np.__name__)
    vars(module).update(vars(np), random=fetch(NUMPY_RANDOM))
    return module


def is_stand_in(function: object) -> bool:
    return type(function) is FunctionType and str(function.__module__).startswith(f"{__name__}.")


def _module_for(value: object) -> str | None:
    if value is random or type(value) in (random.Random, random.SystemRandom):
        return RANDOM
    # NumPy imports this part only when it is first used.
    if numpy_random := sys.modules.get("numpy.random"):
        if value is numpy_random or type(value) is numpy_random.RandomState:
            return NUMPY_RANDOM
        if type(value) is numpy_random.Generator:
            return GENERATOR
    return None
