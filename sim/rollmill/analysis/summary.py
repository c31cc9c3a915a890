"""The table of means, for metrics whose outcomes are numbers."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from rollmill.analysis.intervals import mean_intervals
from rollmill.analysis.moments import mean_and_variance, square_root
from rollmill.analysis.observed import Observed
from rollmill.analysis.significance import mean_has_settled, mean_p_value, verdict_of
from rollmill.analysis.table import Row, Table

SUMMARY_TYPES = {
    **{"metric": str, "method": str, "trials": int, "mean": float, "sd": float, "mode": float},
    **{"ci_low": float, "ci_high": float, "exact_mean": float, "exact_sd": float, "verdict": str},
    **{"price": float, "return_to_player": float, "house_edge": float},
    **{"exact_return_to_player": float, "exact_house_edge": float},
}


def summary_table(
    types: dict[str, type], metrics: Sequence[tuple[dict[str, Any], Observed]], level: float
) -> Table:
    table = Table(types | SUMMARY_TYPES)
    played = {}
    for keys, seen in metrics:
        if seen.metric.values is not None:
            if seen.trials:
                counts, values = np.array([seen.counts, seen.metric.values], float)
                played[len(table)] = counts[seen.possible], values[seen.possible]
            table.add(1, keys | _summarise(seen, seen.metric.values, level))
    if played:
        for row, low, high in zip(played, *mean_intervals(list(played.values())), strict=True):
            table.columns["ci_low"][row], table.columns["ci_high"][row] = float(low), float(high)
    return table


def _summarise(seen: Observed, values: Sequence[int | Fraction], level: float) -> Row:
    row: Row = {"metric": seen.metric.name, "trials": seen.trials}
    numbers, price = np.array(values, float), seen.metric.price
    means = {}
    if seen.trials:
        means[""], variance = mean_and_variance(seen.counts, values)
        row["mean"], row["mode"] = float(means[""]), float(numbers[np.argmax(seen.counts)])
        row["sd"] = square_root(variance * seen.trials / max(1, seen.trials - 1))
    p_value, enough = None, False
    if seen.exact:
        means["exact_"], variance = mean_and_variance(seen.exact, values)
        row["exact_mean"], row["exact_sd"] = float(means["exact_"]), square_root(variance)
        deviations, chances = numbers - row["exact_mean"], np.array(seen.exact, float)
        gap = float(means[""] - means["exact_"]) if seen.trials else 0.0
        p_value = mean_p_value(gap, seen.trials, deviations, chances)
        enough = mean_has_settled(seen.trials, deviations, chances)
    if price:
        row["price"] = float(price)
        for prefix, mean in means.items():
            row[f"{prefix}return_to_player"] = float(mean / price)
            row[f"{prefix}house_edge"] = float(1 - mean / price)
    return row | {"verdict": verdict_of(p_value, level, enough)}
