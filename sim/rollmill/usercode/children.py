"""Running a user's Python in a child process, which may crash, hang or be stopped harmlessly.

A child also gives each game a core of its own, and fixes the order of sets of text, which
otherwise differs from one Python process to the next. `child.py` is the other end.
"""

import atexit
import mmap
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from rollmill._errors import RunError
from rollmill._paths import PACKAGE
from rollmill.usercode.failures import Place
from rollmill.usercode.libraries import is_library
from rollmill.usercode.patience import StoppedError

Result = TypeVar("Result")

# The CPU time that one trial may take. A trial that waits has `_IDLE_ALLOWANCE` times as long.
MOST_SECONDS = 10.0
# A child may also use no more than half of the machine's memory.
MOST_BYTES = 4 * 2**30
_IDLE_ALLOWANCE = 6
_GLANCE_SECONDS = 0.05
# A child's status file opens with one more than the number of the trial under way, or else 0.
# If the child crashes, Python's fault handler adds the stack.
STATUS_BYTES = 8
ENVIRONMENT = {"PYTHONHASHSEED": "6640", "PYTHONBREAKPOINT": "0"}
ENVIRONMENT |= {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import rollmill; del sys.path[0]; "
    "from rollmill.usercode.child import serve; serve(*sys.argv[2:])"
)
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_idle: list["_Child"] = []


class CrashError(RunError):
    """A user's code ended its process, or had to be ended."""

    def __init__(self, cause: str, place: Place | None, trial: int | None) -> None:
        super().__init__(cause, place, trial)
        # It completes the sentence "The game ...".
        self.cause, self.place, self.trial = cause, place, trial

    def __str__(self) -> str:
        return f"{self.cause} ({self.place})" if self.place else self.cause


class EndlessError(CrashError):
    pass


def run_in_child(
    work: Callable[..., Result], *arguments: object, stopped: Callable[[], bool] = bool
) -> Result:
    """Return `work(*arguments)` from a child, or raise what it raises. All three are pickled."""
    child = _free_child()
    try:
        succeeded, answer = child.ask((work, arguments), stopped)
    except BaseException:
        child.end()
        raise
    _idle.append(child)
    if not succeeded:
        raise answer
    result: Result = answer
    return result


def start_a_child(*modules: str) -> None:
    """Let a child start and import these modules, while this process does other work."""
    if not _idle:
        _idle.append(_Child(*modules))


def _free_child() -> "_Child":
    with suppress(IndexError):
        while not (child := _idle.pop()).is_usable():
            pass
        return child
    return _Child()


@atexit.register
def _end_idle_children() -> None:
    while _idle:
        if (child := _idle.pop()).is_usable():
            child.end()


class _Child:
    def __init__(self, *modules: str) -> None:
        handle, path = tempfile.mkstemp(prefix="rollmill-")
        self._path, self._parent = Path(path), os.getpid()
        self._status = os.fdopen(handle, "r+b", buffering=0)
        self._status.write(bytes(STATUS_BYTES))
        self._trial = memoryview(mmap.mmap(handle, STATUS_BYTES)).cast("Q")
        # -P keeps a random.py in the working directory from being taken for Python's. A session of
        # its own keeps Ctrl-C from the child, since it is for this process to stop a run.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(PACKAGE.parent), path, *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            start_new_session=True,
        )
        self._replies: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def is_usable(self) -> bool:
        return self._parent == os.getpid() and self._process.poll() is None

    def ask(self, request: object, stopped: Callable[[], bool]) -> tuple[bool, Any]:
        assert self._process.stdin
        with suppress(OSError):
            pickle.dump((sys.path, pickle.dumps(request)), self._process.stdin)
            self._process.stdin.flush()
        watched, since = 0, (0.0, 0.0)
        while True:
            with suppress(Empty):
                reply = self._replies.get(timeout=_GLANCE_SECONDS)
                break
            if stopped():
                raise StoppedError
            now = time.monotonic(), self._checked_usage()
            if not watched or watched != self._trial[0]:
                watched, since = self._trial[0], now
            elif max(now[1] - since[1], (now[0] - since[0]) / _IDLE_ALLOWANCE) > MOST_SECONDS:
                raise self._aborted(EndlessError, f"has not ended after {MOST_SECONDS:g} seconds")
        if reply is None:
            raise self._crash(CrashError, _cause_of_death(self._process.wait()))
        answer: tuple[bool, Any] = pickle.loads(reply)
        return answer

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._status.close()
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            if self._process.stdin:
                self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)

    def _checked_usage(self) -> float:
        """Return the child's CPU time, unless it is taking too much memory."""
        if not self._trial[0]:
            return 0.0
        import psutil

        try:
            process = psutil.Process(self._process.pid)
            used, seconds = process.memory_info().rss, sum(process.cpu_times()[:2])
        except psutil.Error:
            return 0.0
        if used > (most := min(MOST_BYTES, psutil.virtual_memory().total // 2)):
            raise self._aborted(CrashError, f"took over {most / 2**30:.2g} GB of memory")
        return float(seconds)

    def _aborted(self, kind: type[CrashError], cause: str) -> CrashError:
        """End the child in the way that makes it write down its stack."""
        self._process.send_signal(signal.SIGABRT if os.name == "posix" else signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        return self._crash(kind, cause)

    def _crash(self, kind: type[CrashError], cause: str) -> CrashError:
        self._status.seek(STATUS_BYTES)
        # The fault handler escapes all but ASCII in a file's name.
        frames = _FRAME.findall(self._status.read().decode(errors="replace"))
        places = (Place(_unescaped(file), int(line)) for file, line in frames)
        own = (at for at in places if at.file != "<string>" and not is_library(at.file))
        return kind(cause, next(own, None), self._trial[0] - 1 if self._trial[0] else None)


def _unescaped(file: str) -> str:
    escape = r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))"
    return re.sub(escape, lambda found: chr(int(found[found.lastindex or 0], 16)), file)


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"ended its process with exit code {code}"
    if code == -signal.SIGSEGV:
        return "crashed with a segmentation fault, as a recursion that never ends can"
    if code == -signal.SIGKILL:
        return "had its process killed, as happens when memory runs out"
    return f"crashed with the signal {signal.strsignal(-code)}"
