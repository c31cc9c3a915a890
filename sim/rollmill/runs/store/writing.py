"""The one writer of a results folder."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from rollmill._errors import RunError
from rollmill._files import rename, sync_folder
from rollmill.config.model import Cell
from rollmill.games.solutions import Solution
from rollmill.runs.ledger import Track
from rollmill.runs.store import format3
from rollmill.runs.store.checksums import damaged_records
from rollmill.runs.store.files import seal
from rollmill.runs.store.layout import (
    BATCHES,
    COUNTS,
    FORMAT_VERSION,
    MANIFEST,
    OUTDATED_REPORT,
    RECORDS,
    REPORT,
    VIEW,
    is_draft,
)
from rollmill.runs.store.locking import HeldFolder, holding
from rollmill.runs.store.reading import UNREAD, Contents, read_folder
from rollmill.runs.view import shown_trials

_log = logging.getLogger("rollmill")


class Store(Contents):
    """A folder's contents, and the folder that they are saved to, if there is one."""

    def __init__(self, folder: HeldFolder | None) -> None:
        super().__init__(**vars(read_folder(folder.path) if folder else Contents()))
        self.folder = folder
        self._unread_saved: list[bytes] = []
        # Encoded once, so that saving a large sweep costs little more than what has changed.
        self._tracks: dict[Track, bytes] = {}
        self._cells: dict[str, tuple[Cell, Solution | None, bytes]] = {}
        # What the folder's report showed, until that has changed.
        self._reported = self._showing() if folder and (folder.path / REPORT).exists() else None
        self._outdated = False

    def repair(self) -> None:
        """Set damage aside, clear what killed writers left, and migrate an older format."""
        if not self.folder:
            return
        self.folder.check()
        for file in self.damaged + damaged_records(self.folder.path):
            _set_aside(file, self.folder.path)
        self.damaged = []
        for place in self.folder.path, self.folder.path / BATCHES, self.folder.path / RECORDS:
            for file in place.glob(".*.tmp"):
                with suppress(OSError):
                    if is_draft(file.name):
                        file.unlink()
        if self.version < FORMAT_VERSION:
            # The manifest goes first, so that older releases keep out.
            self._save_manifest(self.folder)
            sync_folder(self.folder.path)
            self.save_counts()
            self.save_view()
            self.version = FORMAT_VERSION

    def save_counts(self) -> None:
        if self.folder:
            self.folder.check()
        if self.folder and (self.ledger.changed or self.unread != self._unread_saved):
            for track in self.ledger.changed:
                self._tracks[track] = format3.encode_track(track, self.ledger.totals(track))
            unread = [UNREAD + part for part in self.unread]
            self._save_copies(self.folder, COUNTS, [*self._tracks.values(), *unread])
            self._unread_saved = list(self.unread)
        self.ledger.changed.clear()

    def save_view(self) -> None:
        if not self.folder:
            return
        for name, cell in self.view.cells.items():
            solution, saved = self.view.solutions.get(name), self._cells.get(name)
            if not saved or saved[0] != cell or saved[1] is not solution:
                self._cells[name] = cell, solution, format3.encode_cell(cell, solution)
        cells = (part for *_, part in self._cells.values())
        self._save_copies(self.folder, VIEW, [format3.encode_head(self.view), *cells])
        self._save_manifest(self.folder)

    def retire_interim_report(self) -> None:
        """Once all is saved, a report that was written along the way is out of date too."""
        if self.folder and (self._outdated or not self._reported):
            _retire_report(self.folder)

    def _save_copies(self, folder: HeldFolder, names: tuple[str, str], parts: list[bytes]) -> None:
        # Before the change, so that no kill can leave the report passing as current.
        if self._reported and not self._outdated and self._showing() != self._reported:
            self._outdated = True
            _retire_report(folder)
        content = seal([format3.TAG, *parts])
        for name in names:
            with folder.replacing(BATCHES, name) as file:
                file.write(content)
            # Readers rely on the first copy, and on its never being older than the second.
            if name == names[0]:
                sync_folder(folder.path / BATCHES)

    def _showing(self) -> tuple[object, ...]:
        """Sum up what a report of the folder would show, but for times and speeds."""
        shown, warnings = shown_trials(self.view, self.ledger)
        head = format3.encode_head(replace(self.view, rates={}, about={}, origin=None))
        exact = [self.view.solutions.get(entry.cell.id) for entry in self.view.entries]
        return head, [each.tally.trials for each in shown], exact, warnings

    def _save_manifest(self, folder: HeldFolder) -> None:
        cells = [
            {
                "experiment": entry.experiment,
                "cell": entry.cell.id,
                "game": entry.cell.game,
                "version": entry.cell.version,
                "params": entry.params,
            }
            for entry in self.view.entries
        ]
        manifest = {"program": "rollmill", "format_version": FORMAT_VERSION}
        manifest |= {"seeds": self.view.seeds, **self.view.about}
        # A line for each cell, since indenting them takes seconds in a large sweep.
        lines = ",\n  ".join(json.dumps(cell, ensure_ascii=False) for cell in cells)
        head = json.dumps(manifest, indent=1, ensure_ascii=False).removesuffix("\n}")
        with folder.replacing(MANIFEST) as file:
            file.write(f'{head},\n "cells": [\n  {lines}\n ]\n}}'.encode(errors="replace"))


def _set_aside(file: Path, folder: Path) -> None:
    # Not among the records, which people read as one data set.
    place = folder / BATCHES if file.parent.name == RECORDS else file.parent
    names = (place / f"{file.name}.damaged-{number}" for number in count(1))
    aside = next(name for name in names if not name.exists())
    try:
        rename(file, aside)
    except OSError as error:
        raise RunError(f"cannot set aside the damaged {file}: {error.strerror}") from error
    remedy = (
        "what no intact copy holds is played again"
        if place == file.parent
        else "a run that asks for these records writes them again"
    )
    _log.warning(
        "%s is damaged and was set aside as %s; %s", file, aside.relative_to(folder), remedy
    )


def _retire_report(folder: HeldFolder) -> None:
    report = folder.path / REPORT
    folder.check()
    if not report.is_file():
        return
    try:
        rename(report, folder.path / OUTDATED_REPORT)
    except OSError as error:
        _log.warning("%s is out of date, and cannot be renamed: %s", report, error.strerror)
    else:
        _log.warning(
            "%s is out of date, and was renamed %s; rollmill report writes it anew",
            report,
            OUTDATED_REPORT,
        )


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """Lock a folder that `read_folder` has accepted, and read it afresh under the lock."""
    if folder is None:
        yield Store(None)
        return
    with holding(folder) as held:
        yield Store(held)
