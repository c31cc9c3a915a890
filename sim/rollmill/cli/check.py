"""`rollmill check`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from rollmill.cli import console, options, output
from rollmill.cli.options import flag


def check(
    target: options.Target,
    data: Annotated[
        str, typer.Argument(help="Real outcomes: CSV, Parquet or a plain list of numbers.")
    ],
    settings: options.Settings = None,
    column: Annotated[
        list[str] | None,
        flag("NAME=METRIC", "The metric that a column holds. May be repeated."),
    ] = None,
    counts: Annotated[str | None, flag("NAME", "A column of frequencies.")] = None,
    alpha: Annotated[str | None, flag("RATE", "False alarms in the whole check [1%].")] = None,
    seed: Annotated[str | None, flag("N", "Decides the simulated fair logs [0].")] = None,
    trials: Annotated[str | None, flag("N", "Trials that stand in for an exact answer.")] = None,
    solve: options.Solve = None,
    as_json: options.Json = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if it does not fit.")] = False,
) -> None:
    """Test a log of real rolls or draws against a game."""
    from rollmill._api.check import check_outcomes
    from rollmill.checking.verdicts import FITS, checks_table
    from rollmill.report.checks import check_lines

    flags = {"alpha": alpha, "seed": seed, "trials": trials, "solve": solve}
    table = options.read_pairs("--set", settings, "rolls=4")
    with redirect_stdout(sys.stderr):
        checks = check_outcomes(target, data, column, counts, flags, table)
    if as_json:
        output.print_json(checks_table(checks).rows())
    else:
        console.say(check_lines(checks))
    if strict and any(each.verdict != FITS for each in checks):
        raise typer.Exit(1)
