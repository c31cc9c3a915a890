"""Rows of 16-bit words for throwing dice, several of which come from each 32 random bits.

A word w stands for the throw w * span >> 16. Drawn on its own, one word in twenty would have to be
rejected for five dice. But 32 bits hold two such throws, as the first two digits of a fraction in
base `span`, and only one fraction in 2,300 is rejected (Lemire's method). Each digit is handed out
as a word that stands for it: the top half of what is left of the fraction, plus one where the
bottom half carries into the digit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmill.sampling.blocks import BLOCK, Row, Rows, new_rows
from rollmill.sampling.compiler import inline, subroutine
from rollmill.sampling.generator import load_state, next_word, step, store_state
from rollmill.sampling.internals.memory import gather
from rollmill.sampling.lanes import (
    LANES_16,
    LANES_64,
    Lanes,
    bit_count,
    filled,
    held_lanes,
    high_product,
    load,
    store,
    viewed,
    where,
)
from rollmill.sampling.streams import GENERATORS, Stream

# The digits of one fraction may fall in so many ways, so that at most one in 64 is rejected.
_MOST_WAYS, _MOST_DIGITS = 2**26, 3
_HALF = 16
_NEXT, _FRESH = range(2)


class WordSupply(NamedTuple):
    # Every throw's span divides this one, which is below 2^13.
    span: int
    # A fraction is rejected if less than this is left of it after its digits.
    waste: int
    # Two or three to a fraction.
    digits: int
    # Two sets of rows, which are filled in turn, so that the last two rows taken stay whole.
    rows: Rows
    # The top and the bottom half of what is left of each fraction.
    rests: Rows
    # The next row to be taken, and how many from it on are fresh.
    cursor: NDArray[np.int64]

    @classmethod
    def of(cls, span: int) -> "WordSupply":
        digits = 3 if span**3 <= _MOST_WAYS else 2
        rows, rests = new_rows(2 * digits, np.uint16), new_rows(2, np.uint16)
        return cls(span, 2**32 % span**digits, digits, rows, rests, np.zeros(2, np.int64))


@inline
def take_row(stream: Stream, supply: WordSupply) -> Any:
    """Return which of the supply's rows has fresh words, each for an independent throw."""
    if not supply.cursor[_FRESH]:
        _refill(stream, supply, None)
    row = supply.cursor[_NEXT]
    supply.cursor[_NEXT] = row + 1 if row + 1 < len(supply.rows) else 0
    supply.cursor[_FRESH] -= 1
    return row


@inline
def look_up_and_refill(stream: Stream, supply: WordSupply, table: Row, places: Row) -> None:
    """Replace each place by its entry, and meanwhile draw the next rows if there is room for them.

    Lookups wait for loads, and the generators for arithmetic, so one loop does both in little more
    than the time of either. The rows that were taken may be overwritten.
    """
    if supply.cursor[_FRESH] <= supply.digits:
        _refill(stream, supply, (table, places))
    else:
        for at in range(0, BLOCK, LANES_16):
            store(places, at, gather(table, places, at))


@subroutine
def _refill(stream: Stream, supply: WordSupply, lookup: tuple[Row, Row] | None) -> None:
    is_second = (supply.cursor[_NEXT] + supply.cursor[_FRESH]) % len(supply.rows) > 0
    rows = supply.rows[is_second * supply.digits :]
    supply.cursor[_FRESH] += supply.digits
    least = _fill(stream, supply, rows, lookup)
    if supply.waste and held_lanes(least <= supply.waste >> _HALF):
        _redraw_rejected(stream, supply, rows)


@inline
def _fill(stream: Stream, supply: WordSupply, rows: Rows, lookup: tuple[Row, Row] | None) -> Lanes:
    """Fill the rows, and return the least top half that is left of any fraction in each lane."""
    least = filled(rows, 2**_HALF - 1)
    # Two registers at once, because each step of a generator waits for the one before.
    for lane in range(0, GENERATORS, 2 * LANES_64):
        left, right = load_state(stream, lane), load_state(stream, lane + LANES_64)
        for at in range(4 * lane, BLOCK, 4 * GENERATORS):
            top, left = step(left)
            other_top, right = step(right)
            bottom, left = step(left)
            other_bottom, right = step(right)
            rest = _peel(supply, (top, bottom), rows, at)
            other = _peel(supply, (other_top, other_bottom), rows, at + LANES_16)
            least = where(rest < least, rest, least)
            least = where(other < least, other, least)
            if lookup is not None:
                table, places = lookup
                store(places, at, gather(table, places, at))
                store(places, at + LANES_16, gather(table, places, at + LANES_16))
        store_state(stream, lane, left)
        store_state(stream, lane + LANES_64, right)
    return least


@inline
def _peel(supply: WordSupply, halves: tuple[Lanes, Lanes], rows: Rows, at: int) -> Lanes:
    """Store a word for each digit, and return the top half of what is left of the fractions."""
    top: Lanes = viewed(halves[0], np.uint16)
    bottom = viewed(halves[1], np.uint16)
    # The fixed bound has the loop unrolled.
    for digit in range(_MOST_DIGITS):
        if digit == _MOST_DIGITS - 1 == supply.digits:
            break
        carried = high_product(bottom, supply.span)
        rest = top * supply.span + carried
        store(rows, digit * BLOCK + at, top - (rest < carried))
        top, bottom = rest, bottom * supply.span
    store(supply.rests, at, top)
    store(supply.rests, BLOCK + at, bottom)
    return top


@inline
def _redraw_rejected(stream: Stream, supply: WordSupply, rows: Rows) -> None:
    one = np.uint64(1)
    for at in range(0, BLOCK, LANES_16):
        doubtful = held_lanes(load(supply.rests, at) <= supply.waste >> _HALF)
        while doubtful:
            trial = at + np.int64(bit_count((doubtful - one) & ~doubtful))
            doubtful &= doubtful - one
            rest = np.int64(supply.rests[0, trial]) << _HALF | np.int64(supply.rests[1, trial])
            while rest < supply.waste:
                rest = _peel_one(supply, np.int64(next_word(stream) >> np.uint64(32)), rows, trial)


@inline
def _peel_one(supply: WordSupply, fraction: Any, rows: Rows, trial: Any) -> Any:
    for digit in range(supply.digits):
        product = fraction * supply.span
        # The least word that stands for this digit.
        rows[digit, trial] = ((product >> 32 << _HALF) + supply.span - 1) // supply.span
        fraction = product & 2**32 - 1
    return fraction
