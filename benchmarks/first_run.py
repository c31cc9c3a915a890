"""What a user with an empty cache waits for: the tour, and the first 20 seconds of a night.

Give the `sim` folder of another revision to time its tour in turn with this one's.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS, NIGHT_SECONDS = 3, 20
# The command, which ends by printing for how long at least one worker was playing.
COMMAND = """
import sys, time
from rollmill.cli import main, run
from rollmill.runs.tasks import Task

play, conclude, spans = Task.play, run.output.conclude, []

def timed(task, setup):
    began = time.perf_counter()
    played = play(task, setup)
    spans.append((began, time.perf_counter()) if task.stretches else (began, began))
    return played

def told(*arguments):
    seconds = reached = 0
    for began, ended in sorted(spans):
        seconds, reached = seconds + max(0, ended - max(began, reached)), max(reached, ended)
    print(seconds, sum(ended - began for began, ended in spans))
    conclude(*arguments)

Task.play, run.output.conclude = timed, told
main()
"""


def run_cold(arguments: list[str], source: str | None = None) -> tuple[float, str]:
    """Return the seconds that Python takes with these arguments, and its last line."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"ROLLMILL_CACHE_DIR": str(Path(folder, "cache"))}
        environment |= {"PYTHONPATH": str(Path(source).resolve())} if source else {}
        command, began = [sys.executable, *arguments], time.perf_counter()
        printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
        return time.perf_counter() - began, printed.splitlines()[-1]


def main() -> None:
    tour = ["-m", "rollmill", "run", "--quiet"]
    sources = sys.argv[1:]
    rounds = [[run_cold(tour, each)[0] for each in (None, *sources)] for _ in range(ROUNDS)]
    print(f"The tour takes {median(own for own, *_ in rounds):.1f} s.", flush=True)
    for at, source in enumerate(sources, 1):
        ratio = median(seconds[at] / seconds[0] for seconds in rounds)
        print(f"That is {ratio:.2f} times as fast as {source}.", flush=True)
    night = [
        "-c",
        COMMAND,
        "run",
        "overnight",
        "--quiet",
        "--workers=2",
        f"--time={NIGHT_SECONDS}s",
    ]
    seconds, line = run_cold(night)
    playing, worked = map(float, line.split())
    print(
        f"overnight --time {NIGHT_SECONDS}s takes {seconds:.1f} s. Trials are being played for "
        f"{playing / seconds:.0%} of that, and its two workers are busy {worked / 2 / seconds:.0%}."
    )


if __name__ == "__main__":
    main()
