"""The built-in calls in `thumbs`.

Each gets the caller's view: `own` is their raise, `others` is how many fingers each other player
has, and `raises` is the chance that a player raises 0, 1, 2 ... fingers.
"""

from fractions import Fraction
from functools import cache
from math import lcm
from typing import Protocol


class View(Protocol):
    own: int
    others: tuple[int, ...]
    raises: tuple[Fraction, ...]


def mean(view: View) -> int:
    """Call the mean of everyone's total, rounded down."""
    each = sum(raised * chance for raised, chance in enumerate(view.raises))
    return int(each * (len(view.others) + 1))


def informed(view: View) -> int:
    """Add the own raise to the others' likeliest total, the lowest if several tie."""
    ways = _ways_by_total(view.raises, len(view.others))
    return view.own + ways.index(max(ways))


def mixed(view: View) -> dict[int, Fraction]:
    """Add the own raise to a uniformly chosen possible total of the others."""
    ways = _ways_by_total(view.raises, len(view.others))
    possible = [total for total, count in enumerate(ways) if count]
    return dict.fromkeys((view.own + total for total in possible), Fraction(1, len(possible)))


@cache
def _ways_by_total(raises: tuple[Fraction, ...], players: int) -> list[int]:
    scale = lcm(*(chance.denominator for chance in raises))
    ways = [1]
    for _ in range(players):
        grown = [0] * (len(ways) + len(raises) - 1)
        for raised, chance in enumerate(raises):
            weight = int(chance * scale)
            for total, count in enumerate(ways):
                grown[total + raised] += count * weight
        ways = grown
    return ways
