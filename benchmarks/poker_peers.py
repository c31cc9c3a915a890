"""Poker evaluators from PyPI, each used the fastest way that it offers. Dealing is not timed."""

from collections import deque
from collections.abc import Callable

import eval7
import numpy as np
from phevaluator import _pheval

HANDS = 50_000


def peers(cards: int) -> dict[str, Callable[[], int]]:
    """Return functions that rank some hands, and say how many."""
    dealt = np.random.default_rng(0).random((HANDS, 52)).argsort(axis=1)[:, :cards]
    columns, native = dealt.T.tolist(), getattr(_pheval, f"evaluate_{cards}cards")
    deck = eval7.Deck().cards
    hands = [[deck[card] for card in hand] for hand in dealt.tolist()]

    def phevaluator() -> int:
        deque(map(native, *columns), maxlen=0)
        return HANDS

    def eval7_by_hand() -> int:
        deque(map(eval7.evaluate, hands), maxlen=0)
        return HANDS

    def eval7_in_bulk() -> int:
        # Its own compiled loop ranks two seven-card hands a round.
        eval7.py_hand_vs_range_monte_carlo(deck[:2], [((deck[20], deck[30]), 1.0)], [], HANDS)
        return 2 * HANDS

    return {"phevaluator": phevaluator, "eval7": eval7_in_bulk if cards == 7 else eval7_by_hand}
