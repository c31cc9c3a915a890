"""Results as plain text, 80 columns wide."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells, set_cell_size

from rollmill.analysis.claims import HOLDS
from rollmill.analysis.keys import shown
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.table import Row
from rollmill.report import wording
from rollmill.report.sections import CellRows, MetricRows, Section, count_verdicts

WIDTH = 80
_NAME_WIDTH = 16
# Past these, what agrees is summed up. The tables always hold everything.
_MOST_CELLS, _MOST_ROWS, _MOST_EXACT_ROWS, _MOST_METRICS, _MOST_CLAIMS = 40, 25, 250, 10, 200


def wrapped(text: str, indent: int = 0) -> Iterator[str]:
    for line in textwrap.wrap(wording.printable(text), WIDTH - indent, break_on_hyphens=False):
        yield from (" " * indent + part for part in chop_cells(line, WIDTH - indent))


def result_lines(sections: list[Section], table: str, simulated: bool) -> Iterator[str]:
    """Yield the part that `table` names. `results` brings the means and claims with it."""
    cells = [cell for section in sections for cell in section.cells]
    for cell in cells if table != "claims" else ():
        verdicts = cell.verdicts
        if (
            simulated
            and len(cells) > _MOST_CELLS
            and not verdicts[DISAGREES]
            and table == "results"
        ):
            trials = f"{cell.finding.tally.trials:,} trials"
            yield from wrapped(f"{cell.title}: {trials}, {count_verdicts(verdicts)}")
            continue
        yield from _heading(cell, simulated)
        for at, metric in enumerate(cell.metrics.values()):
            minor = len(cell.metrics) > _MOST_METRICS and at >= 3 and metric.summary is not None
            if table == "results" or metric.summary:
                yield from _metric_lines(metric, simulated, table == "summary" or minor)
        yield ""
    if table == "claims" and not any(cell.claims for cell in cells):
        yield "There are no claims."
    if table != "summary":
        yield from _claim_lines(cells)
    if simulated:
        verdicts = sum((section.verdicts for section in sections), Counter[str]())
        yield from wrapped(f"Checks against the exact answers: {count_verdicts(verdicts)}.")


def _heading(cell: CellRows, simulated: bool) -> Iterator[str]:
    finding = cell.finding
    trials = f": {finding.tally.trials:,} trials" if simulated else ""
    if simulated and finding.description.method != "plain":
        trials += f", weighted estimates by {finding.description.method}"
    yield from wrapped(cell.title + trials)
    given = (
        f"{key} = {shown(value)}" for key, value in finding.params.items() if value is not None
    )
    about = f"{finding.description.game}: {', '.join(given)}"
    yield from wrapped(textwrap.shorten(about, 3 * (WIDTH - 8), placeholder=" ..."), 2)


def _metric_lines(metric: MetricRows, simulated: bool, mean_only: bool) -> Iterator[str]:
    most = 0 if mean_only else _MOST_ROWS if simulated else _MOST_EXACT_ROWS
    rows = metric.outcomes
    if len(rows) > most:
        likeliest = sorted(rows, key=lambda row: -(row["exact"] or row.get("estimate") or 0))
        kept = set(map(id, likeliest[: most // 2]))
        rows = [row for row in rows if id(row) in kept or row.get("verdict") == DISAGREES]
    if simulated:
        yield from _line(metric.name, "simulated", "95%", "exact", "verdict")
        for row in rows:
            estimate, margin = wording.estimate_text(row)
            yield from _line(
                f" {row['outcome']}", estimate, margin, wording.exact_text(row), row["verdict"]
            )
    else:
        yield from wrapped(metric.name, 2)
        for row in rows:
            yield from _exact_lines(row)
    if not mean_only and (hidden := len(metric.outcomes) - len(rows)):
        yield f"   ... and {hidden:,} less likely outcomes; --json lists them all"
    if metric.summary:
        yield from _summary_lines(metric.summary, simulated)


def _line(name: str, estimate: str, margin: str, exact: str, verdict: str) -> Iterator[str]:
    figures = f"{estimate:>18} {margin:<9}{exact:>18}  {verdict}".rstrip()
    yield from _named(name, figures)


def _named(name: str, rest: str) -> Iterator[str]:
    """Put a name before the rest of its line, or on a line of its own if it is long."""
    name = wording.printable(name)
    if cell_len(name) > _NAME_WIDTH + len(rest) - len(rest.lstrip()) - 1:
        yield from wrapped(name.strip(), 2 + name.startswith(" "))
        name = ""
    width = max(_NAME_WIDTH, cell_len(name))
    yield from chop_cells(f"  {set_cell_size(name, width)}{rest[width - _NAME_WIDTH :]}", WIDTH)


def _exact_lines(row: Row) -> Iterator[str]:
    if row["exact"] is None:
        yield from _named(f" {row['outcome']}", "  no-exact: out of reach, but run can simulate it")
        return
    fraction = row["exact_fraction"] or ""
    odds = wording.one_in(row["exact"]) if row["exact"] else wording.exact_text(row)
    figures = f"{wording.percent(row['exact']):>14} {odds:>18}  "
    fits = 2 + _NAME_WIDTH + len(figures) + len(fraction) <= WIDTH
    yield from _named(f" {row['outcome']}", (figures + fraction if fits else figures).rstrip())
    if not fits:
        yield from wrapped(fraction if len(fraction) < 4 * WIDTH else "(fraction in --json)", 6)


def _summary_lines(row: Row, simulated: bool) -> Iterator[str]:
    mean, sd = wording.number(row["exact_mean"], 8), wording.number(row["exact_sd"], 8)
    if simulated:
        margin = f"±{wording.brief((row['ci_high'] - row['ci_low']) / 2)}" if row["trials"] else ""
        yield from _line(" mean", wording.number(row["mean"], 8), margin, mean, row["verdict"])
        yield from _line(" sd", wording.number(row["sd"], 8), "", sd, "")
    elif row["exact_mean"] is not None:
        yield f"   mean {mean}, sd {sd}"
    if row["price"]:
        yield from wrapped(wording.returns_text(row), 3)


def _claim_lines(cells: list[CellRows]) -> Iterator[str]:
    claims = [(cell, row) for cell in cells for row in cell.claims]
    if not claims:
        return
    doubted = [claim for claim in claims if claim[1]["verdict"] != HOLDS]
    holding = [claim for claim in claims if claim[1]["verdict"] == HOLDS]
    yield "Claims"
    # What does not hold comes last, where it stays on the screen.
    for cell, row in (*holding[:_MOST_CLAIMS], *doubted[:_MOST_CLAIMS]):
        claim = textwrap.shorten(row["claim"], 2 * WIDTH, placeholder=" ...")
        source = f" ({row['source']})" if row["source"] else ""
        first, *rest = wrapped(f"{cell.title}: {wording.claim_subject(row)} is {claim}{source}", 12)
        yield from (f"  {row['verdict']:<10}{first[12:]}", *rest)
        notable = row.get("simulation") == "rejects" or wording.is_beyond_sight(row, cell.finding)
        if row["verdict"] != HOLDS or notable:
            names = {"claimed": "claimed", "exact": "exact", "estimate": "simulated"}
            figures = ", ".join(
                f"{name} {wording.claim_figure(row, column)}"
                for column, name in names.items()
                if row.get(column) is not None
            )
            yield from wrapped(
                f"{figures}: {wording.claim_remarks(row, cell.finding)}".rstrip(": "), 12
            )
    verdicts = Counter(row["verdict"] for _, row in claims)
    words = (f"{n:,} {'hold' if name == HOLDS and n > 1 else name}" for name, n in verdicts.items())
    yield from ("", f"Claims: {', '.join(words)}.")
