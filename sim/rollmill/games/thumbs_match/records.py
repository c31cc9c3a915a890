"""Following each match of a crowd through its rounds, to write down its calls."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Ragged, Records
from rollmill.games.thumbs_match.kernel import PLAYING, Crowd, MatchRules, new_crowd, play_round
from rollmill.games.thumbs_match.moves import CALL, CALL_BITS
from rollmill.sampling.blocks import Row, Rows
from rollmill.sampling.streams import Stream

# A crowd is yielded in parts of at most this many moves.
_MOST_MOVES = 2**22


def record_matches(stream: Stream, size: int, rules: MatchRules, longest: int) -> Iterator[Records]:
    crowd = new_crowd(rules)
    while True:
        yield from _in_parts(*_follow(stream, size, rules, crowd), longest)


def _in_parts(
    lengths: NDArray[np.int64], callers: Row, moves: Rows, longest: int
) -> Iterator[Records]:
    ends = np.cumsum(lengths)
    at_once = max(1, _MOST_MOVES // int(lengths.max()) // len(moves))
    for first in range(0, len(lengths), at_once):
        part = slice(first, first + at_once)
        lines = slice(ends[first] - lengths[first], ends[part][-1])
        calls = lengths[part]
        yield {
            "caller": Ragged(callers[lines] + 1, calls),
            "fingers": _by_match_and_seat(_raised(moves[:, lines]), calls),
            "call": Ragged(_called(moves[:, lines]), calls),
            "winner": callers[ends[part] - 1],
            "calls": np.minimum(calls, longest) - 1,
        }


def _follow(
    stream: Stream, size: int, rules: MatchRules, crowd: Crowd
) -> tuple[NDArray[np.int64], Row, Rows]:
    """Return each match's length, and then match by match each call's caller and moves by seat."""
    states, players = rules.mix_at.shape
    crowd.waiting[rules.start, PLAYING] = size
    matches, state = np.arange(size, dtype=np.int32), np.full(size, rules.start, np.int16)
    lengths, rounds = np.zeros(size, np.int64), []
    while len(matches):
        trace = np.empty((players, len(matches)), np.int16)
        play_round(stream, rules, crowd, trace)
        by_lane = np.argsort(state, kind="stable")
        in_lanes = state[by_lane]
        rounds.append((matches[by_lane], in_lanes % players, trace))
        correct = _called(trace) == _raised(trace).sum(axis=0, dtype=np.int16)
        state[by_lane] = rules.after[in_lanes, correct.view(np.uint8)]
        lengths[matches] += 1
        matches, state = matches[state < states], state[state < states]
    starts = np.cumsum(lengths) - lengths
    table = np.empty((1 + players, lengths.sum()), np.int16)
    for call, (matches, callers, trace) in enumerate(rounds):
        lines = starts[matches] + call
        table[0, lines], table[1:, lines] = callers, trace
    return lengths, table[0], table[1:]


def _raised(moves: Rows) -> Rows:
    return np.asarray(moves & (CALL - 1))


def _called(moves: Rows) -> Row:
    """Only the caller's move has a call in it."""
    return np.asarray(moves.max(axis=0) >> CALL_BITS)


def _by_match_and_seat(raised: Rows, calls: NDArray[np.int64]) -> Ragged:
    players, lines = raised.shape
    lengths, starts = np.repeat(calls, calls), np.repeat(np.cumsum(calls) - calls, calls)
    places = np.arange(lines) + (players - 1) * starts
    values = np.empty(raised.size, raised.dtype)
    for seat in raised:
        values[places] = seat
        places += lengths
    return Ragged(values, np.repeat(calls[:, None], players, axis=1))
