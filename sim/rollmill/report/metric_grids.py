"""One cell's metrics as tables: every outcome where they are few, and else their shape."""

from collections.abc import Iterator
from fractions import Fraction

from rollmill.analysis.binned import Binned
from rollmill.analysis.results import CellResult, MetricResult
from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.table import Row
from rollmill.config.model import QUANTILE, Question
from rollmill.report import margins
from rollmill.report.figures import answer_texts, mean_texts, outcome_texts, right_digits
from rollmill.report.grids import MARGIN, Grid
from rollmill.report.histograms import histogram, histogram_of_ranges
from rollmill.report.rolls import roll_grid
from rollmill.report.wording import number, one_in, percent, returns_text

MOST_LISTED = 30
_LONGEST_FRACTION = 25
_QUANTILES = {"1st percentile": 1, "10th percentile": 10, "25th percentile": 25, "median": 50}
_QUANTILES |= {"75th percentile": 75, "90th percentile": 90, "99th percentile": 99}


def metric_grids(
    cell: CellResult, simulated: bool, means_only: bool = False, most: int = MOST_LISTED
) -> Iterator[Grid]:
    metrics = [each for each in cell.metrics.values() if each.summary or not means_only]
    metrics = [each for each in metrics if simulated or each.seen.exact or _has_exact_mean(each)]
    families: dict[str, list[MetricResult]] = {}
    for metric in metrics:
        # Such as the boxes of a scorecard, or each player's hand.
        prefix, colon, _ = metric.name.partition(":")
        families.setdefault("" if means_only else prefix + colon, []).append(metric)
    opening = () if cell.answers or means_only else cell.entry.headlines
    means_shown = {question.metric for question in opening if question.kind == "mean"}
    for family in families.values():
        if family[1:] and means_shown >= {metric.name for metric in family}:
            continue
        if means_only or (family[1:] and all(each.summary for each in family)):
            yield _means(family, simulated, means_only)
        elif family[1:] and len({each.seen.metric.outcomes for each in family}) == 1:
            yield _side_by_side(family, simulated)
        else:
            for metric in family:
                yield from _one_metric(cell, metric, simulated, most)


def _has_exact_mean(metric: MetricResult) -> bool:
    return bool(metric.summary and metric.summary["exact_mean"] is not None)


def _header(name: str, simulated: bool) -> list[str]:
    if simulated:
        return [name, "simulated", MARGIN, "exact", "verdict"]
    return [name, "chance", "odds", "fraction", "count"]


def _one_metric(
    cell: CellResult, metric: MetricResult, simulated: bool, most: int
) -> Iterator[Grid]:
    seen, grid = metric.seen, Grid(_header(metric.name, simulated))
    if not (simulated or seen.exact):
        yield _means([metric], simulated, asked_for=True)
        return
    # Only dice notation has this parameter.
    if "game" in cell.entry.params and not simulated:
        grid = roll_grid(seen)
        if metric.summary:
            _add_summary(grid, metric.summary, simulated, as_rows=False)
        yield grid
        return
    long = len(seen.possible) > most
    numbered = [at for at in seen.possible if seen.metric.numbers[at] is not None]
    many_numbers = long and seen.metric.is_ordered_by_number and len(numbered) > most // 2
    binned = many_numbers or isinstance(seen, Binned)
    if not binned:
        _add_outcomes(grid, metric, simulated, most)
    if metric.summary:
        _add_summary(grid, metric.summary, simulated, binned)
    if binned and metric.summary:
        for name, share in _QUANTILES.items():
            question = Question(name, name, metric.name, QUANTILE, share=Fraction(share, 100))
            texts = answer_texts(question, cell.ask(question))
            row = [*texts.columns()[:3], ""] if simulated else [texts.exact, "", "", ""]
            grid.rows.append([f" {name}", *row])
        grid.header[1] = "simulated" if simulated else "exact"
    if grid.rows:
        yield grid.without_empty_columns()
    if isinstance(seen, Binned):
        yield histogram_of_ranges(seen)
    elif binned and (seen.counted or seen.exact):
        yield histogram(seen, numbered, simulated)


def _add_outcomes(grid: Grid, metric: MetricResult, simulated: bool, most: int) -> None:
    rows = metric.outcomes
    if len(rows) > most:
        likeliest = sorted(rows, key=lambda row: -_chance(row))
        kept = set(map(id, likeliest[: most // 2]))
        rest = percent(sum(map(_chance, likeliest[most // 2 :])), 3)
        grid.notes.append(
            f"{len(rows) - len(kept):,} less likely outcomes make up {rest}; --json lists them all."
        )
        rows = [row for row in rows if id(row) in kept]
    cases = metric.seen.distribution and metric.seen.distribution.cases
    for row in rows:
        texts = outcome_texts(row)
        columns = texts.columns()
        if not simulated:
            fraction = row["exact_fraction"] or ""
            ways = Fraction(fraction) * cases if fraction and cases and cases < 10**15 else None
            count = f"{ways.numerator:,} of {cases:,}" if ways and ways.denominator == 1 else ""
            if len(fraction) > _LONGEST_FRACTION:
                aside = fraction if len(fraction) < 320 else "(fraction in --json)"
                grid.asides[len(grid.rows)], fraction = aside, ""
            digits = min(6, right_digits(row))
            odds = one_in(row["exact"], digits) if row["exact"] else texts.exact
            columns = [percent(row["exact"], digits), odds, fraction, count]
            if row["exact"] is None:
                columns[:2] = texts.exact, ""
        grid.rows.append([f" {row['outcome']}", *columns])
    if cases and not simulated and not grid.fits():
        grid.header[-1] = f"of {cases:,}"
        for line in grid.rows:
            line[-1] = line[-1].partition(" of ")[0]


def _chance(row: Row) -> float:
    return float(row["exact"] or row["estimate"] or 0)


def _add_summary(grid: Grid, summary: Row, simulated: bool, as_rows: bool) -> None:
    mean, sd = mean_texts(summary), number(summary["exact_sd"], 8)
    if simulated:
        grid.rows += [[" mean", *mean.columns()], [" sd", number(summary["sd"]), "", sd, ""]]
    elif as_rows:
        grid.rows += [[" mean", mean.exact, "", "", ""], [" sd", sd, "", "", ""]]
    elif summary["exact_mean"] is not None:
        grid.notes.append(f"mean {mean.exact}, sd {sd}")
    if summary["price"]:
        grid.notes.append(returns_text(summary))


def _means(metrics: list[MetricResult], simulated: bool, asked_for: bool) -> Grid:
    grid = Grid(["mean of", "simulated", MARGIN, "exact", "sd", "verdict"])
    for metric in metrics:
        summary = metric.summary or {}
        *estimate, exact, verdict = mean_texts(summary).columns()
        sd = number(summary["sd" if simulated else "exact_sd"], 5)
        texts = [*estimate, exact, sd, verdict] if simulated else ["", "", exact, sd, ""]
        grid.rows.append([f" {metric.name}", *texts])
        grid.notes += [returns_text(summary)] if summary["price"] else []
    grid.notes += [] if asked_for else ["--json lists each of their outcomes."]
    return grid.without_empty_columns()


def _side_by_side(metrics: list[MetricResult], simulated: bool) -> Grid:
    grid = Grid(["", *(metric.name for metric in metrics)], flush_left=())
    rows = [{row["outcome"]: row for row in metric.outcomes} for metric in metrics]
    column = "estimate" if simulated else "exact"
    for outcome in metrics[0].seen.metric.outcomes:
        if any(outcome in own for own in rows):
            texts = (
                _short_chance(own[outcome], column) if outcome in own else "0%" for own in rows
            )
            grid.rows.append([f" {outcome}", *texts])
    grid.notes.append(
        f"--json has each one's {'interval and verdict' if simulated else 'fraction'}."
    )
    return grid


def _short_chance(row: Row, column: str) -> str:
    if column == "estimate" and row["estimate"]:
        return margins.amount(row["estimate"], row["ci_low"], row["ci_high"], "%").text
    return percent(row[column])


def disagreements(cell: CellResult, most: int) -> Grid | None:
    if not cell.verdicts[DISAGREES]:
        return None
    found = [(question.name, answer_texts(question, row)) for question, row in cell.answers]
    for metric in cell.metrics.values():
        wrong = (row for row in metric.outcomes if row["verdict"] == DISAGREES)
        found += [(f"{metric.name} = {row['outcome']}", outcome_texts(row)) for row in wrong]
        found += [(f"mean({metric.name})", mean_texts(metric.summary))] if metric.summary else []
    rows = [[name, *texts.columns()] for name, texts in found if texts.verdict == DISAGREES]
    more = [f"And {len(rows) - most:,} more; --json lists them all."] if rows[most:] else []
    return Grid(_header("", True), rows[:most], notes=more)
