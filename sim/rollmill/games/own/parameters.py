"""A game's parameters, from its function's signature."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import partial
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np
from pydantic import Field, create_model

from rollmill._errors import ConfigError, key_error
from rollmill.games.own.decisions.strategies import STRATEGY, read_strategies
from rollmill.games.own.program import Description
from rollmill.games.own.signatures import REQUIRED, as_json
from rollmill.games.parameters import Parameters, reader
from rollmill.parsing.names import canonical, quoted
from rollmill.parsing.numbers import plain_number, read_number, read_switch

_KINDS = {bool: "True or false", int: "A number", float: "A number", str: "Text", list: "A list"}
_STRATEGIES = (
    'optimal (the default with a goal), random or "file.py:function"; or a list of these, by player'
)
# A script's argument with one of these names is set as `game-trials`, and so on.
_CONFIG_KEYS = {"alpha", "ask", "baseline", "claim", "experiment", "game", "method", "name"}
_CONFIG_KEYS |= {"precision", "records", "seed", "sweep", "time", "trials", "watch"}
_LISTS = (list, tuple, range, np.ndarray)


class Signature:
    def __init__(self, description: Description) -> None:
        documentation = description.documentation
        decides = bool(description.code.decisions)
        # Fields are numbered, since a user's name may be one that pydantic has a use for.
        fields: dict[str, Any] = {}
        self._arguments: dict[str, tuple[str, Any]] = {}
        for number, (name, typed) in enumerate(description.defaults.items()):
            title, like = name.replace("_", "-"), None if typed is REQUIRED else typed
            if not description.code.takes_chance and canonical(title) in _CONFIG_KEYS:
                title = f"game-{title}"
            key, default = canonical(title), as_json(like)
            if key in self._arguments:
                raise ConfigError(f"two parameters are spelt {quoted(key)} in a config; rename one")
            self._arguments[key] = name, typed
            described = re.search(rf"^\s*{name}\b[^:\n]*: +(.+)", documentation, re.M)
            fields[f"field_{number}"] = (
                Annotated[Any, reader(partial(_read, like=like))],
                Field(
                    default,
                    title=title,
                    description=described[1]
                    if described
                    else _KINDS.get(type(default), "Anything"),
                ),
            )
        # A parameter of the game's own keeps the name.
        self.has_strategy = decides and STRATEGY not in self._arguments
        if self.has_strategy:
            fields[STRATEGY] = (
                Annotated[Any, reader(read_strategies)],
                Field(None, description=_STRATEGIES),
            )
        self.parameters = create_model("OwnParameters", __base__=Parameters, **fields)

    def arguments(self, parameters: Parameters) -> dict[str, Any]:
        """Return the values by the function's own names for them."""
        for key, (_, default) in self._arguments.items():
            if default is REQUIRED and parameters.value(key) is None:
                raise key_error(key, f"the function has no default for it; add --set {key}=VALUE")
        return {
            name: _shaped(parameters.value(key), None if default is REQUIRED else default)
            for key, (name, default) in self._arguments.items()
        }


def _shaped(value: Any, default: Any) -> Any:
    """Turn what JSON holds back into the fractions, tuples or arrays that the default has."""
    if repr(value) == repr(as_json(default)):
        return default
    if isinstance(default, Fraction):
        return read_number(value)
    if not isinstance(value, list) or not isinstance(default, _LISTS):
        return value
    if isinstance(default, np.ndarray):
        return np.array(value)
    items = [_shaped(item, default[0]) for item in value] if _is_uniform(default) else value
    return tuple(items) if isinstance(default, tuple) else items


def _is_uniform(items: Any) -> bool:
    return len({type(item) for item in items}) == 1


def _read(value: Any, like: Any) -> Any:
    """Read a value as the same kind of thing as the default."""
    if isinstance(like, bool | np.bool_):
        return read_switch(value)
    if isinstance(like, Real):
        return _read_number(value, like)
    if isinstance(like, str):
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise ConfigError(f"expected text, not {quoted(value)}")
        return str(value)
    if like is None:
        return as_json(float(value) if isinstance(value, Fraction) else value)
    if not isinstance(value, _LISTS):
        raise ConfigError(f"expected a list such as {quoted(as_json(like))}, not {quoted(value)}")
    if _is_uniform(like):
        # A list may still hold other things than its default does, such as "A" among numbers.
        with suppress(ConfigError):
            return [_read(item, like[0]) for item in as_json(value)]
    return as_json(value)


def _read_number(value: Any, like: Real) -> int | float | str:
    number = read_number(value)
    if isinstance(like, Fraction) or (number.denominator == 1 and isinstance(like, Integral)):
        return plain_number(number)
    try:
        return float(value if isinstance(value, float) else number)
    except OverflowError:
        raise ConfigError(f"{quoted(value)} is too large") from None
