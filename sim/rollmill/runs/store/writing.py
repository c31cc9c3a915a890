"""The one writer of a results folder."""

import errno
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rollmill._errors import ConfigError, RunError
from rollmill.runs.findings import Description
from rollmill.runs.ledger import Track
from rollmill.runs.store import codec
from rollmill.runs.store.files import replacing, seal
from rollmill.runs.store.reading import (
    BATCHES,
    COUNTS,
    FORMAT_VERSION,
    LOCK,
    MANIFEST,
    VIEW,
    Contents,
    read_folder,
)

_log = logging.getLogger("rollmill")


class Store:
    """A view and a ledger, and the folder that they are saved to, if there is one."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        contents = read_folder(folder) if folder else Contents()
        self.view, self.ledger, self._damaged = contents.view, contents.ledger, contents.damaged
        # Encoded once, so that saving a large sweep costs little more than what has changed.
        self._tracks: dict[Track, bytes] = {}
        self._descriptions: dict[str, tuple[Description, bytes]] = {}

    def set_damage_aside(self) -> None:
        for file in self._damaged:
            names = (file.with_name(f"{file.name}.damaged-{number}") for number in count(1))
            aside = next(name for name in names if not name.exists())
            try:
                file.rename(aside)
            except OSError as error:
                raise RunError(f"cannot set aside the damaged {file}: {error.strerror}") from error
            _log.warning(
                "%s is damaged and was set aside as %s; what no intact copy holds is played again",
                file,
                aside.name,
            )
        self._damaged = []

    def save_counts(self) -> None:
        if self.folder and self.ledger.changed:
            for track in self.ledger.changed:
                self._tracks[track] = codec.encode_track(track, self.ledger.marks(track))
            _write_copies(self.folder, COUNTS, seal(self._tracks.values()))
        self.ledger.changed.clear()

    def save_view(self) -> None:
        if not self.folder:
            return
        for cell, description in self.view.descriptions.items():
            if cell not in self._descriptions or self._descriptions[cell][0] is not description:
                self._descriptions[cell] = description, codec.pack(description)
        described = (part for _, part in self._descriptions.values())
        _write_copies(self.folder, VIEW, seal([codec.encode_view(self.view), *described]))
        manifest = {"program": "rollmill", "format_version": FORMAT_VERSION}
        manifest |= {"seeds": self.view.seeds, **self.view.about, "cells": self._cells()}
        with replacing(self.folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1, ensure_ascii=False).encode(errors="replace"))

    def _cells(self) -> list[dict[str, object]]:
        return [
            {
                "experiment": listing.experiment,
                "cell": listing.cell,
                "game": self.view.descriptions[listing.cell].game,
                "version": self.view.descriptions[listing.cell].version,
                "params": listing.params,
            }
            for listing in self.view.listings
        ]


def _write_copies(folder: Path, names: tuple[str, str], content: bytes) -> None:
    for name in names:
        with replacing(folder / BATCHES / name) as file:
            file.write(content)


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """Lock a folder that `read_folder` has accepted, and read it afresh under the lock."""
    if folder is None:
        yield Store(None)
        return
    lock = FileLock(folder / BATCHES / LOCK, timeout=0)
    try:
        (folder / BATCHES).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise RunError(
            f"{folder} is in use by another rollmill; wait for it, or choose another --out"
        ) from None
    except OSError as error:
        kind = RunError if error.errno in (errno.ENOSPC, errno.EDQUOT) else ConfigError
        raise kind(f"cannot write to {folder}: {error.strerror}; choose another --out") from None
    try:
        yield Store(folder)
    finally:
        lock.release()
