"""Drawing lottery balls against one ticket.

Each pool is an urn whose first balls are those on the ticket. There is a row for each ball drawn.
The matches of all the parts are the digits of one number, the result. A ticket of several rounds
plays one whole block of draws for each round in turn.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from rollmill.games.lottery.rounds import Accumulator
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
from rollmill.sampling.internals.bundles import BUNDLE, bundle
from rollmill.sampling.lanes import load_like, store
from rollmill.sampling.positions import draw_positions
from rollmill.sampling.streams import Stream
from rollmill.sampling.urn import count_taken, name_kinds, tally_row


class Drum:
    def __init__(self, pools: tuple[Pool, ...]) -> None:
        bounds = [pool.size - drawn for pool in pools for drawn in range(sum(pool.parts))]
        self.plan = plan_digits(bounds)
        self.pools = np.array([(pool.pick, pool.drawn, pool.bonus) for pool in pools], np.int64)
        self.results = prod(result_shape(pools))
        is_narrow = max(self.results, *bounds) <= np.iinfo(np.int8).max
        # The balls, then working space, and last the result.
        self.rows = new_rows(len(bounds) + 2, np.int8 if is_narrow else np.int16)
        self.scratch = new_scratch()

    def play(self, stream: Stream, trials: int, name_balls: bool = False) -> Counts:
        counts = np.zeros(self.results, np.int64)
        _play(stream, trials, self.plan, self.pools, name_balls, self.rows, self.scratch, counts)
        return counts

    def play_rounds(
        self, stream: Stream, trials: int, rounds: int, tier_of: Row, metrics: list[Accumulator]
    ) -> list[Counts]:
        """Count each metric's outcomes, for tickets that play several rounds."""
        sizes = [len(metric.following) for metric in metrics]
        following = np.zeros((len(metrics), max(sizes), metrics[0].following.shape[1]), np.int16)
        for table, metric in zip(following, metrics, strict=True):
            table[: len(metric.following)] = metric.following
        starts = np.array([metric.start for metric in metrics], np.int16)
        counts = np.zeros((len(metrics), max(sizes)), np.int64)
        drum = self.plan, self.pools, self.rows, self.scratch
        states = new_rows(len(metrics))
        _play_rounds(stream, trials, rounds, *drum, tier_of, starts, following, states, counts)
        return [row[:size] for row, size in zip(counts, sizes, strict=True)]

    def record(self, stream: Stream, blocks: int) -> tuple[Rows, Row]:
        """Return whether each ball of each trial is on the ticket, and each trial's result."""
        dealt = np.empty((len(self.rows), blocks, BLOCK), self.rows.dtype)
        for block in range(blocks):
            self.play(stream, BLOCK, name_balls=True)
            dealt[:, block] = self.rows
        rows = dealt.reshape(len(dealt), -1)
        return np.ascontiguousarray(rows[:-2].T) == 0, rows[-1]


@kernel
def _play(
    stream: Stream,
    trials: int,
    plan: DigitPlan,
    pools: NDArray[np.int64],
    name_balls: bool,
    rows: Rows,
    scratch: Scratch,
    counts: Counts,
) -> None:
    for left in range(trials, 0, -BLOCK):
        _draw(stream, plan, pools, name_balls, rows, scratch)
        tally_row(rows[-1], left, counts, scratch)


@kernel
def _play_rounds(
    stream: Stream,
    trials: int,
    rounds: int,
    plan: DigitPlan,
    pools: NDArray[np.int64],
    rows: Rows,
    scratch: Scratch,
    tier_of: Row,
    starts: Row,
    following: NDArray[np.int16],
    states: Rows,
    counts: Counts,
) -> None:
    for left in range(trials, 0, -BLOCK):
        for played in range(rounds):
            _draw(stream, plan, pools, False, rows, scratch)
            for metric in range(len(states)):
                table, row = following[metric], states[metric]
                for trial in range(BLOCK):
                    state = np.uint64(row[trial] if played else starts[metric])
                    row[trial] = table[state, np.uint64(tier_of[np.uint64(rows[-1, trial])])]
        for metric in range(len(states)):
            tally_row(states[metric], left, counts[metric], scratch)


@inline
def _draw(
    stream: Stream,
    plan: DigitPlan,
    pools: NDArray[np.int64],
    name_balls: bool,
    rows: Rows,
    scratch: Scratch,
) -> None:
    """Draw every pool once for a block of tickets, and leave the results in the last row."""
    draw_positions(stream, plan, rows, scratch)
    first = 0
    for pool in range(len(pools)):
        pick, drawn, bonus = pools[pool, 0], pools[pool, 1], pools[pool, 2]
        balls = rows[first : first + drawn + bonus]
        _append_matches(rows[-1], balls[:drawn], balls[drawn:], pick, pool == 0)
        if name_balls:
            name_kinds(balls, pools[pool, :1], False, rows[-2:-1])
        first += drawn + bonus


@inline
def _append_matches(result: Row, main: Rows, bonus: Rows, pick: int, is_first: bool) -> None:
    """Count a pool's main and bonus matches, and append both to the result as digits."""
    for at in range(0, BLOCK, BUNDLE):
        digits = matches = count_taken(main, at, pick, False, bundle(result, 0))
        if not is_first:
            digits += load_like(result, at, matches) * (min(pick, len(main)) + 1)
        if len(bonus):
            extra = count_taken(bonus, at, pick, False, matches) - matches
            digits = digits * (min(pick, len(bonus)) + 1) + extra
        store(result, at, digits)
