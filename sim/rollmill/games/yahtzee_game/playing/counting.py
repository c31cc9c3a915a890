"""Counting whole games."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.playing.course import Course
from rollmill.games.yahtzee_game.playing.kernel import (
    BLOCK,
    POINTS,
    UPPER,
    YAHTZEES,
    Block,
    play_games,
)
from rollmill.games.yahtzee_game.policy import Policy
from rollmill.games.yahtzee_game.rules import LOWEST_SCORE, UPPER_TARGET
from rollmill.games.yahtzee_game.scoring import POINTS_ROOM, Scoring, scoring_of
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling import blocks
from rollmill.sampling.compiler import kernel
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally

# A whole batch: the more games share a turn, the more often a row of the policy is in the cache.
_BLOCKS_IN_TURN = 32
Look: TypeAlias = Callable[[Block, int], None]
_latest = threading.local()


class _Tallies(NamedTuple):
    scores: NDArray[np.int64]
    yahtzees: NDArray[np.int64]
    # Yes, then no.
    upper_bonus: NDArray[np.int64]
    # By box and points.
    boxes: NDArray[np.int64]


def count_games(
    stream: Stream, start: Start, policy: Policy, trials: int, look: Look | None = None
) -> list[int]:
    """`look` is shown the games as they are played, with the number of those that count."""
    rules, scoring, course = start.rules, scoring_of(start.rules), Course.of(start, policy)
    shapes = (rules.top_score + 1, scoring.boxes + 1, 2, (scoring.boxes, POINTS_ROOM))
    tallies = _Tallies(*(np.zeros(shape, np.int64) for shape in shapes))
    block, scratch = _block_for(start), blocks.new_scratch()
    most = np.array([points[-1] for points in rules.box_points])
    at_once = _BLOCKS_IN_TURN * BLOCK
    for played in range(0, trials, at_once):
        count = min(trials - played, at_once)
        _count(stream, scoring, course, count, block, most, tallies, scratch)
        if look:
            look(block, count)
    boxes = (tallies.boxes[box, list(points)] for box, points in enumerate(rules.box_points))
    totals = (tallies.scores[LOWEST_SCORE:], tallies.yahtzees, tallies.upper_bonus)
    counts: list[int] = np.concatenate([*totals, *boxes]).tolist()
    return counts


def _block_for(start: Start) -> Block:
    """Reuse this thread's last block, since the system is slow to hand out fresh megabytes."""
    card = start.rules, start.filled
    if getattr(_latest, "card", None) != card:
        _latest.block, _latest.card = Block.of(start, _BLOCKS_IN_TURN), card
    block: Block = _latest.block
    return block


def outcomes_in(block: Block, games: int, start: Start, metric: int) -> NDArray[Any]:
    """Return one metric's outcome in each game: the score, Yahtzees, the bonus, and then boxes."""
    rules, earned = start.rules, block.games[UPPER, :games] == UPPER_TARGET
    outcomes: NDArray[Any]
    if metric == 0:
        outcomes = (
            block.games[POINTS, :games] + earned * np.uint16(rules.upper_bonus) - LOWEST_SCORE
        )
    elif metric < 3:
        outcomes = block.games[YAHTZEES, :games].copy() if metric == 1 else (~earned).view(np.uint8)
    else:
        outcome_of = np.searchsorted(rules.box_points[metric - 3], np.arange(POINTS_ROOM))
        outcomes = outcome_of.take(block.scorecards[metric - 3, :games])
    return outcomes


@kernel
def _count(
    stream: Stream,
    scoring: Scoring,
    course: Course,
    count: int,
    block: Block,
    most_points: NDArray[np.int64],
    tallies: _Tallies,
    scratch: blocks.Scratch,
) -> None:
    games = block.games
    play_games(stream, scoring, course, block, count)
    for first in range(0, count, blocks.BLOCK):
        tally(games[YAHTZEES, first:], count - first, tallies.yahtzees, scratch)
        for box, most in enumerate(most_points):
            counts = tallies.boxes[box, : most + 1]
            tally(block.scorecards[box, first:], count - first, counts, scratch)
    earners = np.int64(0)
    for game in range(count):
        earned = np.int64(games[UPPER, game] == UPPER_TARGET)
        tallies.scores[games[POINTS, game] + earned * scoring.upper_bonus] += 1
        earners += earned
    tallies.upper_bonus[0] += earners
    tallies.upper_bonus[1] += count - earners
