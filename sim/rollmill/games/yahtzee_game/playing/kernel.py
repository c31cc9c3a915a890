"""Playing games side by side, a roll at a time.

A policy is far larger than the CPU's caches. So several blocks of games play each turn before any
plays the next, while that part of the table is at hand. They do so in waves: a wave's lookups are
all prefetched before the first is made, so that the games wait for memory together. All but the
lookups themselves is done in lanes.

A block takes the words for all its turns before the next takes any, and takes them for a full
block. So a game's dice do not depend on how many are played.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.playing.course import NO_HAND, Course
from rollmill.games.yahtzee_game.playing.dice import (
    WAVE,
    arrivals,
    redraw_spare_words,
    replace_unheld,
    throw_five,
)
from rollmill.games.yahtzee_game.policy import BY_ARRIVAL, UPPER_TOTALS, Policy
from rollmill.games.yahtzee_game.positions import ALIKE_FACE, HOLDS
from rollmill.games.yahtzee_game.rules import HANDS, ROLLS, UPPER_BOXES, UPPER_TARGET
from rollmill.games.yahtzee_game.scoring import BOX_ROOM, Scoring, is_joker, yahtzee_bonus
from rollmill.games.yahtzee_game.start import Start
from rollmill.sampling.blocks import Row, Rows
from rollmill.sampling.compiler import inline, subroutine
from rollmill.sampling.generator import fill
from rollmill.sampling.internals.memory import gather, prefetch
from rollmill.sampling.lanes import (
    LANES_8,
    LANES_16,
    LANES_32,
    bit_count,
    filled,
    held_lanes,
    load,
    load_like,
    store,
    where,
)
from rollmill.sampling.streams import CURSOR, Stream, aligned

BLOCK = 4096
# Rows that are a power of two apart would compete for one set of the cache.
_PADDING = 64
PADDED_BLOCK = BLOCK + _PADDING
_HAND_DICE = np.array(HANDS, np.uint8) - 1
_FIVE_ALIKE = tuple(np.flatnonzero(ALIKE_FACE).tolist())

# The rows of `games`. POINTS leaves out the upper bonus, which follows from UPPER.
CARD, UPPER, POINTS, YAHTZEES = range(4)


class Block(NamedTuple):
    """Working memory for a block, and what happened in the games of all that take turns in it."""

    # These three are for all those blocks. Each but the last has a copy of the stream.
    games: NDArray[np.uint16]
    streams: NDArray[np.uint64]
    # The points by box and game, with the boxes that were filled from the start.
    scorecards: NDArray[np.uint8]
    # For each game, where its entries start in the policy's rows.
    states: NDArray[np.uint32]
    # Random bits for one turn, and the same as a 32-bit word for each roll and game.
    bits: NDArray[np.uint64]
    words: NDArray[np.uint32]
    # For each roll and game of the wave: its entry, and then the place of its move.
    places: NDArray[np.uint32]
    # For each game of the wave: where to look in a smaller table.
    room: NDArray[np.uint32]
    # For the wave: the sorted dice that show, the next five, and a row for throwing them.
    dice: NDArray[np.uint8]
    thrown: NDArray[np.uint8]
    results: NDArray[np.uint16]
    no_holds: NDArray[np.uint8]
    # By turn, roll and game.
    hands: NDArray[np.uint8]
    moves: NDArray[np.uint8]
    # By turn and game.
    points: NDArray[np.uint8]

    @classmethod
    def of(cls, start: Start, blocks: int = 1, keeps_turns: bool = False) -> "Block":
        """Unless turns are kept, each takes the place of the last, which spares the cache."""
        turns = len(start.open_boxes) if keeps_turns else 1
        scorecards = aligned((len(start.rules.boxes), blocks * BLOCK + _PADDING), np.uint8)
        for box, points in start.filled:
            scorecards[box] = points
        bits = aligned(ROLLS * BLOCK // 2, np.uint64)
        return cls(
            aligned((4, blocks * BLOCK), np.uint16),
            aligned((blocks - 1, CURSOR + 1), np.uint64),
            scorecards,
            aligned(BLOCK, np.uint32),
            bits,
            bits.view(np.uint32),
            aligned((ROLLS, WAVE), np.uint32),
            aligned(WAVE, np.uint32),
            aligned((5, WAVE), np.uint8),
            aligned((5, WAVE), np.uint8),
            aligned(WAVE, np.uint16),
            aligned(WAVE, np.uint8),
            aligned((turns, ROLLS, PADDED_BLOCK), np.uint8),
            aligned((turns, ROLLS, PADDED_BLOCK), np.uint8),
            aligned((turns, PADDED_BLOCK), np.uint8),
        )


@subroutine
def play_games(stream: Stream, scoring: Scoring, course: Course, block: Block, count: int) -> None:
    """Play games from start to finish, up to as many as there is room for."""
    last = (count - 1) // BLOCK
    for row in range(len(block.games)):
        for at in range(0, (last + 1) * BLOCK, LANES_16):
            store(block.games[row], at, filled(block.games, course.first_game[row]))
    for number in range(last):
        for word in range(len(stream)):
            block.streams[number, word] = stream[word]
        for _ in range(course.turns):
            _draw_words(stream, block)
    for turn in range(course.turns):
        for number in range(last + 1):
            own, start = block.streams[number] if number < last else stream, number * BLOCK
            play_turn(own, scoring, course, block, start, min(count - start, BLOCK), turn)


@subroutine
def play_turn(
    stream: Stream,
    scoring: Scoring,
    course: Course,
    block: Block,
    start: int,
    count: int,
    turn: int,
) -> None:
    """Play one turn of a block's first games, and of any others that share a wave."""
    _draw_words(stream, block)
    count += -count % WAVE
    _find_states(block, start, count)
    opens = turn == 0 and course.showing != NO_HAND
    moves = course.opening_moves if opens else course.policy.moves
    turn %= len(block.hands)
    places, chosen = block.places, block.moves[turn]
    for first in range(0, count, WAVE):
        _find_entries(course.policy, block.states[first:], places)
        for roll in range(ROLLS):
            throw_five(block.words[roll * BLOCK + first :], block.results, block.thrown)
            if opens and not roll:
                _show_hand(course, block.thrown, places)
            holds = chosen[roll - 1, first:] if roll else block.no_holds
            replace_unheld(block.dice, holds, block.thrown, block.hands[turn, roll, first:])
            _find_moves(moves, places[roll], block, turn, roll, first)
        _find_points(scoring, block, turn, first)
    _settle_rare_games(scoring, block, start, count, turn)
    _write_boxes(scoring, block, start, count, turn)


@inline
def _draw_words(stream: Stream, block: Block) -> None:
    fill(stream, block.bits)
    redraw_spare_words(stream, block.words)


@inline
def _find_states(block: Block, start: int, count: int) -> None:
    cards, uppers, states = block.games[CARD, start:], block.games[UPPER, start:], block.states
    for at in range(0, count, LANES_32):
        card = load_like(cards, at, load(states, at))
        store(states, at, (card * UPPER_TOTALS + load_like(uppers, at, card)) * ROLLS)


@inline
def _find_entries(policy: Policy, states: Row, places: Rows) -> None:
    for at in range(0, WAVE, LANES_32):
        # A state's entries may straddle two cache lines.
        prefetch(policy.rows, states, at)
        prefetch(policy.rows[0, 0, ROLLS - 1 :], states, at)
    for at in range(0, WAVE, LANES_32):
        for roll in range(ROLLS):
            entries = gather(policy.rows[0, 0, roll:], states, at)
            store(places, roll * WAVE + at, entries)


@inline
def _show_hand(course: Course, thrown: Rows, places: Rows) -> None:
    for game in range(WAVE):
        for die in range(5):
            thrown[die, game] = _HAND_DICE[course.showing, die]
        for roll in range(ROLLS):
            places[roll, game] = course.opening_entries[roll]


@inline
def _find_moves(moves: Row, places: Row, block: Block, turn: int, roll: int, first: int) -> None:
    """Turn a roll's entries into the places of their moves, and look those up."""
    hands, holds = block.hands[turn], block.moves[turn]
    for at in range(0, WAVE, LANES_32):
        entry, game = load(places, at), roll * PADDED_BLOCK + first + at
        place, by_arrival = entry + load_like(hands, game, entry), entry & BY_ARRIVAL != 0
        # Nothing is held before the first roll, so its rows are all by hand.
        if held_lanes(by_arrival):
            before, words = game - PADDED_BLOCK, load(block.words, roll * BLOCK + first + at)
            choices = load_like(hands, before, entry) * HOLDS + load_like(holds, before, entry)
            arrival = arrivals(choices, words, block.room)
            place = where(by_arrival, entry - BY_ARRIVAL + arrival, place)
        store(places, at, place)
        prefetch(moves, places, at)
    for at in range(0, WAVE, LANES_32):
        store(holds[roll], first + at, gather(moves, places, at))


@inline
def _find_points(scoring: Scoring, block: Block, turn: int, first: int) -> None:
    hands, boxes, room = block.hands[turn, ROLLS - 1], block.moves[turn, ROLLS - 1], block.room
    for at in range(0, WAVE, LANES_32):
        hand = load_like(hands, first + at, load(room, at))
        store(room, at, hand * BOX_ROOM + load_like(boxes, first + at, hand))
    for at in range(0, WAVE, LANES_32):
        store(block.points[turn], first + at, gather(scoring.points, room, at))


@subroutine
def _settle_rare_games(scoring: Scoring, block: Block, start: int, count: int, turn: int) -> None:
    """See to jokers and bonuses for five alike, and to cards that are still flawless."""
    hands, boxes = block.hands[turn, ROLLS - 1], block.moves[turn, ROLLS - 1]
    cards, written = block.games[CARD, start:], block.points[turn]
    totals, yahtzees = block.games[POINTS, start:], block.games[YAHTZEES, start:]
    for at in range(0, count, LANES_16):
        rare = load(cards, at) & scoring.flawless != 0
        for alike in _FIVE_ALIKE:
            rare |= load_like(hands, at, rare) == alike
        left = held_lanes(rare)
        while left:
            below = left - np.uint64(1)
            game, left = np.uint64(at) + bit_count(below & ~left), left & below
            card, hand, box = cards[game], hands[game], boxes[game]
            written[game] = points = scoring.points[is_joker(card, hand), hand, box]
            bonus = yahtzee_bonus(scoring, card, hand)
            totals[game] += bonus
            yahtzees[game] += ALIKE_FACE[hand] != 0
            cards[game] &= ~(scoring.flawless * (points + bonus != scoring.top_gains[box]))


@subroutine
def _write_boxes(scoring: Scoring, block: Block, start: int, count: int, turn: int) -> None:
    cards, uppers, totals = (
        block.games[CARD, start:],
        block.games[UPPER, start:],
        block.games[POINTS, start:],
    )
    boxes, written = block.moves[turn, ROLLS - 1], block.points[turn]
    for at in range(0, count, LANES_16):
        card = load(cards, at)
        box, points = load_like(boxes, at, card), load_like(written, at, card)
        # Only the Yahtzee box can hold 50.
        store(cards, at, card | 1 << box | (points == 50) & scoring.earns_bonus)
        upper = load(uppers, at) + (points & (box < UPPER_BOXES))
        store(uppers, at, where(upper < UPPER_TARGET, upper, UPPER_TARGET))
        store(totals, at, load(totals, at) + points)
    for number in range(len(block.scorecards)):
        row = block.scorecards[number, start:]
        for at in range(0, count, LANES_8):
            store(row, at, where(load(boxes, at) == number, load(written, at), load(row, at)))
