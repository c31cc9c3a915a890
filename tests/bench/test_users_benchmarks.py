"""Only slowdowns of a hundredfold are real here, so no test depends on a fine timing."""

import subprocess

import pandas as pd
import pytest

from helpers import cli, cli_rows, write
from rollmill import ConfigError
from rollmill.bench.history import find_steps
from rollmill.bench.timing import find_benchmarks

QUICK = ["bench", "--time=0.01s", "--workers=1"]
GAME = "def play(chance, n=3):\n    return sum(chance.die() for _ in range(n)) % 2\n"
# No compiler takes `eval`.
PLAIN = GAME.replace("% 2", "% eval('2')")


def commit(message):
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    for step in ["init"], ["add", "game.py"], ["commit", "-m", message]:
        subprocess.run(["git", *identity, *step], check=True, capture_output=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()


def test_games_and_configs_are_known_by_names_without_folders(here):
    write("game.py", GAME)
    write("night.toml", '[[experiment]]\nname = "odd"\ngame = "game.py"\nsweep = { n = [1, 2] }\n')
    found = find_benchmarks([str(here / "game.py"), "night.toml", "poker-5"])
    assert list(found) == ["poker-5", "game.py", "night.toml odd n = 1", "night.toml odd n = 2"]
    assert list(find_benchmarks(["poker"], {"cards": 6})) == ["poker cards = 6"]
    with pytest.raises(ConfigError, match="no such file"):
        find_benchmarks(["nigt.toml"])
    with pytest.raises(ConfigError, match="unknown benchmark"):
        find_benchmarks(["pokr"])


def test_an_edit_that_leaves_compiled_code_is_caught_every_way(here):
    write("game.py", GAME)
    commit("Compiled")
    (row,) = cli_rows(*QUICK, "game.py", "--save=base.parquet", "--history=history.parquet")
    assert (row["compiled"], row["check"]) == (True, "agrees")
    assert row["compile_seconds"] > 0 < row["solve_seconds"]
    write("game.py", PLAIN)
    slow = commit("Plain")
    done = cli(*QUICK, "game.py", "--against=base.parquet", "--history=history.parquet", code=1)
    said = " ".join(done.stdout.split())
    assert "game.py has fallen out of compiled code" in said
    assert f"times as slow at commit {slow[:12]}" in said
    assert list(pd.read_parquet("history.parquet").compiled) == [True, False]
    (row,) = cli_rows(*QUICK, here / "game.py", "--against-commit=HEAD~1", code=1)
    assert (row["verdict"], row["baseline_compiled"]) == ("slower", True)


def test_a_gate_with_nothing_to_compare_does_not_pass(here):
    write("game.py", GAME)
    commit("Only one game")
    write("new.py", GAME)
    assert "no verdict is possible" in cli(*QUICK, "new.py", "--against-commit=HEAD", code=3).stderr
    assert "no commit nowhere" in cli(*QUICK, "new.py", "--against-commit=nowhere", code=2).stderr


def test_another_file_is_never_taken_for_a_history(here):
    pd.DataFrame({"rolls": [1]}).to_parquet("mine.parquet")
    assert "name a new file" in cli(*QUICK, "--history=mine.parquet", code=2).stderr
    assert list(pd.read_parquet("mine.parquet")) == ["rolls"]


@pytest.mark.parametrize(
    ("scores", "steps"),
    [
        ([100, 101, 99, 70, 71, 69], [3]),
        ([100, 60, 100, 101], []),
        ([100, 100, 70], [2]),
        ([100, 70, 70, 140, 141], [1, 3]),
        ([100, 100, 100, 100, 95, 90, 84, 80], [6]),
    ],
)
def test_a_step_is_named_where_it_appeared_and_a_blip_is_not(scores, steps):
    runs = [
        {"benchmark": "b", "cpu": "c", "commit": at, "calibration_seconds": 1}
        | {"score": score, "score_low": score - 0.5, "score_high": score + 0.5}
        for at, score in enumerate(scores)
    ]
    assert [step.row["commit"] for step in find_steps(runs, 0.15)] == steps
