"""Tables that are slow to work out, kept on disk.

A file is the cache's mark, a checksum and then the arrays. The checksum also covers the file's name
and the code that built it, so a file that is damaged, misplaced or out of date is made again.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill._paths import cache_folder
from rollmill.games.yahtzee_game.progress import announce
from rollmill.sampling.cache import MARK, note_used, writing_entry

Arrays: TypeAlias = Sequence[NDArray[Any]]

_HEAD_BYTES = len(MARK) + hashlib.sha256().digest_size
_MOST_BYTES = 2 * 2**30


def cached(name: str, code: str, build: Callable[[], Mapping[str, Arrays]]) -> Arrays:
    """Return the table of that name, or build it. `build` may return others to be stored too."""
    folder = cache_folder("yahtzee-game")
    if folder is None:
        return build()[name]
    if arrays := _read(folder / f"{name}.arrays", code):
        return arrays
    tables = build()
    for each, arrays in tables.items():
        # A full disk only means doing the work again next time.
        with suppress(OSError):
            _write(folder / f"{each}.arrays", code, arrays)
    return tables[name]


def _read(path: Path, code: str) -> Arrays:
    arrays = []
    with suppress(OSError), path.open("rb") as file:
        if file.read(_HEAD_BYTES) != MARK + _checksum(file, code + path.name):
            announce(f"The cached {path.name} is damaged or out of date, and will be rebuilt")
            return []
        end = file.tell()
        file.seek(_HEAD_BYTES)
        while file.tell() < end:
            arrays.append(np.load(file))
        note_used(path)
        return arrays
    return []


def _write(path: Path, code: str, arrays: Arrays) -> None:
    with writing_entry(path, _MOST_BYTES) as file:
        file.seek(_HEAD_BYTES)
        for array in arrays:
            np.save(file, array)
        checksum = _checksum(file, code + path.name)
        file.seek(len(MARK))
        file.write(checksum)


def _checksum(file: IO[bytes], key: str) -> bytes:
    digest = hashlib.sha256(key.encode())
    file.seek(_HEAD_BYTES)
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.digest()
