"""What a game may return, and the outcomes that it stands for."""

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from rollmill._errors import ConfigError
from rollmill.games.metrics import outcome_name
from rollmill.parsing.names import quoted, read_name

# An outcome's name. A float with a fraction stands for its own, since it may never need one.
Outcome: TypeAlias = str | float

# The metric of a game that returns a single value.
RESULT = "result"
MOST_OUTCOMES = 100_000
_LARGEST = 2**1023
_ALLOWED = "return a number, a boolean or text, or a dict of names to these"


def by_metric(returned: object) -> Mapping[object, object]:
    # Asking for an abstract class is slow, and this runs for every trial.
    is_single = isinstance(returned, int | float | str)
    return (
        returned if not is_single and isinstance(returned, dict | Mapping) else {RESULT: returned}
    )


def named_outcomes(returned: object) -> dict[str, str]:
    """Return each metric's outcome. An error goes on from the words "the game"."""
    if returned is None:
        raise ConfigError(f"ended without returning anything; on every path, {_ALLOWED}")
    outcomes, values = {}, by_metric(returned)
    for key, value in values.items():
        metric = metric_named(key)
        try:
            outcomes[metric] = outcome_of(value)
        except ConfigError as error:
            whose = f" for {quoted(metric)}" if value is not returned else ""
            raise ConfigError(str(error).replace("; ", f"{whose}; ", 1)) from None
    if not outcomes or len(outcomes) < len(values):
        raise ConfigError(f"returned a dict with no names, or with one twice; {_ALLOWED}")
    return outcomes


def outcomes_in(returned: object) -> dict[str, Outcome]:
    """Do as `named_outcomes` does, but faster for the usual types, and leave floats unnamed."""
    values: dict[Any, Any] = returned if type(returned) is dict else {RESULT: returned}
    outcomes: dict[str, Outcome] = {}
    for key, value in values.items():
        kind = type(value)
        if kind is float and -1e300 < value < 1e300:
            outcomes[metric_named(key)] = value if value % 1 else str(int(value))
        elif kind is bool or (kind is int and -_LARGEST < value < _LARGEST):
            outcomes[metric_named(key)] = outcome_name(value)
        else:
            break
    return outcomes if 0 < len(outcomes) == len(values) else dict(named_outcomes(returned))


@lru_cache(maxsize=1024)
def metric_named(key: object) -> str:
    try:
        return read_name(key)
    except ConfigError:
        raise ConfigError(
            f"returned a dict with the key {key!r:.40}; name metrics by text"
        ) from None


def outcome_of(value: object) -> str:
    if isinstance(value, int) and abs(value) < _LARGEST:
        return outcome_name(value if type(value) is bool else int(value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, str):
        if not value.isascii() and value != value.encode(errors="replace").decode():
            raise ConfigError(f"returned {value!a:.40}; text must be valid Unicode")
        return str.__str__(value)
    if isinstance(value, float) and not math.isfinite(value):
        named = "NaN" if math.isnan(value) else "infinity"
        raise ConfigError(f"returned {named}; return a finite number, or text such as 'none'")
    if not isinstance(value, int | float | Fraction):
        named = "None" if value is None else f"a {type(value).__name__}"
        raise ConfigError(f"returned {named}; {_ALLOWED}")
    if not -_LARGEST < value < _LARGEST:
        raise ConfigError("returned a number past 1e307; return its logarithm, or cap it")
    return outcome_name(value)


def too_many_outcomes(metric: str) -> str:
    return (
        f"returned over {MOST_OUTCOMES:,} different texts for {quoted(metric)}; "
        "return a number instead, or group them"
    )
