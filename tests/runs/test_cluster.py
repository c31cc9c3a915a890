"""A real Dask scheduler and worker processes, on the loopback address only."""

import json
import logging
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import ExitStack, closing, nullcontext
from logging.handlers import BufferingHandler
from pathlib import Path
from subprocess import DEVNULL

import pytest
from distributed import Client, LocalCluster, Worker, get_worker

import rollmill
from helpers import COMMAND, cli, counts, prepare, saved_trials, started, wait_until, write
from rollmill import ConfigError, RunError
from rollmill._api import operations
from rollmill.config.plans import read_plan
from rollmill.runs.cluster import Cluster
from rollmill.runs.engine import Control
from rollmill.runs.tasks import Task

WORKER = [sys.executable, "-m", "distributed.cli.dask_worker", "--nthreads=1", "--no-nanny"]
SCHEDULER = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--port=0"]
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


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_lost_scheduler_ends_the_run_with_one_message_and_its_work_saved(here, ending):
    quiet = {"stdout": DEVNULL, "stderr": DEVNULL}
    with started([*SCHEDULER, *LOOPBACK, "--scheduler-file=at.json"], **quiet) as scheduler:
        wait_until(lambda: Path("at.json").exists() and Path("at.json").read_text().endswith("}"))
        address = json.loads(Path("at.json").read_text())["address"]
        run = [
            *COMMAND,
            "run",
            "thumbs",
            "--trials=1e15",
            "--scheduler",
            address,
            "--out=out",
            "-q",
        ]
        with started([*WORKER, *LOOPBACK, address], **quiet), started(run) as process:
            before = wait_until(lambda: saved_trials("out"))
            scheduler.send_signal(ending)
            lines = process.communicate()[1].splitlines()
    assert process.returncode == 3
    errors = [line for line in lines if not line.startswith("warning: ")]
    assert len(errors) == 1, "\n".join(errors)
    assert errors[0].startswith(f"error: lost the scheduler at {address}")
    assert saved_trials("out") >= before


def test_dask_logs_nothing_when_the_connection_breaks_in_the_middle_of_a_send(cluster, monkeypatch):
    """The client meets the break before rollmill hears of it. A user's own client still logs."""
    address, logged = cluster[0].scheduler_address, BufferingHandler(capacity=1000)
    monkeypatch.setattr(logging.getLogger("distributed.batched"), "handlers", [logged])

    def tracebacks_from_breaking(client):
        sender = client.scheduler_comm

        async def send_and_break():
            sender.send({"op": "heartbeat-client"})
            sender.comm.abort()
            await sender.stopped.wait()

        logged.flush()
        client.sync(send_and_break, callback_timeout=60)
        return sum("Client->Scheduler" in record.getMessage() for record in logged.buffer)

    with (
        closing(Cluster(address)) as ours,
        Client(address, set_as_default=False) as theirs,
    ):
        assert tracebacks_from_breaking(ours._client) == 0
        assert tracebacks_from_breaking(theirs) == 1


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


def test_a_time_limit_holds_with_no_workers(here, cluster):
    with pytest.raises(RunError, match="time is up, and the cluster had no worker"):
        rollmill.run("thumbs", time="0.2s", scheduler=cluster[0].scheduler_address, out="out")
    assert rollmill.run("thumbs", trials=10, out="out").ok


def test_an_own_game_needs_no_file_on_the_workers(here, cluster):
    local, add_worker = cluster
    add_worker()
    write("rules.py", "TARGET = 4")
    game = "from rules import TARGET\ndef play(chance): return chance.die() >= TARGET"
    plan = read_plan(write("mine.py", game), {"trials": 1e5})
    plain = counts(rollmill.run("mine.py", trials=1e5))
    for file in "mine.py", "rules.py":
        Path(file).unlink()
    place = operations.Placement(here / "out", 1, None, local.scheduler_address)
    assert not operations.play(plan, place, Control()).failures
    assert counts(rollmill.load("out")) == plain


@pytest.mark.parametrize(("kills", "recovers"), [(5, True), (1000, False)])
def test_a_task_that_dask_gives_up_on_is_sent_again_unless_it_is_hopeless(
    cluster, monkeypatch, kills, recovers
):
    """Its workers live in this process, and the scheduler drops each while it has the task."""
    local, release, lost = cluster[0], threading.Event(), []
    local.scheduler.allowed_failures = 1
    play = Task.play

    def preempted(task, setup):
        if len(lost) < kills:
            lost.append(get_worker().address)
            local.sync(replace_worker, lost[-1])
            release.wait(60)
        return play(task, setup)

    async def replace_worker(address=None):
        if address:
            await local.scheduler.remove_worker(address, stimulus_id="preempted", close=False)
        options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
        workers.append(await Worker(local.scheduler_address, nthreads=1, **options))

    workers, plain = [], counts(rollmill.run("thumbs", trials=1000))
    monkeypatch.setattr(Task, "play", preempted)
    local.sync(replace_worker)
    try:
        with nullcontext() if recovers else pytest.raises(RunError, match=r"every worker.*died"):
            remote = rollmill.run("thumbs", trials=1000, scheduler=local.scheduler_address)
            assert counts(remote) == plain
    finally:
        release.set()
        for worker in workers:
            local.sync(worker.close)
    assert len(lost) == (5 if recovers else 6)
