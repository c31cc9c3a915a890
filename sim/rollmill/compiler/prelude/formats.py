"""Turning numbers into text and back, where there are too many of them for a table."""

import math
import re
from typing import Any

from rollmill.compiler.front.intrinsics import (
    blank,
    frozen,
    is_float,
    is_whole,
    refuse,
    stands_for,
    tabulated,
    within,
)
from rollmill.compiler.prelude.texts import Text, codes_of, is_digits

_LAYOUT = re.compile(
    r"(?:(?P<filler>.)?(?P<align>[<>]))?(?P<plus>\+)?(?P<zeros>0)?(?P<width>[1-9]\d*)?"
    r"(?:(?P<kind>[ds]?)|\.(?P<decimals>\d)(?P<unit>[f%]))"
)


@tabulated
def _part(layout: Any, name: str) -> Any:
    """Return one part of a format specification, which is empty for `str` and `repr`."""
    found = _LAYOUT.fullmatch(layout if isinstance(layout, str) else "")
    if found is None or (found["zeros"] and found["align"]):
        return None
    return int(found[name] or 0) if name in ("width", "decimals") else found[name] or ""


@stands_for((str, "of"))
def _text_of(value: Any, layout: Any) -> Any:
    width, unit, kind = _part(layout, "width"), _part(layout, "unit"), _part(layout, "kind")
    if width is None:
        refuse("uses a format that is not compiled on a", value)
    if type(value) is str and isinstance(layout, str) and not unit and kind != "d":
        if _part(layout, "plus") or _part(layout, "zeros"):
            refuse("uses a format that is not compiled on a", value)
        return _padded(value, layout, "<")
    if unit and (is_float(value) or is_whole(value)):
        number = float(value) * (100 if unit == "%" else 1)
        is_negative = math.copysign(1, number) < 0
        digits = _decimal(abs(number), _part(layout, "decimals")) + "%" * (unit == "%")
    elif is_whole(value) and kind != "s":
        is_negative, digits = value < 0, _digits(abs(value), 1)
    else:
        refuse("makes text of a", value)
    sign = "-" if is_negative else _part(layout, "plus")
    if _part(layout, "zeros"):
        return sign + digits.rjust(width - len(sign), "0")
    return _padded(sign + digits, layout, ">")


def _padded(text: Any, layout: Any, default: str) -> Any:
    width, filler = _part(layout, "width"), _part(layout, "filler") or " "
    if width == 0:
        return text
    is_left = (_part(layout, "align") or default) == "<"
    return text.ljust(width, filler) if is_left else text.rjust(width, filler)


def _digits(number: int, least: int) -> Any:
    codes = blank(0)
    while number or len(codes) < least:
        codes.append(ord("0") + number % 10)
        number //= 10
    codes.reverse()
    return Text(frozen(codes))


def _decimal(number: float, decimals: int) -> Any:
    """`round` gives the float nearest to the rounded decimal, so scaling that is safe."""
    units = within(round(round(number, decimals) * 10**decimals), 0, 2**48)
    if decimals == 0:
        return _digits(units, 1)
    return _digits(units // 10**decimals, 1) + "." + _digits(units % 10**decimals, decimals)


def number_in(text: Any) -> int:
    is_negative = text.startswith("-")
    digits = text[is_negative:]
    if not is_digits(digits):
        refuse("reads a number from text that is not only digits")
    number = 0
    for code in codes_of(digits):
        number = 10 * number + (code - ord("0"))
    return -number if is_negative else number
