"""A ticket that plays several independent draws: its best tier, and the sum of its prizes.

Each metric is a small automaton. It has a state between rounds, and a table that gives the next
state from the tier that a round wins. With one round, the states are just the metric's outcomes.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill._errors import ConfigError

MOST_PAYOUTS = 10_000


class Accumulator(NamedTuple):
    start: int
    # `following[state, tier]` is the state after a round. States are positions of outcomes.
    following: NDArray[np.int16]


def best_tier(tiers: int) -> Accumulator:
    """Keep the earliest tier won so far. The last of the `tiers` is no prize."""
    positions = np.arange(tiers, dtype=np.int16)
    return Accumulator(tiers - 1, np.minimum.outer(positions, positions))


def side_by_side(first: Accumulator, second: Accumulator) -> Accumulator:
    """Follow two metrics at once. A state is `first * width + second`."""
    width = len(second.following)
    following = first.following[:, None] * width + second.following
    return Accumulator(
        first.start * width + second.start, following.reshape(-1, following.shape[-1])
    )


def total_payout(paid: Sequence[Fraction], rounds: int) -> tuple[list[Fraction], Accumulator]:
    """Return every total that the rounds can pay, in order, given what each tier pays.

    A round that is still to come counts as paying the least, so every state is a possible total.
    """
    least = min(paid)
    totals, gains = {rounds * least}, {amount - least for amount in paid}
    for _ in range(rounds):
        totals = {total + gain for total in totals for gain in gains}
        if len(totals) > MOST_PAYOUTS:
            raise ConfigError(
                f"the prizes of {rounds} rounds add up to over {MOST_PAYOUTS:,} different totals; "
                "play fewer rounds, or leave out prizes"
            )
    positions = {total: at for at, total in enumerate(sorted(totals))}
    # A total that is not listed would take one round more than the ticket plays.
    following = [
        [positions.get(total + amount - least, 0) for amount in paid] for total in positions
    ]
    return list(positions), Accumulator(0, np.array(following, np.int16))
