"""Real processes, stopped in every way that a night can bring."""

import resource
import signal
import subprocess
import sys

import pandas as pd
import pytest

import rollmill
from helpers import COMMAND, cli, cli_rows, counts, saved_trials, started, wait_until

ENDLESS = [*COMMAND, "run", "thumbs", "--trials=1e15", "--workers=1", "--out=out"]


def assert_prefix_of_a_plain_run(folder):
    saved = rollmill.load(folder)
    assert counts(saved) == counts(rollmill.run("thumbs", trials=saved.results.trials[0]))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_and_writes_the_tables(here, number):
    def heeding_hangups():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with started(ENDLESS, preexec_fn=heeding_hangups) as process:
        before = wait_until(lambda: saved_trials("out"))
        process.send_signal(number)
        assert process.wait() == 128 + number
        assert "same command goes on" in process.stderr.read()
    assert pd.read_parquet("out/results.parquet").trials[0] == saved_trials("out") > before
    if number == signal.SIGINT:
        assert_prefix_of_a_plain_run("out")


def test_a_running_folder_can_be_read_but_not_written_and_survives_a_kill(here):
    with started(ENDLESS):
        wait_until(lambda: saved_trials("out"))
        assert cli_rows("compare", "out")[0]["trials"] > 0
        assert "in use" in cli(*ENDLESS[len(COMMAND) :], code=3).stderr
    trials = saved_trials("out") + 12_345_678
    resumed = rollmill.run("thumbs", trials=trials, out="out")
    assert counts(resumed) == counts(rollmill.run("thumbs", trials=trials))


KILLED_AT_A_RENAME = """
import os, sys
from rollmill.cli import main
from rollmill.runs import engine

engine._SAVE_SECONDS = 0
renames, replace = iter(range(int(sys.argv.pop(1)), -1, -1)), os.replace
os.replace = lambda *paths: replace(*paths) if next(renames) else os.kill(os.getpid(), 9)
main()
"""


@pytest.mark.parametrize("renames", [0, 1, 2, 3, 4, 8])
def test_a_kill_in_the_middle_of_any_write_loses_nothing(here, renames):
    plain = counts(rollmill.run("thumbs", trials=3e7))
    command = [sys.executable, "-c", KILLED_AT_A_RENAME, str(renames), "run", "thumbs"]
    assert subprocess.run([*command, "--trials=3e7", "--out=out"], check=False).returncode == -9
    assert counts(rollmill.run("thumbs", trials=3e7, out="out")) == plain


def test_closed_output_pipes_lose_nothing(here):
    with started([*COMMAND, "run", "thumbs", "--trials=1e8", "--out=out"]) as process:
        process.stdout.close()
        process.stderr.close()
        assert process.wait() == 0
    assert set(pd.read_parquet("out/results.parquet").trials) == {10**8}


def test_a_full_disk_ends_with_3_and_saved_work_intact(here):
    first = rollmill.run("thumbs", trials=1e6, out="out")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    failed = cli("run", "thumbs", "--trials=1e7", "--out=out", code=3, preexec_fn=no_room)
    assert "Saved work is intact" in failed.stderr
    assert counts(rollmill.load("out")) == counts(first)
    assert not list(here.rglob("*.tmp"))


def test_ctrl_c_in_python_saves_before_it_raises(here):
    code = "import rollmill; rollmill.run('thumbs', trials=1e15, workers=1, out='out')"

    def heeding_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started([sys.executable, "-c", code], preexec_fn=heeding_ctrl_c) as process:
        before = wait_until(lambda: saved_trials("out"))
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate()[1]
    assert pd.read_parquet("out/results.parquet").trials[0] > before
