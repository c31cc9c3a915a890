"""An own game with its parameters: played compiled where that is safe, and else as Python."""

import math
import pickle
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rollmill.games.model import COUNTED, Coded, Records, Setup
from rollmill.games.own.answers import Answers
from rollmill.games.own.engines import Engine, Stop, growing_chunks
from rollmill.games.own.plain import EndlessTrialError, Row
from rollmill.games.own.probe import probe
from rollmill.games.own.program import Code, Program
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.games.tallies import Counts
from rollmill.sampling.streams import Stream
from rollmill.sampling.trial_streams import TrialKey, key_and_first_trial

_MOST_DEFAULT_TRIALS = 10**7
_DEFAULT_SECONDS = 5
_SMALLEST_BATCH = 2**12
# A rough cost, in nanoseconds, of a compiled trial and of each word that it draws.
_TRIAL_COST, _WORD_COST = 20, 2
_PLAIN_SLOWDOWN = 64
_MOST_ENGINES = 256
# By program, since a cluster's worker may be sent the same setup many times.
_engines: dict[Program, Engine] = {}
_COMPILING = threading.Lock()


class OwnSetup(Setup):
    def __init__(self, code: Code, arguments: dict[str, Any], params: dict[str, Any]) -> None:
        self.params = params
        self.identity = {"code": code.digest, "params": params}
        program = Program(code, pickle.dumps(arguments))
        found = probe(program)
        self.metrics = found.metrics
        self._program = replace(program, metrics=tuple(metric.name for metric in self.metrics))
        self._python_seconds = found.seconds_a_trial
        self._stops: set[Stop] = set()
        self._endless: str | None = None
        self.condition = "; ".join(code.conditions) or None
        cost = (_TRIAL_COST + _WORD_COST * found.words) * (_PLAIN_SLOWDOWN**code.looks_plain)
        self.batch_trials = max(_SMALLEST_BATCH, 2 ** int(5e7 / cost).bit_length() // 2)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stops": set()}

    @cached_property
    def default_trials(self) -> int:  # type: ignore[override]
        """The power of ten that a few seconds allow. Finding it compiles the game."""
        affordable = max(1.0, _DEFAULT_SECONDS / self._seconds_a_trial())
        return min(_MOST_DEFAULT_TRIALS, int(10 ** math.floor(math.log10(affordable))))

    def trials_within(self, seconds: float) -> int:
        if self._python_seconds * _SMALLEST_BATCH <= seconds:
            return self.batch_trials
        return min(self.batch_trials, int(seconds / self._seconds_a_trial()))

    def stream(self, seed: int, cell: str, batch: int, first_trial: int) -> Stream:
        return TrialKey.of(seed, cell).stream(first_trial)

    def compile(self) -> None:
        with self._stoppable() as stop:
            self._compiled(stop)

    def play(self, stream: Stream, trials: int) -> Counts:
        # Each batch that is already queued would wait as long again for such a trial.
        if self._endless:
            raise EndlessTrialError(self._endless)
        key, first = key_and_first_trial(stream)
        try:
            with self._stoppable() as stop:
                return self._compiled(stop).counts(key, range(first, first + trials), stop)
        except EndlessTrialError as error:
            self._endless = str(error)
            raise

    def record(self, stream: Stream) -> Iterator[Records]:
        key, first = key_and_first_trial(stream)
        with self._stoppable() as stop:
            for trials in growing_chunks(first):
                yield self._columns(self._compiled(stop).rows(key, trials, stop))

    def solve(self) -> Solution:
        with self._stoppable() as stop:
            return Answers(self._program, self.identity, self.allowance, stop).solution()

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        with self._stoppable() as stop:
            return Answers(self._program, self.identity, self.allowance, stop).joint(names)

    def abandon(self) -> None:
        for stop in list(self._stops):
            stop.set()

    @contextmanager
    def _stoppable(self) -> Iterator[Stop]:
        stop = Stop()
        self._stops.add(stop)
        try:
            yield stop
        finally:
            self._stops.discard(stop)

    def _compiled(self, stop: Stop) -> Engine:
        engine = _engine_for(self._program, stop)
        self.notes = engine.notes
        return engine

    def _seconds_a_trial(self) -> float:
        with self._stoppable() as stop:
            return max(self._compiled(stop).seconds_a_trial or self._python_seconds, 1e-12)

    def _columns(self, rows: Sequence[Row]) -> Records:
        columns: dict[str, Any] = {}
        for place, metric in enumerate(self.metrics):
            names: dict[str, int] = {}
            codes = [names.setdefault(row[place], len(names)) if row else 0 for row in rows]
            columns[metric.name] = Coded(np.array(codes), list(names) or [""])
        if self.condition:
            columns[COUNTED] = np.array(list(map(bool, rows)))
        return columns


def _engine_for(program: Program, stop: Stop) -> Engine:
    if engine := _engines.get(program):
        return engine
    from rollmill.games.own.compiled.choosing import best_engine

    with _COMPILING:
        if program not in _engines:
            _engines[program] = best_engine(program, stop)
        if len(_engines) > _MOST_ENGINES:
            del _engines[next(iter(_engines))]
        return _engines[program]
