"""Compiling a program, checking it against Python, and saying why if it must do without."""

import logging
import struct
from collections import Counter
from collections.abc import Mapping
from typing import Any

from rollmill._errors import ConfigError, RunError
from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.translation import UntranslatableError
from rollmill.compiler.ir import Exit
from rollmill.games.metrics import outcome_name
from rollmill.games.own.compiled.kernel import write_kernel
from rollmill.games.own.compiled.logs import TrialLog
from rollmill.games.own.compiled.runner import CompiledEngine, KernelRun
from rollmill.games.own.compiled.trial import Varying, start_of
from rollmill.games.own.engines import EndlessTrialError, Engine, PlainEngine, Stop, in_python
from rollmill.games.own.plain import Copy
from rollmill.games.own.probe import PROBE_KEY, Examination, examine
from rollmill.games.own.program import Program
from rollmill.usercode.failures import staying_put
from rollmill.usercode.outside import reads_refused
from rollmill.usercode.patience import StoppedError

# Past the first share of trials that bail out there is a note, and past the second no kernel.
_NOTED_SHARE, _HOPELESS_SHARE = 1 / 100, 1 / 4
# Faster ways to write things, by words of the reason.
_ADVICE = {
    "inside a function": "define it at the top of the file",
    "base or hook": "give the class ordinary bases, methods and properties only",
    "`is`": "compare with ==, or make the objects instances of an ordinary class",
    "log that is on": "raise the log's level",
    "2**61": "cap the number, or use a float",
    SET_ORDER: "loop over sorted(...)",
    "source cannot be found": "put the function in a file or a notebook",
    "recurses": "use a while loop",
    "text": "keep numbers, and turn them into text from a list of constants",
    "print": "remove the print, or put it behind a flag that is false",
    "numpy": "use a commoner function of NumPy's, or a loop",
}
_GENERAL_ADVICE = "use numbers, text, lists, tuples, dicts, sets, classes and functions there"
_log = logging.getLogger("rollmill")


def best_engine(
    program: Program, most_compared: int, stop: Stop, varying: Varying | None = None
) -> Engine:
    """Return a kernel if it plays the first trials as Python does, and else Python."""
    expected = _examined(program, most_compared, stop)
    copy = Copy(program)
    start = start_of(copy.function)
    # The compiler may call a cached function here, where not all that it reads can be watched.
    if program.code.caches_outside_calls:
        return _plain(program, Exit(start, "starts a game that caches calls to a library"))
    try:
        with staying_put(), reads_refused():
            kernel = write_kernel(
                copy.function, copy.arguments, program.metrics, start, copy.strategies, varying
            )
        # Only on processes of our own is that order the same from run to run.
        for exit in kernel.exits:
            if exit.reason == SET_ORDER:
                return _plain(program, exit)
        engine = CompiledEngine(program, kernel, stop)
        engine.arguments = argument_words(copy.arguments, varying or {})
    except (ConfigError, StoppedError):
        raise
    except UntranslatableError as error:
        return _plain(program, error.exit)
    except Exception:
        # A fault of the compiler's must not keep a game from being played.
        _log.debug("compiling failed", exc_info=True)
        return _plain(program, Exit(start, "starts a function that the compiler failed on"))
    bailed = _bails_if_same(engine, expected, stop)
    if bailed is None:
        return _plain(program, Exit(start, "starts a function that played otherwise when compiled"))
    share = bailed.total() / expected.planned
    if share > _NOTED_SHARE:
        commonest = kernel.exits[bailed.most_common(1)[0][0]]
        if share > _HOPELESS_SHARE:
            return _plain(program, commonest)
        engine.notes = (_note("Some trials are played as plain Python", commonest),)
    return engine


def plays_as_python(engine: CompiledEngine, most_compared: int, stop: Stop) -> bool:
    """Tell whether a kernel plays a program's first trials as Python does, and seldom bails out."""
    expected = _examined(engine.program, most_compared, stop)
    bailed = _bails_if_same(engine, expected, stop)
    return bailed is not None and bailed.total() <= _NOTED_SHARE * expected.planned


def argument_words(arguments: Mapping[str, Any], varying: Varying) -> list[int]:
    layouts = {name: "d" if type(arguments[name]) is float else "q" for name in varying}
    return [struct.unpack("q", struct.pack(code, arguments[n]))[0] for n, code in layouts.items()]


def _examined(program: Program, trials: int, stop: Stop) -> Examination:
    """End before any trial that fails. The run may not meet one, or else can give its number."""
    try:
        return in_python(examine, program, trials, stop=stop)
    except (ConfigError, RunError) as error:
        failed, error.trial = error.trial, None
        if not failed or failed >= trials or isinstance(error, EndlessTrialError):
            raise
    return _examined(program, failed, stop)


def _bails_if_same(
    engine: CompiledEngine, expected: Examination, stop: Stop
) -> Counter[int] | None:
    """Return how many trials left by each exit, unless the kernel played any other differently."""
    log = TrialLog(engine.kernel.tags, engine.program.metrics, expected.planned, {})
    bails = dict(KernelRun(engine, PROBE_KEY, range(expected.planned), stop).bails(None, log))
    for trial, row in enumerate(expected.rows):
        if trial not in bails and log.row(trial) != tuple(map(outcome_name, row)):
            return None
    return Counter(bails.values())


def _plain(program: Program, exit: Exit) -> Engine:
    engine = PlainEngine(program)
    engine.notes = (_note("Played as plain Python, which is about 100 times slower", exit),)
    return engine


def _note(opening: str, exit: Exit) -> str:
    advice = next((text for sign, text in _ADVICE.items() if sign in exit.reason), _GENERAL_ADVICE)
    return f"{opening}: {exit.place.quoted()} {exit.reason}. To have it compiled, {advice}."
