"""When a run writes its records, and what they are tagged with."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rollmill.analysis.keys import Keys
from rollmill.config.deadline import Deadline
from rollmill.config.model import Entry
from rollmill.runs.engine import Control
from rollmill.runs.records.keeping import RecordsFolder, wanted_records
from rollmill.runs.records.tags import Place
from rollmill.runs.records.writing import Wanted
from rollmill.runs.session import Session
from rollmill.runs.store.writing import Store

_log = logging.getLogger("rollmill")


@dataclass
class Recorder:
    """Writes records after the counting. A run with a time limit pauses once to write them."""

    store: Store
    session: Session
    workers: int
    control: Control
    failures: dict[str, BaseException] = field(default_factory=dict)
    _has_paused: bool = False

    @property
    def _deadline(self) -> Deadline:
        return Deadline(self.control.started, self.session.plan.seconds)

    def pause_if_due(self, is_counted: bool) -> None:
        """Record once there are enough trials, or half the time is gone."""
        deadline = self._deadline
        if not deadline.is_set or not any(entry.records for entry in self.session.plan.entries):
            return
        if is_counted:
            self._record(deadline.is_past_grace)
        elif not self._has_paused and (deadline.is_half_gone() or self._has_enough_trials()):
            self._has_paused = True
            for_counting = deadline.seconds_left() / 2
            self._record(lambda: deadline.seconds_left() < for_counting)

    def finish(self) -> None:
        missing = self._record(self._deadline.is_past_grace)
        if missing and not self.control.stop.is_set():
            _log.warning(
                "time is up before all the records of %s were written; give the run more time",
                "1 cell" if missing == 1 else f"{missing:,} cells",
            )

    def _wanted(self) -> list[Wanted]:
        failed = self.session.failures.keys() | self.failures.keys()
        sound = [entry for entry in self.store.view.entries if entry.cell.id not in failed]
        return wanted_records(sound, self.session.plan.seed, self.store.ledger)

    def _has_enough_trials(self) -> bool:
        rows = {each.cell: each.rows for each in self._wanted()}
        return all(
            rows.get(entry.cell.id, 0) >= min(entry.records, entry.trials or entry.records)
            for entry in self.store.view.entries
        )

    def _record(self, is_late: Callable[[], bool]) -> int:
        """Return how many cells still lack records."""
        if not self.store.folder or self.session.shard.number != 1:
            return 0
        records = RecordsFolder(self.store.folder, lambda: self.control.stop.is_set() or is_late())
        wanted = self._wanted()
        places = _places(self.store.view.entries, records.cells | {each.cell for each in wanted})
        self.failures |= records.write(wanted, places, self.session.plan, self.workers)
        records.align_tags(places)
        return sum(records.lacks(each) for each in wanted if each.cell not in self.failures)


def merge_records(inputs: Sequence[Path], store: Store) -> None:
    if store.folder:
        records = RecordsFolder(store.folder)
        records.copy_from(inputs)
        records.align_tags(_places(store.view.entries, records.cells))


def _places(entries: Sequence[Entry], cells: Collection[str]) -> dict[str, Place]:
    """A cell that several experiments list is tagged as the first that asks for its records."""
    recorded = [entry for entry in entries if entry.cell.id in cells]
    keys = Keys(recorded, ())
    names = keys.place_types()
    places: dict[str, Place] = {}
    for entry in sorted(recorded, key=lambda entry: not entry.records):
        values = keys.of(entry)
        places.setdefault(entry.cell.id, {name: values.get(name) for name in names})
    return places
