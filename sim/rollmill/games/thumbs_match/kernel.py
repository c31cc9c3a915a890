"""Playing a crowd of matches side by side, one call each in every round.

A state is a position and who calls in it. Matches in the same state draw from the same mixes, so
their calls are played together in lanes, with every player's move drawn afresh. Those that call
correctly go on to one state, and the rest to another.

Within a state, lanes go to matches in the order of their numbers, which is settled before the
moves are drawn. So a crowd's first matches hold the first lanes of each state, and counting them
takes no record of which is which.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.games.thumbs_match.moves import CALL, CALL_BITS, Moves
from rollmill.sampling.blocks import BLOCK, Counts, Row, Rows
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import LANES_16, bit_count, held_lanes, load, store
from rollmill.sampling.streams import Stream, aligned
from rollmill.sampling.weighted_runs import MARGIN, Mixes, Supply, draw_run, new_supply, with_heads
from rollmill.sampling.weights import Weights

PLAYING, COUNTED = range(2)


class MatchRules(NamedTuple):
    """States are numbered position * players + caller. After them comes one for each winner."""

    mixes: Mixes
    # By state and seat.
    mix_at: NDArray[np.int64]
    # By state: the next one after a wrong call, and after a correct one.
    after: NDArray[np.int64]
    start: int


class Crowd(NamedTuple):
    # By state: the matches playing, and how many of them are counted. `moved` is the next round's.
    waiting: NDArray[np.int64]
    moved: NDArray[np.int64]
    supply: Supply
    # For each call in play: one seat's move, and the total called less the thumbs raised so far.
    moves: Row
    shortfall: Row


def state_rules(moves: Moves, weights: Weights, again: bool) -> MatchRules:
    players = moves.mix_at.shape[1]
    number_of = {hands: number for number, hands in enumerate(moves.positions)}
    after = []
    for number, hands in enumerate(moves.positions):
        for caller in range(players):
            following = (caller + 1) % players
            left = (*hands[:caller], hands[caller] - 1, *hands[caller + 1 :])
            if left[caller]:
                correct = number_of[left] * players + (caller if again else following)
            else:
                correct = len(number_of) * players + caller
            after.append((number * players + following, correct))
    calling = np.eye(players, dtype=bool)
    mix_at = np.where(calling, moves.mix_at[:, None, :, 1], moves.mix_at[:, None, :, 0])
    start = number_of[max(number_of)] * players
    return MatchRules(
        with_heads(weights), mix_at.reshape(-1, players), np.array(after, np.int64), start
    )


def new_crowd(rules: MatchRules) -> Crowd:
    waiting, moved = np.zeros((2, sum(rules.mix_at.shape), 2), np.int64)
    moves, shortfall = aligned((2, BLOCK + MARGIN), np.int16)
    return Crowd(waiting, moved, new_supply(), moves, shortfall)


@kernel
def count_matches(
    stream: Stream,
    trials: int,
    size: int,
    rules: MatchRules,
    crowd: Crowd,
    counts: Counts,
    none: Rows,
) -> None:
    """Count by winner and length, in crowds of `size`. `none` is a trace with no room."""
    states, players = rules.mix_at.shape
    for left in range(trials, 0, -size):
        crowd.waiting[rules.start, PLAYING] = size
        crowd.waiting[rules.start, COUNTED] = unfinished = min(left, size)
        calls = 0
        while unfinished:
            play_round(stream, rules, crowd, none)
            calls += 1
            for seat in range(players):
                won = crowd.waiting[states + seat, COUNTED]
                counts[seat, min(calls, counts.shape[1]) - 1] += won
                unfinished -= won


@kernel
def play_round(stream: Stream, rules: MatchRules, crowd: Crowd, trace: Rows) -> None:
    """Play one call of every match. If `trace` has rows, each takes one seat's moves, by state."""
    traced = 0
    for state in range(len(rules.after)):
        playing, counted = crowd.waiting[state, PLAYING], crowd.waiting[state, COUNTED]
        if not playing:
            continue
        correct = counted_correct = 0
        for done in range(0, playing, BLOCK):
            calls = min(BLOCK, playing - done)
            _play_calls(stream, rules, state, crowd, calls, trace, traced)
            found = _count_correct(crowd.shortfall, calls)
            correct += found
            if counted - done < calls:
                found = _count_correct(crowd.shortfall, counted - done)
            counted_correct += found
            traced += calls
        after_wrong, after_correct = rules.after[state, 0], rules.after[state, 1]
        crowd.moved[after_wrong, PLAYING] += playing - correct
        crowd.moved[after_wrong, COUNTED] += counted - counted_correct
        crowd.moved[after_correct, PLAYING] += correct
        crowd.moved[after_correct, COUNTED] += counted_correct
    waiting, moved = crowd.waiting.reshape(-1), crowd.moved.reshape(-1)
    for at in range(len(moved)):
        waiting[at], moved[at] = moved[at], 0


@inline
def _play_calls(
    stream: Stream,
    rules: MatchRules,
    state: int,
    crowd: Crowd,
    calls: int,
    trace: Rows,
    traced: int,
) -> None:
    for seat in range(rules.mix_at.shape[1]):
        draw_run(stream, crowd.supply, rules.mixes, rules.mix_at[state, seat], crowd.moves, calls)
        kept = -1 if seat else 0
        for at in range(0, calls, LANES_16):
            move = load(crowd.moves, at)
            called, raised = move >> CALL_BITS, move & (CALL - 1)
            store(crowd.shortfall, at, (load(crowd.shortfall, at) & kept) + called - raised)
        if len(trace):
            for call in range(calls):
                trace[seat, np.uint64(traced + call)] = crowd.moves[call]


@inline
def _count_correct(shortfall: Row, calls: int) -> Any:
    correct = np.uint64(0)
    for at in range(0, calls, LANES_16):
        in_play = (np.uint64(1) << np.uint64(min(calls - at, LANES_16))) - np.uint64(1)
        correct += bit_count(held_lanes(load(shortfall, at) == 0) & in_play)
    return np.int64(correct)
