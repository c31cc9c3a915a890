"""`rollmill advise`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from rollmill.cli import console, options, output


def advise(
    target: options.Target,
    settings: options.Settings = None,
    at: Annotated[
        list[str] | None,
        options.flag("KEY=VALUE", "Only positions where chance.decide sees this. May be repeated."),
    ] = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    solve: options.Solve = None,
    solve_memory: options.SolveMemory = None,
    as_json: options.Json = False,
) -> None:
    """Rank the legal moves in a position, or give the best strategy for a goal."""
    from rollmill._api import advice
    from rollmill.report.rankings import ranking_lines
    from rollmill.report.sheet_wording import sheet_lines

    position = options.read_pairs("--at", at, "score=40")
    flags = {"maximize": maximize, "minimize": minimize} | options.solving(solve, solve_memory)
    with redirect_stdout(sys.stderr):
        plan = options.plan_from(target, flags, settings, to_play=False)
        sheets = advice.strategy_sheets(plan, position)
        rankings = [] if sheets else list(advice.rank_moves(plan))
    if as_json and sheets:
        batches = advice.sheets_table(sheets).to_batches(2**14)
        output.print_json(row for batch in batches for row in batch.to_pylist())
    elif as_json:
        output.print_json(advice.advice_table(rankings).rows())
    else:
        parts = [*(sheet_lines(*each) for each in sheets), *map(ranking_lines, rankings)]
        console.say([line for lines in parts for line in ("", *lines)][1:])
