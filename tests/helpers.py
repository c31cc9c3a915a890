import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import rollmill
from rollmill.games import find_game
from rollmill.sampling.streams import open_stream

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "rollmill"]


def prepare(game, **parameters):
    found = find_game(game)
    return found.prepare(found.parameters.read(parameters), Path())


def stream(batch=0):
    return open_stream(7, "0123456789abcdef", batch)


def chances(game, metric, **parameters):
    """The exact chance of each possible outcome."""
    setup = prepare(game, **parameters)
    outcomes = next(each.outcomes for each in setup.metrics if each.name == metric)
    return {name: p for name, p in zip(outcomes, setup.exact()[metric], strict=True) if p}


def shares(counter):
    total = sum(counter.values())
    return {str(outcome): Fraction(count) / total for outcome, count in counter.items() if count}


def counts(run):
    rows = run.results.itertuples()
    return {(row.cell, row.metric, row.outcome): (row.trials, row.count) for row in rows}


def recorded(folder, game, trials=3000, **parameters):
    """The rows of a run's records, as plain dicts."""
    import pyarrow.parquet as pq

    rollmill.run(game, trials=trials, records=trials, out=folder, **parameters)
    (file,) = Path(folder).glob("records/*.parquet")
    return pq.read_table(file).to_pylist()


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")
    return str(path)


def cli(*arguments, code=0, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=300,
        **options,
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_rows(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


@contextmanager
def started(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(list(map(str, command)), **pipes | options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def saved_trials(folder):
    with suppress(rollmill.ConfigError):
        return int(min(rollmill.load(folder).results.trials, default=0))
    return 0


def snapshot(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
