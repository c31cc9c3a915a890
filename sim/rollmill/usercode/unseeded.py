"""Refusing randomness that the run's seed cannot repeat."""

import random
from collections.abc import Iterator
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from rollmill._errors import ConfigError
from rollmill.usercode.bytecode import mentions_in
from rollmill.usercode.failures import Place
from rollmill.usercode.fingerprint import Fingerprint, closure_of
from rollmill.usercode.sources import is_own

_RANDOM_MODULES = ("random.", "secrets.", "numpy.random.", "uuid.")


def refuse_unseeded_randomness(found: Fingerprint) -> None:
    for function in found.functions:
        for name, place in _libraries_used(function, found):
            if name.startswith(_RANDOM_MODULES):
                raise ConfigError(
                    f"{place.quoted()} uses {name.rstrip('.')}, which no seed can repeat; "
                    "draw from chance instead, as in chance.die(6) or chance.choice(items)"
                )


def _libraries_used(function: FunctionType, found: Fingerprint) -> Iterator[tuple[str, Place]]:
    """Yield the library behind each name that a function reads, with a dot at the end."""
    code, variables = function.__code__, found.globals_of(function)
    mentions = mentions_in(code)
    for (name, *attributes), line in mentions.paths.items():
        value = reduce(_part_of_module, attributes, variables.get(name))
        yield _library_of(value), Place(code.co_filename, line)
    for name, value in closure_of(function).items():
        yield (
            _library_of(value),
            Place(code.co_filename, mentions.lines.get(name, code.co_firstlineno)),
        )
    for value in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
        yield _library_of(value), Place(code.co_filename, code.co_firstlineno)
    for wanted, line in mentions.imports.items():
        names = [f"{wanted.module}.{name}." for name in wanted.names] or [f"{wanted.module}."]
        for name in names:
            if name.startswith(_RANDOM_MODULES) and not wanted.level:
                yield name, Place(code.co_filename, line)


def _part_of_module(value: object, name: str) -> object:
    return getattr(value, name, None) if isinstance(value, ModuleType) else value


def _library_of(value: Any) -> str:
    if isinstance(value, FunctionType | ModuleType | type) and is_own(value):
        return "builtins."
    owner = getattr(value, "__self__", value)
    if isinstance(owner, random.Random):
        return "random."
    if isinstance(owner, np.random.Generator | np.random.RandomState):
        return "numpy.random."
    if isinstance(value, ModuleType):
        return f"{value.__name__}."
    return f"{getattr(value, '__module__', None) or type(value).__module__}."
