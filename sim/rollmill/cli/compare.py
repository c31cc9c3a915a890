"""`rollmill compare`."""

from rollmill.cli import options, output


def compare(
    folder: options.Folder,
    ask: options.Ask = None,
    baseline: options.Baseline = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    as_json: options.Json = False,
    strict: options.Strict = False,
    table: options.TableName = "results",
) -> None:
    """Print stored results again, also while a run is going."""
    from rollmill._api import operations

    table = options.table_name(table)
    results = operations.read(folder, options.questions(ask, baseline, maximize, minimize))
    output.print_results(results, table, as_json)
    output.conclude(results, strict)
