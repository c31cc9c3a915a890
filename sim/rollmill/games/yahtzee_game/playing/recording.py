"""Writing out all that happened in whole games."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Coded, Ragged, Records
from rollmill.games.yahtzee_game.playing.course import Course
from rollmill.games.yahtzee_game.playing.kernel import (
    BLOCK,
    PADDED_BLOCK,
    POINTS,
    UPPER,
    YAHTZEES,
    Block,
    play_games,
)
from rollmill.games.yahtzee_game.policy import Policy
from rollmill.games.yahtzee_game.positions import HOLDS, KEEP_OF, KEEPS
from rollmill.games.yahtzee_game.rules import LOWEST_SCORE, ROLLS, UPPER_TARGET
from rollmill.games.yahtzee_game.scoring import POINTS_ROOM, Scoring, scoring_of
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.compiler import kernel
from rollmill.sampling.internals.memory import store_word
from rollmill.sampling.streams import Stream

_WORD = 8
_PADDED = np.array([[*keep, *[0] * (_WORD - 1 - len(keep)), len(keep)] for keep in KEEPS], np.uint8)
# By hand and hold: the dice kept, in a word that is copied whole. Its top byte counts them.
_KEPT = _PADDED.view(np.uint64)[KEEP_OF, 0]
_ALL_FIVE = HOLDS - 1
_COUNT_SHIFT = np.uint64(8 * (_WORD - 1))


class _Columns(NamedTuple):
    # One list after another, and their lengths by game, turn and roll.
    dice: NDArray[np.int8]
    held: NDArray[np.int8]
    held_sizes: NDArray[np.uint8]
    # By game and turn.
    boxes: NDArray[np.uint8]
    points: NDArray[np.int16]
    # By box and game: the outcome of that box's metric.
    outcomes: NDArray[np.uint8]


def record_games(stream: Stream, start: Start, policy: Policy) -> Iterator[Records]:
    """Rolls that came before the start are empty lists."""
    rules, scoring, course = start.rules, scoring_of(start.rules), Course.of(start, policy)
    block, shape = Block.of(start, keeps_turns=True), (BLOCK, course.turns)
    unseen = ROLLS - 1 - start.opening.rolls_left if start.opening else 0
    dice_sizes = np.full((*shape, ROLLS), 5, np.uint8)
    dice_sizes[:, 0, :unseen] = 0
    room = dice_sizes.size * 5 + _WORD
    outcome_of = np.array(
        [np.searchsorted(points, range(POINTS_ROOM)) for points in rules.box_points], np.uint8
    )
    while True:
        _play_block(stream, scoring, course, block)
        columns = _Columns(
            np.empty(room, np.int8),
            np.empty(room, np.int8),
            np.zeros((*shape, ROLLS - 1), np.uint8),
            np.empty(shape, np.uint8),
            np.empty(shape, np.int16),
            np.empty((scoring.boxes, BLOCK), np.uint8),
        )
        block.moves[0, :unseen] = 0
        held, earned = _describe(block, outcome_of, columns), block.games[UPPER] == UPPER_TARGET
        dice = columns.dice[:-_WORD].reshape(BLOCK, -1)[:, 5 * unseen :].ravel()
        yield {
            "dice": Ragged(dice, dice_sizes) if unseen else dice.reshape(*shape, ROLLS, 5),
            "held": Ragged(columns.held[:held], columns.held_sizes),
            "boxes": Coded(columns.boxes, rules.boxes),
            "points": columns.points,
            "score": block.games[POINTS] + earned * np.uint16(rules.upper_bonus) - LOWEST_SCORE,
            "yahtzees": block.games[YAHTZEES].copy(),
            "upper-bonus": (~earned).view(np.uint8),
            **{f"box:{name}": columns.outcomes[box] for box, name in enumerate(rules.boxes)},
        }


@kernel
def _play_block(stream: Stream, scoring: Scoring, course: Course, block: Block) -> None:
    play_games(stream, scoring, course, block, BLOCK)


@kernel
def _describe(block: Block, outcome_of: NDArray[np.uint8], columns: _Columns) -> Any:
    """Fill the columns, and return how many dice were held."""
    hands, moves, written = block.hands.flat, block.moves.flat, block.points.flat
    sizes, boxes, points = columns.held_sizes.flat, columns.boxes.flat, columns.points.flat
    turns, held = len(block.points), np.uint64(0)
    for game in range(BLOCK):
        for turn in range(turns):
            row, first = game * turns + turn, turn * ROLLS * PADDED_BLOCK + game
            for roll in range(ROLLS):
                hand, move = hands[first + roll * PADDED_BLOCK], moves[first + roll * PADDED_BLOCK]
                store_word(columns.dice, (row * ROLLS + roll) * 5, _KEPT[hand, _ALL_FIVE])
                if roll < ROLLS - 1:
                    kept = _KEPT[hand, move]
                    store_word(columns.held, held, kept)
                    sizes[row * (ROLLS - 1) + roll] = kept >> _COUNT_SHIFT
                    held += kept >> _COUNT_SHIFT
            boxes[row], points[row] = move, written[turn * PADDED_BLOCK + game]
    for box in range(len(outcome_of)):
        scored, table, outcomes = block.scorecards[box], outcome_of[box], columns.outcomes[box]
        for game in range(BLOCK):
            outcomes[game] = table[scored[game]]
    return held
