"""Published figures, read together with the range of values that round to them."""

import re
from fractions import Fraction
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted
from rollmill.parsing.numbers import plain_text, read_number, read_text

_ONE_IN = re.compile(r"1\s*(?:in\b|:)\s*(.*)", re.DOTALL)


class Figure(NamedTuple):
    value: Fraction
    low: Fraction
    high: Fraction


def read_figure(typed: object) -> Figure:
    """Read `"4.610%"`, `"0.046"`, `"1 in 98"`, `"1:83 230"`, `"6/7776"` or a whole number."""
    if isinstance(typed, float):
        raise ConfigError(f'put {typed} in quotes, as "{typed}", so that its digits are kept')
    if isinstance(typed, Fraction):
        return Figure(typed, typed, typed)
    text = plain_text(typed).lower() if isinstance(typed, str) else str(read_number(typed))
    if text.endswith("%"):
        figure = _rounded(text[:-1].strip().replace(",", "."))
        return Figure(*(number / 100 for number in figure))
    if match := _ONE_IN.fullmatch(text):
        odds = _rounded(match[1])
        if odds.low <= 0:
            raise ConfigError(f"{quoted(typed)} is not a chance")
        return Figure(1 / odds.value, 1 / odds.high, 1 / odds.low)
    if re.fullmatch(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))(e.*)?", text):
        return _rounded(text.replace(",", "."))
    read_number(text)  # Refuses "1,000", which could be one or a thousand.
    return _rounded(text)


def read_share(typed: object) -> tuple[Fraction, bool]:
    """Read a number above zero, or a percentage; also tell which it was."""
    percent = isinstance(typed, str) and plain_text(typed).endswith("%")
    share = read_figure(typed).value if percent else read_number(typed)
    if share <= 0:
        raise ConfigError(f"must be above 0, not {quoted(typed)}")
    return share, percent


def _rounded(text: str) -> Figure:
    value = read_text(text)
    if "/" in text:
        return Figure(value, value, value)
    # One unit in the last place printed, allowing for an exponent or a word such as "million".
    digits, scale = re.findall(r"([^a-z]*)(.*)", text)[0]
    unit = read_text("1" + scale) / 10 ** len(digits.partition(".")[2].strip())
    return Figure(value, value - unit / 2, value + unit / 2)
