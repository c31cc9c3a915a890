"""Each workload in vectorised NumPy, in chunks that stay in cache. Each returns its counts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

TRIALS = 2**15
_rng = np.random.default_rng(0)
Array = NDArray[Any]


def _digits(rows: int, base: int) -> Array:
    # NumPy draws 16-bit integers with far fewer rejections than 8-bit ones.
    return _rng.integers(base, size=(rows, TRIALS), dtype=np.uint16).astype(np.uint8)


def _tally(outcomes: Array, size: int) -> list[int]:
    return [int(np.count_nonzero(outcomes == outcome)) for outcome in range(size)]


def target() -> list[int]:
    sixes = (_digits(15, 6) == 5).reshape(3, 5, TRIALS).any(axis=0)
    return _tally(sixes.sum(axis=0, dtype=np.uint8), 6)


def abandon() -> list[int]:
    """Hold the largest group, even of one die, which gives the same chances."""
    throws = _digits(15, 6).reshape(3, 5, TRIALS)
    dice, faces = throws[0], np.arange(6, dtype=np.uint8)[:, None]
    for roll in range(1, 4):
        sizes = (dice[:, None] == faces).sum(axis=0, dtype=np.uint8)
        best = (sizes * np.uint8(8) + faces).max(axis=0)
        if roll < 3:
            dice = throws[roll] + (dice - throws[roll]) * (dice == best & 7)
    return _tally(best >> 3, 6)[1:]


def _urn(size: int, marked: int, draws: int) -> list[int]:
    left = np.full(TRIALS, marked, np.uint8)
    for drawn in range(draws):
        left -= _digits(1, size - drawn)[0] < left
    return _tally(marked - left, min(marked, draws) + 1)


def poker(cards: int) -> list[int]:
    dealt = np.concatenate([_digits(1, 52 - drawn) for drawn in range(cards)])
    for earlier in reversed(range(cards - 1)):
        dealt[earlier + 1 :] += dealt[earlier + 1 :] >= dealt[earlier]
    ranks, suits = dealt >> 2, dealt & 3
    alike = np.array([(ranks[:at] == ranks[at]).sum(axis=0, dtype=np.uint8) for at in range(cards)])
    pairs, most = alike.sum(axis=0, dtype=np.uint8), alike.max(axis=0)
    bits = np.uint16(2) << ranks | (ranks == 12)
    suited = np.zeros(TRIALS, np.uint16)
    for suit in range(4):
        inside = suits == suit
        suited |= np.bitwise_or.reduce(bits * inside) * (inside.sum(axis=0, dtype=np.uint8) > 4)
    grades = (
        np.minimum(pairs, 2),
        (most == 2) * np.where(pairs > 3, np.uint8(6), np.uint8(3)),
        _runs(np.bitwise_or.reduce(bits)) * np.uint8(4),
        (suited > 0) * np.uint8(5),
        (most == 3) * np.uint8(7),
        _runs(suited) * np.uint8(8) + (suited >> 9 == 31),
    )
    return _tally(np.maximum.reduce(grades), 10)


def _runs(ranks: Array) -> Any:
    for shift in 1, 2, 1:
        ranks = ranks & ranks >> shift
    return ranks > 0


def thumbs() -> list[int]:
    return _tally(_digits(5, 3).sum(axis=0, dtype=np.uint8), 11)


BASELINES: dict[str, Callable[[], list[int]]] = {
    "turn-abandon": abandon,
    "turn-target": target,
    "poker-5": partial(poker, 5),
    "poker-7": partial(poker, 7),
    "aces-in-5": partial(_urn, 52, 4, 5),
    "lotto-7-of-40": partial(_urn, 40, 7, 7),
    "thumbs-5": thumbs,
}
