"""Running a user's code, and explaining what it raised by the user's own line."""

import linecache
import os
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.usercode.libraries import is_library


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        name = Path(self.file).name
        # Dice notation is played by code that we write, whose lines would mean nothing to the user.
        if roll := re.fullmatch("<roll (.*)>", name):
            return f'the roll "{roll[1]}"'.replace("÷", "/")
        return f"{name}, line {self.line}"

    def quoted(self) -> str:
        """Name the line, and show it too."""
        text = linecache.getline(self.file, self.line).strip()
        return f"{self} (`{text}`)" if text else str(self)


def own_place(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    """Return the first frame that is the user's. `<string>` is mostly made by a library."""
    places = (Place(frame.f_code.co_filename, line) for frame, line in frames)
    own = (place for place in places if not is_library(place.file))
    return min(own, key=lambda place: place.file == "<string>", default=None)


def place_of(error: BaseException) -> Place | None:
    return own_place(reversed(list(traceback.walk_tb(error.__traceback__))))


def describe_failure(error: BaseException) -> str:
    """Name an exception and the line of the user's code that it came from."""
    place = place_of(error)
    described = f"{type(error).__name__}: {error}".removesuffix(": ")
    return f"{described} ({place})" if place and not isinstance(error, SyntaxError) else described


@contextmanager
def staying_put() -> Iterator[None]:
    """Undo any `os.chdir` inside, since a run's paths may be relative."""
    before = _working_directory()
    try:
        yield
    finally:
        if before and _working_directory() != before:
            with suppress(OSError):
                os.chdir(before)


def _working_directory() -> str | None:
    try:
        return os.getcwd()  # noqa: PTH109 - this runs for every question to a strategy
    except OSError:
        return None


@contextmanager
def running(subject: str = "") -> Iterator[None]:
    """Run a user's code. Whatever it raises is bad input, but Ctrl-C stays Ctrl-C."""
    with staying_put():
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise ConfigError(f"{subject} raised {describe_failure(error)}".lstrip()) from error
