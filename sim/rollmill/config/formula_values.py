"""The parameters that a formula can name."""

import re
from fractions import Fraction

from rollmill.config.model import Entry
from rollmill.config.sweeps import flattened
from rollmill.parsing.numbers import read_number


def numeric_parameters(entry: Entry) -> dict[str, int | Fraction]:
    """Return a cell's numbers by their keys, such as `deck.land`. Only a count is an int."""
    numbers: dict[str, int | Fraction] = {}
    for key, value in (flattened(entry.params) | entry.swept).items():
        if type(value) is int:
            numbers[key] = value
        elif type(value) is float or (
            type(value) is str and re.fullmatch(r"-?\d+/[1-9]\d*", value)
        ):
            numbers[key] = read_number(value)
    return numbers


def formula_name(key: str) -> str:
    return re.sub(r"\W", "_", key)
