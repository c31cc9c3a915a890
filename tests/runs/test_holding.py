"""A run writes only to the folder that it locked, on any file system."""

import errno
import fcntl
import os
import shutil
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import rollmill
from helpers import cli, counts, snapshot, write
from rollmill import RunError
from rollmill.games.poker import Poker
from rollmill.runs import engine
from rollmill.runs.store.locking import holding


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def no_flock(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", flock)


def midway(monkeypatch, method, action):
    """Do something once, from inside the next run of poker."""
    original, calls = getattr(Poker, method), count()

    def acting(*arguments):
        if next(calls) == 2:
            action()
        return original(*arguments)

    monkeypatch.setattr(Poker, method, acting)
    monkeypatch.setattr(engine, "_SAVE_SECONDS", 0)


@pytest.mark.parametrize("method", ["count", "record"])
@pytest.mark.parametrize(
    "lose", [lambda: Path("out").rename("moved"), lambda: shutil.rmtree("out")]
)
def test_a_run_whose_folder_is_taken_over_leaves_it_alone(here, monkeypatch, lose, method):
    second = {}

    def take_over():
        lose()
        rollmill.run("thumbs", trials=1000, records=10, out="out")
        second.update(snapshot("out"))

    midway(monkeypatch, method, take_over)
    # So that no save is under way while the folder is deleted.
    monkeypatch.setattr(engine, "_SAVE_SECONDS", 1000)
    with pytest.raises(RunError, match="was moved, deleted or unlocked while in use"):
        rollmill.run("poker", trials=1e5, records=1e5, workers=1, out="out")
    assert second and snapshot("out") == second


def test_an_endless_run_ends_when_its_folder_moves_and_goes_on_there(here, monkeypatch):
    midway(monkeypatch, "count", lambda: Path("out").rename("moved"))
    with pytest.raises(RunError, match="give its new place as --out"):
        rollmill.run("poker", trials=1e15, workers=1, out="out")
    assert not Path("out").exists()
    resumed = rollmill.run("poker", trials=1e5, out="moved")
    assert counts(resumed) == counts(rollmill.run("poker", trials=1e5))


def test_a_change_of_directory_during_a_run_moves_nothing(here, monkeypatch):
    Path("elsewhere").mkdir()
    midway(monkeypatch, "count", lambda: os.chdir(here / "elsewhere"))
    run = rollmill.run("poker", trials=1e5, records=5, out="out")
    assert not list(Path.cwd().iterdir())
    assert counts(rollmill.load(here / "out")) == counts(run)
    assert len(run.records()) == 5


def test_a_strategy_file_that_changes_directory_moves_nothing(here):
    Path("study/elsewhere").mkdir(parents=True)
    wanders = f"import os\nos.chdir({str(here / 'study/elsewhere')!r})\ndef keep(turn): return []"
    write("study/wanders.py", wanders)
    write("study/stays.py", "def keep(turn): return turn.dice")
    sweep = 'sweep = { strategy = ["wanders.py:keep", "stays.py:keep"] }'
    write("study/night.toml", f'trials = 10\n[[experiment]]\ngame = "yahtzee-turn"\n{sweep}')
    assert "Saved in results/night-0" in cli("run", "study/night.toml").stderr
    assert rollmill.load("results/night-0").results.cell.nunique() == 2
    assert not list(Path("study/elsewhere").iterdir())


def test_a_second_writer_is_told_who_holds_the_folder(here):
    holder = rf'in use by another rollmill \(process {os.getpid()} on host "{socket.gethostname()}"'
    with holding(Path("out")), pytest.raises(RunError, match=holder):
        rollmill.run("poker", trials=10, out="out")


def test_without_flock_one_writer_at_a_time_still_works(here, no_flock):
    with holding(Path("out")), pytest.raises(RunError, match=f"in use.*process {os.getpid()}"):
        rollmill.run("poker", trials=10, out="out")
    for trials in 10, 20:
        assert set(rollmill.run("poker", trials=trials, out="out").results.trials) == {trials}


def test_without_flock_a_run_killed_elsewhere_is_named_with_the_way_out(here, no_flock):
    Path("out/batches").mkdir(parents=True)
    lock = write(here / "out/batches/lock", "4242\nnode17\n")
    with pytest.raises(RunError, match=f'process 4242 on host "node17".*if not, delete {lock} '):
        rollmill.run("poker", trials=10, out="out")
    Path(lock).unlink()
    assert rollmill.run("poker", trials=10, out="out").ok


def test_without_flock_a_run_killed_on_this_host_needs_no_help(here, no_flock):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        Path("out/batches").mkdir(parents=True)
    write("out/batches/lock", f"{dead.pid}\n{socket.gethostname()}\n")
    assert rollmill.run("poker", trials=10, out="out").ok


def test_without_flock_a_lost_folder_keeps_its_new_holder(here, no_flock):
    with holding(Path("out")):
        shutil.rmtree("out")
        Path("out/batches").mkdir(parents=True)
        write("out/batches/lock", "4242\nnode17\n")
    assert Path("out/batches/lock").read_text() == "4242\nnode17\n"


def refusing(original, refuses):
    """Windows refuses to replace a file that is being read, and to read one being replaced."""

    def attempt(*arguments, **options):
        if refuses(*arguments):
            raise PermissionError(errno.EACCES, "Access is denied")
        return original(*arguments, **options)

    return attempt


def test_a_file_that_is_briefly_held_is_tried_again(here, monkeypatch):
    renames, reads = count(1), count(1)
    monkeypatch.setattr(os, "replace", refusing(os.replace, lambda *_: next(renames) % 3))
    busy = refusing(Path.open, lambda path, *_: path.suffix == ".1" and next(reads) % 3)
    monkeypatch.setattr(Path, "open", busy)
    run = rollmill.run("poker", trials=1000, records=5, out="out")
    assert counts(rollmill.load("out")) == counts(run)
    assert next(renames) > 20 and next(reads) > 6


def test_a_file_that_stays_held_is_named(here, monkeypatch):
    monkeypatch.setattr("rollmill._files._REPLACE_SECONDS", 0.05)
    held = refusing(os.replace, lambda _, target: Path(target).name == "results.parquet")
    monkeypatch.setattr(os, "replace", held)
    with pytest.raises(RunError, match=r"cannot write .*results\.parquet: Access is denied"):
        rollmill.run("poker", trials=1000, out="out")
    assert set(rollmill.load("out").results.trials) == {1000}
