"""Reading True and False as 1 and 0, in a metric that has numbers as well.

`hits = roll > 1` followed by `hits += 1` gives False, True, 1 or 2. Trials are counted under the
names `no`, `yes`, `1` and `2`, since no batch can know what the others will hold. Here `yes` joins
`1` and `no` joins `0`, in the counts and in the exact answer alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from rollmill.config.conditions import Compared, Joined
from rollmill.config.model import CHANCE, Entry, Question
from rollmill.games.metrics import AS_NUMBERS, YES_NO, Metric
from rollmill.games.solutions import Solution
from rollmill.games.tallies import Counts, Tally

_NOT_ZERO = Joined("not", (Compared("==", Fraction(0)),))


def mixed_metrics(metrics: Sequence[Metric], solution: Solution, tally: Tally) -> set[str]:
    mixed = set()
    for metric in metrics:
        if metric.has_booleans and isinstance(tally, Counts):
            exact = solution.distributions.get(metric.name)
            names = {*tally.seen(metric.name), *(exact.chances if exact else ()), *metric.outcomes}
            # One number stands for those of a histogram.
            names.update("0" * (metric.name in tally.histograms))
            mixed |= {metric.name} if metric.counts_booleans(names) else set()
    return mixed


def booleans_as_numbers(
    metrics: Sequence[Metric], solution: Solution, tally: Tally
) -> tuple[Solution, Tally]:
    for name in mixed_metrics(metrics, solution, tally):
        if exact := solution.distributions.get(name):
            renamed = replace(exact, chances=_renamed(exact.chances))
            solution = replace(solution, distributions={**solution.distributions, name: renamed})
        if isinstance(tally, Counts) and name in tally.hits:
            tally = tally.with_hits(name, _renamed(tally.hits[name]))
    return solution, tally


def asked_of_numbers(entry: Entry, solution: Solution, tally: Tally) -> Entry:
    """Mend the questions that were read while a metric still seemed to be only yes or no."""
    flags = [metric for metric in entry.cell.metrics if metric.outcomes == YES_NO]
    if not (mixed := mixed_metrics(flags, solution, tally)):
        return entry

    def mended(question: Question) -> Question:
        if question.metric not in mixed or question.kind != CHANCE or question.derived:
            return question
        if question.expression == question.metric:
            return replace(question, condition=_NOT_ZERO)
        is_mean = "".join(question.expression.split()).lower() == f"mean({question.metric})".lower()
        return replace(question, kind="mean", condition=None) if is_mean else question

    return replace(
        entry,
        questions=tuple(map(mended, entry.questions)),
        headlines=tuple(map(mended, entry.headlines)),
        claims=tuple(replace(each, question=mended(each.question)) for each in entry.claims),
        objective=entry.objective and mended(entry.objective),
    )


def _renamed(amounts: Mapping[str, Any]) -> dict[str, Any]:
    renamed: dict[str, Any] = {}
    for outcome, amount in amounts.items():
        name = AS_NUMBERS.get(outcome, outcome)
        renamed[name] = renamed.get(name, 0) + amount
    return renamed
