"""Timing every game's sampler, between runs of the calibration loop."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from rollmill._errors import ConfigError
from rollmill.analysis.results import analyse
from rollmill.analysis.significance import AGREES, DISAGREES, NO_EXACT
from rollmill.bench.calibration import Calibration
from rollmill.bench.clock import timed
from rollmill.bench.targets import Workload, workloads_of
from rollmill.config.files import find_source
from rollmill.config.model import Cell, Entry
from rollmill.games import find_game, game_names
from rollmill.games.solutions import Solution
from rollmill.games.tallies import Counts, Tally
from rollmill.parsing.names import canonical, unknown
from rollmill.runs.view import Shown, View
from rollmill.sampling.cache import ignoring
from rollmill.sampling.streams import open_stream
from rollmill.usercode.patience import StoppedError

_FEWEST_ROUNDS = 9
_AS_QUIET = 1.05
_SOLVING_SECONDS = 10.0
_LONGEST_SAMPLE = 0.1
_log = logging.getLogger("rollmill")


class Spread(NamedTuple):
    middle: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Spread":
        """Return the median and its 95% interval, which assumes nothing about the noise."""
        ordered = sorted(samples)
        outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
        return cls(median(ordered), ordered[outside], ordered[-1 - outside])


class Speed(NamedTuple):
    # Trials in the time that the calibration loop takes, and that time.
    score: Spread
    calibration_seconds: float


class Sample(NamedTuple):
    calibration_seconds: float
    rate: float


class Benchmark:
    def __init__(self, name: str, workload: Workload) -> None:
        self.name, (self.cell, self.setup) = name, workload
        self.samples: list[Sample] = []
        self.tally: Tally = Counts()
        self._batches = count()
        _log.info("preparing %s", name)
        _, self.compile_seconds = timed(self.setup.compile)
        self.setup.reach_full_speed()
        self.solve_seconds = 0.0
        self.sample_trials = self._size_sample()
        # An earlier commit's rate, if it is timed in turn, and each sample's rate over that one.
        self.earlier_rate: Callable[[], float] | None = None
        self.ratios: list[float] = []

    def _size_sample(self) -> int:
        """Keep a sample short, as the machine's speed can change within a tenth of a second."""
        trials, most = 1, max(1, self.setup.batch_trials // 4)
        while trials < most:
            # The better of two, since a first call may have more to load.
            if all(self.play(trials) > _LONGEST_SAMPLE / 4 for _ in range(2)) and trials * 4 < most:
                return trials
            trials *= 4
        return most

    def play(self, trials: int) -> float:
        """Play a fresh batch, keep its counts for checking, and return the seconds taken."""
        stream = open_stream(0, self.cell.id, next(self._batches))
        tally, seconds = timed(lambda: self.setup.play(stream, trials))
        self.tally += tally
        return seconds

    def choose_kernel_again(self) -> None:
        """A busy moment may have picked a slower kernel, whose samples say nothing of the code."""
        if self.setup.choose_kernel_again():
            self.samples, self.ratios = [], []

    def levels(self) -> list[list[Sample]]:
        """Group samples by how busy the machine was, quietest first. Load slows loops unevenly."""
        rest = sorted(self.samples)
        levels: list[list[Sample]] = []
        while len(rest) >= _FEWEST_ROUNDS or not levels:
            slowest = _AS_QUIET * rest[:_FEWEST_ROUNDS][-1].calibration_seconds
            levels.append([sample for sample in rest if sample.calibration_seconds <= slowest])
            rest = rest[len(levels[-1]) :]
        return levels

    def speeds(self) -> list[Speed]:
        return [
            Speed(
                Spread.of([seconds * rate for seconds, rate in level]),
                median(seconds for seconds, _ in level),
            )
            for level in self.levels()
        ]

    def scaling(self, workers: int) -> float:
        """Return how many times one worker's rate so many reach together."""
        setup = self.setup

        def work(batch: int) -> None:
            setup.play(open_stream(1, self.cell.id, batch), 12 * self.sample_trials)

        def seconds(threads: int) -> float:
            start = time.perf_counter()
            list(pool.map(work, range(threads)))
            return time.perf_counter() - start

        if workers == 1:
            return 1.0
        with ThreadPoolExecutor(workers) as pool:
            alone, together = zip(*((seconds(1), seconds(workers)) for _ in range(3)), strict=True)
        return float(workers * min(alone) / min(together))

    def check(self) -> str:
        """Judge the counts by the exact answer, unless there is none or it is slow to come."""
        solution, alarm = Solution(), threading.Timer(_SOLVING_SECONDS, self.setup.abandon)
        alarm.start()
        start = time.perf_counter()
        try:
            with suppress(StoppedError), ignoring("answers"):
                solution = self.setup.solution()
        finally:
            alarm.cancel()
            self.solve_seconds = time.perf_counter() - start
        if not solution.distributions:
            return NO_EXACT
        entry = Entry(self.name, self.cell, self.setup.params)
        view = View([entry], solutions={self.cell.id: solution})
        return DISAGREES if analyse(view, [Shown(self.tally)]).disagrees else AGREES


def find_benchmarks(
    names: Sequence[str], settings: Mapping[str, Any] | None = None
) -> dict[str, Workload]:
    """A name picks the bundled benchmarks that contain it, or is else a game or a config."""
    games = {name: find_game(name) for name in game_names()}
    workloads = {name: game for game in games for name in games[game].benchmarks}
    chosen: set[str] = set() if names else set(workloads)
    targets = []
    for typed in dict.fromkeys(names):
        found = {name for name, game in workloads.items() if canonical(typed) in f"{name} {game}"}
        if found and not settings:
            chosen |= found
            continue
        try:
            find_source(typed)
        except ConfigError:
            if settings or not typed.replace("-", "").isalnum():
                raise
            raise unknown("benchmark", typed, workloads) from None
        targets.append(typed)
    if settings and not targets:
        raise ConfigError(
            "--set goes with a game or a config, as in rollmill bench poker --set cards=6"
        )
    cells = {}
    for name in filter(chosen.__contains__, workloads):
        game = games[workloads[name]]
        setup = game.prepare(game.parameters.read(game.benchmarks[name]), Path())
        cells[name] = Workload(Cell.of(game, setup), setup)
    return cells | workloads_of(targets, settings or {})


def take_samples(benchmarks: Sequence[Benchmark], calibration: Calibration, seconds: float) -> None:
    """Take turns, so that a slow spell of the machine falls on all benchmarks alike."""
    # Counted as the samples are timed, so that other processes do not make them fewer.
    left = seconds * len(benchmarks)
    with ExitStack() as stack:
        # Where a stack and heap happen to lie can cost a kernel a tenth. Each thread has its own.
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(_FEWEST_ROUNDS)]
        for done, thread in enumerate(cycle(threads)):
            if done >= _FEWEST_ROUNDS and left <= 0:
                return
            left -= thread.submit(_take_round, benchmarks, calibration).result()


def _take_round(benchmarks: Sequence[Benchmark], calibration: Calibration) -> float:
    spent = before = calibration.seconds()
    for benchmark in benchmarks:
        seconds = benchmark.play(benchmark.sample_trials)
        rate = benchmark.sample_trials / seconds
        if benchmark.earlier_rate:
            benchmark.ratios.append(rate / benchmark.earlier_rate())
        after = calibration.seconds()
        benchmark.samples.append(Sample((before + after) / 2, rate))
        spent, before = spent + seconds + after, after
    return spent
