"""What a run would have to play, and how long it would take."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from rollmill.config.model import Cell, Entry, Plan
from rollmill.runs.batches import Shard, owned_batches
from rollmill.runs.findings import Description
from rollmill.runs.ledger import Ledger, Track, last_mark
from rollmill.sampling.streams import open_stream

# Cells of a game that are timed. Batches of its other cells are sized to take about as long.
_MOST_TIMED = 8
_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    entry: Entry
    saved: int
    # Both None if only `time` ends the cell.
    to_play: int | None
    seconds: float | None


def estimate_run(
    plan: Plan, descriptions: dict[str, Description], ledger: Ledger, shard: Shard, workers: int
) -> list[Estimate]:
    timer = _Timer()
    planned: dict[str, int] = {}
    estimates = []
    for entry in plan.entries:
        cell = entry.cell
        goal = min(entry.trials or math.inf, _trials_for_precision(entry, descriptions[cell.id]))
        saved = ledger.fullest(plan.seed, cell.id, goal).total(goal).trials
        if math.isinf(goal):
            estimates.append(Estimate(entry, saved, None, None))
            continue
        if shard.of > 1:
            marks = ledger.marks(Track(plan.seed, cell.id, shard))
            saved = marks[last_mark(marks, goal)].trials
            goal = _share(cell, shard, int(goal))
        # Two experiments that ask for one cell play it once.
        to_play = max(0, int(goal) - max(saved, planned.get(cell.id, 0)))
        planned[cell.id] = max(int(goal), planned.get(cell.id, 0))
        seconds = to_play * timer.seconds_per_trial(cell) / workers if to_play else 0.0
        estimates.append(Estimate(entry, saved, to_play, seconds))
    return estimates


def _share(cell: Cell, shard: Shard, trials: int) -> int:
    full = cell.setup.batch_trials
    if trials > 1000 * full * shard.of:
        return trials // shard.of
    return sum(size for _, size in owned_batches(cell.id, shard, full, 0, trials))


def _trials_for_precision(entry: Entry, description: Description) -> float:
    """Solve z sqrt(p (1 - p) / n) = width, for the outcome that needs the most trials."""
    precision = entry.precision
    if precision is None or description.method != "plain":
        return math.inf
    chances = [
        float(description.exact[metric.name][at]) if metric.name in description.exact else 0.5
        for metric in description.metrics
        for at, outcome in enumerate(metric.outcomes)
        if precision.watch in (None, (metric.name, outcome))
    ]
    widths = (precision.width * (chance if precision.relative else 1) for chance in chances)
    return max(
        (_Z**2 * chance * (1 - chance) / width + 2) / width if width else math.inf
        for chance, width in zip(chances, widths, strict=True)
    )


class _Timer:
    def __init__(self) -> None:
        self.batch_seconds: dict[str, list[float]] = defaultdict(list)

    def seconds_per_trial(self, cell: Cell) -> float:
        setup, timed = cell.setup, self.batch_seconds[cell.game]
        if len(timed) >= _MOST_TIMED:
            return fmean(timed) / setup.batch_trials
        stream = open_stream(0, cell.id, 0)
        setup.count(stream, 1)
        start = time.perf_counter()
        setup.count(stream, setup.batch_trials)
        timed.append(time.perf_counter() - start)
        return timed[-1] / setup.batch_trials
