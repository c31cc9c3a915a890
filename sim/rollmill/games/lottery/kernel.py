"""Drawing lottery balls against one ticket.

Each pool is an urn of two kinds: balls on the ticket (kind 0) and the rest. There is a row for
each ball drawn. The matches of all the parts are the digits of one number, the result.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from rollmill.games.lottery.rules import Pool, result_shape
from rollmill.sampling.blocks import (
    BLOCK,
    Counts,
    DigitPlan,
    Row,
    Rows,
    Scratch,
    new_rows,
    new_scratch,
    plan_digits,
)
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_digits
from rollmill.sampling.lanes import LANES_16, load, store
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally
from rollmill.sampling.urn import take_items


class Drum:
    def __init__(self, pools: tuple[Pool, ...]) -> None:
        bounds = [pool.size - drawn for pool in pools for drawn in range(sum(pool.parts))]
        self.plan = plan_digits(bounds)
        self.pools = np.array([(pool.pick, pool.drawn, pool.bonus) for pool in pools], np.int64)
        self.results = prod(result_shape(pools))
        self.balls = new_rows(len(bounds))
        self.sums = new_rows(2)

    @property
    def result(self) -> Row:
        return self.sums[1]  # type: ignore[no-any-return]

    def play(self, stream: Stream, trials: int) -> Counts:
        counts = np.zeros(self.results, np.int64)
        _play(stream, trials, self.plan, self.pools, self.balls, self.sums, new_scratch(), counts)
        return counts


@kernel
def _play(
    stream: Stream,
    trials: int,
    plan: DigitPlan,
    pools: NDArray[np.int64],
    balls: Rows,
    sums: Rows,
    scratch: Scratch,
    counts: Counts,
) -> None:
    matches, result = sums[0], sums[1]
    for left in range(trials, 0, -BLOCK):
        draw_digits(stream, plan, balls, scratch)
        result[:] = 0
        first = 0
        for pool in range(len(pools)):
            pick, drawn, bonus = pools[pool, 0], pools[pool, 1], pools[pool, 2]
            own = balls[first : first + drawn + bonus]
            take_items(own, pools[pool, :1], False, sums)
            _append_matches(result, matches, own[drawn:], min(pick, drawn), min(pick, bonus))
            first += drawn + bonus
        tally(result, left, counts, scratch)


@inline
def _append_matches(result: Row, matches: Row, bonus: Rows, most: int, most_bonus: int) -> None:
    """Split a pool's matches into main and bonus, and append both to the result as digits."""
    for at in range(0, BLOCK, LANES_16):
        main = total = load(matches, at)
        for ball in range(len(bonus)):
            main += load(bonus, ball * BLOCK + at) - 1
        digits = (load(result, at) * (most + 1) + main) * (most_bonus + 1) + total - main
        store(result, at, digits)
