"""The table of means, for metrics whose outcomes are numbers."""

from collections.abc import Sequence

import numpy as np

from rollmill.analysis.binned import Binned
from rollmill.analysis.evidence import Counted
from rollmill.analysis.intervals import mean_intervals
from rollmill.analysis.significance import verdict_of
from rollmill.analysis.statistics import Deviation, Mean
from rollmill.analysis.table import Row, Table

SUMMARY_TYPES = {
    **{"metric": str, "method": str, "trials": int, "mean": float, "sd": float, "mode": float},
    **{"ci_low": float, "ci_high": float, "exact_mean": float, "exact_sd": float, "verdict": str},
    **{"price": float, "return_to_player": float, "house_edge": float},
    **{"exact_return_to_player": float, "exact_house_edge": float, "counted": int},
}


def summary_table(
    types: dict[str, type], metrics: Sequence[tuple[Row, Counted]], level: float
) -> Table:
    table = Table(SUMMARY_TYPES, types)
    played = {}
    for keys, seen in metrics:
        mean = Mean(seen.as_points if isinstance(seen, Binned) else seen)
        if seen.counted:
            played[len(table)] = mean.with_range(np.array(mean.counts, float))
        no_mode = {"mode": None} if isinstance(seen, Binned) else {}
        table.add(1, keys | _summarise(mean, level) | no_mode)
    if played:
        for row, low, high in zip(played, *mean_intervals(list(played.values())), strict=True):
            table.columns["ci_low"][row], table.columns["ci_high"][row] = float(low), float(high)
    return table


def _summarise(mean: Mean, level: float) -> Row:
    seen, deviation = mean.seen, Deviation(mean.seen)
    row: Row = {"metric": seen.metric.name, "trials": seen.trials, "counted": seen.counted}
    row |= {"sd": deviation.estimate(), "exact_sd": deviation.exact()}
    if seen.counted:
        row["mode"] = float(mean.floats[np.argmax(mean.counts)])
    price, exact = seen.metric.price, mean.exact()
    for prefix, figure in ("", mean.estimate()), ("exact_", exact):
        row[f"{prefix}mean"] = None if figure is None else float(figure)
        if price and figure is not None:
            row[f"{prefix}return_to_player"] = float(figure / price)
            row[f"{prefix}house_edge"] = float(1 - figure / price)
    p_value, enough = (None, False) if exact is None else mean.check()
    row |= {"price": float(price)} if price else {}
    return row | {"verdict": verdict_of(p_value, level, enough)}
