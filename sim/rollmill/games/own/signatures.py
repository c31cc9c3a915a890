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

_MOST_ITEMS = 1_000_000


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the default of each argument that is a parameter of the game."""
    try:
        found = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        found = []
    if not found or found[0].kind in (found[0].KEYWORD_ONLY, found[0].VAR_KEYWORD):
        raise ConfigError("its first argument must be chance, as in def play(chance)")
    return {each.name: each.default for each in found[1:] if _is_parameter(each)}


def _is_parameter(argument: inspect.Parameter) -> bool:
    """An argument whose default is something else, such as a dict, keeps that default."""
    name = argument.name
    if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
        return False
    if argument.default is argument.empty:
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
