"""An own game with its parameters: played compiled where that is safe, and else as Python."""

import json
import math
import pickle
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import Any

from rollmill._errors import ConfigError, RunError
from rollmill._garbage import collecting_seldom
from rollmill.games.bounds import Bounds
from rollmill.games.form_bounds import FormBound, Parametric
from rollmill.games.model import COUNTED, Records, Setup
from rollmill.games.own.answers import Answers
from rollmill.games.own.engines import EndlessTrialError, Engine, PlainEngine, Stop, in_python
from rollmill.games.own.probe import Probe, examine, probe
from rollmill.games.own.program import Program
from rollmill.games.own.sweeps import Sweep
from rollmill.games.replays import Ending, Event, Replayer
from rollmill.games.solutions import JointDistribution, Solution
from rollmill.games.tallies import Counts
from rollmill.games.together import CountsTogether, Group, Together, from_rows
from rollmill.sampling.streams import Stream
from rollmill.sampling.trial_streams import TrialKey, key_and_first_trial
from rollmill.usercode.children import start_a_child
from rollmill.usercode.patience import StoppedError

_MOST_DEFAULT_TRIALS = 10**7
_DEFAULT_NANOSECONDS = 5e9
_SMALLEST_BATCH = 2**12
# A rough cost, in nanoseconds, of a compiled trial and of each word that it draws.
_TRIAL_COST, _WORD_COST = 5, 6
_PLAIN_SLOWDOWN = 64
_EXAMINED_TRIALS = 64
# Trials that are compared with Python once a cell is compiled, in a sweep's first cells and later.
_FIRST_COMPARED, _LATER_COMPARED = 4096, 128
_CHUNK_SECONDS, _MOST_ROWS = 0.1, 2**15
_MOST_ENGINES = 256
# By program, since a cluster's worker is sent a new copy of a setup with each task.
_engines: dict[Program, Engine] = {}
_COMPILING = threading.Lock()


class OwnSetup(Setup, Parametric, Replayer, CountsTogether):
    def __init__(self, sweep: Sweep, arguments: dict[str, Any], params: dict[str, Any]) -> None:
        code, self._sweep = sweep.code, sweep
        self.params = params
        self.identity = {"code": code.digest, "params": params}
        if versions := code.versions_with(params):
            self.identity["versions"] = versions
        self.condition = "; ".join(code.conditions) or None
        self._program = Program(code, pickle.dumps(arguments))
        self._is_early = sweep.next_is_early()
        sweep.widen(arguments)
        self._engine: Engine | None = None
        self._stops: set[Stop] = set()
        # It would only come again, after as long a wait.
        self._failure: Exception | None = None
        self.metrics = sweep.metrics
        if not sweep.lends_metrics():
            self.metrics = self._found.metrics
            sweep.note(self.metrics, self._python_cost if self._is_early else None)
        self._program = replace(self._program, metrics=tuple(each.name for each in self.metrics))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stops": set(), "_engine": None}

    @cached_property
    def batch_trials(self) -> int:  # type: ignore[override]
        slowdown = _PLAIN_SLOWDOWN**self._program.code.looks_plain
        cost = (_TRIAL_COST + _WORD_COST * self._found.words) * slowdown
        return int(max(_SMALLEST_BATCH, 2 ** int(5e7 / cost).bit_length() // 2))

    @cached_property
    def default_trials(self) -> int:  # type: ignore[override]
        """The power of ten that a few seconds allow, by counting work and never by timing it."""
        cost = self._python_cost
        if cost * _MOST_DEFAULT_TRIALS > _DEFAULT_NANOSECONDS and not self._failure:
            if self._sweep.is_compiled is None:
                with self._stoppable() as stop:
                    self._sweep.is_compiled = not isinstance(self._ready(stop), PlainEngine)
            cost /= (2 * _PLAIN_SLOWDOWN) ** self._sweep.is_compiled
        affordable = max(1.0, _DEFAULT_NANOSECONDS / cost)
        return min(_MOST_DEFAULT_TRIALS, int(10 ** math.floor(math.log10(affordable))))

    def trials_within(self, seconds: float) -> int:
        fitting = int(seconds / max(self._found.seconds_a_trial, 1e-9))
        return self.batch_trials if fitting >= _SMALLEST_BATCH else fitting

    def stream(self, seed: int, cell: str, batch: int, first_trial: int) -> Stream:
        # Unlike the cell's id, this stays the same when a print or a breakpoint is added.
        identity = self.identity | {"code": self._program.code.stream_digest, "versions": None}
        return TrialKey.of(seed, json.dumps(identity, sort_keys=True)).stream(first_trial)

    def load_ahead(self) -> None:
        start_a_child(probe.__module__)
        with collecting_seldom():
            import_module(f"{__package__}.compiled.sweeps")

    def compile(self) -> None:
        with self._stoppable() as stop:
            self._ready(stop)

    @property
    def is_compiled(self) -> bool:
        return not isinstance(self._engine, PlainEngine)

    def reach_full_speed(self) -> None:
        with self._stoppable() as stop:
            self._ready(stop).reach_full_speed(stop)

    def choose_kernel_again(self) -> bool:
        with self._stoppable() as stop:
            return self._ready(stop).choose_kernel_again(stop)

    def play(self, stream: Stream, trials: int) -> Counts:
        key, first = key_and_first_trial(stream)
        with self._stoppable() as stop:
            return self._ready(stop).counts(key, range(first, first + trials), stop)

    def play_together(self, stream: Stream, trials: int, groups: Collection[Group]) -> Together:
        key, first = key_and_first_trial(stream)
        with self._stoppable() as stop:
            parts = self._ready(stop).trial_rows(key, range(first, first + trials), stop)
            return from_rows(self.metrics, parts, groups)

    def record(self, stream: Stream) -> Iterator[Records]:
        key, first = key_and_first_trial(stream)
        trials = 1
        with self._stoppable() as stop:
            engine = self._ready(stop)
            while True:
                began = time.perf_counter()
                columns = dict(engine.records(key, range(first, first + trials), stop))
                first += trials
                if time.perf_counter() - began < _CHUNK_SECONDS:
                    trials = min(8 * trials, _MOST_ROWS)
                if not self.condition:
                    del columns[COUNTED]
                yield columns

    def replay(self, stream: Stream, show: Callable[[Event], None]) -> Ending:
        from rollmill.games.own.replaying import replay

        return replay(self._program, *key_and_first_trial(stream), show)

    def solve(self) -> Solution:
        with self._stoppable() as stop:
            return Answers(self._program, self.identity, self.allowance, stop).solution()

    def solve_together(self, names: Sequence[str]) -> JointDistribution | None:
        with self._stoppable() as stop:
            return Answers(self._program, self.identity, self.allowance, stop).joint(names)

    def bounds(self) -> Mapping[str, Bounds]:
        from rollmill.games.own.ranges import bounds_of_program

        with self._stoppable() as stop:
            return in_python(bounds_of_program, self._program, stop=stop)

    def form_bound(self, parameter: str, metric: str) -> FormBound | None:
        from rollmill.games.own.form_bounds import bound_for_program

        return in_python(bound_for_program, self._program, parameter)

    def abandon(self) -> None:
        for stop in list(self._stops):
            stop.set()

    @cached_property
    def _found(self) -> Probe:
        """A cell that has borrowed its metrics is probed late, when a mistake fails it alone."""
        is_late = bool(self._program.metrics)
        with self._probing(is_late):
            try:
                found = in_python(probe, self._program)
            except ConfigError:
                # This would tell if the cause is state that the game keeps.
                in_python(examine, self._program, _EXAMINED_TRIALS)
                raise
            self.metrics = found.metrics
            return found
        return Probe(self.metrics, 0, 0.0)

    @cached_property
    def _python_cost(self) -> float:
        if not self._failure:
            with self._probing():
                return in_python(examine, self._program, _EXAMINED_TRIALS).cost
        return 1.0

    @contextmanager
    def _probing(self, is_late: bool = False) -> Iterator[None]:
        """A mistake here is bad input, but a crash waits to fail this cell alone."""
        try:
            yield
        except (ConfigError, RunError) as error:
            # These are not the trials that a run will play.
            error.trial = None
            if isinstance(error, ConfigError) and not is_late:
                raise
            self._failure = error

    @contextmanager
    def _stoppable(self) -> Iterator[Stop]:
        stop = Stop()
        self._stops.add(stop)
        try:
            yield stop
        except EndlessTrialError as error:
            self._failure = error
            raise
        finally:
            self._stops.discard(stop)

    def _ready(self, stop: Stop) -> Engine:
        if self._found and self._failure:
            raise self._failure
        if self._engine is None:
            compared = _FIRST_COMPARED if self._is_early else _LATER_COMPARED
            varying = self._sweep.varying(pickle.loads(self._program.arguments))
            self._engine = _engine_for(self._program, varying, compared, stop)
            self.notes = self._engine.notes
        return self._engine


def _engine_for(program: Program, varying: dict[str, Any], compared: int, stop: Stop) -> Engine:
    if engine := _engines.get(program):
        return engine
    from rollmill.games.own.compiled.sweeps import first_engine

    while not _COMPILING.acquire(timeout=0.05):
        if stop():
            raise StoppedError
    try:
        engine = _engines[program] = _engines.get(program) or first_engine(
            program, varying, compared, stop
        )
        if len(_engines) > _MOST_ENGINES:
            del _engines[next(iter(_engines))]
    finally:
        _COMPILING.release()
    return engine
