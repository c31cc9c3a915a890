"""Weighing and adding up the results of all matchups."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollmill.games.holdem.exact.matchups import Matchups
from rollmill.games.holdem.exact.runouts import runouts, strengths
from rollmill.games.holdem.exact.showdowns import FIRST_KIND, Notepad, count_boards
from rollmill.games.holdem.table import HoldemTable
from rollmill.games.poker.hands import CARD_NAMES, HANDS
from rollmill.usercode.patience import StoppedError

# Matchups in one call of the kernel, for each number of cards to come: under a fifth of a second.
_CHUNKS = 2**14, 2**14, 2**14, 2**11, 2**8, 2**6
# A weight is cut into pieces of this many bits, so that a chunk's sums fit 64.
_PIECE_BITS = 24
_MOST_RESULTS = 2**20


def count_deals(
    table: HoldemTable, matchups: Matchups, abandoned: threading.Event, strides: Sequence[int] = ()
) -> list[list[int]]:
    """Return the weighed deals of each outcome, for each share and then for each kind of hand."""
    players, chunk = len(table.seats), _CHUNKS[table.to_come]
    classes, tables = runouts(table.to_come), strengths(tuple(card // 4 for card in table.board))
    board, deck = _by_suit({*table.board}), _by_suit({*range(len(CARD_NAMES))} - {*table.out})
    pad = Notepad.new(players, len(classes.shapes), strides)
    totals = np.zeros((players, FIRST_KIND + len(HANDS)), object)
    if strides:
        size = 1 + players * sum(strides[:players]) + (len(HANDS) - 1) * sum(strides[players:])
        totals, chunk = np.zeros((1, size), object), min(chunk, _MOST_RESULTS // size)
    for start in range(0, len(matchups.cards), chunk):
        if abandoned.is_set():
            raise StoppedError
        cards, weights = (each[start : start + chunk] for each in matchups)
        results = np.zeros((len(cards), *totals.shape), np.int64)
        count_boards(cards, board, deck, classes, tables, pad, results)
        for shift in range(0, int(weights.max()).bit_length(), _PIECE_BITS):
            piece = (weights >> shift & 2**_PIECE_BITS - 1).astype(np.int64)
            totals += np.einsum("m,mso->so", piece, results).astype(object) << shift
    if strides:
        return list(totals.tolist())
    shares = totals[:, [0, *range(players, 0, -1)]]
    return [*shares.tolist(), *totals[:, FIRST_KIND:].tolist()]


def _by_suit(cards: set[int]) -> NDArray[np.int64]:
    return np.array([sum(1 << card // 4 for card in cards if card % 4 == s) for s in range(4)])
