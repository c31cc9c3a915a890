"""`rollmill exact`."""

import sys
from contextlib import redirect_stdout

from rollmill.cli import options, output


def exact(
    target: options.Target,
    settings: options.Settings = None,
    as_json: options.Json = False,
    strict: options.Strict = False,
    table: options.TableName = "results",
) -> None:
    """Print exact answers and judge claims, without simulating."""
    from rollmill._api import operations

    table = options.table_name(table)
    with redirect_stdout(sys.stderr):
        outcome = operations.work_out(options.plan_from(target, {}, settings))
    output.print_outcome(outcome, table, as_json, simulated=False)
    output.conclude(outcome, strict)
