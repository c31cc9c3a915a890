"""Refusing a trial that reads from outside its process: a file, a database or the environment.

What a file reads while it is loaded ends up in its constants, and so in the cell's identity. What
a trial reads would not, and an edit to it would pool two different games.
"""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import takewhile
from typing import Any

from rollmill._errors import ConfigError
from rollmill.usercode import child
from rollmill.usercode.failures import own_place
from rollmill.usercode.libraries import is_library
from rollmill.usercode.snapshot import is_in_copy

# What a trial does, by the audit event that Python raises for it.
_READS = {
    "open": "opens the file",
    "os.listdir": "lists the folder",
    "os.scandir": "lists the folder",
    "sqlite3.connect": "opens the database",
    "socket.connect": "connects to another program",
    "subprocess.Popen": "runs the program",
    "os.system": "runs the command",
    "builtins.input": "asks for input",
}
# The functions of `os` that Python does not audit. Libraries may use them for their own purposes.
_UNAUDITED = (
    (type(os.environ), "__getitem__", "reads the environment variable"),
    (type(os.environ), "__iter__", "reads the environment"),
    (os, "stat", "looks for the file"),
    (os.path, "exists", "looks for the file"),
    (os.path, "isfile", "looks for the file"),
)
_GO_BETWEENS = ("os", "collections.abc", "_collections_abc", "genericpath", "pathlib")
# These read only code, or facts about Python itself.
_INNOCENT = ("importlib", "_frozen_importlib", "zipimport", "linecache", "bdb")
_refusals: ContextVar[list[ConfigError] | None] = ContextVar("refusals", default=None)


class _Refused(BaseException):
    """Ends the trial. `except Exception` does not catch it."""


@contextmanager
def reads_refused() -> Iterator[None]:
    """Refuse what a copy of the user's code reads inside, on this thread."""
    _start_watching()
    refusals: list[ConfigError] = []
    token = _refusals.set(refusals)
    try:
        yield
    finally:
        _refusals.reset(token)
        # This holds even if the game caught the refusal and went on.
        if refusals:
            raise refusals[0]


@cache
def _start_watching() -> None:
    sys.addaudithook(_audit)
    # The user's own process keeps its functions as they are.
    for owner, name, action in _UNAUDITED if child.is_this_process() else ():
        setattr(owner, name, _watched(getattr(owner, name), action))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _READS and _refusals.get() is not None:
        subject = arguments[0]
        if event == "open" and (isinstance(subject, int) or arguments[2] & os.O_WRONLY):
            return
        if not (event == "open" and is_library(os.fsdecode(subject))):
            _refuse(_READS[event], subject if event != "builtins.input" else None)


def _watched(function: Callable[..., Any], action: str) -> Callable[..., Any]:
    def watched(*arguments: Any, **options: Any) -> Any:
        if _refusals.get() is not None:
            callers = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
            caller = next(each for each in callers if _module_of(each) not in _GO_BETWEENS)
            if not is_library(caller.f_code.co_filename):
                _refuse(action, arguments[-1] if arguments else None)
        return function(*arguments, **options)

    return watched


def _refuse(action: str, subject: object) -> None:
    stack = list(traceback.walk_stack(sys._getframe(1)))
    inner = takewhile(lambda step: not is_in_copy(step[0]), stack)
    if any(_module_of(frame).startswith(_INNOCENT) for frame, _ in inner):
        return
    place, refusals = own_place(step for step in stack if is_in_copy(step[0])), _refusals.get()
    if place is None or refusals is None:
        return
    is_named = isinstance(subject, str | bytes | os.PathLike)
    named = f' "{os.path.basename(os.fsdecode(subject))}"' if is_named else ""  # type: ignore[arg-type]  # noqa: PTH119
    refusal = ConfigError(
        f"at {place.quoted()} the game {action}{named} during a trial, where a change to it would "
        "go unnoticed; read it once at the top of the file, into a constant"
    )
    refusal.trial = child.trial_under_way()
    refusals.append(refusal)
    raise _Refused


def _module_of(frame: Any) -> str:
    return str(frame.f_globals.get("__name__")).removesuffix("._local").removesuffix("._abc")
