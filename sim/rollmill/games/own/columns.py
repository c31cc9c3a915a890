"""Trials as columns, for records."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rollmill.games.metrics import outcome_name
from rollmill.games.model import COUNTED, Coded, Records
from rollmill.games.own.plain import Row


def columns_of_rows(rows: Sequence[Row], metrics: tuple[str, ...]) -> Records:
    columns: dict[str, Any] = {COUNTED: np.array(list(map(bool, rows)))}
    for place, metric in enumerate(metrics):
        codes: dict[str | float, int] = {}
        coded = [codes.setdefault(row[place], len(codes)) if row else 0 for row in rows]
        columns[metric] = Coded(np.array(coded), list(map(outcome_name, codes)) or [""])
    return columns
