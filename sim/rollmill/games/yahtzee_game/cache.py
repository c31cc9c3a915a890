"""Arrays that are slow to work out, kept on disk.

A file is a checksum and then the arrays. The checksum also covers the file's name and this game's
code, so a file that is damaged, misplaced or out of date is simply made again.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill._paths import cache_folder
from rollmill.games.yahtzee_game.progress import announce
from rollmill.sampling.sources import source_digest

Arrays: TypeAlias = Sequence[NDArray[Any]]

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cached(name: str, build: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under that name, or build and store them."""
    folder = cache_folder("yahtzee-game")
    if folder is None:
        return build()
    path = folder / f"{name}.arrays"
    if arrays := _read(path):
        return arrays
    arrays = build()
    # A full disk only means doing the work again next time.
    with suppress(OSError):
        _write(path, arrays)
    return arrays


def _read(path: Path) -> Arrays:
    arrays = []
    with suppress(OSError), path.open("rb") as file:
        if file.read(_CHECKSUM_BYTES) != _checksum(file, path.name):
            announce(f"The cached {path.name} is damaged or out of date, and will be rebuilt")
            return []
        end = file.tell()
        file.seek(_CHECKSUM_BYTES)
        while file.tell() < end:
            arrays.append(np.load(file))
        return arrays
    return []


def _write(path: Path, arrays: Arrays) -> None:
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    try:
        with os.fdopen(handle, "w+b") as file:
            file.write(bytes(_CHECKSUM_BYTES))
            for array in arrays:
                np.save(file, array)
            checksum = _checksum(file, path.name)
            file.seek(0)
            file.write(checksum)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _checksum(file: IO[bytes], name: str) -> bytes:
    digest = hashlib.sha256((source_digest(("games/yahtzee_game",)) + name).encode())
    file.seek(_CHECKSUM_BYTES)
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.digest()
