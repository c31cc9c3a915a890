"""What each seat does in each position of a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError
from rollmill.games.strategies import Strategy, read_chances, read_count

# A move is the thumbs raised plus CALL times the total called.
CALL_BITS = 4
CALL = 1 << CALL_BITS


@dataclass(frozen=True)
class MatchView:
    hands: int
    others: tuple[int, ...]
    calling: bool


@dataclass(frozen=True)
class Moves:
    # Everyone's hands. Withdrawing one moves towards the front, and a match starts at the back.
    positions: list[tuple[int, ...]]
    # The distinct distributions over moves.
    mixes: list[dict[int, Fraction]]
    # The mix for each position and seat: when raising only, and when calling.
    mix_at: NDArray[np.int64]
    # For each seat, how far the position moves when it withdraws a hand.
    strides: NDArray[np.int64]


def tabulate_moves(strategies: Sequence[Strategy], hands: int) -> Moves:
    players = len(strategies)
    positions = list(product(range(1, hands + 1), repeat=players))
    mix_at = np.zeros((len(positions), players, 2), np.int64)
    numbers: dict[tuple[tuple[int, Fraction], ...], int] = {}
    asked: dict[tuple[int, MatchView], int] = {}
    for at, position in enumerate(positions):
        for (seat, strategy), calling in product(enumerate(strategies), (False, True)):
            view = MatchView(position[seat], position[seat + 1 :] + position[:seat], calling)
            key = id(strategy.function), view
            if key not in asked:
                mix = strategy.ask(view, partial(read_chances, read=partial(_read_move, view)))
                asked[key] = numbers.setdefault(tuple(sorted(mix.items())), len(numbers))
            mix_at[at, seat, int(calling)] = asked[key]
    strides = np.array([hands ** (players - 1 - seat) for seat in range(players)], np.int64)
    return Moves(positions, list(map(dict, numbers)), mix_at, strides)


def _read_move(view: MatchView, answer: object) -> int:
    if not view.calling:
        return read_count(answer, "the raise", view.hands)
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ConfigError(f"returned {answer!r:.60}; a caller's move is a pair (raise, call)")
    raised = read_count(answer[0], "the raise", view.hands)
    return raised + CALL * read_count(answer[1], "the call", view.hands + sum(view.others))
