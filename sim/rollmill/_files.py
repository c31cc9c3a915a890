"""Writing a file whole or not at all. Every file that rollmill writes goes through here."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

# What follows a dot and the file's own name, in the name of its draft.
DRAFT_ENDING = r"\.[0-9a-f]{8}\.tmp"
# On Windows, a file cannot be replaced while it is read, nor read while it is replaced.
_REPLACE_SECONDS, _READ_SECONDS = 30.0, 1.0
Result = TypeVar("Result")


@contextmanager
def drafting(path: Path, precious: bool = True) -> Iterator[BinaryIO]:
    """Yield a draft that is renamed to `path` once it is complete, and deleted otherwise.

    A `precious` file is synced to disk, so that no power cut leaves half of it, and waits for any
    reader that keeps it from being replaced.
    """
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("x+b") as file:
            yield file
            if precious:
                file.flush()
                os.fsync(file.fileno())
        _patiently(lambda: draft.replace(path), _REPLACE_SECONDS if precious else 0)
    finally:
        with suppress(OSError):
            draft.unlink()


def rename(source: Path, target: Path) -> None:
    _patiently(lambda: source.replace(target), _REPLACE_SECONDS)


def open_to_read(path: Path) -> BinaryIO:
    return _patiently(lambda: path.open("rb"), _READ_SECONDS)


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder survive a power cut, where the system allows that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _patiently(attempt: Callable[[], Result], seconds: float) -> Result:
    deadline, pause = time.monotonic() + seconds, 0.005
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return attempt()
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
    return attempt()
