"""How soon a sweep of own-game cells plays its first trial, and how soon it ends on a signal."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAME = """def play(chance, target=10):
    total = rolls = 0
    while total < target % 20 + 5:
        total += chance.die(6)
        rolls += 1
    return {"rolls": rolls, "over": total > target}
"""
CONFIG = '[[experiment]]\ngame = "climb.py"\ntrials = 1e12\nsweep = {{ target = "1..{cells}" }}\n'
# The command, but for a line on standard error when the first trials come in.
COMMAND = """
import sys
from rollmill.cli import main
from rollmill.runs.jobs import Job

add = Job.add

def add_first(*arguments):
    Job.add = add
    print("first trials", file=sys.stderr, flush=True)
    add(*arguments)

Job.add = add_first
main()
"""
PLAYING_SECONDS = 2


def measure(cells: int) -> tuple[float, float]:
    """Return both times, in seconds, for a run that starts with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "climb.py").write_text(GAME)
        Path(folder, "night.toml").write_text(CONFIG.format(cells=cells))
        began = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-c", COMMAND, "run", "night.toml"],
            cwd=folder,
            env=os.environ | {"ROLLMILL_CACHE_DIR": str(Path(folder, "cache"))},
            stderr=subprocess.PIPE,
            text=True,
        ) as run:
            if "first trials\n" not in (run.stderr or ()):
                raise SystemExit(f"the run of {cells} cells played nothing")
            first = time.perf_counter() - began
            time.sleep(PLAYING_SECONDS)
            run.terminate()
            signalled = time.perf_counter()
            said = run.communicate()[1]
        if run.returncode != 128 + signal.SIGTERM or not list(Path(folder).rglob("*.parquet")):
            raise SystemExit(f"the run of {cells} cells did not end well: {said}")
        return first, time.perf_counter() - signalled


def main() -> None:
    print("cells   to the first trial   from SIGTERM to exit, tables included")
    for cells in 5, 500, 5000:
        first, ending = measure(cells)
        print(f"{cells:5,}   {first:16.1f} s   {ending:18.1f} s", flush=True)


if __name__ == "__main__":
    main()
