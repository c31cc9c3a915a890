"""Metrics and outcomes, as a question, a claim or a watch names them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from rollmill._errors import ConfigError, bad_key
from rollmill.config.conditions import ORDERINGS, Compared, Condition, Joined, OutcomeIn
from rollmill.games.metrics import AS_NUMBERS, YES_NO, Metric, outcome_name
from rollmill.games.parameters import read_list
from rollmill.parsing.names import canonical, coined, quoted, unknown
from rollmill.parsing.numbers import plain_number, read_number
from rollmill.parsing.ranges import read_ends
from rollmill.parsing.synonyms import usual_name

SIGNS = {"≥": ">=", "≤": "<=", "≠": "!=", "=>": ">=", "=<": "<=", "<>": "!=", "=": "=="}
SIGN = re.compile(r"[<>=!]=|=>|=<|<>|[<>=≥≤≠]")
_OPEN_RANGE = re.compile(
    r"(.+?)\s*(?:(\+|or (?:more|better|higher))|or (?:less|fewer|worse|lower))"
)


class NotInCellError(ConfigError):
    """A metric or outcome that this cell lacks, though another of the run may have it."""


def metric_named(typed: object, metrics: Sequence[Metric]) -> Metric | None:
    named = {metric.name: metric for metric in metrics}
    if not isinstance(typed, str):
        return None
    found = named.get(canonical(typed))
    return named.get(coined(typed)) or (found if found and not found.coined else None)


def find_metric(typed: object, metrics: Sequence[Metric]) -> Metric:
    """Return the metric of that name, or the only one if none is named."""
    names = [metric.name for metric in metrics]
    if typed is None and len(metrics) == 1:
        return metrics[0]
    if typed is None:
        raise ConfigError(f"say which metric: {', '.join(names)}")
    if found := metric_named(typed, metrics):
        return found
    raise NotInCellError(str(unknown("metric", typed, names)))


def known_outcome(typed: object, metric: Metric) -> str | None:
    spellings = [outcome_name(typed)] if isinstance(typed, bool) else []
    if isinstance(typed, str):
        spellings += [typed, coined(typed), canonical(typed), "".join(typed.split())]
    if (number := number_typed(typed)) is not None:
        spellings += [str(plain_number(number)), str(number)]
    spellings += [usual_name(typed)] if isinstance(typed, str) else []
    return next((spelling for spelling in spellings if spelling in metric.outcomes), None)


def find_outcome(typed: object, metric: Metric) -> str:
    """Return the outcome that is meant. One that is not declared may still turn up."""
    if (outcome := known_outcome(typed, metric)) is not None:
        return outcome
    if not metric.declared and metric.outcomes != YES_NO:
        number = None if metric.textual else number_typed(typed)
        if number is not None and not re.fullmatch(r"0\d+", str(typed)):
            return outcome_name(int(number) if number.denominator == 1 else float(number))
        if isinstance(typed, str | int):
            return outcome_name(typed)
    raise NotInCellError(str(unknown(f"outcome of {quoted(metric.name)},", typed, metric.outcomes)))


def read_outcomes(typed: object, metric: Metric) -> Condition:
    """Read an outcome, a span of them such as `300+`, or a list that means any of these."""
    many = isinstance(typed, list | tuple)
    try:
        parts = [
            read_span(each, metric) or OutcomeIn((find_outcome(each, metric),))
            for each in (read_list(typed, "[4, 5]", 10**5) if many else [typed])
        ]
    except ConfigError as error:
        raise bad_key("outcome", str(error)) from None
    named = [part.outcomes[0] for part in parts if isinstance(part, OutcomeIn) and part.outcomes]
    if all(isinstance(part, OutcomeIn) and len(part.outcomes) == 1 for part in parts):
        return OutcomeIn(tuple(dict.fromkeys(named)))
    return Joined("or", tuple(parts))


def read_span(typed: object, metric: Metric) -> Condition | None:
    """Read `>=300`, `300+`, `flush or better` or `2..4`. An outcome's own name is no span."""
    if not isinstance(typed, str) or known_outcome(typed, metric) is not None:
        return None
    text = typed.strip()
    if sign := SIGN.match(text):
        return compare(metric, sign[0], text[sign.end() :].strip())
    if not (metric.ranked or metric.is_ordered_by_number):
        return None
    if match := _OPEN_RANGE.fullmatch(text[:200].lower()):
        return compare(metric, ">=" if match[2] else "<=", match[1])
    ends: Sequence[object] | None = text.split("..") if metric.ranked else read_ends(text)
    if not ends or len(ends) != 2:
        return None
    if not metric.ranked and read_number(ends[0]) > read_number(ends[1]):
        raise ConfigError(f"{quoted(typed)} runs backwards; put the lower end first")
    return Joined("and", (compare(metric, ">=", ends[0]), compare(metric, "<=", ends[1])))


def compare(metric: Metric, sign: str, typed: object) -> Condition:
    sign = SIGNS.get(sign, sign)
    if sign == "!=":
        return Joined("not", (compare(metric, "==", typed),))
    number = number_typed(typed) if metric.is_ordered_by_number else None
    if number is not None:
        _check_known(metric, sign, number)
        if metric.declared:
            return Compared(sign, number)
        # A float that a game returns is named by its shortest digits, which 1/3 is not.
        compared = Compared(sign, _as_returned(number))
        # "007" may yet turn up as text.
        may_be_text = sign == "==" and metric.number(str(typed)) is None
        return Joined("or", (compared, OutcomeIn((str(typed),)))) if may_be_text else compared
    is_flag = metric.has_booleans and metric.outcomes == YES_NO
    if is_flag and not isinstance(typed, bool) and (bound := number_typed(typed)) is not None:
        # As in Python, True is 1. The game may yet return other numbers too.
        compared = Compared(sign, _as_returned(bound))
        flags = (name for name, n in AS_NUMBERS.items() if compared.holds(name, int(n)))
        return Joined("or", (compared, OutcomeIn(tuple(flags))))
    if sign == "==":
        return OutcomeIn((find_outcome(typed, metric),))
    if metric.ranked:
        rank = metric.outcomes.index(find_outcome(typed, metric))
        ranks = enumerate(metric.outcomes)
        return OutcomeIn(tuple(outcome for at, outcome in ranks if ORDERINGS[sign](at, rank)))
    if metric.is_ordered_by_number:
        raise ConfigError(f"{sign} takes a number here, not {quoted(typed)}; use == or !=")
    examples = ", ".join(metric.outcomes[:2])
    raise ConfigError(
        f"the outcomes of {quoted(metric.name)} have no order; "
        f"list them, as in {metric.name} in ({examples})"
    )


def _as_returned(number: Fraction) -> Fraction:
    return (
        number if number.denominator == 1 or abs(number) > 2**53 else Fraction(repr(float(number)))
    )


def _check_known(metric: Metric, sign: str, number: Fraction) -> None:
    """Refuse a comparison that cuts through the outcome that stands for all larger ones."""
    least = metric.numbers[-1] if metric.open_ended else None
    if least is not None and (number > least or (number == least and sign not in ("<", ">="))):
        raise ConfigError(
            f"{quoted(metric.name)} is counted one by one only below {least}; compare with less"
        )


def number_typed(typed: object) -> Fraction | None:
    with suppress(ConfigError):
        # Within a question a comma can only group, so "1,000" is a thousand.
        grouped = isinstance(typed, str) and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", typed)
        return read_number(str(typed).replace(",", "") if grouped else typed)
    return None
