"""Playing a block of games side by side, a roll at a time.

A policy is far larger than the CPU's caches. So each pass over the block ends by prefetching the
move that the next pass needs, and the games wait for memory together.

Every turn draws the words for a full block, so a game's dice do not depend on how many are played.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.playing.dice import redraw_spare_words, throw
from rollmill.games.yahtzee_game.playing.prefetch import prefetch
from rollmill.games.yahtzee_game.policy import BY_ARRIVAL, UPPER_TOTALS, Policy
from rollmill.games.yahtzee_game.positions import ALIKE_FACE, ARRIVAL_HAND, KEEP_OF
from rollmill.games.yahtzee_game.rules import ROLLS, UPPER_BOXES, UPPER_TARGET
from rollmill.games.yahtzee_game.scoring import Scoring, card_after, is_joker, yahtzee_bonus
from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.generator import fill
from rollmill.sampling.streams import Stream, aligned

BLOCK = 256

# The columns of `games`. POINTS leaves out the upper bonus, which follows from UPPER.
CARD, UPPER, POINTS, YAHTZEES = range(4)


class Block(NamedTuple):
    """Working memory, which ends up holding all that happened in the block's games."""

    # Random bits for one turn, and the same as a 32-bit word for each roll and game.
    bits: NDArray[np.uint64]
    words: NDArray[np.uint32]
    # Each game's entries for this turn, and where in the policy its next move is.
    entries: NDArray[np.uint32]
    next_move: NDArray[np.uint32]
    # By turn, roll and game.
    hands: NDArray[np.uint8]
    moves: NDArray[np.uint8]
    # By turn and game.
    points: NDArray[np.uint8]

    @classmethod
    def empty(cls, turns: int) -> "Block":
        bits = aligned(ROLLS * BLOCK // 2, np.uint64)
        return cls(
            bits,
            bits.view(np.uint32),
            aligned((ROLLS, BLOCK), np.uint32),
            aligned(BLOCK, np.uint32),
            aligned((turns, ROLLS, BLOCK), np.uint8),
            aligned((turns, ROLLS, BLOCK), np.uint8),
            aligned((turns, BLOCK), np.uint8),
        )


def new_games(policy: Policy, count: int) -> NDArray[np.uint16]:
    games = np.zeros((count, 4), np.uint16)
    games[:, CARD] = policy.first_card
    return games


@inline
def _find_move(policy: Policy, entry: Any, arrival: Any, hand: Any) -> Any:
    place = np.uint32(entry - BY_ARRIVAL + arrival if entry & BY_ARRIVAL else entry + hand)
    prefetch(policy.moves, place)
    return place


@subroutine
def _roll_all(policy: Policy, games: NDArray[np.uint16], block: Block, turn: int) -> None:
    hands = block.hands[turn, 0]
    for game in range(len(games)):
        card, upper = games[game, CARD], games[game, UPPER]
        for roll in range(ROLLS):
            block.entries[roll, game] = policy.rows[card, upper, roll]
        hand = throw(0, block.words[game])
        hands[game] = hand
        block.next_move[game] = _find_move(policy, block.entries[0, game], hand, hand)


@subroutine
def _hold_and_roll(policy: Policy, count: int, block: Block, turn: int, roll: int) -> None:
    shown, holds = block.hands[turn, roll - 1], block.moves[turn, roll - 1]
    hands, entries, words = (
        block.hands[turn, roll],
        block.entries[roll],
        block.words[roll * BLOCK :],
    )
    for game in range(count):
        hold = policy.moves[block.next_move[game]]
        arrival = throw(KEEP_OF[shown[game], hold], words[game])
        hand = ARRIVAL_HAND[arrival]
        holds[game], hands[game] = hold, hand
        block.next_move[game] = _find_move(policy, entries[game], arrival, hand)


@subroutine
def _fill_boxes(
    scoring: Scoring, policy: Policy, games: NDArray[np.uint16], block: Block, turn: int
) -> None:
    hands, boxes = block.hands[turn, ROLLS - 1], block.moves[turn, ROLLS - 1]
    written = block.points[turn]
    for game in range(len(games)):
        card, hand, box = games[game, CARD], hands[game], policy.moves[block.next_move[game]]
        points = gain = np.int64(scoring.points[0, hand, box])
        if ALIKE_FACE[hand]:
            points = np.int64(scoring.points[is_joker(card, hand), hand, box])
            gain = points + yahtzee_bonus(scoring, card, hand)
            games[game, YAHTZEES] += 1
        lost = scoring.flawless * (gain != scoring.top_gains[box])
        following = card_after(scoring, card, box, points) & ~lost
        upper = min(games[game, UPPER] + points * (box < UPPER_BOXES), UPPER_TARGET)
        games[game, CARD], games[game, UPPER] = following, upper
        games[game, POINTS] += gain
        boxes[game], written[game] = box, points
        prefetch(policy.rows, (following * UPPER_TOTALS + upper) * ROLLS + 1)


@kernel
def play_turn(
    stream: Stream,
    scoring: Scoring,
    policy: Policy,
    games: NDArray[np.uint16],
    block: Block,
    turn: int,
) -> None:
    """Play one turn of each game, a block at a time."""
    for first in range(0, len(games), BLOCK):
        some = games[first : first + BLOCK]
        fill(stream, block.bits)
        redraw_spare_words(stream, block.words)
        _roll_all(policy, some, block, turn)
        for roll in range(1, ROLLS):
            _hold_and_roll(policy, len(some), block, turn, roll)
        _fill_boxes(scoring, policy, some, block, turn)
