"""Trials as columns, for records. A metric comes by name, or as floats if it has many values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.metrics import outcome_name
from rollmill.games.model import COUNTED, Coded, Records
from rollmill.games.own.plain import Row
from rollmill.games.own.returns import Outcome

_SAMPLED, _MOST_NAMED = 512, 256
# A whole number with more digits may not fit a float.
_MOST_DIGITS = 15


def columns_of_rows(rows: Sequence[Row], metrics: tuple[str, ...]) -> Records:
    columns: dict[str, Any] = {COUNTED: np.array(list(map(bool, rows)))}
    for place, metric in enumerate(metrics):
        codes: dict[Outcome, int] = {}
        coded = np.array([codes.setdefault(row[place], len(codes)) if row else 0 for row in rows])
        is_real = sum(type(each) is float for each in codes) > _MOST_NAMED
        if is_real and None not in (floats := list(map(as_float, codes))):
            columns[metric] = np.array(floats)[coded]
        else:
            columns[metric] = Coded(coded, list(map(outcome_name, codes)) or [""])
    return columns


def is_varied(values: NDArray[np.float64]) -> bool:
    return len(np.unique(values[:_SAMPLED])) > _MOST_NAMED


def as_float(outcome: Outcome) -> float | None:
    """Return the float that has this name, if it is one or a small whole number."""
    if isinstance(outcome, float):
        return outcome
    is_whole = outcome.isascii() and outcome.removeprefix("-").isdigit()
    fits = is_whole and len(outcome) <= _MOST_DIGITS and str(int(outcome)) == outcome
    return float(outcome) if fits else None
