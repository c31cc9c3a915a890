"""Playing a few trials while a config is read: they name the metrics, and show early mistakes."""

import ast
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from types import FunctionType

from rollmill._errors import ConfigError
from rollmill.games.metrics import YES_NO, Metric, number_named
from rollmill.games.own.plain import Copy, Player, Row
from rollmill.games.own.program import Program
from rollmill.games.own.returns import RESULT, by_metric, metric_named
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.chance import Chance, Uncounted
from rollmill.usercode.sources import definition_of

PROBE_KEY = TrialKey.of(0, "0")
_TRIALS = 64
_SECONDS = 0.25
# How long to look for a trial that meets the condition, if the code does not spell its metrics.
_SEARCH_SECONDS = 3.0


@dataclass(frozen=True)
class Probe:
    metrics: tuple[Metric, ...]
    # The words that the first trial drew, which is the same on every machine.
    words: int
    seconds_a_trial: float


def probe(program: Program) -> Probe:
    copy = Copy(program)
    player, again = (Player(program, PROBE_KEY, copy) for _ in range(2))
    rows: list[Row] = []
    # The metrics that were text which looks like a number.
    textual: set[str] = set()

    def play(trials: float, seconds: float, until_counted: bool = False) -> float:
        began = time.perf_counter()
        while len(rows) < trials and time.perf_counter() - began < seconds:
            rows.append(player.trial(len(rows)))
            for name, value in by_metric(player.returned).items() if rows[-1] else ():
                if isinstance(value, str) and number_named(value) is not None:
                    textual.add(metric_named(name))
            if until_counted and rows[-1]:
                break
        return time.perf_counter() - began

    # The first trial is checked alone, since a second might undo what it changed.
    first = player.supervised(lambda: play(1, _SECONDS), bool)
    drawn = count()
    with suppress(Uncounted):
        words = (word for word, _ in zip(PROBE_KEY.words(0), drawn, strict=False))
        copy.function(Chance(words), **copy.arguments)
    rest = player.supervised(lambda: play(_TRIALS, _SECONDS - first), bool)
    seconds = rest / (len(rows) - 1) if len(rows) > 1 else first
    if first < _SECONDS and again.rows(range(len(rows)), bool) != rows:
        raise again.mistake(
            "gave two different results for the same draws; "
            "take all randomness from chance, and keep no state between trials"
        )
    names = player.metrics or _spelt_metrics(copy.function)
    if not names:
        player.supervised(lambda: play(float("inf"), _SEARCH_SECONDS, until_counted=True), bool)
        names = player.metrics
    if not names:
        condition = "; ".join(program.code.conditions)
        raise ConfigError(
            f"the condition {condition} was never met in {len(rows):,} trials; if it is only "
            'rare, spell out the metrics in the return statement, as in {"win": won}'
        )
    counted = next(filter(None, rows), names)
    metrics = (
        Metric.undeclared(name, YES_NO if outcome in YES_NO else (), name in textual)
        for name, outcome in zip(names, counted, strict=True)
    )
    return Probe(tuple(metrics), next(drawn), seconds)


def _spelt_metrics(function: object) -> tuple[str, ...]:
    """Return the metrics if the function's own return statements leave no doubt."""
    definition = definition_of(function) if isinstance(function, FunctionType) else None
    if definition is None:
        return ()
    nodes = list(_own_nodes(definition))
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    for value in [definition.body] if isinstance(definition, ast.Lambda) else returned:
        if isinstance(value, ast.Dict) and all(isinstance(key, ast.Constant) for key in value.keys):
            return tuple(metric_named(getattr(key, "value", None)) for key in value.keys)
        if isinstance(value, ast.Compare | ast.Constant | ast.UnaryOp | ast.JoinedStr):
            return (RESULT,)
    may_be_dict = any(
        isinstance(node, ast.Dict | ast.DictComp)
        or (isinstance(node, ast.Name) and (node.id == "dict" or node.id in function.__globals__))  # type: ignore[attr-defined]
        for node in nodes
    )
    return () if may_be_dict else (RESULT,)


def _own_nodes(node: ast.AST) -> list[ast.AST]:
    inner = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.FunctionDef))
    return [node, *(found for each in inner for found in _own_nodes(each))]
