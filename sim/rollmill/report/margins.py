"""An estimate and its interval as text, with as many digits as the interval supports."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

from rollmill.report.wording import RARE, number, one_in, percent

# An interval whose one side is shorter than this share of the other is given by both its ends.
_EVEN = 0.8
_CONTEXT = Context(prec=700)


class Estimate(NamedTuple):
    text: str
    margin: str = ""

    def __str__(self) -> str:
        margin = self.margin if self.margin[:1] in "±(" else f"({self.margin})"
        return f"{self.text} {margin}".strip()


def amount(
    estimate: float | None, low: float | None, high: float | None, unit: str = "", sign: str = ""
) -> Estimate:
    """With `unit` "%" the figures are shares, and with `sign` "+" differences."""
    if estimate is None:
        return Estimate("-")
    scale = 100 if unit else 1
    plain = f"{sign * (estimate > 0)}{number(estimate * scale, 8)}{unit}"
    if low is None or high is None:
        return Estimate(plain, "(too few to bound)")
    middle, least, most = (Decimal(repr(each)) * scale for each in (estimate, low, high))
    # An end may differ only by rounding, as where a percentile falls among sums of tenths.
    under, over = (
        side if side > abs(middle) * Decimal("1e-14") else Decimal(0)
        for side in (abs(middle - least), abs(most - middle))
    )
    if not (under or over):
        return Estimate(plain)
    even = min(under, over) >= Decimal(_EVEN) * max(under, over)
    place = (max(under, over) if even else min(under, over) or max(under, over)).adjusted() - 1
    place = max(place, middle.adjusted() - 14)
    if all(each == int(each) for each in (middle, least, most)):
        place = max(place, 0)
    # Whole numbers are not rounded to tens, where they would pass for exact.
    if abs(middle) < 10**13:
        place = min(place, 0)

    def text(value: Decimal, rounding: str, at: int = place, sign: str = sign) -> str:
        if unit and value == 100:
            return _text(Decimal(100), sign) + unit
        return _text(value.quantize(Decimal(1).scaleb(at), rounding, _CONTEXT), sign) + unit

    centre = middle.quantize(Decimal(1).scaleb(place), ROUND_HALF_EVEN, _CONTEXT)
    if even:
        reach = max(centre - least, most - centre)
        margin = text(reach, ROUND_CEILING, max(place, reach.adjusted() - 1), sign="")
        return Estimate(text(centre, ROUND_HALF_EVEN), f"±{margin}")
    # The far end needs fewer digits than the near one.
    places = [max(place, side.adjusted() - 2) if side else place for side in (under, over)]
    places = [
        min(at, 0) if abs(end) < 10**13 else at
        for at, end in zip(places, (least, most), strict=True)
    ]
    ends = text(least, ROUND_FLOOR, places[0]), text(most, ROUND_CEILING, places[1])
    return Estimate(text(centre, ROUND_HALF_EVEN), " to ".join(ends))


def _text(value: Decimal, sign: str) -> str:
    if not value:
        return "0"
    if -8 <= value.adjusted() < 13:
        return f"{value:{sign},f}"
    return f"{value:{sign}e}".replace("e+", "e")


def chance(
    estimate: float | None, low: float | None, high: float | None, exact: float | None = None
) -> Estimate:
    """A rare chance reads as `1 in N`, and its interval as one of N."""
    if estimate is None or low is None or high is None:
        return Estimate("-")
    if not estimate:
        bound = f"1 in {_rough(1 / high, ROUND_FLOOR)}" if high < RARE else percent(high, 2)
        return Estimate("not seen", f"<{bound}" if high < 1 else "")
    if (exact or estimate) >= RARE or not low or math.isinf(1 / low):
        return amount(estimate, low, high, "%")
    odds = amount(1 / estimate, 1 / high, 1 / low)
    if not odds.margin.startswith("±"):
        ends = _rough(1 / high, ROUND_FLOOR), _rough(1 / low, ROUND_CEILING)
        return Estimate(one_in(estimate, 3), " to ".join(ends))
    return Estimate(f"1 in {odds.text}", odds.margin)


def _rough(odds: float, rounding: str) -> str:
    """Round to two digits, in a few characters."""
    short = Context(prec=2, rounding=rounding).create_decimal(odds)
    for letter, power in ("M", 6), ("k", 3), ("", 0):
        if power <= short.adjusted() < 9:
            return f"{short.scaleb(-power):f}{letter}"
    return f"{short:e}".replace("e+", "e")


def exact_digits(exact: float, low: float | None, high: float | None) -> int:
    """Return enough digits for an exact value to be told from its estimate."""
    if not (exact and low is not None and high is not None and high > low):
        return 6
    return min(
        15,
        max(6, math.floor(math.log10(abs(exact))) - math.floor(math.log10((high - low) / 2)) + 2),
    )
