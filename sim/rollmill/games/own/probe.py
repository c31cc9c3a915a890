"""Playing a few trials before a run: to name the metrics, show early mistakes and reckon the cost.

This runs in a child process. No count and no default depends on what it times.
"""

import ast
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from types import FrameType, FunctionType
from typing import Any

from rollmill._errors import ConfigError
from rollmill.games.metrics import YES_NO, Metric, number_named
from rollmill.games.own.plain import Copy, Row, TrialPlayer, WatchedCopy
from rollmill.games.own.program import Program
from rollmill.games.own.returns import RESULT, by_metric, metric_named, outcome_of
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode import child
from rollmill.usercode.chance import Chance
from rollmill.usercode.generators.watching import misuse_refused
from rollmill.usercode.libraries import is_library
from rollmill.usercode.sources import definition_of

PROBE_KEY = TrialKey.of(0, "0")
# Trials that show what the metrics are like. Fewer are played once they have drawn so many words.
_TRIALS, _WORDS = 16, 256
# For a trial that meets the condition, if the code does not spell out its metrics.
_SEARCHED_WORDS = 2 * 10**6
# The nanoseconds that Python takes for a trial, a line, a call of a library and a byte of arrays.
_TRIAL_COST, _LINE_COST, _CALL_COST, _BYTE_COST = 3000, 60, 1000, 4
_TRACED_TRIALS, _TRACED_COST = 16, 10**7
# A trial is traced no further than this, and then counts as ten times as long.
_MOST_TRACED_COST = 5 * 10**7
_ARRAY_UNIT = 2**18
# Of all the trials that `examine` plans. It ends early if a library is slower than reckoned.
_EXAMINED_COST, _EXAMINED_SECONDS = 10**8, 0.3


@dataclass(frozen=True)
class Probe:
    metrics: tuple[Metric, ...]
    # The words that the first trial drew.
    words: int
    seconds_a_trial: float


@dataclass(frozen=True)
class Examination:
    # The first trials under `PROBE_KEY`.
    rows: list[Row]
    # How many there would be with no limit on time.
    planned: int
    # What a trial costs in plain Python, in nanoseconds.
    cost: float


def probe(program: Program) -> Probe:
    """Find the metrics with the least work, since every cell of a sweep needs them at once."""
    player = TrialPlayer(program, PROBE_KEY, Copy(program))
    rows: list[Row] = []
    # The metrics that were text which looks like a number.
    textual: set[str] = set()
    # By metric, whether a `yes` or a `no` was a boolean, and not text.
    was_boolean: dict[str, bool] = {}
    seeds: list[object] = []
    words = 0

    def counted(source: Iterator[int]) -> Iterator[int]:
        nonlocal words
        for word in source:
            words += 1
            yield word

    def play() -> None:
        is_watched = program.code.seeds_or_shuffles and len(rows) < _TRIALS
        with misuse_refused(seeds) if is_watched else nullcontext():
            rows.append(player.trial(len(rows), Chance(counted(PROBE_KEY.words(len(rows))))))
        for name, value in by_metric(player.returned).items() if rows[-1] else ():
            if isinstance(value, str) and number_named(value) is not None:
                textual.add(metric_named(name))
            elif outcome_of(value) in YES_NO:
                was_boolean[metric_named(name)] = not isinstance(value, str)

    with child.prints_held(), player.watched():
        began = time.perf_counter()
        play()
        first_words = words
        while len(rows) < _TRIALS and words < _WORDS:
            play()
        seconds = (time.perf_counter() - began) / len(rows)
        names = player.metrics or spelt_metrics(player.copy.function)
        while not names and words + len(rows) < _SEARCHED_WORDS:
            play()
            names = player.metrics
    if not names:
        condition = "; ".join(program.code.conditions)
        raise ConfigError(
            f"the condition {condition} was never met in {len(rows):,} trials; if it is only "
            'rare, spell out the metrics in the return statement, as in {"win": won}'
        )
    metrics = []
    for at, name in enumerate(names):
        outcomes = [row[at] for row in rows if row]
        has_numbers = any(not isinstance(x, str) or number_named(x) is not None for x in outcomes)
        is_flag = bool(outcomes) and outcomes[0] in YES_NO and not has_numbers
        metric = Metric.undeclared(name, YES_NO if is_flag else (), name in textual)
        has_booleans = was_boolean.get(name, not program.code.says_yes_or_no)
        metrics.append(replace(metric, has_booleans=has_booleans and name not in textual))
    return Probe(tuple(metrics), first_words, seconds)


def examine(program: Program, most_trials: int) -> Examination:
    """Play the first trials, some of them twice, to see that they keep no state and repeat."""
    player, meter = TrialPlayer(program, PROBE_KEY, WatchedCopy(program)), _Meter()
    rows: list[Row] = []
    with child.prints_held():
        # The first trial is checked alone, since a second might undo what it changed.
        for traced in 1, min(_TRACED_TRIALS, most_trials):
            with player.watched(), meter.running():
                while len(rows) < traced and meter.cost < _TRACED_COST:
                    rows.append(player.trial(len(rows)))
        again = TrialPlayer(program, PROBE_KEY, Copy(program))
        with _array_bytes("numpy" in dict(program.code.versions)) as most_bytes:
            repeated = again.rows(range(len(rows)))
        if repeated != rows:
            raise again.mistake(
                "gave two different results for the same draws; "
                "take all randomness from chance or random, and keep no state between trials"
            )
        cost = _TRIAL_COST + meter.cost / len(rows) + _BYTE_COST * sum(most_bytes)
        planned = max(len(rows), min(most_trials, int(_EXAMINED_COST / cost)))
        until = time.perf_counter() + _EXAMINED_SECONDS
        with player.watched():
            while len(rows) < planned and time.perf_counter() < until:
                rows.append(player.trial(len(rows)))
    return Examination(rows, planned, cost)


class _Meter:
    """Reckons what Python's work costs by counting it, which no load on the machine can change."""

    def __init__(self) -> None:
        self.cost = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        before = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(before)

    def _enter(self, frame: FrameType, *_: object) -> Any:
        if not is_library(frame.f_code.co_filename):
            return self._step
        if frame.f_back and not is_library(frame.f_back.f_code.co_filename):
            self.cost += _CALL_COST
            if frame.f_code is child.sleep.__code__:
                self.cost += 1e9 * frame.f_locals["seconds"]
        return None

    def _step(self, _frame: FrameType, _event: str, _: object) -> Any:
        self.cost += _LINE_COST
        if self.cost > _MOST_TRACED_COST:
            sys.settrace(None)
            self.cost *= 10
        return self._step


@contextmanager
def _array_bytes(uses_numpy: bool) -> Iterator[list[int]]:
    """Note the most memory that was in use inside. It tells of work on arrays, as lines do not."""
    most: list[int] = []
    if uses_numpy:
        tracemalloc.start()
    try:
        yield most
        most.append(tracemalloc.get_traced_memory()[1] // _ARRAY_UNIT * _ARRAY_UNIT)
    finally:
        tracemalloc.stop()


def spelt_metrics(function: object) -> tuple[str, ...]:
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
