"""A real Dask scheduler and worker processes, on the loopback address only."""

import os
import shutil
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL

import pytest
from distributed import LocalCluster

import rollmill
from helpers import COMMAND, cli, counts, prepare, saved_trials, started, wait_until, write
from rollmill import ConfigError
from rollmill.runs.cluster import Cluster

WORKER = [sys.executable, "-m", "distributed.cli.dask_worker", "--nthreads=1", "--no-nanny"]
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path_factory):
    """Yields the scheduler, and a function that adds a worker in an empty folder of its own."""
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack:
        local = stack.enter_context(
            LocalCluster(
                n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
            )
        )

        def add_worker(**environment):
            joined = len(local.scheduler.workers) + 1
            command = [*WORKER, *LOOPBACK, local.scheduler_address]
            place = {"cwd": tmp_path_factory.mktemp("worker"), "env": os.environ | environment}
            process = stack.enter_context(started(command, stdout=DEVNULL, stderr=DEVNULL, **place))
            wait_until(lambda: len(local.scheduler.workers) == joined)
            return process

        yield local, add_worker


def test_a_cluster_gives_the_same_counts_although_a_worker_is_killed(here, cluster):
    local, add_worker = cluster
    doomed, _ = add_worker(), add_worker()
    write("mine.py", "def keep(turn): return [die for die in turn.dice if die > 4]")
    flags = ["--set=strategy=mine.py:keep", "--trials=1e15", "--scheduler", local.scheduler_address]
    batch = prepare("yahtzee-turn", strategy="mine.py:keep").batch_trials
    with started([*COMMAND, "run", "yahtzee-turn", *flags, "--out=out"]) as process:
        wait_until(lambda: saved_trials("out"))
        wait_until(lambda: all(each.processing for each in list(local.scheduler.workers.values())))
        doomed.kill()
        before = saved_trials("out")
        wait_until(lambda: saved_trials("out") > before)
        # Saved trials have no gaps, so to get this far the lost tasks must be played again.
        beyond_the_loss = saved_trials("out") + 4 * Cluster.batches_per_task * batch
        wait_until(lambda: saved_trials("out") > beyond_the_loss)
        process.terminate()
        assert process.wait() == 143, process.stderr.read()
    plain = rollmill.run("yahtzee-turn", strategy="mine.py:keep", trials=saved_trials("out"))
    assert counts(rollmill.load("out")) == counts(plain)
    sweep = {"strategy": ["greedy"]}
    remote = rollmill.run(
        "yahtzee-game", sweep=sweep, trials=1e4, scheduler=local.scheduler_address
    )
    assert counts(remote) == counts(rollmill.run("yahtzee-game", sweep=sweep, trials=1e4))


def test_a_lost_scheduler_ends_the_run_with_its_work_saved(here, cluster):
    local, add_worker = cluster
    add_worker()
    flags = ["--trials=1e15", "--scheduler", local.scheduler_address, "--out=out"]
    with started([*COMMAND, "run", "thumbs", *flags]) as process:
        before = wait_until(lambda: saved_trials("out"))
        local.close()
        assert process.wait() == 3
        assert "lost the scheduler" in process.stderr.read()
    assert saved_trials("out") >= before


def test_a_worker_of_another_version_is_refused(here, cluster):
    local, add_worker = cluster
    shutil.copytree(Path(rollmill.__file__).parent, here / "other/rollmill")
    write("other/rollmill/_version.py", '__version__ = "0.0.1"')
    add_worker(PYTHONPATH=str(here / "other"))
    failed = cli("run", "thumbs", "--scheduler", local.scheduler_address, "--out=out", code=3)
    assert "version mismatch" in failed.stderr
    assert "0.0.1" in failed.stderr
    assert not Path("out").exists()


def test_an_unreachable_scheduler_is_named(here):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{bound.getsockname()[1]}"
        failed = cli("run", "thumbs", "--scheduler", address, code=3)
    assert f"cannot reach the scheduler at {address}" in failed.stderr
    assert not list(here.iterdir())


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ConfigError, match=r"rollmill\[cluster\]"):
        rollmill.run("thumbs", scheduler="unused")
