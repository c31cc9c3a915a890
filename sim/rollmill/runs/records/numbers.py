"""The numeric column that stands beside a metric's text."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np

from rollmill.games.metrics import AS_NUMBERS, Metric, Number
from rollmill.runs.records.columns import Block, Column, Dictionary, as_outcomes


def has_numbers(metric: Metric) -> bool:
    """An undeclared metric must include the outcomes that were seen."""
    return metric.values is not None or (
        metric.is_ordered_by_number and any(number is not None for number in metric.numbers)
    )


def numbers_of(metric: Metric, outcomes: Iterable[str]) -> list[Number | None]:
    """An outcome that is text, or that stands for many values, has none."""
    if not metric.declared:
        names = AS_NUMBERS if metric.has_booleans else {}
        return [metric.number(names.get(outcome, outcome)) for outcome in outcomes]
    known = dict(zip(metric.outcomes, metric.numbers, strict=True))
    if metric.open_ended:
        known[metric.outcomes[-1]] = None
    return list(map(known.get, outcomes))


def fit_integers(numbers: Iterable[Number | None]) -> bool:
    return all(each.denominator == 1 and abs(each.numerator) < 2**63 for each in numbers if each)


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def value_column(metric: str, metrics: Iterable[Metric]) -> str:
    return free_name(f"{metric}_value", [each.name for each in metrics])


def with_numbers(block: Block, metrics: Sequence[Metric]) -> Block:
    numeric = {metric.name: metric for metric in metrics if has_numbers(metric)}
    names, extended = {metric.name for metric in metrics}, {}
    for name, column in block.items():
        extended[name] = column
        if name in names and not column.dictionary:
            extended[name] = as_outcomes(column)
            if name in numeric:
                extended[value_column(name, metrics)] = column
        elif name in numeric and column.dictionary:
            metric = numeric[name]
            numbers = _declared(metric) if metric.declared else _found(metric, column.dictionary)
            extended[value_column(name, metrics)] = Column(column.values, None, numbers)
    return extended


@lru_cache(maxsize=64)
def _declared(metric: Metric) -> Dictionary:
    numbers = numbers_of(metric, metric.outcomes)
    return _dictionary(numbers, int if fit_integers(numbers) else float)


def _found(metric: Metric, names: Dictionary) -> Dictionary:
    # Floats, since any later trial may give a fraction.
    return _dictionary(numbers_of(metric, names.entries), float)


def _dictionary(numbers: Iterable[Number | None], kind: type) -> Dictionary:
    return Dictionary(tuple(None if n is None else kind(n) for n in numbers), np.dtype(kind))
