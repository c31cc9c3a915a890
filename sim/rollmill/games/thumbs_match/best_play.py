"""What each move is worth in a match for two, and the best response to a fixed strategy.

Only two things matter in a call: the caller's guess of the other's thumbs, and what the other
raises. A position is left only by a correct call, so positions are solved from the fewest hands
up. Within one, the players call in turn until one is right, which is a geometric series.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

from rollmill.games.thumbs_match.moves import CALL, Moves

SEATS = (0, 1)
# Chances by a number of thumbs: those that a player raises, or that a caller guesses.
Mix = dict[int, Fraction]
# Raising one thumb and calling none, which cannot be right. It is a guess of -1.
_SURE_MISS = -1


@dataclass(frozen=True)
class Call:
    """One seat's call in one position. Values are the chances that the first seat wins."""

    guesses: Mix
    raises: Mix
    if_right: Fraction
    if_wrong: Fraction

    def value(self, guesses: Mix | None = None, raises: Mix | None = None) -> Fraction:
        """Return the call's value, if either player did otherwise just this once."""
        right = _chance_right(guesses or self.guesses, raises or self.raises)
        return right * self.if_right + (1 - right) * self.if_wrong


def value_calls(
    moves: Moves, again: bool, responder: int | None = None
) -> dict[tuple[int, int], Call]:
    """Value each position's calls, by its number and the caller. A `responder` plays its best."""
    calls: dict[tuple[int, int], Call] = {}
    for at, hands in enumerate(moves.positions):
        if_right = [
            Fraction(caller == 0)
            if hands[caller] == 1
            else calls[at - int(moves.strides[caller]), caller if again else 1 - caller].value()
            for caller in SEATS
        ]
        guesses = [_guesses(moves.mixes[moves.mix_at[at, caller, 1]]) for caller in SEATS]
        raises = [moves.mixes[moves.mix_at[at, 1 - caller, 0]] for caller in SEATS]
        options = (
            [(guesses, raises)]
            if responder is None
            else _extremes(responder, hands[responder], guesses, raises)
        )
        ending = (pair for said, shown in options if (pair := _in_turn(said, shown, if_right)))
        # Both calls lead to each other, so what is best for one is best for the other.
        best = (min if responder else max)(ending, key=lambda pair: sum(c.value() for c in pair))
        calls[at, 0], calls[at, 1] = best
    return calls


def with_best_response(moves: Moves, again: bool, seat: int) -> Moves:
    """Replace one seat's moves by its best response to the other's."""
    calls, mixes = value_calls(moves, again, seat), list(moves.mixes)
    mix_at = moves.mix_at.copy()
    for at, calling in product(range(len(moves.positions)), (0, 1)):
        if calling:
            (guess,) = calls[at, seat].guesses
            mix = {1 if guess == _SURE_MISS else guess * CALL: Fraction(1)}
        else:
            mix = calls[at, 1 - seat].raises
        mixes += [mix] * (mix not in mixes)
        mix_at[at, seat, calling] = mixes.index(mix)
    return replace(moves, mixes=mixes, mix_at=mix_at)


def winning_chance(moves: Moves, again: bool, seat: int, responds: bool) -> Fraction:
    first = value_calls(moves, again, seat if responds else None)[len(moves.positions) - 1, 0]
    return 1 - first.value() if seat else first.value()


def _extremes(
    seat: int, hands: int, guesses: list[Mix], raises: list[Mix]
) -> Iterator[tuple[list[Mix], list[Mix]]]:
    """Yield the seat's ways to make each call as likely as it can to be right, or as unlikely.

    The value moves one way with each of the two chances, so the best play is among these.
    """
    other, thumbs = 1 - seat, range(hands + 1)
    likeliest = max(raises[seat], key=raises[seat].__getitem__)
    ends = (pick(thumbs, key=lambda each: guesses[other].get(each, 0)) for pick in (min, max))
    for guess, raised in product((likeliest, _SURE_MISS), ends):
        own_guesses, own_raises = list(guesses), list(raises)
        own_guesses[seat], own_raises[other] = {guess: Fraction(1)}, {raised: Fraction(1)}
        yield own_guesses, own_raises


def _in_turn(
    guesses: list[Mix], raises: list[Mix], if_right: list[Fraction]
) -> tuple[Call, Call] | None:
    """Return both seats' calls in one position, or None if neither can ever be right."""
    right = list(map(_chance_right, guesses, raises))
    ends = 1 - (1 - right[0]) * (1 - right[1])
    if not ends:
        return None
    values = [
        (right[seat] * if_right[seat] + (1 - right[seat]) * right[1 - seat] * if_right[1 - seat])
        / ends
        for seat in SEATS
    ]
    first, second = (Call(guesses[s], raises[s], if_right[s], values[1 - s]) for s in SEATS)
    return first, second


def _guesses(calling: dict[int, Fraction]) -> Mix:
    guesses: Mix = {}
    for move, chance in calling.items():
        guess = move // CALL - move % CALL
        guesses[guess] = guesses.get(guess, 0) + chance
    return guesses


def _chance_right(guesses: Mix, raises: Mix) -> Fraction:
    return sum((chance * raises.get(guess, 0) for guess, chance in guesses.items()), Fraction(0))
