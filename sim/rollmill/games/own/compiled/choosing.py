"""Compiling a program, checking it against Python, and saying why if it must do without."""

import logging
import time
from collections import Counter

from rollmill._errors import ConfigError
from rollmill.compiler.front.assembly import Exit
from rollmill.compiler.front.containers import SET_ORDER
from rollmill.compiler.front.translation import UntranslatableError
from rollmill.games.own.compiled.kernel import write_kernel
from rollmill.games.own.compiled.runner import CompiledEngine, Runner
from rollmill.games.own.engines import Engine, PlainEngine, Stop
from rollmill.games.own.plain import Copy, Player
from rollmill.games.own.probe import PROBE_KEY
from rollmill.games.own.program import Program
from rollmill.usercode.failures import Place, staying_put

_REPLAYED_TRIALS = 4096
_REPLAY_SECONDS = 0.2
_TIMING_SECONDS = 0.02
# Past the first share of trials that bail out there is a note, and past the second no kernel.
_NOTED_SHARE, _HOPELESS_SHARE = 1 / 100, 1 / 4
# Faster ways to write things, by words of the reason.
_ADVICE = {
    "Counter": "count with dice.count(face), or in a list or a dict",
    "defaultdict": "use a dict, with counts.get(key, 0)",
    "deque": "use a list, with append and pop(0)",
    "itertools": "write the loops out, or make the list once, outside the function",
    "class": "keep its fields in variables, lists or tuples, and make its methods functions",
    "attribute": "keep the values in variables, lists or tuples",
    "2**61": "cap the number, or use a float",
    SET_ORDER: "loop over sorted(...)",
    "source cannot be found": "put the function in a file or a notebook",
    "recurses": "use a while loop",
    "text": "keep numbers, and turn them into text from a list of constants",
    "print": "remove the print",
    "floats with sum": "add them up in a for loop",
    "numpy": "use lists and loops",
}
_GENERAL_ADVICE = "use numbers, text, lists, tuples, dicts, sets, loops and functions there"
_log = logging.getLogger("rollmill")


def best_engine(program: Program, stop: Stop) -> Engine:
    copy = Copy(program)
    inner = getattr(copy.function, "func", copy.function)
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    start = Place(code.co_filename, code.co_firstlineno) if code else Place("game", 1)
    try:
        with staying_put():
            kernel = write_kernel(copy.function, copy.arguments, program.metrics, start)
        # Only on processes of our own is that order the same from run to run.
        for exit in kernel.exits:
            if exit.reason == SET_ORDER:
                return _plain(program, exit)
        engine = CompiledEngine(program, kernel)
    except UntranslatableError as error:
        return _plain(program, error.exit)
    except Exception:
        # A fault of the compiler's must not keep a game from being played.
        _log.debug("compiling failed", exc_info=True)
        return _plain(program, Exit(start, "starts a function that the compiler failed on"))
    replayed = _replay(engine, stop)
    if replayed is None:
        return _plain(program, Exit(start, "starts a function that played otherwise when compiled"))
    trials, bailed = replayed
    share = bailed.total() / trials
    if share > _NOTED_SHARE:
        commonest = kernel.exits[bailed.most_common(1)[0][0]]
        if share > _HOPELESS_SHARE:
            return _plain(program, commonest)
        engine.notes = (_note("Some trials are played as plain Python", commonest),)
    engine.seconds_a_trial = _timed(engine, stop)
    return engine


def _replay(engine: CompiledEngine, stop: Stop) -> tuple[int, Counter[int]] | None:
    """Play the first trials both ways. Return how many and their exits, unless any differs."""
    runner = Runner(engine, PROBE_KEY, stop)
    player = Player(engine.program, PROBE_KEY)
    began, trials = time.perf_counter(), 1
    while player.played < _REPLAYED_TRIALS and time.perf_counter() - began < _REPLAY_SECONDS:
        numbers = range(player.played, player.played + trials)
        expected = player.rows(numbers, stop)
        try:
            if runner.rows(numbers) != expected:
                return None
        except ConfigError:
            return None
        trials = min(3 * player.played, _REPLAYED_TRIALS - player.played)
    return player.played, runner.bailed


def _timed(engine: CompiledEngine, stop: Stop) -> float:
    trials = 1
    while True:
        began = time.perf_counter()
        engine.counts(PROBE_KEY, range(trials), stop)
        seconds = time.perf_counter() - began
        if seconds > _TIMING_SECONDS or trials >= _REPLAYED_TRIALS:
            return seconds / trials
        trials *= 8


def _plain(program: Program, exit: Exit) -> Engine:
    engine = PlainEngine(program)
    engine.notes = (_note("Played as plain Python, which is about 100 times slower", exit),)
    return engine


def _note(opening: str, exit: Exit) -> str:
    advice = next((text for sign, text in _ADVICE.items() if sign in exit.reason), _GENERAL_ADVICE)
    return f"{opening}: {exit.place.quoted()} {exit.reason}. To have it compiled, {advice}."
