"""A match as a Markov chain over everyone's hands and who is calling."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import islice
from math import lcm, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import key_error
from rollmill.games.solutions import Probability
from rollmill.games.sums import sum_chances
from rollmill.games.thumbs_match.moves import CALL, Moves

MOST_CALLS = 10_000
NEGLIGIBLE = 1e-18
# Past these, fractions give way to floats.
_MOST_BITS = 10_000
_MOST_STEPS = 300_000


@dataclass(frozen=True)
class MatchChances:
    winner: list[Probability]
    # Of 1, 2 ... calls; the last is of that many or more.
    calls: list[Probability]
    # The mean length of those longest matches, which keeps the overall mean exact.
    longest_mean: int | Fraction


def match_chances(moves: Moves, again: bool) -> MatchChances:
    hits = _hit_chances(moves)
    winner, mean = _winners_and_mean(moves, hits, again)
    flat = [hit for by_caller in hits for hit in by_caller]
    calls: list[Any] = []
    for ended, playing in _endings(moves, again, np.array(flat, float), 1):
        calls.append(float(ended.sum()))
        if playing < NEGLIGIBLE:
            calls.append(float(playing))
            break
        if len(calls) >= MOST_CALLS:
            raise key_error("strategy", f"hits are so rare that matches pass {MOST_CALLS:,} calls")
    scale, longest = lcm(*(hit.denominator for hit in flat)), len(calls)
    large = longest * scale.bit_length() > _MOST_BITS or longest * len(flat) > _MOST_STEPS
    if large or not isinstance(mean, Fraction):
        return MatchChances(winner, calls, longest)
    weights = np.array([int(hit * scale) for hit in flat], object)
    endings = islice(_endings(moves, again, weights, scale), longest - 1)
    calls = [Fraction(ended.sum(), scale**call) for call, (ended, _) in enumerate(endings, 1)]
    rest = 1 - sum(calls)
    shortfall = mean - sum(call * chance for call, chance in enumerate(calls, 1))
    return MatchChances(winner, [*calls, rest], shortfall / rest if rest else longest)


def endings_by_winner(moves: Moves, again: bool, known: MatchChances) -> NDArray[Any]:
    """Return the chance of each winner and length. In floats, the negligible last is left at 0."""
    flat = [hit for by_caller in _hit_chances(moves) for hit in by_caller]
    in_fractions = isinstance(known.calls[0], Fraction)
    scale = lcm(*(hit.denominator for hit in flat)) if in_fractions else 1
    hits = (
        np.array([int(hit * scale) for hit in flat], object)
        if in_fractions
        else np.array(flat, float)
    )
    seats = np.flatnonzero(np.ravel(moves.positions) == 1) % len(known.winner)
    table = np.zeros((len(known.winner), len(known.calls)), object)
    for call, (ended, _) in enumerate(
        islice(_endings(moves, again, hits, scale), len(known.calls) - 1)
    ):
        for seat in range(len(table)):
            weight = ended[seats == seat].sum()
            table[seat, call] = (
                Fraction(weight, scale ** (call + 1)) if in_fractions else float(weight)
            )
    if in_fractions:
        table[:, -1] = known.winner - table.sum(axis=1)
    return table


def _hit_chances(moves: Moves) -> list[list[Fraction]]:
    """Return the chance of a correct call, by position and caller."""

    @cache
    def hit(call_mix: int, other_mixes: tuple[int, ...]) -> Fraction:
        others = dict(enumerate(sum_chances(moves.mixes[mix] for mix in other_mixes)))
        needed = ((move // CALL - move % CALL, p) for move, p in moves.mixes[call_mix].items())
        return sum((chance * others.get(total, 0) for total, chance in needed), Fraction(0))

    return [
        [
            hit(calls[seat], tuple(sorted(raises[:seat] + raises[seat + 1 :])))
            for seat in range(len(calls))
        ]
        for raises, calls in moves.mix_at.transpose(0, 2, 1).tolist()
    ]


def _winners_and_mean(
    moves: Moves, hits: list[list[Fraction]], again: bool
) -> tuple[list[Probability], Probability]:
    """Follow the chance of entering each position; within one, misses go round in laps."""
    seats = range(len(moves.strides))
    winner: list[Any] = [Fraction(0) for _ in seats]
    mean: Any = Fraction(0)
    entering: Any = Counter({(len(hits) - 1, 0): Fraction(1)})
    for at in reversed(range(len(hits))):
        if not any(entering[at, seat] for seat in seats):
            continue
        if not any(hits[at]):
            raise key_error(
                "strategy",
                f"a match might never end: with hands {list(moves.positions[at])}, "
                "nobody can call correctly",
            )
        first_lap = Fraction(0)
        for seat in seats[1:]:
            first_lap = (first_lap + entering[at, seat]) * (1 - hits[at][seat])
        calls = _bounded((entering[at, 0] + first_lap) / (1 - prod(1 - hit for hit in hits[at])))
        for seat, hit in enumerate(hits[at]):
            following = (seat + 1) % len(seats)
            mean = _bounded(mean + calls)
            if moves.positions[at][seat] == 1:
                winner[seat] = _bounded(winner[seat] + calls * hit)
            else:
                entering[at - moves.strides[seat], seat if again else following] += calls * hit
            calls = calls * (1 - hit) + entering[at, following]
    return winner, mean


def _bounded(number: Probability) -> Probability:
    long = isinstance(number, Fraction) and number.denominator.bit_length() > _MOST_BITS
    return float(number) if long else number


def _endings(
    moves: Moves, again: bool, hits: NDArray[Any], scale: int
) -> Iterator[tuple[Any, Any]]:
    """Yield for each call the weights of matches that end on it, by state, and that go on."""
    players = len(moves.strides)
    at, seat = np.divmod(np.arange(len(hits)), players)
    following = (seat + 1) % players
    wins = np.ravel(moves.positions) == 1
    after_miss = at * players + following
    after_hit = ((at - moves.strides[seat]) * players + (seat if again else following))[~wins]
    playing = np.zeros_like(hits)
    playing[-players] = 1
    while True:
        correct, missed = playing * hits, playing * (scale - hits)
        playing = np.empty_like(hits)
        playing[after_miss] = missed
        np.add.at(playing, after_hit, correct[~wins])
        yield correct[wins], playing.sum()
