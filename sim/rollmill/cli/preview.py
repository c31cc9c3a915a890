"""What `run --dry-run` prints."""

from rollmill.cli import console, output
from rollmill.parsing.names import assignments
from rollmill.report.wording import duration, wrapped
from rollmill.runs.estimate import TimeEstimate


def print_preview(
    estimates: list[TimeEstimate], limit: float | None, workers: int, as_json: bool
) -> None:
    if as_json:
        output.print_json(map(_row, estimates))
        return
    lines: list[str] = []
    for each in estimates:
        entry = each.entry
        title = ", ".join(filter(None, (entry.experiment, assignments(entry.swept))))
        work = "no end but the time limit" if limit else "no end that can be foreseen"
        if each.seconds is not None:
            about = "about " if entry.precision else ""
            work = f"{about}{each.to_play:,} to play in {duration(each.seconds)}"
        lines += wrapped(f"{title} (cell {entry.cell.id})")
        lines += wrapped(f"{each.saved:,} trials saved, {work}", 2)
    needed = sum(float("inf") if each.seconds is None else each.seconds for each in estimates)
    if limit and limit < needed:
        total = f"the time limit, {duration(limit)}"
    else:
        total = "unknown" if needed == float("inf") else duration(needed)
    cells = f"{len(estimates):,} cell{'s' * (len(estimates) > 1)}"
    console.say(
        [*lines, f"{cells}. Estimated time with {workers} of this machine's cores: {total}."]
    )


def _row(estimate: TimeEstimate) -> dict[str, object]:
    cell = estimate.entry.cell
    return {
        "experiment": estimate.entry.experiment,
        "cell": cell.id,
        "game": cell.game,
        "params": estimate.entry.params,
        "trials": estimate.entry.trials,
        "saved": estimate.saved,
        "to_play": estimate.to_play,
        "seconds": estimate.seconds,
    }
