"""Raising fingers and calling the total.

A player has one row if the raise is drawn whole. With coins, each row is a handful of fair bits,
one for each finger. The last three rows take the call, the total, and 0 for a hit or 1 for a miss.
"""

from rollmill.sampling.blocks import BLOCK, Counts, DigitPlan, Rows, Scratch, new_scratch
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.draws import draw_digits
from rollmill.sampling.lanes import LANES_16, bit_count, filled, load, store
from rollmill.sampling.streams import Stream
from rollmill.sampling.tally import tally
from rollmill.sampling.weighted import draw_weighted
from rollmill.sampling.weights import Weights


@kernel
def _play(
    stream: Stream,
    trials: int,
    plan: DigitPlan,
    coin_rows: int,
    raises: Weights,
    calls: Weights,
    blocks: Rows,
    scratch: Scratch,
    counts: Counts,
    shift: int,
) -> None:
    for left in range(trials, 0, -BLOCK):
        rows = blocks[(trials - left) // BLOCK % len(blocks)]
        raised, call, total, missed = rows[:-3], rows[-3], rows[-2], rows[-1]
        if len(plan):
            draw_digits(stream, plan, raised, scratch)
        else:
            for player in range(len(raised)):
                raised[player] = 0
                draw_weighted(stream, raises, raised[player], scratch)
        if coin_rows:
            for at in range(0, raised.size, LANES_16):
                store(raised, at, bit_count(load(raised, at)))
        _add_rows(raised[: max(1, coin_rows)], call)
        draw_weighted(stream, calls, call, scratch)
        _add_rows(raised, total)
        for at in range(0, BLOCK, LANES_16):
            store(missed, at, (load(call, at) == load(total, at)) + 1)
        for at in range(0, BLOCK if shift else 0, LANES_16):
            store(total, at, load(total, at) + ((load(missed, at) == 0) & shift))
        tally(total, left, counts[:-2], scratch)
        tally(missed, left, counts[-2:], scratch)


@inline
def _add_rows(rows: Rows, out: Rows) -> None:
    # Two registers at once halve the cost of the short inner loop.
    for at in range(0, BLOCK, 2 * LANES_16):
        left = right = filled(rows, 0)
        for row in range(len(rows)):
            left += load(rows, row * BLOCK + at)
            right += load(rows, row * BLOCK + at + LANES_16)
        store(out, at, left)
        store(out, at + LANES_16, right)


def play(
    stream: Stream,
    trials: int,
    tables: tuple[DigitPlan, int, Weights, Weights],
    blocks: Rows,
    counts: Counts,
    shift: int = 0,
) -> None:
    """Add to `counts`. Each block of trials gets the next rows of `blocks`, in a ring.

    The total of a round that is a hit is counted `shift` places further on.
    """
    _play(stream, trials, *tables, blocks, new_scratch(), counts, shift)
