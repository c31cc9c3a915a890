"""`check`: its false alarms on fair logs, and its time and memory on long ones."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import rollmill

SEEDS, ALPHA = 100, 0.05


def false_alarms(notation: str, size: int) -> float:
    exact = rollmill.exact(notation)
    alarms = 0
    for seed in range(SEEDS):
        counts = np.random.default_rng([seed, size]).multinomial(size, exact.exact)
        log = dict(zip(exact.outcome, counts, strict=True))
        alarms += rollmill.check(notation, log, alpha=ALPHA, seed=seed).verdict[0] != "fits"
    return alarms / SEEDS


def cost_of_checking(file: Path) -> str:
    command = [sys.executable, "-m", "rollmill", "check", "d20", str(file)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(
        os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
    )
    if status:
        sys.exit(f"checking {file.name} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} CPU seconds, {usage.ru_maxrss / 1024:.0f} MB"


def write_logs(folder: Path, rows: int) -> None:
    rolls = np.random.default_rng(0).integers(1, 21, rows)
    frame = pd.DataFrame({"n": np.arange(rows), "result": rolls})
    frame.to_csv(folder / f"{rows}.csv", index=False)
    frame.to_parquet(folder / f"{rows}.parquet")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for rows in 10**5, 10**7:
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_logs, Path(name), rows).result()
            for kind in "csv", "parquet":
                print(
                    f"{rows:>10,} rows of {kind}: {cost_of_checking(Path(name, f'{rows}.{kind}'))}"
                )
    print(f"False alarms in {SEEDS} fair logs, at a stated rate of {ALPHA:.0%}:")
    for size in 30, 300, 30_000:
        print(f"  {size:>6,} rolls of 3d6: {false_alarms('3d6', size):.0%}")


if __name__ == "__main__":
    main()
