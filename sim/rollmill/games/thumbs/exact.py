"""Exact totals and hits in one round of thumbs."""

from collections.abc import Sequence
from fractions import Fraction

from rollmill.games.sums import sum_chances

Chances = dict[int, Fraction]


def round_chances(
    players: int, raises: Sequence[Fraction], calls: Sequence[Chances]
) -> dict[str, list[Fraction]]:
    """P(hit) sums P(own) P(call | own) P(the others raise call - own)."""
    one = dict(enumerate(raises))
    others = dict(enumerate(sum_chances([one] * (players - 1))))
    hit = sum(
        (
            raises[own] * chance * others.get(call - own, 0)
            for own, chances in enumerate(calls)
            for call, chance in chances.items()
        ),
        Fraction(0),
    )
    return {"total": sum_chances([one, others]), "hit": [hit, 1 - hit]}
