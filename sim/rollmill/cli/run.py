"""`rollmill run`."""

import logging
import shlex
import sys
import time
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rollmill.cli import console, options, output, signals

_WHAT_TO_TRY = """
What to try next:
  rollmill exact 4d6kh3 --ask "result >= 16"
  rollmill run thumbs --set players=2..6 --maximize "total == 4"
  rollmill report {out}
  rollmill list"""


def run(
    target: options.Target = "tour",
    settings: options.Settings = None,
    out: Annotated[
        Path | None, options.flag("DIR", "Results folder [results/TARGET-SEED].")
    ] = None,
    seed: Annotated[str | None, options.flag("N", "Decides all the dice [0].")] = None,
    trials: Annotated[str | None, options.flag("N", "Total for each cell, such as 1e9.")] = None,
    precision: Annotated[str | None, options.flag("WIDTH", "Stop at this 95% half-width.")] = None,
    time_limit: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="Stop after, say, 90s or 8h.")
    ] = None,
    workers: Annotated[str | None, options.flag("N", "Threads [the cores available].")] = None,
    shard: Annotated[
        str | None, options.flag("I/N", "Play only part I of N, to merge later.")
    ] = None,
    scheduler: Annotated[str | None, options.flag("ADDRESS", "Play on this Dask cluster.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List cells, saved work and the time needed.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    ask: options.Ask = None,
    baseline: options.Baseline = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    solve: options.Solve = None,
    solve_memory: options.SolveMemory = None,
    as_json: options.Json = False,
    strict: options.Strict = False,
    table: options.TableName = "results",
) -> None:
    """Simulate, and print each figure beside its exact value."""
    started = time.monotonic()
    from rollmill._api import operations
    from rollmill.cli.progress import progress_display
    from rollmill.runs.default_folder import default_folder
    from rollmill.runs.engine import Control

    if quiet:
        logging.getLogger("rollmill").setLevel(logging.WARNING)
    table = options.table_name(table)
    place = operations.Placement.read(out, workers, shard, scheduler)
    default_home = None if out else operations.fixed(Path("results"))
    flags = {"seed": seed, "trials": trials, "precision": precision, "time": time_limit}
    flags |= options.solving(solve, solve_memory)
    flags |= options.questions(ask, baseline, maximize, minimize)
    plan = options.plan_from(target, flags, settings, started=None if dry_run else started)
    if default_home:
        folder = default_folder(plan, place.shard, default_home)
        place, out = replace(place, out=folder), Path("results", folder.name)
    if dry_run:
        from rollmill.cli.preview import print_preview

        print_preview(operations.preview(plan, place), plan.seconds, place.workers, as_json)
        return
    control = Control(started)

    def stop() -> bool:
        control.stop.set()
        return control.playing

    signals.stoppers.append(stop)
    display = nullcontext() if quiet else progress_display()
    with redirect_stdout(sys.stderr), display as control.show:
        results = operations.play(plan, place, control)
    if as_json or not signals.received:
        output.print_results(results, table, as_json)
    if signals.received:
        console.note(f"Stopped, and saved in {out}. The same command goes on from here.")
    elif not quiet:
        console.note(f"Saved in {out}")
        if target == "tour" and not as_json:
            console.note(_WHAT_TO_TRY.format(out=shlex.quote(str(out))))
    output.conclude(results, strict)
