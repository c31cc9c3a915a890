"""The one place where the bytes of a user's file become text.

A file is Unicode: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. The standard library
tells these apart by their first four bytes. Older encodings can only be guessed, so none is tried.
"""

import io
import json
from pathlib import Path

from rollmill._errors import ConfigError


def as_text(file: "io.BufferedReader", errors: str = "strict") -> io.TextIOWrapper:
    """Read an open file as text, in which every line ends with a line feed."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors)


def read_text_file(path: Path, largest: int, too_large: str) -> str:
    """Return a file's text. Past `largest` bytes, refuse it unread with the message `too_large`."""
    try:
        with path.open("rb") as file:
            content = file.read(largest + 1)
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}") from None
    if len(content) > largest:
        raise ConfigError(too_large)
    try:
        return as_text(io.BufferedReader(io.BytesIO(content))).read().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        encoding = error.encoding.upper()
        raise ConfigError(f"line {line}: not valid {encoding}; save it as UTF-8") from None
