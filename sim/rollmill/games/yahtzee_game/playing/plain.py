"""Counting and recording whole games."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Records
from rollmill.games.yahtzee_game.playing.kernel import (
    BLOCK,
    CARD,
    POINTS,
    UPPER,
    YAHTZEES,
    Block,
    new_games,
    play_turn,
)
from rollmill.games.yahtzee_game.policy import Policy
from rollmill.games.yahtzee_game.rules import HANDS, LOWEST_SCORE, ROLLS, UPPER_TARGET, Rules
from rollmill.games.yahtzee_game.scoring import POINTS_ROOM, Scoring, scoring_of
from rollmill.sampling.compiler import kernel
from rollmill.sampling.streams import Stream

_GAMES_A_CALL = 32 * BLOCK
_DICE = np.array(HANDS, np.int8)


class _Tallies(NamedTuple):
    scores: NDArray[np.int64]
    yahtzees: NDArray[np.int64]
    # Yes, then no.
    upper_bonus: NDArray[np.int64]
    # By box and points.
    boxes: NDArray[np.int64]


def count_games(stream: Stream, rules: Rules, policy: Policy, trials: int) -> list[int]:
    scoring = scoring_of(rules)
    shapes = (rules.top_score + 1, scoring.boxes + 1, 2, (scoring.boxes, POINTS_ROOM))
    tallies = _Tallies(*(np.zeros(shape, np.int64) for shape in shapes))
    games, block = new_games(policy, BLOCK), Block.empty(scoring.boxes)
    for played in range(0, trials, _GAMES_A_CALL):
        _count(stream, scoring, policy, min(trials - played, _GAMES_A_CALL), games, block, tallies)
    boxes = (tallies.boxes[box, list(points)] for box, points in enumerate(rules.box_points))
    totals = (tallies.scores[LOWEST_SCORE:], tallies.yahtzees, tallies.upper_bonus)
    counts: list[int] = np.concatenate([*totals, *boxes]).tolist()
    return counts


@kernel
def _count(
    stream: Stream,
    scoring: Scoring,
    policy: Policy,
    trials: int,
    room: NDArray[np.uint16],
    block: Block,
    tallies: _Tallies,
) -> None:
    for played in range(0, trials, BLOCK):
        games = room[: min(trials - played, BLOCK)]
        for game in range(len(games)):
            games[game, CARD] = policy.first_card
            games[game, UPPER] = games[game, POINTS] = games[game, YAHTZEES] = 0
        for turn in range(scoring.boxes):
            play_turn(stream, scoring, policy, games, block, turn)
            boxes, points = block.moves[turn, ROLLS - 1], block.points[turn]
            for game in range(len(games)):
                tallies.boxes[boxes[game], points[game]] += 1
        for game in range(len(games)):
            earned = np.int64(games[game, UPPER] == UPPER_TARGET)
            tallies.scores[games[game, POINTS] + earned * scoring.upper_bonus] += 1
            tallies.yahtzees[games[game, YAHTZEES]] += 1
            tallies.upper_bonus[1 - earned] += 1


def record_games(stream: Stream, rules: Rules, policy: Policy) -> Iterator[Records]:
    scoring = scoring_of(rules)
    while True:
        games, block = new_games(policy, BLOCK), Block.empty(scoring.boxes)
        for turn in range(scoring.boxes):
            play_turn(stream, scoring, policy, games, block, turn)
        yield _describe(rules, games.astype(np.int64), block)


def _describe(rules: Rules, games: NDArray[np.int64], block: Block) -> Records:
    dice = _DICE[block.hands.transpose(2, 0, 1)]
    moves = block.moves.transpose(2, 0, 1)
    thrown = moves[:, :, :-1, None] >> np.arange(5) & 1 == 0
    boxes, points = moves[:, :, -1], block.points.T.astype(np.int16)
    earned = games[:, UPPER] == UPPER_TARGET
    records: dict[str, NDArray[Any]] = {
        "dice": dice,
        "held": np.ma.masked_array(dice[:, :, :-1], thrown),
        "boxes": np.array(rules.boxes)[boxes],
        "points": points,
        "score": games[:, POINTS] + earned * rules.upper_bonus - LOWEST_SCORE,
        "yahtzees": games[:, YAHTZEES],
        "upper-bonus": np.where(earned, 0, 1),
    }
    for box, name in enumerate(rules.boxes):
        records[f"box:{name}"] = np.searchsorted(rules.box_points[box], points[boxes == box])
    return records
