"""Lottery odds from the hypergeometric distribution."""

from fractions import Fraction
from math import comb

from rollmill.games.lottery.rules import Pool, Result


def result_chance(pools: tuple[Pool, ...], result: Result) -> Fraction:
    """Multiply C(picked, k) C(others, n - k) / C(picked + others, n) over the parts of the draw."""
    chance, matches = Fraction(1), iter(result)
    for pool in pools:
        picked, others = pool.pick, pool.size - pool.pick
        for balls in pool.parts:
            matched = next(matches)
            ways = comb(picked, matched) * comb(others, balls - matched)
            if not ways:
                return Fraction(0)
            chance *= Fraction(ways, comb(picked + others, balls))
            picked, others = picked - matched, others - (balls - matched)
    return chance
