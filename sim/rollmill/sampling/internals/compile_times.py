"""Hearing from Numba how long it spends compiling."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


@contextmanager
def reporting_compile_times(report: Callable[[float], None]) -> Iterator[None]:
    """Give `report` the CPU seconds of each kernel that this thread compiles."""
    with event.install_listener("numba:compile", _CompileTimer(report)):
        yield


class _CompileTimer(event.Listener):  # type: ignore[misc]
    def __init__(self, report: Callable[[float], None]) -> None:
        self._report, self._thread = report, threading.get_ident()
        # When each compilation that is under way began. One may need another.
        self._starts: list[float] = []

    def on_start(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.thread_time())

    def on_end(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            start = self._starts.pop()
            self._report(0 if self._starts else time.thread_time() - start)
