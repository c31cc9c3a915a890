"""Playing tasks on a Dask cluster."""

import logging
import pickle
import threading
from collections import Counter
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet

from rollmill._errors import ConfigError, RunError
from rollmill._version import __version__
from rollmill.games.model import Setup
from rollmill.parsing.names import quoted
from rollmill.runs.tasks import Played, Scheduler, Task
from rollmill.sampling.sources import source_digest

_CONNECT_SECONDS = 4
# Dask gives a task up when a few workers have died with it. That may be the task's fault, or
# preemption's: it is sent again unless that keeps happening with no result from its cell.
_MOST_LOSSES_IN_A_ROW, _MOST_LOSSES = 3, 20
_log = logging.getLogger("rollmill")


class _Hush(logging.Filter):
    """Drops what Dask logs on the threads of our clients, and nothing of a user's own Dask.

    A client logs tracebacks as soon as its connection breaks, before we hear of it. Whatever
    matters reaches us as an exception too.
    """

    def __init__(self) -> None:
        super().__init__()
        self._threads = WeakSet[threading.Thread]()

    def cover(self, client: Any) -> None:
        client.loop.add_callback(lambda: self._threads.add(threading.current_thread()))
        for name in list(logging.root.manager.loggerDict):
            if name.startswith("distributed."):
                logging.getLogger(name).addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        return threading.current_thread() not in self._threads


_hush = _Hush()


class Cluster(Scheduler):
    # A task costs the cluster about 10 ms, so each brings it about a second of work.
    batches_per_task = 16

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._client = _connect(address)
        _hush.cover(self._client)
        self._futures: set[Any] = set()
        self._closed = threading.Event()
        # How many results each cell has had, and had each time that a task was given up.
        self._results = Counter[str]()
        self._losses: dict[Task, list[int]] = {}
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise
        self.capacity = 2
        threading.Thread(target=self._follow_size, daemon=True).start()

    def submit(self, task: Task, setup: Setup) -> None:
        try:
            work = pickle.dumps(task), pickle.dumps(setup)
            future = self._client.submit(_play, _release(), *work, pure=False)
        except Exception as error:
            raise self._lost(error) from error
        self._futures.add(future)
        future.add_done_callback(partial(self._collect, task, setup))

    def close(self) -> None:
        self._closed.set()
        with suppress(Exception):
            self._client.close(timeout=0.5)

    def _check_workers(self) -> None:
        try:
            releases = self._client.run(_release)
        except Exception as error:
            raise RunError(
                f"the cluster at {self._address} cannot run rollmill ({error}); "
                f"install rollmill {__version__} on its scheduler and workers"
            ) from error
        for worker, release in releases.items():
            if release != _release():
                raise RunError(_mismatch(f"the worker at {worker}", release, _release()))
        self.has_workers = bool(releases)
        if not releases:
            _log.warning("the cluster at %s has no workers yet; waiting for one", self._address)

    def _follow_size(self) -> None:
        while not self._closed.is_set():
            with suppress(Exception):
                threads = sum(self._client.nthreads().values())
                self.capacity, self.has_workers = 2 * max(1, threads), threads > 0
            self._closed.wait(1)

    def _collect(self, task: Task, setup: Setup, future: Any) -> None:
        from distributed import KilledWorker

        try:
            try:
                self.finished.put((task, future.result()))
                self._results[task.track.cell] += 1
            except KilledWorker:
                self._play_again(task, setup)
        except RunError as error:
            self.finished.put((None, error))
        except BaseException as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                self.finished.put((None, self._lost(error)))
            else:
                self.finished.put((task, error))
        self._futures.discard(future)

    def _play_again(self, task: Task, setup: Setup) -> None:
        losses, results = self._losses.setdefault(task, []), self._results[task.track.cell]
        losses.append(results)
        if losses.count(results) < _MOST_LOSSES_IN_A_ROW and len(losses) < _MOST_LOSSES:
            self.submit(task, setup)
        else:
            message = "every worker that took these trials died; see their logs, and their memory"
            self.finished.put((task, RunError(message)))

    def _lost(self, error: BaseException) -> RunError:
        return RunError(
            f"lost the scheduler at {self._address} ({type(error).__name__}); "
            "saved work is intact, so run the same command once it is back"
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ConfigError(
            'scheduler: needs the extra "cluster"; install it with pip install "rollmill[cluster]"'
        ) from None
    try:
        if not address.strip().rpartition(":")[2].isdigit():
            raise ValueError
        return Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise ConfigError(f"scheduler: expected tcp://HOST:PORT, not {quoted(address)}") from None
    except Exception as error:
        raise RunError(
            f"cannot reach the scheduler at {address} ({error}); start it, or leave out --scheduler"
        ) from error


def _release() -> str:
    return f"{__version__} (code {source_digest()})"


def _mismatch(who: str, theirs: str, ours: str) -> str:
    return (
        f"version mismatch: {who} has rollmill {theirs}, but this machine has {ours}; "
        "install the same release everywhere"
    )


def _play(release: str, task: bytes, setup: bytes) -> Played:
    # Checked for each task, since a worker can join at any time.
    if release != _release():
        raise RunError(_mismatch("a worker", _release(), release))
    played: Played = pickle.loads(task).play(_load_setup(setup))
    return played


_load_setup = lru_cache(maxsize=16)(pickle.loads)
