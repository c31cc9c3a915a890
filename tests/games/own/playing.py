"""Playing one function compiled and as plain Python, from the same words."""

import pickle
import textwrap
from pathlib import Path

from rollmill.compiler import ir
from rollmill.compiler.passes import lower
from rollmill.games import find_game
from rollmill.games.own.compiled.kernel import write_kernel
from rollmill.games.own.compiled.runner import CompiledEngine, Runner
from rollmill.games.own.compiled.trial import translate_trial
from rollmill.games.own.engines import Stop
from rollmill.games.own.plain import Copy, Player
from rollmill.games.own.program import Code, Program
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


def both_ways(function, trials=1000):
    """Check that the two ways give the same trials, and return why any left compiled code."""
    code, arguments = Code.of(function), pickle.dumps({})
    player = Player(Program(code, arguments), KEY)
    expected = player.rows(range(trials), bool)
    program = Program(code, arguments, player.metrics)
    trial = translate_trial(Copy(program).function, {}, program.metrics, Place("", 0))
    ir.verify(trial.function)
    ir.verify(lower(trial.function)[0])
    kernel = write_kernel(Copy(program).function, {}, program.metrics, Place("", 0))
    runner = Runner(CompiledEngine(program, kernel), KEY, Stop())
    assert runner.rows(range(trials)) == expected
    assert len(set(expected)) > 1
    return {kernel.exits[exit]: times for exit, times in runner.bailed.items()}
