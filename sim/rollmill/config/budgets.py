"""The keys that say how long to play and how strictly to judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rollmill._errors import ConfigError, at_key, key_error
from rollmill.config.allowances import read_memory, read_solving_time
from rollmill.config.model import DUEL, MOST_TRIALS, Precision, Question
from rollmill.config.outcomes import find_metric
from rollmill.config.questions import outcome_question, read_question
from rollmill.games.metrics import Metric
from rollmill.parsing.figures import read_share
from rollmill.parsing.names import quoted, read_table
from rollmill.parsing.numbers import read_seconds, read_whole

MOST_RECORDS = 10**10


def _read_small_share(typed: object) -> tuple[float, bool]:
    share, percent = read_share(typed)
    if share >= 1 or share * 10**100 < 1:
        raise ConfigError(f'expected 1e-100 to below 1, such as 0.001 or "1%", not {quoted(typed)}')
    return float(share), percent


_READERS: dict[str, Callable[[Any], Any]] = {
    "seed": partial(read_whole, least=0, most=2**64 - 1),
    "trials": partial(read_whole, least=1, most=MOST_TRIALS),
    "records": partial(read_whole, least=0, most=MOST_RECORDS),
    "time": read_seconds,
    "solve": read_solving_time,
    "solve-memory": read_memory,
    "alpha": lambda typed: _read_small_share(typed)[0],
    "precision": _read_small_share,
    "watch": lambda v: v if isinstance(v, str) else read_table(v, ("metric", "outcome")),
}


def read_budgets(table: Mapping[str, Any]) -> dict[str, Any]:
    """Read those keys of `table` that are not about a game."""
    budgets = {}
    for key in filter(_READERS.__contains__, table):
        with at_key(key):
            budgets[key] = _READERS[key](table[key])
    return budgets


def precision_for(budgets: Mapping[str, Any], metrics: Sequence[Metric]) -> Precision | None:
    if "precision" not in budgets:
        if "watch" in budgets:
            raise key_error("watch", 'needs a precision too, such as precision = "1%"')
        return None
    width, percent = budgets["precision"]
    if "watch" not in budgets:
        return Precision(width)
    with at_key("watch"):
        return Precision(width, relative=percent, watch=_watched(budgets["watch"], metrics))


def _watched(typed: str | Mapping[str, Any], metrics: Sequence[Metric]) -> Question:
    if isinstance(typed, str):
        question = read_question(typed.strip(), typed, metrics)
        if question.kind == DUEL:
            raise ConfigError("each cell stops on its own, so it cannot watch a duel")
        if question.kind in ("min", "max"):
            raise ConfigError(
                f"{question.expression} has no interval to narrow, since a more extreme trial may "
                "still come; watch a chance, a mean or a quantile"
            )
        return question
    metric = find_metric(typed.get("metric"), metrics)
    if "outcome" not in typed:
        raise ConfigError('needs an outcome, as in { metric = "matches", outcome = 5 }')
    question = outcome_question(typed["outcome"], metric)
    return replace(question, name=question.expression)
