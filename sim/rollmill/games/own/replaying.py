"""Playing one trial in Python, and noting each draw with the line that asked for it."""

import dis
import inspect
import io
import logging
import math
import pickle
import reprlib
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from numbers import Rational
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from rollmill._errors import ConfigError, RunError
from rollmill.games.own.plain import Copy, TrialPlayer
from rollmill.games.own.program import Program
from rollmill.games.own.returns import by_metric, metric_named
from rollmill.games.replays import Drawn, Ending, Event
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode import chance, generators
from rollmill.usercode.failures import staying_put
from rollmill.usercode.snapshot import is_in_copy

_MOST_DRAWS = 100_000
# Making a deck or a generator draws nothing.
_DRAWS = (chance.DRAWS.keys() | {"draw"}) - {"deck"}
_NOT_DRAWS = {"seed", "Random", "default_rng", "RandomState", "__getattr__"}
_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxdict = 4


def replay(program: Program, key: TrialKey, trial: int, show: Callable[[Event], None]) -> Ending:
    """Play in a child, as a run does. A debugger needs this process, so then play here again."""
    from rollmill.games.own.engines import in_python

    with tempfile.TemporaryDirectory() as folder:
        # A file keeps what came before a crash.
        diary = Path(folder, "events")
        diary.touch()
        try:
            ending = in_python(_replay_to_file, program, key, trial, diary)
        except (ConfigError, RunError) as error:
            ending = Ending(None, str(error))
        if not program.code.has_breakpoint:
            with diary.open("rb") as events, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    show(pickle.load(events))
            return ending
    with staying_put(), program.code.settings.in_force():
        debugged = _play(TrialPlayer(program, key, Copy(program)), trial, show)
    if debugged.result != ending.result and not debugged.error:
        logging.getLogger("rollmill").warning(
            "a run gets %s from this trial. The debugger changed something, or the game depends "
            "on the order of a set, which is fixed for a run and not here",
            ending.result,
        )
    return debugged


def _replay_to_file(program: Program, key: TrialKey, trial: int, diary: Path) -> Ending:
    player = TrialPlayer(program, key)
    with diary.open("wb", buffering=0) as file:
        printed = _Printed(lambda event: pickle.dump(event, file))
        with redirect_stdout(printed), redirect_stderr(printed), player.watched():
            return _play(player, trial, printed.show)


def _play(player: TrialPlayer, trial: int, show: Callable[[Event], None]) -> Ending:
    watcher, before = _DrawWatcher(show), sys.getprofile()
    result = error = None
    sys.setprofile(watcher)
    try:
        if player.trial(trial):
            values = by_metric(player.returned).items()
            result = {metric_named(name): for_json(value) for name, value in values}
    except (ConfigError, RunError) as failure:
        error = str(failure)
    finally:
        sys.setprofile(before)
    return Ending(result, error, max(0, watcher.draws - _MOST_DRAWS))


class _DrawWatcher:
    """A profiler that sees the user's code call a draw, and that draw return."""

    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show, self.draws = show, 0
        self._frame: FrameType | None = None
        self._call = ""

    def __call__(self, frame: FrameType, event: str, returned: object) -> None:
        if event == "call" and self._frame is None and _is_draw(frame):
            self.draws += 1
            if self.draws <= _MOST_DRAWS:
                self._frame, self._call = frame, _call_text(frame)
        elif event == "return" and frame is self._frame and frame.f_back:
            self._frame = None
            # A function that raises is also said to return.
            if dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN"):
                value = frame.f_locals["x"] if frame.f_code.co_name == "shuffle" else returned
                file = Path(frame.f_back.f_code.co_filename).name
                self._show(Drawn(self._call, for_json(value), file, frame.f_back.f_lineno))


class _Printed(io.TextIOBase):
    def __init__(self, show: Callable[[Event], None]) -> None:
        self.show = show

    def write(self, text: str) -> int:
        self.show(text)
        return len(text)


def for_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if type(value) in (list, tuple):
        return list(map(for_json, value))
    if type(value) in (bool, int, str, type(None)) or (
        type(value) is float and math.isfinite(value)
    ):
        return value
    return str(value) if isinstance(value, Rational) else repr(value)


def _is_draw(frame: FrameType) -> bool:
    module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_name
    if not (frame.f_back and is_in_copy(frame.f_back)):
        return False
    if module.startswith(generators.__name__):
        return name not in _NOT_DRAWS
    return module.startswith("rollmill.") and name in _DRAWS


def _call_text(frame: FrameType) -> str:
    """Write a call with its arguments' values, leaving out those that are switched off."""
    names, starred, _, values = inspect.getargvalues(frame)
    given = [values[name] for name in names if name != "self"] + list(values.get(starred or "", ()))
    name = frame.f_code.co_name
    if name.startswith("_"):
        name, *given = given
    shown = (_SHORT.repr(each) for each in given if each is not None and each is not False)
    return f"{name}({', '.join(shown)})"
