"""A published chance in each way that it can be read: a share, `1 in N`, or odds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.parsing.figures import Figure, figure_text, is_share, read_amount, spellings
from rollmill.parsing.names import quoted

_COUNTED = "hands|deals|draws|rolls|throws|spins|games|turns|tickets|tries|trials|times"
_SIDE = re.compile(
    r"(?:an? )?(?:odds:? (?:(against|for):? )?(?:of )?)?(.*?)"
    rf"(?: (?:odds|chance|shot|{_COUNTED}))?(?:[ -](against|on|for|in favou?r))?$"
)
_ONE_IN = re.compile(
    r"(.+?)(?: chances?| times?)?[ -]*(?:in|out of|of|every|per(?! ?cent| mille))(?![a-z])"
    r"[ -]*(?:every )?(.+)"
)
_ODDS = re.compile(r"(.+?)[ -]*(to|:|/)[ -]*(.+)")
# As bookmakers write odds: 7-2. With decimals on the right, it is more likely a span.
_DASHED = re.compile(r"([1-9][\d.,]*) ?- ?([1-9]\d*)")


class Reading(NamedTuple):
    figure: Figure
    # How the text was taken, where it could have been taken in another way.
    label: str | None = None
    # Not what the text says, but perhaps what it means. It can only give a hint.
    doubtful: bool = False


def read_value(typed: object, is_chance: bool) -> list[Reading]:
    """Return the readings of a claimed value. Only a chance can be odds."""
    text = figure_text(typed)
    text = "1 to 1" if is_chance and text in ("evens", "even money") else text
    side_before, body, side = _SIDE.findall(re.sub(r"^once\b", "1", text))[0]
    side = side or side_before
    if is_chance and (dashed := _DASHED.fullmatch(body)):
        body = f"{dashed[1]} to {dashed[2]}"
    odds = _ODDS.fullmatch(body)
    if not side and (match := _ONE_IN.fullmatch(body)):
        readings = list(_one_in(match[1], match[2]))
    elif odds and odds[2] == ":" and odds[1] == "1" and not side:
        readings = [*_one_in("1", odds[3], True), *_perhaps_odds(odds[3], "1", odds[3] != "1")]
    elif odds and is_chance and odds[1] == "1" and not side and _is_rounded(odds[2], odds[3]):
        readings = [*_one_in("1", odds[3], True), *_perhaps_odds(odds[3], "1", doubtful=True)]
    elif odds and (side or odds[2] != "/"):
        if not is_chance:
            raise ConfigError(f"{quoted(typed)} reads as odds, which only a chance has")
        readings = list(_odds(odds[1], odds[3], side))
    else:
        text = text if side else body
        amount = read_amount(text)
        readings = [Reading(amount)]
        if is_chance and odds and amount.value > 1 and not is_share(text):
            readings = list(_odds(odds[1], odds[3], "against"))
        elif is_chance and odds and not is_share(text):
            ordered = (odds[3], odds[1]) if amount.value < 1 else (odds[1], odds[3])
            readings += _perhaps_odds(*ordered, doubtful=amount.value != 1)
            readings += _perhaps_odds(odds[1], odds[3], doubtful=True)
        elif is_chance and amount.value > 1 and not is_share(text):
            raise ConfigError(f"a chance is at most 1, not {quoted(typed)}: is a % missing?")
    if not readings:
        raise ConfigError(f"{quoted(typed)} is not a chance")
    return readings


def _is_rounded(sign: str, bottom: str) -> bool:
    """Tell `1/21.7` and `1/14 million` from an exact fraction."""
    marked = re.search(r"\.|[a-z]$|,(?!\d{3}\b)", bottom)
    return bool(sign == "/" and marked and not is_share(bottom) and spellings(bottom)[0][1][0] > 1)


def _one_in(hits: str, trials: str, ambiguous: bool = False) -> Iterator[Reading]:
    """It is N that is rounded, except in forms such as `3 in 10` and `46 in 1000`."""
    tops, bottoms = spellings(hits), spellings(trials)
    for top_text, top in tops:
        for bottom_text, bottom in bottoms:
            if top.value != 1 and re.fullmatch("10+", str(bottom.value)):
                bottom = Figure.exactly(bottom.value)
            elif top.value.denominator == 1:
                top = Figure.exactly(top.value)
            if bottom.low > 0 and top.value >= 0:
                figure = Figure(
                    top.value / bottom.value, top.low / bottom.high, top.high / bottom.low
                )
                several = ambiguous or len(tops) * len(bottoms) > 1
                yield Reading(figure, f"{top_text} in {bottom_text}" if several else None)


def _odds(first: str, second: str, side: str) -> Iterator[Reading]:
    """Odds name the longer side first, so `1 to 220` alone may be for or against.

    Odds that name their side are read as they say. The other side can only give a hint.
    """
    longer_first = spellings(first)[0][1].value >= spellings(second)[0][1].value
    if side == "against" or (not side and longer_first):
        yield from _against(first, second)
        yield from _perhaps_odds(second, first, doubtful=True)
    elif side:
        yield from _against(second, first)
        yield from _perhaps_odds(first, second, doubtful=True)
    else:
        yield from (*_against(first, second), *_against(second, first))


def _against(misses: str, hits: str) -> Iterator[Reading]:
    """The larger number is rounded, and so is one with decimals."""
    for miss_text, miss in spellings(misses):
        for hit_text, hit in spellings(hits):
            if min(miss.value, hit.value) <= 0:
                continue
            label = f"odds of {miss_text} to {hit_text} against"
            if miss.value < hit.value:
                label = f"odds of {hit_text} to {miss_text} on"
            ours, theirs = (
                each
                if each.value != 1 and (each.value.denominator > 1 or each.value > other.value)
                else Figure.exactly(each.value)
                for each, other in ((hit, miss), (miss, hit))
            )
            ends = zip(ours, (theirs.value, theirs.high, theirs.low), strict=True)
            yield Reading(Figure(*(hit / (hit + miss) for hit, miss in ends)), label)


def _perhaps_odds(misses: str, hits: str, doubtful: bool) -> list[Reading]:
    with suppress(ConfigError):
        return [each._replace(doubtful=doubtful) for each in _against(misses, hits)]
    return []
