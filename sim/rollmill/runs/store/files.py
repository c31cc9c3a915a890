"""Writing a file whole or not at all, and files that reveal any damage."""

import hashlib
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rollmill._errors import RunError

MAGIC = b"rollmill sealed 1\n"
_LENGTH = struct.Struct("<Q")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is complete and on disk."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise RunError(
            f"cannot write {path}: {error.strerror or error}. Saved work is intact; "
            "make room or fix that, then run the same command again"
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    # The rename is only durable once the folder is synced, where the system allows that.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def seal(parts: Iterable[bytes]) -> bytes:
    body = b"".join(_LENGTH.pack(len(part)) + part for part in parts)
    return MAGIC + hashlib.sha256(body).digest() + body


def unseal(content: bytes) -> list[bytes] | None:
    """Return the parts that were sealed, or None if a single bit has changed."""
    at = len(MAGIC) + hashlib.sha256().digest_size
    if content[:at] != MAGIC + hashlib.sha256(content[at:]).digest():
        return None
    parts = []
    while at + _LENGTH.size <= len(content):
        start = at + _LENGTH.size
        at = start + _LENGTH.unpack_from(content, at)[0]
        parts.append(content[start:at])
    return parts
