"""Recognising and reading a results folder. Nothing here changes it.

Its `batches/` holds a view and the counts, each in two sealed copies. The first copy is always
written first, so it is never older than the second. Each file tells its own format, so a folder
that was killed in mid-migration reads whole.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rollmill._errors import ConfigError, RunError
from rollmill._files import open_to_read
from rollmill._version import __version__
from rollmill.runs.ledger import Ledger
from rollmill.runs.store import format1, format2, format3
from rollmill.runs.store.checksums import damaged_records
from rollmill.runs.store.files import MAGIC, unseal
from rollmill.runs.store.layout import (
    BATCHES,
    COUNTS,
    FORMAT_VERSION,
    LOCK,
    MANIFEST,
    VIEW,
    is_draft,
    names_in,
)
from rollmill.runs.view import View

# Marks a part that is carried over from format 1 as it was.
UNREAD = b"format 1:"
# From format 2 on, a file's first part names its format.
_TAGGED_FORMATS = {each.TAG: each for each in (format2, format3)}


@dataclass
class Contents:
    view: View = field(default_factory=View)
    ledger: Ledger = field(default_factory=Ledger)
    damaged: list[Path] = field(default_factory=list)
    # The oldest format among its files.
    version: int = FORMAT_VERSION
    # Tracks of format 1 whose view is lost. They can be read once their cell is listed again.
    unread: list[bytes] = field(default_factory=list)

    def read_known_tracks(self) -> None:
        parts, self.unread = self.unread, []
        for part in dict.fromkeys(parts):
            track = format1.track_of(part)
            if cell := self.view.cells.get(track.cell):
                self.ledger.include(track, format1.decode_totals(part, cell))
            else:
                self.unread.append(part)


def read_results(folder: Path) -> Contents:
    """Read a folder that must hold results, and be free of damage."""
    contents = read_intact(folder)
    require_results(contents, folder)
    return contents


def read_intact(folder: Path) -> Contents:
    contents = read_folder(folder)
    if damaged := contents.damaged + damaged_records(folder):
        raise RunError(
            f"damaged: {', '.join(map(str, damaged))}. Run the config on {folder} "
            "again: that sets the damage aside and plays what is missing"
        )
    return contents


def require_results(contents: Contents, folder: Path) -> None:
    if contents.view.entries:
        return
    if contents.view.seeds:
        raise RunError(
            f"{folder / BATCHES / VIEW[0]} is missing, but the counts are there. Run the config "
            f"on {folder} again: that writes it anew"
        )
    exists = "holds no results yet" if folder.exists() else "no such folder"
    raise ConfigError(f"{folder}: {exists}; make one with rollmill run")


def read_folder(folder: Path) -> Contents:
    """Read whatever is intact in a folder that is rollmill's, empty or absent."""
    contents = Contents()
    try:
        if not _is_ours(folder, contents):
            raise ConfigError(
                f"{folder} is not a rollmill results folder, and was left untouched; "
                "name a results folder, or with --out a new or empty one"
            )
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot read {folder}: {getattr(error, 'strerror', error)}") from None
    view, counts = (_read_copies(folder / BATCHES, names, contents) for names in (VIEW, COUNTS))
    try:
        if view and view[0] in _TAGGED_FORMATS:
            reader = _TAGGED_FORMATS[view[0]]
            contents.view = reader.decode_view(view[1:])
            contents.version = min(contents.version, reader.VERSION)
        elif view:
            contents.view, contents.version = format1.decode_view(view), 1
        if counts and counts[0] in _TAGGED_FORMATS:
            reader = _TAGGED_FORMATS[counts[0]]
            contents.version = min(contents.version, reader.VERSION)
            for part in counts[1:]:
                if part.startswith(UNREAD):
                    contents.unread.append(part.removeprefix(UNREAD))
                else:
                    contents.ledger.include(*reader.decode_track(part))
        elif counts:
            contents.unread, contents.version = counts, 1
        contents.read_known_tracks()
    except (zlib.error, ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise RunError(f"{folder / BATCHES} holds files that rollmill did not write") from error
    seeds = {*contents.view.seeds, *(track.seed for track in contents.ledger.tracks())}
    seeds |= {format1.track_of(part).seed for part in contents.unread}
    contents.view.seeds = sorted(seeds)
    return contents


def _is_ours(folder: Path, contents: Contents) -> bool:
    """Tell whether the folder is rollmill's to use, noting a damaged manifest."""
    try:
        if not (names := names_in(folder)):
            return True
    except FileNotFoundError:
        return True
    manifest = None
    with (
        suppress(FileNotFoundError, IsADirectoryError, ValueError, RecursionError),
        open_to_read(folder / MANIFEST) as file,
    ):
        manifest = json.load(file)
    if isinstance(manifest, dict) and manifest.get("program") == "rollmill":
        version = manifest.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ConfigError(
                f"{folder} has format version {version}, and rollmill {__version__} reads up to "
                f"version {FORMAT_VERSION}; upgrade rollmill"
            )
        if isinstance(version, int) and version > 0:
            contents.version = version
            return True
    batches = folder / BATCHES
    if not batches.is_dir():
        return False
    # By the earlier listing, since a run that has just begun may have written it in the meantime.
    if MANIFEST in names:
        contents.damaged.append(folder / MANIFEST)
    # A run that was killed before it wrote anything leaves only names of its own.
    just_begun = names == {BATCHES} and all(
        name in (LOCK, *VIEW, *COUNTS) or is_draft(name) for name in names_in(batches)
    )
    return just_begun or any(_starts_sealed(batches / name) for name in VIEW + COUNTS)


def _starts_sealed(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
    return False


def _read_copies(batches: Path, names: tuple[str, str], contents: Contents) -> list[bytes] | None:
    intact = None
    for name in reversed(names):
        try:
            with open_to_read(batches / name) as file:
                parts = unseal(file.read())
        except FileNotFoundError:
            continue
        except OSError as error:
            raise RunError(f"cannot read {batches / name}: {error.strerror}") from error
        if parts is None:
            contents.damaged.append(batches / name)
        else:
            intact = parts
    return intact
