"""Printing results, and the exit code that they earn."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from rollmill.cli import console

if TYPE_CHECKING:
    from rollmill.analysis.results import Results


def print_json(rows: Iterable[dict[str, Any]]) -> None:
    console.say(["[" + ",\n".join(json.dumps(row, allow_nan=False) for row in rows) + "]"])


def print_results(results: "Results", table: str, as_json: bool) -> None:
    from rollmill.report.question_remarks import missed_precisions
    from rollmill.report.remarks import notes_of
    from rollmill.report.terminal import result_lines

    if as_json:
        print_json(results.table(table).rows())
    if as_json or table in ("summary", "claims"):
        for note in notes_of(results.cells):
            console.note(f"note: {note}")
    if as_json:
        for missed in missed_precisions(results):
            console.note(missed)
        return

    # If no cell has trials or an exact answer, a warning or an error has said why.
    cells = results.cells
    has_answers = len(results.failures) < len(cells) and any(
        cell.shown.tally.trials or cell.solution.distributions for cell in cells
    )
    if has_answers or not results.simulated or any(cell.shown.tally.counted for cell in cells):
        console.say(result_lines(results, table))


def conclude(results: "Results", strict: bool) -> None:
    from rollmill._api.operations import raise_failures

    raise_failures(results)
    if results.disagrees or (strict and results.refutes):
        raise typer.Exit(1)
