"""`rollmill report`."""

from pathlib import Path
from typing import Annotated

import typer

from rollmill._errors import ConfigError
from rollmill.cli import console, options, output


def report(
    folder: options.Folder,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each figure as SVG and PNG.")
    ] = None,
) -> None:
    """Write DIR/report.html, with verdicts and figures."""
    from rollmill._api import operations
    from rollmill.report.page import write_report
    from rollmill.report.sections import group_rows

    if figures and figures.is_file():
        raise ConfigError(f"--figures: {figures} is a file; name a folder")
    outcome = operations.read(folder)
    path = folder / "report.html"
    write_report(path, outcome.findings, group_rows(outcome.findings, outcome.tables), figures)
    console.say([str(path)])
    output.conclude(outcome, strict=False)
