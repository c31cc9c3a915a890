"""Keeping the compiling of rollmill's own kernels out of a game's budget.

They are compiled once on each machine, and a first run must get the same answers as a later one.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from rollmill.solver.budget import Budget


@contextmanager
def kernels_for_free(budget: Budget) -> Iterator[None]:
    with event.install_listener("numba:compile", _Refunder(budget)):
        yield


class _Refunder(event.Listener):  # type: ignore[misc]
    def __init__(self, budget: Budget) -> None:
        self._budget, self._thread = budget, threading.get_ident()
        # When each compilation that is under way began. One may need another.
        self._starts: list[float] = []

    def on_start(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.thread_time())

    def on_end(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            start = self._starts.pop()
            self._budget.refund(0 if self._starts else time.thread_time() - start)
