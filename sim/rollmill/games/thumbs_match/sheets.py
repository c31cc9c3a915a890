"""Advice for a match for two: every move in every position, with its worth and its share."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import pyarrow as pa

from rollmill.games.advice import MOVE, PLAYER
from rollmill.games.thumbs_match.best_play import SEATS, Call, value_calls
from rollmill.games.thumbs_match.moves import Moves


def moves_table(moves: Moves, again: bool) -> pa.Table:
    """A move's worth is the first player's chance to win, if both go back to their strategies."""
    calls, rows = value_calls(moves, again), []
    places = reversed(range(len(moves.positions)))
    for seat, at, calling in product(SEATS, places, (True, False)):
        own, other = moves.positions[at][seat], moves.positions[at][1 - seat]
        call = calls[at, seat if calling else 1 - seat]
        options = _guesses(call, other) if calling else _raises(call, own)
        ranked = sorted(options, key=lambda option: option[1], reverse=seat == 0)
        rows += [
            {PLAYER: seat + 1, "hands": own, "others": other, "calling": calling, MOVE: move}
            | {
                "exact": float(worth),
                "loss": float(abs(ranked[0][1] - worth)),
                "share": float(share),
            }
            for move, worth, share in ranked
        ]
    return pa.Table.from_pylist(rows)


def _guesses(call: Call, thumbs: int) -> Iterator[tuple[str, Fraction, Fraction]]:
    """The caller's own thumbs make no difference, so a call is named by what it adds to them."""
    for guess in sorted({*range(thumbs + 1), *call.guesses}):
        move = f"call own {'-' if guess < 0 else '+'} {abs(guess)}"
        yield move, call.value(guesses={guess: Fraction(1)}), call.guesses.get(guess, Fraction(0))


def _raises(call: Call, thumbs: int) -> Iterator[tuple[str, Fraction, Fraction]]:
    for raised in range(thumbs + 1):
        worth = call.value(raises={raised: Fraction(1)})
        yield f"raise {raised}", worth, call.raises.get(raised, Fraction(0))
