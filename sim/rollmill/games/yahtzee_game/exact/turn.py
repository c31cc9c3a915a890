"""The chance of each way that one turn can end."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.exact.payouts import box_payouts, joker_payouts
from rollmill.games.yahtzee_game.exact.throws import ARRIVAL_CHANCE
from rollmill.games.yahtzee_game.policy import BY_ARRIVAL, EARNS_BONUS, FLAWLESS, Policy
from rollmill.games.yahtzee_game.positions import (
    ARRIVAL_HAND,
    FIRST_ARRIVAL,
    FIRST_HAND,
    HAND_COUNT,
    KEEP_COUNT,
    KEEP_OF,
    NO_MOVE,
)
from rollmill.games.yahtzee_game.rules import (
    HANDS,
    ROLLS,
    UPPER_BOXES,
    UPPER_TARGET,
    YAHTZEE,
    Rules,
)
from rollmill.sampling.compiler import inline, subroutine

_FIVE_OF = np.array([dice[0] if len(set(dice)) == 1 else 0 for dice in HANDS], np.int64)
_MOST_POINTS = 50
_MOST_MOVES = 16

# The columns of `TurnMemory.endings`.
BOX, POINTS, FIVE_ALIKE, GAIN, NEXT_CARD = range(5)


class Onset(NamedTuple):
    """Where a turn is taken up: at a keep and the roll after it, or at a hand and its box."""

    keep: int
    roll: int
    box: int = NO_MOVE


WHOLE_TURN = Onset(keep=0, roll=0)


class Payouts(NamedTuple):
    points: NDArray[np.int64]
    joker_points: NDArray[np.int64]
    yahtzee_bonus: int
    upper_bonus: int
    # The best that each box can hold, and the bit for a card that has only those, or 0.
    best_points: NDArray[np.int64]
    flawless: int

    @classmethod
    def of(cls, rules: Rules, policy: Policy) -> "Payouts":
        table = box_payouts(rules)
        bonuses = (rules.yahtzee_bonus, rules.upper_bonus)
        flawless = policy.first_card & FLAWLESS
        return cls(table, joker_payouts(rules), *bonuses, table.max(axis=0), flawless)


class TurnMemory(NamedTuple):
    """Working memory. The first few `endings` and `chances` are the result."""

    kept: NDArray[np.float64]
    next_kept: NDArray[np.float64]
    hands: NDArray[np.float64]
    # Chances by box, points and whether five are alike; all zero between turns.
    tally: NDArray[np.float64]
    endings: NDArray[np.int64]
    chances: NDArray[np.float64]

    @classmethod
    def empty(cls) -> "TurnMemory":
        tally = np.zeros((_MOST_MOVES, _MOST_POINTS + 1, 2))
        return cls(
            np.zeros(KEEP_COUNT),
            np.zeros(KEEP_COUNT),
            np.zeros(HAND_COUNT),
            tally,
            np.zeros((tally.size, 5), np.int64),
            np.zeros(tally.size),
        )


@inline
def _note_ending(
    payouts: Payouts, card: int, hand: int, box: int, chance: float, turn: TurnMemory, found: int
) -> int:
    face, points = _FIVE_OF[hand], payouts.points[hand, box]
    if face and card >> YAHTZEE & 1 and card >> (face - 1) & 1:
        points += payouts.joker_points[box]
    five_alike = int(face != 0)
    if turn.tally[box, points, five_alike] == 0:
        turn.endings[found, BOX], turn.endings[found, POINTS] = box, points
        turn.endings[found, FIVE_ALIKE] = five_alike
        found += 1
    turn.tally[box, points, five_alike] += chance
    return found


@subroutine
def _throw(kept: NDArray[np.float64], hands: NDArray[np.float64]) -> None:
    for hand in range(HAND_COUNT):
        hands[hand] = 0
    for keep in range(KEEP_COUNT):
        chance = kept[keep]
        if chance:
            for arrival in range(FIRST_ARRIVAL[keep], FIRST_ARRIVAL[keep + 1]):
                hands[ARRIVAL_HAND[arrival]] += chance * ARRIVAL_CHANCE[arrival]


@subroutine
def _hold(row: NDArray[np.uint8], by_arrival: bool, turn: TurnMemory) -> None:
    """Replace the chances of the keeps with those a throw and a hold later."""
    if by_arrival:
        for keep in range(KEEP_COUNT):
            if turn.kept[keep]:
                for arrival in range(FIRST_ARRIVAL[keep], FIRST_ARRIVAL[keep + 1]):
                    chance = turn.kept[keep] * ARRIVAL_CHANCE[arrival]
                    turn.next_kept[KEEP_OF[ARRIVAL_HAND[arrival], row[arrival]]] += chance
    else:
        _throw(turn.kept, turn.hands)
        for hand in range(HAND_COUNT):
            if turn.hands[hand]:
                turn.next_kept[KEEP_OF[hand, row[hand]]] += turn.hands[hand]
    for keep in range(KEEP_COUNT):
        turn.kept[keep], turn.next_kept[keep] = turn.next_kept[keep], 0


@subroutine
def _write(payouts: Payouts, card: int, row: Any, by_arrival: bool, turn: TurnMemory) -> Any:
    """Tally a throw and the choice of a box, and return how many endings there are."""
    # Not a bare 0, for which Numba would compile the helper a second time.
    found: Any = np.int64(0)
    if by_arrival:
        for keep in range(KEEP_COUNT):
            if turn.kept[keep]:
                for arrival in range(FIRST_ARRIVAL[keep], FIRST_ARRIVAL[keep + 1]):
                    hand, chance = ARRIVAL_HAND[arrival], turn.kept[keep] * ARRIVAL_CHANCE[arrival]
                    found = _note_ending(payouts, card, hand, row[arrival], chance, turn, found)
    else:
        _throw(turn.kept, turn.hands)
        for hand in range(HAND_COUNT):
            if turn.hands[hand]:
                found = _note_ending(payouts, card, hand, row[hand], turn.hands[hand], turn, found)
    return found


@subroutine
def end_turn(
    payouts: Payouts, policy: Policy, card: int, upper: int, onset: Onset, turn: TurnMemory
) -> Any:
    """List the endings of a turn from that state, and return how many there are."""
    for keep in range(KEEP_COUNT):
        turn.kept[keep] = keep == onset.keep
    for roll in range(onset.roll, ROLLS - 1):
        entry = policy.rows[card, upper, roll]
        _hold(policy.moves[entry & ~BY_ARRIVAL :], entry & BY_ARRIVAL != 0, turn)
    if onset.box == NO_MOVE:
        entry = policy.rows[card, upper, ROLLS - 1]
        row = policy.moves[entry & ~BY_ARRIVAL :]
        found = _write(payouts, card, row, entry & BY_ARRIVAL != 0, turn)
    else:
        found = _note_ending(payouts, card, onset.keep - FIRST_HAND, onset.box, 1.0, turn, 0)
    for number in range(found):
        ending = turn.endings[number]
        box, points, five_alike = ending[BOX], ending[POINTS], ending[FIVE_ALIKE]
        turn.chances[number] = turn.tally[box, points, five_alike]
        turn.tally[box, points, five_alike] = 0
        bonus = payouts.yahtzee_bonus if five_alike and card & EARNS_BONUS else 0
        ending[GAIN], ending[NEXT_CARD] = points + bonus, card | 1 << box
        if payouts.yahtzee_bonus and box == YAHTZEE and five_alike:
            ending[NEXT_CARD] |= EARNS_BONUS
        if points < payouts.best_points[box] or not (bonus or box == YAHTZEE):
            ending[NEXT_CARD] &= ~payouts.flawless
    return found


@inline
def upper_after(upper: int, ending: NDArray[Any]) -> Any:
    return min(upper + (ending[POINTS] if ending[BOX] < UPPER_BOXES else 0), UPPER_TARGET)


@inline
def plays_alike(policy: Policy, card: int, upper: int, other_upper: int) -> bool:
    alike = True
    for roll in range(ROLLS):
        alike &= policy.rows[card, upper, roll] == policy.rows[card, other_upper, roll]
    return alike
