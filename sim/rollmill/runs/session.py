"""One invocation of `run`: start, resume and extend are the same steps."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from rollmill._errors import ConfigError, RunError
from rollmill.config.asking import headlines_of
from rollmill.config.deadline import Deadline
from rollmill.config.model import MOST_TRIALS, Entry, Plan
from rollmill.games.metrics import Metric
from rollmill.runs.batches import WHOLE, Shard
from rollmill.runs.engine import Control, RunEngine
from rollmill.runs.fit import displaced, without_trials
from rollmill.runs.goals import PrecisionRule, goal_of
from rollmill.runs.jobs import Goal, Job
from rollmill.runs.ledger import Ledger, Track
from rollmill.runs.machine import cpu_name, timestamp, versions
from rollmill.runs.origins import Origin
from rollmill.runs.private_paths import shorten_paths
from rollmill.runs.solving import Solver, failure_messages, refuse_mistakes
from rollmill.runs.store.writing import Store
from rollmill.runs.tasks import Scheduler
from rollmill.runs.view import View

# Most exact answers take less, and can then still refuse a plan before anything is written.
_HEAD_START_SECONDS = 0.5
# By then a solver that needs longer has handed its work to a child, and left this process idle.
_UNDISTURBED_SECONDS = 0.15
_log = logging.getLogger("rollmill")


class Session:
    def __init__(
        self, plan: Plan, shard: Shard, progress_of: PrecisionRule, solved: Collection[str]
    ) -> None:
        """Start on the exact answers, last on those `solved` before. Nothing is written yet."""
        self.plan, self.shard, self.setups = plan, shard, plan.setups
        self.failures: dict[str, BaseException] = {}
        self._first_notes = {cell: setup.notes for cell, setup in plan.setups.items()}
        # The late cells of an own game's sweep know their metrics only once they have been played.
        self._first_metrics = {cell: setup.metrics for cell, setup in plan.setups.items()}
        self._saved_metrics: dict[str, tuple[Metric, ...]] = {}
        in_turn = dict(sorted(plan.setups.items(), key=lambda each: each[0] in solved))
        self.solver = Solver(in_turn, plan.entries)
        self.goals = [goal_of(entry, plan, progress_of, self.solver) for entry in plan.entries]
        self.solver.start()
        try:
            self._give_head_start()
            refuse_mistakes(plan, self.solver)
        except BaseException:
            self.close()
            raise

    def _give_head_start(self) -> None:
        ends = time.monotonic() + _HEAD_START_SECONDS
        if not self.solver.done.wait(_UNDISTURBED_SECONDS):
            next(iter(self.setups.values())).load_ahead()
            self.solver.done.wait(ends - time.monotonic())

    def close(self) -> None:
        """End whatever is still being played or solved in other threads."""
        self.solver.abandon()
        for setup in self.setups.values():
            setup.abandon()

    def play(
        self, store: Store, scheduler: Scheduler, control: Control, pause: Callable[[bool], None]
    ) -> None:
        """Play what is missing, saving along the way and whatever ends it.

        `pause` is called after each save, and told whether the counting is over.
        """
        seconds_before = store.view.about.get("seconds", 0)
        self._begin(store, seconds_before)
        deadline = Deadline(control.started, self.plan.seconds)
        save = partial(self._save, store)
        engine = RunEngine(scheduler, control, deadline, save, partial(pause, False))
        try:
            for make_jobs in self._levelling_jobs, self._own_jobs:
                jobs = make_jobs(store.ledger)
                if not engine.ended:
                    engine.play(jobs)
                self.failures |= {job.track.cell: job.failure for job in jobs if job.failure}
                store.ledger.fold_shards()
            store.save_counts()
            pause(True)
            self._await_solutions(store.view, control, deadline)
            # A goal may have been waiting for the range that an exact answer gives.
            self._lower_goals(store.ledger)
        except RunError:
            # If the scheduler was lost, the folder can still take what is known.
            self._end(store, engine, seconds_before)
            raise
        except BaseException:
            store.save_counts()
            raise
        self._end(store, engine, seconds_before)
        self._note_unmet_conditions(store)
        if engine.ended:
            self._name_cells_without_trials(store.ledger)

    def _begin(self, store: Store, seconds_before: float) -> None:
        store.repair()
        for warning in displaced(self.plan, store.view):
            _log.warning("%s", warning)
        self._saved_metrics = {
            cell.id: cell.metrics
            for cell in store.view.cells.values()
            if self._has_trials(store.ledger, cell.id) and not cell.metrics[0].declared
        }
        store.view.cells |= {entry.cell.id: entry.cell for entry in self.plan.entries}
        store.view.origin = Origin.of(self.plan, store.folder.path) if store.folder else None
        store.read_known_tracks()
        self._lower_goals(store.ledger)
        self._update_view(store.view, seconds_before)
        store.save_view()

    def _lower_goals(self, ledger: Ledger) -> None:
        for cell, goals in self._goals_by_cell().items():
            for goal in goals:
                totals = ledger.totals(Track(self.plan.seed, cell, self.shard))
                goal.lower(totals, self.setups[cell])

    def _save(self, store: Store) -> None:
        store.save_counts()
        if self.solver.done.is_set() and self.solver.solutions.keys() - store.view.solutions.keys():
            self._keep_solutions(store.view)
            store.save_view()

    def _keep_solutions(self, view: View) -> None:
        """An attempt that gave up never replaces a saved answer that got further."""
        for cell, solution in self.solver.solutions.copy().items():
            saved = view.solutions.get(cell, solution)
            if not solution.gave_up or len(solution.distributions) >= len(saved.distributions):
                view.solutions[cell] = solution.with_derived_of(saved)

    def _end(self, store: Store, engine: RunEngine, seconds_before: float) -> None:
        self.close()
        store.save_counts()
        store.view.rates |= engine.rates
        self._update_view(store.view, seconds_before + time.monotonic() - engine.control.started)
        store.save_view()

    def _await_solutions(self, view: View, control: Control, deadline: Deadline) -> None:
        solver = self.solver
        while not (control.stop.is_set() or solver.done.wait(0.05)):
            wanted = self.setups.keys() - self.failures.keys()
            if deadline.has_passed():
                wanted -= view.solutions.keys()
            missing = sum(not solver.has_tried(cell) for cell in wanted)
            if missing and deadline.is_past_grace():
                _log.warning(
                    "time is up before the exact answers of %s; the next run starts with them",
                    "1 cell" if missing == 1 else f"{missing:,} cells",
                )
                break
            if not missing:
                break
        self.failures = solver.mistakes() | self.failures
        lost = {cell: e for cell, e in solver.failures.copy().items() if cell not in self.failures}
        for message in failure_messages(self.plan, lost)[:1]:
            more = f" (and {len(lost) - 1:,} more cells)" if len(lost) > 1 else ""
            _log.warning("no exact answer for %s%s", message, more)

    def _note_unmet_conditions(self, store: Store) -> None:
        """Fail a cell that counted nothing, unless its condition may be merely rare."""
        for entry, goal in zip(self.plan.entries, self.goals, strict=True):
            cell = entry.cell
            if not cell.condition or self.shard != WHOLE or not self.solver.has_tried(cell.id):
                continue
            solution = store.view.solutions.get(cell.id)
            tally = store.ledger.fullest(self.plan.seed, cell.id, goal.limit).total(goal.limit)
            if tally.trials and not tally.counted and not (solution and solution.condition):
                message = (
                    f"none of {tally.trials:,} trials met the condition {cell.condition}; "
                    "check it, or play more trials if it is rare"
                )
                self.failures.setdefault(cell.id, ConfigError(message))

    def _name_cells_without_trials(self, ledger: Ledger) -> None:
        sound = self.setups.keys() - self.failures.keys()
        unplayed = {cell for cell in sound if not self._has_trials(ledger, cell)}
        if unplayed:
            _log.warning("%s", without_trials(self.plan.entries, unplayed))

    def _has_trials(self, ledger: Ledger, cell: str) -> bool:
        return any(each.reach(MOST_TRIALS) for each in ledger.shard_sets(self.plan.seed, cell))

    def _with_metrics_as_played(self, entry: Entry) -> Entry:
        cell, metrics = entry.cell, self.setups[entry.cell.id].metrics
        if metrics == self._first_metrics[cell.id]:
            metrics = self._saved_metrics.get(cell.id, cell.metrics)
        if metrics == cell.metrics or [m.name for m in metrics] != [m.name for m in cell.metrics]:
            return entry
        is_plain = entry.headlines == headlines_of((), cell.metrics)
        headlines = headlines_of((), metrics) if is_plain else entry.headlines
        return replace(entry, cell=replace(cell, metrics=metrics), headlines=headlines)

    def _goals_by_cell(self) -> dict[str, list[Goal]]:
        goals = defaultdict(list)
        for entry, goal in zip(self.plan.entries, self.goals, strict=True):
            goals[entry.cell.id].append(goal)
        return goals

    def _own_jobs(self, ledger: Ledger) -> list[Job]:
        return [
            Job(Track(self.plan.seed, cell, self.shard), self.setups[cell], ledger, goals)
            for cell, goals in self._goals_by_cell().items()
        ]

    def _levelling_jobs(self, ledger: Ledger) -> list[Job]:
        """Bring a merged folder's missing shards level with the others, whose work then counts."""
        jobs = []
        for cell, goals in self._goals_by_cell().items() if self.shard == WHOLE else ():
            limit = max(goal.limit for goal in goals)
            shard_set = ledger.fullest(self.plan.seed, cell, limit)
            level = shard_set.reach(limit)
            goal = replace(goals[0], limit=level, is_enough=None)
            for number in range(1, shard_set.of + 1) if shard_set.of > 1 else ():
                track = Track(self.plan.seed, cell, Shard(number, shard_set.of))
                jobs.append(Job(track, self.setups[cell], ledger, [goal]))
        return jobs

    def _update_view(self, view: View, seconds: float) -> None:
        plan = self.plan
        others: dict[str, dict[int, int]] = defaultdict(dict)
        for entry in view.entries:
            for seed in entry.limits.keys() - {plan.seed}:
                limits = others[entry.cell.id]
                limits[seed] = max(limits.get(seed, 0), entry.limits[seed])
        view.entries = []
        for entry, goal in zip(plan.entries, self.goals, strict=True):
            cell, bounded = entry.cell.id, entry.trials or goal.limit < MOST_TRIALS
            limits = others[cell] | ({plan.seed: goal.limit} if bounded else {})
            # Compiling can add a note.
            added = [n for n in self.setups[cell].notes if n not in self._first_notes[cell]]
            played = self._with_metrics_as_played(entry)
            view.entries.append(replace(played, limits=limits, notes=(*entry.notes, *added)))
            view.cells[cell] = played.cell
        self._keep_solutions(view)
        view.seeds = sorted({plan.seed, *view.seeds})
        view.alpha = plan.alpha
        view.about = {
            "name": plan.name,
            "config": plan.config | {"seed": plan.seed},
            "command": plan.command,
            "shard": None if self.shard == WHOLE else f"{self.shard.number}/{self.shard.of}",
            "versions": versions(),
            "cpu": cpu_name(),
            "started": view.about.get("started") or timestamp(),
            "updated": timestamp(),
            "seconds": round(seconds, 3),
        }
        shorten_paths(view, plan.folder)
