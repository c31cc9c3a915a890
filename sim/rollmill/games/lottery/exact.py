"""Lottery odds from the hypergeometric distribution."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import comb, lcm

from rollmill.games.lottery.rounds import Accumulator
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


def chances_after(
    rounds: int, accumulator: Accumulator, tier_chances: Sequence[Fraction]
) -> list[Fraction]:
    """Return the chance of each of a metric's outcomes, given each tier's chance in one round."""
    tickets = lcm(*(chance.denominator for chance in tier_chances))
    winners = [int(chance * tickets) for chance in tier_chances]
    following, ways = accumulator.following.tolist(), Counter({accumulator.start: 1})
    for _ in range(rounds):
        before, ways = ways, Counter()
        for state, count in before.items():
            for after, winning in zip(following[state], winners, strict=True):
                ways[after] += count * winning
    return [Fraction(ways[state], tickets**rounds) for state in range(len(following))]
