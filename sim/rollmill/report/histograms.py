"""A long distribution in bins, with a bar for each."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Context
from fractions import Fraction
from itertools import accumulate

from rollmill.analysis.binned import Binned
from rollmill.analysis.estimators import ChanceEstimator
from rollmill.analysis.evidence import Evidence
from rollmill.report import margins
from rollmill.report.grids import MARGIN, Grid
from rollmill.report.wording import brief, number, percent

_MOST_BINS, _BAR = 12, 16
# The share on each side that goes into one open bin.
_TAIL = 0.002


def histogram(seen: Evidence, numbered: list[int], simulated: bool) -> Grid:
    """`numbered` are the possible outcomes that are numbers. Each of the rest gets a row."""
    numbers = {at: Fraction(seen.metric.numbers[at] or 0) for at in numbered}
    numbers = dict(sorted(numbers.items(), key=lambda item: item[1]))
    bins = list(bins_of(seen, numbers, _MOST_BINS))
    bins += [(seen.metric.outcomes[at], [at]) for at in seen.possible if at not in numbers]
    grid = _bars(seen, bins, simulated)
    first, last = (seen.metric.outcomes[list(numbers)[at]] for at in (0, -1))
    grid.notes.append(
        f"These bins hold {len(numbers):,} outcomes, {first} to {last}; --json lists each one."
    )
    if seen.dropped:
        grid.notes.append(
            f"Any others have a chance of at most about {brief(seen.dropped)} in all."
        )
    return grid


def histogram_of_ranges(seen: Binned) -> Grid:
    coarse = seen.in_ranges(_MOST_BINS)
    grid = _bars(coarse, [(name, [at]) for at, name in enumerate(coarse.metric.outcomes)], True)
    tallied = seen.bins.histogram
    note = f"The values ran from {number(tallied.least)} to {number(tallied.greatest)}."
    if not seen.bins.is_exact:
        note += f" Percentiles are resolved to {tallied.digits} significant digits."
    grid.notes.append(note)
    return grid


def _bars(seen: Evidence, bins: list[tuple[str, list[int]]], simulated: bool) -> Grid:
    chances = [ChanceEstimator(seen, members) for _, members in bins]
    sizes = [float(each.exact() or each.estimate() or 0) for each in chances]
    grid = Grid([seen.metric.name, "simulated", MARGIN, "exact", ""])
    for (name, members), chance, size in zip(bins, chances, sizes, strict=True):
        exact = "" if (figure := chance.exact()) is None else percent(float(figure), 4)
        estimate = margins.amount(*chance.measure()[:3], "%") if simulated else ("", "")
        if simulated and seen.counted and exact and not members:
            estimate = exact, ""
        grid.rows.append([f" {name}", *estimate, exact, "#" * round(_BAR * size / max(sizes))])
    return grid.without_empty_columns()


def bins_of(
    seen: Evidence, numbers: dict[int, Fraction], most: int
) -> Iterator[tuple[str, list[int]]]:
    """Bin the body at round numbers, skipping none. Each tail is one more bin."""
    values = list(numbers.values())
    totals = list(accumulate(float((seen.exact or seen.counts or ())[at]) for at in numbers))
    low, high = (values[bisect_left(totals, share * totals[-1])] for share in (_TAIL, 1 - _TAIL))
    whole = all(value.denominator == 1 for value in values)
    step = _round_step((high - low) / (most - 2), whole)
    first, last = low // step, high // step
    members: dict[int, list[int]] = {at: [] for at in range(first, last + 1)}
    for at, value in numbers.items():
        members.setdefault(min(max(value // step, first - 1), last + 1), []).append(at)
    for at, own in sorted(members.items()):
        start, end = at * step, (at + 1) * step
        if at < first:
            yield f"below {_text(end)}", own
        elif at > last or (seen.metric.open_ended and at == max(members)):
            yield f"{_text(start)} or more", own
        elif whole:
            ends = max(start, values[0]), min(end - 1, values[-1])
            yield " to ".join(dict.fromkeys(map(_text, ends))), own
        else:
            yield f"{_text(start)} to under {_text(end)}", own


def _round_step(least: Fraction, whole: bool) -> Fraction:
    if least <= whole:
        return Fraction(1)
    power = Fraction(10) ** math.floor(math.log10(least))
    steps = (power * factor for factor in (1, 2, Fraction(5, 2), 5, 10))
    return next(step for step in steps if step >= least and (step.denominator == 1 or not whole))


def _text(edge: Fraction) -> str:
    """Give enough digits that no two edges read alike."""
    context = Context(prec=20)
    value = context.divide(edge.numerator, edge.denominator).normalize(context)
    return f"{value:,f}" if -8 <= value.adjusted() < 16 else f"{value:e}".replace("e+", "e")
