"""Finding damage in records files.

A file has a CRC-32 of all its other bytes, just before Parquet's footer, where readers do not
look. So checking it decodes nothing. One from before there were such marks must be decoded.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._errors import RunError
from rollmill._files import open_to_read
from rollmill.runs.store.layout import records_in
from rollmill.sampling.cache import read_sealed, write_sealed

PARQUET = b"PAR1"
# Only files that have the mark have this key in their metadata.
LAYOUT_KEY = "layout"
_MARK = b"rollmill crc32 "
_MARK_BYTES, _ENDING_BYTES, _STEP_BYTES = len(_MARK) + 4, 4 + len(PARQUET), 2**20
# Past so many bytes of a folder, a file that was intact is trusted until anything touches it.
_ALWAYS_READ_BYTES = 2**28
# How much slower decoding is than reading.
_DECODING = 32
_CACHE = "intact-records"


def checksum_mark(checksum: int) -> bytes:
    return _MARK + checksum.to_bytes(4, "little")


def add_checksum(file: BinaryIO) -> None:
    """Put the mark into a Parquet file that pyarrow has just written."""
    size = file.seek(0, os.SEEK_END)
    footer_at = _footer_start(file, size)
    checksum = _checksum_up_to(file, footer_at)
    ending = file.read()
    file.seek(footer_at)
    file.write(checksum_mark(zlib.crc32(ending, checksum)) + ending)


def damaged_records(folder: Path) -> list[Path]:
    damaged, spent = [], 0
    for path in records_in(folder):
        try:
            with open_to_read(path) as file:
                status = os.fstat(file.fileno())
                mark_at = _find_mark(file, status.st_size)
                spent += status.st_size * (1 if mark_at else _DECODING)
                costly = spent > _ALWAYS_READ_BYTES
                if costly and read_sealed(_CACHE, _state(status)):
                    continue
                if not (_adds_up(file, mark_at) if mark_at else _decodes(file)):
                    damaged.append(path)
                elif costly:
                    write_sealed(_CACHE, _state(status), b"intact")
        except FileNotFoundError:
            continue
        except OSError as error:
            raise RunError(f"cannot read {path}: {error.strerror}") from error
    return damaged


def note_intact(path: Path) -> None:
    """Spare a large file that has just been written its first reading."""
    with suppress(OSError):
        if (status := path.stat()).st_size > _ALWAYS_READ_BYTES:
            write_sealed(_CACHE, _state(status), b"intact")


def _state(status: os.stat_result) -> str:
    times = status.st_mtime_ns, status.st_ctime_ns
    return repr((status.st_dev, status.st_ino, status.st_size, times))


def _footer_start(file: BinaryIO, size: int) -> int:
    file.seek(max(0, size - _ENDING_BYTES))
    return size - _ENDING_BYTES - int.from_bytes(file.read(4), "little")


def _find_mark(file: BinaryIO, size: int) -> int | None:
    at = _footer_start(file, size) - _MARK_BYTES
    file.seek(max(0, at))
    return at if at > 0 and file.read(len(_MARK)) == _MARK else None


def _checksum_up_to(file: BinaryIO, end: int) -> int:
    checksum = 0
    file.seek(0)
    for at in range(0, end, _STEP_BYTES):
        checksum = zlib.crc32(file.read(min(_STEP_BYTES, end - at)), checksum)
    return checksum


def _adds_up(file: BinaryIO, mark_at: int) -> bool:
    checksum = _checksum_up_to(file, mark_at)
    mark = file.read(_MARK_BYTES)
    return mark == checksum_mark(zlib.crc32(file.read(), checksum))


def _decodes(file: BinaryIO) -> bool:
    with suppress(OSError, ValueError, pa.ArrowException):
        records = pq.ParquetFile(file, page_checksum_verification=True)
        if LAYOUT_KEY.encode() not in (records.metadata.metadata or {}):
            groups = range(records.num_row_groups)
            rows = sum(records.read_row_group(at, use_threads=False).num_rows for at in groups)
            return bool(rows == records.metadata.num_rows)
    return False
