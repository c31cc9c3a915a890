"""Playing one function compiled and as plain Python, from the same words."""

import pickle
import textwrap
from collections import Counter
from copy import copy
from pathlib import Path
from unittest import mock

from rollmill.compiler import ir
from rollmill.compiler.passes import lower
from rollmill.games import find_game
from rollmill.games.metrics import Metric, outcome_name
from rollmill.games.model import Coded
from rollmill.games.own.compiled import kernel as kernels
from rollmill.games.own.compiled.logs import TrialLog
from rollmill.games.own.compiled.runner import CompiledEngine, KernelRun
from rollmill.games.own.compiled.trial import translate_trial
from rollmill.games.own.engines import Stop
from rollmill.games.own.plain import Copy, TrialPlayer
from rollmill.games.own.program import Code, Program
from rollmill.games.together import from_rows
from rollmill.sampling.trial_streams import TrialKey
from rollmill.usercode.failures import Place

KEY = TrialKey.of(7, "0123456789abcdef")


def game_file(text, name="game.py"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return name


def setup_of(target, **parameters):
    game = find_game(target)
    return game.prepare(game.parameters.read(parameters), Path())


def compiled(target, **parameters):
    return setup_of(target, **parameters)._ready(Stop()).current


def handed_over(target, faster_than, trials=range(5, 5005)):
    """Check that a kernel of chunks counts as the usual one does, and return its calls to that."""
    usual, calls = compiled(target), []
    watched = copy(usual)
    watched.play = lambda *addresses: calls.append(usual.play(*addresses))
    faster = faster_than(watched)
    assert _whole_rows(faster, trials) == _whole_rows(usual, trials)
    calls.clear()
    assert faster.counts(KEY, trials, Stop()) == usual.counts(KEY, trials, Stop())
    return len(calls)


def _whole_rows(engine, trials):
    names, found = engine.program.metrics, Counter()
    parts = engine.trial_rows(KEY, trials, Stop())
    for part in from_rows(list(map(Metric.undeclared, names)), parts, [names]).joint[names]:
        columns = [
            [each.names[code] for code in each.codes] if isinstance(each, Coded) else each.tolist()
            for each in part.columns.values()
        ]
        for times, *row in zip(part.repeats, *columns, strict=True):
            found[tuple(map(str, row))] += times
    return found


def both_ways(function, trials=1000):
    """Check that the two ways give the same trials, and return why any left compiled code."""
    code, arguments = Code.of(function), pickle.dumps({})
    player = TrialPlayer(Program(code, arguments), KEY)
    expected = [tuple(map(outcome_name, row)) for row in player.rows(range(trials))]
    rows, exits = compiled_rows(Program(code, arguments, player.metrics), trials)
    assert [
        wanted if row is None else row for row, wanted in zip(rows, expected, strict=True)
    ] == expected
    assert len(set(expected)) > 1
    return exits


def compiled_rows(program, trials):
    """Return each trial's row, or None if it left compiled code, and the exits that were taken."""
    game = Copy(program)
    with mock.patch.object(kernels, "translate_trial", _translated_and_verified):
        kernel = kernels.write_kernel(game.function, game.arguments, program.metrics, Place("", 0))
    log = TrialLog(kernel.tags, program.metrics, trials, {})
    run = KernelRun(CompiledEngine(program, kernel), KEY, range(trials), Stop())
    bails = dict(run.bails(None, log))
    rows = [None if at in bails else log.row(at) for at in range(trials)]
    return rows, Counter(kernel.exits[exit] for exit in bails.values())


def _translated_and_verified(*arguments, **named):
    trial = translate_trial(*arguments, **named)
    ir.verify(trial.function)
    ir.verify(lower(trial.function)[0])
    return trial
