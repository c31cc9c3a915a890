"""A game that ends its process costs only its own cell."""

import pytest

import rollmill
from games.own.playing import game_file, setup_of
from helpers import cli, stream
from rollmill import RunError
from rollmill.usercode import children

GAME = """
    import ctypes, os, sys
    sys.setrecursionlimit(10**6)
    def family(always):
        return 1 + sum(family(always) for _ in range(always))
    def play(chance, odds=20_000):
        if odds and chance.die(odds) == 1:
            {}
        return chance.die()
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("family(1)", r"(segmentation fault|RecursionError).*game.py, line 4"),
        ("ctypes.string_at(0)", r"segmentation fault.*game.py, line 7"),
        ("os._exit(0)", r"ended its process with exit code 0, at game.py, line 7"),
        ("os.abort()", r"crashed with the signal Abort.*game.py, line 7"),
        ("bytes(2**60)", r"MemoryError \(game.py, line 7"),
        (
            "[b'x' * 2**16 for _ in iter(int, 1)]",
            r"took over 0.25 GB of memory, at game.py, line 7",
        ),
    ],
)
def test_a_crash_gets_its_line_and_its_trial(here, monkeypatch, line, message):
    monkeypatch.setattr(children, "MOST_BYTES", 2**28 if "x" in line.split("'") else 2**32)
    setup = setup_of(game_file(GAME.format(line)))
    with pytest.raises(RunError, match=message) as crash:
        setup.play(setup.stream(0, "", 0, 0), 10**6)
    assert setup.play(setup.stream(0, "", 0, 0), crash.value.trial).counted == crash.value.trial


def test_the_other_cells_go_on_however_early_one_crashes(here):
    file = game_file(GAME.format("os._exit(7)"))
    config = f'[[experiment]]\ngame = "{file}"\nsweep = {{ odds = [1, 0, 20000] }}'
    arguments = ("--trials", "3e5", "--workers", "1", "--solve", "off", "--out", "out")
    done = cli("run", game_file(config, "night.toml"), *arguments, code=3)
    errors = " ".join(done.stderr.split())
    assert "odds = 1: the game ended its process with exit code 7, at game.py, line 7" in errors
    assert "2 cells" in errors
    results = rollmill.load("out").results
    assert set(results[results.odds == 0].trials) == {300_000}


def test_a_file_that_crashes_as_it_loads_is_bad_input(here):
    with pytest.raises(rollmill.ConfigError, match=r"loading it crashed.*\(game.py, line 2\)"):
        setup_of(game_file("import ctypes\nctypes.string_at(0)"))


def test_a_recursion_limit_that_the_game_sets_stays_in_force(here):
    text = """
        import sys
        {}
        def walk(chance, n):
            return 0 if n == 0 else chance.die(1) + walk(chance, n - 1)
        def play(chance):
            return eval("0") + walk(chance, 3000)
    """
    deep = setup_of(game_file(text.format("sys.setrecursionlimit(100_000)")))
    shallow = setup_of(game_file(text.format(""), "shallow.py"))
    with pytest.raises(RunError, match=r"RecursionError.*shallow.py, line 4"):
        shallow.play(stream(), 20)
    assert deep.play(stream(), 20).hits == {"result": {"3000": 20}}
