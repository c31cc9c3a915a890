"""The chance of a perfect game, by fixed-effort splitting.

A crowd of games plays a turn. Those that can still score 1575 are copied until the crowd is whole
again, and so on to the last turn. Every survivor expects the same number of copies, so the product
of the shares that survive is an unbiased estimate, whatever the size of the crowd.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from rollmill.games.yahtzee_game.playing.course import Course
from rollmill.games.yahtzee_game.playing.kernel import (
    BLOCK,
    CARD,
    POINTS,
    UPPER,
    Block,
    play_turn,
)
from rollmill.games.yahtzee_game.policy import FLAWLESS, Policy
from rollmill.games.yahtzee_game.rules import PERFECT_SCORE, UPPER_TARGET
from rollmill.games.yahtzee_game.scoring import Scoring, scoring_of
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.compiler import kernel
from rollmill.sampling.generator import next_below
from rollmill.sampling.streams import Stream


def estimate_perfect(stream: Stream, start: Start, policy: Policy, crowd: int) -> Fraction:
    rules, scoring, course = start.rules, scoring_of(start.rules), Course.of(start, policy)
    games, block = np.tile(course.first_game, (crowd, 1)), Block.of(start)
    estimate = Fraction(1)
    for turn in range(course.turns):
        for part in np.split(games, range(BLOCK, crowd, BLOCK)):
            block.games[:, : len(part)] = part.T
            _play_turn(stream, scoring, course, block, len(part), turn)
            part[:] = block.games[:, : len(part)].T
        survivors = games[games[:, CARD] & FLAWLESS != 0]
        if not len(survivors):
            return Fraction(0)
        estimate *= Fraction(len(survivors), crowd)
        # Copies are dealt round from a random start, so the odd ones favour nobody.
        dealt = np.roll(survivors, _draw_below(stream, len(survivors)), axis=0)
        games = np.resize(dealt, games.shape)
    # The score has the last word, not the flag that guided the copying.
    scores = games[:, POINTS] + rules.upper_bonus * (games[:, UPPER] == UPPER_TARGET)
    return estimate * Fraction(int(np.count_nonzero(scores == PERFECT_SCORE)), crowd)


@kernel
def _play_turn(
    stream: Stream, scoring: Scoring, course: Course, block: Block, count: int, turn: int
) -> None:
    play_turn(stream, scoring, course, block, 0, count, turn)


@kernel
def _draw_below(stream: Stream, bound: int) -> Any:
    return next_below(stream, bound)
