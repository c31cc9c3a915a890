"""Leaving a user's code when nobody will wait for it any longer."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from rollmill._errors import RunError

Result = TypeVar("Result")

_GLANCE_SECONDS = 0.05
_INTERRUPTIONS = 20


class StoppedError(RunError):
    def __init__(self) -> None:
        super().__init__("stopped")


class Interrupted(KeyboardInterrupt):
    """Raised inside code that is being left. It gets past `except Exception`, as Ctrl-C does."""


def interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
    )


def supervised(work: Callable[[], Result], stopped: Callable[[], bool]) -> Result:
    """Return what `work` does on a thread of its own, unless it is stopped first."""
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while not wait([result], _GLANCE_SECONDS).done:
            if stopped():
                raise StoppedError
        return result.result()
    finally:
        for _ in range(_INTERRUPTIONS):
            if result.done():
                break
            interrupt(thread.ident or 0)
            thread.join(0.01)
