"""The points that a policy can still expect from each state, worked back from the last turn."""

import numpy as np
from numpy.typing import NDArray

from rollmill.games.yahtzee_game.exact.turn import (
    GAIN,
    NEXT_CARD,
    WHOLE_TURN,
    Payouts,
    TurnMemory,
    end_turn,
    plays_alike,
    upper_after,
)
from rollmill.games.yahtzee_game.policy import UPPER_TOTALS, Policy
from rollmill.games.yahtzee_game.progress import reported
from rollmill.games.yahtzee_game.rules import UPPER_TARGET, Rules
from rollmill.sampling.compiler import kernel


def futures_of(rules: Rules, policy: Policy) -> NDArray[np.float64]:
    """Return them by card and upper total, with an upper bonus that is yet to be earned."""
    payouts, turn = Payouts.of(rules, policy), TurnMemory.empty()
    futures = np.zeros(policy.rows.shape[:2])
    cards = np.flatnonzero(policy.rows[:, :, 0].any(axis=1))
    fullest_first = np.argsort(np.bitwise_count(cards % 2 ** len(rules.boxes)))[::-1]
    for card in reported(cards[fullest_first].tolist(), "Working out what each card is worth"):
        _value_card(payouts, policy, card, turn, futures)
    return futures


@kernel
def _value_card(
    payouts: Payouts, policy: Policy, card: int, turn: TurnMemory, futures: NDArray[np.float64]
) -> None:
    listed, endings = -1, 0
    for upper in range(UPPER_TOTALS):
        if not policy.rows[card, upper, 0]:
            continue
        if listed < 0 or not plays_alike(policy, card, upper, listed):
            listed, endings = upper, end_turn(payouts, policy, card, upper, WHOLE_TURN, turn)
        for number in range(endings):
            ending = turn.endings[number]
            total = upper_after(upper, ending)
            gain = ending[GAIN] + payouts.upper_bonus * (upper < total == UPPER_TARGET)
            future = futures[ending[NEXT_CARD], total]
            futures[card, upper] += turn.chances[number] * (gain + future)
