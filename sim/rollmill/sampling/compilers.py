"""Compiling kernels side by side, in processes that leave their work in the disk cache.

Numba compiles one function at a time in a process, and holds the GIL for most of it. So a run of
several games hands each kernel that the cache lacks to another process, and then loads it from the
cache. If that fails for any reason, the kernel is still missing, and is compiled in the usual way.
"""

import gc
import importlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any

from rollmill._paths import PACKAGE

_START = f"import sys; sys.path.append(sys.argv[1]); import {__name__} as it; it.serve()"
_current: ContextVar["Compilers | None"] = ContextVar("compilers", default=None)


class Compilers:
    """Up to `most` processes, each started when there is first work for it."""

    def __init__(self, most: int) -> None:
        self._places = threading.Semaphore(most)
        self._idle: list[subprocess.Popen[bytes]] = []
        self._started: list[subprocess.Popen[bytes]] = []
        self._lock, self._closed = threading.Lock(), False

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Take on the kernels that this thread finds missing."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def compile(self, module: str, name: str, signature: Any) -> None:
        with self._places, suppress(OSError, ValueError, pickle.PicklingError):
            request = pickle.dumps((module, name, signature))
            if (process := self._take()) and process.stdin and process.stdout:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                if process.stdout.read(1):
                    self._idle.append(process)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        while self._started:
            with suppress(OSError), self._started.pop() as process:
                process.kill()

    def _take(self) -> subprocess.Popen[bytes] | None:
        with self._lock:
            if self._closed:
                return None
            if self._idle:
                return self._idle.pop()
            # -P keeps a user's random.py in the working directory from being taken for Python's.
            command = [sys.executable, "-P", "-c", _START, str(PACKAGE.parent)]
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
            self._started.append(process)
            return process


def compilers_in_use() -> Compilers | None:
    return _current.get()


def serve() -> None:
    """Compile each kernel that is asked for, and end at once when the parent does."""
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    # Numba imports SciPy's BLAS if it can, which takes a while, and which no kernel uses.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    gc.disable()
    threading.Thread(target=listen, daemon=True).start()
    while True:
        module, name, signature = pickle.loads(requests.get())
        getattr(importlib.import_module(module), name).compile(signature)
        answers.write(b".")
        answers.flush()
