"""Working out the exact answers of a plan's cells."""

import logging
import time

from rollmill._errors import ConfigError, RunError
from rollmill.config.model import Plan
from rollmill.parsing.names import quoted
from rollmill.runs.findings import Description, Finding, Findings

_log = logging.getLogger("rollmill")


def describe_cells(plan: Plan) -> tuple[dict[str, Description], dict[str, BaseException]]:
    """Return each cell's description, and the failure of any whose exact answer failed."""
    descriptions = {}
    failures: dict[str, BaseException] = {}
    cells = {entry.cell.id: entry.cell for entry in plan.entries}
    told = time.monotonic()
    for done, (name, cell) in enumerate(cells.items()):
        if time.monotonic() - told > 5:
            told = time.monotonic()
            _log.info("exact answers: %d of %d cells", done, len(cells))
        try:
            exact = {metric: list(chances) for metric, chances in cell.setup.exact().items()}
        except ConfigError:
            raise
        except Exception as error:
            exact, failures[name] = {}, error
        setup = cell.setup
        descriptions[name] = Description(
            name, cell.game, cell.version, setup.method, setup.metrics, exact
        )
    return descriptions, failures


def exact_findings(plan: Plan) -> Findings:
    """Return the plan's cells with no trials played."""
    descriptions, failures = describe_cells(plan)
    for message in failure_messages(plan, failures):
        raise RunError(message)
    cells = tuple(
        Finding(
            entry.experiment,
            descriptions[entry.cell.id],
            entry.cell.setup.params,
            entry.swept,
            entry.claims,
        )
        for entry in plan.entries
    )
    return Findings(cells, plan.alpha, warnings=plan.warnings)


def failure_messages(plan: Plan, failures: dict[str, BaseException]) -> list[str]:
    names = {entry.cell.id: entry.experiment for entry in plan.entries}
    return [
        f"experiment {quoted(names[cell])}, cell {cell}, failed: {type(error).__name__}: {error}"
        for cell, error in failures.items()
    ]
