"""`rollmill exact`."""

import sys
from contextlib import redirect_stdout

from rollmill.cli import options, output


def exact(
    target: options.Target,
    settings: options.Settings = None,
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
    """Print exact answers and judge claims, without simulating."""
    from rollmill._api import operations

    table = options.table_name(table)
    flags = options.questions(ask, baseline, maximize, minimize)
    flags |= options.solving(solve, solve_memory)
    with redirect_stdout(sys.stderr):
        results = operations.work_out(options.plan_from(target, flags, settings, to_play=False))
    output.print_results(results, table, as_json)
    output.conclude(results, strict)
