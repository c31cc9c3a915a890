"""The arguments of a game's function, as plain data that a child process can send back."""

import inspect
import math
import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from rollmill._errors import ConfigError, key_error
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import plain_number
from rollmill.usercode.failures import running
from rollmill.usercode.fingerprint import Fingerprint
from rollmill.usercode.generators import RANDOM, stand_in_for

REQUIRED = inspect.Parameter.empty
_GENERATOR_NAMES = {"rng", "prng", "rnd", "rand", "gen", "generator", "random_state"}
_ONLY_CHANCE = {"die", "dice", "coin", "shuffled", "deck", "given", "decide"}
_ONLY_GENERATORS = {"random", "randint", "randrange", "integers", "shuffle", "permutation", "gauss"}
_MOST_ITEMS = 1_000_000


def takes_chance(function: Callable[..., Any], uses_generators: bool) -> bool:
    """The first argument is `chance` by its name, or else if nothing else could be drawn from."""
    found = _arguments_of(function)
    if not found or found[0].kind in (found[0].KEYWORD_ONLY, found[0].VAR_KEYWORD):
        return False
    if found[0].name == "chance":
        return found[0].default is REQUIRED or found[0].default is None
    return found[0].default is REQUIRED and not uses_generators


def with_its_generator(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a generator to a function like `def trial(rng)`, of the kind that its file imports."""
    required = (each.name for each in _arguments_of(function) if each.default is REQUIRED)
    name = next((each for each in required if each in _GENERATOR_NAMES), None)
    if name is None or not isinstance(function, FunctionType):
        return function
    with running("reading it"):
        used = Fingerprint({"game": function}).names
    imported = list(function.__globals__.values())
    kinds = {each.module == RANDOM for each in filter(None, map(stand_in_for, imported))}
    kinds |= {False for each in imported if each is np}
    # It may be only the user's own name for chance.
    if used & _ONLY_CHANCE or not (kinds or used & _ONLY_GENERATORS):
        return function
    if len(kinds) != 1:
        raise ConfigError(
            f"cannot tell which kind of generator {name} is; give it a default, as in "
            f"{name}=random.Random() or {name}=np.random.default_rng()"
        )
    is_old_numpy = used & {"randint", "rand", "randn", "random_sample"}
    make = (
        random.Random
        if True in kinds
        else np.random.RandomState
        if is_old_numpy
        else np.random.default_rng
    )
    return partial(function, **{name: make(0)})


def defaults_of(function: Callable[..., Any], with_chance: bool) -> dict[str, Any]:
    """Return the default of each argument that is a parameter of the game."""
    found = _arguments_of(function)[with_chance:]
    return {each.name: each.default for each in found if _is_parameter(each, with_chance)}


def _arguments_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        raise ConfigError("its arguments cannot be read; wrap it, as in def play(chance)") from None


def _is_parameter(argument: inspect.Parameter, with_chance: bool) -> bool:
    """An argument whose default is something else, such as a dict, keeps that default."""
    name = argument.name
    if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
        return False
    if argument.default is REQUIRED:
        # A script was not written for rollmill, so the user may give the value instead.
        if not with_chance and argument.kind is not argument.POSITIONAL_ONLY:
            return True
        raise key_error(name, f"a parameter needs a default, as in def play(chance, {name}=6)")
    try:
        as_json(argument.default)
    except ConfigError:
        return False
    return argument.kind is not argument.POSITIONAL_ONLY


def as_json(value: Any) -> Any:
    """Return a value as JSON holds it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if type(value) in (list, tuple, range) and len(value[: _MOST_ITEMS + 1]) <= _MOST_ITEMS:
        return [as_json(item) for item in value]
    if type(value) is Fraction:
        return plain_number(value)
    is_finite = type(value) is float and math.isfinite(value)
    if is_finite or value is None or type(value) in (bool, int, str):
        return value
    raise ConfigError(f"expected a number, a boolean, text or a list of them, not {quoted(value)}")
