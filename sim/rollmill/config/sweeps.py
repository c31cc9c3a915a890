"""A sweep's keys and values. A key may lie inside a table, as `deck.land` does."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, located
from rollmill.games.parameters import Parameters, read_list
from rollmill.parsing.names import canonical, coined, read_table
from rollmill.parsing.ranges import read_range

MOST_CELLS = 50_000
_RANGE_OF_NUMBERS = re.compile(r"[-+−]?\.?\d[\w.,/ +-]{0,40}(\.\.|…) ?[-+−]?\.?\d[\w.,/ +-]{0,80}")


def flattened(table: Mapping[Any, Any], outer: Collection[str] | None = None) -> dict[str, Any]:
    """Join nested keys with a dot, since TOML reads an unquoted `deck.land` as two tables."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and (outer is None or canonical(str(key)) in outer):
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        else:
            flat[str(key)] = value
    return flat


read_keys = partial(read_table, dotted=True)


def outer_key(key: str) -> str:
    return key.partition(".")[0]


def read_sweep(typed: object, known: Collection[str]) -> dict[str, list[Any]]:
    sweep = {}
    table = flattened(typed) if isinstance(typed, Mapping) else typed
    for key, values in read_keys(table, known).items():
        with located(key):
            if isinstance(values, str):
                sweep[key] = read_range(values, MOST_CELLS)
            else:
                sweep[key] = read_list(values, "[1, 2, 3]", MOST_CELLS)
    return sweep


def values_to_sweep(parameters: type[Parameters], key: str, value: object) -> list[Any]:
    """Return the values that a setting such as `lands=20..27` stands for, if it is not just one.

    A range or a list is a sweep only where the parameter could not take it as it is.
    """
    is_range = isinstance(value, str) and bool(_RANGE_OF_NUMBERS.fullmatch(value.strip()))
    if not (is_range or (isinstance(value, list | tuple | range) and len(value))):
        return []
    if "." in key:
        is_sweep = is_range or isinstance(value, range)
    elif is_range and parameters.fields()[key].default is None:
        is_sweep = True
    else:
        first = 0 if is_range else value[0]  # type: ignore[index]
        is_sweep = not _takes(parameters, key, value) and (
            is_range or _takes(parameters, key, first)
        )
    return read_sweep({key: value}, [outer_key(key)])[key] if is_sweep else []


def _takes(parameters: type[Parameters], key: str, value: object) -> bool:
    with suppress(ConfigError):
        return bool(parameters.read({key: value}))
    return False


def read_values(
    parameters: type[Parameters], values: Mapping[str, Any], folder: Path
) -> Parameters:
    """Read one cell's parameters, with each inner key set in its table."""
    whole = {key: value for key, value in values.items() if "." not in key}
    for key in filter(lambda key: "." in key, values):
        outer, _, inner = key.partition(".")
        with located(key, outer):
            typed = whole.get(outer, parameters.fields()[outer].default)
            table = parameters.as_table(outer, typed, folder)
        spelt = [name for name in table if coined(str(name)) == inner]
        spelt += [name for name in table if canonical(str(name)) == canonical(inner)]
        whole[outer] = table | {spelt[0] if spelt else inner: values[key]}
    return parameters.read(whole)
