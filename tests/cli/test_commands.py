import json
import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from rich.cells import cell_len

import rollmill
from helpers import COMMAND, cli, cli_rows, started, write
from rollmill.cli import progress
from rollmill.runs.engine import Progress

KEYS = ["experiment", "cell", "game", "params"]
FIGURES = [
    "count",
    "estimate",
    "ci_low",
    "ci_high",
    "exact",
    "exact_fraction",
    "p_value",
    "verdict",
    "counted",
    "value",
    "exact_low",
    "exact_high",
]


def test_the_default_run_is_the_tour(here):
    done = cli("run", "--trials", "1M")
    printed, notes = done.stdout, done.stderr[done.stderr.index("Saved in") :]
    assert len((printed + notes).splitlines()) <= 57
    for command in notes.partition("What to try next:\n")[2].splitlines()[:2]:
        cli(*shlex.split(command)[1:], *["--trials=1e4"] * (" run " in command))
    assert max(map(cell_len, printed.splitlines())) <= 80
    assert "1 in 649,740" in printed
    folder = here / "results/tour-0"
    results = pd.read_parquet(folder / "results.parquet")
    assert list(results) == [*KEYS, "metric", "outcome", "method", "trials", *FIGURES]
    assert (results.game.nunique(), str(results["count"].dtype)) == (5, "Int64")
    assert str(pq.read_schema(folder / "summary.parquet").field("exact_mean").type) == "double"
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["seeds"]) == (3, [0])
    assert manifest["versions"]["rollmill"] == rollmill.__version__
    assert cli("compare", folder).stdout == printed


def test_workers_do_not_change_the_counts(here):
    one, three = (
        cli_rows("run", "poker", "--trials=5e7", f"--workers={n}", f"--out={n}") for n in (1, 3)
    )
    assert one == three


def test_a_billion_and_seven_trials_are_played_exactly(here):
    rows = cli_rows("run", "yahtzee-turn", "--TRIALS", "1,000,000,007")
    assert sum(row["count"] for row in rows if row["metric"] == "matches") == 1_000_000_007


LOADED_DIE = """
import numpy as np
from rollmill.cli import main
from rollmill.games.yahtzee_turn import YahtzeeTurn

def count(setup, stream, trials):
    six = (1 + {load}) / 6
    sixes = int(np.random.default_rng(stream[:4]).binomial(trials, six))
    return [trials - sixes, sixes, sixes, trials - sixes]

YahtzeeTurn.count = count
main()
"""


@pytest.mark.parametrize(("load", "verdict", "code"), [(0, "agrees", 0), (0.001, "disagrees", 1)])
def test_a_die_loaded_by_a_thousandth_is_caught(here, load, verdict, code):
    flags = ["--set=dice=1", "--set=rolls=1", "--set=face=6", "--trials=1e9", "--json"]
    command = [sys.executable, "-c", LOADED_DIE.format(load=load), "run", "yahtzee-turn", *flags]
    done = subprocess.run(command, capture_output=True, check=False)
    assert ({row["verdict"] for row in json.loads(done.stdout)}, done.returncode) == (
        {verdict},
        code,
    )
    cli("compare", "results/yahtzee-turn-0", code=code)


def test_exact_prints_fractions_and_writes_nothing(here):
    printed = cli("exact", "poker", "--set", "deck=short").stdout
    assert printed.splitlines()[-2].split() == [
        "royal-flush",
        "0.00106103%",
        "1",
        "in",
        "94,248",
        "1/94248",
        *("4", "of", "376,992"),
    ]
    assert list(cli_rows("exact", "poker")[0]) == [
        *KEYS,
        "metric",
        "outcome",
        "exact",
        "exact_fraction",
        "value",
        "exact_low",
        "exact_high",
    ]
    assert cli_rows("exact", "thumbs", "--table", "Summary")[0]["exact_mean"] == 2
    assert not list(here.iterdir())


def test_a_refuted_claim_fails_only_with_strict(here):
    assert "the claim is 29.3% too low" in " ".join(cli("exact", "yubisuma-claims").stdout.split())
    cli("exact", "yubisuma-claims", "--strict", code=1)
    cli("run", "yubisuma-claims", "--strict", "--trials=100", code=1)
    cli("exact", "card-claims", "--strict")


def test_a_strategy_that_prints_does_not_spoil_the_json(here):
    write("mine.py", "print('hello')\ndef call(view):\n    print(view)\n    return 2")
    assert len(cli_rows("run", "thumbs", "--set", "strategy=mine.py:call", "--trials=9")) == 7


def test_a_dry_run_lists_what_is_saved_and_writes_nothing(here):
    rollmill.run("poker", trials=1e6, out="results/poker-0")
    (row,) = cli_rows("run", "poker", "--trials=1e9", "--dry_run")
    assert (row["saved"], row["to_play"], row["seconds"] > 0) == (10**6, 999 * 10**6, True)
    assert "22 cells" in cli("run", "overnight", "--dry-run").stdout
    assert [folder.name for folder in Path("results").iterdir()] == ["poker-0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run pokr", 'Did you mean "poker"'),
        ("run absent.toml", "no such file"),
        ("run poker --set card=7", 'Did you mean "cards"'),
        ("run poker --set cards", "expected KEY=VALUE"),
        ("run cards --set draw=53", "cannot draw 53"),
        ("run poker --trials 1.5", "whole number"),
        ("run poker --workers 0", "workers: must be from 1"),
        ("run poker --table rows", "unknown table"),
        ("run poker --out /dev/null/out", "Not a directory"),
        ("compare absent", "no such folder"),
        ("list pokr", 'Did you mean "poker"'),
        ("bench pokr", "unknown benchmark"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(here, arguments, message):
    failed = cli(*arguments.split(), code=2)
    assert (failed.stdout, len(failed.stderr.splitlines())) == ("", 1)
    assert message in failed.stderr
    assert not list(here.iterdir())


def test_list_and_version():
    overview = cli("list").stdout
    assert all(name in overview for name in ("thumbs-match", "abandon", "overnight"))
    assert max(map(len, overview.splitlines())) <= 80
    assert "Cards dealt, 5 to 7 [5]" in cli("list", "Poker").stdout
    assert "[[experiment]]" in cli("list", "tour").stdout
    assert cli("--version").stdout == f"rollmill {rollmill.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["run", "poker", "--trials=9"], {"pandas", "matplotlib"}),
    ],
)
def test_a_command_imports_only_what_it_needs(here, arguments, unwanted):
    imports = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_a_terminal_gets_a_live_display(here):
    reader, terminal = pty.openpty()
    command = [*COMMAND, "run", "thumbs", "--time=1h", "--workers=1"]
    with started(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while b"min left" not in shown:
                shown += os.read(reader, 4096)
        # The terminal goes away under the run, which must still save when told to stop.
        os.close(reader)
        process.terminate()
        assert process.wait() == 143
    assert b"/s" in shown
    assert b"\r" in shown
    assert Path("results/thumbs-0/results.parquet").exists()


def test_a_log_gets_ever_rarer_plain_lines(capsys):
    with progress.progress_display() as show:
        for second in range(1, 60):
            show(Progress(second * 2 * 10**9, second, 0, 1, 600 - second, 2e9))
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[0]) == (4, "5.0 s: 10 G trials, 2 G/s, 9.9 min left")
