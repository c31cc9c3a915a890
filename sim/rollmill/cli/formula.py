"""`rollmill formula`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from rollmill._errors import ConfigError
from rollmill.cli import console, options, output


def formula(
    target: options.Target,
    ask: options.Ask = None,
    variables: Annotated[
        list[str] | None,
        typer.Option(
            "--in", metavar="PARAMETER", help="What the formula is in. May be given twice."
        ),
    ] = None,
    let: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FORMULA", help='A letter to use, such as "p=1/sides".'),
    ] = None,
    settings: options.Settings = None,
    solve: Annotated[str | None, options.flag("TIME", "Time for each formula [30s].")] = None,
    as_json: options.Json = False,
) -> None:
    """Find the formula for an exact answer, and say whether it is proved."""
    from rollmill._api.formulas import formula_table, plan_searches
    from rollmill.report.formula_wording import formula_lines

    letters, table = _read_letters(let or []), options.read_pairs("--set", settings, "rolls=4")
    with redirect_stdout(sys.stderr):
        searches = plan_searches(target, ask, variables or [], solve, table)
    found = []
    for search in searches:
        with redirect_stdout(sys.stderr):
            found.append(search.run(letters))
        if as_json:
            for remark in found[-1].form.remarks if found[-1].form.text is None else ():
                console.note(f"note: {remark}")
        else:
            console.say([*[""] * bool(found[1:]), *formula_lines(found[-1])])
    if as_json:
        output.print_json(formula_table(found).rows())


def _read_letters(pairs: list[str]) -> dict[str, str]:
    letters: dict[str, str] = {}
    for pair in pairs:
        name, equals, text = map(str.strip, pair.partition("="))
        if not (name and equals and text):
            raise ConfigError(f'--let {pair}: expected NAME=FORMULA, such as --let "p=1/sides"')
        if letters.setdefault(name, text) != text:
            raise ConfigError(f"--let {name}: is given twice; keep one")
    return letters
