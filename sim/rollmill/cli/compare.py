"""`rollmill compare`."""

from rollmill.cli import options, output


def compare(
    folder: options.Folder,
    as_json: options.Json = False,
    strict: options.Strict = False,
    table: options.TableName = "results",
) -> None:
    """Print stored results again, also while a run is going."""
    from rollmill._api import operations

    table = options.table_name(table)
    outcome = operations.read(folder)
    output.print_outcome(outcome, table, as_json)
    output.conclude(outcome, strict)
