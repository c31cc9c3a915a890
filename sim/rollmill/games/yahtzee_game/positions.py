"""How the positions within a turn are numbered.

A *hand* is five sorted dice and a *keep* is up to five, numbered by size so that the hands come
last. An *arrival* is a keep together with the hand that throwing the other dice made of it. A
keep's arrivals are consecutive, and those of the empty keep have the numbers of their hands.
A *hold* is a bit mask over a hand's dice, which takes the first of equal dice.
"""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.rules import FACES, HANDS, Dice

NO_MOVE = 255
HOLDS = 32


def throws(dice: int) -> list[Dice]:
    """Return the sorted results of throwing so many dice."""
    return list(combinations_with_replacement(FACES, dice))


KEEPS = tuple(keep for size in range(6) for keep in throws(size))
KEEP_NUMBERS = {keep: number for number, keep in enumerate(KEEPS)}
HAND_COUNT, KEEP_COUNT = len(HANDS), len(KEEPS)
FIRST_HAND = KEEP_COUNT - HAND_COUNT

_ARRIVALS = [
    (number, KEEP_NUMBERS[tuple(sorted(keep + throw))] - FIRST_HAND)
    for number, keep in enumerate(KEEPS)
    for throw in throws(5 - len(keep))
]
ARRIVAL_COUNT = len(_ARRIVALS)
ARRIVAL_KEEP = np.array([keep for keep, _ in _ARRIVALS], np.uint16)
ARRIVAL_HAND = np.array([hand for _, hand in _ARRIVALS], np.uint8)
FIRST_ARRIVAL = np.searchsorted(ARRIVAL_KEEP, np.arange(KEEP_COUNT + 1)).astype(np.uint16)

# The face of five alike, and 0 for any other hand.
ALIKE_FACE = np.array([dice[0] if dice[0] == dice[-1] else 0 for dice in HANDS], np.uint8)


def _holds() -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
    keep_of = np.zeros((HAND_COUNT, HOLDS), np.uint16)
    hold_of = np.full((HAND_COUNT, KEEP_COUNT), NO_MOVE, np.uint8)
    for hand, dice in enumerate(HANDS):
        for hold in reversed(range(HOLDS)):
            keep = KEEP_NUMBERS[tuple(die for place, die in enumerate(dice) if hold >> place & 1)]
            keep_of[hand, hold], hold_of[hand, keep] = keep, hold
    return keep_of, hold_of


# KEEP_OF[hand, hold], and HOLD_OF[hand, keep], which is NO_MOVE if the hand lacks those dice.
KEEP_OF, HOLD_OF = _holds()
