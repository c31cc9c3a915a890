"""Refusing randomness that the run's seed cannot repeat, or that would outlast a trial."""

import random
from collections.abc import Iterator
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

from rollmill._errors import ConfigError
from rollmill.usercode.bytecode import mentions_in
from rollmill.usercode.failures import Place
from rollmill.usercode.fingerprint import Fingerprint, closure_of
from rollmill.usercode.generators import stand_in_for
from rollmill.usercode.sources import is_own

_UNSEEDED = ("secrets.", "uuid.", "posix.urandom.", "nt.urandom.")
_INSTEAD = "draw from chance or from the module random instead"


def refuse_unseeded_randomness(found: Fingerprint) -> None:
    for function in found.functions:
        for name, place in _libraries_used(function, found):
            if name.startswith(_UNSEEDED):
                raise ConfigError(
                    f"{place.quoted()} uses {name.rstrip('.').removeprefix('posix.')}, "
                    f"which no seed can repeat; {_INSTEAD}"
                )
    for kind in found.classes:
        if issubclass(kind, random.Random):
            raise ConfigError(f"{kind.__name__} is a generator that no seed can reach; {_INSTEAD}")
    for cached in found.cached if found.has_generators else ():
        inner = Fingerprint({"": cached})
        if inner.has_generators:
            code = inner.functions[0].__code__
            raise ConfigError(
                f"{code.co_name} ({Place(code.co_filename, code.co_firstlineno)}) draws at random "
                "and is cached, so one trial would affect the next; remove the cache"
            )


def _libraries_used(function: FunctionType, found: Fingerprint) -> Iterator[tuple[str, Place]]:
    """Yield the full name of what each name in a function stands for, with a dot at the end."""
    code, variables = function.__code__, found.globals_of(function)
    mentions = mentions_in(code)
    for (name, *attributes), line in mentions.paths.items():
        value = reduce(_part_of_module, attributes, variables.get(name))
        yield _full_name(value), Place(code.co_filename, line)
        yield _full_name(variables.get(name)), Place(code.co_filename, line)
    for name, value in closure_of(function).items():
        yield (
            _full_name(value),
            Place(code.co_filename, mentions.lines.get(name, code.co_firstlineno)),
        )
    for wanted, line in mentions.imports.items():
        if not wanted.level:
            yield f"{wanted.module}.", Place(code.co_filename, line)


def _part_of_module(value: object, name: str) -> object:
    return getattr(value, name, None) if isinstance(value, ModuleType) else value


def _full_name(value: Any) -> str:
    if stand_in_for(value) or (
        isinstance(value, FunctionType | ModuleType | type) and is_own(value)
    ):
        return ""
    if isinstance(value, ModuleType):
        return f"{value.__name__}."
    return (
        f"{value.__module__}.{value.__name__}."
        if isinstance(value, FunctionType | type(len))
        else ""
    )
