"""The built-in players in `thumbs-match`. All raise a uniform number of thumbs.

Each gets its own `hands`, the `others`' hands from the next seat on, and whether it is `calling`.
"""

from fractions import Fraction
from typing import Protocol

Play = dict[int, Fraction] | dict[tuple[int, int], Fraction]


class View(Protocol):
    hands: int
    others: tuple[int, ...]
    calling: bool


def mixed(view: View) -> Play:
    """Call the own raise plus a uniformly chosen possible total of the others."""
    return _play(view, guesses=list(range(sum(view.others) + 1)))


def equilibrium(view: View) -> Play:
    """For two players, `mixed` cannot be exploited: no guess or raise does better against it."""
    return mixed(view)


def informed(view: View) -> Play:
    """Call the own raise plus the others' likeliest total, which is half their thumbs."""
    return _play(view, guesses=[sum(view.others) // 2])


def _play(view: View, guesses: list[int]) -> Play:
    raises = range(view.hands + 1)
    if not view.calling:
        return dict.fromkeys(raises, Fraction(1, len(raises)))
    moves = [(raised, raised + guess) for raised in raises for guess in guesses]
    return dict.fromkeys(moves, Fraction(1, len(moves)))
