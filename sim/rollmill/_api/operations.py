"""Running, reading and merging: the steps behind both the commands and the Python functions."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from rollmill._api.recording import Recorder, merge_records
from rollmill._api.strategies import attach_strategies, save_strategies, solved_sheets
from rollmill._errors import ConfigError, RunError, located
from rollmill.analysis.answers import NOT_PLAYED
from rollmill.analysis.precision import progress_of, trials_for_precision
from rollmill.analysis.results import TABLE_NAMES, Results, analyse
from rollmill.config.asking import asked_afresh
from rollmill.config.command_lines import how_to_play
from rollmill.config.model import Entry, Plan
from rollmill.parsing.names import quoted
from rollmill.runs.batches import WHOLE, Shard
from rollmill.runs.engine import Control
from rollmill.runs.estimate import TimeEstimate, estimate_run
from rollmill.runs.fit import check_fit, displaced, superseded
from rollmill.runs.merging import merge_into, part_of, read_inputs
from rollmill.runs.session import Session
from rollmill.runs.solving import Solver, failure_messages, solve_plan
from rollmill.runs.store.checksums import damaged_records
from rollmill.runs.store.layout import SUPERSEDED
from rollmill.runs.store.locking import FolderLostError
from rollmill.runs.store.reading import Contents, read_folder, read_results
from rollmill.runs.store.writing import Store, open_store
from rollmill.runs.tasks import Scheduler
from rollmill.runs.threads import Threads, read_workers, usable_workers
from rollmill.runs.view import Shown, View, shown_trials

_log = logging.getLogger("rollmill")


def raise_failures(results: Results) -> None:
    if failures := results.failures:
        more = f" (and {len(failures) - 1:,} more cells)" if failures[1:] else ""
        others = (
            "The other cells went on, and saved" if len(results.cells) > len(failures) else "Saved"
        )
        raise RunError(
            f"{failures[0].rstrip('.')}{more}. {others} work is intact; "
            "fix that and run the same command again"
        )


def fixed(path: Path) -> Path:
    """Settle what a relative path means, before any code can change the working directory."""
    try:
        return path.absolute()
    except OSError:
        raise ConfigError(f"cannot find {path}: the working directory no longer exists") from None


@dataclass(frozen=True)
class Placement:
    """Where a run is played and kept. None of it changes the counts."""

    out: Path | None
    workers: int
    shard: Shard | None
    scheduler: str | None

    @classmethod
    def read(
        cls, out: Path | None, workers: object, shard: object, scheduler: str | None
    ) -> "Placement":
        with located("workers"):
            count = read_workers(workers)
        return cls(
            out and fixed(out), count, None if shard is None else Shard.read(shard), scheduler
        )


def play(plan: Plan, place: Placement, control: Control) -> Results:
    """Start, resume or extend a run. All input is checked before anything is written."""
    saved = _saved(place).view
    check_fit(plan, place.shard, saved, place.out)
    place = replace(place, workers=usable_workers(place.workers))
    with (
        closing(_open_scheduler(place)) as scheduler,
        closing(Session(plan, place.shard or WHOLE, progress_of, saved.solutions)) as session,
    ):
        _warn(plan.warnings)
        return _shielded(lambda: _play(session, scheduler, place, control), control)


def _play(session: Session, scheduler: Scheduler, place: Placement, control: Control) -> Results:
    plan = session.plan
    with open_store(place.out) as store:
        check_fit(plan, place.shard, store.view, place.out)
        _keep_superseded(store, plan)
        recorder = Recorder(store, session, place.workers, control)
        try:
            session.play(store, scheduler, control, recorder.pause_if_due)
        except FolderLostError:
            raise
        except RunError:
            with suppress(RunError):
                _conclude(store)
            raise
        scheduler.close()
        results = attach_strategies(_conclude(store), plan)
        save_strategies(store, solved_sheets(plan))
        recorder.finish()
    failures = recorder.failures | session.failures
    return replace(results, failures=tuple(failure_messages(plan, failures)))


def _keep_superseded(store: Store, plan: Plan) -> None:
    """No config can list a cell of an older version again, so it gets a folder of its own."""
    if store.folder and (entries := superseded(plan, store.view)):
        store.folder.check()
        with open_store(store.folder.path / SUPERSEDED) as older:
            merge_into(older, part_of(store, entries), [store.folder.path])
            _conclude(older)


def preview(plan: Plan, place: Placement) -> list[TimeEstimate]:
    saved = _saved(place)
    check_fit(plan, place.shard, saved.view, place.out)
    _warn([*plan.warnings, *displaced(plan, saved.view)])
    for file in saved.damaged + (damaged_records(place.out) if place.out else []):
        _log.warning("%s is damaged, and would be set aside", file)
    solver = Solver(plan.setups, plan.entries)

    def needed(entry: Entry) -> float:
        return (
            trials_for_precision(entry, solver.solve(entry.cell.id))
            if entry.precision
            else math.inf
        )

    return estimate_run(plan, needed, saved.ledger, place.shard or WHOLE, place.workers)


def work_out(plan: Plan) -> Results:
    """Return exact answers and the verdicts of claims, without simulating."""
    view = View(list(plan.entries), solutions=solve_plan(plan), alpha=plan.alpha)
    results = analyse(view, [Shown()] * len(plan.entries), plan.warnings)
    _warn(results.warnings)
    return replace(results, simulated=False)


def read(folder: Path, flags: Mapping[str, Any] | None = None) -> Results:
    """Read a folder, with other questions if `flags` has any."""
    contents = read_results(folder)
    saved = {question.derived for entry in contents.view.entries for question in entry.questions}
    contents.view.entries = asked_afresh(contents.view.entries, flags or {})
    results = attach_strategies(_analysed(contents), fixed(folder))
    answers = [each for cell in results.cells for each in cell.answers]
    for question, row in answers:
        if row["note"] == NOT_PLAYED and question.derived not in saved:
            asked = list({each.expression: None for each, _ in answers})
            command = how_to_play(results.about.get("command", []), folder, asked)
            raise ConfigError(
                f"the saved counts cannot answer {quoted(question.expression)}, which has to be "
                "counted while the trials are played. This plays them again to count it, and "
                f"keeps all that is saved:\n  {command}"
            )
    return results


def merge(inputs: Sequence[Path], out: Path) -> Results:
    pooled = read_inputs(inputs, out)
    with open_store(fixed(out)) as store:
        merge_into(store, pooled, inputs)
        results = _conclude(store)
        save_strategies(store, (), inputs)
        merge_records(inputs, store)
    return results


def _saved(place: Placement) -> Contents:
    return read_folder(place.out) if place.out else Contents()


def _open_scheduler(place: Placement) -> Scheduler:
    if place.scheduler is None:
        return Threads(place.workers)
    from rollmill.runs.cluster import Cluster

    return Cluster(place.scheduler)


def _conclude(store: Store) -> Results:
    results = _analysed(store)
    if store.folder:
        store.retire_interim_report()
        for name in TABLE_NAMES:
            with store.folder.replacing(f"{name}.parquet") as file:
                pq.write_table(results.table(name).arrow(), file, write_page_checksum=True)
    return results


def _analysed(contents: Contents) -> Results:
    results = analyse(contents.view, *shown_trials(contents.view, contents.ledger))
    _warn(results.warnings)
    return results


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        _log.warning("%s", warning)


def _shielded(work: Callable[[], Results], control: Control) -> Results:
    """Work in another thread, where Ctrl-C cannot land between two steps of a save."""
    control.playing = True
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    try:
        # In short waits, because a signal may reach another thread and leave this one asleep.
        while not wait([future], timeout=0.1).done:
            pass
    finally:
        if not future.done():
            control.stop.set()
            wait([future])
    return future.result()
