"""Bringing a folder's records up to date, after a run or a merge.

There is a file for each cell and seed. It is only ever replaced by one with at least its rows.
"""

import logging
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from rollmill._errors import RunError
from rollmill.config.model import Entry, Plan
from rollmill.runs.ledger import Ledger
from rollmill.runs.records.crew import RecordingStoppedError
from rollmill.runs.records.labels import Label, read_label, retag
from rollmill.runs.records.tags import SEED, Place, Tag, Tagging
from rollmill.runs.records.writing import Wanted, write_records
from rollmill.runs.store.checksums import note_intact
from rollmill.runs.store.layout import RECORDS, cell_of_records, records_in, records_name
from rollmill.runs.store.locking import HeldFolder

_log = logging.getLogger("rollmill")


def wanted_records(entries: Iterable[Entry], seed: int, ledger: Ledger) -> list[Wanted]:
    """Experiments that share a cell share its file, which has the most that any asks for."""
    most: dict[str, Wanted] = {}
    for entry in entries:
        if entry.records:
            limit = entry.limits.get(seed, float("inf"))
            played = ledger.fullest(seed, entry.cell.id, limit)
            own = Wanted.of(
                entry.cell, seed, entry.records, played.reach(limit), played.total(limit)
            )
            most[own.cell] = max(most.get(own.cell, own), own, key=lambda each: each.rows)
    return [wanted for wanted in most.values() if wanted.rows]


def labels_in(folder: Path) -> dict[tuple[str, int], tuple[Path, Label]]:
    """Return a folder's records files, by cell and seed."""
    labelled = ((path, read_label(path)) for path in records_in(folder))
    return {(cell_of_records(path), label.seed): (path, label) for path, label in labelled if label}


class RecordsFolder:
    def __init__(self, folder: HeldFolder, stopped: Callable[[], bool] = bool) -> None:
        self._folder, self._stopped = folder, stopped
        self._files = labels_in(folder.path)
        # The names of the games' own columns, which no tag may have.
        self._taken = {name for _, label in self._files.values() for name in label.columns}

    @property
    def cells(self) -> set[str]:
        return {cell for cell, _ in self._files}

    def lacks(self, wanted: Wanted) -> bool:
        saved = self._files.get((wanted.cell, wanted.seed))
        return not (saved and wanted.is_met_by(saved[1]))

    def write(
        self, wanted: Iterable[Wanted], places: Mapping[str, Place], plan: Plan, workers: int
    ) -> dict[str, BaseException]:
        """Write what is missing, and return cells' failures. An older file outlives any mishap."""
        failures: dict[str, BaseException] = {}
        tagging = self._tagging(places)
        for each in filter(self.lacks, wanted):
            if self._stopped():
                break
            path, saved = self._place_for(each.cell, each.seed)
            rows = max(each.rows, saved.rows)
            more = replace(each, rows=rows, trials=max(each.trials, saved.played))
            tags = partial(self._tags, tagging, each.cell, each.seed)
            _log.info("recording %s trials of cell %s", f"{rows:,}", each.cell)
            try:
                with self._folder.replacing(RECORDS, path.name) as file:
                    setup = plan.setups[each.cell]
                    label = write_records(file, more, setup, workers, self._stopped, tags)
                    if label.rows < min(rows, saved.rows + 1) and self._stopped():
                        raise RecordingStoppedError
            except RecordingStoppedError:
                break
            except Exception as error:
                # A RunError that an OSError caused is the folder's, and so ends the run.
                if isinstance(error, RunError) and isinstance(error.__cause__, OSError):
                    raise
                self._folder.check()
                failures[each.cell] = error
            else:
                self._note_written(each.cell, path, label)
        return failures

    def copy_from(self, inputs: Iterable[Path]) -> None:
        """Keep the fullest file of each cell and seed: the first, if several are as full."""
        for folder in inputs:
            for (cell, seed), (source, label) in labels_in(folder).items():
                path, saved = self._place_for(cell, seed)
                if (label.rows, label.layout) > (saved.rows, saved.layout):
                    with (
                        self._folder.replacing(RECORDS, path.name) as file,
                        source.open("rb") as it,
                    ):
                        shutil.copyfileobj(it, file)
                    self._note_written(cell, path, label)

    def align_tags(self, places: Mapping[str, Place]) -> None:
        """Give every file the same tags, as needed after a change to a config's names or sweeps."""
        tagging = self._tagging(places)
        with suppress(RecordingStoppedError):
            for (cell, seed), (path, label) in self._files.items():
                if label.tags != (tags := tagging.tags(cell, seed, self._taken)):
                    with self._folder.replacing(RECORDS, path.name) as file:
                        retag(path, file, tags, self._stopped)
                    self._note_written(cell, path, label._replace(tags=tags))

    def _tagging(self, places: Mapping[str, Place]) -> Tagging:
        """A cell that the folder no longer lists keeps the values that its file has."""
        unlisted = {
            cell: {tag.key: tag.value for tag in label.tags if tag.key != SEED}
            for (cell, _), (_, label) in self._files.items()
            if cell not in places
        }
        return Tagging({**places, **unlisted})

    def _tags(
        self, tagging: Tagging, cell: str, seed: int, columns: Iterable[str]
    ) -> tuple[Tag, ...]:
        self._taken.update(columns)
        return tagging.tags(cell, seed, self._taken)

    def _place_for(self, cell: str, seed: int) -> tuple[Path, Label]:
        if saved := self._files.get((cell, seed)):
            return saved
        path = self._folder.path / RECORDS / records_name(cell)
        if path.exists():
            path = path.with_name(records_name(cell, seed))
        return path, Label(seed, 0, 0)

    def _note_written(self, cell: str, path: Path, label: Label) -> None:
        self._files[cell, label.seed] = path, label
        self._taken.update(label.columns)
        note_intact(path)
