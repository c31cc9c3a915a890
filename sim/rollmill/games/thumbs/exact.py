"""Exact totals and hits in one round of thumbs."""

from collections.abc import Sequence
from fractions import Fraction

from rollmill.games.sums import sum_chances

Chances = dict[int, Fraction]


def round_chances(
    players: int, raises: Sequence[Fraction], calls: Sequence[Chances]
) -> dict[str, list[Fraction]]:
    hit = sum(hits_by_total(players, raises, calls), Fraction(0))
    return {"total": sum_chances([dict(enumerate(raises))] * players), "hit": [hit, 1 - hit]}


def hits_by_total(
    players: int, raises: Sequence[Fraction], calls: Sequence[Chances]
) -> list[Fraction]:
    """A hit on a total has the chance P(own) P(that call | own) P(the others raise the rest)."""
    others = dict(enumerate(sum_chances([dict(enumerate(raises))] * (players - 1))))
    hits = [Fraction(0)] * (players * (len(raises) - 1) + 1)
    for own, chances in enumerate(calls):
        for call, chance in chances.items():
            hits[call] += raises[own] * chance * others.get(call - own, 0)
    return hits
