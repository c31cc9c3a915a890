"""The table of outcomes: each estimate with its interval and verdict."""

from collections.abc import Sequence
from fractions import Fraction

from rollmill.analysis.binned import Binned
from rollmill.analysis.evidence import Evidence, measure_chances
from rollmill.analysis.significance import verdict_of
from rollmill.analysis.table import Row, Table
from rollmill.games.solutions import Probability

EXACT_BOUND_TYPES = {"exact_low": float, "exact_high": float}
RESULT_TYPES = {
    **{"metric": str, "outcome": str, "method": str, "trials": int, "count": int},
    **{"estimate": float, "ci_low": float, "ci_high": float, "exact": float},
    **{"exact_fraction": str, "p_value": float, "verdict": str, "counted": int, "value": float},
    **EXACT_BOUND_TYPES,
}
_LONGEST_DENOMINATOR = 10**1000
# A chance that may be short by more than this share of itself is given only by its bounds.
_MOST_DOUBT = 1e-3


def fraction_text(chance: Probability | None) -> str | None:
    if (
        isinstance(chance, Fraction)
        and max(abs(chance.numerator), chance.denominator) < _LONGEST_DENOMINATOR
    ):
        return f"{chance.numerator}/{chance.denominator}"
    return None


def exact_columns(chance: float, dropped: float) -> Row:
    """Give a chance that may be short by `dropped`, as when an endless tail was cut off.

    >>> exact_columns(0.0, 2e-22)
    {'exact': None, 'exact_low': 0.0, 'exact_high': 2e-22}
    """
    if not dropped:
        return {"exact": chance, "exact_low": None, "exact_high": None}
    known = chance if dropped <= _MOST_DOUBT * chance else None
    return {"exact": known, "exact_low": chance, "exact_high": min(1.0, chance + dropped)}


def outcomes_table(
    types: dict[str, type], metrics: Sequence[tuple[Row, Evidence]], level: float
) -> Table:
    """Give each metric, with its cell's keys, a row for each of its possible outcomes."""
    table = Table(RESULT_TYPES, types)
    for keys, seen in metrics:
        rows = seen.possible
        exact = [seen.exact[at] if seen.exact else None for at in rows]
        columns = {"exact": [seen.floats[at] if seen.exact else None for at in rows]}
        if seen.dropped:
            bounded = [exact_columns(seen.floats[at], seen.dropped) for at in rows]
            columns = {
                name: [row[name] for row in bounded] for name in ("exact", *EXACT_BOUND_TYPES)
            }
        table.add(
            len(rows),
            keys | {"metric": seen.metric.name, "trials": seen.trials, "counted": seen.counted},
            outcome=[seen.metric.outcomes[at] for at in rows],
            value=[_value(seen, at) for at in rows],
            count=[seen.counts[at] if seen.counts else None for at in rows],
            exact_fraction=list(map(fraction_text, exact)),
            **columns,
        )
    measures = measure_chances([(seen, (at,)) for _, seen in metrics for at in seen.possible])
    for at, name in enumerate(("estimate", "ci_low", "ci_high", "p_value")):
        table.columns[name] = [measure[at] for measure in measures]
    table.columns["verdict"] = [verdict_of(each.p_value, level, each.enough) for each in measures]
    return table


def _value(seen: Evidence, at: int) -> float | None:
    if isinstance(seen, Binned):
        return seen.ranges[at].start if at < len(seen.ranges) else None
    metric = seen.metric
    number = metric.numbers[at]
    many = metric.open_ended and at == len(metric.outcomes) - 1
    return None if number is None or many else float(number)
