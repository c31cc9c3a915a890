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
    ask: options.Ask = None,
    baseline: options.Baseline = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
) -> None:
    """Write DIR/report.html, with answers, verdicts and figures."""
    from rollmill._api import operations
    from rollmill.report.page import write_report

    if figures and figures.is_file():
        raise ConfigError(f"--figures: {figures} is a file; name a folder")
    flags = options.questions(ask, baseline, maximize, minimize)
    results = operations.read(folder, flags)
    path = folder / "report.html"
    write_report(path, results, figures)
    console.say([str(path)])
    output.conclude(results, strict=False)
