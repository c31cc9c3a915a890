"""Benchmark results as the terminal shows them."""

from collections.abc import Iterator, Sequence

from rollmill.analysis.table import Row, Table
from rollmill.bench.baseline import INCONCLUSIVE
from rollmill.bench.history import find_steps, runs_like
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.wording import number, wrapped

_BARS = "▁▂▃▄▅▆▇█"
_RUNS_SHOWN = 24


def suite_lines(table: Table) -> Iterator[str]:
    rows = list(table.rows())
    workers = rows[0]["workers"]
    yield from wrapped(f"Millions of trials a second on one core of {rows[0]['cpu']}")
    header = ["benchmark", "rate", "95%", "compile", "solve", f"{workers} cores", "counts"]
    grid = Grid([*header, "ratio", "verdict"], flush_left=("95%", "counts", "verdict"))
    for row in rows:
        rate, low, high = (number(row[name] / 1e6, 3) for name in ("rate", "rate_low", "rate_high"))
        seconds = (f"{row[name]:.1f} s" for name in ("compile_seconds", "solve_seconds"))
        # With a verdict to show, there is no room for the rate's interval or for how it scales.
        scaling = f"{row['scaling']:.2f}x" * (workers > 1 and not row["verdict"])
        ratio = f"{row['ratio']:.2f}x" if row["ratio"] else "new" * bool(row["verdict"])
        figures = [
            rate,
            f"{low}-{high}" * (not row["verdict"]),
            *seconds,
            scaling,
            row["check"],
            ratio,
        ]
        grid.rows.append([row["benchmark"], *figures, row["verdict"] or ""])
    yield from grid_lines(grid.without_empty_columns())
    yield from remark_lines(table)


def remark_lines(table: Table) -> Iterator[str]:
    rows = list(table.rows())
    for row in rows:
        if row["baseline_compiled"] and not row["compiled"]:
            yield from wrapped(f"{row['benchmark']} has fallen out of compiled code. {row['note']}")
        elif row["note"]:
            yield from wrapped(f"{row['benchmark']}: {row['note']}")
    if unjudged := sum(row["verdict"] == INCONCLUSIVE for row in rows):
        yield f"{unjudged} of {len(rows)} could not be judged, which is not a pass."


def history_lines(table: Table, history: Sequence[Row], threshold: float) -> Iterator[str]:
    grid = Grid(["benchmark", "runs", "trend", "since first"], flush_left=("trend",))
    grid.title = "History on this type of CPU, oldest first"
    for row in table.rows():
        runs = runs_like(row, history)
        scores = [each["score"] for each in runs[-_RUNS_SHOWN:]]
        bars = "".join(_BARS[round(each / max(scores) * (len(_BARS) - 1))] for each in scores)
        change = f"{runs[-1]['score'] / runs[0]['score']:.2f}x"
        grid.rows.append([row["benchmark"], str(len(runs)), bars, change])
        for step in find_steps(runs, threshold):
            times = max(step.ratio, 1 / step.ratio)
            grid.notes.append(
                f"{row['benchmark']} became {times:.2f} times as "
                f"{'fast' if step.ratio > 1 else 'slow'} at {_when(step.row)}."
            )
    yield from ("", *grid_lines(grid))


def _when(row: Row) -> str:
    if not row["commit"]:
        return f"the run of {row['time']}"
    edits = ", with edits that were not committed" * bool(row.get("edited"))
    return f"commit {row['commit'][:12]} ({row['time'][:10]}{edits})"
