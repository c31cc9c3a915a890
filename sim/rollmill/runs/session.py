"""One invocation of `run`: start, resume and extend are the same steps."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rollmill._errors import ConfigError
from rollmill.config.model import MOST_TRIALS, Cell, Entry, Plan, Precision
from rollmill.parsing.names import quoted
from rollmill.runs.batches import WHOLE, Shard
from rollmill.runs.describing import describe_cells
from rollmill.runs.engine import Control, Engine
from rollmill.runs.findings import Description, Tally
from rollmill.runs.jobs import Goal, Job
from rollmill.runs.ledger import Ledger, Track
from rollmill.runs.machine import cpu_name, timestamp, versions
from rollmill.runs.store.writing import Store
from rollmill.runs.tasks import Scheduler
from rollmill.runs.view import Listing, View

PrecisionRule = Callable[[Precision, Description, Tally], bool]
_log = logging.getLogger("rollmill")


def check_fit(plan: Plan, shard: Shard | None, saved: View, folder: Path | None) -> None:
    """Refuse a plan that does not suit the shard, or what the folder holds."""
    if saved.seeds and plan.seed not in saved.seeds:
        raise ConfigError(
            f"{folder} holds seed {', '.join(map(str, saved.seeds))}, not {plan.seed}; "
            "give this seed its own --out, then pool the folders with rollmill merge"
        )
    for entry in plan.entries if shard else ():
        if entry.precision:
            raise ConfigError("shard: no shard can judge precision alone; use trials instead")
        if entry.trials is None:
            raise ConfigError("shard: needs trials, so that all shards split the same work")


class Session:
    def __init__(self, plan: Plan, shard: Shard, is_precise: PrecisionRule) -> None:
        """Work out the exact answers, which can still refuse the plan. Nothing is written yet."""
        self.plan, self.shard = plan, shard
        self.descriptions, self.failures = describe_cells(plan)
        self.cells: dict[str, Cell] = {entry.cell.id: entry.cell for entry in plan.entries}
        self.goals = [self._goal(entry, is_precise) for entry in plan.entries]

    def _goal(self, entry: Entry, is_precise: PrecisionRule) -> Goal:
        precision, description = entry.precision, self.descriptions[entry.cell.id]
        if precision is None:
            return Goal(entry.trials or MOST_TRIALS)
        if precision.watch and precision.relative and not (entry.trials or self.plan.seconds):
            name, outcome = precision.watch
            metric = next(metric for metric in description.metrics if metric.name == name)
            if (
                name in description.exact
                and not description.exact[name][metric.outcomes.index(outcome)]
            ):
                raise ConfigError(
                    f"experiment {quoted(entry.experiment)}: watch: {quoted(outcome)} cannot "
                    "happen, so a relative precision is never reached; watch another outcome"
                )
        return Goal(entry.trials or MOST_TRIALS, partial(is_precise, precision, description))

    def play(self, store: Store, scheduler: Scheduler, control: Control) -> None:
        """Play what is missing, saving along the way and whatever ends it."""
        store.set_damage_aside()
        self._note_older_versions(store.view)
        seconds_before = store.view.about.get("seconds", 0)
        self._update_view(store, seconds_before)
        store.save_view()
        engine = Engine(scheduler, control, self.plan.seconds, store.save_counts)
        try:
            for make_jobs in self._levelling_jobs, self._own_jobs:
                jobs = make_jobs(store.ledger)
                if not engine.ended:
                    engine.play(jobs)
                self.failures |= {job.track.cell: job.failure for job in jobs if job.failure}
                store.ledger.fold_shards()
        finally:
            store.save_counts()
        store.view.rates |= engine.rates
        self._update_view(store, seconds_before + time.monotonic() - control.started)
        store.save_view()

    def _goals_by_cell(self) -> dict[str, list[Goal]]:
        goals = defaultdict(list)
        for entry, goal in zip(self.plan.entries, self.goals, strict=True):
            goals[entry.cell.id].append(goal)
        return goals

    def _own_jobs(self, ledger: Ledger) -> list[Job]:
        return [
            Job(Track(self.plan.seed, cell, self.shard), self.cells[cell].setup, ledger, goals)
            for cell, goals in self._goals_by_cell().items()
        ]

    def _levelling_jobs(self, ledger: Ledger) -> list[Job]:
        """Bring a merged folder's missing shards level with the others, whose work then counts."""
        jobs = []
        for cell, goals in self._goals_by_cell().items() if self.shard == WHOLE else ():
            limit = max(goal.limit for goal in goals)
            family = ledger.fullest(self.plan.seed, cell, limit)
            level = family.reach(limit)
            for number in range(1, family.of + 1) if family.of > 1 else ():
                track = Track(self.plan.seed, cell, Shard(number, family.of))
                jobs.append(Job(track, self.cells[cell].setup, ledger, [Goal(level)]))
        return jobs

    def _note_older_versions(self, view: View) -> None:
        current = {cell.game: cell.version for cell in self.cells.values()}
        listed = (view.descriptions[listing.cell] for listing in view.listings)
        for game, version in sorted({(each.game, each.version) for each in listed}):
            if current.get(game, version) != version:
                _log.warning(
                    "saved cells of %s are from version %d of that game, and this is version %d: "
                    "they are kept apart, and these start afresh",
                    game,
                    version,
                    current[game],
                )

    def _update_view(self, store: Store, seconds: float) -> None:
        plan, view = self.plan, store.view
        others: dict[str, dict[int, int]] = defaultdict(dict)
        for listing in view.listings:
            for seed in listing.limits.keys() - {plan.seed}:
                limits = others[listing.cell]
                limits[seed] = max(limits.get(seed, 0), listing.limits[seed])
        view.listings = []
        for entry, goal in zip(plan.entries, self.goals, strict=True):
            bounded = entry.trials or goal.limit < MOST_TRIALS
            limits = others[entry.cell.id] | ({plan.seed: goal.limit} if bounded else {})
            details = entry.cell.setup.params, entry.swept, entry.claims
            view.listings.append(Listing(entry.experiment, entry.cell.id, *details, limits))
        view.descriptions |= self.descriptions
        view.seeds = sorted({plan.seed, *view.seeds})
        view.alpha = plan.alpha
        view.about = {
            "name": plan.name,
            "config": plan.config | {"seed": plan.seed},
            "shard": None if self.shard == WHOLE else f"{self.shard.number}/{self.shard.of}",
            "versions": versions(),
            "cpu": cpu_name(),
            "started": view.about.get("started") or timestamp(),
            "updated": timestamp(),
            "seconds": round(seconds, 3),
        }

    def save_records(self, store: Store, control: Control) -> None:
        wanted: dict[str, int] = defaultdict(int)
        for entry, goal in zip(self.plan.entries, self.goals, strict=True):
            if entry.records:
                played = store.ledger.fullest(self.plan.seed, entry.cell.id, goal.limit)
                trials = min(entry.records, played.reach(goal.limit))
                wanted[entry.cell.id] = max(wanted[entry.cell.id], trials)
        if not wanted or self.shard.number > 1:
            return
        if store.folder is None:
            _log.warning("records are only kept in a folder; give out= to get them")
            return
        from rollmill.runs.records import write_records

        for cell, trials in wanted.items():
            if trials and cell not in self.failures and not control.stop.is_set():
                _log.info("recording %s trials of cell %s", f"{trials:,}", cell)
                write_records(store.folder, self.cells[cell], self.plan.seed, trials, control.stop)
