"""Telling a strategy's author where it went wrong."""

from rollmill.games.yahtzee_game.custom.prelude.questions import (
    ANSWER,
    ARRIVAL,
    COUNT_BITS,
    NOT_DICE,
    NOTHING,
    WRONG_TYPE,
    Form,
)
from rollmill.games.yahtzee_game.positions import ARRIVAL_HAND, ARRIVAL_KEEP, KEEPS
from rollmill.games.yahtzee_game.rules import FACES, HANDS, ROLLS, Rules


def describe_position(rules: Rules, card: int, upper: int, roll: int, form: Form) -> str:
    arrival = form.asked[ARRIVAL]
    unfilled = ", ".join(name for box, name in enumerate(rules.boxes) if not card >> box & 1)
    return (
        f"dice={HANDS[ARRIVAL_HAND[arrival]]}, held={KEEPS[ARRIVAL_KEEP[arrival]]}, "
        f"rolls_left={ROLLS - 1 - roll}, upper_total={upper}, open=({unfilled})"
    )


def describe_illegal(rules: Rules, card: int, roll: int, form: Form) -> str:
    answer = int(form.asked[ANSWER])
    if roll < ROLLS - 1:
        if answer == NOTHING:
            return "returned None; return the dice to keep, or [] for none"
        if answer == WRONG_TYPE:
            return "must return the dice to keep as a list, tuple or array of whole numbers"
        if answer == NOT_DICE:
            return "returned more than five dice, or a number outside 1 to 6"
        counts = {face: (answer >> COUNT_BITS * (face - 1)) % 2**COUNT_BITS for face in FACES}
        dice = [face for face in FACES for _ in range(counts[face])]
        return f"returned {dice}, which are not all among the dice"
    if answer in (NOTHING, WRONG_TYPE):
        returned = "returned None" if answer == NOTHING else "returned neither a name nor a number"
        return f"{returned}; return one of card.legal"
    if answer >= len(rules.boxes):
        return f"returned a box that the {rules.name} rules do not have; return one of card.legal"
    reason = "is already filled" if card >> answer & 1 else "the joker rule forbids here"
    return f'returned "{rules.boxes[answer]}", which {reason}; return one of card.legal'
