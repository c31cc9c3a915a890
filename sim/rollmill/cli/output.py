"""Printing an outcome, and the exit code that it earns."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from rollmill.cli import console

if TYPE_CHECKING:
    from rollmill._api.operations import Outcome


def print_json(rows: Iterable[dict[str, Any]]) -> None:
    console.say(["[" + ",\n".join(json.dumps(row, allow_nan=False) for row in rows) + "]"])


def print_outcome(outcome: "Outcome", table: str, as_json: bool, simulated: bool = True) -> None:
    if as_json:
        print_json(outcome.tables.named(table).rows())
        return
    from rollmill.report.sections import group_rows
    from rollmill.report.terminal import result_lines

    console.say(result_lines(group_rows(outcome.findings, outcome.tables), table, simulated))


def conclude(outcome: "Outcome", strict: bool) -> None:
    outcome.raise_failures()
    if outcome.tables.disagrees or (strict and outcome.tables.refutes):
        raise typer.Exit(1)
