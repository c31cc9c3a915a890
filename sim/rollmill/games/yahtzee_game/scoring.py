"""The rules in the form that kernels take."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.policy import EARNS_BONUS, FLAWLESS
from rollmill.games.yahtzee_game.positions import ALIKE_FACE, HAND_COUNT
from rollmill.games.yahtzee_game.rules import HANDS, UPPER_BOXES, UPPER_TARGET, YAHTZEE, Rules
from rollmill.sampling.compiler import inline

UPPER_SECTION = (1 << UPPER_BOXES) - 1
BOX_ROOM = 16
POINTS_ROOM = 51

# The boxes that must be filled for a hand to be a joker. No card has the bit for other hands.
_JOKER_NEEDS = np.array(
    [1 << YAHTZEE | 1 << int(face) - 1 if face else 1 << BOX_ROOM for face in ALIKE_FACE], np.uint32
)


# A table, because `min` compiles to a branch that the CPU often guesses wrong.
_CAPPED = np.minimum(np.arange(UPPER_TARGET + POINTS_ROOM), UPPER_TARGET).astype(np.uint8)


class Scoring(NamedTuple):
    # By whether the hand is a joker, the hand and the box.
    points: NDArray[np.uint8]
    top_gains: NDArray[np.int64]
    boxes: int
    upper_bonus: int
    yahtzee_bonus: int
    forced_jokers: bool
    # The card's two extra bits, or 0 where the rules have no use for them.
    earns_bonus: int
    flawless: int

    @property
    def cards(self) -> list[int]:
        """Every card that has a turn left to play, each before all that it can lead to."""
        full = (1 << self.boxes) - 1
        cards = list(range(full))
        if self.earns_bonus:
            cards += [card | self.earns_bonus for card in range(full) if card >> YAHTZEE & 1]
        return cards

    @property
    def card_room(self) -> int:
        return (1 << self.boxes) + self.earns_bonus


@cache
def scoring_of(rules: Rules) -> Scoring:
    boxes = len(rules.boxes)
    points = np.zeros((2, HAND_COUNT, BOX_ROOM), np.uint8)
    points[..., :boxes] = [[rules.pays(dice, joker) for dice in HANDS] for joker in (False, True)]
    return Scoring(
        points,
        np.array(rules.top_gains, np.int64),
        boxes,
        rules.upper_bonus,
        rules.yahtzee_bonus,
        rules.forced_jokers,
        EARNS_BONUS if rules.yahtzee_bonus else 0,
        FLAWLESS if rules.jokers else 0,
    )


@inline
def is_joker(card: int, hand: int) -> Any:
    """Return 1 if the card would let the hand be a joker, else 0."""
    return np.int64(_JOKER_NEEDS[hand] & ~card == 0)


@inline
def open_boxes(scoring: Scoring, card: int) -> int:
    return ~card & ((1 << scoring.boxes) - 1)


@inline
def legal_boxes(scoring: Scoring, card: int, hand: int) -> int:
    boxes = open_boxes(scoring, card)
    face = int(ALIKE_FACE[hand])
    if face and scoring.forced_jokers and card >> YAHTZEE & 1:
        if boxes >> (face - 1) & 1:
            return 1 << (face - 1)
        if boxes & ~UPPER_SECTION:
            return boxes & ~UPPER_SECTION
    return boxes


@inline
def yahtzee_bonus(scoring: Scoring, card: int, hand: int) -> Any:
    return scoring.yahtzee_bonus * ((ALIKE_FACE[hand] != 0) & (card & scoring.earns_bonus != 0))


@inline
def upper_after(upper: int, box: int, points: int) -> Any:
    return _CAPPED[upper + points * (box < UPPER_BOXES)]


@inline
def card_after(scoring: Scoring, card: int, box: int, points: int) -> int:
    # Only the Yahtzee box can hold 50.
    return card | 1 << box | scoring.earns_bonus * (points == 50)
