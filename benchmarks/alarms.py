"""How often `rollmill bench` cries wolf, and how often it catches a real slowdown.

Every run is a fresh process, in a copy of the package beside a game of a user's. In a slowed run
that game plays 29% more rounds, and the poker kernel ranks as many blocks twice as make poker-7
take 29% longer.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXTRA_TIME = 0.29
GAME, KERNEL = "walk.py", "sim/rollmill/games/poker/kernel.py"
WALK = """\
def play(chance):
    place = 0
    for _ in range({rounds}):
        place = (3 * place + chance.die()) % 7
    return place
"""
COUNTING = "        tally("
# A block is ranked again each time that the running total of `share` passes a whole number.
RANKING_AGAIN = """\
        for _ in range(int((left // BLOCK + 1) * {share}) - int(left // BLOCK * {share})):
            rank_hands(slots, tables, rows)
"""
# By each case: what is timed, the benchmark that is slowed, and whether a commit is the baseline.
CASES = {
    "own": ([GAME], GAME, False),
    "own-in-turn": ([GAME], GAME, True),
    "poker": (["poker-7"], "poker-7", False),
    "all": ([], "poker-7", False),
}


def git(tree: Path, *arguments: str) -> None:
    identity = "-c", "user.name=alarms", "-c", "user.email=alarms@localhost"
    subprocess.run(["git", *identity, *arguments], cwd=tree, check=True, capture_output=True)


@contextmanager
def slowed(tree: Path, share: float) -> Iterator[None]:
    """`share` is that of the poker blocks that are ranked twice."""
    before, after = (tree / KERNEL).read_text().split(COUNTING)
    (tree / KERNEL).write_text(before + RANKING_AGAIN.format(share=share) + COUNTING + after)
    (tree / GAME).write_text(WALK.format(rounds=round(200 * (1 + EXTRA_TIME))))
    yield
    git(tree, "checkout", ".")


def bench(tree: Path, *arguments: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "rollmill", "bench", "--workers=1", "--json", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(tree / "sim")}
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=tree, env=environment, check=False
    )
    return {row["benchmark"]: row for row in json.loads(done.stdout or sys.exit(done.stderr))}


def added_time(tree: Path, name: str, share: float) -> float:
    with slowed(tree, share):
        return float(1 / bench(tree, name, "--against-commit=HEAD", "--time=2s")[name]["ratio"] - 1)


def play_rounds(tree: Path, options: argparse.Namespace) -> None:
    names, name, in_turn = CASES[options.case]
    share = round(EXTRA_TIME / added_time(tree, name, 1), 2) if name != GAME else 0
    print(f"Slowed, {name} takes {added_time(tree, name, share):.0%} longer")
    flags = [*names, f"--time={options.time}"]
    against = "--against-commit=HEAD" if in_turn else "--against=baseline.parquet"
    alarms, caught, verdicts = 0, 0, Counter[str]()
    for done in range(max(options.unchanged, options.slowed)):
        if not in_turn and done % options.reuse == 0:
            bench(tree, *flags, "--save=baseline.parquet")
        print(f"Round {done + 1}:", end="")
        if done < options.unchanged:
            rows = bench(tree, *flags, against).values()
            verdicts.update(row["verdict"] for row in rows)
            alarms += any(row["verdict"] == "slower" for row in rows)
            print(" unchanged, at worst", shown(min(rows, key=lambda row: row["ratio"])), end=";")
        if done < options.slowed:
            with slowed(tree, share):
                row = bench(tree, *flags, against)[name]
            caught += row["verdict"] == "slower"
            print(" slowed,", shown(row), end="")
        print(flush=True)
    print(f"False alarms: {alarms} of {options.unchanged} runs; verdicts {dict(verdicts)}")
    print(f"Slowdowns caught: {caught} of {options.slowed}")


def shown(row: dict[str, Any]) -> str:
    return "{benchmark} {ratio:.2f} ({ratio_low:.2f}-{ratio_high:.2f}) {verdict}".format(**row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--unchanged", type=int, default=20, metavar="RUNS")
    parser.add_argument("--slowed", type=int, default=10, metavar="RUNS")
    parser.add_argument("--reuse", type=int, default=1, metavar="ROUNDS", help="for each baseline")
    parser.add_argument("--time", default="1s", help="as for rollmill bench")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        for part in "sim", "games", "strategies", "configs":
            shutil.copytree(ROOT / part, tree / part, ignore=shutil.ignore_patterns("__pycache__"))
        (tree / GAME).write_text(WALK.format(rounds=200))
        for step in ["init"], ["add", "."], ["commit", "--message=Unchanged"]:
            git(tree, *step)
        play_rounds(tree, options)


if __name__ == "__main__":
    main()
