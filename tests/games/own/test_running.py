import ast
import linecache
import os
import signal
import time
from fractions import Fraction

import numpy as np
import pytest

import rollmill
from games.own.playing import game_file, setup_of
from helpers import COMMAND, cli, counts, recorded, saved_trials, started, stream, wait_until
from rollmill import ConfigError


def outcomes(function, **parameters):
    hits = setup_of(function, **parameters).play(stream(), 500).hits
    return {metric: set(found) for metric, found in hits.items()}


def test_outcomes_are_named_as_people_write_them():
    values = (True, np.False_, 2.0, np.int64(2), 1.5, Fraction(1, 3), "a, b", 10**30)
    expected = {"yes", "no", "2", "1.5", "1/3", "a, b", str(10**30)}
    assert outcomes(lambda chance: chance.choice(values)) == {"result": expected}


def test_parameters_are_read_as_their_defaults_are():
    def play(chance, n=2, p=0.5, on=True, name="x", row=(1, 2), model_config=None):
        return f"{n!r} {p!r} {on!r} {name!r} {row!r} {model_config!r}"

    assert outcomes(play)["result"] == {"2 0.5 True 'x' (1, 2) None"}
    typed = {"n": "1k", "p": "1/4", "on": "no", "name": 7, "row": [3], "Model config": [1]}
    assert outcomes(play, **typed)["result"] == {"1000 0.25 False '7' (3,) [1]"}
    assert outcomes(play, n=2.5, p=1)["result"] == {"2.5 1.0 True 'x' (1, 2) None"}
    for name in ("n", "on", "row"):
        with pytest.raises(ConfigError, match=f"{name}: expected"):
            setup_of(play, **{name: "many"})


def test_a_config_finds_its_game_beside_it_and_sweeps_it(here):
    game_file("def roll(chance, num_dice=1):\n    return sum(chance.dice(num_dice))", "sub/dice.py")
    config = """
        [[experiment]]
        game = "dice.py"
        sweep = { num_dice = [1, 2, 3] }
        [[experiment.claim]]
        statistic = "mean"
        formula = "3.5 * num_dice"
    """
    run = rollmill.run(game_file(config, "sub/c.toml"), trials=1e4, workers=1)
    assert run.ok
    assert list(run.claims.verdict) == ["holds"] * 3
    assert counts(rollmill.run("sub/dice.py:roll", trials=1e4)).items() < counts(run).items()


def test_list_shows_a_files_parameters(here):
    file = game_file('def play(chance, sides=6):\n    """A die.\n\n    sides: Its faces\n    """')
    shown = " ".join(cli("list", file).stdout.split())
    assert shown == "game.py: A die Parameters sides Its faces [6]"


def test_a_fraction_stays_exact_and_other_defaults_stay_as_they_are():
    def play(chance, p=Fraction(1, 3), pays={True: "won", False: "lost"}):  # noqa: B006
        return pays[chance.coin(p)]

    assert setup_of(play).params == {"p": "1/3"}
    chances = setup_of(play, p="1/7").solve().distributions["result"].chances
    assert chances == {"won": Fraction(1, 7), "lost": Fraction(6, 7)}


def test_a_notebooks_function_is_compiled():
    cell = "import math\nFACES = 4\ndef play(chance):\n    return math.isqrt(chance.die(FACES))\n"
    name, scope = "<ipython-input-1-abc>", {"__name__": "__main__"}
    linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), name, "exec"), scope)  # noqa: S102
    setup = setup_of(scope["play"])
    setup.compile()
    assert setup.notes == ()
    assert setup.solve().distributions["result"].chances == {"1": 0.75, "2": 0.25}


def test_records_hold_the_counted_trials(here):
    def play(chance):
        die = chance.die()
        chance.given(die > 4)
        return {"die": die, "word": "six" if die == 6 else "five"}

    rows = recorded("out", play, trials=3000)
    assert {(row["die"], row["word"]) for row in rows} == {("5", "five"), ("6", "six")}
    assert len(rows) == rollmill.load("out").results.counted[0]


def test_a_slow_games_default_run_is_short():
    def play(chance):
        time.sleep(0.06)
        return chance.coin()

    assert setup_of(play).default_trials <= 10


def test_the_default_trials_are_the_same_however_slowly_the_machine_runs(here):
    file = game_file("""
        import time
        def play(chance, stall=0):
            until = time.perf_counter() + stall
            any(map(until.__lt__, iter(time.perf_counter, None)))
            return chance.die()
    """)
    assert setup_of(file).default_trials == setup_of(file, stall=0.002).default_trials == 10**6


def test_ctrl_c_stops_plain_python_quietly_and_keeps_its_trials(here):
    file = game_file("from decimal import Decimal\nplay = lambda c: int(Decimal(c.die()))")
    command = [*COMMAND, "run", file, "--trials", "1e12", "--workers", "1", "--out", "out"]
    with started(command, start_new_session=True) as process:
        wait_until(lambda: saved_trials("out"))
        os.killpg(process.pid, signal.SIGINT)
        # The pipes stay open for as long as any process of the run lives.
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert "Warning" not in errors
