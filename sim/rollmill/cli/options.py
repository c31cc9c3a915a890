"""Arguments that several commands share."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rollmill._errors import ConfigError, located

if TYPE_CHECKING:
    from rollmill.config.model import Plan

Target = Annotated[
    str, typer.Argument(help="A config file, a game, your own game.py or a bundled config.")
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.", readable=False)]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a game's parameter, or sweep it: rolls=1..4. May be repeated.",
    ),
]
Ask = Annotated[
    list[str] | None,
    typer.Option(
        metavar="QUESTION", help='Such as "score >= 300" or "mean(score)". May be repeated.'
    ),
]
Baseline = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Give each answer's difference from this swept value."),
]
Maximize = Annotated[
    str | None, typer.Option(metavar="QUESTION", help="A chance or a mean to make the highest.")
]
Minimize = Annotated[
    str | None, typer.Option(metavar="QUESTION", help="A chance or a mean to make the lowest.")
]
Solve = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Time for each cell's exact answer, or off [10s]."),
]
SolveMemory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Memory for an exact answer [1GB].")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON array of rows.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 if a claim is refuted.")]
TableName = Annotated[
    str,
    typer.Option("--table", metavar="NAME", help="The rows: results, summary, claims or answers."),
]


def flag(metavar: str, text: str) -> Any:
    """Declare a flag whose value rollmill reads itself, as leniently as in a config."""
    return typer.Option(metavar=metavar, help=text, show_default=False, readable=False)


def plan_from(
    target: str,
    flags: Mapping[str, Any],
    settings: list[str] | None,
    to_play: bool = True,
    started: float | None = None,
) -> "Plan":
    from rollmill.config.plans import read_plan

    table = read_pairs("--set", settings, "rolls=4")
    # A strategy that prints must not spoil the JSON on standard output.
    with redirect_stdout(sys.stderr):
        return read_plan(target, flags, table, to_play, started)


def questions(
    ask: list[str] | None, baseline: list[str] | None, maximize: str | None, minimize: str | None
) -> dict[str, Any]:
    pairs = read_pairs("--baseline", baseline, "rolls=3") or None
    return {"ask": ask or None, "baseline": pairs, "maximize": maximize, "minimize": minimize}


def solving(solve: str | None, solve_memory: str | None) -> dict[str, Any]:
    return {"solve": solve, "solve-memory": solve_memory}


def read_pairs(flag: str, pairs: list[str] | None, example: str) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = map(str.strip, pair.partition("="))
        with located(f"{flag} {key}"):
            if not (key and equals and value):
                raise ConfigError(f"expected KEY=VALUE, such as {flag} {example}")
            if key in table:
                raise ConfigError("is given twice; keep one")
            table[key] = _toml_or_word(value)
    return table


def _toml_or_word(value: str) -> Any:
    from rollmill.config.files import parse_toml

    try:
        table = parse_toml(f"value = {value}")
    except ConfigError:
        if value[0] in "[{\"'“‘":
            raise
        return value
    # TOML would drop what follows a # without a word.
    whole = len(table) == 1 and ("#" not in value or value[0] in "[{\"'")
    return table["value"] if whole else value


def table_name(typed: str) -> str:
    from rollmill.analysis.results import TABLE_NAMES
    from rollmill.parsing.names import choose

    return choose("table", typed, TABLE_NAMES)
