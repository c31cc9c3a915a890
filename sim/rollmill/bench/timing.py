"""Timing every game's sampler, between runs of the calibration loop."""

import logging
import math
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

import joblib

from rollmill.analysis.tables import build_tables
from rollmill.bench.calibration import Calibration
from rollmill.config.model import DEFAULT_ALPHA, Cell
from rollmill.games import find_game, game_names
from rollmill.parsing.names import canonical, unknown
from rollmill.runs.findings import Description, Finding, Findings, Tally
from rollmill.sampling.streams import open_stream

_FEWEST_ROUNDS = 9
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


class Benchmark:
    def __init__(self, name: str, cell: Cell) -> None:
        self.name, self.cell = name, cell
        # Trials a second, and trials in the time that the calibration loop takes.
        self.rates: list[float] = []
        self.scores: list[float] = []
        self.tally = Tally()
        self._batches = count()
        _log.info("preparing %s", name)
        self.compile_seconds = self.play(1)

    def play(self, trials: int) -> float:
        """Play a fresh batch, keep its counts for checking, and return the seconds taken."""
        stream = open_stream(0, self.cell.id, next(self._batches))
        start = time.perf_counter()
        counts = self.cell.setup.count(stream, trials)
        seconds = time.perf_counter() - start
        self.tally += Tally(trials, tuple(counts))
        return seconds

    def scaling(self, workers: int) -> float:
        """Return how many times one worker's rate so many reach together."""
        setup = self.cell.setup

        def seconds(threads: int) -> float:
            def work() -> None:
                setup.count(open_stream(1, self.cell.id, 0), 2 * setup.batch_trials)

            start = time.perf_counter()
            joblib.Parallel(threads, "threading")(joblib.delayed(work)() for _ in range(threads))
            return time.perf_counter() - start

        return (
            1.0
            if workers == 1
            else median(workers * seconds(1) / seconds(workers) for _ in range(3))
        )

    def is_right(self) -> bool:
        cell, setup = self.cell, self.cell.setup
        described = Description(
            cell.id, cell.game, cell.version, setup.method, setup.metrics, setup.exact()
        )
        finding = Finding(self.name, described, setup.params, {}, tally=self.tally)
        return not build_tables(Findings((finding,), DEFAULT_ALPHA)).disagrees


def find_benchmarks(filters: Sequence[str]) -> dict[str, Cell]:
    """Return the workloads whose name, or game's name, contains any of `filters`."""
    games = {name: find_game(name) for name in game_names()}
    workloads = {name: game for game in games for name in games[game].benchmarks}
    chosen: set[str] = set() if filters else set(workloads)
    for typed in filters:
        found = {name for name, game in workloads.items() if canonical(typed) in f"{name} {game}"}
        if not found:
            raise unknown("benchmark", typed, workloads)
        chosen |= found
    cells = {}
    for name in filter(chosen.__contains__, workloads):
        game = games[workloads[name]]
        setup = game.prepare(game.parameters.read(game.benchmarks[name]), Path())
        cells[name] = Cell(workloads[name], game.version, setup)
    return cells


def take_samples(benchmarks: Sequence[Benchmark], calibration: Calibration, seconds: float) -> None:
    """Take turns, so that a slow spell of the machine falls on all benchmarks alike."""
    end = time.perf_counter() + seconds * len(benchmarks)
    before = calibration.seconds()
    for done in count():
        if done >= _FEWEST_ROUNDS and time.perf_counter() > end:
            return
        for benchmark in benchmarks:
            trials = benchmark.cell.setup.batch_trials // 2
            rate = trials / benchmark.play(trials)
            after = calibration.seconds()
            benchmark.rates.append(rate)
            benchmark.scores.append(rate * (before + after) / 2)
            before = after
