"""The rows of the tables as text: an outcome, a mean, an answer or a difference."""

import math
from typing import NamedTuple

from rollmill.analysis.table import Row
from rollmill.config.model import CHANCE, DUEL, Question
from rollmill.report import margins
from rollmill.report.margins import Estimate, exact_digits
from rollmill.report.wording import chance_text, number, percent

_ALL_DIGITS = 17


class Texts(NamedTuple):
    estimate: Estimate
    exact: str
    verdict: str

    def columns(self) -> list[str]:
        return [*self.estimate, self.exact, self.verdict]


def right_digits(row: Row) -> int:
    """Count the digits of an exact chance that its bounds leave in no doubt."""
    doubt = (row.get("exact_high") or 0) - (row.get("exact_low") or 0)
    return int(math.log10(row["exact"] / doubt)) if row["exact"] and doubt else _ALL_DIGITS


def bound_text(row: Row) -> str:
    """Give a chance that lies mostly in a tail that was cut off. Its bound is rounded up."""
    return f"under {1.05 * row['exact_high']:.1e}"


def outcome_texts(row: Row) -> Texts:
    exact, ends = row["exact"], (row["ci_low"], row["ci_high"])
    text = chance_text(exact, min(exact_digits(exact or 0, *ends), right_digits(row)))
    if exact is None and row.get("exact_high"):
        text = bound_text(row)
    # Only an outcome that can happen has a row, so a chance of 0.0 is one too small for a float.
    if exact == 0 and "outcome" in row and not row["count"] and row["exact_fraction"] != "0/1":
        text = "1 in over 1e308"
    if row["exact_fraction"] == "0/1" and row["estimate"] == 0:
        return Texts(Estimate(text), text, row["verdict"])
    return Texts(margins.chance(row["estimate"], *ends, exact), text, row["verdict"])


def mean_texts(row: Row) -> Texts:
    exact, ends = row["exact_mean"], (row["ci_low"], row["ci_high"])
    digits = max(8, exact_digits(exact or 0, *ends))
    return Texts(margins.amount(row["mean"], *ends), number(exact, digits), row["verdict"])


def answer_texts(question: Question, row: Row) -> Texts:
    if question.kind in (CHANCE, DUEL):
        return outcome_texts(row)
    exact, ends = row["exact"], (row["ci_low"], row["ci_high"])
    digits = exact_digits(exact or 0, *ends)
    text = percent(exact, digits) if question.percent else number(exact, max(8, digits))
    estimate = margins.amount(row["estimate"], *ends, "%" * question.percent)
    if question.kind in ("min", "max") and row["estimate"] is not None and None in ends:
        estimate = Estimate(estimate.text, "or more" if question.kind == "max" else "or less")
    return Texts(estimate, text, row["verdict"])


def is_in_points(question: Question) -> bool:
    return question.kind in (CHANCE, DUEL) or question.percent


def difference_texts(question: Question, row: Row) -> Texts:
    unit = "%" * is_in_points(question)
    exact, ends = row["exact_difference"], (row["difference_low"], row["difference_high"])
    digits = exact_digits(exact or 0, *ends)
    text = (
        "-"
        if exact is None
        else f"{'+' * (exact > 0)}{number(exact * (100 if unit else 1), digits)}{unit}"
    )
    return Texts(margins.amount(row["difference"], *ends, unit, "+"), text, "")


def is_indistinct(question: Question, row: Row) -> bool:
    """Tell whether the interval of a difference still holds zero."""
    low, high = row["difference_low"], row["difference_high"]
    # Two quantiles can be known to be the very same outcome.
    if question.share and low == high == 0:
        return False
    return (
        row["difference"] is not None and (low is None or low <= 0) and (high is None or high >= 0)
    )
