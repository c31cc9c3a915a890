"""The arguments of a game's function, as plain data that a child process can send back."""

import inspect
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from rollmill._errors import ConfigError, key_error
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import plain_number

REQUIRED = inspect.Parameter.empty
_MOST_ITEMS = 1_000_000


def takes_chance(function: Callable[..., Any], uses_generators: bool) -> bool:
    """The first argument is `chance` by its name, or else if nothing else could be drawn from."""
    found = _arguments_of(function)
    if not found or found[0].kind in (found[0].KEYWORD_ONLY, found[0].VAR_KEYWORD):
        return False
    if found[0].name == "chance":
        return found[0].default is REQUIRED or found[0].default is None
    return found[0].default is REQUIRED and not uses_generators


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
