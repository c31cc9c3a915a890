"""Asking a strategy for its move in every position of one roll."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rollmill.games.yahtzee_game.custom.prelude.views import (
    BOX_NUMBERS,
    NO_BOX,
    SAW_CARD,
    SAW_HELD,
    SAW_UPPER,
    GameTurn,
    Payments,
    Scorecard,
)
from rollmill.games.yahtzee_game.positions import HAND_COUNT, HOLDS
from rollmill.games.yahtzee_game.scoring import BOX_ROOM

# What asking found: some of the first four bits, or one fault.
USES_HELD, USES_UPPER, USES_CARD, VARIES_WITH_HELD, ILLEGAL, RANDOM = (1 << bit for bit in range(6))
# Places in `Form.asked`.
ARRIVAL, ANSWER = range(2)
# An answer is a box's number, three bits for each face that count the dice kept, or one of these.
NOTHING, WRONG_TYPE, NOT_DICE = -1, -2, -3
COUNT_BITS = 3
KEEP_ROW = 6
# `NO_MOVE`, read as a signed byte.
_NO_MOVE = -1


@dataclass
class Form:
    """The arrays that asking reads and fills in."""

    # Which keeps can lead to this roll, and which hands can show.
    kept: Any
    shown: Any
    # By hand, for the card in question: the mask of its legal boxes, and a row of what each pays.
    legal: Any
    points: Any
    # The first move found for each hand, and every move that was made after a look at the keep.
    # Both must hold -1 before asking, which then stands for no move.
    by_hand: Any
    by_arrival: Any
    # The latest question, for an error message.
    asked: Any
    # These never change: rows of each hand's dice and of each keep's, and then, sorted by hand,
    # the arrivals, their keeps, and where each hand's start.
    hands: Any
    keeps: Any
    arrivals: Any
    arrival_keeps: Any
    starts: Any


def ask(
    keep: Any, box: Any, times: int, form: Form, unfilled: int, upper: int, bonus: int, left: int
) -> int:
    """Ask each question so many times, with `left` rolls to come, and return what was found."""
    found, marks, faces = 0, [False, False, False], form.hands
    for hand in range(HAND_COUNT):
        at, legal, first = 5 * hand, form.legal[hand], _NO_MOVE
        dice = faces[at], faces[at + 1], faces[at + 2], faces[at + 3], faces[at + 4]
        pays = Payments(form.points, hand * BOX_ROOM)
        card = Scorecard(unfilled, legal, pays, upper, bonus, marks)
        for place in range(form.starts[hand], form.starts[hand + 1] * form.shown[hand]):
            held = form.arrival_keeps[place]
            if not form.kept[held]:
                continue
            turn = GameTurn(dice, form.keeps, held * KEEP_ROW, left, marks)
            form.asked[ARRIVAL], marks[SAW_HELD] = form.arrivals[place], False
            for time in range(times):
                answer = _kept_dice(keep(turn, card)) if left else _chosen_box(box(turn, card))
                if time and answer != form.asked[ANSWER]:
                    return RANDOM
                form.asked[ANSWER] = answer
            move = _hold(dice, answer) if left else _if_legal(legal, answer)
            if move == _NO_MOVE:
                return ILLEGAL
            if first == _NO_MOVE:
                first = move
            if not marks[SAW_HELD]:
                break
            form.by_arrival[form.arrivals[place]] = move % HOLDS
            found |= USES_HELD | VARIES_WITH_HELD * (move != first)
        # Every move is below HOLDS. Saying so lets the compiler keep them in bytes.
        if first != _NO_MOVE:
            form.by_hand[hand] = first % HOLDS
    return found | USES_UPPER * marks[SAW_UPPER] | USES_CARD * marks[SAW_CARD]


def _kept_dice(answer: Any) -> int:
    if answer is None:
        return NOTHING
    if not isinstance(answer, Iterable):
        return WRONG_TYPE
    counts = 0
    for place, die in enumerate(answer):
        if not _is_whole(die):
            return WRONG_TYPE
        if place == 5 or not 1 <= die <= 6:
            return NOT_DICE
        counts += 1 << COUNT_BITS * (int(die) - 1)
    return counts


def _chosen_box(answer: Any) -> int:
    if answer is None:
        return NOTHING
    is_box = isinstance(answer, str) or _is_whole(answer)
    return BOX_NUMBERS.get(answer, NO_BOX) if is_box else WRONG_TYPE


def _is_whole(number: Any) -> bool:
    return isinstance(number, (int, np.integer)) and not isinstance(number, bool)


def _hold(dice: tuple[int, ...], counts: int) -> int:
    """Return the mask over a hand that takes these dice, and of equal ones the first."""
    hold, missing = 0, counts
    for place in range(5):
        shift = COUNT_BITS * (dice[place] - 1)
        is_wanted = int(missing >> shift & 7 != 0)
        hold |= is_wanted << place
        missing -= is_wanted << shift
    return hold % HOLDS if counts >= 0 and missing == 0 else _NO_MOVE


def _if_legal(legal: int, box: int) -> int:
    return box & 15 if 0 <= box < NO_BOX and legal >> (box & 15) & 1 else _NO_MOVE
