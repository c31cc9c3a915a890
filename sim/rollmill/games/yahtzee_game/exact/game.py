"""Carrying the chance of every state, score and number of Yahtzees forward, turn by turn.

Chances are only multiplied and added, so even the least keeps its relative accuracy. None can
underflow: no game is less likely than 6^-225. A zero therefore means that it cannot happen.

A state's *slice* of a turn's array holds its chances by number of Yahtzees, then by points so far,
from the least that it can have to the most. Points leave out the upper bonus until the end.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Keep, Opening, Score
from rollmill.games.yahtzee_game.exact.turn import (
    BOX,
    FIVE_ALIKE,
    GAIN,
    NEXT_CARD,
    POINTS,
    WHOLE_TURN,
    Onset,
    Payouts,
    TurnMemory,
    end_turn,
    plays_alike,
    upper_after,
)
from rollmill.games.yahtzee_game.policy import UPPER_TOTALS, Policy
from rollmill.games.yahtzee_game.positions import KEEP_NUMBERS
from rollmill.games.yahtzee_game.progress import reported
from rollmill.games.yahtzee_game.rules import BOXES, LOWEST_SCORE, ROLLS, UPPER_TARGET, Rules
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.compiler import inline, kernel

_YAHTZEE_COUNTS = 16
_STATES_A_CALL = 4096
_UNREACHED = 10**4


class _Slices(NamedTuple):
    """By state, which is card * 64 + upper total."""

    least: NDArray[np.int16]
    most: NDArray[np.int16]
    start: NDArray[np.int64]


class _Endings(NamedTuple):
    """The endings of each turn that is played, kept from sizing the slices to filling them."""

    # By position among the states: where its endings start and stop.
    spans: NDArray[np.int64]
    columns: NDArray[np.int16]
    chances: NDArray[np.float64]


def distributions(start: Start, policy: Policy) -> list[NDArray[np.float64]]:
    """Return the chances of each metric's outcomes, in the metrics' order."""
    rules, onset = start.rules, _onset(start.decided_by(policy).opening)
    payouts, turn = Payouts.of(rules, policy), TurnMemory.empty()
    room = len(policy.rows) * UPPER_TOTALS
    slices = _Slices(
        np.full(room, _UNREACHED, np.int16), np.zeros(room, np.int16), np.zeros(room, np.int64)
    )
    boxes = np.zeros((len(rules.boxes), payouts.points.max() + 1))
    for box, points in start.filled:
        boxes[box, points] = 1
    first = start.card(policy.first_card) * UPPER_TOTALS + start.upper
    slices.least[first] = slices.most[first] = start.points
    states, chances = _lay_out(slices, len(start.filled), len(rules.boxes))
    chances[[0, _YAHTZEE_COUNTS]] = 1
    turns = range(len(start.filled), len(rules.boxes))
    for played in reported(turns, "Working out the exact Yahtzee scores"):
        parts = np.split(states, range(_STATES_A_CALL, len(states), _STATES_A_CALL))
        endings = [_list_endings(payouts, policy, part, onset, slices, turn) for part in parts]
        states, following = _lay_out(slices, played + 1, len(rules.boxes))
        for part, listed in zip(parts, endings, strict=True):
            # Summed a part at a time, which keeps the rounding of so many terms small.
            written = np.zeros_like(boxes)
            _carry(part, listed, slices, chances, following, written)
            boxes += written
        chances, onset = following, WHOLE_TURN
    by_box = (boxes[box, list(points)] for box, points in enumerate(rules.box_points))
    metrics = (*_final_totals(rules, states, slices, chances), *by_box)
    # Rounding must not leave a certain outcome just short of 1, or past it.
    return [outcomes / outcomes.sum() for outcomes in metrics]


def _onset(opening: Opening | None) -> Onset:
    match opening:
        case Opening(_, rolls_left, Keep(dice)):
            return Onset(KEEP_NUMBERS[dice], ROLLS - rolls_left)
        case Opening(showing, _, Score(box)):
            return Onset(KEEP_NUMBERS[showing], ROLLS, BOXES.index(box))
    return WHOLE_TURN


def _lay_out(
    slices: _Slices, filled: int, boxes: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the states reached with so many boxes filled, and zeros for their slices."""
    states = np.flatnonzero(slices.least != _UNREACHED)
    states = states[np.bitwise_count(states // UPPER_TOTALS % 2**boxes) == filled]
    sizes = (slices.most[states] - slices.least[states]).astype(np.int64) + 1 + _YAHTZEE_COUNTS
    slices.start[states] = sizes.cumsum() - sizes
    return states, np.zeros(sizes.sum())


def _list_endings(
    payouts: Payouts,
    policy: Policy,
    states: NDArray[np.int64],
    onset: Onset,
    slices: _Slices,
    turn: TurnMemory,
) -> _Endings:
    room = len(states) * len(turn.chances)
    spans = np.empty((len(states), 2), np.int64)
    endings = _Endings(spans, np.empty((room, 5), np.int16), np.empty(room))
    used = _explore(payouts, policy, states, onset, slices, turn, endings)
    return _Endings(spans, endings.columns[:used].copy(), endings.chances[:used].copy())


def _final_totals(
    rules: Rules, states: NDArray[np.int64], slices: _Slices, chances: NDArray[np.float64]
) -> list[NDArray[np.float64]]:
    scores, yahtzees, bonus = np.zeros(rules.top_score + 1), np.zeros(_YAHTZEE_COUNTS), np.zeros(2)
    for state in states:
        earned = state % UPPER_TOTALS == UPPER_TARGET
        least = int(slices.least[state]) + rules.upper_bonus * earned
        width = int(slices.most[state] - slices.least[state]) + 1
        own = chances[slices.start[state] :]
        yahtzees += own[:_YAHTZEE_COUNTS]
        bonus[0 if earned else 1] += own[:_YAHTZEE_COUNTS].sum()
        scores[least : least + width] += own[_YAHTZEE_COUNTS : _YAHTZEE_COUNTS + width]
    return [scores[LOWEST_SCORE:], yahtzees[: len(rules.boxes) + 1], bonus]


@inline
def _state_after(state: int, ending: NDArray[np.int16]) -> Any:
    return ending[NEXT_CARD] * UPPER_TOTALS + upper_after(state % UPPER_TOTALS, ending)


@kernel
def _explore(
    payouts: Payouts,
    policy: Policy,
    states: NDArray[np.int64],
    onset: Onset,
    slices: _Slices,
    turn: TurnMemory,
    endings: _Endings,
) -> int:
    """List the states' endings, widen the slices that they lead to, and return how many."""
    first = used = 0
    for place, state in enumerate(states):
        card, upper = divmod(state, UPPER_TOTALS)
        last_card, last_upper = divmod(states[place - 1], UPPER_TOTALS)
        if not (place and card == last_card and plays_alike(policy, card, upper, last_upper)):
            first = used
            for number in range(end_turn(payouts, policy, card, upper, onset, turn)):
                endings.chances[used] = turn.chances[number]
                for column in range(turn.endings.shape[1]):
                    endings.columns[used, column] = turn.endings[number, column]
                used += 1
        endings.spans[place, 0], endings.spans[place, 1] = first, used
        for number in range(first, used):
            target = _state_after(state, endings.columns[number])
            gain = endings.columns[number, GAIN]
            slices.least[target] = min(slices.least[target], slices.least[state] + gain)
            slices.most[target] = max(slices.most[target], slices.most[state] + gain)
    return used


@inline
def _add_scaled(target: NDArray[np.float64], source: NDArray[np.float64], scale: float) -> None:
    for place in range(source.size):
        target[place] += scale * source[place]


@kernel
def _carry(
    states: NDArray[np.int64],
    endings: _Endings,
    slices: _Slices,
    chances: NDArray[np.float64],
    following: NDArray[np.float64],
    boxes: NDArray[np.float64],
) -> None:
    """Add each state's slice to those that it leads to, and tally the boxes written."""
    for place, state in enumerate(states):
        own, least = chances[slices.start[state] :], slices.least[state]
        # The last count needs every turn, so it is still zero.
        by_yahtzees = own[: _YAHTZEE_COUNTS - 1]
        by_points = own[_YAHTZEE_COUNTS : _YAHTZEE_COUNTS + slices.most[state] - least + 1]
        reached = 0.0
        for chance in by_yahtzees:
            reached += chance
        for number in range(endings.spans[place, 0], endings.spans[place, 1]):
            ending, chance = endings.columns[number], endings.chances[number]
            target = _state_after(state, ending)
            start, shift = slices.start[target], least + ending[GAIN] - slices.least[target]
            _add_scaled(following[start + ending[FIVE_ALIKE] :], by_yahtzees, chance)
            _add_scaled(following[start + _YAHTZEE_COUNTS + shift :], by_points, chance)
            boxes[ending[BOX], ending[POINTS]] += reached * chance
