"""`rollmill bench`."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from rollmill._errors import ConfigError, RunError, located
from rollmill.cli import console, options, output


def bench(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Your games or configs, or parts of the bundled benchmarks' names."),
    ] = None,
    save: Annotated[Path | None, options.flag("FILE", "Write the results as Parquet.")] = None,
    against: Annotated[Path | None, options.flag("FILE", "Compare; exit 1 if slower.")] = None,
    against_commit: Annotated[
        str | None, options.flag("COMMIT", "Time a git commit in turn; exit 1 if slower than it.")
    ] = None,
    history: Annotated[Path | None, options.flag("FILE", "Add this run; show the trend.")] = None,
    settings: options.Settings = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 3 if any is inconclusive.")
    ] = False,
    threshold: Annotated[str, options.flag("SHARE", "Extra time that is slower [15%].")] = "15%",
    time_each: Annotated[
        str, typer.Option("--time", metavar="TIME", help="Sampling time for each benchmark.")
    ] = "1s",
    workers: Annotated[str | None, options.flag("N", "Threads to measure scaling with.")] = None,
    as_json: options.Json = False,
) -> None:
    """Time games, check their counts, and catch slowdowns."""
    from rollmill.bench import suite, wording
    from rollmill.bench.baseline import INCONCLUSIVE, Baseline
    from rollmill.bench.history import add_to_history, read_history
    from rollmill.parsing.figures import read_share
    from rollmill.parsing.numbers import read_seconds
    from rollmill.runs.threads import read_workers

    with located("--threshold"):
        margin, percent = read_share(threshold)
        if margin > (100 if percent else 1):
            raise ConfigError('expected a share such as "20%" or 0.2')
    with located("--time"):
        seconds = read_seconds(time_each)
    with located("--workers"):
        threads = read_workers(workers)
    if save and save.is_dir():
        raise ConfigError(f"--save: {save} is a folder; name a file")
    if against and against_commit:
        raise ConfigError("give --against or --against-commit, not both")
    if history:
        if save and save.resolve() == history.resolve():
            raise ConfigError("--save would replace the history; give each a file of its own")
        read_history(history)
    earlier = Baseline.read(against) if against else against_commit
    changes, is_kept = options.read_pairs("--set", settings, "rolls=4"), bool(save or history)
    with redirect_stdout(sys.stderr):
        table = suite.run_suite(
            names or (), seconds, threads, earlier, float(margin), is_kept, changes
        )
    if as_json:
        output.print_json(table.rows())
    show = _as_notes if as_json else console.say
    show(wording.remark_lines(table) if as_json else wording.suite_lines(table))
    if save:
        suite.save_suite(table, save)
    if history:
        show(wording.history_lines(table, add_to_history(history, table), float(margin)))
    if suite.has_failed(table):
        raise typer.Exit(1)
    if reason := suite.why_unjudged(table):
        raise RunError(f"no verdict is possible: {reason}")
    if strict and INCONCLUSIVE in table.columns["verdict"]:
        raise RunError("some benchmarks could not be judged; a longer --time may settle them")


def _as_notes(lines: Iterable[str]) -> None:
    for line in lines:
        console.note(line)
