"""Saving a results file, and files that reveal any damage."""

import hashlib
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rollmill._errors import RunError
from rollmill._files import drafting

MAGIC = b"rollmill sealed 1\n"
_LENGTH = struct.Struct("<Q")


@contextmanager
def replacing(path: Path, check: Callable[[], None] | None = None) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is complete and on disk.

    `check` raises if the folder is no longer ours. It need not guard the rename: no other folder
    has a draft of this name.
    """
    check_folder = check or (lambda: None)
    try:
        check_folder()
        if not path.parent.is_dir():
            path.parent.mkdir(parents=not check, exist_ok=True)
        with drafting(path) as file:
            check_folder()
            yield file
    except OSError as error:
        check_folder()
        raise RunError(
            f"cannot write {path}: {error.strerror or error}. Saved work is intact; "
            "make room or fix that, then run the same command again"
        ) from error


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
