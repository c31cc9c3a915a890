"""Bytes kept on disk under a key, for whatever is slow to work out and safe to lose.

A file is `MARK`, a SHA-256 of key and payload, and then the payload. So one that is damaged, cut
short or misplaced is a miss. Any number of processes and installs may share a folder: files appear
whole, by renaming, and the least recently used go first, since no install knows which the others
need. The folder may hold a user's files too, so only a file that starts with `MARK` is deleted.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rollmill._files import DRAFT_ENDING, drafting
from rollmill._paths import cache_folder

MARK = b"rollmill cache 1\n"
_HEAD_BYTES = len(MARK) + hashlib.sha256().digest_size
_ENTRY = re.compile(r"[0-9a-f]{32}\.sealed|[\w-]+\.arrays")
_DRAFT = re.compile(rf"\.({_ENTRY.pattern}){DRAFT_ENDING}")
_ABANDONED_SECONDS = 10 * 60
_UNUSED_SECONDS = 30 * 24 * 60 * 60
_MOST_BYTES = 256 * 2**20
# By folder, the bytes that this process may still write before it clears the folder again.
_room: dict[Path, float] = {}
_ignored: set[str] = set()


def read_sealed(folder: str, key: str) -> bytes | None:
    """Return what was written under this key in this folder of the cache, if it is intact."""
    path = _path(folder, key)
    if path is None or folder in _ignored:
        return None
    try:
        content = path.read_bytes()
    except OSError:
        return None
    payload = content[_HEAD_BYTES:]
    if content[:_HEAD_BYTES] != MARK + _seal(key, payload):
        return None
    note_used(path)
    return payload


@contextmanager
def ignoring(folder: str) -> Iterator[None]:
    """Let every read of a folder miss, so that the work that it saves can be timed."""
    _ignored.add(folder)
    try:
        yield
    finally:
        _ignored.discard(folder)


def write_sealed(folder: str, key: str, payload: bytes) -> None:
    """Keep the payload if the disk allows. A full one only means doing the work again."""
    if path := _path(folder, key):
        with suppress(OSError), writing_entry(path, _MOST_BYTES) as file:
            file.write(_seal(key, payload) + payload)


@contextmanager
def writing_entry(path: Path, most_bytes: int) -> Iterator[BinaryIO]:
    """Yield a file that starts with `MARK`, and afterwards keep its folder within `most_bytes`."""
    with drafting(path, precious=False) as file:
        file.write(MARK)
        yield file
        size = file.seek(0, os.SEEK_END)
    _room[path.parent] = _room.get(path.parent, 0) - size
    if _room[path.parent] < 0:
        # Other processes may be filling the folder too, so this one takes only part of the room.
        _room[path.parent] = (most_bytes - clear_stale(path.parent, most_bytes)) / 4


def note_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def clear_stale(folder: Path, most_bytes: int) -> int:
    """Delete abandoned drafts, long-unused entries and any that do not fit. Return what is left."""
    now, entries = time.time(), []
    with suppress(OSError):
        for path in list(folder.iterdir()):
            # Another process may be clearing too.
            with suppress(OSError):
                status = path.stat()
                idle = now - status.st_mtime
                if _ENTRY.fullmatch(path.name):
                    entries.append((idle, status.st_size, path))
                elif _DRAFT.fullmatch(path.name) and idle > _ABANDONED_SECONDS:
                    _delete_if_ours(path)
    # A full folder is cleared with room to spare, or every write would have to list it.
    is_full = sum(size for _, size, _ in entries) > most_bytes
    room, left = most_bytes * 0.9 if is_full else most_bytes, 0
    for idle, size, path in sorted(entries):
        room -= size
        if idle > _UNUSED_SECONDS or room < 0:
            _delete_if_ours(path)
        else:
            left += size
    return left


def _delete_if_ours(path: Path) -> None:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                is_ours = file.read(len(MARK)) == MARK
            if is_ours:
                path.unlink()


def _path(name: str, key: str) -> Path | None:
    folder = cache_folder(name)
    return folder and folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.sealed"


def _seal(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(hashlib.sha256(key.encode()).digest() + payload).digest()
