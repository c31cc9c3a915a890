"""Running, reading and merging: the steps behind both the commands and the Python functions."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from rollmill._errors import RunError, located
from rollmill.analysis.precision import is_precise
from rollmill.analysis.tables import TABLE_NAMES, Tables, build_tables
from rollmill.config.model import Plan
from rollmill.runs.batches import WHOLE, Shard
from rollmill.runs.describing import describe_cells, exact_findings, failure_messages
from rollmill.runs.engine import Control
from rollmill.runs.estimate import Estimate, estimate_run
from rollmill.runs.findings import Findings
from rollmill.runs.merging import copy_records, merge_into, read_inputs
from rollmill.runs.session import Session, check_fit
from rollmill.runs.store.files import replacing
from rollmill.runs.store.reading import Contents, read_folder, read_results
from rollmill.runs.store.writing import Store, open_store
from rollmill.runs.tasks import Scheduler
from rollmill.runs.threads import Threads, read_workers
from rollmill.runs.view import collect_findings

_log = logging.getLogger("rollmill")


@dataclass(frozen=True)
class Outcome:
    findings: Findings
    tables: Tables
    # A message for each cell that failed while the others went on.
    failures: Sequence[str] = ()

    def raise_failures(self) -> None:
        if self.failures:
            more = f" (and {len(self.failures) - 1:,} more cells)" if self.failures[1:] else ""
            raise RunError(
                f"{self.failures[0]}{more}. The other cells went on, and saved work is intact; "
                "fix that and run the same command again"
            )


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
        return cls(out, count, None if shard is None else Shard.read(shard), scheduler)


def play(plan: Plan, place: Placement, control: Control) -> Outcome:
    """Start, resume or extend a run. All input is checked before anything is written."""
    check_fit(plan, place.shard, _saved(place).view, place.out)
    with closing(_open_scheduler(place)) as scheduler:
        session = Session(plan, place.shard or WHOLE, is_precise)

        def work() -> Outcome:
            with open_store(place.out) as store:
                check_fit(plan, place.shard, store.view, place.out)
                try:
                    session.play(store, scheduler, control)
                except RunError:
                    with suppress(RunError):
                        _conclude(store)
                    raise
                outcome = _conclude(store)
                session.save_records(store, control)
            return replace(outcome, failures=failure_messages(plan, session.failures))

        _warn(plan.warnings)
        return _shielded(work, control)


def preview(plan: Plan, place: Placement) -> list[Estimate]:
    saved = _saved(place)
    check_fit(plan, place.shard, saved.view, place.out)
    _warn(
        [*plan.warnings, *(f"{file} is damaged, and would be set aside" for file in saved.damaged)]
    )
    descriptions = describe_cells(plan)[0]
    return estimate_run(plan, descriptions, saved.ledger, place.shard or WHOLE, place.workers)


def work_out(plan: Plan) -> Outcome:
    """Return exact answers and the verdicts of claims, without simulating."""
    findings = exact_findings(plan)
    _warn(findings.warnings)
    return Outcome(findings, build_tables(findings).exact_only())


def read(folder: Path) -> Outcome:
    contents = read_results(folder)
    findings = collect_findings(contents.view, contents.ledger)
    _warn(findings.warnings)
    return Outcome(findings, build_tables(findings))


def merge(inputs: Sequence[Path], out: Path) -> Outcome:
    pooled = read_inputs(inputs, out)
    with open_store(out) as store:
        merge_into(store, pooled, inputs)
        copy_records(inputs, out)
        return _conclude(store)


def _saved(place: Placement) -> Contents:
    return read_folder(place.out) if place.out else Contents()


def _open_scheduler(place: Placement) -> Scheduler:
    if place.scheduler is None:
        return Threads(place.workers)
    from rollmill.runs.cluster import Cluster

    return Cluster(place.scheduler)


def _conclude(store: Store) -> Outcome:
    findings = collect_findings(store.view, store.ledger)
    tables = build_tables(findings)
    if store.folder:
        for name in TABLE_NAMES:
            with replacing(store.folder / f"{name}.parquet") as file:
                pq.write_table(tables.named(name).arrow(), file, write_page_checksum=True)
    _warn(findings.warnings)
    return Outcome(findings, tables)


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        _log.warning("%s", warning)


def _shielded(work: Callable[[], Outcome], control: Control) -> Outcome:
    """Work in another thread, where Ctrl-C cannot land between two steps of a save."""
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    control.playing = True
    threading.Thread(target=run, daemon=True).start()
    try:
        # In short waits, because a signal may reach another thread and leave this one asleep.
        while not wait([future], timeout=0.1).done:
            pass
    finally:
        if not future.done():
            control.stop.set()
            wait([future])
    return future.result()
