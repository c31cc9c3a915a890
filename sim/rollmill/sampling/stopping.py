"""Letting long work on a background thread notice that nobody waits for it any more."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
_threads_at_work: set[int] = set()


class Abandoned(BaseException):
    """Like KeyboardInterrupt, it is no failure, so `except Exception` does not catch it."""


@contextmanager
def abandoned_on(stop: threading.Event) -> Iterator[None]:
    """Make `leave_if_abandoned` raise, on this thread, once `stop` is set."""
    token = _stop.set(stop)
    _threads_at_work.add(threading.get_ident())
    try:
        yield
    finally:
        _threads_at_work.discard(threading.get_ident())
        _stop.reset(token)


def is_any_at_work() -> bool:
    return bool(_threads_at_work)


def leave_if_abandoned() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise Abandoned
