"""Telling whoever watches how far a long search has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_watchers: list[Callable[[str], object]] = []


@contextmanager
def watching(show: Callable[[str], object]) -> Iterator[None]:
    """Have `show` called, from any thread, with a few words on the work. "" says it has ended."""
    _watchers.append(show)
    try:
        yield
    finally:
        _watchers.remove(show)


def report(words: str) -> None:
    for show in list(_watchers):
        show(words)
