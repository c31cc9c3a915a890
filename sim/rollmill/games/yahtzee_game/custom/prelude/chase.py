"""The built-in strategy `chase`, written as a user's would be."""

from typing import Any


def keep(turn: Any, card: Any) -> list[int]:
    """Keep the largest group. A tie keeps the held face, else the highest; no pair, nothing."""
    dice = turn.dice
    face = dice[0]
    for die in dice:
        if dice.count(die) >= dice.count(face):
            face = die
    if dice.count(face) == 2:
        for die in turn.held:
            if dice.count(die) == 2:
                face = die
    return [die for die in dice if die == face and dice.count(face) > 1]


def box(turn: Any, card: Any) -> str:
    """Take the box that pays most, as a Yahtzee's own does. A tie goes to the first on the card."""
    best: str = card.legal[0]
    for name in card.legal:
        if card.pays[name] > card.pays[best]:
            best = name
    return best
