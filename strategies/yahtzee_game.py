"""A simple strategy for a whole game of Yahtzee. Copy it, and set strategy = "your_copy.py"."""

from collections.abc import Sequence
from typing import Any

UPPER_BOXES = ("ones", "twos", "threes", "fours", "fives", "sixes")


def commonest(dice: tuple[int, ...]) -> int:
    """Return the face that most dice show, and the higher of two."""
    best = dice[0]
    for die in dice:
        if dice.count(die) >= dice.count(best):
            best = die
    return best


def keep(turn: Any, card: Any) -> Sequence[int]:
    """Stand on a large straight or a full house, build on four in a row, else collect a face."""
    dice: tuple[int, ...] = turn.dice
    if card.pays["large-straight"] or card.pays["full-house"]:
        return dice
    if "small-straight" in card.open or "large-straight" in card.open:
        for low in (2, 3, 1):
            if low in dice and low + 1 in dice and low + 2 in dice and low + 3 in dice:
                return range(low, low + 4)
    face = commonest(dice)
    return [die for die in dice if die == face]


def box(turn: Any, card: Any) -> str:
    """Take the most points, counting three of a face as a step to the bonus and saving chance."""
    best: str = card.legal[0]
    best_worth = -100
    face = commonest(turn.dice)
    for name in card.legal:
        worth = card.pays[name]
        if name == UPPER_BOXES[face - 1] and worth >= 3 * face:
            worth += 12
        if name == "chance":
            worth -= 15
        if worth > best_worth:
            best, best_worth = name, worth
    return best
