"""The verdicts on a log of real outcomes, as plain text."""

from collections.abc import Iterator

from rollmill.checking.goodness import POWER
from rollmill.checking.verdicts import FITS, MetricCheck
from rollmill.parsing.names import quoted, shown
from rollmill.report.grids import Grid, grid_lines
from rollmill.report.wording import brief, number, percent, wrapped

_MOST_OUTCOMES = 6


def check_lines(checks: list[MetricCheck]) -> Iterator[str]:
    for check in checks:
        yield from (*_metric_lines(check), "")
    for note in dict.fromkeys(note for check in checks for note in _reading_notes(check)):
        yield from wrapped(note)
    alarms = f"at most {percent(checks[0].alpha)} of the time"
    each = f", since each of its {len(checks)} verdicts needs p <= {brief(checks[0].level)}"
    yield from wrapped(
        f"If the outcomes are fair, this check raises a false alarm {alarms}"
        f"{each * bool(checks[1:])}. It looks at how often each came up, and not at their order."
    )


def _metric_lines(check: MetricCheck) -> Iterator[str]:
    seen, fit, entry = check.seen, check.fit, check.entry
    name = seen.reference.metric.name
    swept = "".join(f", {key} = {shown(value)}" for key, value in entry.swept.items())
    yield from wrapped(
        f"{check.verdict}: {seen.total:,} observation{'s' * (seen.total != 1)} of {name} against "
        f"{entry.experiment}{swept} (p = {brief(fit.p_value)})"
    )
    for line in _strangers(check):
        yield from wrapped(line, 2)
    if fit.outcomes:
        grid = Grid(["furthest off", "seen", "expected", ""])
        for each in fit.outcomes[:_MOST_OUTCOMES]:
            remark = "too many" if each.seen > each.expected else "too few"
            texts = (
                f"{each.seen:,}",
                number(each.expected, 4),
                remark * (each.p_value <= check.level),
            )
            grid.rows.append([f" {each.outcome}", *texts])
        yield from grid_lines(grid)
    if (blind := fit.blind_spot) and check.verdict == FITS:
        # Enough digits to tell the ends from the chance itself.
        digits = 3 + max(0, len(str(int(blind.chance / (blind.high - blind.low)))) - 1)
        chance, low, high = (percent(each, digits) for each in blind[1:])
        yield from wrapped(
            f"This much data could have missed a bias: {name} = {blind.outcome} should have a "
            f"chance of {chance}, and only one below {low} or above {high} would be caught "
            f"{POWER:.0%} of the time.",
            2,
        )
    if trials := seen.reference.trials:
        yield from wrapped(
            f"There is no exact answer, so {trials:,} simulated trials stand in for it. "
            "The verdict allows for their error.",
            2,
        )


def _strangers(check: MetricCheck) -> Iterator[str]:
    seen, reference = check.seen, check.seen.reference
    for outcome, row, column in seen.strangers:
        if reference.trials and outcome in seen.counts:
            # A simulation misses many outcomes of a metric that has many.
            if check.verdict == FITS and len(seen.counts) > 100:
                continue
            fault = "never came up in the simulation"
        elif reference.dropped:
            fault = f"is impossible, or has a chance under {brief(reference.dropped)}"
        else:
            fault = "is impossible"
        yield f"Row {row:,}, column {quoted(column)}: {outcome} {fault}."
    if seen.impossible > len(seen.strangers):
        yield f"In all, {seen.impossible:,} observations are impossible."


def _reading_notes(check: MetricCheck) -> Iterator[str]:
    layout, seen = check.layout, check.seen
    names, metric = layout.log.names, seen.reference.metric.name
    if seen.columns != [metric] and names != ["1"]:
        columns = " and ".join(map(quoted, seen.columns))
        yield f"The outcomes of {metric} are read from the column {columns}."
    if layout.counts is not None:
        yield f"The column {quoted(names[layout.counts])} says how often each came up."
    yield from layout.log.notes
