"""The cost of records, in this tree and at an earlier commit, from the call to the finished file.

Each run has a process of its own, which runs this file with its tree's package on its path.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq

import rollmill

ROOT = Path(__file__).resolve().parents[1]
# Enough that loading a strategy and writing the tables are a small part.
ROWS = {"yahtzee-turn": 4_000_000, "poker": 8_000_000, "yahtzee-game": 1_000_000}
ROWS["craps"] = 1_000_000


def measure(game: str, rows: int, workers: int, folder: str) -> None:
    """Print what counting and recording took, once a small run has loaded the kernels."""
    rollmill.run(game, trials=10, records=10, out=Path(folder, "first"), workers=workers)
    cpu, wall = time.process_time(), time.perf_counter()
    rollmill.run(game, trials=rows, records=rows, out=Path(folder, "timed"), workers=workers)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    # Linux only. The peak that getrusage gives includes the parent's.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps([cpu, wall, int(peak) * 1024 / 1e6]))


def run(tree: Path, cache: Path | None, *arguments: object) -> list[float]:
    environment = {**os.environ, "PYTHONPATH": str(tree / "sim")}
    if cache:
        environment["ROLLMILL_CACHE_DIR"] = str(cache)
    command = [sys.executable, __file__, "--measure", json.dumps(arguments)]
    figures: list[float] = json.loads(subprocess.check_output(command, env=environment))
    return figures


def has_the_same_rows(old: Path, new: Path) -> bool:
    """Compare the first rows in the older file's columns, and their types."""
    before, after = pq.ParquetFile(old), pq.ParquetFile(new)
    first = (
        next(file.iter_batches(50_000, columns=before.schema_arrow.names))
        for file in (before, after)
    )
    return bool(next(first).equals(next(first)))


def compare(tree: Path, cache: Path | None, game: str, options: argparse.Namespace) -> None:
    rows, pairs = int(ROWS[game] * options.scale), []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
            before = run(tree, cache, game, rows, options.workers, old)
            pairs.append((before, run(ROOT, None, game, rows, options.workers, new)))
            files = [next(Path(each).glob("timed/records/*")) for each in (old, new)]
            same, sizes = has_the_same_rows(*files), [file.stat().st_size for file in files]
    then, now = (median(each[0] for each in side) / rows * 1e9 for side in zip(*pairs, strict=True))
    cpu, wall = (median(before[at] / after[at] for before, after in pairs) for at in (0, 1))
    peak = max(after[2] for _, after in pairs)
    # Own games have had a new random stream since 7becb22.
    verdict = "same" if same else "other trials" if game == "craps" else "DIFFERENT"
    print(
        f"{game:14}{rows:12,}{then:9,.0f}{now:8,.0f}{cpu:9.1f}x{wall:7.1f}x{peak:9,.0f}"
        f"{sizes[0] / rows:8.1f}{sizes[1] / rows:7.1f}  {verdict}",
        flush=True,
    )


def main() -> None:
    # Not at the top, since this file is also run with the earlier commit's package.
    from rollmill.bench.revisions import unpack

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--commit", default="7becb22")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    options = parser.parse_args()
    print(f"{'':26}{'CPU ns a row':>17}{'speed-up':>18}{'peak':>9}{'bytes a row':>15}")
    print(
        f"{'game':14}{'rows':>12}     then     now  per core    wall       MB    then    now  rows"
    )
    with tempfile.TemporaryDirectory() as folder:
        unpack(options.commit, ROOT, Path(folder))
        for game in options.games or ROWS:
            compare(Path(folder), Path(folder, "cache"), game, options)


if __name__ == "__main__":
    measure(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main()
