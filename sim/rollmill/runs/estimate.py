"""What a run would have to play, and how long it would take."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from rollmill.config.model import Cell, Entry, Plan
from rollmill.games.model import Setup
from rollmill.runs.batches import Shard, owned_batches
from rollmill.runs.derived import derived_counts
from rollmill.runs.ledger import Ledger, Track, last_position
from rollmill.sampling.streams import open_stream

# Cells of a game that are timed. Batches of its other cells are sized to take about as long.
_MOST_TIMED = 8


@dataclass(frozen=True)
class TimeEstimate:
    entry: Entry
    saved: int
    # Both None if only `time` ends the cell.
    to_play: int | None
    seconds: float | None


def estimate_run(
    plan: Plan,
    trials_for_precision: Callable[[Entry], float],
    ledger: Ledger,
    shard: Shard,
    workers: int,
) -> list[TimeEstimate]:
    timer = _Timer()
    planned: dict[str, int] = {}
    estimates = []
    for entry in plan.entries:
        cell, setup = entry.cell, plan.setups[entry.cell.id]
        goal = min(entry.trials or math.inf, trials_for_precision(entry))
        total = ledger.fullest(plan.seed, cell.id, goal).total(goal)
        derived = (derived_counts(each, cell.metrics, total) for each in entry.derived)
        saved = min([total.trials, *(each.trials if each else 0 for each in derived)])
        if math.isinf(goal):
            estimates.append(TimeEstimate(entry, saved, None, None))
            continue
        if shard.of > 1:
            totals = ledger.totals(Track(plan.seed, cell.id, shard))
            saved = totals[last_position(totals, goal)].trials
            goal = _share(cell, setup.batch_trials, shard, int(goal))
        # Two experiments that ask for one cell play it once.
        to_play = max(0, int(goal) - max(saved, planned.get(cell.id, 0)))
        planned[cell.id] = max(int(goal), planned.get(cell.id, 0))
        seconds = to_play * timer.seconds_per_trial(cell, setup) / workers if to_play else 0.0
        estimates.append(TimeEstimate(entry, saved, to_play, seconds))
    return estimates


def _share(cell: Cell, full: int, shard: Shard, trials: int) -> int:
    if trials > 1000 * full * shard.of:
        return trials // shard.of
    return sum(size for _, size in owned_batches(cell.id, shard, full, 0, trials))


class _Timer:
    def __init__(self) -> None:
        self.batch_seconds: dict[str, list[float]] = defaultdict(list)

    def seconds_per_trial(self, cell: Cell, setup: Setup) -> float:
        timed = self.batch_seconds[cell.game]
        if len(timed) < _MOST_TIMED:
            setup.compile()
            timed.append(_seconds_per_trial(cell, setup) * setup.batch_trials)
            return timed[-1] / setup.batch_trials
        return fmean(timed) / setup.batch_trials


def _seconds_per_trial(cell: Cell, setup: Setup) -> float:
    """Time ever more trials, since a whole batch of a slow game could take minutes."""
    trials = 1
    while True:
        start = time.perf_counter()
        setup.play(open_stream(0, cell.id, 0), trials)
        seconds = time.perf_counter() - start
        if seconds > 0.1 or trials >= setup.batch_trials:
            return seconds / trials
        trials = min(8 * trials, setup.batch_trials)
