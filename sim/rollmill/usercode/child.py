"""What a child process does: it runs the calls that `children.py` sends, one at a time."""

import faulthandler
import importlib
import io
import mmap
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from rollmill._errors import ConfigError, RunError
from rollmill.usercode.children import STATUS_BYTES
from rollmill.usercode.settings import PythonSettings

# Four times the usual stack, for a game that raises the recursion limit.
_STACK_BYTES = 2**25
_FOLLOW_SECONDS = 0.2
_exit_at_once, _sleep = os._exit, time.sleep
_status = memoryview(bytearray(STATUS_BYTES)).cast("Q")


def status() -> "memoryview[int]":
    """Return where to write one more than the number of the trial under way, or else 0."""
    return _status


def trial_under_way() -> int | None:
    return _status[0] - 1 if _status[0] else None


def is_this_process() -> bool:
    return isinstance(_status.obj, mmap.mmap)


def sleep(seconds: float) -> None:
    """Stand for `time.sleep`, so that a trace of a trial shows how long it waits."""
    _sleep(seconds)


@contextmanager
def prints_held() -> Iterator[None]:
    """Drop what is printed inside, unless it ends in an error, which the prints may explain."""
    held = io.StringIO()
    try:
        with redirect_stdout(held), redirect_stderr(held):
            yield
    except Exception:
        sys.stderr.write(held.getvalue())
        raise


def serve(status_path: str, *modules: str) -> NoReturn:
    global _status
    # A user's prints go to standard error, and input() finds nothing to read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    status_file = os.open(status_path, os.O_RDWR | os.O_APPEND)
    _status = memoryview(mmap.mmap(status_file, STATUS_BYTES)).cast("Q")
    with suppress(OSError):
        Path(status_path).unlink()
    _volunteer_to_die()

    def exit_with_stack(code: int) -> NoReturn:
        faulthandler.dump_traceback(status_file, all_threads=False)
        _exit_at_once(code)

    os._exit, time.sleep = exit_with_stack, sleep  # type: ignore[assignment]
    parent = os.getppid()
    for module in modules:
        importlib.import_module(module)
    usual = threading.stack_size(_STACK_BYTES)
    worker = threading.Thread(target=_answer, args=(requests, replies, status_file))
    worker.start()
    threading.stack_size(usual)
    while worker.is_alive() and os.getppid() == parent:
        _sleep(_FOLLOW_SECONDS)
    _exit_at_once(0)


def _volunteer_to_die() -> None:
    """Leave no core dump, and ask Linux to kill this process first if memory runs out."""
    with suppress(ImportError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        Path("/proc/self/oom_score_adj").write_text("1000")


def _answer(requests: BinaryIO, replies: BinaryIO, status_file: int) -> None:
    # Only the thread that enables it gets the spare stack that reporting an overflow needs.
    faulthandler.enable(status_file)
    own_path, usual = list(sys.path), PythonSettings.now(uses_decimal=False)
    with suppress(EOFError, BrokenPipeError):
        while True:
            parents_path, request = pickle.load(requests)
            sys.path[:] = dict.fromkeys([*own_path, *parents_path])
            reply = _reply_to(request)
            _status[0] = 0
            usual.apply()
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
    _exit_at_once(0)


def _reply_to(request: bytes) -> bytes:
    try:
        work, arguments = pickle.loads(request)
        return pickle.dumps((True, work(*arguments)), pickle.HIGHEST_PROTOCOL)
    except (ConfigError, RunError) as error:
        return pickle.dumps((False, error))
    except KeyboardInterrupt:
        return pickle.dumps((False, KeyboardInterrupt()))
    except BaseException:
        return pickle.dumps((False, RuntimeError(f"in a child process:\n{traceback.format_exc()}")))
