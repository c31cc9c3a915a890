"""Refusing randomness that the run's seed cannot repeat, or that would outlast a trial."""

import ast
import inspect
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
from rollmill.usercode.sources import definition_of, is_own

_UNSEEDED = ("secrets.", "uuid.", "posix.urandom.", "nt.urandom.")
_INSTEAD = "draw from chance or from the module random instead"
SEEDING = {"seed", "Random", "RandomState", "default_rng"}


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
    if found.has_generators:
        _refuse_fixed_layouts(found)


def _refuse_fixed_layouts(found: Fingerprint) -> None:
    """A script's seeds are ignored, which is right only if they were meant to fix every draw."""
    fixed: dict[str, Place] = {}
    has_free_generator = False
    for function in found.functions:
        for name, seed, place in _seedings(function, found):
            has_free_generator |= seed is None
            if isinstance(seed, int | str):
                fixed.setdefault(name, place)
    if fixed and "seed" not in fixed:
        has_free_generator |= any(_uses_shared_generator(each, found) for each in found.functions)
    if fixed and has_free_generator:
        raise ConfigError(
            f"{next(iter(fixed.values())).quoted()} fixes some of a trial's draws with a seed, "
            "while others are random; make the fixed ones at the top of the file, "
            "or remove the seed to have them all random"
        )


def _seedings(function: FunctionType, found: Fingerprint) -> Iterator[tuple[str, object, Place]]:
    """Yield each call that seeds a generator, with its seed, or the code for one that may vary."""
    parameters = inspect.signature(function).parameters
    # A default of None is no sign of a free generator, since the caller may pass a seed.
    constants = found.globals_of(function) | {
        name: each.default for name, each in parameters.items() if each.default is not None
    }
    for node in ast.walk(definition_of(function) or ast.Pass()):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in SEEDING:
                given = [*node.args, *(each.value for each in node.keywords), ast.Constant(None)][0]
                seed = constants.get(given.id, given) if isinstance(given, ast.Name) else given
                place = Place(function.__code__.co_filename, node.lineno)
                yield name, seed.value if isinstance(seed, ast.Constant) else seed, place


def _uses_shared_generator(function: FunctionType, found: Fingerprint) -> bool:
    code, variables = function.__code__, found.globals_of(function)
    return "chance" in code.co_varnames[: code.co_argcount] or any(
        stand_in_for(reduce(_part_of_module, path[1:], variables.get(path[0])))
        for path in mentions_in(code).paths
        if path[-1] not in SEEDING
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
