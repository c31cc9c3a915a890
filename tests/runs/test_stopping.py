"""A time limit or a signal ends a run at every stage. Each stage here would otherwise never end."""

import signal
import sys
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import rollmill
from helpers import started, wait_until, write
from rollmill import RunError
from rollmill.config import deadline
from rollmill.games.thumbs import Thumbs
from rollmill.games.yahtzee_game.progress import reported
from rollmill.sampling.stopping import is_any_at_work

# The command, with one stage of the cells of 3 and 4 players made endless.
STUCK = """
import pathlib, sys, time
from rollmill.cli import main
from rollmill.games.thumbs import Thumbs

stage = sys.argv.pop(1)
usual = getattr(Thumbs, stage)

def stuck(setup, *arguments):
    while setup.players > 2:
        pathlib.Path("stuck").touch()
        time.sleep(0.05)
    return usual(setup, *arguments)

setattr(Thumbs, stage, stuck)
main()
"""
SWEEP = ["run", "thumbs", "--set=sweep={players=[2,3,4]}", "--workers=1", "--out=out"]
ENDLESS_IMPORT = "import pathlib, time\npathlib.Path('stuck').touch()\nwhile True: time.sleep(0.01)"


@pytest.fixture
def compiled():
    rollmill.run("thumbs", trials=5000)


@pytest.fixture
def time_is_up(monkeypatch):
    """An event that stands for the clock."""
    event = threading.Event()
    monkeypatch.setattr(
        deadline.Deadline, "seconds_left", lambda _: -99 if event.is_set() else 3600
    )
    return event


@pytest.mark.parametrize("stage", ["compile", "solve", "record"])
def test_a_signal_ends_every_stage(here, compiled, stage):
    command = [sys.executable, "-c", STUCK, stage, *SWEEP, "--trials=5000", "--set=records=10"]
    with started(command) as process:
        wait_until(lambda: Path("stuck").exists() and Path("out/manifest.json").exists())
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
        assert ("cells got no trial" in process.stderr.read()) >= (stage == "compile")
    assert set(pd.read_parquet("out/results.parquet").players) == {2, 3, 4}


def test_the_command_does_not_wait_past_its_time_for_a_compiler(here, compiled):
    with started([sys.executable, "-c", STUCK, "compile", *SWEEP, "--time=1s"]) as process:
        assert process.wait(60) == 0
        assert "to players = 4. The next run" in process.stderr.read()


@pytest.mark.parametrize("ending", ["signal", "time"])
def test_a_file_that_never_finishes_loading_is_left(here, ending):
    write("game.py", ENDLESS_IMPORT)
    limit = "--time=1h" if ending == "signal" else "--time=0.1s"
    with started([sys.executable, "-m", "rollmill", "run", "game.py", limit]) as process:
        if ending == "signal":
            wait_until(Path("stuck").exists)
            process.terminate()
        assert process.wait(60) == (3 if ending == "time" else 128 + signal.SIGTERM)
        assert ("no cell got a trial" in process.stderr.read()) == (ending == "time")
    assert not Path("results").exists()


def test_trials_start_before_later_cells_are_ready_and_the_rest_are_named(
    here, compiled, monkeypatch, time_is_up, caplog
):
    usual, released, readied = Thumbs.compile, threading.Event(), []

    def compile_only_two(setup):
        readied.append(setup.players)
        if setup.players > 3:
            wait_until(lambda: (rollmill.load("out").results.trials > 0).sum() == 7 + 9)
            time_is_up.set()
            released.wait(60)
        usual(setup)

    monkeypatch.setattr(Thumbs, "compile", compile_only_two)
    rows = rollmill.run(
        "thumbs", sweep={"players": "2..40"}, time="1h", workers=1, out="out"
    ).results
    released.set()
    assert set(rows.players[rows.trials > 0]) == {2, 3}
    assert sorted(readied) == [2, 3, 4, 5]
    assert "37 of 39 cells got no trial" in caplog.text
    assert '"thumbs" from players = 4 to players = 40' in caplog.text


def test_no_cell_is_compiled_twice_and_a_finished_one_not_at_all(here, compiled, monkeypatch):
    compiles = Counter()
    monkeypatch.setattr(Thumbs, "compile", lambda setup: compiles.update([setup.players]))
    for _ in range(2):
        rollmill.run("thumbs", sweep={"players": "2..20"}, trials=20_000, out="out")
    assert compiles == Counter(range(2, 21))


def test_a_cell_that_fails_to_compile_costs_only_itself(here, compiled, monkeypatch):
    monkeypatch.setattr(Thumbs, "compile", lambda setup: 1 / (setup.players - 3))
    with pytest.raises(RunError, match="players = 3: failed: ZeroDivisionError"):
        rollmill.run("thumbs", sweep={"players": "2..4"}, trials=100, out="out")
    rows = rollmill.load("out").results
    assert dict(zip(rows.players, rows.trials, strict=True)) == {2: 100, 3: 0, 4: 100}


def test_a_long_exact_pass_ends_with_its_run(compiled, monkeypatch, time_is_up, caplog):
    def endless(setup):
        for _ in reported(range(10**12), "Solving"):
            time_is_up.set()

    monkeypatch.setattr(Thumbs, "solve", endless)
    assert rollmill.run("thumbs", time="1h").results.exact.isna().all()
    assert "time is up before the exact answers of 1 cell" in caplog.text
    wait_until(lambda: not is_any_at_work())
